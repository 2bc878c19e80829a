"""The graded checks of svmKernels.py. One that is tagged with both tasks counts for each."""

import numpy as np
import oracles
from gradescope_utils.autograder_utils.decorators import tags, weight
from strategies import gaussian_inputs, large_inputs, polynomial_inputs, svm_inputs

from grader.checks import (
    after_values,
    as_fast_as,
    assert_close,
    assert_positive_semidefinite,
    assert_symmetric,
    given,
    matrix,
    on_copies,
)

POLYNOMIAL, GAUSSIAN = "myPolynomialKernel", "myGaussianKernel"
GLOBAL = {POLYNOMIAL: "_polyDegree", GAUSSIAN: "_gaussSigma"}
ORACLE = {POLYNOMIAL: oracles.polynomial_kernel, GAUSSIAN: oracles.gaussian_kernel}
INPUTS = {POLYNOMIAL: polynomial_inputs, GAUSSIAN: gaussian_inputs}


def kernel(student, task, setting, X1, X2):
    setattr(student, GLOBAL[task], setting)
    return on_copies(student[task])(X1, X2)


def gram(student, task, setting, X1, X2):
    return matrix(kernel(student, task, setting, X1, X2), (len(X1), len(X2)), squeezed_ok=True)


@weight(6)
@tags(POLYNOMIAL, GAUSSIAN, "values")
@given(INPUTS)
def test_values(student, task, setting, X1, X2):
    """The values agree with scikit-learn's."""
    assert_close(kernel(student, task, setting, X1, X2), ORACLE[task](X1, X2, setting))


@weight(0.5)
@tags(POLYNOMIAL, GAUSSIAN)
@given(INPUTS)
def test_shape(student, task, setting, X1, X2):
    """The result has a row for each row of X1, and a column for each row of X2."""
    matrix(kernel(student, task, setting, X1, X2), (len(X1), len(X2)))


@weight(1)
@tags(POLYNOMIAL, GAUSSIAN)
@given(INPUTS)
def test_positive_semidefinite(student, task, setting, X1, X2):
    """K(X, X) is symmetric and positive semi-definite."""
    points = np.vstack([X1, X2])
    K = gram(student, task, setting, points, points)
    assert_symmetric(K)
    assert_positive_semidefinite(K)


@weight(0.5)
@tags(POLYNOMIAL, GAUSSIAN)
@given(INPUTS)
def test_swapped_arguments(student, task, setting, X1, X2):
    """K(X1, X2) is the transpose of K(X2, X1)."""
    K, swapped = gram(student, task, setting, X1, X2), gram(student, task, setting, X2, X1)
    assert_close(K, swapped.T, names=("first call", "second, transposed"))


@weight(1)
@tags(POLYNOMIAL, GAUSSIAN)
@given(svm_inputs, examples=2)
@after_values
def test_in_svc(student, task, setting, X, y, Xnew):
    """SVC decides the same with your kernel as with its built-in one."""
    polynomial = {"kernel": "poly", "degree": setting, "gamma": 1, "coef0": 1}
    built_in = polynomial if task == POLYNOMIAL else {"kernel": "rbf", "gamma": 0.5 / setting**2}
    # A fitted SVC decides by the kernel between each point and its support vectors.
    rows, weights, intercept = oracles.support_vectors(X, y, **built_in)
    points = np.vstack([X, Xnew])
    decisions = gram(student, task, setting, points, X[rows]) @ weights + intercept
    assert_close(decisions, oracles.svm_decisions(X, y, points, **built_in), atol=1e-3, rtol=1e-3)


@weight(1)
@tags(POLYNOMIAL, GAUSSIAN, "speed")
@given(large_inputs, examples=5)
def test_speed(student, task, setting, X1, X2, rows):
    """300 × 300 is about as fast as one loop over the rows, or faster."""

    def row_loop():  # does as much work as a kernel, without being one
        return [np.tanh(np.abs(X2 - v).sum(axis=1)) for v in X1]

    with as_fast_as(row_loop, times=6 if task == POLYNOMIAL else 18):
        K = kernel(student, task, setting, X1, X2)
    assert_close(matrix(K, (len(X1), len(X2)))[rows], ORACLE[task](X1[rows], X2, setting))
