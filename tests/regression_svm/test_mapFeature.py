"""The graded checks of mapFeature.py."""

import numpy as np
import oracles
from gradescope_utils.autograder_utils.decorators import tags, weight
from strategies import monomial_inputs

from grader.checks import accept, assert_close, column, flat, given, matrix, numbers, on_copies


def column_order(student, x_as):
    """Which monomial each of the student's columns holds. At (2, 3), no two are equal."""
    x1, x2 = np.array([2.0, 0.5]), np.array([3.0, 1.5])
    result = numbers(on_copies(student.mapFeature)(x_as(x1), x_as(x2)))
    theirs = result[0] if result.ndim == 2 and len(result) == 2 else []
    right = oracles.monomials(x1, x2)[0]
    unused, order = list(range(28)), {}
    for place, value in enumerate(theirs[:28]):
        for monomial in [m for m in unused if abs(value - right[m]) < 1e-3][:1]:
            order[place] = monomial
            unused.remove(monomial)
    return [order[place] if place in order else unused.pop(0) for place in range(28)]


@weight(7)
@tags("mapFeature", "values")
@given(monomial_inputs)
@accept(x_as=[flat, column])
def test_monomials(student, x1, x2, x_as):
    """The columns are the 28 monomials of degree 0 to 6, in any fixed order."""
    expected = oracles.monomials(x1, x2)[:, column_order(student, x_as)]
    assert_close(on_copies(student.mapFeature)(x_as(x1), x_as(x2)), expected)


@weight(2)
@tags("mapFeature")
@given(monomial_inputs)
@accept(x_as=[flat, column])
def test_monomials_shape(student, x1, x2, x_as):
    """The result has n rows and 28 columns."""
    matrix(on_copies(student.mapFeature)(x_as(x1), x_as(x2)), (len(x1), 28))


@weight(1)
@tags("mapFeature")
@given(monomial_inputs)
@accept(x_as=[flat, column])
def test_monomials_symmetric(student, x1, x2, x_as):
    """Swapping x₁ and x₂ only reorders the columns."""
    first = matrix(on_copies(student.mapFeature)(x_as(x1), x_as(x2)), (len(x1), None))
    second = matrix(on_copies(student.mapFeature)(x_as(x2), x_as(x1)), first.shape)
    assert_close(np.sort(second), np.sort(first), names=("second call, sorted", "first, sorted"))
