"""What came of grading one submission. Every report is written from this and nothing else."""

from typing import Literal

from msgspec import Struct

from grader.assignment.settings import Visibility
from grader.errors import Location

Status = Literal["pending", "passed", "failed", "skipped", "unwritten"]


class Entry(Struct, kw_only=True):
    """One check's points and feedback."""

    name: str
    number: str | None = None
    task: str  # a check that belongs to no task is its own
    tags: list[str] = []
    visibility: Visibility = "visible"
    worth: float = 0
    extra_credit: bool = False
    score: float = 0
    status: Status = "pending"
    cause: str = ""  # the kind of failure, such as "values", "raised", "timeout" or "import"
    output: str = ""  # all of the feedback, as the student reads it
    repeats: bool = False  # the output only points to an earlier explanation
    follows: str = ""  # the start of that explanation's name
    mistake: str | None = None  # a label
    hint: str = ""  # the cause, in a sentence that the output also holds
    snippet: str = ""  # code that reproduces the failure, which the output also holds
    location: Location | None = None
    picture: bytes = b""  # a PNG file
    edit: str = ""  # for staff only: the faulty lines as they would be once mended
    answers: str = ""  # a digest of the wrong answers, equal for students who give the same


class TaskScore(Struct):
    score: float
    worth: float
    extra_credit: bool


class Ranking(Struct):
    """One column of Gradescope's leaderboard."""

    name: str
    value: float | str | None
    order: str = "desc"


class Result(Struct, kw_only=True):
    entries: list[Entry] = []
    leaderboard: list[Ranking] = []
    files: dict[str, str] = {}  # each graded file, and its path in the upload
    remarks: list[str] = []  # on the files that were handed in
    missing: list[str] = []  # the files that were asked for, but not handed in
    is_finished: bool = False
    traceback: str | None = None  # a fault of the grader or the machine, for staff
    seconds: float = 0

    @property
    def is_a_grade(self) -> bool:
        return self.is_finished and not self.traceback

    @property
    def score(self) -> float:
        return round(sum(entry.score for entry in self.entries), 6)

    @property
    def possible(self) -> float:
        """Full marks, without extra credit."""
        return round(sum(entry.worth for entry in self.entries if not entry.extra_credit), 6)

    @property
    def tasks(self) -> dict[str, TaskScore]:
        tasks: dict[str, TaskScore] = {}
        for entry in self.entries:
            task = tasks.setdefault(entry.task, TaskScore(0, 0, entry.extra_credit))
            task.score = round(task.score + entry.score, 6)
            task.worth = round(task.worth + entry.worth, 6)
        return tasks
