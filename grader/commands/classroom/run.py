"""The spine of `grader class`."""

import contextlib
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import click

from grader.assignment.folders import Assignment, find_assignment
from grader.assignment.settings import Visibility
from grader.commands.classroom import pages
from grader.commands.classroom.entries import Entry, Unreadable
from grader.commands.classroom.feedback_page import feedback_page
from grader.commands.classroom.grades_csv import grades_csv
from grader.commands.classroom.job import Job, suite_fingerprint
from grader.commands.classroom.output import Output, write_privately
from grader.commands.classroom.pool import grade_all, usable_cores
from grader.commands.classroom.report import Report
from grader.commands.classroom.rows import Row, student_rows
from grader.commands.classroom.submissions import Submission, find_submissions
from grader.commands.grading import detect_assignment
from grader.errors import UsageError
from grader.files import write_atomically

SAMPLE = 9  # submissions whose file names decide the assignment
MAX_WARNINGS = 20


class Summary(NamedTuple):
    statuses: Counter[str]  # of submissions, in this run
    rows: list[Row]
    warnings: list[str]


def grade_class(
    export: Path,
    name: str | None,
    course: Path | None,
    out: Path,
    jobs: int | None,
    trust: bool,
    reveal: Visibility,
) -> Summary:
    export, output = export.resolve(), Output(out.resolve())
    assignment = find_assignment(course, name) if name else None
    warnings: list[str] = []
    submissions = find_submissions(export, output.folder, warnings)
    if len(warnings) > MAX_WARNINGS:
        warnings[MAX_WARNINGS:] = [f"There are {len(warnings) - MAX_WARNINGS} more warnings."]
    entries = [submission.entry for submission in submissions if submission.entry]
    with output.claimed():
        assignment = assignment or _detect(course, entries, output)
        title = assignment.settings.title
        job = Job(assignment, export, output, trust, suite_fingerprint(assignment))
        with (
            contextlib.closing(grade_all(job, entries, jobs or usable_cores())) as finished,
            click.progressbar(finished, len(entries), title, show_pos=True, file=sys.stderr) as bar,
        ):
            statuses = Counter(bar)
        rows = _write_outputs(assignment, submissions, output, reveal, warnings)
    return Summary(statuses, rows, warnings)


def _detect(course: Path | None, entries: list[Entry], output: Output) -> Assignment:
    """By majority, since somebody always hands in last week's files."""
    votes: Counter[Assignment] = Counter()
    for entry in entries:
        with contextlib.suppress(UsageError, Unreadable):
            votes[detect_assignment(course, [entry.read(output.scratch)])] += 1
        if votes.total() == SAMPLE:
            break
    winners = [assignment for assignment, count in votes.items() if 2 * count > votes.total()]
    return winners[0] if winners else detect_assignment(course, [])


def _write_outputs(
    assignment: Assignment,
    submissions: list[Submission],
    output: Output,
    reveal: Visibility,
    warnings: list[str],
) -> list[Row]:
    settings, report = assignment.settings, Report(assignment, output)
    for page in filter(pages.is_ours, list(output.feedback.glob("*.html"))):
        page.unlink()  # its student may have left the class
    for row, record in student_rows(submissions, output, settings):
        write_atomically(output.feedback / row.page, feedback_page(row, record, settings, reveal))
        report.add(row, record)
    write_privately(output.grades, grades_csv(report.rows, settings))
    write_privately(output.report, report.page(warnings))
    return report.rows
