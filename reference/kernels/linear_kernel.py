"""The linear kernel."""

import numpy as np


def calc_linear_kernel(x_QF: np.ndarray, x_train_NF: np.ndarray | None = None) -> np.ndarray:
    """Return the (Q, N) matrix of k(x, z) = x·z."""
    if x_train_NF is None:
        x_train_NF = x_QF
    return x_QF @ x_train_NF.T
