"""Grades one of the audit's cases, in the sandbox or in process as a kit would."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from grader.commands.audit.cases import Case
from grader.marking.check import Check
from grader.marking.desk import put
from grader.marking.judge import Judge
from grader.marking.run import run_checks
from grader.marking.suite import Suite, reference_upload
from grader.sandbox.inline import InlineSession
from grader.sandbox.runner import Runner
from grader.sandbox.session import Session
from grader.submission.upload import Upload

Outcome = TypeVar("Outcome")


def with_judge(
    suite: Suite, runner: Runner | None, case: Case, body: Callable[[Judge], Outcome]
) -> Outcome:
    """Return `body(judge)`, from a process of its own. Without a runner, there is no sandbox."""
    assignment = suite.assignment
    others = {} if case.is_whole_upload else reference_upload(assignment).files
    upload = Upload(others | case.files)

    def in_process(folder: Path) -> Session:
        code = suite.code_of(upload)
        for path, content in code.files.items():
            put(folder / path, content)
        return InlineSession(folder, code, assignment.settings, assignment.checks)

    def run() -> Outcome:
        session = suite.session(runner, upload) if runner else in_process(Path(folder))
        with _silenced():
            return run_checks(assignment, suite.marker(session), lambda m: body(suite.judge(m)))

    with tempfile.TemporaryDirectory() as folder:
        return suite.apart(run)


@contextmanager
def _silenced() -> Iterator[None]:
    """The processes that a check starts would write to the terminal."""
    saved = {stream: os.dup(stream) for stream in (1, 2)}
    with Path(os.devnull).open("wb") as nowhere:
        for stream in saved:
            os.dup2(nowhere.fileno(), stream)
    try:
        yield
    finally:
        for stream, original in saved.items():
            os.dup2(original, stream)
            os.close(original)


def checks_for(case: Case, judge: Judge) -> list[Check]:
    """A mutant needs only one failure, which is most likely in its own task."""
    checks = [c for c in judge.marker.checks if case.touches(c) and not c.leaderboard]
    if case.kind == "mutant":
        checks.sort(key=lambda check: (check.is_speed, check.task != case.task))
    return checks
