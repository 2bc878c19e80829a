"""Takes a generated class of 1,000 from each kind of download to its gradebook (Linux only).

The first run grades everyone, and is killed half way and resumed. The other downloads hold the
same work, so they start from its records. Fails unless every final grade follows from the score
of `grader grade`, time grows linearly, memory stays flat, and the report opens at once.
"""

import argparse
import contextlib
import csv
import ctypes
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import psutil
from playwright.sync_api import sync_playwright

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
SETTINGS = "\n[limits]\ncall_seconds = 2\nimport_seconds = 1\n[late]\npercent_per_day = 10\n"
DUE = "2025-03-14 23:59 UTC"
ALLOWED_GROWTH = 1.25  # of the CPU time for each submission, and of a grading process's memory
ALLOWED_OPENING_SECONDS = 2

Sources = dict[str, str]


class Student(NamedTuple):
    number: int

    @property
    def name(self) -> str:
        return f"Student {self.number}"

    @property
    def login(self) -> str:
        return f"s{self.number}"

    @property
    def lms_id(self) -> int:
        return 5000 + self.number

    @property
    def day(self) -> int:
        """Of March, on which they handed in."""
        return 15 if self.number % 7 == 0 else 14

    @property
    def report_mark(self) -> int:
        return self.number % 5


class Download(NamedTuple):
    path: Callable[[Student, int, str], str]  # of a student's first, second, ... file
    has_times: bool = True


DOWNLOADS = {
    "folders": Download(lambda s, _, file: f"{s.login}/{file}", has_times=False),
    "Gradescope": Download(lambda s, _, file: f"assignment_1_export/submission_{s.number}/{file}"),
    "Canvas": Download(
        lambda s, at, file: (
            f"student{s.number}{'_LATE' * (s.day > 14)}_{s.lms_id}_{s.lms_id}{at}_"
            + file.replace(".py", "-1.py" if s.number % 3 == 0 else ".py")
        ),
        has_times=False,
    ),
    "Moodle": Download(lambda s, _, file: f"{s.name}_{s.lms_id}_assignsubmission_file/{file}"),
    "Blackboard": Download(
        lambda s, _, file: f"HW 5_{s.login}_attempt_2025-03-{s.day}-09-05-00_{file}"
    ),
    "Brightspace": Download(
        lambda s, _, file: f"{s.lms_id}-77 - {s.name} - Mar {s.day}, 2025 905 AM/{file}"
    ),
}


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
        settings.write(SETTINGS)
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


def write_download(path: Path, source: str, kinds: list[Sources], students: list[Student]) -> None:
    """No two students hand in the same bytes."""
    path.touch(mode=0o600)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for student in students:
            files = {**kinds[student.number % KINDS], "hw5.ipynb": '{"cells": []}'}
            for at, (file, text) in enumerate(files.items()):
                signed = f"{text}\n# {student.name}\n" if file.endswith(".py") else text
                archive.writestr(DOWNLOADS[source].path(student, at, file), signed)
        if source == "Gradescope":
            metadata = "".join(
                f"submission_{s.number}:\n  :submitters:\n  - :name: {s.name}\n"
                f"    :sid: {s.login}\n  :created_at: 2025-03-{s.day} 09:05:00.000000000 Z\n"
                for s in students
            )
            archive.writestr("assignment_1_export/submission_metadata.yml", metadata)


def gradebook_rows(source: str, students: list[Student]) -> list[list[object]]:
    """The column to fill is the second from the end."""
    if source == "Moodle":
        header = ["Identifier", "Full name", "Last modified (submission)", "Last modified (grade)"]
        return [[*header, "Grade", "Maximum Grade"]] + [
            [f"Participant {s.lms_id}", s.name, f"{s.day} March 2025, 9:05 AM", "-", "", "104.00"]
            for s in students
        ]
    if source == "Blackboard":
        header = ["First Name", "Last Name", "Username", "Grade [Total Pts: 104 Score] |9", "Quiz"]
        return [header] + [[*s.name.split(), s.login, "", 3] for s in students]
    if source == "Brightspace":
        header = ["Username", "First Name", "Last Name", "Grade Points Grade <Numeric>"]
        return [[*header, "End-of-Line Indicator"]] + [
            [f"#{s.login}", *s.name.split(), "", "#"] for s in students
        ]
    return [
        ["Student", "ID", "SIS Login ID", "Section", "Grade (9)", "Current Score"],
        ["    Points Possible", "", "", "", "104.00", "(read only)"],
        *([s.name, s.lms_id, s.login, "A", "", 50] for s in students),
    ]


def write_staff_files(folder: Path, source: str, students: list[Student]) -> None:
    """The gradebook also lists one student who handed nothing in."""
    folder.mkdir(mode=0o700)
    has_logins = source in ("folders", "Gradescope", "Blackboard")
    tables = {
        "marks.csv": [["id", "report"]]
        + [[s.login if has_logins else s.lms_id, s.report_mark] for s in students],
        "export.csv": gradebook_rows(source, [*students, Student(len(students))]),
    }
    for name, rows in tables.items():
        with (folder / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)


def single_score(folder: Path, sources: Sources, course: Path) -> float:
    folder.mkdir(mode=0o700)
    for file, text in sources.items():
        (folder / file).write_text(text, "utf-8")
    results = course / "results" / "results.json"
    command = [*GRADER, "grade", str(folder), f"--course={course}", f"--results={results}"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return json.loads(results.read_bytes())["score"]


def run_class(folder: Path, course: Path, kill_at: int | None = None) -> Cost:
    command = [*GRADER, "class", "download.zip", f"--course={course}", "--out=out", f"--due={DUE}"]
    command += ["--marks=marks.csv", "--gradebook=export.csv", "--column=Grade"]
    start, before = time.monotonic(), os.times()
    with (folder / "log").open("w") as log:
        process = psutil.Popen(command, cwd=folder, stdout=log, stderr=log)
    grading_mb = main_mb = 0.0
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            main_mb = max(main_mb, process.memory_info().rss / 2**20)
            for child in process.children():
                grading_mb = max(grading_mb, child.memory_info().rss / 2**20)
            if kill_at and len(list(folder.glob("out/.graded/*.json"))) >= kill_at:
                process.kill()
        time.sleep(0.2)
    assert process.poll() == (-9 if kill_at else 0), (folder / "log").read_text()
    with contextlib.suppress(ChildProcessError):
        while True:  # a killed run's processes have become ours, and must end by themselves
            os.wait()
    after = os.times()
    cpu = sum(after[2:4]) - sum(before[2:4])
    return Cost(time.monotonic() - start, cpu, grading_mb, main_mb)


def killed_and_resumed(folder: Path, course: Path, size: int) -> Cost:
    first = run_class(folder, course, kill_at=size // 2)
    kept = {path: path.stat().st_mtime_ns for path in folder.glob("out/.graded/*.json")}
    second = run_class(folder, course)
    assert all(path.stat().st_mtime_ns == kept[path] for path in kept), "graded twice"
    print(f"Killed after {len(kept)} submissions; none of them was graded again.")
    return Cost(first.wall + second.wall, first.cpu + second.cpu, *map(max, first[2:], second[2:]))


def wrong_grades(folder: Path, source: str, scores: list[float], size: int) -> list[str]:
    with (folder / "out/gradebook.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = (row for row in csv.reader(file) if "Points Possible" not in row[0])
    column = next(at for at, title in enumerate(header) if title.startswith("Grade"))
    problems = [] if len(rows) == size else [f"{source}: {len(rows)} rows, not {size}"]
    for student, row in zip(map(Student, range(size)), rows, strict=False):
        kept = 0.9 if student.day > 14 and DOWNLOADS[source].has_times else 1
        expected = scores[student.number % KINDS] * kept + student.report_mark
        if student.name not in " ".join(row) or abs(float(row[column]) - expected) > 0.00501:
            problems.append(f"{source}: {student.name} should get {expected:g}, not {row}")
    return problems


def seconds_to_open(report: Path) -> float:
    """Until the page is laid out and its script has run."""
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page()
        page.goto((report.parent / "feedback/5000.html").as_uri())  # waits for the browser's start
        page.goto(report.as_uri())
        return page.evaluate("() => (document.body.offsetHeight, performance.now())") / 1000


def measure(root: Path, small: int, large: int) -> list[str]:
    """Prints the figures, and returns what is wrong."""
    course = root / "course"
    kinds = mixed_kinds(copy_with_short_limits(course))
    scores = [single_score(root / f"kind-{n}", kinds[n], course) for n in range(KINDS)]
    problems, costs = [], {}
    for source, size in [("folders", small), *((source, large) for source in DOWNLOADS)]:
        folder, students = root / f"{source}-{size}", list(map(Student, range(size)))
        write_staff_files(folder, source, students)
        write_download(folder / "download.zip", source, kinds, students)
        if source != "folders":
            shutil.copytree(root / f"folders-{large}/out/.graded", folder / "out/.graded")
        is_killed = (source, size) == ("folders", large)
        cost = killed_and_resumed(folder, course, size) if is_killed else run_class(folder, course)
        costs[source, size] = cost
        problems += wrong_grades(folder, source, scores, size)
    print("download     students  wall s  CPU s each  grading MB  main MB")
    for (source, size), (wall, cpu, grading_mb, main_mb) in costs.items():
        print(f"{source:12}{size:9}{wall:8.1f}{cpu / size:12.3f}{grading_mb:12.0f}{main_mb:9.0f}")
    report = root / f"Canvas-{large}/out/report.html"
    opening = seconds_to_open(report)
    print(f"The report has {report.stat().st_size / 2**20:.1f} MB and opens in {opening:.2f} s.")
    few, many = costs["folders", small], costs["folders", large]
    if many.cpu / large > ALLOWED_GROWTH * few.cpu / small:
        problems.append("Time grows faster than the class.")
    if many.grading_mb > ALLOWED_GROWTH * few.grading_mb:
        problems.append("A grading process's memory grows with the class.")
    if opening > ALLOWED_OPENING_SECONDS:
        problems.append("The report is slow to open.")
    return problems


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs=2, type=int, default=[100, 1000], help="from 50 up")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave everything")
    arguments = parser.parse_args()
    ctypes.CDLL(None).prctl(36, 1)  # PR_SET_CHILD_SUBREAPER
    with tempfile.TemporaryDirectory() as temporary:
        problems = measure((arguments.keep or Path(temporary)).resolve(), *arguments.sizes)
    if problems:
        sys.exit("\n".join(problems))
    print("Every grade in every gradebook follows from the score of 'grader grade'.")


if __name__ == "__main__":
    main()
