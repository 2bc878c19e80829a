"""Grades generated classes of 100 and 1,000, and kills the larger run half way (Linux only).

Fails unless every score equals that of `grader grade`, time grows linearly and memory stays flat.
"""

import argparse
import contextlib
import csv
import ctypes
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from grader.assignment.folders import Assignment, find_assignment
from grader.commands.audit.gallery import apply, read_gallery, reference_sources

GRADER = [sys.executable, "-m", "grader"]
KINDS = 50  # every class repeats this mix, so that its size is all that differs
WRONG = 12
ACCIDENTS = [
    "while True:\n    pass",
    "import time\ntime.sleep(1000)",
    "import ctypes\nctypes.string_at(0)",
    "import os\nos._exit(0)",
    "def unfinished(:",
]
LIMITS = "\n[limits]\ncall_seconds = 2\nimport_seconds = 1\n"
ALLOWED_GROWTH = 1.25  # of the CPU time for each submission, and of a grading process's memory

Sources = dict[str, str]


class Cost(NamedTuple):
    wall: float
    cpu: float
    grading_mb: float  # the peak of the largest grading process
    main_mb: float  # the peak of the process that writes the report


def copy_with_short_limits(course: Path) -> Assignment:
    bundled = find_assignment(None, "kernels")
    for folder in (bundled.checks, bundled.reference, bundled.template):
        shutil.copytree(folder, course / folder.relative_to(bundled.course))
    with (course / "tests/kernels/assignment.toml").open("a") as settings:
        settings.write(LIMITS)
    return Assignment(course, "kernels")


def mixed_kinds(assignment: Assignment) -> list[Sources]:
    gallery, chance = read_gallery(assignment), random.Random(0)
    # Importing SciPy or matplotlib would not fit in the short limits.
    right = [entry for entry in gallery.right if "scipy" not in entry.code]
    kinds = []
    for number in range(KINDS):
        entries = {entry.task: entry for entry in chance.sample(right, 4)}
        if number < WRONG:
            wrong = chance.choice(gallery.wrong)
            entries[wrong.task] = wrong
        sources = reference_sources(assignment)
        for entry in entries.values():
            sources = apply(entry, sources, assignment.settings)
        kinds.append(sources)
    for sources, accident in zip(kinds[WRONG:], ACCIDENTS, strict=False):
        sources[chance.choice(list(sources))] += f"\n{accident}\n"
    chance.shuffle(kinds)
    return kinds


def write_class(folder: Path, kinds: list[Sources], size: int) -> None:
    folder.mkdir(mode=0o700)
    for number in range(size):
        (folder / str(number)).mkdir()
        for file, source in kinds[number % KINDS].items():
            (folder / str(number) / file).write_text(f"{source}\n# Student {number}\n", "utf-8")


def single_score(submission: Path, course: Path) -> float:
    results = course / "results" / "results.json"
    command = [*GRADER, "grade", str(submission), f"--course={course}", f"--results={results}"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return round(json.loads(results.read_bytes())["score"], 4)


def processes() -> Iterator[tuple[int, int, float]]:
    """Each one's id, its parent's, and its peak memory in MB."""
    for pid in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        with contextlib.suppress(OSError):
            status = Path("/proc", pid, "status").read_text()
            if found := re.search(r"PPid:\s*(\d+).*VmHWM:\s*(\d+)", status, re.S):
                yield int(pid), int(found[1]), int(found[2]) / 1024


def run_class(folder: Path, course: Path, out: Path, kill_at: int | None = None) -> Cost:
    start, before = time.monotonic(), os.times()
    process = subprocess.Popen([*GRADER, "class", folder, "--course", course, "--out", out])
    grading_mb = main_mb = 0.0
    while process.poll() is None:
        for pid, parent, peak_mb in processes():
            grading_mb = max(grading_mb, peak_mb * (parent == process.pid))
            main_mb = max(main_mb, peak_mb * (pid == process.pid))
        if kill_at and len(list(out.glob(".graded/*.json"))) >= kill_at:
            process.kill()
        time.sleep(0.5)
    assert process.returncode == (-9 if kill_at else 0)
    with contextlib.suppress(ChildProcessError):
        while True:  # a killed run's processes have become ours, and must end by themselves
            os.wait()
    after = os.times()
    cpu = sum(after[2:4]) - sum(before[2:4])
    return Cost(time.monotonic() - start, cpu, grading_mb, main_mb)


def killed_and_resumed(folder: Path, course: Path, out: Path, size: int) -> Cost:
    first = run_class(folder, course, out, kill_at=size // 2)
    kept = {path: path.stat().st_mtime_ns for path in out.glob(".graded/*.json")}
    second = run_class(folder, course, out)
    assert all(path.stat().st_mtime_ns == kept[path] for path in kept), "graded twice"
    print(f"Killed after {len(kept)} submissions; none of them was graded again.")
    return Cost(first.wall + second.wall, first.cpu + second.cpu, *map(max, first[2:], second[2:]))


def wrong_scores(out: Path, expected: list[float], size: int) -> list[str]:
    with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        scores = {int(row["id"]): row["score"] for row in csv.DictReader(file)}
    return [
        f"Student {number} got {scores.get(number)}, not {expected[number % KINDS]}"
        for number in range(size)
        if float(scores.get(number) or "nan") != expected[number % KINDS]
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs=2, type=int, default=[100, 1000], help="from 50 up")
    small, large = parser.parse_args().sizes
    ctypes.CDLL(None).prctl(36, 1)  # PR_SET_CHILD_SUBREAPER
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        course = root / "course"
        kinds = mixed_kinds(copy_with_short_limits(course))
        folders = {size: root / f"class-{size}" for size in (small, large)}
        for size, folder in folders.items():
            write_class(folder, kinds, size)
        expected = [single_score(folders[small] / str(n), course) for n in range(KINDS)]
        costs = {
            small: run_class(folders[small], course, root / f"out-{small}"),
            large: killed_and_resumed(folders[large], course, root / f"out-{large}", large),
        }
        problems = [p for n in costs for p in wrong_scores(root / f"out-{n}", expected, n)]
    print("submissions  wall s  CPU s  CPU s each  grading MB  main MB")
    for size, (wall, cpu, grading_mb, main_mb) in costs.items():
        print(f"{size:11}{wall:8.1f}{cpu:7.1f}{cpu / size:12.3f}{grading_mb:12.0f}{main_mb:9.0f}")
    if costs[large].cpu / large > ALLOWED_GROWTH * costs[small].cpu / small:
        problems.append("Time grows faster than the class.")
    if costs[large].grading_mb > ALLOWED_GROWTH * costs[small].grading_mb:
        problems.append("A grading process's memory grows with the class.")
    if problems:
        sys.exit("\n".join(problems))
    print("Every score equals that of 'grader grade'.")


if __name__ == "__main__":
    main()
