"""Joins the download with the staff's files, and refuses what does not fit before any grading."""

from dataclasses import dataclass, field
from pathlib import Path

from grader.assignment.settings import Late
from grader.commands.classroom.dates import parse_date
from grader.commands.classroom.final import Deadline
from grader.commands.classroom.gradebook import Gradebook
from grader.commands.classroom.marks import Marks, MarksFile, read_marks
from grader.commands.classroom.output import NONE, Choices, is_given
from grader.commands.classroom.students import Download, Student, name_pages, natural, students_of
from grader.errors import UsageError


@dataclass
class Roster:
    students: list[Student]  # each of them gets a row
    absent: list[Student]  # in the gradebook, with neither a submission nor marks
    marks: MarksFile
    deadline: Deadline
    gradebook: Gradebook | None
    warnings: list[str] = field(default_factory=list)

    def marks_of(self, student: Student) -> Marks:
        return self.marks.by_student.get(student) or Marks()


def make_roster(download: Download, choices: Choices, late: Late | None) -> Roster:
    has_times = any(submission.time for submission in download.submissions)
    gradebook = None
    if path := _chosen_file(choices.gradebook, "--gradebook"):
        gradebook = Gradebook(path, choices.column)
        gradebook.add_members(download)
    students = students_of(download.submissions)
    absent = gradebook.enrol(students, download.source) if gradebook else []
    path = _chosen_file(choices.marks, "--marks")
    marks = read_marks(path, students + absent) if path else MarksFile()
    marked = {student for student, own in marks.by_student.items() if own != Marks()}
    students += [student for student in absent if student in marked]
    absent = [student for student in absent if student not in marked]
    students.sort(key=lambda student: (natural(student.name), natural(student.person.id)))
    name_pages(students)
    roster = Roster(students, absent, marks, _deadline(choices.due, late), gradebook)
    if late and has_times and not choices.due:
        words = "The assignment has a late policy, but the download holds no due date."
        if gradebook:
            raise UsageError(f"{words} Add --due DATE, or '--due none' to take nothing off.")
        roster.warnings.append(f"{words} Without --due, 'final' has no penalty.")
    _check_dates(roster)
    return roster


def _chosen_file(choice: str | None, option: str) -> Path | None:
    if not is_given(choice):
        return None
    if not Path(choice).is_file():
        raise UsageError(f"There is no file {choice}. Give {option} anew, or '{option} {NONE}'.")
    return Path(choice)


def _deadline(due: str | None, late: Late | None) -> Deadline:
    try:
        return Deadline(parse_date(due) if is_given(due) else None, late)
    except ValueError as error:
        raise UsageError(f"--due: {error}.") from None


def _check_dates(roster: Roster) -> None:
    deadline, timeless = roster.deadline, 0
    for student in roster.students:
        for submission in student.submissions:
            deadline.lateness(submission, roster.marks_of(student))  # may lack a time zone
            timeless += submission.time is None
    all_marks = roster.marks.by_student.values()
    if not deadline.late and (deadline.due or any(marks.days_late for marks in all_marks)):
        roster.warnings.append("assignment.toml has no [late], so late work loses nothing.")
    if deadline.due and timeless:
        roster.warnings.append(f"--due cannot apply to {timeless} submissions that have no time.")
