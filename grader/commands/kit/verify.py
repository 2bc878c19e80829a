"""Tries a kit before any student does."""

import dataclasses
import textwrap
from functools import partial

from msgspec.structs import replace

from grader.commands.audit.cases import Case, gallery_cases
from grader.commands.audit.gallery import read_gallery
from grader.commands.audit.grade import with_judge
from grader.commands.kit.nudge import SIZES, nudged_reference
from grader.commands.kit.record import Record
from grader.errors import Stopped, UsageError
from grader.marking.judge import Judge
from grader.marking.suite import Suite, import_ahead

SAMPLE = 2  # of the right and of the wrong answers to each task; the nudges do most of the work
UNRECORDED = (
    "A kit holds only the answers that oracles and 'reference' gave while the reference was "
    "checked. Ask them about the check's own plain inputs: not about a student's result, a "
    "function, or random numbers drawn after student code has drawn some. Or hide the check."
)


def require_every_answer(suite: Suite) -> None:
    """Refuse a check that asks other questions when the code is not quite the reference's."""
    import_ahead(suite.found["workers_libraries"])  # these cases run without a worker
    if not with_judge(suite, None, Case("reference", "", {}), _asks_an_oracle):
        return
    assignment, nudged = suite.assignment, "results that differ from the reference's"
    cases = [Case("right", nudged, nudged_reference(assignment, size)) for size in SIZES]
    gallery = list(gallery_cases(assignment, read_gallery(assignment)))
    for task in dict.fromkeys(case.task for case in gallery):
        for kind in ("right", "wrong"):
            some = [case for case in gallery if (case.task, case.kind) == (task, kind)][:SAMPLE]
            cases += [dataclasses.replace(case, tasks=case.tasks[:1]) for case in some]
    for case in cases:
        if place := with_judge(suite, None, case, partial(_first_miss, case)):
            raise UsageError(
                f"{place} needs an answer that was not recorded, on {case.name}.\n{UNRECORDED}"
            )


def _asks_an_oracle(judge: Judge) -> bool:
    before = judge.library.store.asked
    for check in judge.marker.checks:
        judge.judge(check)
    return judge.library.store.asked > before


def _first_miss(case: Case, judge: Judge) -> str | None:
    judge.library.store.is_sealed, judge.follow_through = True, None
    # Withholding a library takes long, and changes no question.
    tasks = {name: replace(task, forbidden=[]) for name, task in judge.settings.tasks.items()}
    judge.settings = replace(judge.settings, tasks=tasks, forbidden=[])
    for check in judge.marker.checks:
        # Where inputs are stored, no other check has a say in them. Slow answers would take long.
        if check.inputs and (not case.touches(check) or (check.is_speed and case.answer)):
            continue
        failure = judge.judge(check).failure
        if failure and failure.kind == "unrecorded":
            return f"{check.name} ({check.place})"
        if isinstance(failure, Stopped):
            break
    return None


def fault_in(record: Record, skipped: set[str], is_reference: bool) -> str | None:
    """What is wrong with a run of the finished kit. `skipped` are checks that nobody can pass."""
    whose = "reference" if is_reference else "template"
    if not record.is_finished:
        return f"The kit's pytest does not run on the {whose}:\n{record.output[-3000:]}"
    if record.strangers:
        return (
            f"The hidden check {record.strangers[0]} cannot be cut out of the kit, since one "
            "statement makes it together with visible ones. Write it apart from them."
        )
    for mark in record.marks.values():
        if mark.cause == "unrecorded":
            return f'In the kit, "{mark.title}" lacks an answer on the {whose}.\n{UNRECORDED}'
        if is_reference and mark.cause not in ("", "speed") and mark.title not in skipped:
            return (
                f'In the kit, the reference fails "{mark.title}":\n'
                f"{textwrap.indent(mark.message, '  ')}\n"
                "A kit holds only the statements and files that its visible checks use by name."
            )
    return None
