"""Where to cut a node."""

import numpy as np
from impurity import entropy


def best_split(X, y):
    """The (feature, threshold) that gains the most information.

    Thresholds lie halfway between neighbouring values. Of equally good cuts, take any.
    """
    # BEGIN SOLUTION
    cuts = []
    for feature, column in enumerate(X.T):
        values = np.unique(column)
        for threshold in (values[:-1] + values[1:]) / 2:
            sides = y[column < threshold], y[column > threshold]
            cuts.append((sum(len(side) * entropy(side) for side in sides), feature, threshold))
    return min(cuts)[1:]
    # END SOLUTION
