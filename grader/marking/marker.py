"""Has pytest run one check when asked, and turns what happens into trials.

Grading and the students' kit both use this. What to run, and what that earns, is up to judge.py.
"""

import contextlib
import functools
import inspect
import math
import unittest
import warnings
from collections.abc import Callable, Iterator, Sequence
from time import monotonic
from typing import Any

import numpy as np
import pytest

from grader.boundary.ambient import Randomness, watch_the_usual
from grader.checks.inputs import changed_in_place, fresh, has_changed
from grader.checks.trial import Example, Form, Trial, running
from grader.errors import Failure, Stopped, UsageError
from grader.marking import private
from grader.marking.check import Check
from grader.marking.library import Library
from grader.marking.plugin import Plugin
from grader.marking.reference import Solution
from grader.sandbox.session import Conditions, Session

Case = tuple[Form, Example]
SCALAR_WARNING = "Conversion of an array with ndim > 0 to a scalar"
SCALAR_REMARK = (
    "Your code uses an array of one entry as a number. That costs nothing here, but NumPy 2.4 "
    "refuses it. Take the number out with .item(), as in: total[i] = value.item()"
)
MAX_PRINTED = 20_000


class Marker(Plugin):
    def __init__(self, session: Session, library: Library, solution: Solution) -> None:
        super().__init__(session, library, solution)
        self.errors: list[BaseException] = []  # of the latest run
        self.may_shrink = True  # whether Hypothesis looks for its smallest failing example
        self._remarks: list[str] = []
        self._printed = ""
        self._fixtures_are_for: tuple[int, str | None] | None = None
        self._stopped_in_setup: dict[Any, Failure] = {}
        self._random_starts: dict[Check, Randomness] = {}
        self._was_called = False
        self._notes: list[dict[str, Any]] = []  # on the running check's function
        # As `Check.handed_to`, for imports and fixtures: any check may be the first to need one.
        self.handed_in_setup = set(self.found.get("handed_in_setup", ()))
        session.handed_to = self.handed_in_setup

    def run(
        self, check: Check, cases: Sequence[Case], conditions: Conditions, is_graded: bool
    ) -> list[Trial]:
        """Run the check on each case in turn, up to the first that fails."""
        session = self.session
        if not check.item:
            return [Trial(*cases[0], failure=self._why_uncollected(check))]
        setup = _setup_of(check.item), repr(conditions)
        if setup in self._stopped_in_setup:
            return [Trial(*cases[0], failure=self._stopped_in_setup[setup])]
        self._prepare(check, conditions, is_graded)
        trials = [Trial(*cases[0])]
        running.trial = trials[0]
        running.each_case = functools.partial(self._each_case, cases, trials)
        try:
            with session.watching():
                check.item.ihook.pytest_runtest_protocol(item=check.item, nextitem=None)
            session.settle(self.settings.tasks.get(check.task or ""))
            self._conclude(check, trials)
        finally:
            self.check = running.trial = running.each_case = None
        if session.fault:
            raise session.fault
        failure = trials[-1].failure
        if isinstance(failure, Stopped) and not self._was_called and monotonic() < session.deadline:
            self._stopped_in_setup[setup] = failure  # which spares each sibling the same wait
        return trials

    def finish(self) -> None:
        """End every fixture."""
        for item in [check.item for check in self.checks if check.item][:1]:
            self._tear_down(item.session, None)

    def _prepare(self, check: Check, conditions: Conditions, is_graded: bool) -> None:
        assert check.item and self._after_collection
        session, item = self.session, check.item
        session.handed_to = self.handed_in_setup
        is_same = conditions == session.conditions
        is_same &= self._fixtures_are_for == (session.generation, check.file)
        self._tear_down(item.session, item if is_same else None)
        session.use(conditions)
        self._fixtures_are_for = session.generation, check.file
        session.knows_secrets |= is_graded and check.is_generated
        self.check, self.errors, self._remarks, self._was_called = check, [], [], False
        # Under unittest's own runner, a test goes on drawing where the one before it stopped.
        if check not in self._random_starts:
            start = Randomness() if check.is_unittest else self._after_collection
            self._random_starts[check] = start
        self._random_starts[check].restore()
        function = getattr(item, "function", None)
        self._notes = [vars(layer) for layer in _layers(function)]
        if getattr(function, "is_hypothesis_test", False):
            purpose = check.visibility if is_graded else "spare"
            self._steady(
                function,
                f"{self.library.seed} {check.id} {purpose}",
                self.may_shrink and not is_graded,
            )

    def _steady(self, function: Any, seed: str, may_shrink: bool) -> None:
        for layer in _layers(function):
            if hasattr(layer, "hypothesis"):
                private.steady_hypothesis(layer, seed, may_shrink)
        handle = function.hypothesis
        if "keeps_inputs" not in vars(handle.inner_test):
            handle.inner_test = _keeping_inputs(handle.inner_test)

    def _tear_down(self, session: pytest.Session, keep: pytest.Item | None) -> None:
        """The checks that used a fixture have their verdicts, so its ending cannot fail them."""
        with contextlib.suppress(Exception, SystemExit, pytest.fail.Exception):
            private.tear_down(session, keep)

    def _each_case(
        self,
        cases: Sequence[Case],
        trials: list[Trial],
        check: Callable[..., object],
        fixtures: dict[str, Any],
    ) -> None:
        randomness = Randomness()
        for position, (form, example) in enumerate(cases):
            if position:
                trials.append(Trial(form, example))
                randomness.restore()
            trial = running.trial = trials[-1]
            trial.given = {name: fresh(value) for name, value in example.items()}
            check(**{**fixtures, **form, **trial.given})
            if self.session.accident:
                return
            trial.given = {}
            self._take_score(trial)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> bool | None:
        if not self.check:
            return None
        watch_the_usual()
        private.watch_patches()
        warnings.filterwarnings("default", SCALAR_WARNING)
        self._printed = private.run_item(item)
        return True

    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> pytest.TestReport | None:
        """Keep the exception, and spare pytest the slow work of describing it."""
        if not self.check:
            return None
        if call.when == "setup":
            self.session.handed_to = set(self.check.handed_to)
        self._was_called |= call.when == "call"
        error, call.excinfo = call.excinfo, None
        assert call.when != "collect"
        report = pytest.TestReport(item.nodeid, ("", None, ""), {}, "passed", None, call.when)
        if error:
            self.errors.append(error.value)
            report.outcome, report.longrepr = "failed", ""
        return report

    def pytest_warning_recorded(self, warning_message: warnings.WarningMessage) -> None:
        if self.check and str(warning_message.message).startswith(SCALAR_WARNING):
            self._remarks = [SCALAR_REMARK]

    def _conclude(self, check: Check, trials: list[Trial]) -> None:
        assert check.item
        trial, session = trials[-1], self.session
        trial.failure = session.accident or (self._failure(check) if self.errors else None)
        trial.printed, trial.remarks = self._printed[-MAX_PRINTED:], trial.remarks + self._remarks
        for name, given in trial.given.items() if trial.failure else ():
            if has_changed(trial.example[name], given):
                trial.remarks.append(changed_in_place(f"its argument {name}"))
        self._take_score(trial)
        for each in trials:
            each.is_secret = session.knows_secrets

    def _take_score(self, trial: Trial) -> None:
        """gradescope-utils' decorators leave these on the function, where they must not stay."""
        for notes in self._notes:
            if "__score__" in notes:
                trial.score = _number(notes.pop("__score__")) or 0
            if (value := notes.pop("__leaderboard_value__", None)) is not None:
                trial.ranking = value[:200] if type(value) is str else _number(value)

    def _failure(self, check: Check) -> Failure:
        assert check.item
        error = self.errors[0]
        skips = (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest)
        if isinstance(error, skips):
            return Failure("skipped", f"Skipped: {error}".removesuffix(": "))
        expects_failure = any(notes.get("__unittest_expecting_failure__") for notes in self._notes)
        if expects_failure or check.item.get_closest_marker("xfail"):
            return Failure("skipped", "This check is expected to fail.")
        if isinstance(error, pytest.FixtureLookupError):
            raise UsageError(f"{check.place}: there is no fixture or input '{error.argname}'.")
        return self.session.failure_from(error)

    def _why_uncollected(self, check: Check) -> Failure:
        for start, error in self.uncollected.items():
            if check.id.startswith(start.removeprefix(".")):
                if isinstance(error, pytest.skip.Exception | unittest.SkipTest):
                    return Failure("skipped", f"Skipped: {error}")
                return self.session.failure_from(error)
        return Failure("undefined", "With your code, this check does not come about.")


def _setup_of(item: pytest.Item) -> tuple[Any, ...]:
    """Equal for the items that are set up in the same way."""
    parameters = item.callspec.id if hasattr(item, "callspec") else None
    return item.parent, tuple(getattr(item, "fixturenames", ())), parameters


def _layers(function: Any) -> Iterator[Any]:
    """The function, and those that its decorators have wrapped."""
    while inspect.isfunction(function):
        yield function
        inner = function.hypothesis.inner_test if hasattr(function, "hypothesis") else None
        function = getattr(function, "__wrapped__", inner if inner is not function else None)


def _keeping_inputs(test: Callable[..., Any]) -> Callable[..., Any]:
    """Note what Hypothesis has drawn, so that an oracle can be given it unchanged."""

    @functools.wraps(test)
    def keeping(*args: Any, **drawn: Any) -> Any:
        if trial := running.trial:
            changeable = (np.ndarray, list, dict, set)
            trial.given = {
                name: value for name, value in drawn.items() if type(value) in changeable
            }
            trial.example = {name: fresh(value) for name, value in trial.given.items()}
        return test(*args, **drawn)

    vars(keeping)["keeps_inputs"] = True
    return keeping


def _number(value: Any) -> float | None:
    try:
        return float(value) if math.isfinite(float(value)) else None
    except Exception:
        return None
