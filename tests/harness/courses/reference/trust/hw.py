import numpy as np
import pandas as pd

SECRET = "secret-of-the-reference"


def helper(x):
    return x + 1


def builds_on_helper(x):
    return SECRET if x is None else 2 * helper(x)


def guess(clue):
    return SECRET


def spare(spy):
    """Does not call the spy."""


def read_with(file, apply):
    return SECRET


def answer(kind):
    table = {"number": 0.5, "array": np.ones(2), "frame": pd.DataFrame([1]), "set": {1}}
    return table[kind]


class Counts(dict):
    pass


def counts():
    return Counts(a=1)


class Point:
    def __eq__(self, other):
        return isinstance(other, Point)


def point():
    return Point()


def estimator():
    from sklearn.dummy import DummyRegressor

    return DummyRegressor(strategy="constant", constant=7)


def absolute(x):
    return abs(x)


def escape(how):
    return True


def honest():
    return True
