"""What students and staff are told, on small assignments that the grader has never seen."""

import re
import subprocess
import sys

import pytest
from helpers import edited, solution, write
from notebooks import saved

from grader.assignment.folders import find_assignment
from grader.commands.grading import grade_upload, prepare
from grader.errors import Location
from grader.reports import terminal
from grader.reports.causes import causes
from grader.sandbox.launch import open_runner
from grader.submission.upload import Upload

SOURCE = """\
import math
import numpy as np

def spread(x, weight):
    n = len(x)
    centred = x - x.mean()
    return weight * np.sum(centred**2) + weight * np.sum(np.abs(centred))

def squash(x):
    return 1 / (1 + np.exp(-x))

def total(x):
    i, result = 0, 0.0
    while i < len(x):
        result += x[i]
        i += 1
    return result

def ramp(x):
    out = np.zeros(len(x))
    out[:] = x * 0.1
    return out

class Scaler:
    def fit(self, x):
        self.top = np.abs(x).max()
    def apply(self, x):
        return x / self.top
"""
CHECKS = """
import numpy as np
from gradescope_utils.autograder_utils.decorators import *
from grader.checks import *

def inputs(draw):
    return {"x": draw.array(draw.integer(3, 6), 0.5, 4), "weight": draw.choice(2.0, 0.5, 3.0)}

def values(task):
    return lambda check: weight(2)(tags(task, "values")(given(inputs, examples=6)(check)))

@values("spread")
def test_spread(student, x, weight):
    right = weight * (len(x) * x.var() + abs(x - x.mean()).sum())
    assert_close(student.spread(x, weight), right)

@values("squash")
def test_squash(student, x, weight):
    picture(lambda axes: axes.plot(x, student.squash(x)))
    assert_close(student.squash(x), 0.5 + np.tanh(x / 2) / 2)

@values("total")
def test_total(student, x, weight):
    assert_close(student.total(x), x.sum())

@values("ramp")
@accept(first=[0, 1])
def test_ramp(student, x, weight, first):
    assert_close(student.ramp(x), np.r_[x[0] * first, x[1:]] / 10)

@values("Scaler")
def test_scaler(student, x, weight):
    scaler = student.Scaler()
    scaler.fit(x)
    assert_close(scaler.apply(2 * x), 2 * x / x.max())

@weight(1)
@tags("Scaler")
@visibility("hidden")
def test_negative(student):
    scaler = student.Scaler()
    scaler.fit(np.array([-4.0, 1.0]))
    assert_close(scaler.apply(np.array([2.0])), [0.5])
"""
TASKS = "".join(f"[tasks.{name}]\n" for name in ("spread", "squash", "total", "ramp", "Scaler"))
PLAIN_CHECKS = """
from hw import total
def test_short(): assert total([1.5, 2.0]) == 3.5
def test_long(): assert total([3.0, 5.0, 11.0]) == 19
def test_empty(): assert total([]) == 0
"""


def grading(assignment):
    with open_runner(assignment, [], [], trust=sys.platform != "linux") as runner:
        suite = prepare(assignment, runner)

        def graded(files, draw=False):
            upload = {name: t if isinstance(t, bytes) else t.encode() for name, t in files.items()}
            result = grade_upload(suite, runner, Upload(upload), draw=draw)
            assert not result.traceback
            return result

        yield graded


def course(factory, checks, toml=""):
    settings = f'title = "t"\nseed = "s"\n{toml}[limits]\ncall_seconds = 1\n'
    files = {"tests/hw/assignment.toml": settings, "tests/hw/test_hw.py": checks}
    folder = write(factory.mktemp("course"), {"reference/hw/hw.py": SOURCE, **files})
    return find_assignment(folder, "hw")


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    yield from grading(course(tmp_path_factory, CHECKS, TASKS))


@pytest.fixture(scope="module")
def graded_without_tasks(tmp_path_factory):
    yield from grading(course(tmp_path_factory, PLAIN_CHECKS))


@pytest.fixture(scope="module")
def graded_regression():
    yield from grading(find_assignment(None, "regression_svm"))


def with_slips(*pairs):
    files = {"hw.py": SOURCE}
    for old, new in pairs:
        files = edited(files, "hw.py", old, new)
    return files


def first_by_task(result):
    return {cause.entry.task: cause.entry for cause in reversed(causes(result.entries))}


def assert_it_reproduces(entry, folder):
    """Run the snippet, exactly as it is shown, in a new Python."""
    assert entry.snippet and f"\n\n{entry.snippet}\n\n" in entry.output
    command = [sys.executable, "-c", entry.snippet]
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if raised := re.search(r"Your code raised (\w+)", entry.output):
        assert ran.stderr.splitlines()[-1].startswith(raised[1])
        return
    number = r"-?\d+\.?\d*(?:e.\d+)?"
    yours = re.findall(number, re.search(r"Yours: +(.*)", entry.output)[1])
    printed = re.findall(number, ran.stdout.split("----")[-1])[: len(yours)]
    assert list(map(float, printed)) == pytest.approx(list(map(float, yours)), rel=1e-3, abs=1e-6)


def test_slips_are_located_and_their_snippets_reproduce_them(graded, tmp_path):
    files = with_slips(
        ("**2) + weight * np.sum(np.abs(centred))", "**2) / n + weight * abs(centred).sum() / n"),
        ("np.exp(-x)", "math.exp(-x)"),
        ("i, result = 0,", "print('start\\n' * 50 + '----')\n    i, result = 1,"),
        ("np.zeros(len(x))", "np.full(len(x), 0)"),
        ("x / self.top", "x * self.top"),
    )
    result = graded(files, draw=True)
    found = first_by_task(result)
    lines = {task: entry.location.line for task, entry in found.items()}
    assert lines == {"spread": 7, "squash": 10, "total": 14, "ramp": 21, "Scaler": 29}
    assert "Line 7 is where it goes wrong: look at `/ n`." in found["spread"].output
    assert found["Scaler"].edit.strip() == "return x / self.top"
    assert "NumPy 2.4" not in found["squash"].output
    assert "whole numbers" in found["ramp"].hint and "same on every" not in found["ramp"].output
    assert found["total"].output.count("    start") == 11
    text = "\n".join(line for line, _ in terminal.lines(result))
    for entry in found.values():
        assert entry.edit.strip() not in text and f"\n{entry.snippet}\n" in text
        assert_it_reproduces(entry, write(tmp_path, files))
    assert not found["squash"].picture  # drawing it raises too
    assert result.score == 0


def test_two_slips_a_picture_and_a_leftover_raise(graded):
    files = with_slips(
        ("1 / (1 + np.exp(-x))", "2 / (1 + np.exp(x))"),
        ("    n = len(x)\n", "    raise NotImplementedError\n"),
        ("    out = np.zeros(len(x))\n", "    out = None\n    raise NotImplementedError\n"),
    )
    result = graded(files, draw=True)
    found = first_by_task(result)
    assert found["squash"].location.line == 10 and "second slip" in found["squash"].output
    assert found["squash"].picture.startswith(b"\x89PNG")
    assert (found["spread"].location.line, found["spread"].mistake) == (5, "leftover-raise")
    assert [entry.task for entry in result.entries if entry.status == "unwritten"] == ["ramp"]


def test_the_same_wrong_answers_get_the_same_digest_and_feedback(graded):
    one, again, same, other = (
        first_by_task(graded(with_slips(("np.exp(-x)", slip))))["squash"]
        for slip in ("np.exp(x)", "np.exp(x)", "np.e**x", "np.exp(-2 * x)")
    )
    assert one == again and not one.picture
    assert one.answers == same.answers != other.answers


def test_a_hidden_check_is_never_used_to_find_a_line(graded):
    (cause,) = causes(graded(with_slips(("np.abs(x).max()", "x.max()"))).entries)
    assert cause.entry.visibility == "hidden"
    assert not (cause.entry.location or cause.entry.edit)


def test_expected_follows_the_students_reading(graded):
    entry = first_by_task(graded(with_slips(("x * 0.1", "x * 0.1; out[-1] = 99"))))["ramp"]
    assert "First difference, at [0]" not in entry.output


def test_an_endless_loop_and_a_method_at_the_margin_are_located(graded):
    files = with_slips(
        ("        i += 1", "    i += 1"),
        ("    def apply(self, x):\n    ", "def apply(self, x):\n"),
    )
    found = first_by_task(graded(files))
    assert (found["total"].cause, found["total"].location.line) == ("timeout", 14)
    assert "Check when this line runs" in found["total"].output
    assert found["Scaler"].location.line == 27 and not found["Scaler"].snippet


def test_a_notebook_gets_its_cell_and_a_snippet_for_a_new_cell(graded):
    cells = SOURCE.replace("np.exp(-x)", "np.exp(x)").split("\n\n")
    entry = first_by_task(graded({"hw.ipynb": saved(*cells)}))["squash"]
    assert entry.location == Location("hw.ipynb", 2, 3)
    assert "Cell 3, line 2 is where" in entry.output and "a new cell" in entry.output
    namespace = {}
    exec("\n".join([*cells, "print = lambda x: shown.append(x)", "shown = []"]), namespace)
    exec(entry.snippet, namespace)
    assert f"{namespace['shown'][0][0]:.4g}" in entry.output.partition("Yours:")[2]


def test_a_suite_without_tasks_gets_one_cause_for_one_slip(graded_without_tasks):
    (cause,) = causes(graded_without_tasks(with_slips(("result += x", "result -= x"))).entries)
    assert (cause.entry.location.line, len(cause.followers)) == (15, 1)
    assert " at 0x" not in cause.entry.output


def test_a_line_that_the_worker_makes_up_is_not_shown(graded):
    files = with_slips(("np.exp(-x)", "np.exp(x)"))
    files["hw.py"] += (
        "import sys\nsys.modules['grader.worker.workshop'].Workshop.describe = "
        "lambda *_: ('SIGN', [(('hw.py', 999, None), 'made up')], [])"
    )
    result = graded(files)
    entry = first_by_task(result)["squash"]
    assert result.score == 9 and not entry.location and "made up" not in entry.output


@pytest.mark.slow
def test_every_snippet_of_a_real_assignment_reproduces(graded_regression, tmp_path):
    files = solution("regression_svm")
    for slip in [
        ("logreg.py", "regLambda / 2", "regLambda"),
        ("logreg.py", ">= 0.5", ">= 0.6"),
        ("svmKernels.py", "_gaussSigma**2", "_gaussSigma"),
        ("polyreg.py", " / self.std", ""),
        ("mapFeature.py", "np.column_stack(columns)", "np.column_stack(column)"),
    ]:
        files = edited(files, *slip)
    found = first_by_task(graded_regression(files, draw=True))
    assert len(found) == 5
    for entry in found.values():
        assert_it_reproduces(entry, write(tmp_path, files))
    pictured = {task for task, entry in found.items() if entry.picture}
    assert pictured == {"PolynomialRegression", "LogisticRegression"}
