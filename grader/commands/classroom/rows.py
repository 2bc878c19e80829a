"""From records of submissions to one row for each student."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from grader.assignment.settings import Settings
from grader.commands.classroom.metadata import Details, Student
from grader.commands.classroom.output import Output, Record, file_stem
from grader.commands.classroom.submissions import Submission
from grader.reports.gradescope import printable, task_scores

TOLERANCE = 0.00501  # Gradescope may round a score to two places


@dataclass(frozen=True)
class Row:
    student: Student
    submission: Submission
    status: str
    score: float | None
    tasks: dict[str, float]
    notes: str
    page: str  # the name of the feedback page's file

    @property
    def name(self) -> str:
        return self.student.name or self.student.email or self.student.id

    @property
    def details(self) -> Details:
        return self.submission.details or Details()

    @property
    def differs(self) -> bool:
        theirs = self.details.score
        return (
            self.score is not None and theirs is not None and abs(self.score - theirs) > TOLERANCE
        )


def student_rows(
    submissions: list[Submission], output: Output, settings: Settings
) -> Iterator[tuple[Row, Record]]:
    """Records are large, so they are loaded one student at a time."""
    pages: set[str] = set()
    for own in _by_student(submissions):
        graded = [(student, one, _load(one, output)) for student, one in own]
        graded.sort(key=lambda triple: _precedence(*triple[1:]), reverse=True)
        (student, submission, record), *others = graded
        notes = [record.note]
        if submission.details and not submission.details.students:
            notes.append("The metadata does not say whose this is.")
        for _, other, its_record in others:
            outcome = its_record.status if its_record.score is None else f"{its_record.score:g}"
            notes.append(f"Also handed in {other.name} ({outcome}), which does not count.")
        tasks = {}
        if record.results and record.score is not None:
            tasks = task_scores(record.results, settings)
        text = printable(" ".join(filter(None, notes)), 2000)
        page = _page_name(student, pages)
        yield Row(student, submission, record.status, record.score, tasks, text, page), record


def _by_student(submissions: list[Submission]) -> list[list[tuple[Student, Submission]]]:
    found: dict[str, dict[str, tuple[Student, Submission]]] = defaultdict(dict)
    for submission in submissions:
        for student in submission.students:
            # Two students can share a name, so a name alone never joins two submissions.
            key = student.email.casefold() or student.id or f"{student.name} {submission.name}"
            found[key][submission.name] = (student, submission)
    groups = [list(own.values()) for own in found.values()]
    return sorted(groups, key=lambda own: _natural(own[0][0].name))


def _load(submission: Submission, output: Output) -> Record:
    if submission.entry:
        return output.load(submission.name)
    return Record("missing", f"The metadata lists {submission.name}, but the export lacks it.")


def _precedence(submission: Submission, record: Record) -> tuple[object, ...]:
    """The latest counts; without times, one with code, and then a folder rather than its zip."""
    time = submission.details and submission.details.time
    is_folder = bool(submission.entry and submission.entry.is_folder)
    seconds = time.timestamp() if time else 0
    return seconds, record.status != "no code", is_folder, _natural(submission.name)


def _natural(text: str) -> str:
    """Sorts 9 before 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text.casefold())


def _page_name(student: Student, taken: set[str]) -> str:
    stem = name = file_stem(student.id or student.email or student.name)
    copies = 1
    while name.casefold() in taken:  # some file systems ignore case
        copies += 1
        name = f"{stem}-{copies}"
    taken.add(name.casefold())
    return f"{name}.html"
