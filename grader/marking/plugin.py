"""The pytest plugin: collects the checks, offers their fixtures, and runs one when asked.

Grading and the students' kit both use it. What to run, and what that earns, is up to judge.py.
"""

import contextlib
import dataclasses
import functools
import inspect
import math
import unittest
import warnings
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from types import ModuleType
from typing import Any

import numpy as np
import pytest

from grader.assignment.settings import Settings
from grader.boundary.ambient import Randomness, watch_the_usual
from grader.checks.inputs import changed_in_place, fresh, has_changed
from grader.checks.trial import Example, Form, Trial, running
from grader.errors import Failure, Stopped, UsageError
from grader.marking import private
from grader.marking.check import (
    PLACEHOLDER,
    Check,
    describe,
    in_order,
    inputs_of,
    settle,
    tasks_of,
    visibility_of,
)
from grader.marking.library import Library
from grader.marking.reference import Recorded, Solution
from grader.sandbox.session import Conditions, Session

Case = tuple[Form, Example]
SCALAR_WARNING = "Conversion of an array with ndim > 0 to a scalar"
SCALAR_REMARK = (
    "Your code uses an array of one entry as a number. That costs nothing here, but NumPy 2.4 "
    "refuses it. Take the number out with .item(), as in: total[i] = value.item()"
)
MAX_PRINTED = 20_000


class Marker:
    def __init__(
        self,
        session: Session,
        library: Library,
        solution: Solution,
        catalogue: list[Check] | None,
    ) -> None:
        """The `catalogue` is what the reference's run collected. Without it, this is that run."""
        self.session, self.library, self.solution = session, library, solution
        self.settings: Settings = session.settings
        self.catalogue = catalogue
        self.checks: list[Check] = list(catalogue or [])  # in the order of running
        self.uncollected: dict[str, BaseException] = {}  # why, by the start of a check's id
        self.check: Check | None = None  # the one that is running
        self.errors: list[BaseException] = []  # of the latest run
        self.may_shrink = True  # whether Hypothesis looks for its smallest failing example
        self._remarks: list[str] = []
        self._printed = ""
        self._fixtures_are_for: tuple[int, str | None] | None = None
        self._stopped_in_setup: dict[Any, Failure] = {}
        self._random_starts: dict[Check, Randomness] = {}
        self._after_collection: Randomness | None = None
        running.session, running.store = session, library.store

    # Collecting

    def is_a_check(self, item: pytest.Item) -> bool:
        """A kit's pytest also collects the student's own tests."""
        return True

    def id_of(self, node: pytest.Item | pytest.Collector) -> str:
        """From the folder of the checks, wherever that lies."""
        return node.nodeid

    def pytest_configure(self, config: pytest.Config) -> None:
        config.addinivalue_line("markers", "timeout(seconds): the time limit of each call")

    @pytest.hookimpl(tryfirst=True)
    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        """A check runs once for each task among its tags. Its generated inputs are no fixtures."""
        function, names = metafunc.function, metafunc.fixturenames
        tasks = tasks_of(function, self.settings)
        if len(tasks) > 1:
            names += [] if "task" in names else ["task"]
            metafunc.parametrize("task", tasks)
        supplied = set(getattr(function, "alternatives", ()))
        for task in [*tasks] or [None]:
            if inputs := inputs_of(function, task):
                visibility = visibility_of(function, function.__name__, self.settings)
                supplied.update(self.library.draw(inputs, function.examples, visibility)[0])
        if generated := [name for name in names if name in supplied]:
            case = pytest.param(*[PLACEHOLDER] * len(generated), id=pytest.HIDDEN_PARAM)
            metafunc.parametrize(generated, [case])

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        try:
            report = yield
        except SystemExit as error:  # a script that a check's module has imported
            self.uncollected[self.id_of(collector)] = error
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        if not report.passed:
            problem = report.call.excinfo.value
            is_wrapped = isinstance(
                problem, pytest.Collector.CollectError | private.ConftestImportFailure
            )
            self.uncollected[self.id_of(collector)] = (is_wrapped and problem.__cause__) or problem
        return report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        """This sees the items before `-k` does, since one verdict can depend on another."""
        seen: Counter[tuple[Any, str]] = Counter()
        found = []
        for item in filter(self.is_a_check, items):
            key = item.parent, getattr(item, "originalname", item.name)
            found.append(describe(item, self.id_of(item.parent or item), seen[key], self.settings))
            item.extra_keyword_matches.update([*found[-1].tags, found[-1].file or ""])
            seen[key] += 1
        if self.catalogue is None:
            self.checks = in_order(found, self.settings)
            if not self.uncollected:
                settle(self.checks, self.settings)
        else:  # the submission has no say in what the checks are
            live = {check.id: check for check in found}
            self.checks = [_with_item(check, live.get(check.id)) for check in self.catalogue]
        order = {check.item: position for position, check in enumerate(self.checks)}
        items.sort(key=lambda item: order.get(item, len(order)))
        self._after_collection = Randomness()
        return (yield)

    # Fixtures. They last for as long as the check's file and the student's objects do.

    @pytest.fixture(scope="session")
    def student(self) -> ModuleType:
        """The student's module."""
        randomness = Randomness()  # so that it makes no difference which check imports it
        try:
            return self.session.module(self._file("student"))
        finally:
            randomness.restore()

    @pytest.fixture(scope="session")
    def reference(self) -> Recorded:
        """The solution's module."""
        return Recorded.module(self.library.store, self.solution, self._file("reference"))

    @pytest.fixture
    def task(self) -> str | None:
        """The name of the check's task."""
        return self.check.task if self.check else None

    @pytest.fixture
    def set_score(self) -> None:
        """@partial_credit passes the real one."""

    @pytest.fixture
    def set_leaderboard_value(self) -> None:
        """@leaderboard passes the real one."""

    def _file(self, fixture: str) -> str:
        files = [self.check.file] if self.check and self.check.file else self.settings.files
        if len(files) != 1:
            place = f"{self.check.place}: " if self.check else ""
            self.session.fault = UsageError(
                f"{place}'{fixture}' could be any of {len(files)} files. Import the module that "
                "you mean, or tag the check with a task."
            )
            raise self.session.fault
        return files[0]

    # Running

    def run(
        self, check: Check, cases: Sequence[Case], conditions: Conditions, is_graded: bool
    ) -> list[Trial]:
        """Run the check on each case in turn, up to the first that fails."""
        session = self.session
        if not check.item:
            return [Trial(*cases[0], failure=self._why_uncollected(check))]
        setup = check.item.parent, tuple(getattr(check.item, "fixturenames", ())), repr(conditions)
        if setup in self._stopped_in_setup:
            return [Trial(*cases[0], failure=self._stopped_in_setup[setup])]
        self._prepare(check, conditions, is_graded)
        trials = [Trial(*cases[0])]
        running.trial = trials[0]
        running.each_case = lambda *call: self._each_case(*call, cases, trials)
        try:
            with session.watching():
                check.item.ihook.pytest_runtest_protocol(item=check.item, nextitem=None)
            session.settle(self.settings.tasks.get(check.task or ""))
            self._conclude(check, trials)
        finally:
            self.check = running.trial = running.each_case = None
        if session.fault:
            raise session.fault
        if isinstance(trials[-1].failure, Stopped) and not self._was_called:
            self._stopped_in_setup[setup] = trials[-1].failure
        return trials

    def finish(self) -> None:
        """End every fixture."""
        for item in [check.item for check in self.checks if check.item][:1]:
            self._tear_down(item.session, None)

    def _prepare(self, check: Check, conditions: Conditions, is_graded: bool) -> None:
        assert check.item and self._after_collection
        session, item = self.session, check.item
        session.handed_to = set(check.handed_to)
        is_same = conditions == session.conditions
        is_same &= self._fixtures_are_for == (session.generation, check.file)
        self._tear_down(item.session, item if is_same else None)
        session.use(conditions)
        self._fixtures_are_for = session.generation, check.file
        session.knows_secrets |= is_graded and check.is_generated
        self.check, self.errors, self._remarks, self._was_called = check, [], [], False
        # Under unittest's own runner, a test goes on drawing where the one before it stopped.
        start = Randomness() if check.is_unittest else self._after_collection
        self._random_starts.setdefault(check, start).restore()
        function = getattr(item, "function", None)
        for layer in _layers(function):
            vars(layer).pop("__score__", None)
            vars(layer).pop("__leaderboard_value__", None)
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
        check: Callable[..., object],
        fixtures: dict[str, Any],
        cases: Sequence[Case],
        trials: list[Trial],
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

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> bool | None:
        if not self.check:
            return None
        watch_the_usual()
        private.watch_patches()
        warnings.filterwarnings("default", SCALAR_WARNING)
        sections = private.run_item(item)[-1].sections
        self._printed = "".join(text for title, text in sections if "Captured std" in title)
        return True

    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> pytest.TestReport | None:
        """Keep the exception, and spare pytest the slow work of describing it."""
        if not self.check:
            return None
        self._was_called |= call.when == "call"
        error, call.excinfo = call.excinfo, None
        report = pytest.TestReport.from_item_and_call(item, call)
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
        for layer in _layers(getattr(check.item, "function", None)):
            if "__score__" in vars(layer):
                trial.score = _number(layer.__score__) or 0
            if (value := vars(layer).get("__leaderboard_value__")) is not None:
                trial.ranking = value[:200] if type(value) is str else _number(value)
        for each in trials:
            each.is_secret = session.knows_secrets

    def _failure(self, check: Check) -> Failure:
        assert check.item
        error = self.errors[0]
        skips = (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest)
        if isinstance(error, skips):
            return Failure("skipped", f"Skipped: {error}".removesuffix(": "))
        if check.item.get_closest_marker("xfail"):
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


def _with_item(check: Check, live: Check | None) -> Check:
    if not live:
        return dataclasses.replace(check)
    return dataclasses.replace(
        check, item=live.item, inputs=live.inputs, alternatives=live.alternatives
    )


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
