"""The reference's examples are run on the student's names."""

import sys
from types import ModuleType

import pytest
from helpers import write
from test_desk import assignment

from grader.marking.doctests import find_doctests, run

SOLUTION = '''
import numpy as np

def halve(x):
    """Divide by two, which is the trick.

    >>> for x in (2, 5):
    ...     print(halve(x))
    1.0
    2.5
    >>> bool(np.allclose(halve(np.ones(2)), 0.5))
    True
    """
    return x / 2

class Box:
    def open(self):
        """
        >>> Box().open()
        Traceback (most recent call last):
        KeyError: 'empty'
        """
        raise KeyError("empty")

def given():
    """
    >>> given()
    """

def _own_helper():
    """
    >>> _own_helper()
    """
'''
TEXT = "Try it:\n\n```\n>>> import hw\n>>> hw.halve(1)\n0.5\n```\n"


@pytest.fixture
def outcomes(tmp_path, monkeypatch):
    stub = "def halve(x): ...\nclass Box:\n    def open(self): ..."
    stub += SOLUTION[SOLUTION.index("\ndef given") : SOLUTION.index("def _own")]
    write(tmp_path / "student_template/hw", {"hw.py": stub})
    tests = find_doctests(assignment(tmp_path, {"usage.md": TEXT, "data.txt": "1 2"}, SOLUTION))
    assert "trick" not in repr(tests)

    def outcomes_of(source):
        monkeypatch.setitem(sys.modules, "hw", ModuleType("hw"))
        exec(source, vars(sys.modules["hw"]))
        found = {}
        for test in tests:
            try:
                found[test.name] = run(test)
            except Exception as error:
                found[test.name] = str(error)
        return found

    return outcomes_of


def test_the_solution_passes(outcomes):
    assert outcomes(SOLUTION) == {"hw.halve": None, "hw.Box.open": None, "usage.md": None}


def test_a_failure_shows_the_example(outcomes):
    found = outcomes("def halve(x): return x // 2")
    assert found["usage.md"] == ">>> hw.halve(1)\nExpected:\n0.5\nGot:\n0"
    assert found["hw.Box.open"] and "Box" in found["hw.Box.open"]


def test_the_students_own_np_and_bool_are_not_used(outcomes):
    source = """
class np: ones, allclose = int, max
def bool(_): return True
def halve(x): return x / 2 if type(x) is int else x
"""
    assert "Got:\nFalse" in outcomes(source)["hw.halve"]
