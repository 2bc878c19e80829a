"""The squared-exponential kernel. Check your work with: pytest -k sqexp"""

import numpy as np


def calc_sqexp_kernel(
    x_QF: np.ndarray, x_train_NF: np.ndarray | None = None, length_scale: float = 1.0
) -> np.ndarray:
    """Evaluate k(x, z) = exp(−‖x−z‖² / ℓ²) for every pair of a query row and a training row.

    x_QF: Q query rows of F features.
    x_train_NF: N training rows of F features. None stands for x_QF.
    length_scale: ℓ, a positive number.

    Returns an array of shape (Q, N), even when Q or N is 1.
    """
    ### BEGIN SOLUTION
    if x_train_NF is None:
        x_train_NF = x_QF
    # Subtract first: expanding to ‖x‖² − 2x·z + ‖z‖² cancels far from the origin.
    diff_QNF = x_QF[:, np.newaxis, :] - x_train_NF[np.newaxis, :, :]
    sqdist_QN = np.sum(diff_QNF**2, axis=2)
    return np.exp(-sqdist_QN / length_scale**2)
    ### END SOLUTION
