import numpy as np


def components(X, k):
    """The k directions of greatest variance, as unit rows."""
    return np.linalg.svd(X - X.mean(axis=0), full_matrices=False)[2][:k]


def project(X, Xnew, k):
    """The coordinates of Xnew on the first k components of X."""
    return (Xnew - X.mean(axis=0)) @ components(X, k).T
