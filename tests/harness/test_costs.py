"""What makes grading quick changes no grade, and a long run neither swells nor hangs."""

import os
import threading

import pytest
from helpers import grade, write
from probes import HABITS

from grader.assignment.settings import Limits
from grader.marking.child import in_child

pytestmark = pytest.mark.linux


def course(folder, checks, reference, toml=""):
    files = {
        "tests/hw/assignment.toml": f'title = "t"\nseed = "s"\n{toml}',
        "tests/hw/test_hw.py": checks,
        "reference/hw/hw.py": reference,
    }
    return ["--course", write(folder / "course", files)]


def scores(folder, arguments, code):
    results = grade(write(folder / "upload", {"hw.py": code}), *arguments)
    return {test["name"]: test["score"] for test in results["tests"] if test.get("max_score")}


HEAVY = """
import numpy as np
class Model:
    def __init__(self): self.memory = np.ones(10**6)
    def fail(self): raise ValueError("no")
"""
MANY_MODELS = """
import pytest
def test_many(student):
    for _ in range(60):
        student.Model()

@pytest.mark.parametrize("turn", range(40))
def test_raising(student, turn):
    with pytest.raises(ValueError):
        student.Model().fail()
"""


def test_the_worker_frees_what_the_checks_no_longer_hold(tmp_path):
    """Each model takes 8 MB."""
    arguments = course(tmp_path, MANY_MODELS, HEAVY, "[limits]\nmemory_mb = 200")
    assert sum(scores(tmp_path, arguments, HEAVY).values()) == 41


USES_LIBRARIES = """
import sys
_came_loaded = "sklearn.linear_model" in sys.modules
import joblib, numpy as np
from scipy.special import expit
from sklearn.linear_model import Ridge

def came_loaded(): return _came_loaded
def in_parallel(): return joblib.Parallel(2)(joblib.delayed(abs)(x) for x in (-1, -2))
def sigmoid(z): return 1 / (1 + np.exp(-z))
def slope(x, y): return (x @ y) / (x @ x)
"""
LIBRARY_CHECKS = """
import numpy as np, pytest
def test_loaded(student): assert student.came_loaded() or not hasattr(student, "_surprises")
def test_parallel(student): assert student.in_parallel() == [1, 2]
def test_habits(student): assert getattr(student, "_surprises", []) == []
def test_sigmoid(student): assert student.sigmoid(0.0) == 0.5
def test_slope(student): assert student.slope(np.ones(2), np.ones(2)) == pytest.approx(1)
"""
SHORTCUTS = """
def sigmoid(z): return expit(z)
def slope(x, y): return Ridge(0, fit_intercept=False).fit(x[:, None], y).coef_[0]
"""


@pytest.mark.slow
def test_libraries_that_are_imported_ahead_work_and_are_withheld(tmp_path):
    toml = 'forbidden = ["scipy.special.expit", "sklearn.linear_model"]\n'
    toml += "[limits]\nimport_seconds = 60\nmemory_mb = 900"
    arguments = course(tmp_path, LIBRARY_CHECKS, USES_LIBRARIES, toml)
    assert scores(tmp_path, arguments, USES_LIBRARIES + HABITS + SHORTCUTS) == {
        "test_loaded": 1,
        "test_parallel": 1,
        "test_habits": 1,
        "test_sigmoid": 0,
        "test_slope": 0,
    }


def test_feedback_is_the_same_on_a_build_server(tmp_path):
    checks = "def test_count(student): assert student.count() == list(range(30))"
    arguments = course(tmp_path, checks, "def count(): return list(range(30))")
    upload = write(tmp_path / "upload", {"hw.py": "def count(): return [7] * 30"})
    on_a_server = grade(upload, *arguments, env=os.environ | {"CI": "true", "FORCE_COLOR": "1"})
    assert on_a_server["score"] == 0
    assert on_a_server["tests"] == grade(upload, *arguments)["tests"]


def test_a_run_that_is_stuck_ends_and_says_where(capfd):
    def waits_for_ever():
        threading.Event().wait()

    with pytest.raises(RuntimeError, match="has ended"):
        in_child(waits_for_ever, Limits(), seconds=0.2)
    assert "in waits_for_ever" in capfd.readouterr().err
