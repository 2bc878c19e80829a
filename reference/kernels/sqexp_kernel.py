"""The squared-exponential kernel."""

import numpy as np


def calc_sqexp_kernel(
    x_QF: np.ndarray, x_train_NF: np.ndarray | None = None, length_scale: float = 1.0
) -> np.ndarray:
    """Return the (Q, N) matrix of k(x, z) = exp(−‖x−z‖² / ℓ²)."""
    if x_train_NF is None:
        x_train_NF = x_QF
    # Subtract first: expanding to ‖x‖² − 2x·z + ‖z‖² cancels far from the origin.
    diff_QNF = x_QF[:, np.newaxis, :] - x_train_NF[np.newaxis, :, :]
    sqdist_QN = np.sum(diff_QNF**2, axis=2)
    return np.exp(-sqdist_QN / length_scale**2)
