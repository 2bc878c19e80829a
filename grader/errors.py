"""The two kinds of bad news that are not bugs of ours."""

import difflib
from collections.abc import Sequence
from typing import Any, NamedTuple


class Location(NamedTuple):
    """A line of the student's code. In a notebook, cells and their lines both count from 1."""

    file: str  # its path in the upload
    line: int
    cell: int | None = None


# Of an exception: the student's frames, each a Location as a plain tuple with its function's name,
# and the attributes of self that hold nothing.
Trace = tuple[list[tuple[tuple[Any, ...], str]], list[str]]


class UsageError(Exception):
    """Something that the instructor can mend. Shown as a message, without a traceback."""


def suggest(name: str, known: list[str]) -> str:
    """The sentence that follows a complaint about an unknown name."""
    if close := difflib.get_close_matches(name, known, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(known)}." if known else "There is none to choose from."


class Failure(Exception):
    """Something that is wrong with the submission. The message is for the student.

    Failures of one `kind` at one `location`, or else in one task, are taken to have one cause.
    """

    def __init__(
        self, kind: str, message: str, mistake: str | None = None, location: Location | None = None
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.mistake = mistake  # a label, where the message itself names the mistake
        self.location = location


class Raised(Failure):
    """Student code raised an exception."""

    name = ""  # of the exception's class
    line = 0  # how far the called function got
    unset: Sequence[str] = ()  # attributes of self that it uses, but that hold nothing


class Stopped(Failure):
    """The worker crashed or hit a limit. Trying again on other inputs would be costly."""


class Blocked(Failure):
    """No input could succeed: the file is missing, cannot be imported, or is still a stub."""
