"""The hardest peer: gradescope-utils with stored inputs and answers, and no sandbox.

It makes the calls of our 27 `kernels` checks, on the same inputs. Run it in a submission's folder,
with the file that against_peer.py stores as its argument.
"""

import importlib
import pickle
import sys
import time
import unittest
from pathlib import Path

import numpy as np
from gradescope_utils.autograder_utils.decorators import weight
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner

sys.path.insert(0, ".")
STORED = pickle.loads(Path(sys.argv[1]).read_bytes())


def close(actual, expected):
    assert actual.shape == expected.shape
    assert (abs(actual - expected) <= 1e-6 + 1e-6 * abs(expected)).all()


def values(K, X, Z, expected, **_):
    close(K(X, Z), expected)


def shape(K, X, Z, **_):
    assert K(X, Z).shape == (len(X), len(Z))


def symmetric(K, X, **_):
    gram = K(X, X)
    close(gram, gram.T)


def positive_semidefinite(K, X, Z, **_):
    points = np.vstack([X, Z])
    assert np.linalg.eigvalsh(K(points, points))[0] > -1e-5


def swapped_arguments(K, X, Z, **_):
    close(K(X, Z), K(Z, X).T)


def row_by_row(K, X, Z, **_):
    close(K(X, Z), np.vstack([K(x[np.newaxis], Z) for x in X]))


def bilinear(K, X, Z, **_):
    close(K(2 * X - X[::-1] / 2, -2 * Z), K(X[::-1], Z) - 4 * K(X, Z))


def unit_diagonal(K, X, **_):
    close(np.diag(K(X, X)), np.ones(len(X)))


def shift_invariant(K, X, Z, **_):
    close(K(X + 5, Z + 5), K(X, Z))


def repeats(K, X, Z, scales, **_):
    close(K(X + scales["period"], Z), K(X, Z))


def speed(K, X, Z, rows, expected, **_):
    start = time.process_time()
    [np.tanh(np.abs(Z - x).sum(axis=1)) for x in X]
    middle = time.process_time()
    result = K(X, Z)
    assert time.process_time() - middle < 10 * (middle - start)
    close(result[rows], expected)


COMMON = [values, shape, symmetric, positive_semidefinite, swapped_arguments, row_by_row, speed]
CHECKS = {
    "linear": [*COMMON, bilinear],
    "sqexp": [*COMMON, unit_diagonal, shift_invariant],
    "periodic": [*COMMON, unit_diagonal, shift_invariant, repeats],
}


class Checks(unittest.TestCase):
    pass


def as_test(name, check):
    @weight(1)
    def test(self):
        kernel = getattr(importlib.import_module(f"{name}_kernel"), f"calc_{name}_kernel")
        for case in STORED[name, check is speed]:
            check(lambda X, Z, case=case: kernel(X.copy(), Z.copy(), **case["scales"]), **case)

    return test


for name, checks in CHECKS.items():
    for check in checks:
        setattr(Checks, f"test_{name}_{check.__name__}", as_test(name, check))

JSONTestRunner().run(unittest.defaultTestLoader.loadTestsFromTestCase(Checks))
