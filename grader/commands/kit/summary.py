"""The end of a student's pytest run: feedback, pictures and points."""

import re
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import pytest

from grader.commands.kit.record import Mark, Record
from grader.commands.kit.watch import Watch
from grader.feedback.explain import explain
from grader.files import is_replaceable, remove_output, write_output
from grader.reports import terminal
from grader.reports.assemble import result_from, scale_of
from grader.reports.result import Result
from grader.sandbox.accidents import skipped_remark

if TYPE_CHECKING:
    from grader.commands.kit.local import LocalMarker

PICTURES = "pictures"


class Summary:
    """A pytest plugin."""

    def __init__(self, marker: "LocalMarker") -> None:
        self.marker = marker
        self.result: Result | None = None
        self.pictures: list[Path] = []
        self.watch: Watch | None = None
        self.other_failures: list[Any] = []  # of the student's own tests

    def pytest_configure(self, config: pytest.Config) -> None:
        if config.getoption("record", None):
            self.watch = Watch(self.marker.root, self.marker.desk)
            if config.getoption("as_graded"):
                self.watch.play_the_grading_machine(self.marker.kit.libraries)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self) -> Generator[None, Any, Any]:
        if self.watch and self.marker.check:
            self.watch.check = self.marker.check.id
        return (yield)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed and not self.marker.check and not hasattr(report, "cause"):
            self.other_failures.append(report)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.other_failures.append(report)

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: Any) -> Any:
        if getattr(report, "cause", "") == "unwritten":
            return "to do", "-", ("NOT WRITTEN", {"yellow": True})
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        marker = self.marker
        is_finished = exitstatus in (0, 1, pytest.ExitCode.NO_TESTS_COLLECTED)
        if is_finished and marker.asked_for and session.config.option.verbose > -2:
            self.result = self._explained()
            self._save_pictures(self.result)
        if is_finished and self.watch:
            session.config.getoption("record").write_bytes(msgspec.json.encode(self._record()))
        marker.finish()
        marker.session.close()
        marker.opened.close()

    def _explained(self) -> Result:
        marker, verdicts = self.marker, self.marker.judge.verdicts
        skipped, code = dict(marker.session.skipped), marker.session.code
        for check in set(verdicts) - set(marker.asked_for):
            del verdicts[check]
        # Feedback runs the code again, and would stop at every breakpoint.
        feedback = explain(marker.judge, investigate=not marker.debugger, draw=True)
        result = result_from(marker.settings, marker.asked_for, verdicts, feedback, self._scale)
        result.remarks = [skipped_remark(place, skipped[place], code) for place in skipped]
        return result

    @property
    def _scale(self) -> float:
        return self.marker.kit.scale or scale_of(self.marker.settings, self.marker.checks)

    def _save_pictures(self, result: Result) -> None:
        """One for each task. That of a task which is now right goes."""
        for task in result.tasks:
            path = self.marker.root / PICTURES / (re.sub(r"[^\w.]+", "-", task)[:60] + ".png")
            drawn = [e.picture for e in result.entries if e.task == task and e.picture]
            if drawn and is_replaceable(path):
                write_output(path, drawn[0])
                self.pictures.append(path)
            else:
                remove_output(path)

    def _record(self) -> Record:
        assert self.watch
        marks = {
            check.id: Mark(
                check.title,
                verdict.points * self._scale,
                verdict.trial.score is not None,
                verdict.failure.kind if verdict.failure else "",
                str(verdict.failure or ""),
            )
            for check, verdict in self.marker.judge.verdicts.items()
        }
        pictures = list(map(str, self.pictures))
        opened, strangers = self.watch.opened, self.marker.strangers
        return Record(marks, opened, strangers, pictures, self._follow_through(), is_finished=True)

    def _follow_through(self) -> str:
        """Grading tries a task again with right prerequisites, which a kit does not have."""
        for check, verdict in self.marker.judge.verdicts.items():
            is_unwritten = verdict.failure and verdict.failure.kind == "unwritten"
            if verdict.broken and not (verdict.passed or is_unwritten):
                return (
                    f"{check.task} builds on {verdict.broken[0]}, which fails too: grading "
                    "charges a mistake only once, so it may give you more points."
                )
        return ""

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        write, marker = terminalreporter.write_line, self.marker
        if terminalreporter.config.option.tbstyle == "no":
            for report in self.other_failures:
                write(f"\n{report.nodeid}\n{report.longreprtext}")
        if self.result:
            for text, colour in terminal.lines(self.result):
                write(text, **({colour: True} if colour else {}))
            if sentence := self._follow_through():
                write(sentence)
        elif marker.checks:
            return
        for path in self.pictures:
            write(f"Look at the picture {PICTURES}/{path.name}.")
        if (ran := len(marker.asked_for)) < len(marker.checks):
            write(f"This counts the {ran} checks that ran, of {len(marker.checks)}.")
        if marker.kit.hidden_points is not None:
            write(f"Grading adds hidden checks, worth {marker.kit.hidden_points:g} more points.")
        elif any(check.is_generated for check in marker.checks):
            write("There are no hidden checks. Grading runs these checks on other inputs.")
        else:
            write("There are no hidden checks.")
