"""The pytest plugin that collects the checks and offers their fixtures."""

import dataclasses
import os
from collections import Counter
from collections.abc import Generator
from types import ModuleType
from typing import Any

import pytest

from grader.assignment.kit_folder import REHEARSAL
from grader.assignment.settings import Settings
from grader.boundary.ambient import Randomness
from grader.checks.trial import running
from grader.errors import UsageError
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
from grader.sandbox.session import Session


class Plugin:
    def __init__(self, session: Session, library: Library, solution: Solution) -> None:
        self.session, self.library, self.solution = session, library, solution
        self.settings: Settings = session.settings
        # What the rehearsal found. If that is nothing, this is the rehearsal.
        self.found: dict[str, Any] = library.store.get(REHEARSAL) or {}
        self.checks = [Check(**record) for record in self.found.get("checks", ())]  # in order
        self.uncollected: dict[str, BaseException] = {}  # why, by the start of a check's id
        self.check: Check | None = None  # the one that is running
        self._after_collection: Randomness | None = None
        running.session, running.store = session, library.store

    def is_a_check(self, item: pytest.Item) -> bool:
        """A kit's pytest also collects the student's own tests."""
        return True

    def id_of(self, node: pytest.Item | pytest.Collector) -> str:
        """From the folder of the checks, wherever that lies."""
        return node.nodeid

    def pytest_configure(self, config: pytest.Config) -> None:
        # With these, pytest explains a failed `==` by a full diff, which can take hours.
        for name in ("CI", "BUILD_NUMBER"):
            os.environ.pop(name, None)
        config.addinivalue_line("markers", "timeout(seconds): the time limit of each call")
        config.addinivalue_line("markers", "visibility(when): that of one case of a check")

    @pytest.hookimpl(tryfirst=True)
    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        """A check runs once for each task among its tags. Its generated inputs are no fixtures."""
        function, names = metafunc.function, metafunc.fixturenames
        tasks = tasks_of(function, self.settings)
        if len(tasks) > 1:
            names += [] if "task" in names else ["task"]
            metafunc.parametrize("task", tasks)
        supplied = set(getattr(function, "alternatives", ()))
        for task in tasks or [None]:  # type: ignore[list-item]
            if inputs := inputs_of(function, task):
                visibility = visibility_of(function, function.__name__, self.settings)
                supplied.update(self.library.draw(inputs, function.examples, visibility)[0])
        if generated := [name for name in names if name in supplied]:
            case = pytest.param(*[PLACEHOLDER] * len(generated), id=pytest.HIDDEN_PARAM)
            metafunc.parametrize(generated, [case])

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        private.spare_fixtures(item, PLACEHOLDER)

    @pytest.hookimpl(wrapper=True)
    def pytest_pycollect_makeitem(self, name: str, obj: Any) -> Generator[None, Any, Any]:
        """pytest would pass over a class with a constructor, with no more than a warning."""
        made = yield
        members = vars(obj) if type(made) is pytest.Class and not self.found else {}
        if "__init__" in members and any(member.startswith("test") for member in members):
            raise UsageError(f"pytest cannot run the checks of {name}, since it has __init__.")
        return made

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
        if not self.found:
            self.checks = in_order(found, self.settings)
            if not self.uncollected:
                settle(self.checks, self.settings)
        else:  # the submission has no say in what the checks are
            live = {check.id: check for check in found}
            self.checks = [_with_item(check, live.get(check.id)) for check in self.checks]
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


def _with_item(check: Check, live: Check | None) -> Check:
    if not live:
        return dataclasses.replace(check)
    return dataclasses.replace(
        check, item=live.item, inputs=live.inputs, alternatives=live.alternatives
    )
