import numpy as np


def components(X, k):
    """Return the k directions of greatest variance in X, as the unit rows of a k×d array."""
    raise NotImplementedError


def project(X, Xnew, k):
    """Return the coordinates of Xnew on the first k components of X, centred on the mean of X."""
    raise NotImplementedError
