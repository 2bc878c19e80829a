import numpy as np
from gradescope_utils.autograder_utils.decorators import tags, weight

from grader.checks import assert_close, given

X, X_new = np.random.default_rng(1).normal(size=(2, 60, 3))
y = (X[:, 1] + X[:, 2] / 2 > 0.3) * (1 + (X[:, 0] > 0))


@weight(2)
@tags("entropy")
@given(lambda draw: {"y": [draw.integer(0, 3) for _ in range(draw.integer(1, 9))]})
def test_entropy(student, reference, y):
    """The entropy is in bits."""
    assert_close(student.entropy(np.array(y)), reference.entropy(np.array(y)))


@weight(3)
@tags("best_split")
def test_best_split(student, reference):
    """The cut gains the most information."""
    for rows in np.split(np.arange(60), 3):
        assert_close(student.best_split(X[rows], y[rows]), reference.best_split(X[rows], y[rows]))


@weight(4)
@tags("Tree")
def test_predictions(student, reference):
    """Trees of depth 1 and 2 label new rows as the solution's do."""
    for depth in (1, 2):
        expected = reference.Tree(depth).fit(X, y).predict(X_new)
        assert_close(student.Tree(depth).fit(X, y).predict(X_new), expected)


@weight(1)
@tags("Tree")
def test_pure_leaves(student):
    """A pure node is not split."""
    root = student.Tree(5).fit(X, (X[:, 0] > 0).astype(int))
    assert isinstance(root.left, student.Tree) and root.left.left is None
