"""From the records of submissions to one row for each student."""

from dataclasses import dataclass

from grader.commands.classroom.final import Deadline, Lateness, final_grade
from grader.commands.classroom.job import Graded
from grader.commands.classroom.marks import Marks
from grader.commands.classroom.output import Record, Status
from grader.commands.classroom.students import Source, Student, Submission, natural

TOLERANCE = 0.00501  # Gradescope may round a score to two places


@dataclass(eq=False)
class Row:
    student: Student
    submission: Submission  # the one that counts
    status: Status
    score: float | None
    tasks: dict[str, float]
    marks: Marks
    lateness: Lateness
    final: float | None
    notes: list[str]
    has_better_submission: bool

    @property
    def differs(self) -> bool:
        theirs = self.submission.gradescope_score
        return (
            self.score is not None and theirs is not None and abs(self.score - theirs) > TOLERANCE
        )


def row_of(
    student: Student, source: Source, graded: Graded, marks: Marks, deadline: Deadline
) -> tuple[Row, Record]:
    own = [(submission, graded.record(submission)) for submission in student.submissions]
    own.sort(key=lambda pair: _precedence(source, *pair), reverse=True)
    nothing = Submission("", None, []), Record("missing", "Nothing was handed in.")
    (submission, record), *others = own or [nothing]
    notes = [record.note, *submission.notes]
    for other, its_record in others:
        outcome = its_record.status if its_record.score is None else f"{its_record.score:g}"
        notes.append(f"Also handed in {other.name} ({outcome}), which does not count.")
    lateness = deadline.lateness(submission, marks)
    if lateness.is_undecided and marks.total is None:
        notes.append(f"{source} marks it as LATE. Nothing was taken off.")
    tasks = {name: task.score for name, task in record.result.tasks.items()}
    row = Row(
        student=student,
        submission=submission,
        status=record.status,
        score=record.score,
        tasks=tasks,
        marks=marks,
        lateness=lateness,
        final=final_grade(None if record.score is None else tasks, marks, lateness),
        notes=list(filter(None, notes)),
        has_better_submission=any((r.score or 0) > (record.score or 0) for _, r in others),
    )
    return row, record


def _precedence(source: Source, submission: Submission, record: Record) -> tuple[object, ...]:
    """The latest with code counts; without times, a folder rather than its zip.

    In an LMS, a later submission may only add a report. On Gradescope it replaces everything.
    """
    seconds = submission.time.timestamp() if submission.time else 0
    has_code = record.status != "no code"
    is_folder = bool(submission.node and submission.node.children)
    first = (seconds, has_code) if source == "Gradescope" else (has_code, seconds)
    return *first, is_folder, natural(submission.name)
