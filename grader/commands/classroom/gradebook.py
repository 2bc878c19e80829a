"""An LMS's gradebook: read as the list of the class, and written again with one column filled."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from grader.commands.classroom.dates import date_or_none
from grader.commands.classroom.students import Download, Person, Source, Student, listed, loose_id
from grader.errors import UsageError, suggest
from grader.spreadsheet import csv_bytes, inert, parse_number, read_table

# Titles of columns, in lower case. Where several ids fit, the earlier column decides.
IDS = ["sis user id", "sis login id", "integration id", "username", "student id", "orgdefinedid"]
IDS += ["id number", "email address", "email"]
NAMES = ["student", "full name", "lastname", "firstname", "last name", "first name"]
OTHERS = ["id", "identifier", "section", "root account", "end-of-line indicator"]
ABOUT_STUDENTS = IDS + NAMES + OTHERS
# What Canvas, Blackboard and Brightspace add to an assignment's title.
TITLE_SUFFIX = re.compile(r" \(\d+\)$| \[total pts.*| points grade\b.*")
MAXIMUM_IN_TITLE = re.compile(r"(?:\[total pts|maxpoints): ?([\d.,]+)")  # Blackboard, Brightspace
NO_GRADE = {"", "-", "needs grading", "in progress"}
CANVAS_DUMMY = "Student, Test"
POINTS_POSSIBLE = "Points Possible"
PARTICIPANT = re.compile(r"\D+?\s*(\d+)")
MOODLE_IDENTIFIERS = {"identifier", "id", "identifiant", "identificador", "identificativo"}

Thing = TypeVar("Thing")
Key = TypeVar("Key")


class Gradebook:
    """Students are known by their line's number in the file."""

    def __init__(self, path: Path, column: str | None) -> None:
        self.path = path
        self.table = read_table(path, _is_header, "the columns of Canvas's or Moodle's export")
        self.titles = [_plain(title) for title in self.table.header]
        self.lines = dict(self.table.rows)
        self.source = self._source()
        self.top: list[list[str]] = []  # Canvas's line of points possible
        if self.source == "Canvas":
            others = [self.lines.pop(n) for n in list(self.lines) if not self._cell(n, "id")]
            self.top = [
                [f"    {cell}" if cell == POINTS_POSSIBLE else cell for cell in row]
                for row in others
                if _letters(POINTS_POSSIBLE) in map(_letters, row)
            ]
        self.column = self._find_column(column)
        self.line_of: dict[Student, int] = {}
        self.has_groups = False
        self.warnings: list[str] = []

    def add_members(self, download: Download) -> None:
        """Moodle names a group's folder by the group and its number, which is no participant's."""
        if download.source != self.source:
            return
        groups = _index(self.lines, lambda line: _letters(self._cell(line, "group")))
        for submission in download.submissions:
            if members := groups.get(_letters(submission.authors[0].name)):
                submission.authors = [self._person(line) for line in members]
                self.has_groups = True

    def enrol(self, students: list[Student], source: Source) -> list[Student]:
        """Find each student's line. Returns the students who have a line but no submission."""
        is_own = source == self.source
        self.line_of = self._by_own_id(students) if is_own else self._by_any_id(students, source)
        if not self.line_of:
            raise UsageError(
                f"None of the students, such as {listed(students, 2)}, is in {self.path}. "
                "Export the gradebook of this course and this assignment."
            )
        holders = _index(self.line_of, self.line_of.__getitem__)
        for line, found in holders.items():
            if len(found) > 1:
                raise UsageError(f"{self.path}, line {line}, fits several: {listed(found)}.")
        absent = {
            Student(self._person(line)): line
            for line in self.lines
            if line not in holders and self._person(line).name != CANVAS_DUMMY
        }
        self.line_of |= absent
        for student, line in self.line_of.items():
            known, own = self._person(line), student.person
            name = known.name if known.name and (is_own or own.name == own.id) else own.name
            student.person = Person(name, own.id, own.email or known.email)
            student.other_ids = [self._cell(line, title) for title in [*IDS, "id", "identifier"]]
            if is_own and source == "Moodle":
                self._add_time(student, line)
        return list(absent)

    def refusal(self, finals: Mapping[Student, float | None], extra_credit: float) -> str | None:
        """Why these grades must not be imported. A column out of 0 is a bonus, and has no limit."""
        maximum = self._maximum()
        too_high = [
            f"{student.label} has {final:g}"
            for student, final in finals.items()
            if maximum and final and final > maximum + extra_credit + 0.005
            if not self._reason_to_skip(student, final)
        ]
        if not too_high:
            return None
        extra = f"{extra_credit:g} points of" if extra_credit else "no"
        return (
            f"gradebook.csv was not written. '{self.table.header[self.column]}' is out of "
            f"{maximum:g}, and the assignment has {extra} extra credit, but {'; '.join(too_high)}. "
            "Correct the marks or --column, or raise the maximum in the LMS and export again."
        )

    def filled(self, finals: Mapping[Student, float | None], possible: float | None) -> bytes:
        """Only the students with a grade, since a blank erases one, and only this assignment."""
        rows, replaced = [self.table.header, *self.top], []
        left_out: dict[str, list[Student]] = defaultdict(list)
        for student in sorted({**self.line_of, **finals}, key=lambda s: self.line_of.get(s, 0)):
            final = finals.get(student)
            if reason := self._reason_to_skip(student, final):
                left_out[reason].append(student)
            elif final is not None:
                row = self.lines[self.line_of[student]].copy()
                grade = self._written(self._capped(student, final))
                if _is_another_grade(row[self.column], grade):
                    replaced.append(student)
                row[self.column] = grade
                rows.append(row)
        for reason, students in left_out.items():
            self.warnings.append(f"Not in gradebook.csv, {reason}: {listed(students, 1000)}.")
        if possible and (maximum := self._maximum()) and abs(maximum - possible) > 0.005:
            self.warnings.append(
                f"The gradebook's column is out of {maximum:g}, but the assignment is out of "
                f"{possible:g}. The grades were not rescaled: total_points does that."
            )
        if replaced:
            self.warnings.append(
                f"Importing gradebook.csv would replace {len(replaced)} existing, different "
                f"grade{'s' * (len(replaced) > 1)} in '{self.table.header[self.column]}'. "
                f"Check that this is the right column. It affects: {listed(replaced)}."
            )
        kept = [at for at in range(len(self.titles)) if self._is_kept(at, rows)]
        delimiter = ";" if self.table.delimiter == ";" else ","
        return csv_bytes(([row[at] for at in kept] for row in rows), delimiter)

    def _source(self) -> Source | None:
        if {"id", "section"} <= set(self.titles):
            return "Canvas"
        first = [cells[0] for cells in self.lines.values()]
        if "identifier" in self.titles or (first and all(map(PARTICIPANT.fullmatch, first))):
            if self.titles[0] in IDS:
                return None
            if "identifier" not in self.titles:  # Moodle translates its titles
                self.titles[:2] = ["identifier", "full name"]
            return "Moodle"
        return "Canvas" if "id" in self.titles else None

    def _find_column(self, name: str | None) -> int:
        header = self.table.header
        choices = [
            at
            for at, title in enumerate(self.titles)
            if title and title not in ABOUT_STUDENTS
            if not any("read only" in cells[at] for cells in self.top)
        ]
        if self.source == "Moodle" and "scale" in self.titles:
            raise UsageError(f"{self.path} is graded on a scale. Set the assignment to points.")
        if self.source == "Moodle" and "grade" in self.titles:
            choices, name = [self.titles.index("grade")], name or "Grade"
        titles = [header[at] for at in choices]
        if not name:
            raise UsageError(f"Add --column with one of {self.path}'s: {'; '.join(titles)}.")
        wanted = _plain(name)
        found = [at for at in choices if self.titles[at] == wanted]
        found = found or [at for at in choices if TITLE_SUFFIX.sub("", self.titles[at]) == wanted]
        if not found:
            raise UsageError(f"{self.path} has no column '{name}' to fill. {suggest(name, titles)}")
        if len(found) > 1:
            titles = [header[at] for at in found]
            raise UsageError(f"--column '{name}' fits several. Name one: {'; '.join(titles)}.")
        return found[0]

    def _by_own_id(self, students: list[Student]) -> dict[Student, int]:
        found = self._match(students, lambda s: s.person.id, lambda line: self._person(line).id)
        if self.source != "Moodle":
            return found
        # The same number stands for someone else in another assignment, and for a group.
        sure = {s: line for s, line in found.items() if _may_be(s.name, self._person(line).name)}
        if self.has_groups or 2 * len(sure) < len(found):
            return sure
        if renamed := [student for student in found if student not in sure]:
            self.warnings.append(f"The worksheet has another name for: {listed(renamed)}.")
        return found

    def _by_any_id(self, students: list[Student], source: Source) -> dict[Student, int]:
        found: dict[Student, int] = {}
        if source in ("Canvas", "Moodle", "Brightspace"):  # their numbers mean nothing elsewhere
            return self._by_name(students, found)
        for title in IDS:
            for key in (lambda s: s.person.real_id, lambda s: s.person.real_email):
                rest = [student for student in students if student not in found]
                found |= self._match(rest, key, lambda line: self._cell(line, title))  # noqa: B023
        if not found and self.source == "Canvas":  # else it could be someone's number by chance
            found = self._by_own_id(students)
        return found | self._by_name(students, found)

    def _by_name(self, students: list[Student], found: dict[Student, int]) -> dict[Student, int]:
        """Only a name that one student and one line have, and never in silence."""
        lines = _index(self.lines, lambda line: _words(self._person(line).name))
        taken, named = set(found.values()), {}
        for name, (student, *namesakes) in _index(students, lambda s: _words(s.name)).items():
            own = lines.get(name, [])
            if student not in found and not namesakes and len(own) == 1 and own[0] not in taken:
                named[student] = own[0]
        if named:
            self.warnings.append(f"Found in the gradebook by name only: {listed(list(named))}.")
        return named

    def _match(
        self, students: list[Student], key: Callable[[Student], str], cell: Callable[[int], str]
    ) -> dict[Student, int]:
        index, found = _index(self.lines, lambda line: loose_id(cell(line))), {}
        for student in students:
            lines = index.get(loose_id(key(student)), [])
            if len(lines) > 1:
                raise UsageError(
                    f"{self.path} has {student.label} twice, on lines {lines[0]} and {lines[1]}."
                )
            if lines:
                found[student] = lines[0]
        return found

    def _add_time(self, student: Student, line: int) -> None:
        """Moodle's download has no times, but its worksheet has."""
        for submission in student.submissions:
            submission.time = date_or_none(self._cell(line, "last modified (submission)"))
            if re.search(r"\blate\b", self._cell(line, "status")):
                submission.is_marked_late = True

    def _reason_to_skip(self, student: Student, final: float | None) -> str | None:
        line = self.line_of.get(student)
        if line is None:
            return "since the gradebook does not list them"
        if self.lines[line][self.column].casefold() == "ex":
            return "since they are excused"
        if self._cell(line, "grade can be changed").casefold() == "no":
            return "since their grade is locked"
        return "since they have no result" if final is None else None

    def _capped(self, student: Student, final: float) -> float:
        """Moodle skips a grade above the maximum without a word."""
        maximum = self._maximum()
        if self.source != "Moodle" or maximum is None or final <= maximum:
            return final
        self.warnings.append(f"{student.label} has {final:g}, but Moodle takes only {maximum:g}.")
        return maximum

    def _maximum_cell(self) -> str:
        if self.source == "Moodle":
            first = next(iter(self.lines))
            if "maximum grade" in self.titles:
                return self._cell(first, "maximum grade")
            # In any language, it follows the grade.
            return [*self.lines[first], ""][self.column + 1]
        if found := MAXIMUM_IN_TITLE.search(self.titles[self.column]):
            return found[1]
        return self.top[-1][self.column] if self.top else ""

    def _maximum(self) -> float | None:
        try:
            return parse_number(self._maximum_cell())
        except ValueError:
            return None

    def _written(self, final: float) -> str:
        has_decimal_comma = re.search(r",\d\d?$", self._maximum_cell())
        # The nudge rounds a half up, even where its float lies just below.
        return f"{final + 1e-9:.2f}".replace(".", "," if has_decimal_comma else ".")

    def _is_kept(self, at: int, rows: list[list[str]]) -> bool:
        """A column that is left out stays as it is in the LMS, however old this export is."""
        if at == self.column or self.titles[at] in ABOUT_STUDENTS:
            return True
        # Moodle needs some of its other columns, but a comment must not come back altered.
        return self.source == "Moodle" and all(inert(row[at]) == row[at] for row in rows)

    def _person(self, line: int) -> Person:
        name = ", ".join(filter(None, (self._cell(line, title) for title in NAMES)))
        participant = PARTICIPANT.fullmatch(self._cell(line, "identifier"))
        ids = [participant[1] if participant else "", *(self._cell(line, t) for t in ["id", *IDS])]
        email = self._cell(line, "email address") or self._cell(line, "email")
        return Person(name, next(filter(None, ids), name).lstrip("#"), email)

    def _cell(self, line: int, title: str) -> str:
        return self.lines[line][self.titles.index(title)] if title in self.titles else ""


def _is_header(cells: list[str]) -> bool:
    titles = {cell.casefold() for cell in cells}
    return len(cells) > 1 and not titles.isdisjoint({*MOODLE_IDENTIFIERS, *IDS})


def _is_another_grade(old: str, new: str) -> bool:
    try:
        return abs(parse_number(old) - parse_number(new)) > 0.00501
    except ValueError:  # such as a letter
        return old.casefold() not in NO_GRADE


def _index(things: Iterable[Thing], key: Callable[[Thing], Key]) -> dict[Key, list[Thing]]:
    """Without the things whose key is empty."""
    index = defaultdict(list)
    for thing in things:
        if found := key(thing):
            index[found].append(thing)
    return dict(index)


def _plain(title: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", title).casefold().split())


def _words(name: str) -> str:
    """The same for 'Doe, Jane' and 'jane_doe'."""
    return " ".join(sorted(filter(None, map(_letters, re.split(r"[\s,_]+", name)))))


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold())))


def _may_be(folder: str, name: str) -> bool:
    """A folder may have the group's name in front. In blind marking, neither has a name."""
    words = _words(name).split()
    return all(word in _letters(folder) for word in words) or folder == "Participant"
