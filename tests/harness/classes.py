"""A small assignment and its students, so that a whole class is graded in a moment."""

import csv

from helpers import write

SOLUTION = """\
import numpy as np


def centre(x):
    return x - np.mean(x)


def spread(x):
    deviations = x - np.mean(x)
    return np.sqrt(np.mean(deviations**2))


def middle(x):
    return np.median(x)
"""
STUB = "import numpy as np\n" + "".join(
    f"\n\ndef {name}(x):\n    raise NotImplementedError\n"
    for name in ("centre", "spread", "middle")
)
CHECKS = '''\
import numpy as np
from gradescope_utils.autograder_utils.decorators import tags, weight

from grader.checks import assert_close, given

X = np.array([1.0, 2.0, 6.0])


@weight(4)
@tags("centre", "values")
def test_centre(student):
    """Subtracts the mean."""
    assert_close(student.centre(X), [-2, -1, 3])


@weight(6)
@tags("spread", "values")
@given(lambda draw: {"x": draw.array((3,), 0, 2) + [0, 3, 6]})
def test_spread(student, x):
    """Is the standard deviation."""
    assert_close(student.spread(x), np.std(x))


@weight(2)
@tags("middle", "values")
def test_middle(student):
    """Is the median."""
    assert_close(student.middle(X), 2)
'''
SETTINGS = """\
title = "Moments"
seed = "s"
[tasks]
centre = { file = "moments.py", points = 4 }
spread = { file = "moments.py", points = 6 }
middle = { file = "moments.py", points = 2, extra_credit = true }
"""


def write_course(folder, toml=""):
    files = {
        "reference/hw/moments.py": SOLUTION,
        "student_template/hw/moments.py": STUB,
        "tests/hw/test_moments.py": CHECKS,
        "tests/hw/assignment.toml": SETTINGS + toml,
    }
    return write(folder, files)


def work(old="", new=""):
    """The solution with one edit, and without its extra credit."""
    assert old in SOLUTION
    source = SOLUTION.replace("return np.median(x)", "raise NotImplementedError")
    return source.replace(old, new) if old else source


def write_private(folder, files):
    write(folder, files).chmod(0o700)  # without Landlock, only that keeps student code out
    return folder


def read_csv(path, key="id"):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row[key]: row for row in csv.DictReader(file)}
