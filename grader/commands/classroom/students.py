"""Who is in the class, and what each of them handed in."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from grader.submission.upload import Node

Source = Literal["Gradescope", "Canvas", "Moodle", "Blackboard", "Brightspace", "folders"]
NO_ID = re.compile(r"[\W0x]*|#?n/?a|n\.a\.?|none|null|nil|unknown|tb[ad]", re.I)


class Person(NamedTuple):
    name: str
    id: str
    email: str = ""

    @property
    def real_id(self) -> str:
        """Empty where the id is a placeholder, such as N/A."""
        return "" if NO_ID.fullmatch(self.id) and self.id != self.name else self.id

    @property
    def real_email(self) -> str:
        return self.email.casefold() if "@" in self.email else ""


@dataclass(eq=False)
class Submission:
    name: str
    node: Node | None  # None if only Gradescope's metadata has it
    authors: list[Person]
    time: datetime | None = None  # without a time zone, if the download names none
    is_marked_late: bool | None = None  # None if the LMS makes no such marks
    gradescope_score: float | None = None
    notes: list[str] = field(default_factory=list)


class Download(NamedTuple):
    source: Source
    submissions: list[Submission]


@dataclass(eq=False)
class Student:
    person: Person
    submissions: list[Submission] = field(default_factory=list)
    other_ids: list[str] = field(default_factory=list)  # from the gradebook
    page: str = ""  # the file name of their pages

    @property
    def name(self) -> str:
        return self.person.name or self.person.email or self.person.id

    @property
    def label(self) -> str:
        """Tells namesakes apart."""
        return f"{self.name} ({self.person.id})" if self.person.id not in self.name else self.name


def students_of(submissions: Iterable[Submission]) -> list[Student]:
    """Two people can share a name or mistype an id, so neither alone joins two submissions."""
    found: dict[tuple[str, ...], Student] = {}
    for submission in submissions:
        for person in submission.authors:
            unique = person.real_id or submission.name
            key = (person.real_email,) if person.real_email else (unique, person.name)
            student = found.setdefault(key, Student(person))
            if submission not in student.submissions:
                student.submissions.append(submission)
    return list(found.values())


def name_pages(students: list[Student]) -> None:
    taken = set()
    for student in students:
        person = student.person
        words = person.real_id or person.real_email or person.name
        stem = name = re.sub(r"\W+", "-", words)[:50].strip("-") or "student"
        copies = 1
        while name.casefold() in taken:  # some file systems ignore case
            copies += 1
            name = f"{stem}-{copies}"
        taken.add(name.casefold())
        student.page = f"{name}.html"


def loose_id(id: str) -> str:
    """Spreadsheets drop an id's leading zeros or make a decimal of it, and Brightspace adds #."""
    return re.sub(r"^['#]?(0+(?=\d))?|(?<=\d)\.0+$", "", id.casefold())


def composed(name: str) -> str:
    """In file names, macOS keeps a letter and its accent apart."""
    return unicodedata.normalize("NFC", name)


def natural(text: str) -> str:
    """A key that sorts 9 before 10, and É beside E."""
    plain = unicodedata.normalize("NFKD", text.casefold())
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), plain)


def listed(students: list[Student], limit: int = 20) -> str:
    more = f"; and {len(students) - limit} more" if len(students) > limit else ""
    return "; ".join(student.label for student in students[:limit]) + more
