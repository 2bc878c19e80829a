"""Whether grading fits Gradescope's container, which is killed when it runs out of memory."""

import contextlib
import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from grader.assignment.folders import Assignment
from grader.errors import UsageError

GRADESCOPE_MB = 768
HEADROOM = 1.25  # a right answer may need more than the reference does
SAMPLE_SECONDS = 0.05


def peak_mb(assignment: Assignment) -> int:
    """Grade the reference, and return the most memory that all its processes held at once."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "grader", "grade", str(assignment.reference)]
        command += ["--course", str(assignment.course), "--assignment", assignment.name]
        command += ["--results", str(Path(folder, "results.json"))]
        peak = 0
        with psutil.Popen(command, stdout=subprocess.DEVNULL) as grading:
            while grading.poll() is None:
                peak = max(peak, _bytes_held(grading))
                time.sleep(SAMPLE_SECONDS)
    if grading.returncode:
        raise UsageError("The reference could not be graded, so no bundle was written.")
    return math.ceil(peak / 2**20)


def advice(peak: int) -> str:
    needed = math.ceil(peak * HEADROOM)
    if needed <= GRADESCOPE_MB:
        return f"Grading the reference took {peak} MB, which fits Gradescope's {GRADESCOPE_MB} MB."
    return (
        f"Grading the reference took {peak} MB, and Gradescope's default is {GRADESCOPE_MB} MB. "
        f"In the assignment's settings there, set the container's memory to {needed} MB or more."
    )


def _bytes_held(root: psutil.Process) -> int:
    total = 0
    with contextlib.suppress(psutil.Error):  # a process that has just ended spoils one sample
        for process in [root, *root.children(recursive=True)]:
            memory = process.memory_full_info()
            total += getattr(memory, "pss", memory.rss)  # Linux counts a shared page once
    return total
