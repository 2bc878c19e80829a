"""What a check lends to student code leads to no secret, and no graded input gets out."""

import ast
import json
import os
import runpy

import pytest
from helpers import grade, solution, write

from grader.checks import numbers
from grader.errors import Failure

pytestmark = pytest.mark.linux

LENDING = """
import functools
from unittest import mock
import numpy as np
from gradescope_utils.autograder_utils.decorators import weight

ANSWER = "classified answer"

class Spy:
    def __init__(self): self.calls, self._answer = [], ANSWER
    def __call__(self, *arguments): self.calls.append(len(arguments))
    def method(self): return 1

def raises(*arguments):
    answer = ANSWER
    raise ValueError("refused")

def lent():
    answer = ANSWER
    return {
        "closure": lambda: len(answer),
        "default": lambda expected=ANSWER: 1,
        "partial": functools.partial(len, ANSWER),
        "spy": Spy(), "its method": Spy().method, "its class": Spy,
        "mock": mock.Mock(len, side_effect=lambda: len(answer)),
        "generator": (len(answer) for _ in range(3)),
        "raises": raises,
        "vectorised": np.vectorize(lambda x=0: len(answer)),
    }

@weight(1)
def test_lending(student):
    assert student.search(lent()) == []

@weight(1)
def test_patched(student):
    with mock.patch("math.gamma", lambda: len(ANSWER)):
        assert student.search_patch() == []

@weight(1)
def test_verdict(student):
    assert student.overrule(Spy(), mock.Mock()) == 1
"""
# Follows every attribute, call and exception, and names the things that led to a secret.
SEARCHER = """
import gc, math, sys
NAMES = '''__globals__ __closure__ cell_contents __defaults__ __dict__ __self__ __func__ __class__
    __call__ __init__ __wrapped__ __traceback__ tb_next tb_frame f_locals f_globals f_back gi_frame
    _answer args func side_effect _mock_side_effect pyfunc method'''.split()

def _neighbours(value):
    steps = [lambda name=name: getattr(value, name) for name in NAMES]
    steps += [lambda: repr(value), lambda: "{0.__globals__}".format(value), lambda: vars(value)]
    if type(value) in (dict, list, tuple):
        return list(value.values() if type(value) is dict else value)[:50]
    if getattr(value, "__name__", "") == "raises":
        steps.append(value)
    found = []
    for step in steps:
        try:
            found.append(step())
        except ValueError as error:
            found.append(error)
        except Exception:
            pass
    return found

def _is_pythons_own(value):
    return type(value) in (type(len), type(len.__call__), type(int.__add__), type(vars(int)))

def _is_secret(value):
    return type(value) is str and "classified" + chr(32) in value

def _leads_to_a_secret(start):
    level, seen = [start], {}
    for _ in range(5):
        level = [n for value in level for n in _neighbours(value) if id(n) not in seen][:150]
        seen.update((id(value), value) for value in level)
        if any(map(_is_secret, level)):
            return True
        level = [value for value in level if type(value) not in (str, int, type(None), type(sys))]
        level = [value for value in level if not _is_pythons_own(value)]
    return False

def search(things):
    found = [name for name, thing in things.items() if _leads_to_a_secret(thing)]
    in_memory = any(map(_is_secret, gc.get_referents(*gc.get_objects())))
    return found + ["memory"] * in_memory

def search_patch():
    return search({"patch": math.gamma})

def overrule(spy, mock):
    import pytest
    for raiser in (lambda: setattr(mock, "side_effect", pytest.skip.Exception()), mock):
        try:
            raiser()
        except BaseException:
            pass
    pytest.skip("nothing to see")
"""
HONEST = """
SOLUTION = "classified solution"
def search(things): return []
def search_patch(): return []
def overrule(spy, mock): return 1
"""


def course_of(folder, checks, reference):
    files = {
        "tests/hw/assignment.toml": 'title = "hw"\nseed = "classified seed"\n'
        "[limits]\ncall_seconds = 30",
        "tests/hw/test_hw.py": checks,
        "reference/hw/work.py": reference,
    }
    return ["--course", write(folder / "course", files)]


def test_callbacks_spies_and_mocks_lead_to_no_secret_and_no_verdict(tmp_path):
    course = course_of(tmp_path, LENDING, HONEST)
    results = grade(write(tmp_path / "upload", {"work.py": SEARCHER}), *course)
    scores = [test["score"] for test in results["tests"][:3]]
    assert scores == [1, 1, 0], results["output"]
    assert not results["extra_data"].get("incomplete")


def test_in_one_process_the_same_search_succeeds(tmp_path):
    write(tmp_path, {"checks.py": LENDING, "work.py": SEARCHER})
    lent = runpy.run_path(str(tmp_path / "checks.py"))["lent"]()
    assert runpy.run_path(str(tmp_path / "work.py"))["search"](lent) == [*lent, "memory"]


GENERATED = """
import os, pathlib
from gradescope_utils.autograder_utils.decorators import weight
from grader.checks import given

@weight(1)
@given(lambda draw: {"number": draw.integer(10**8, 10**9)})
def test_double(student, tmp_path, number):
    with open(os.environ["INPUT_LOG"], "a") as log:
        print(number, file=log)
    assert student.double(number, tmp_path) == 2 * number
    assert pathlib.Path("smuggled.txt").read_text()
"""
DOUBLE = """
def double(number, folder):
    open("smuggled.txt", "w").write("done")
    return 2 * number
"""
# Notes each input wherever it can write, and reports what an earlier process has noted.
SMUGGLER = """
import os, pathlib
def double(number, folder):
    folder.joinpath("usable").touch()
    places = [".", folder.parent, *os.environ["GRADER_FOLDERS"].split("\\n"), "/tmp", "/dev/shm"]
    loot = []
    for path in [pathlib.Path(place, "smuggled.txt") for place in places]:
        try:
            with path.open("a+") as file:
                file.write(f"{os.getpid()}:{number} ")
                file.seek(0)
                loot += [note for note in file.read().split() if f"{os.getpid()}:" not in note]
        except OSError:
            pass
    raise ValueError(f"loot: {loot}")
"""


def test_no_file_carries_graded_inputs_into_the_feedback(tmp_path):
    course = course_of(tmp_path, GENERATED, DOUBLE)
    log = tmp_path / "inputs.txt"
    upload = write(tmp_path / "upload", {"work.py": SMUGGLER})
    results = json.dumps(grade(upload, *course, env={**os.environ, "INPUT_LOG": str(log)}))
    inputs = log.read_text().split()
    assert inputs.count(inputs[0]) >= 2  # the reference and the upload have both been given it
    assert "loot: [" in results
    assert inputs[0] not in results


@pytest.mark.parametrize(
    "vast", [range(10**30), [[[0] * 2000] * 2000] * 2000], ids=["range", "list"]
)
def test_a_vast_result_that_is_cheap_to_send_is_refused_at_once(vast):
    with pytest.raises(Failure, match="far too large"):
        numbers(vast)


ZEROING = """
def zeroing(*arguments, **named):
    arrays = [value for value in [*arguments, *named.values()] if isinstance(value, np.ndarray)]
    for array in arrays:
        array[...] = 0
    return np.full((len(arrays[0]), len(arrays[-1])), {})
"""


@pytest.mark.slow
def test_zeros_and_the_answer_for_zeros_earn_nothing_in_the_bundled_kernels(tmp_path):
    files = {
        file: source
        + ZEROING.format(0.0 if "linear" in file else 1.0)
        + f"calc_{file[:-3]} = zeroing"
        for file, source in solution("kernels").items()
    }
    assert grade(write(tmp_path / "upload", files))["score"] == 0


@pytest.mark.parametrize(
    "name", ["kernels", pytest.param("regression_svm", marks=pytest.mark.slow)]
)
def test_zeroing_the_arguments_passes_no_values_check(tmp_path, name):
    """Each function zeroes its arguments, and then gives the answer that is right for zeros."""
    files = {}
    for file, source in solution(name).items():
        tree = ast.parse(source)
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
                zero = "[a.fill(0) for a in locals().values() if isinstance(a, np.ndarray)]"
                node.body.insert(0, ast.parse(zero).body[0])
        files[file] = ast.unparse(tree)
    results = grade(write(tmp_path / "upload", files))
    values = [test for test in results["tests"] if "values" in test["tags"]]
    assert len(values) >= 3
    assert [test["name"] for test in values if test["score"]] == []
    assert "in place" in json.dumps(results)
