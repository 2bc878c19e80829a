"""Feature scaling."""

import numpy as np


def standardise(X: np.ndarray) -> np.ndarray:
    """Shift and scale each column of X to mean 0 and standard deviation 1."""
    return (X - X.mean(axis=0)) / X.std(axis=0)
