"""Runs a suite on its reference before it is released, and stores all that later runs will need."""

from pathlib import Path

from grader.assignment.folders import Assignment
from grader.commands.grading import open_session
from grader.errors import UsageError
from grader.sandbox.launch import open_runner
from grader.sandbox.session import Session
from grader.submission.upload import read_upload
from grader.suite.run import Suite, with_suite
from grader.trials.check import Check


def rehearse(assignment: Assignment, kit: tuple[str, Path] | None = None) -> list[Check]:
    """Return the checks. With a `kit`'s seed and store, only visible checks are stored."""

    def run(suite: Suite) -> list[Check]:
        if kit:
            suite.use_seed(*kit)
        checks = [c for c in suite.checks.values() if not kit or c.visibility == "visible"]
        session = open_session(assignment, runner, read_upload(assignment.reference))
        *_, outcomes = suite.run(session, only=checks.__contains__)
        for outcome in outcomes:
            if outcome.status != "passed":
                raise UsageError(
                    f"The reference fails {outcome.check.name} on {outcome.check.task}:\n"
                    + (outcome.traceback or outcome.output)
                )
        session.deadline, session.forbidden = float("inf"), []
        for check in checks:
            _ask_everything(suite, session, check)
        suite.library.store.save()
        return list(suite.checks.values())

    with open_runner(assignment, [], [], trust=True) as runner:
        return with_suite(assignment, run)


def _ask_everything(suite: Suite, session: Session, check: Check) -> None:
    """Meet each input that a wrong submission could, so that the oracles' answers are stored."""
    library, forms = suite.library, check.forms({})
    examples = library.examples(check) + ([] if check.is_speed else library.small_examples(check))
    if not check.is_values:
        return
    library.mistakes(check)
    examples += [example for found in library.variations(check).values() for _, example in found]
    # One alternative at a time: layouts do not change the questions, but readings do.
    for form in forms:
        if sum(form[name] is not forms[0][name] for name in form) <= 1:
            for example in examples:
                check.run(session, form, example)
