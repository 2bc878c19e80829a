"""The output folder, and the records in it that let a run resume."""

import hashlib
import json
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from grader.errors import UsageError
from grader.files import write_atomically
from grader.reports.gradescope import Results

RECORDS = ".graded"


@dataclass(frozen=True)
class Record:
    """What came of one submission."""

    status: str  # "graded" or "no code"; without a score, "incomplete", "unreadable" or "missing"
    note: str = ""
    results: Results | None = None
    fingerprint: str = ""  # of the suite and the upload; empty if the next run should try again
    sources: dict[str, str] = field(default_factory=dict)  # path -> text, to compare

    @property
    def score(self) -> float | None:
        return round(self.results["score"], 4) if self.results and self.fingerprint else None


class Output:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.grades = folder / "grades.csv"
        self.report = folder / "report.html"
        self.feedback = folder / "feedback"
        self.records = folder / RECORDS
        self.scratch = self.records / "unpacked"

    @property
    def secrets(self) -> list[Path]:
        """Not the folder itself, which may hold other things, such as the Python in use."""
        return [self.grades, self.report, self.feedback, self.records]

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Make the folders, closed to other users, and keep a second run out of them."""
        for folder in (self.folder, self.feedback, self.records):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self.records / "lock").open("w") as lock:
            if sys.platform != "win32":
                import fcntl

                try:
                    fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except (BlockingIOError, PermissionError):
                    raise UsageError(f"Another run is writing to {self.folder}.") from None
            shutil.rmtree(self.scratch, ignore_errors=True)  # what a killed run has left
            self.scratch.mkdir(exist_ok=True)
            yield

    def load(self, submission: str) -> Record:
        try:
            return Record(**json.loads(self._path(submission).read_bytes()))
        except (OSError, ValueError, TypeError):  # then it is graded again
            return Record("incomplete", "Its result was lost. Run the command again.")

    def save(self, submission: str, record: Record) -> None:
        write_atomically(self._path(submission), json.dumps(vars(record)).encode())

    def _path(self, submission: str) -> Path:
        tag = hashlib.sha256(ascii(submission).encode()).hexdigest()[:12]
        return self.records / f"{file_stem(submission)}-{tag}.json"


def file_stem(text: str) -> str:
    """The text in a form that any file system takes."""
    return re.sub(r"\W+", "-", text)[:50].strip("-") or "student"


def write_privately(path: Path, content: bytes) -> None:
    """Without Landlock, only its mode keeps a file from the next run's student code."""
    write_atomically(path, content)
    path.chmod(0o600)
