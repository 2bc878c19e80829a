"""The periodic kernel. Check your work with: pytest -k periodic"""

import numpy as np


def calc_periodic_kernel(
    x_QF: np.ndarray,
    x_train_NF: np.ndarray | None = None,
    length_scale: float = 1.0,
    period: float = 1.0,
) -> np.ndarray:
    """Evaluate k(x, z) = exp(−½ sin²(π(x−z)/p) / ℓ²) for every query x and training value z.

    x_QF: Q query rows of one feature, shape (Q, 1).
    x_train_NF: N training rows of one feature, shape (N, 1). None stands for x_QF.
    length_scale: ℓ, a positive number.
    period: p, a positive number.

    Returns an array of shape (Q, N), even when Q or N is 1.
    """
    ### BEGIN SOLUTION
    if x_train_NF is None:
        x_train_NF = x_QF
    # With one feature, a column minus a row gives every pair's difference.
    diff_QN = x_QF - x_train_NF.T
    sine_QN = np.sin(np.pi * diff_QN / period)
    return np.exp(-0.5 * sine_QN**2 / length_scale**2)
    ### END SOLUTION
