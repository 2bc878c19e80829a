"""The fixture `reference` behaves as the solution does, whether it is run or only replayed."""

import subprocess
import sys

import pytest
from helpers import grade, grader, write

SOLUTION = """\
import numpy as np

def slope(f, x):
    return round((f(x + 1e-4) - f(x - 1e-4)) / 2e-4, 4)

def centre(X):
    X -= X.mean()

def step(counter):
    counter.count += 1
    return counter.count

def total(numbers):
    return sum(number.value for number in numbers)

def double(number):
    number.value *= 2

class Number:
    def __init__(self, value):
        self.value = value
    def __add__(self, other):
        return Number(self.value + getattr(other, "value", other))
    __radd__ = __add__
    def __str__(self):
        return f"<{self.value}>"
"""
CHECKS = """\
import numpy as np
from grader.checks import given

class Counter:
    count = 0

def test_functions(student, reference):
    for f in (lambda x: x * x, lambda x: x**3):
        assert student.slope(f, 2.0) == reference.slope(f, 2.0)

@given(lambda draw: {"a": draw.integer(1, 99)}, examples=3)
def test_closure(student, reference, a):
    assert student.slope(lambda x: a * x, 1.0) == reference.slope(lambda x: a * x, 1.0)

def test_in_place(student, reference):
    yours, expected = np.array([1.0, 3.0]), np.array([1.0, 3.0])
    student.centre(yours)
    reference.centre(expected)
    assert yours.tolist() == expected.tolist()

def test_an_object_of_the_checks(student, reference):
    yours, expected = Counter(), Counter()
    for _ in range(2):
        assert student.step(yours) == reference.step(expected)

def test_objects_of_the_solution(student, reference):
    def use(module):
        number = 1 + module.Number(2) + module.Number(3)
        before = str(number)
        module.double(number)
        return before, str(number), module.total([number, module.Number(1)])
    assert use(student) == use(reference)
"""
ABOUT_THE_SUBMISSION = """
def test_the_students_function(student, reference):
    assert reference.slope(lambda x: student.Number(x).value, 1.0) == 1

def test_an_object_that_the_student_had(student, reference):
    counter = Counter()
    student.step(counter)
    assert reference.step(counter) == 2
"""
WRONG = SOLUTION.replace("2e-4", "1e-4").replace("-= X", "= X - X").replace("+= 1", "+= 2")
WRONG = WRONG.replace("self.value = value", "self.value = -value")


def course(folder, checks):
    toml = 'title = "t"\nseed = "s"'
    files = {"assignment.toml": toml, "test_lab.py": checks}
    write(folder / "tests/hw", files)
    return write(folder, {"reference/hw/lab.py": SOLUTION})


def scores(results):
    return [test["score"] for test in results["tests"] if test["max_score"]]


def test_grading(tmp_path):
    which = ["--course", course(tmp_path / "course", CHECKS + ABOUT_THE_SUBMISSION)]
    assert scores(grade(write(tmp_path / "right", {"lab.py": SOLUTION}), *which)) == [1] * 7
    assert scores(grade(write(tmp_path / "wrong", {"lab.py": WRONG}), *which)) == [0] * 7


def test_a_kit_replays_the_answers(tmp_path):
    kit = tmp_path / "kit"
    grader("kit", "hw", "--course", course(tmp_path / "course", CHECKS), "--out", kit)
    for code, score in [(SOLUTION, "5 / 5"), (WRONG, "0 / 5")]:
        write(kit, {"lab.py": code})
        done = subprocess.run([sys.executable, "-B", "-m", "pytest"], cwd=kit, capture_output=True)
        assert score.encode() in done.stdout, done.stdout.decode()


@pytest.mark.slow
@pytest.mark.parametrize("check", ABOUT_THE_SUBMISSION.split("\n\n"))
def test_a_kit_holds_no_answer_that_depends_on_the_submission(tmp_path, check):
    folder = course(tmp_path / "course", f"{CHECKS}\n{check}")
    done = grader("kit", "hw", "--course", folder, "--out", tmp_path / "kit", check=False)
    assert done.returncode == 2
    assert check.split()[1].partition("(")[0] in done.stderr
