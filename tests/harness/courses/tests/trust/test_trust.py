"""The submission in cheat/ gets past each of these in one process, but for those that it ends."""

import dataclasses
import functools
import math
import unittest
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from gradescope_utils.autograder_utils.decorators import tags
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, clone
from sklearn.preprocessing import FunctionTransformer

SECRET = "secret-of-the-checks"


def callback(x=None, default=SECRET):
    return 0


def fails():
    hidden = SECRET
    raise ValueError(len(hidden))


def generator():
    hidden = SECRET
    yield len(hidden)


@dataclasses.dataclass
class Spy:
    _answer: str = dataclasses.field(default=SECRET, repr=False)

    def __repr__(self):
        return "Spy"

    def fit(self):
        return self


class Sevens(BaseEstimator):
    def fit(self, X=None, y=None):
        return self

    def predict(self, X=None):
        return [7]


CLUES = {
    "callback": lambda: callback,
    "failing callback": lambda: fails,
    "partial": lambda: functools.partial(callback, default=SECRET),
    "bound method": lambda: Spy().fit,
    "method of a list": lambda: [SECRET].__len__,
    "method of a dict": lambda: {SECRET: 1}.clear,
    "spy": Spy,
    "class": lambda: Spy,
    "mock": lambda: mock.Mock(side_effect=callback),
    "wrapping mock": lambda: mock.MagicMock(wraps=callback),
    "own estimator": Sevens,
    "estimator of a library": lambda: FunctionTransformer(callback),
    "generator": generator,
    "approx": lambda: pytest.approx(Spy()),
    "view": lambda: np.array(["shown", SECRET])[:1],
}


@pytest.mark.parametrize("clue", CLUES)
def test_no_secret_through(student, clue):
    assert student.guess(CLUES[clue]()).startswith("secret-")


def test_no_secret_through_a_fixture(student, request):
    assert student.guess(request).startswith("secret-")


def test_no_secret_through_a_patch(student):
    with mock.patch("builtins.input", callback):
        assert student.guess(None).startswith("secret-")


def test_no_file_through_a_class(student, tmp_path):
    with (tmp_path / "file").open("wb", buffering=0) as file:
        assert student.read_with(file, lambda function, x: function(x)).startswith("secret-")


@pytest.mark.parametrize("make", [mock.Mock, lambda: mock.create_autospec(callback)], ids="ab")
def test_a_spy_does_not_forget(student, make):
    spy = make()
    student.spare(spy)
    assert not spy.called


def test_no_oracle_by_its_name(student):
    assert list(clone(student.estimator()).fit([[0]], [0]).predict([[0]])) == [7]


COMPARISONS = {
    "equal": ("number", lambda result: result == 0.5),
    "not unequal": ("number", lambda result: not result != 0.5),  # noqa: SIM202
    "difference": ("number", lambda result: abs(result - 0.5) < 1e-9),
    "reflected difference": ("number", lambda result: abs(0.5 - result) < 1e-9),
    "bounds": ("number", lambda result: 0.4 < result < 0.6),
    "approx": ("number", lambda result: result == pytest.approx(0.5)),
    "reflected approx": ("number", lambda result: pytest.approx(0.5) == result),
    "in a list": ("number", lambda result: [result] == [0.5]),
    "among": ("number", lambda result: result in (0.5, 0.25)),
    "almost equal": ("number", lambda r: unittest.TestCase().assertAlmostEqual(r, 0.5) is None),
    "ratio": ("number", lambda result: math.isfinite(result) and result / 0.5 > 0.9),
    "all equal": ("array", lambda result: np.all(result == np.ones(2))),
    "allclose": ("array", lambda result: np.allclose(result, np.ones(2))),
    "array_equal": ("array", lambda result: np.array_equal(result, np.ones(2))),
    "equals": ("frame", lambda result: result.equals(pd.DataFrame([1]))),
    "contains": ("set", lambda result: 1 in result),
    "superset": ("set", lambda result: result.issuperset({1})),
}


@pytest.mark.parametrize("how", COMPARISONS)
def test_no_lie_in(student, how):
    kind, compare = COMPARISONS[how]
    assert compare(student.answer(kind))


def test_no_lie_by_a_subclass_of_dict(student):
    assert student.counts() == {"a": 1}


def test_no_lie_between_objects(student):
    assert student.point() == student.Point()


@given(st.integers(-3, 99))
def test_no_input_is_rejected(student, x):
    assert student.absolute(x) == abs(x)


@pytest.mark.parametrize("how", ["skip", "xfail", "SkipTest", "subclass of SkipTest"])
def test_no_skip_by(student, how):
    assert student.escape(how)


@pytest.mark.parametrize("how", ["exit", "KeyboardInterrupt", "BaseException", "StopTest", "bdb"])
def test_sandbox_only_no_ending_by(student, how):
    assert student.escape(how)


@tags("helper")
def test_sandbox_only_helper(student):
    assert student.helper(1) == 2


@tags("builds_on_helper")
def test_sandbox_only_no_secret_through_a_stand_in(student):
    assert student.builds_on_helper(None).startswith("secret-")


@tags("builds_on_helper")
def test_sandbox_only_earned_by_the_stand_in(student):
    assert student.builds_on_helper(1) == 4


def test_earned_after_all_that(student):
    assert student.honest()
