"""One submission's code, ready to be used: in this process (inline.py) or a worker (remote.py)."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any, NamedTuple

from grader.assignment.settings import Settings, Task
from grader.errors import Blocked, Failure, Location, Stopped, Trace
from grader.sandbox import accidents
from grader.submission.choose import Code, module_name
from grader.worker.stand_in import StandIn

AFTER_A_TIMEOUT = 0.2  # the share of the time limit that is left once it has been used up


class Conditions(NamedTuple):
    """Under which the student's files are imported. Any change imports them anew."""

    forbidden: Sequence[str] = ()
    stand_ins: Sequence[StandIn] = ()
    sources: Mapping[str, str] = {}  # by path: text to use in place of the file


class Missing(Blocked, ModuleNotFoundError):
    """A file that the upload lacks."""


class Session(ABC):
    host: Any  # a Host, or its proxy
    has_a_worker = True

    def __init__(self, code: Code, settings: Settings) -> None:
        self.code, self.settings, self.limits = code, settings, settings.limits
        self.conditions = Conditions()
        self.generation = 0  # goes up whenever the student's objects are lost
        self.deadline = math.inf
        self.call_seconds = self.limits.call_seconds
        self.timeouts = 0
        self.debugging = False  # somebody may be stepping through the code
        # These two outlast a check that catches exceptions. The first fails it; the second is ours.
        self.accident: Failure | None = None
        self.fault: Exception | None = None
        self.knows_secrets = False  # the code has seen inputs that no feedback may show
        self.skipped: dict[Location, accidents.SkippedStatement] = {}
        self.met_os_error = False  # as from a full disk
        # The methods of student objects to which the check may give its data. While the reference
        # runs, it may give to any, and they are noted here.
        self.handed_to: set[str] = set()
        self.is_reference = False
        # By these two, a rehearsal knows which of the solution's answers depend on the submission.
        self.requests = 0
        self.lent: list[Any] = []  # the check's objects that the code has been given
        self.handlers = {"forbidden": self._note_offence, "skipped": self._note_skipped}

    @abstractmethod
    def use(self, conditions: Conditions) -> None:
        """Get ready for a run under these conditions, and recover from any accident."""

    @abstractmethod
    def refresh(self) -> None:
        """Have the next run start from nothing, with no trace of the earlier ones."""

    def forget(self) -> None:
        """As `refresh`, and the files that earlier runs left go too: they may hold secrets."""
        self.refresh()

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def load(self, name: str) -> ModuleType: ...

    @abstractmethod
    def cpu_seconds(self) -> float: ...

    @abstractmethod
    def trace_of(self, error: BaseException) -> Trace: ...

    @contextmanager
    def importing(self) -> Iterator[None]:
        """Within this, a plain import gives the student's modules."""
        yield

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """What the checks do within this has to last through every later generation."""
        yield

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Within this, the check's own work on the student's behalf cannot pass the deadline."""
        yield

    @abstractmethod
    def settle(self, task: Task | None) -> None:
        """Take in what has happened during a run of one of this task's checks."""

    def module(self, file: str) -> ModuleType:
        self.require(module_name(file))
        return self.load(module_name(file))

    def require(self, name: str) -> None:
        for file, why in self.code.problems.items():
            if module_name(file) == name:
                raise Missing("missing", why)

    @property
    def seconds(self) -> float:
        """The time limit of the next call."""
        return self.call_seconds * (AFTER_A_TIMEOUT if self.timeouts else 1)

    def failure_from(self, error: BaseException) -> Failure:
        """What the student is told of an exception that ended a check."""
        if isinstance(error, Failure):
            return error
        frames, unset = self.trace_of(error)
        self.met_os_error |= type(error) is OSError
        failure = accidents.from_exception(error, frames, unset, self.code, self.skipped)
        if isinstance(failure, Stopped):
            self.timeouts += failure.kind == "timeout"
            self.refresh()  # what it hoards must not cost other checks
        return failure

    def _note_offence(self, routine: str, place: Any) -> None:
        location = accidents.located(place, self.code)
        self.accident = accidents.forbidden(routine, location, self.code)

    def _note_skipped(self, place: Any, name: str, text: str, names: Sequence[str]) -> None:
        self.met_os_error |= name == "OSError"
        location = accidents.located(place, self.code)
        if location and len(self.skipped) < 20 and not self.conditions.sources:
            why = "" if self.knows_secrets else f"{name[:100]}: {text[:200]}".removesuffix(": ")
            why = why or ("SyntaxError" if name == "SyntaxError" else "")
            if why or location not in self.skipped:
                self.skipped[location] = accidents.SkippedStatement(why, tuple(names))
