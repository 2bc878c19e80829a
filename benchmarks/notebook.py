"""CPU seconds to grade each notebook of a logistic-regression lab, beside nbclient's to run it.

Usage: python benchmarks/notebook.py [WORD]   (only the notebooks whose names hold the word)
"""

import resource
import statistics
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
# nbclient would carry out these notebooks' installs and downloads.
LEFT_OUT = ("colab", "installs and downloads")
COPIES = 10


def cpu_seconds(action):
    """Of the processes that the action starts."""

    def so_far():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = so_far()
    action()
    return so_far() - before


def measure(course, folder, cells):
    files = {"lab.ipynb": saved(*cells), "exams.csv": exams_csv()}
    upload = write(folder / "upload", files)

    def run_whole():
        command = [sys.executable, "-c", RUN_WHOLE]
        subprocess.run(command, cwd=upload, check=True, capture_output=True)

    def grade():
        report = grader("grade", upload, "--course", course).stdout
        assert "8 / 8" in report, report

    return cpu_seconds(grade), cpu_seconds(run_whole)


def main(root, word=""):
    course = logistic_course(root / "course", accuracy=False)
    grader("grade", course / "reference/logistic", "--course", course)  # rehearses, once
    ratios = []
    print("| notebook | `grader grade` | nbclient | ratio |\n|---|---|---|---|")
    for name, cells in logistic_labs().items():
        if word in name and name not in LEFT_OUT:
            ours, theirs = measure(course, root / name, cells)
            ratios.append(theirs / ours)
            print(f"| {name} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f} |", flush=True)
    print(f"Median ratio: {statistics.median(ratios):.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), *sys.argv[1:])
