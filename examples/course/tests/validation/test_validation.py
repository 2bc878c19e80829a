import numpy as np
import pytest
from gradescope_utils.autograder_utils.decorators import tags, weight
from sklearn.linear_model import Ridge
from validation import cross_validate, folds, split

from grader.checks import assert_close

X = np.random.default_rng(0).normal(size=(23, 3))
y = X[:, 0] ** 2 + X[:, 1]


@weight(4)
@tags("split")
def test_split():
    """Each row goes to one side with its target, and each split is new."""
    X_train, X_test, y_train, y_test = split(X, y, 5)
    assert len(X_test) == 5
    rows = np.vstack([np.c_[X_train, y_train], np.c_[X_test, y_test]])
    assert sorted(rows.tolist()) == sorted(np.c_[X, y].tolist())
    assert set(split(X, y, 5)[3]) != set(y_test), "Two splits hold out the same rows."


@weight(1)
@tags("folds")
@pytest.mark.parametrize(("n", "k"), [(12, 3), (11, 4)])
def test_folds(reference, n, k):
    """The folds are in order, and as equal as can be."""
    assert [list(fold) for fold in folds(n, k)] == [list(fold) for fold in reference.folds(n, k)]


@weight(4)
@tags("cross_validate")
def test_errors(reference):
    """The errors of a ridge regression are right."""
    expected = reference.cross_validate(Ridge(alpha=2), X, y, 4)
    assert_close(cross_validate(Ridge(alpha=2), X, y, 4), expected)
