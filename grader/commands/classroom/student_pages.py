"""The two pages on each student: the one that they get, and the one with their code for staff."""

import itertools
from collections import defaultdict

from grader.assignment.settings import VISIBILITIES, Settings, Visibility
from grader.commands.classroom.concerns import Concern
from grader.commands.classroom.output import Record
from grader.commands.classroom.pages import anchor, render
from grader.commands.classroom.rows import Row
from grader.reports.causes import causes
from grader.reports.result import Entry, Result


def feedback_page(row: Row, record: Record, settings: Settings, reveal: Visibility) -> bytes:
    """It gets nothing that depends on another student, or on a check past `reveal`."""
    allowed = VISIBILITIES[: VISIBILITIES.index(reveal) + 1]
    shown = [entry for entry in record.result.entries if entry.visibility in allowed]
    is_whole = len(shown) == len(record.result.entries)
    return render(
        "feedback.html",
        title=settings.title,
        name=row.student.name,
        has_submission=bool(row.student.submissions),
        is_whole=is_whole,
        score=row.score if is_whole else None,
        final=row.final if is_whole else None,
        possible=record.result.possible,
        marks=row.marks,
        lateness=row.lateness,
        may_lose_more=row.lateness.is_undecided or (settings.late and row.lateness.days is None),
        remarks=record.result.remarks,
        **_checks(shown),
    )


def staff_page(row: Row, record: Record, settings: Settings, concerns: list[Concern]) -> bytes:
    notes = defaultdict(list)
    for cause in causes(record.result.entries):
        if cause.entry.location:
            notes[anchor(cause.entry.location)].append(cause.entry)
    return render(
        "staff.html",
        title=settings.title,
        row=row,
        result=record.result,
        concerns=concerns,
        files=[list(own) for _, own in itertools.groupby(record.listings, lambda one: one.path)],
        notes=dict(notes),
        **_checks(record.result.entries),
    )


def _checks(entries: list[Entry]) -> dict[str, object]:
    by_task = defaultdict(list)
    for number, entry in enumerate(entries):
        by_task[entry.task].append((number, entry))
    numbers = {id(entry): number for number, entry in enumerate(entries)}
    unwritten = [entry for entry in entries if entry.status == "unwritten"]
    return {
        "to_fix": [(numbers[id(cause.entry)], cause) for cause in causes(entries)],
        "unwritten": Result(entries=unwritten).tasks,
        "tasks": Result(entries=entries).tasks,
        "by_task": by_task,
    }
