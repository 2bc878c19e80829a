"""From a score to a final grade: overrides of tasks, then the late policy, then staff marks."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from grader.assignment.settings import Late
from grader.commands.classroom.marks import Marks
from grader.commands.classroom.students import Submission
from grader.errors import UsageError
from grader.reports.policy import days_late, penalty_percent

NO_PENALTY = Late(percent_per_day=0)


class Lateness(NamedTuple):
    days: int | None = None  # None where nothing says
    percent: float = 0
    is_undecided: bool = False  # it may be late, and a person must say by how much


@dataclass(frozen=True)
class Deadline:
    due: datetime | None
    late: Late | None

    def lateness(self, submission: Submission, marks: Marks) -> Lateness:
        late, due, days = self.late or NO_PENALTY, self._due_for(marks), marks.days_late
        if days is None and due and submission.time:
            days = days_late(_in_zone_of(due, submission.time), due, late)
        if days is None and submission.is_marked_late is False:
            days = 0
        if days is None:
            return Lateness(is_undecided=bool(submission.is_marked_late))
        return Lateness(days, penalty_percent(days, late))

    def _due_for(self, marks: Marks) -> datetime | None:
        if isinstance(marks.extension, timedelta):
            return self.due and self.due + marks.extension
        if marks.extension and self.due and not marks.extension.tzinfo:
            return marks.extension.replace(tzinfo=self.due.tzinfo)
        return marks.extension or self.due


def final_grade(tasks: dict[str, float] | None, marks: Marks, lateness: Lateness) -> float | None:
    """`tasks` holds the autograder's scores, and is None if it gave none."""
    if marks.total is not None or tasks is None:
        return marks.total
    kept = sum((tasks | marks.tasks).values()) * (1 - lateness.percent / 100)
    return round(max(0, kept + sum(marks.items.values())), 4)


def _in_zone_of(due: datetime, time: datetime) -> datetime:
    """A time that names no zone is read on the due date's clock."""
    if time.tzinfo and not due.tzinfo:
        raise UsageError(
            f"The download's times have a time zone, so the date {due:%Y-%m-%d %H:%M} needs one "
            f"too. Write it like '{due:%Y-%m-%d %H:%M} America/New_York'."
        )
    return time.astimezone(due.tzinfo) if time.tzinfo else time.replace(tzinfo=due.tzinfo)
