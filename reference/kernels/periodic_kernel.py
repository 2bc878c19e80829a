"""The periodic kernel, for inputs with one feature."""

import numpy as np


def calc_periodic_kernel(
    x_QF: np.ndarray,
    x_train_NF: np.ndarray | None = None,
    length_scale: float = 1.0,
    period: float = 1.0,
) -> np.ndarray:
    """Return the (Q, N) matrix of k(x, z) = exp(−½ sin²(π(x−z)/p) / ℓ²)."""
    if x_train_NF is None:
        x_train_NF = x_QF
    # With one feature, a column minus a row gives every pair's difference.
    diff_QN = x_QF - x_train_NF.T
    sine_QN = np.sin(np.pi * diff_QN / period)
    return np.exp(-0.5 * sine_QN**2 / length_scale**2)
