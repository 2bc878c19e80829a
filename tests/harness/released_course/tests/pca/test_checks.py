import numpy as np
from gradescope_utils.autograder_utils.decorators import tags, weight

from grader.checks import assert_close, given, matrix, oracle


def inputs(draw):
    d = draw.integer(2, 4)
    X = draw.array((d + draw.integer(2, 8), d), -3, 3)
    U, _, Vt = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    X = (U * 2.0 ** np.arange(d + 1, 1, -1) @ Vt + draw.array(d, 2, 5)).round(1)
    return {"X": X, "Xnew": draw.array((d + 1, d), -3, 3), "k": draw.integer(1, d)}


@oracle
def fitted(X, Xnew, k):
    from sklearn.decomposition import PCA

    model = PCA(k, svd_solver="full").fit(X)
    return model.components_, model.transform(Xnew)


def facing(expected, actual):
    """The rows of `expected`, each with the sign that brings it closest to `actual`."""
    return expected * np.where(np.sum(expected * actual, axis=1, keepdims=True) < 0, -1, 1)


@weight(7)
@tags("components", "values")
@given(inputs)
def test_components(student, X, Xnew, k):
    """The components agree with scikit-learn's, up to sign."""
    actual = matrix(student.components(X, k), (k, X.shape[1]))
    assert_close(actual, facing(fitted(X, Xnew, k)[0], actual))


@weight(3)
@tags("components")
@given(inputs)
def test_orthonormal(student, X, Xnew, k):
    """The components have length 1 and are perpendicular."""
    V = matrix(student.components(X, k), (k, X.shape[1]))
    assert_close(V @ V.T, np.eye(k), names=("your V Vᵀ", "expected"))


@weight(10)
@tags("project", "values")
@given(inputs)
def test_projection(student, X, Xnew, k):
    """The coordinates agree with scikit-learn's, up to the sign of each column."""
    actual = matrix(student.project(X, Xnew, k), (len(Xnew), k))
    assert_close(actual, facing(fitted(X, Xnew, k)[1].T, actual.T).T)
