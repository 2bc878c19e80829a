"""Tracing student code, writing its calls down as a snippet, and editing it while it is loaded."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from grader.worker.literals import IMPORTS, NoLiteral, literal
from grader.worker.loading import Loader
from grader.worker.tracing import OutOfSteps
from grader.worker.workshop import Workshop

pytestmark = pytest.mark.filterwarnings("ignore")  # edited code has much to warn of

LIMITS = (5000, 10.0)
SOURCE = """\
import dataclasses
import functools
import numpy as np

RATE = 2

def scaled(x, shift=0, *, power=1):
    return (x * RATE + shift) ** power

@functools.lru_cache
def cached(n):
    return n + 1

def noisy(n):
    return np.random.rand(n)

def pairs(items):
    for item in items:
        yield item, item

def clear(x):
    x[0] = 0

def adder(n):
    return lambda x: x + n

def endless():
    while True:
        try:
            abs(1)
        except:
            pass

def save(path, is_wanted):
    if is_wanted:
        open(path, "w").close()

class Base:
    def offset(self):
        return 1

class Model(Base):
    def __init__(self, depth=1):
        self.depth = depth
    def fit(self, x):
        self.mean = x.mean()
        return self
    def predict(self, x):
        return x - self.mean * self.depth + super().offset()
    @property
    def size(self):
        return self.depth * 10
    @staticmethod
    def twice(x):
        return 2 * x

@dataclasses.dataclass
class Point:
    x: float
    def norm(self):
        return abs(self.x)
"""


@pytest.fixture
def loaded(tmp_path):
    (tmp_path / "work.py").write_text(SOURCE)
    loader = Loader(tmp_path, ["work.py"], {"work.py": "work.py"}, {})
    loader.install()
    module = loader.load("work")
    yield module, Workshop(loader)
    loader.uninstall()


def everything(work):
    """Yields what the snippet should print."""
    work.RATE = 5
    yield work.scaled(np.array([0.1, 1 / 3]), power=2)
    np.random.seed(7)
    yield work.noisy(2)
    model = work.Model(depth=3).fit(np.array([[1.0], [2.0]]))
    model.depth = 4
    yield model.predict(np.asmatrix([[5.0]]))
    yield model.size
    yield work.Model.twice([1, "a"])


def oddities(work):
    yield work.cached(3)
    yield list(work.pairs((1, 2)))
    yield work.adder(2)(3)
    yield work.Point(-2.5).norm()
    work.clear(values := np.ones(2))
    yield values


def many_calls(work):
    model = work.Model()
    model.fit(np.arange(3.0))
    yield [model.predict(np.array([float(n)])) for n in range(30)][-1]


@pytest.mark.parametrize("check", [everything, oddities, many_calls])
def test_a_snippet_prints_in_a_new_python_what_the_check_got(loaded, tmp_path, check):
    work, workshop = loaded
    workshop.record(*LIMITS)
    results = list(check(work))
    workshop.finish()
    snippet, *_ = workshop.snippet()
    ran = subprocess.run([sys.executable, "-c", snippet], cwd=tmp_path, capture_output=True)
    assert ran.stdout.decode().splitlines() == list(map(str, results)), (snippet, ran.stderr)


def test_a_replay_tells_whether_a_snippet_reproduces(loaded):
    work, workshop = loaded
    for draws_before, reproduces in ((0, True), (1, False)):
        workshop.record(*LIMITS)
        np.random.seed(1)
        np.random.rand(draws_before)
        work.noisy(2)
        workshop.finish()
        snippet, outcomes, _ = workshop.snippet()
        assert (workshop.replay(snippet, *LIMITS) == outcomes) == reproduces


def test_there_is_no_snippet_for_an_argument_that_cannot_be_written_down(loaded):
    work, workshop = loaded
    workshop.record(*LIMITS)
    work.Model.twice([lambda: 0])
    workshop.finish()
    assert workshop.snippet()[0] == ""


def test_an_endless_loop_is_stopped_by_count_and_the_debugger_is_put_back(loaded):
    work, workshop = loaded
    before, debugger = sys.gettrace(), lambda *_: None
    sys.settrace(debugger)
    workshop.attempt(None, False, 100, 10.0)
    with pytest.raises(OutOfSteps):
        work.endless()
    steps, was_stopped = workshop.finish()
    after = sys.gettrace()
    sys.settrace(before)
    assert was_stopped and 100 < steps < 110
    assert after is debugger


def results_of_edits(workshop, run, spared=()):
    workshop.survey(*LIMITS)
    run()
    workshop.finish()
    number, offers = workshop.offer(spared)
    results = {}
    for position in range(len(offers)):
        if workshop.attempt((number, position), False, *LIMITS):
            try:
                results[number, position] = run()
            except Exception as error:
                results[number, position] = error
            workshop.finish()
    workshop.keep(None)
    return results


def test_edits_reach_objects_that_exist_already_and_are_undone(loaded):
    work, workshop = loaded
    model = work.Model(3)

    def run():
        model.mean = 2.0
        return model.predict(10.0)

    results = results_of_edits(workshop, run, spared=["Base"])
    edit = next(edit for edit, result in results.items() if str(result) == "17.0")
    slip, [(location, fragment)], [(_, line, mended)] = workshop.describe(edit)
    assert (slip, fragment) == ("OPERATOR", "x - self.mean * self.depth")
    assert fragment in SOURCE.splitlines()[location[1] - 1]
    assert line == location[1]
    assert mended == "        return x + self.mean * self.depth + super().offset()"
    assert {workshop.describe(edit)[1][0][0] for edit in results} == {location}
    assert run() == 5


def test_a_constant_at_the_top_of_the_file_can_be_edited(loaded):
    work, workshop = loaded
    results = results_of_edits(workshop, lambda: work.scaled(10), spared=["scaled"])
    assert 30 in results.values()
    assert work.scaled(10) == 20


def test_edited_code_cannot_write_files(loaded, tmp_path):
    work, workshop = loaded
    results = results_of_edits(workshop, lambda: work.save(str(tmp_path / "notes"), False))
    assert any(isinstance(result, PermissionError) for result in results.values())
    assert not (tmp_path / "notes").exists()


@pytest.mark.parametrize(
    "value",
    [
        {"a": (1,), 2: [None, b"x", -float("inf")], "line\n": {3}},
        np.array([[1, 2]], "float32"),
        np.zeros((0, 3)),
        pd.DataFrame({"a": [1.5, float("nan")], "b": ["x", "y"]}, index=[3, 4]),
    ],
)
def test_a_literal_makes_its_value_again(value):
    text, namespace = literal(value), {}
    exec("\n".join(line for use, line in IMPORTS.items() if use in text), namespace)
    assert "\n" not in text and repr(eval(text, namespace)) == repr(value)


def test_a_large_value_has_no_literal():
    with pytest.raises(NoLiteral):
        literal([[0.0] * 500] * 500)
