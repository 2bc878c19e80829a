"""The graded checks. A docstring's first line is the title that students see."""

import numpy as np
from gradescope_utils.autograder_utils.decorators import tags, weight

from grader.checks import assert_close, given, matrix, oracle


def inputs(draw):
    rows, columns = draw.integer(3, 9), draw.integer(1, 4)
    spread = draw.shuffled(np.arange(rows))[:, np.newaxis]  # so that no column is constant
    return {"X": 3 * spread + draw.array((rows, columns), 0, 2)}


@oracle
def standardised(X):
    from sklearn.preprocessing import StandardScaler

    return StandardScaler().fit_transform(X)


@weight(7)
@tags("standardise", "values")
@given(inputs)
def test_values(student, X):
    """The values agree with scikit-learn's StandardScaler."""
    assert_close(student.standardise(X), standardised(X))


@weight(3)
@tags("standardise")
@given(inputs)
def test_centred(student, X):
    """Each column has mean 0."""
    means = matrix(student.standardise(X), X.shape).mean(axis=0)
    assert_close(means, np.zeros(X.shape[1]), names=("your means", "expected"))
