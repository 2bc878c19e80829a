"""Feature scaling. Check your work with: pytest"""

import numpy as np


def standardise(X: np.ndarray) -> np.ndarray:
    """Shift and scale each column of the n×d array X to mean 0 and standard deviation 1.

    The variance divides by n. Returns an n×d array.
    """
    raise NotImplementedError
