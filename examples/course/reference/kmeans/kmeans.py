"""k-means clustering."""

import numpy as np


def assign(X, centres):
    """The index of the nearest centre to each row of X.

    >>> assign(np.array([[0.0], [3.0]]), np.array([[4.0], [1.0]])).tolist()
    [1, 0]
    """
    return np.linalg.norm(X[:, np.newaxis] - centres, axis=2).argmin(axis=1)  # SOLUTION


def kmeans(X, k):
    """Start from k different rows of X, drawn at random. Return the centres once they rest."""
    # BEGIN SOLUTION
    centres = X[np.random.choice(len(X), k, replace=False)]
    while True:
        labels = assign(X, centres)
        means = np.array([X[labels == j].mean(axis=0) for j in np.unique(labels)])
        if np.array_equal(means, centres):
            return centres
        centres = means
    # END SOLUTION
