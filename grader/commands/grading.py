"""The spine: upload -> intake -> checks -> results."""

import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from grader.assignment.folders import Assignment, assignments
from grader.errors import UsageError
from grader.reports import gradescope as report
from grader.reports.gradescope import Results
from grader.reports.policy import Policy
from grader.sandbox.launch import open_runner
from grader.sandbox.runner import Runner
from grader.submission import hand_in
from grader.submission.choose import candidates, choose
from grader.submission.upload import Upload, read_upload

if TYPE_CHECKING:  # these load NumPy and pytest, which should wait until the worker is starting
    from grader.sandbox.session import Session
    from grader.suite.run import Suite


def open_session(assignment: Assignment, runner: Runner, upload: Upload) -> "Session":
    from grader.sandbox.session import Session

    code = choose(upload, assignment.settings.files, assignment.stubs())
    return Session(runner, code, assignment.settings.limits)


def grade_upload(
    suite: "Suite", runner: Runner, upload: Upload, publish: Callable[[Results], None] | None = None
) -> Results:
    """Grade one upload, before any policy. `publish` gets provisional results on the way."""
    start, settings = time.monotonic(), suite.settings
    session = open_session(suite.assignment, runner, upload)
    used = session.code.chosen
    remarks = hand_in.remarks(upload, session.code, settings, session.count_pages)
    for outcomes in suite.run(session):
        if publish:
            publish(report.from_outcomes(settings, outcomes, used, None))
    results = report.from_outcomes(settings, outcomes, used, remarks)
    return {**results, "execution_time": round(time.monotonic() - start, 2)}


def grade(
    assignment: Assignment,
    submission: Path,
    output: Path | None,
    metadata: Path | None,
    trust: bool,
) -> Results:
    """Grade with the assignment's policy. Whatever happens, `output` holds valid results."""
    policy = Policy(assignment.settings, metadata)
    latest = report.provisional()

    def publish(results: Results) -> None:
        nonlocal latest
        latest = results
        if output:
            report.write(policy.with_ledger(results), output)

    def run(suite: "Suite") -> Results:
        from grader.trials.check import Outcome

        pending = [Outcome(check) for check in suite.checks.values()]
        publish(report.from_outcomes(suite.settings, pending, {}, None))
        if refusal := policy.refusal(latest):
            return refusal
        return policy.apply(grade_upload(suite, runner, read_upload(submission), publish))

    publish(latest)
    try:
        secrets = [submission, *filter(None, [metadata])]
        trust = trust or assignment.owns(submission)
        with open_runner(assignment, secrets, filter(None, [output]), trust) as runner:
            from grader.suite.run import with_suite

            publish(with_suite(assignment, run))
    except Exception as error:
        publish(report.as_our_fault(latest, traceback.format_exc()))
        if isinstance(error, UsageError):
            raise
    return latest


def detect_assignment(course: Path | None, uploads: list[Upload]) -> Assignment:
    """The assignment that the file names point to."""
    known = list(assignments(course).values())
    matching = [
        assignment
        for assignment in known
        if any(candidates(upload, file) for upload in uploads for file in assignment.settings.files)
    ]
    if len(matching or known) != 1:
        names = ", ".join(assignment.name for assignment in matching or known)
        raise UsageError(f"The file names do not decide the assignment. Add --assignment: {names}.")
    return (matching or known)[0]
