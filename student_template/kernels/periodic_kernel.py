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
    raise NotImplementedError
