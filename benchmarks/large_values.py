"""Sends 30 MB to student code and gets a new 30 MB back: in the sandbox, and by pickle."""

import multiprocessing
import pickle
import statistics
import tempfile
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
import psutil

from grader.assignment.folders import find_assignment
from grader.commands.grading import prepare
from grader.sandbox.launch import open_runner
from grader.sandbox.session import Conditions
from grader.submission.upload import Upload

RUNS, TRIPS = 5, 5
CODE = "def copy(value):\n    return value.copy()\n"
COURSE = {
    "reference/hw/hw.py": CODE,
    "tests/hw/assignment.toml": 'title = "Copying"\nseed = "1"\n[limits]\ncall_seconds = 60',
    "tests/hw/test_hw.py": "def test_copy(student):\n    assert student.copy([1]) == [1]\n",
}


def values() -> dict[str, object]:
    rng, rows = np.random.default_rng(0), 375_000
    numbers = rng.random((rows, 10))
    words = np.array([f"word {number}" for number in range(rows)], object)
    mixed = pd.DataFrame(numbers[:, :8]).assign(
        count=np.arange(rows), day=pd.Timestamp(0), kind=pd.Categorical(rng.integers(9, size=rows))
    )
    return {
        "array": numbers,
        "DataFrame of floats": pd.DataFrame(numbers),
        "DataFrame of four dtypes": mixed,
        "DataFrame with a column of text": pd.DataFrame(numbers[:, :8]).assign(word=words),
    }


def seconds_of_a_trip(copy, value, others_seconds) -> float:
    """CPU seconds of both processes. Each trip is with a value that has not yet crossed."""
    copy(value.copy())
    spent = 0.0
    for _ in range(TRIPS):
        fresh = value.copy()
        start = process_time() + others_seconds()
        assert copy(fresh).shape == value.shape
        spent += process_time() + others_seconds() - start
    return spent / TRIPS


def in_memory(value):
    return pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(value, 5)).copy(), 5))


def copy_for_ever(pipe) -> None:
    while True:
        pipe.send(pipe.recv().copy())


def main(folder: Path) -> None:
    for name, text in COURSE.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    here, there = multiprocessing.Pipe()
    other = multiprocessing.Process(target=copy_for_ever, args=[there], daemon=True)
    other.start()

    def by_pickle(value):
        here.send(value)
        return here.recv()

    assignment = find_assignment(folder, "hw")
    with open_runner(assignment, [], [], trust=False) as runner:
        session = prepare(assignment, runner).session(runner, Upload({"hw.py": CODE.encode()}))
        session.use(Conditions())
        ways = [
            (session.module("hw.py").copy, session.cpu_seconds),
            (by_pickle, lambda: sum(psutil.Process(other.pid).cpu_times()[:2])),
            (in_memory, float),
        ]
        for name, value in values().items():
            runs = [[seconds_of_a_trip(f, value, clock) for f, clock in ways] for _ in range(RUNS)]
            ours, piped, unsent = map(statistics.median, zip(*runs, strict=True))
            print(f"{name}: {ours:.3f} s; by pickle {piped:.3f} s, or {unsent:.3f} s with no pipe")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
