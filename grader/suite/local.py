"""Plain `pytest` on one's own code: in a student's kit, or on the reference in a course folder."""

import math
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from grader.assignment.kit_folder import CHECKS, STORE, Kit
from grader.assignment.settings import Settings
from grader.checks import store as stores
from grader.reports import terminal
from grader.reports.gradescope import from_outcomes
from grader.sandbox.inline import InlineRunner, own_session
from grader.suite.judge import Judge
from grader.suite.plugin import ChecksPlugin
from grader.trials.library import Library

PRINTED_LINES = 15


class LocalPlugin(ChecksPlugin):
    def __init__(
        self, settings: Settings, library: Library, code: Path, hidden_points: float | None
    ) -> None:
        super().__init__(settings)
        self.library, self.hidden_points = library, hidden_points
        self.session = own_session(code, settings)
        self.printed: dict[str, str] = {}  # by task
        self.other_failures: list[Any] = []
        stores.current.set(library.store)

    @classmethod
    def for_kit(cls, root: Path) -> "LocalPlugin":
        kit = Kit(root)
        library = Library(stores.Store(root / STORE), kit.settings.seed, root / CHECKS / "none")
        return cls(kit.settings, library, root, kit.hidden_points)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        checks = [self.checks[item] for item in session.items if item in self.checks]
        self.judge = Judge(self.settings, checks, self.library, self.session, answers={})
        self.judge.end = math.inf

    def pytest_enter_pdb(self) -> None:
        assert isinstance(self.session.runner, InlineRunner)
        self.session.runner.debugging = True

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        if item in self.checks and report.when == "call" and report.failed:
            check = self.checks[item]
            report.unwritten = self.judge.outcomes[check].status == "unwritten"
            self.printed.setdefault(check.task, report.capstdout + report.capstderr)
        elif report.failed:  # a test of the student's own
            self.other_failures.append(report)
        return report

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.other_failures += [report] if report.failed else []

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: Any) -> Any:
        if getattr(report, "unwritten", False):
            return "to do", "-", ("NOT WRITTEN", {"yellow": True})
        return None

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        def write(lines: Any) -> None:
            for text, colour in lines:
                terminalreporter.write_line(text, **({colour: True} if colour else {}))

        if terminalreporter.config.option.tbstyle == "no":
            write((f"\n{r.nodeid}\n{r.longreprtext}", None) for r in self.other_failures)
        outcomes = list(self.judge.outcomes.values()) if hasattr(self, "judge") else []
        outcomes = [outcome for outcome in outcomes if outcome.status != "pending"]
        if not outcomes:
            return
        results = from_outcomes(self.settings, outcomes, {}, [])
        write(terminal.feedback(results))
        write((outcome.traceback, "red") for outcome in outcomes if outcome.traceback)
        for task, text in self.printed.items():
            if text:
                terminalreporter.section(
                    f"the last lines that {task} printed (all: pytest -s)", "-"
                )
                write((line, None) for line in text.splitlines()[-PRINTED_LINES:])
        terminalreporter.section("points")
        write(terminal.points_table(results, self.settings))
        if len(outcomes) < len(self.checks):
            write(
                [(f"This counts the {len(outcomes)} checks that ran, of {len(self.checks)}.", None)]
            )
        if self.hidden_points is None:
            note = "There are no hidden checks. Grading runs these checks on other inputs."
        else:
            note = f"Grading adds hidden checks, worth {self.hidden_points:g} more points."
        write([(note, None)])
