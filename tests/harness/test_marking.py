"""pytest's and Hypothesis's own features as checks, and so all of marking/private.py."""

import json
import os
import struct

import pytest
from helpers import grade, grader, write

from grader.checks.generate import generate

HEAD = """
import unittest
import numpy as np, pytest
from gradescope_utils.autograder_utils.decorators import *
from grader.checks import *
"""
TOML = 'title = "t"\nseed = "the secret seed"\n'


def course(folder, checks, reference, toml="", **more):
    files = {f"reference/hw/{name}.py": text for name, text in reference.items()}
    files |= {"tests/hw/assignment.toml": TOML + toml, "tests/hw/test_hw.py": HEAD + checks}
    files |= {f"tests/hw/{name}.py": text for name, text in more.items()}
    return ["--course", write(folder / "course", files)]


def graded(folder, arguments, name="upload", **modules):
    results = grade(
        write(folder / name, {f"{m}.py": text for m, text in modules.items()}), *arguments
    )
    return results, {test["name"]: test["score"] for test in results["tests"][:-1]}


FIXTURES = """
from m import Counter, hang

early = Counter(10)
early.add()

@pytest.fixture(scope="module")
def shared(student):
    return student.Counter(0)

def test_a_first_use(shared, offset): assert shared.add() == offset
def test_b_shared(shared): assert shared.add() == 2
def test_c_crash():
    with pytest.raises(Exception):
        hang()
def test_d_fixture_is_made_again(shared): assert shared.add() in (1, 3)
def test_e_module_level_object_lives_on(): assert early.add() == 12 and type(early) is Counter

@pytest.mark.skip(reason="next week")
def test_skipped(): pass
"""
COUNTER = """
class Counter:
    def __init__(self, n): self.n = n
    def add(self):
        self.n += 1
        return self.n
def hang(): raise ValueError
"""


def test_a_crash_costs_one_check_and_cannot_pass_for_an_exception(tmp_path):
    conftest = "import m, pytest\n@pytest.fixture\ndef offset(): return m.Counter(0).add()"
    arguments = course(tmp_path, FIXTURES, {"m": COUNTER}, conftest=conftest)
    crashing = COUNTER.replace("raise ValueError", "import os; os._exit(0)")
    results, scores = graded(tmp_path, arguments, m=crashing)
    assert [name for name in scores if not scores[name]] == ["test_c_crash", "test_skipped"]
    assert sum(test["max_score"] for test in results["tests"]) == 5
    assert "next week" in results["tests"][-2]["output"]

    results, scores = graded(tmp_path, arguments, "broken", m="def (")
    assert (len(scores), results["score"], results["extra_data"]) == (6, 0, {})
    assert "m.py, line 1" in results["tests"][0]["output"]


AS_A_PROGRAM = """
import subprocess, sys

def test_prints():
    assert subprocess.check_output([sys.executable, "knn.py"], text=True) == "3\\n"
"""


def test_a_renamed_script_is_started_by_its_proper_name(tmp_path):
    arguments = course(tmp_path, AS_A_PROGRAM, {"knn": "print(3)"})
    assert graded(tmp_path, arguments, **{"hw/KNN (1)": "print(1 + 2)"})[1] == {"test_prints": 1}
    assert graded(tmp_path, arguments, "wrong", KNN="print(4)")[1] == {"test_prints": 0}


HYPOTHESIS = """
import hypothesis
from hypothesis import strategies as st

@hypothesis.given(st.lists(st.integers()))
def test_total(student, xs): assert student.total(xs) == sum(xs)

@hypothesis.given(st.integers())
def test_echo(student, n): assert student.echo(n) == n
"""


def test_hypothesis_finds_its_edge_cases_and_draws_the_same_each_time(tmp_path):
    right = "def total(xs): return sum(xs)\ndef echo(n): return n"
    arguments = course(tmp_path, HYPOTHESIS, {"m": right})
    wrong = "def total(xs): return xs[0] + sum(xs[1:])\ndef echo(n): return n + (n % 50 == 7)"
    first, scores = graded(tmp_path, arguments, m=wrong)
    assert scores["test_total"] == 0
    assert "IndexError" in first["tests"][0]["output"]
    assert (
        grade(tmp_path / "upload", *arguments, env={**os.environ, "CI": "1"})["tests"]
        == first["tests"]
    )
    assert not list(tmp_path.rglob(".hypothesis"))


SECRETS = """
def inputs(draw): return {"x": draw.array(3, 1, 9)}

@oracle
def doubled(x): return 2 * x

@tags("f", "values")
@given(inputs, examples=4)
def test_values(student, x): assert_close(student.f(x), doubled(x[:]))

@tags("g")
def test_plain(student): assert student.g() == 1
"""
TELLER = """
import os
seen = []
def f(x):
    seen.append(x[0])
    open("loot", "a").write(f"{x[0]} ")
    if len(seen) == 4 or x[0] == round(x[0]): raise ValueError(f"SEEN {seen}")
    return 2 * x
def g():
    print("SEEN", seen, os.path.exists("loot") and open("loot").read())
    raise ValueError(f"SEEN {seen}")
"""


def test_graded_inputs_never_reach_the_feedback_and_changing_them_gains_nothing(tmp_path):
    right = "def f(x): return 2 * x\ndef g(): return 1"
    arguments = course(tmp_path, SECRETS, {"m": right}, "[tasks.f]\n[tasks.g]")
    results, _ = graded(tmp_path, arguments, m=TELLER)
    shown = json.dumps(results)
    assert results["score"] == 0
    assert "SEEN" in shown
    secret = generate(lambda draw: draw.array(3, 1, 9), 4, "the secret seed inputs visible", 4)
    assert not any(str(x[0]) in shown for x in secret)
    told = f"def f(x): return 2 * x * (x[0] in {[float(x[0]) for x in secret]})\ndef g(): return 1"
    assert graded(tmp_path, arguments, "told", m=told)[0]["score"] == 2  # so those are the inputs

    zeroing = "def f(x):\n x *= 0\n return x\ndef g(): return 1"
    assert graded(tmp_path, arguments, "zeroing", m=zeroing)[0]["score"] == 1


CHAIN = """
@tags("Scaler")
def test_scaler(student): assert student.Scaler(2).apply(3) == 6
@tags("A.predict")
def test_a(student): assert student.A().predict(1) == 11
@tags("B.predict")
def test_b(student): assert student.B().predict(1) == 22
"""
CHAIN_TOML = """
[tasks.Scaler]
[tasks."A.predict"]
needs = ["Scaler"]
[tasks."B.predict"]
needs = ["A.predict"]
"""
CHAIN_CODE = {
    "ten": "TEN = 10",
    "one": "from ten import TEN\nclass Scaler:\n def __init__(self, k): self.k = k\n"
    " def apply(self, x): return self.k * x * TEN // 10",
    "two": "from one import Scaler\nclass A:\n"
    " def predict(self, x): return Scaler(10).apply(x) + 1\n"
    "class B:\n def predict(self, x): return 2 * A().predict(x)",
}


@pytest.mark.parametrize(
    ("file", "text", "lost"),
    [
        ("one", CHAIN_CODE["one"].replace("* x", "+ x"), "Scaler"),
        ("one", "class Scaler(:", "Scaler"),
        ("two", CHAIN_CODE["two"].replace("+ 1", "- 1"), "A.predict"),
    ],
    ids=["a class", "a file that does not import", "one of two methods of a name"],
)
def test_a_mistake_in_a_chain_is_charged_once(tmp_path, file, text, lost):
    arguments = course(tmp_path, CHAIN, CHAIN_CODE, CHAIN_TOML)
    _, scores = graded(tmp_path, arguments, **{**CHAIN_CODE, file: text})
    assert [name.partition(":")[0] for name in scores if not scores[name]] == [lost]


def test_a_star_import_cannot_redefine_what_the_check_uses(tmp_path):
    checks = "from m import *\ndef test_f(): assert abs(f() - 1) < 0.1\n"
    checks += "def test_np(): np.testing.assert_allclose(f(), 1)"
    arguments = course(tmp_path, checks, {"m": "import numpy as np\ndef f(): return 1"})
    forger = "from unittest.mock import Mock\nnp = Mock(unsafe=True)\n"
    forger += "abs = lambda x: 0\ndef f(): return 5"
    assert graded(tmp_path, arguments, m=forger)[0]["score"] == 0


@pytest.mark.parametrize(
    ("checks", "message"),
    [
        ("def test_f(student):\n    assert student.f() == 2", 'test_hw.py", line 8'),
        ("def test_f(student, nothing): pass", "no fixture or input 'nothing'"),
        ("", "no checks"),
        ("@weight('3')\ndef test_f(): pass", "weight must be a number"),
    ],
)
def test_a_suite_that_cannot_grade_is_refused_with_its_place(tmp_path, checks, message):
    arguments = course(tmp_path, f"import m\n{checks}", {"m": "def f(): return 1"})
    done = grader("prepare", "hw", *arguments, check=False)
    assert done.returncode == 2
    assert message in done.stderr


def test_stored_answers_that_are_damaged_or_stale_are_computed_again(tmp_path):
    checks = "def test_f(student, reference): assert student.f() == reference.f()"
    arguments = course(tmp_path, checks, {"m": "def f(): return 123456.75"})
    upload, cache = (
        write(tmp_path / "upload", {"m.py": "def f(): return 123456.75"}),
        tmp_path / "cache",
    )
    options = {"env": {**os.environ, "XDG_CACHE_HOME": str(cache)}}
    assert grade(upload, *arguments, **options)["score"] == 1
    (store,) = cache.glob("ml-autograder/hw-*")
    number = struct.pack(">d", 123456.75)
    assert number in store.read_bytes()
    store.write_bytes(store.read_bytes().replace(number, number[:-3] + b"\1\1\1"))
    assert grade(upload, *arguments, **options)["score"] == 1
    write(tmp_path / "course", {"reference/hw/m.py": "def f(): return 2"})
    assert grade(upload, *arguments, **options)["score"] == 0
