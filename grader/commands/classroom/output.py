"""The output folder, and what it keeps for the next run."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple, TypeGuard

import filelock
import msgspec
from msgspec import Struct

from grader.errors import UsageError
from grader.files import check_replaceable, remove_output, write_atomically, write_output
from grader.reports.result import Result

RECORDS = ".graded"
NONE = "none"  # an option's value that takes back an earlier run's
Status = Literal["graded", "no code", "incomplete", "unreadable", "missing"]


class Listing(NamedTuple):
    """The code in a file, or in one cell of a notebook."""

    role: str  # the same for like files of different students
    path: str
    cell: int | None
    text: str


class Record(Struct):
    """What came of one upload."""

    status: Status
    note: str = ""
    result: Result = msgspec.field(default_factory=Result)
    listings: list[Listing] = []

    @property
    def score(self) -> float | None:
        return round(self.result.score, 4) if self.status in ("graded", "no code") else None


class Choices(Struct):
    """The options that decide final grades. A later run keeps those that it does not give anew."""

    marks: str | None = None
    due: str | None = None
    gradebook: str | None = None
    column: str | None = None


def is_given(choice: str | None) -> TypeGuard[str]:
    return bool(choice) and choice != NONE


class LastRun(Struct):
    choices: Choices = msgspec.field(default_factory=Choices)
    finals: dict[str, float | None] = {}  # by the name of the student's page


class Output:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.grades = folder / "grades.csv"
        self.gradebook = folder / "gradebook.csv"
        self.report = folder / "report.html"
        self.feedback = folder / "feedback"
        self.staff = folder / "staff"
        self.records = folder / RECORDS
        self.last_run = folder / ".last-run.json"  # outlives the records, which one may delete

    @property
    def secrets(self) -> list[Path]:
        """Not the folder itself, which may hold other things, such as the Python in use."""
        files = [self.grades, self.gradebook, self.report, self.last_run]
        return [*files, self.feedback, self.staff, self.records]

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Make the folders, closed to other users, and keep a second run out of them."""
        for folder in (self.folder, self.feedback, self.staff, self.records):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            with filelock.FileLock(self.records / "lock", blocking=False):
                yield
        except filelock.Timeout:
            raise UsageError(f"Another run is writing to {self.folder}.") from None

    def check_replaceable(self, pages: list[str], with_gradebook: bool) -> None:
        check_replaceable(self.grades, self.report)
        if with_gradebook:
            check_replaceable(self.gradebook)
        check_replaceable(*(folder / p for folder in (self.feedback, self.staff) for p in pages))

    def remove_pages_but(self, pages: set[str]) -> None:
        """Their students have left the class."""
        for page in [*self.feedback.glob("*.html"), *self.staff.glob("*.html")]:
            if page.name not in pages:
                remove_output(page)

    def load(self, key: str) -> Record:
        try:
            return msgspec.convert(json.loads((self.records / f"{key}.json").read_bytes()), Record)
        except (FileNotFoundError, ValueError):  # then it is graded again
            return Record("incomplete", "Its result was lost. Run the command again.")

    def save(self, key: str, record: Record) -> None:
        write_atomically(self.records / f"{key}.json", _encoded(record))

    def remove_records_but(self, prefix: str) -> None:
        for path in self.records.glob("*.json"):
            if not path.name.startswith(prefix):
                path.unlink()

    def load_last_run(self) -> LastRun:
        try:
            return msgspec.convert(json.loads(self.last_run.read_bytes()), LastRun)
        except FileNotFoundError:
            return LastRun()
        except ValueError:
            raise UsageError(
                f"{self.last_run} is damaged. Delete it, and give --marks, --due and --gradebook "
                "again if you used them."
            ) from None

    def save_last_run(self, last_run: LastRun) -> None:
        write_atomically(self.last_run, _encoded(last_run))
        self.last_run.chmod(0o600)


def write_privately(path: Path, content: bytes) -> None:
    """Without Landlock, only its mode keeps a file from the next run's student code."""
    write_output(path, content)
    path.chmod(0o600)


def _encoded(value: Struct) -> bytes:
    """With Python's json, since msgspec's refuses the broken Unicode that students' text may be."""
    return json.dumps(msgspec.to_builtins(value)).encode()
