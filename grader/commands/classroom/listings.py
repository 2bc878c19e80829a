"""The part of an upload that staff read and that is compared: its graded code, as text."""

import re
from pathlib import PurePosixPath

from grader.commands.classroom.output import Listing
from grader.errors import Location
from grader.reports.result import Entry
from grader.submission import notebook
from grader.submission.choose import Code
from grader.submission.hand_in import imported_helpers

MAX_CHARACTERS = 300_000  # of one submission's code


def listings_of(code: Code) -> list[Listing]:
    """The graded files, and then the modules that they import."""
    roles = {path: file for file, path in code.chosen.items()}
    roles |= {path: PurePosixPath(path).name for path in imported_helpers(code)}
    listings, room = [], MAX_CHARACTERS
    for path, role in roles.items():
        for cell, text in cells_of(code.files[path]).items():
            if room > 0:
                listings.append(Listing(role, path, cell, text[:room]))
                room -= len(text) + 100  # so that empty cells run out too
    return listings


def cells_of(content: bytes) -> dict[int | None, str]:
    """A notebook's code cells by number. Any other file is one piece, without a number."""
    text = re.sub(r"\r\n?", "\n", notebook.code_text(content))
    if not notebook.is_notebook(content):
        return {None: text}
    _, *pieces = notebook.HEADING.split(text)
    return {int(cell): code[1:] for cell, code in zip(pieces[::2], pieces[1::2], strict=True)}


def place_to_read(entry: Entry, listings: list[Listing]) -> Location | None:
    """The faulty line or, failing that, where the task's function or class is defined."""
    if entry.location:
        return entry.location
    name = re.escape(entry.task.rpartition(".")[2])
    for listing in listings:
        if found := list(re.finditer(rf"^[ \t]*(def|class) {name}\b", listing.text, re.M)):
            line = listing.text.count("\n", 0, found[-1].start()) + 1  # the last one counts
            return Location(listing.path, line, listing.cell)
    return None
