"""Plain `pytest` on one's own code: in a student's kit, or on the reference in a course folder."""

import contextlib
import dataclasses
import math
import os
import re
import sys
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any, Literal, cast

import pytest

from grader.assignment.kit_folder import CHECKS, MANIFEST, STORE, Kit
from grader.boundary import ambient
from grader.checks.store import Store, Unrecorded
from grader.checks.trial import Trial
from grader.commands.kit.debugging import LastCall
from grader.commands.kit.folder import work_in
from grader.commands.kit.start import IN_A_RUN
from grader.commands.kit.summary import Summary
from grader.errors import Failure, suggest
from grader.marking import private
from grader.marking.check import Check
from grader.marking.desk import FileUse, open_desk, recorded_layout, replaced
from grader.marking.judge import Judge, Verdict
from grader.marking.layout import Layout
from grader.marking.library import Library
from grader.marking.marker import Case, Marker
from grader.marking.reference import Solution
from grader.marking.suite_modules import SuiteModules
from grader.sandbox.inline import InlineSession
from grader.sandbox.session import Conditions
from grader.submission.choose import Code

OWN_TEST = re.compile(r"(^|/)test_[^/]*\.py$|_test\.py$")
ANCHOR = "assignment.toml"  # the file in the ids of doctests


def start_in_kit(root: Path, parser: pytest.Parser, plugins: pytest.PytestPluginManager) -> None:
    """This comes before any conftest.py of the checks, which may import the student's code."""
    group = parser.getgroup("kit")
    group.addoption("--task", help="run the checks of this task")
    group.addoption("--record", type=Path, help="for pack.py: note the marks in this file")
    group.addoption("--as-graded", action="store_true", help="for pack.py: hide your other files")
    kit, store = Kit.read(root), Store(root / STORE, is_sealed=True)
    recorded = recorded_layout(store)
    assert recorded, f"{STORE} is damaged. Get the kit again."
    library = Library(store, kit.settings.seed, root / "no mistakes")
    LocalMarker(root, root / MANIFEST, kit, library, _no_solution, *recorded).join(plugins)


class LocalMarker(Marker):
    """pytest asks for each check in turn, and is told its verdict."""

    session: InlineSession

    def __init__(
        self,
        root: Path,
        anchor: Path,
        kit: Kit,
        library: Library,
        solution: Solution,
        layout: Layout,
        use: FileUse | None = None,
    ) -> None:
        """The code is in `root`. The `anchor` is a file at the top of the checks' folder."""
        self.root, self.kit, self.anchor, self.folder = root, kit, anchor, anchor.parent
        code = work_in(root, kit)[1]
        if running_notebook := os.environ.get(IN_A_RUN):
            file, _, path = running_notebook.partition("\n")
            code.chosen[file] = path
            code.problems.pop(file, None)
        os.environ[IN_A_RUN] = ""
        session = InlineSession(root, _without_own_tests(code), kit.settings, self.folder)
        super().__init__(session, library, solution)
        self.opened = contextlib.ExitStack()
        desk = open_desk(self.folder, layout, kit.untouched(root), use, code)
        self.desk = self.opened.enter_context(desk)
        self.asked_for: list[Check] = []
        self.debugger: Any = None
        self._items: dict[pytest.Item, Check] = {}
        self._last_call = LastCall(session.is_students)
        self._stops: dict[Failure, BaseException] = {}  # where --pdb stops

    def join(self, plugins: pytest.PytestPluginManager) -> None:
        self.config = cast(pytest.Config, plugins.get_plugin("pytestconfig"))
        self.config.add_cleanup(self.opened.close)
        modules = SuiteModules(self.desk, self.anchor)
        modules.install(self.config)
        for plugin in (self, modules, Summary(self)):
            plugins.register(plugin)
        if self.desk.layout.mentions_mock:
            import unittest.mock  # noqa: F401  # slow to import
        private.watch_patches()
        ambient.fix_randomness()
        self.session.use(Conditions(tuple(self.settings.forbidden)))

    # Collecting

    def is_a_check(self, item: pytest.Item) -> bool:
        return item.path.is_relative_to(self.folder) and not isinstance(item, _Uncollected)

    def id_of(self, node: pytest.Item | pytest.Collector) -> str:
        if not node.path.is_relative_to(self.folder):
            return node.nodeid
        file = ANCHOR if node.path == self.anchor else node.path.relative_to(self.folder).as_posix()
        return "::".join([file, *node.nodeid.split("::")[1:]])

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        """Collect every check, whichever are named or failed last: they bear on each other."""
        config, here = session.config, session.config.invocation_params.dir
        named = [argument.partition("::") for argument in config.args]
        self._named = [((here / path).resolve(), names) for path, _, names in named]
        is_ours = [path.is_relative_to(self.folder) for path, _ in self._named]
        others = [name for name, ours in zip(config.args, is_ours, strict=True) if not ours]
        config.args = [str(self.folder), *others] if any(is_ours) else others
        if skips_files := config.pluginmanager.get_plugin("lfplugin-collwrapper"):
            config.pluginmanager.unregister(skips_files)

    def _is_named(self, item: pytest.Item) -> bool:
        own = item.nodeid.partition("::")[2] + "::"
        starts = [names for path, names in self._named if item.path.is_relative_to(path)]
        return any(not start or own.startswith((f"{start}::", f"{start}[")) for start in starts)

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        return collection_path == self.root / CHECKS / "grader" or None

    @pytest.hookimpl(wrapper=True, tryfirst=True, specname="pytest_make_collect_report")
    def pytest_collect_what_fails(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        """Where the student's code keeps checks from being imported, those checks fail."""
        report, start = (yield), self.id_of(collector)
        lost = [check for check in self.checks if check.id.startswith(f"{start}::")]
        if start not in self.uncollected or not lost:
            return report
        items = [_Uncollected.from_parent(collector, name=check.name) for check in lost]
        for item, check in zip(items, lost, strict=True):
            item.check_id = check.id
            item.extra_keyword_matches.update([*check.tags, *check.id.split("::")[1:-1]])
        return pytest.CollectReport(collector.nodeid, "passed", None, [*items])

    @pytest.hookimpl(trylast=True, specname="pytest_collection_modifyitems")
    def pytest_choose_the_task(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        by_id = {check.id: check for check in self.checks}
        self._items = {check.item: check for check in self.checks if check.item}
        self._items |= {i: by_id[i.check_id] for i in items if isinstance(i, _Uncollected)}
        items[:] = [item for item in items if item not in self._items or self._is_named(item)]
        if name := config.getoption("task", None):
            own = [check for check in self.checks if check.task == name]
            own = own or [check for check in self.checks if name in f"{check.id} {check.title}"]
            if not own:
                names = [check.task or check.name for check in self.checks]
                advice = suggest(name, list(dict.fromkeys(names)))
                raise pytest.UsageError(f"There is no check of '{name}'. {advice}")
            items[:] = [item for item in items if self._items.get(item) in own]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.strangers = [
            i.name for i in session.items if self.is_a_check(i) and i not in self._items
        ]
        self.judge = Judge(self, None, self.desk.layout.longest_timeout)
        self.judge.end = math.inf

    # Running

    @pytest.hookimpl(tryfirst=True, specname="pytest_runtest_protocol")
    def pytest_run_for_the_student(self, item: pytest.Item) -> bool | None:
        if self.check:  # the judge is running it
            return None
        if item not in self._items:  # a test of the student's own
            self.finish()
            os.chdir(self.root)
            return None
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        self.asked_for.append(self._items[item])
        self._report(item, self._verdict(self._items[item], item.session))
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    def _verdict(self, check: Check, session: pytest.Session) -> Verdict:
        """The same whichever checks were chosen, so the others that bear on it run unseen.

        Those of its task can forfeit it. Any earlier one can leave state, such as that of a shared
        generator, unless the check's inputs are stored.
        """
        position, chosen = self.checks.index(check), set(map(self._items.get, session.items))
        for place, other in enumerate(self.checks):
            is_earlier = not check.inputs_name and place < position
            if is_earlier or other.group == check.group:
                hook = sys.breakpointhook if other in chosen else lambda *_, **__: None
                with replaced(sys, "breakpointhook", hook):
                    self.judge.judge(other)
        return self.judge.verdicts[check]

    def _report(self, item: pytest.Item, verdict: Verdict) -> None:
        failure = verdict.failure
        outcome: Literal["passed", "failed"] = "passed" if verdict.passed else "failed"
        text = None if verdict.passed else str(failure or "It earns only a part of its points.")
        report = pytest.TestReport(item.nodeid, item.location, {}, outcome, text, "call")
        vars(report)["cause"] = failure.kind if failure else ""
        if failure and (failure.kind == "unrecorded" or verdict.check.skip_reason):
            report.outcome, report.longrepr = "skipped", (item.location[0], 0, str(failure))
        item.ihook.pytest_runtest_logreport(report=report)
        if failure in self._stops and failure.kind != "unwritten" and report.failed:
            call = pytest.CallInfo.from_call(lambda: _raise(self._stops[failure]), "call")
            item.ihook.pytest_exception_interact(node=item, call=call, report=report)

    def run(
        self, check: Check, cases: Sequence[Case], conditions: Conditions, is_graded: bool
    ) -> list[Trial]:
        if not Path.cwd().is_relative_to(self.desk.root):
            os.chdir(self.desk.source)
        is_debugged = self.config.getoption("usepdb")
        with self._last_call.watching() if is_debugged else contextlib.nullcontext():
            trials = super().run(check, cases, conditions, is_graded)
        if self.debugger and self.debugger.quitting:  # the code may have caught pytest's exception
            pytest.exit("Quitting debugger")
        return trials

    def _failure(self, check: Check) -> Failure:
        failure, error = super()._failure(check), self.errors[0]
        if self.config.getoption("usepdb"):
            self._stops[failure] = error.with_traceback(self._last_call.where_to_stop(error))
        return failure

    def pytest_enter_pdb(self, pdb: Any) -> None:
        self.session.debugging, self.debugger = True, pdb


class _Uncollected(pytest.Item):
    """Stands for a check whose module could not be imported."""

    check_id: str

    def runtest(self) -> None:
        raise AssertionError("the judge gives this verdict")


def _without_own_tests(code: Code) -> Code:
    """pytest has to import the student's own tests, or it cannot explain their asserts."""
    tests = {path for path in code.files if OWN_TEST.search(path)} - set(code.chosen.values())
    files = {path: content for path, content in code.files.items() if path not in tests}
    helpers = {name: path for name, path in code.helpers.items() if path not in tests}
    return dataclasses.replace(code, files=files, helpers=helpers)


def _raise(error: BaseException) -> None:
    raise error


def _no_solution(file: str) -> Any:
    raise Unrecorded
