"""Plain `pytest` on one's own code: in a student's kit, or on the reference in a course folder."""

import math
from pathlib import Path
from typing import Any, Literal

import pytest

from grader.assignment.kit_folder import CHECKS, REHEARSAL, STORE, Kit
from grader.assignment.settings import Settings
from grader.boundary import ambient
from grader.checks.store import Store, Unrecorded
from grader.feedback.explain import explain
from grader.marking.check import Check
from grader.marking.judge import Judge
from grader.marking.library import Library
from grader.marking.marker import Marker
from grader.marking.reference import Solution
from grader.reports import terminal
from grader.reports.assemble import result_from
from grader.reports.result import Result
from grader.sandbox.accidents import skipped_remark
from grader.sandbox.inline import InlineSession


class LocalMarker(Marker):
    """pytest asks for each check in turn, and is told its verdict."""

    session: InlineSession

    def __init__(
        self, root: Path, checks: Path, settings: Settings, library: Library, solution: Solution
    ) -> None:
        records = (library.store.get(REHEARSAL) or {}).get("checks")
        catalogue = records and [Check(**record) for record in records]
        session = InlineSession.in_folder(root, settings, checks)
        super().__init__(session, library, solution, catalogue)
        self.folder = checks.resolve()
        self.scale: float | None = None
        self.hidden_points: float | None = None
        self.asked_for: list[Check] = []
        self.result: Result | None = None
        self.other_failures: list[Any] = []
        ambient.fix_randomness()

    @classmethod
    def for_kit(cls, root: Path) -> "LocalMarker":
        kit = Kit(root)
        library = Library(Store(root / STORE, is_sealed=True), kit.settings.seed, root / "none")
        marker = cls(root, root / CHECKS, kit.settings, library, _no_solution)
        marker.scale, marker.hidden_points = kit.scale, kit.hidden_points
        return marker

    def is_a_check(self, item: pytest.Item) -> bool:
        return item.path.is_relative_to(self.folder)

    def id_of(self, node: pytest.Item | pytest.Collector) -> str:
        if not node.path.is_relative_to(self.folder):
            return node.nodeid
        names = node.nodeid.split("::")[1:]
        return "::".join([node.path.relative_to(self.folder).as_posix(), *names])

    def pytest_collection_finish(self) -> None:
        self.judge = Judge(self, None)
        self.judge.end = math.inf

    def pytest_enter_pdb(self) -> None:
        self.session.debugging = True

    @pytest.hookimpl(tryfirst=True, specname="pytest_runtest_protocol")
    def pytest_runtest_protocol_for_the_student(self, item: pytest.Item) -> bool | None:
        if self.check:  # the judge is running it
            return None
        check = next((check for check in self.checks if check.item is item), None)
        if not check:
            self.finish()
            return None
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        self.asked_for.append(check)
        verdict = self.judge.judge(check)
        outcome: Literal["passed", "failed"] = "passed" if verdict.passed else "failed"
        text = None if verdict.passed else str(verdict.failure)
        report = pytest.TestReport(item.nodeid, item.location, {}, outcome, text, "call")
        vars(report)["unwritten"] = verdict.failure and verdict.failure.kind == "unwritten"
        vars(report)["is_a_check"] = True
        item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed and not self.check and not hasattr(report, "is_a_check"):
            self.other_failures.append(report)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.other_failures += [report] if report.failed else []

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: Any) -> Any:
        if getattr(report, "unwritten", False):
            return "to do", "-", ("NOT WRITTEN", {"yellow": True})
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, exitstatus: int) -> None:
        if self.asked_for and exitstatus != pytest.ExitCode.INTERRUPTED:
            skipped, code = dict(self.session.skipped), self.session.code
            feedback = explain(self.judge)
            self.result = result_from(
                self.settings, self.asked_for, self.judge.verdicts, feedback, self.scale
            )
            self.result.remarks = [skipped_remark(at, skipped[at], code) for at in skipped]
        self.finish()
        self.session.close()

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        write = terminalreporter.write_line
        if terminalreporter.config.option.tbstyle == "no":
            for report in self.other_failures:
                write(f"\n{report.nodeid}\n{report.longreprtext}")
        if not self.result:
            return
        for text, colour in terminal.lines(self.result):
            write(text, **({colour: True} if colour else {}))
        if len(self.asked_for) < len(self.checks):
            write(f"This counts the {len(self.asked_for)} checks that ran, of {len(self.checks)}.")
        if self.hidden_points is None:
            write("There are no hidden checks. Grading runs these checks on other inputs.")
        else:
            write(f"Grading adds hidden checks, worth {self.hidden_points:g} more points.")


def _no_solution(file: str) -> Any:
    raise Unrecorded
