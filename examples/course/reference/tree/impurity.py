"""How mixed a set of labels is."""

import numpy as np


def entropy(y):
    """The entropy of the labels y, in bits."""
    # BEGIN SOLUTION
    shares = np.unique(y, return_counts=True)[1] / len(y)
    return -np.sum(shares * np.log2(shares))
    # END SOLUTION
