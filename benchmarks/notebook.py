"""CPU seconds to grade each notebook of a logistic-regression lab, beside nbclient's to run it.

Usage: python benchmarks/notebook.py
"""

import csv
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/harness"))
from helpers import grader, write  # noqa: E402
from notebooks import exams_csv, logistic_course, logistic_labs, saved  # noqa: E402

RUN_WHOLE = """
import nbclient, nbformat
nbclient.execute(nbformat.read("lab.ipynb", 4), allow_errors=True)
"""
# nbclient would carry out the installs and downloads in these.
LEFT_OUT = ("colab", "installs and downloads")


def cpu_seconds(action, *arguments):
    """Of the processes that the action starts."""

    def so_far():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = so_far()
    action(*arguments)
    return so_far() - before


def run_whole(folder):
    command = [sys.executable, "-c", RUN_WHOLE]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def grade(folder, course):
    report = grader("grade", folder, "--course", course).stdout
    assert "8 / 8" in report, report


def grade_class(folder, course):
    grader("class", folder / "class", "--course", course, "--out", folder / "out", "--jobs", 1)
    with (folder / "out/grades.csv").open(encoding="utf-8-sig") as grades:
        assert {float(row["score"]) for row in csv.DictReader(grades)} == {8}


def main(root):
    course = logistic_course(root / "course", accuracy=False)
    grade(course / "reference/logistic", course)  # which rehearses the checks, once
    ours, theirs = [], []
    print("| notebook | `grader grade` | nbclient | ratio |\n|---|---|---|---|")
    for name, cells in logistic_labs().items():
        if name not in LEFT_OUT:
            files = {"lab.ipynb": saved(*cells), "exams.csv": exams_csv()}
            ours.append(cpu_seconds(grade, write(root / "class" / name, files), course))
            theirs.append(cpu_seconds(run_whole, write(root / "jupyter" / name, files)))
            print(row(name, ours[-1], theirs[-1]), flush=True)
    print(row("all, one by one", sum(ours), sum(theirs)))
    print(row("all, with `grader class`", cpu_seconds(grade_class, root, course), sum(theirs)))


def row(name, ours, theirs):
    return f"| {name} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f} |"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
