"""The graded checks. One that is tagged with several tasks runs, and counts, once for each."""

import numpy as np
import oracles
import strategies
from gradescope_utils.autograder_utils.decorators import tags, weight

from grader.checks import (
    as_fast_as,
    assert_close,
    assert_positive_semidefinite,
    assert_symmetric,
    given,
    matrix,
    on_copies,
)

LINEAR, SQEXP, PERIODIC = "calc_linear_kernel", "calc_sqexp_kernel", "calc_periodic_kernel"
ORACLE = {LINEAR: oracles.linear, SQEXP: oracles.sqexp, PERIODIC: oracles.periodic}
INPUTS = {
    LINEAR: strategies.linear_inputs,
    SQEXP: strategies.sqexp_inputs,
    PERIODIC: strategies.periodic_inputs,
}
LARGE_INPUTS = {
    LINEAR: strategies.large_linear_inputs,
    SQEXP: strategies.large_sqexp_inputs,
    PERIODIC: strategies.large_periodic_inputs,
}


def gram(kernel, X, Z, **scales):
    return matrix(on_copies(kernel)(X, Z, **scales), (len(X), len(Z)), squeezed_ok=True)


@weight(18)
@tags(LINEAR, SQEXP, "values")
@given(INPUTS)
def test_values(student, task, X, Z, **scales):
    """The values agree with scikit-learn's."""
    assert_close(on_copies(student[task])(X, Z, **scales), ORACLE[task](X, Z, **scales))


@weight(24)
@tags(PERIODIC, "values")
@given(INPUTS)
def test_periodic_values(student, X, Z, **scales):
    """The values agree with scikit-learn's."""
    assert_close(on_copies(student[PERIODIC])(X, Z, **scales), oracles.periodic(X, Z, **scales))


@weight(2)
@tags(LINEAR, SQEXP, PERIODIC)
@given(INPUTS)
def test_shape(student, task, X, Z, **scales):
    """The result has shape (Q, N)."""
    matrix(on_copies(student[task])(X, Z, **scales), (len(X), len(Z)))


@weight(1)
@tags(LINEAR, SQEXP, PERIODIC)
@given(INPUTS)
def test_symmetric(student, task, X, Z, **scales):
    """K(X, X) is symmetric."""
    assert_symmetric(gram(student[task], X, X, **scales))


@weight(2)
@tags(LINEAR, SQEXP, PERIODIC)
@given(INPUTS)
def test_positive_semidefinite(student, task, X, Z, **scales):
    """K(X, X) is positive semi-definite."""
    points = np.vstack([X, Z])
    assert_positive_semidefinite(gram(student[task], points, points, **scales))


@weight(1)
@tags(LINEAR, SQEXP, PERIODIC)
@given(INPUTS)
def test_swapped_arguments(student, task, X, Z, **scales):
    """K(X, Z) is the transpose of K(Z, X)."""
    K, swapped = gram(student[task], X, Z, **scales), gram(student[task], Z, X, **scales)
    assert_close(K, swapped.T, names=("first call", "second, transposed"))


@weight(1)
@tags(LINEAR, SQEXP, PERIODIC)
@given(INPUTS)
def test_row_by_row(student, task, X, Z, **scales):
    """A batch of queries gives the same as one query at a time."""
    batch = gram(student[task], X, Z, **scales)
    rows = np.vstack([gram(student[task], x[np.newaxis], Z, **scales) for x in X])
    assert_close(batch, rows, names=("batch", "row by row"))


@weight(2)
@tags(LINEAR)
@given(INPUTS)
def test_bilinear(student, X, Z):
    """The kernel is linear in each argument."""
    kernel, W = student[LINEAR], X[::-1]
    parts = 2 * gram(kernel, X, Z) - 0.5 * gram(kernel, W, Z)
    whole = gram(kernel, 2 * X - 0.5 * W, -2 * Z)
    assert_close(whole, -2 * parts, atol=1e-6, names=("K(2X − W/2, −2Z)", "−4K(X, Z) + K(W, Z)"))


@weight(1)
@tags(SQEXP, PERIODIC)
@given(INPUTS)
def test_unit_diagonal(student, task, X, Z, **scales):
    """k(x, x) is 1."""
    diagonal = np.diag(gram(student[task], X, X, **scales))
    assert_close(diagonal, np.ones(len(X)), names=("your diagonal", "expected"))


@weight(1)
@tags(SQEXP, PERIODIC)
@given(INPUTS)
def test_shift_invariant(student, task, X, Z, **scales):
    """Moving all the points together changes nothing."""
    K, moved = gram(student[task], X, Z, **scales), gram(student[task], X + 5, Z + 5, **scales)
    assert_close(moved, K, names=("moved", "before"))


@weight(3)
@tags(PERIODIC)
@given(INPUTS)
def test_repeats(student, X, Z, **scales):
    """Moving the queries by one period changes nothing."""
    K = gram(student[PERIODIC], X, Z, **scales)
    moved = gram(student[PERIODIC], X + scales["period"], Z, **scales)
    assert_close(moved, K, names=("moved", "before"))


def check_speed(student, task, X, Z, rows, scales, times):
    def row_loop():  # does as much work as a kernel, without being one
        return [np.tanh(np.abs(Z - x).sum(axis=1)) for x in X]

    with as_fast_as(row_loop, times):
        K = on_copies(student[task])(X, Z, **scales)
    assert_close(matrix(K, (len(X), len(Z)))[rows], ORACLE[task](X[rows], Z, **scales))


@weight(3)
@tags(LINEAR, SQEXP, "speed")
@given(LARGE_INPUTS, examples=5)
def test_speed(student, task, X, Z, rows, **scales):
    """300 × 300 is about as fast as one loop over the rows, or faster."""
    check_speed(student, task, X, Z, rows, scales, times=5 if task == LINEAR else 10)


@weight(4)
@tags(PERIODIC, "speed")
@given(LARGE_INPUTS, examples=5)
def test_periodic_speed(student, X, Z, rows, **scales):
    """300 × 300 is about as fast as one loop over the rows, or faster."""
    check_speed(student, PERIODIC, X, Z, rows, scales, times=12)
