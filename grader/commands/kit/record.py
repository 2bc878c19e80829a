"""Runs a kit's pytest in a process of its own, and brings back what happened."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec

from grader.assignment.kit_folder import CHECKS
from grader.commands.kit.start import IN_A_RUN

COLLECTING = ""  # in place of a check's id


class Mark(msgspec.Struct):
    title: str
    points: float
    has_partial_credit: bool
    cause: str  # the kind of failure, if it failed
    message: str


class Record(msgspec.Struct):
    marks: dict[str, Mark] = {}  # by the check's id
    opened: dict[str, set[str]] = {}  # the files that each check opened, from the kit's folder
    strangers: list[str] = []  # tests among the checks that the kit does not list
    pictures: list[str] = []
    follow_through: str = ""  # why grading may give more, if it may
    output: str = ""
    is_finished: bool = False

    @property
    def score(self) -> float:
        return round(sum(mark.points for mark in self.marks.values()), 4)

    @property
    def all_opened(self) -> set[str]:
        return {file for files in self.opened.values() for file in files}


def run_kit(root: Path, *options: str, notebook: str = "") -> Record:
    """`notebook` is a graded file and, on a second line, the notebook to check in its place."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
    environment |= {"PYTHONBREAKPOINT": "0", "PYTHONIOENCODING": "utf-8", IN_A_RUN: notebook}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "record.json")
        # Not from the kit's folder, where a file may have the name of one of Python's.
        command = [sys.executable, "-m", "pytest", str(root / CHECKS), "-q", f"--record={path}"]
        done = subprocess.run(
            [*command, "-pno:cacheprovider", *options],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        record = msgspec.json.decode(path.read_bytes(), type=Record) if path.exists() else Record()
    record.output = done.stdout.decode(errors="replace")
    return record
