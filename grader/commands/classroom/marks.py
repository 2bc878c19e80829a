"""The staff's own file of marks, overrides, extensions and comments."""

import difflib
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from grader.commands.classroom.dates import parse_date
from grader.commands.classroom.students import Student, listed, loose_id
from grader.errors import UsageError, suggest
from grader.spreadsheet import parse_number, read_table

FOR_STAFF = {"name", "student", "full name", "email", "section", "group", "marker", "date"}
FOR_STAFF |= {"note", "notes", "remark", "remarks", "status"}
TOTALS = {"total", "final", "score", "sum", "grade"}
COMMENTS = {"comment", "comments", "feedback"}
RESERVED = FOR_STAFF | COMMENTS | {"id", "override", "extension", "due", "days late"}
# A title with one of these words is taken for an attempt at that column.
TELLING_WORDS = {"days": "days_late", "lateness": "days_late", "id": "id"}
TELLING_WORDS |= {"extension": "extension", "due": "extension", "deadline": "extension"}
UNITS = {"points", "pts", "score", "mark", "marks", "grade"}
LIKENESS = 0.82  # about one wrong letter in six
OVERRIDE = re.compile(r"override[\s:_]+(.+)", re.I)
MAX_POINTS = 1e6
MAX_DAYS = 1000


@dataclass
class Marks:
    """One student's line."""

    items: dict[str, float] = field(default_factory=dict)  # added to the score
    tasks: dict[str, float] = field(default_factory=dict)  # in place of these tasks' scores
    total: float | None = None  # in place of the final grade
    extension: datetime | timedelta | None = None
    days_late: int | None = None  # in place of what the download's times say
    comment: str = ""


@dataclass
class MarksFile:
    path: Path | None = None
    items: list[str] = field(default_factory=list)
    by_student: dict[Student, Marks] = field(default_factory=dict)

    def check_tasks(self, worths: Mapping[str, float]) -> None:
        """Only grading shows which tasks there are, where assignment.toml lists none."""
        for item in self.items:
            task = item if item in worths else _resembled(item, worths, UNITS)
            if task:
                raise UsageError(
                    f"{self.path}: the column '{item}' is named like a task. To replace that "
                    f"task's score, call it 'override {task}'. To add points, give it another name."
                )
        for student, marks in self.by_student.items():
            for task, points in marks.tasks.items():
                if task not in worths:
                    hint = suggest(task, list(worths))
                    raise UsageError(f"{self.path}: there is no task '{task}' to override. {hint}")
                if points > worths[task] + 0.005:
                    raise UsageError(
                        f"{self.path}: {student.label} gets {points:g} for {task}, "
                        f"which is worth {worths[task]:g}."
                    )


def read_marks(path: Path, students: list[Student]) -> MarksFile:
    table = read_table(path, lambda cells: "id" in map(str.casefold, cells), "a column 'id'")
    _check_header(path, table.header)
    id_column = [title.casefold() for title in table.header].index("id")
    found, directory = MarksFile(path), _Directory(students)
    for number, cells in table.rows.items():
        marks, where = Marks(), f"{path}, line {number}"
        try:
            student = directory.find(cells[id_column])
            if student in found.by_student:
                raise ValueError(f"{student.label} has an earlier line too")
            for title, cell in zip(table.header, cells, strict=True):
                where = f"{path}, line {number}, column '{title}'"
                if cell:
                    _fill(marks, title, cell)
        except ValueError as error:
            raise UsageError(f"{where}: {str(error).rstrip('. ')}.".replace("?.", "?")) from None
        found.by_student[student] = marks
    used = {item for marks in found.by_student.values() for item in marks.items}
    found.items = [title for title in table.header if title in used]
    return found


def _check_header(path: Path, header: list[str]) -> None:
    names = [_plain(title) for title in header]
    for title, name in zip(header, names, strict=True):
        if name and names.count(name) > 1:
            raise UsageError(f"{path} has two columns named '{title}'.")
        if name in RESERVED or OVERRIDE.fullmatch(title):
            continue
        if name in TOTALS or _resembled(title, TOTALS, UNITS):
            raise UsageError(
                f"{path}: every column is added to the score, and '{title}' may be a total. To "
                "replace the final grade, call it 'override'. Otherwise rename or remove it."
            )
        if meant := _meant_column(title):
            raise UsageError(
                f"{path}: the column '{title}' would be added to the score as points. If you mean "
                f"'{meant}', call it that. Otherwise give it another name, or remove it."
            )


def _fill(marks: Marks, title: str, cell: str) -> None:
    name, override = _plain(title), OVERRIDE.fullmatch(title)
    if not name:
        raise ValueError(f"'{cell[:80]}' stands in a column without a title")
    if name in COMMENTS:
        marks.comment = f"{marks.comment}\n{cell}".strip()
    elif name == "override" or (override and _plain(override[1]) in TOTALS):
        marks.total = _number(cell, 0, MAX_POINTS)
    elif override:
        marks.tasks[override[1]] = _number(cell, 0, MAX_POINTS)
    elif name in ("extension", "due"):
        is_days = re.fullmatch(r"[\d.,]{1,5}", cell)
        marks.extension = timedelta(_number(cell, 0, MAX_DAYS)) if is_days else parse_date(cell)
    elif name == "days late":
        days = _number(cell, 0, MAX_DAYS)
        if not days.is_integer():
            raise ValueError(f"'{cell}' is not a whole number of days")
        marks.days_late = int(days)
    elif name not in RESERVED:
        marks.items[title] = _number(cell, -MAX_POINTS, MAX_POINTS)


def _meant_column(title: str) -> str | None:
    """The reserved column that this title nearly names."""
    words = _words(title)
    for word in words:
        if _resembled(word, ["override"]):
            return "override TASK" if set(words) - {word} - TOTALS else "override"
        if telling := _resembled(word, TELLING_WORDS):
            return TELLING_WORDS[telling]
    meant = "days late" if words == ["late"] else _resembled(title, RESERVED)
    return meant and meant.replace(" ", "_")


def _resembled(title: str, names: Collection[str], ignored: Collection[str] = ()) -> str | None:
    """Whatever the case, punctuation and order of words. 'Part 2' does not resemble 'part 1'."""
    words = [word for word in _words(title) if word not in ignored]
    spellings = {
        "".join(order): name
        for name in sorted(names)
        if re.findall(r"\d+", name) == re.findall(r"\d+", title)
        for order in (_words(name), _words(name)[::-1])
    }
    close = difflib.get_close_matches("".join(words), spellings, 1, LIKENESS)
    return spellings[close[0]] if words and close else None


def _words(title: str) -> list[str]:
    return re.findall(r"[^\W_]+", title.casefold())


def _number(cell: str, lowest: float, highest: float) -> float:
    number = parse_number(cell)
    if not lowest <= number <= highest:
        raise ValueError(f"'{cell}' is not between {lowest:,.0f} and {highest:,.0f}")
    return number


def _plain(title: str) -> str:
    return title.casefold().replace("_", " ")


class _Directory:
    """Finds a student by id or, failing that, by whatever else names only them."""

    def __init__(self, students: list[Student]) -> None:
        self.ids: dict[str, list[Student]] = defaultdict(list)
        self.aliases: dict[str, list[Student]] = defaultdict(list)
        for student in students:
            self.ids[student.person.id].append(student)
            names = [submission.name for submission in student.submissions]
            aliases = [student.person.id, student.person.email, *student.other_ids, *names]
            for alias in {loose_id(alias) for alias in aliases if alias}:
                self.aliases[alias].append(student)

    def find(self, id: str) -> Student:
        if not id:
            raise ValueError("the id is blank")
        found = self.ids.get(id) or self.aliases.get(loose_id(id), [])
        if not found:
            raise ValueError(
                f"no student has the id '{id[:80]}'. Students without a submission are known "
                "only from --gradebook"
            )
        if len(found) > 1:
            raise ValueError(
                f"'{id}' could be any of {listed(found)}. "
                "Write their email, or the name of their submission"
            )
        return found[0]
