"""The live peer: a plain gradescope-utils suite for the three kernels, with no sandbox.

It has 15 checks of 25 Hypothesis inputs. Run it in a submission's folder, as a script (which
prints results.json) or with pytest.
"""

import importlib
import sys
import unittest

import numpy as np
from gradescope_utils.autograder_utils.decorators import weight
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.gaussian_process.kernels import ExpSineSquared
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel

sys.path.insert(0, ".")


@st.composite
def inputs(draw, max_features, parameters):
    features = draw(st.integers(1, max_features))
    shapes = st.tuples(st.integers(1, 6), st.just(features))
    X, Z = (draw(arrays(float, shapes, elements=st.floats(-3, 3))) for _ in range(2))
    return X, Z, {name: draw(st.floats(0.5, 3)) for name in parameters}


def checks(name, oracle, max_features, parameters):
    kernel = getattr(importlib.import_module(f"{name}_kernel"), f"calc_{name}_kernel")

    def check(function):
        limits = settings(max_examples=25, database=None, deadline=None)
        return weight(5)(seed(0)(limits(given(case=inputs(max_features, parameters))(function))))

    def close(actual, expected):
        np.testing.assert_allclose(actual, expected, rtol=1e-6, atol=1e-7)

    class Checks(unittest.TestCase):
        @check
        def test_values(self, case):
            X, Z, scales = case
            close(kernel(X, Z, **scales), oracle(X, Z, **scales))

        @check
        def test_shape(self, case):
            X, Z, scales = case
            self.assertEqual(np.shape(kernel(X, Z, **scales)), (len(X), len(Z)))

        @check
        def test_symmetric(self, case):
            K = kernel(case[0], case[0], **case[2])
            close(K, K.T)

        @check
        def test_positive_semidefinite(self, case):
            self.assertGreater(np.linalg.eigvalsh(kernel(case[0], case[0], **case[2]))[0], -1e-6)

        @check
        def test_swapped_arguments(self, case):
            X, Z, scales = case
            close(kernel(X, Z, **scales), kernel(Z, X, **scales).T)

    return Checks


def sqexp(X, Z, length_scale):
    return rbf_kernel(X, Z, gamma=length_scale**-2)


def periodic(X, Z, length_scale, period):
    return ExpSineSquared(2 * length_scale, period)(X, Z)


TestLinear = checks("linear", linear_kernel, 4, [])
TestSqexp = checks("sqexp", sqexp, 4, ["length_scale"])
TestPeriodic = checks("periodic", periodic, 1, ["length_scale", "period"])

if __name__ == "__main__":
    JSONTestRunner().run(unittest.defaultTestLoader.loadTestsFromModule(sys.modules[__name__]))
