"""Runs checks for feedback's sake, on inputs that decide no marks, and within a budget.

Student code shares its process with the workshop, so every reply from there is checked.
"""

import contextlib
import io
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from time import process_time
from typing import Any, NamedTuple, TypeVar

import msgspec

from grader.checks.trial import Example, Form, Trial
from grader.errors import Stopped
from grader.marking.check import Check
from grader.marking.marker import Marker
from grader.sandbox.session import Conditions

Reply = TypeVar("Reply")
EditId = tuple[int, int]  # the number of a list of offers, and a position in it

# Work is counted in steps, so that an upload always gets the same feedback. A step is one line
# of student code, and takes about 4 microseconds.
STEPS_FOR_A_SUBMISSION = 3_000_000
STEPS_TO_START_A_RUN = 700
STEPS_OF_A_RUN = 400_000
SECONDS_OF_A_RUN = 2.0  # of CPU time, for code whose lines are far slower than that


class Abandoned(Exception):
    """The worker died or the budget is spent. The verdict stands; only the feedback is plainer."""


@dataclass(eq=False)
class Exercise:
    """A check, with the forms that it accepts and the inputs to try."""

    check: Check
    forms: list[Form]
    examples: list[Example]
    has_passed: bool = False


class Case(NamedTuple):
    exercise: Exercise
    form: Form
    position: int  # among the examples


class Watched(NamedTuple):
    trial: Trial
    steps: int
    was_stopped: bool


class Bench:
    def __init__(self, marker: Marker) -> None:
        self.marker, self.session = marker, marker.session
        self.conditions = Conditions()
        self.steps_left = STEPS_FOR_A_SUBMISSION
        self._start, self._in_workers, self._in_this_worker = process_time(), 0.0, 0.0
        self.generation: int | None = None  # of the session, when the workshop was opened
        self.is_fresh = False  # whether the worker that saw the graded inputs is gone
        self._methods: dict[str, Callable[..., Any]] = {}

    def seconds(self) -> float:
        """The CPU time that feedback has taken so far, here and in workers."""
        with contextlib.suppress(Abandoned), contained():
            if self.session.has_a_worker and self.generation == self.session.generation:
                now = self.session.cpu_seconds()
                self._in_workers += (
                    now - self._in_this_worker if now >= self._in_this_worker else now
                )
                self._in_this_worker = now
        return process_time() - self._start + self._in_workers

    def open(self, conditions: Conditions) -> None:
        """Have a workshop that knows the student's modules as they are before any check has run."""
        if not self.is_fresh:
            self.session.forget()
            self.is_fresh = True
        self.session.use(conditions)
        self.conditions = conditions
        if self.generation == self.session.generation:
            return
        with contextlib.suppress(Abandoned), contained(), silence():
            for file in self.session.code.chosen:
                with contextlib.suppress(Exception):  # another task's file may be broken
                    self.session.module(file)
            self._workshop = self.session.host.workshop()
            self.generation, self._methods = self.session.generation, {}

    def run(self, check: Check, form: Form, example: Example, times: int = 1) -> Trial:
        return self.marker.run(check, [(form, example)] * times, self.conditions, False)[-1]

    def watch(
        self, method: str, case: Case, *arguments: Any, steps: int = STEPS_OF_A_RUN, times: int = 1
    ) -> Watched | None:
        """Run the case under one of the workshop's tracers. An edit may fail to compile."""
        if not self.ask(bool, method, *arguments, steps, SECONDS_OF_A_RUN):
            return None
        try:
            with silence() if method != "record" else contextlib.nullcontext():
                example = case.exercise.examples[case.position]
                trial = self.run(case.exercise.check, case.form, example, times)
        finally:
            taken, was_stopped = self.ask(tuple[int, bool], "finish")
        self.steps_left -= max(taken, 0) + STEPS_TO_START_A_RUN
        if isinstance(trial.failure, Stopped):
            raise Abandoned
        return Watched(trial, taken, was_stopped)

    def ask(self, kind: type[Reply], method: str, *arguments: Any) -> Reply:
        """Call a method of the workshop, whose reply must be of this kind."""
        if self.generation != self.session.generation:
            raise Abandoned
        with contained():
            if method not in self._methods:
                self._methods[method] = getattr(self._workshop, method)
            return msgspec.convert(self._methods[method](*arguments), kind)


@contextlib.contextmanager
def contained() -> Iterator[None]:
    """Student code can make anything that it touches raise any exception."""
    try:
        yield
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        logging.getLogger(__name__).debug("Feedback gave up a step.", exc_info=True)
        raise Abandoned from error


@contextlib.contextmanager
def silence() -> Iterator[None]:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        yield
