"""The spine of `grader class`: download -> roster -> records -> rows -> pages and spreadsheets."""

import contextlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from msgspec.structs import asdict, replace

from grader.assignment.folders import Assignment, assignments, find_assignment
from grader.assignment.settings import Visibility
from grader.commands.classroom.concerns import concerns_of
from grader.commands.classroom.download import Finder, Layout
from grader.commands.classroom.grades_csv import grades_csv
from grader.commands.classroom.job import Graded, Job, grade_all, read_submission
from grader.commands.classroom.output import Choices, LastRun, Output, is_given, write_privately
from grader.commands.classroom.report import Change, Report
from grader.commands.classroom.roster import Roster, make_roster
from grader.commands.classroom.rows import row_of
from grader.commands.classroom.student_pages import feedback_page, staff_page
from grader.commands.classroom.students import Download, listed
from grader.errors import UsageError
from grader.files import remove_output, write_output
from grader.submission.detect import detect_assignment

SAMPLE = 9  # submissions whose file names decide the assignment
MAX_WARNINGS = 20


@dataclass(frozen=True)
class Request:
    """The command's arguments."""

    export: Path
    name: str | None
    course: Path | None
    out: Path
    layout: Layout | None
    choices: Choices
    jobs: int | None
    trust: bool
    reveal: Visibility


class Summary(NamedTuple):
    download: Download
    choices: Choices
    roster: Roster
    graded: Graded
    report: Report
    changes: list[Change]
    warnings: list[str]
    refusal: str | None  # why there is no gradebook.csv, although one was asked for


def grade_class(request: Request) -> Summary:
    output = Output(request.out)
    download, assignment, warnings = _read_download(request)
    with output.claimed():
        last_run = output.load_last_run()
        given = {option: value for option, value in asdict(request.choices).items() if value}
        choices = replace(last_run.choices, **given)
        if request.choices.column and not is_given(choices.gradebook):
            raise UsageError("--column names a column of --gradebook FILE, which is not given.")
        inputs = [Path(path) for path in (choices.marks, choices.gradebook) if is_given(path)]
        if clash := set(inputs).intersection(output.secrets):
            raise UsageError(f"{clash.pop()} is an output of this run. Keep it under another name.")
        roster = make_roster(download, choices, assignment.settings.late)
        output.check_replaceable([s.page for s in roster.students], bool(roster.gradebook))
        output.save_last_run(LastRun(choices, last_run.finals))

        job = Job(assignment, [request.export, *inputs], output, request.trust)
        graded = grade_all(job, download.submissions, request.jobs)
        report = _write_student_pages(assignment, download, roster, graded, request.reveal)
        changes = [
            Change(row, last_run.finals[row.student.page])
            for row in report.rows
            if last_run.finals.get(row.student.page, row.final) != row.final
        ]
        refusal = _write_gradebook(roster, report, output)
        warnings += roster.warnings + _unmarked(roster)
        warnings += roster.gradebook.warnings if roster.gradebook else []
        tasks = list(report.tallies.tasks)
        write_privately(output.grades, grades_csv(report.rows, tasks, download.source))
        notices = [refusal, *warnings] if refusal else warnings
        write_privately(output.report, report.page(roster.absent, changes, notices))
        output.save_last_run(LastRun(choices, {row.student.page: row.final for row in report.rows}))
    return Summary(download, choices, roster, graded, report, changes, warnings, refusal)


def _read_download(request: Request) -> tuple[Download, Assignment, list[str]]:
    """The assignment's file names help to tell students apart, and their files tell which it is."""

    def find(candidates: list[Assignment]) -> tuple[Download, list[str]]:
        modules = {PurePosixPath(file).stem for one in candidates for file in one.settings.files}
        finder = Finder(modules, request.out, request.layout)
        return finder.find(request.export), finder.warnings

    if request.name:
        assignment = find_assignment(request.course, request.name)
    else:
        first_look, _ = find(list(assignments(request.course).values()))
        assignment = _detect(request.course, first_look)
    download, warnings = find([assignment])
    if len(warnings) > MAX_WARNINGS:
        warnings[MAX_WARNINGS:] = [f"There are {len(warnings) - MAX_WARNINGS} more warnings."]
    return download, assignment, warnings


def _detect(course: Path | None, download: Download) -> Assignment:
    """By majority, since somebody always hands in last week's files."""
    votes: Counter[Assignment] = Counter()
    for submission in (one for one in download.submissions if one.node):
        if not isinstance(upload := read_submission(submission), str):
            with contextlib.suppress(UsageError):
                votes[detect_assignment(course, [upload])] += 1
        if votes.total() == SAMPLE:
            break
    winners = [assignment for assignment, count in votes.items() if 2 * count > votes.total()]
    return winners[0] if winners else detect_assignment(course, [])


def _write_student_pages(
    assignment: Assignment, download: Download, roster: Roster, graded: Graded, reveal: Visibility
) -> Report:
    settings, output, report = assignment.settings, graded.output, Report(assignment, graded)
    results = (graded.record(submission).result for submission in download.submissions)
    if result := next((result for result in results if result.is_a_grade), None):
        roster.marks.check_tasks({name: task.worth for name, task in result.tasks.items()})
    output.remove_pages_but({student.page for student in roster.students})
    for student in roster.students:
        marks = roster.marks_of(student)
        row, record = row_of(student, download.source, graded, marks, roster.deadline)
        concerns = concerns_of(row, record, bool(settings.attempts))
        write_output(output.feedback / student.page, feedback_page(row, record, settings, reveal))
        write_output(output.staff / student.page, staff_page(row, record, settings, concerns))
        report.add(row, record, concerns)
    return report


def _unmarked(roster: Roster) -> list[str]:
    warnings = []
    not_overridden = [s for s in roster.students if roster.marks_of(s).total is None]
    for item in roster.marks.items:
        if waiting := [s for s in not_overridden if item not in roster.marks_of(s).items]:
            warnings.append(f"No mark for '{item}', which counts as 0: {listed(waiting)}.")
    return warnings


def _write_gradebook(roster: Roster, report: Report, output: Output) -> str | None:
    """Returns the reason, if the grades are refused."""
    finals = {row.student: row.final for row in report.rows}
    refusal = roster.gradebook.refusal(finals, report.extra_credit) if roster.gradebook else None
    if refusal or not roster.gradebook:
        remove_output(output.gradebook)  # an earlier run's grades must not be uploaded by mistake
        return refusal
    possible = None if roster.marks.items else report.possible
    write_privately(output.gradebook, roster.gradebook.filled(finals, possible))
    return None
