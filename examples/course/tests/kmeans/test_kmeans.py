import numpy as np
from gradescope_utils.autograder_utils.decorators import tags, weight
from kmeans import assign, kmeans
from scipy.cluster.vq import vq

from grader.checks import assert_close, given

X = np.random.default_rng(0).uniform(size=(40, 2))


@weight(3)
@tags("assign")
@given(lambda draw: {"centres": draw.array((3, 2), 0, 1) + [[0, 0], [0.01, 0], [0, 0.01]]})
def test_assign(reference, centres):
    """Each row goes to its nearest centre."""
    assert_close(assign(X, centres), reference.assign(X, centres))


@weight(4)
@tags("kmeans")
def test_at_rest():
    """Wherever it starts, each centre ends as the mean of its rows."""
    for k in (2, 3, 4):
        centres = np.asarray(kmeans(X, k))
        labels = vq(X, centres)[0]
        assert_close(centres, [X[labels == j].mean(axis=0) for j in range(k)])


@weight(2)
@tags("kmeans")
def test_random_start():
    """The start is random, and takes no row twice."""
    runs = [np.asarray(kmeans(X[:6], 6)).tolist() for _ in range(5)]
    assert all(sorted(centres) == sorted(X[:6].tolist()) for centres in runs)
    assert len({np.sum(kmeans(X, 5)).round(6) for _ in range(8)}) > 1, "Every run ends alike."
