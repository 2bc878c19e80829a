"""The linear kernel. Check your work with: pytest -k linear"""

import numpy as np


def calc_linear_kernel(x_QF: np.ndarray, x_train_NF: np.ndarray | None = None) -> np.ndarray:
    """Evaluate k(x, z) = x·z for every pair of a query row x and a training row z.

    x_QF: Q query rows of F features.
    x_train_NF: N training rows of F features. None stands for x_QF.

    Returns an array of shape (Q, N), even when Q or N is 1.
    """
    ### BEGIN SOLUTION
    if x_train_NF is None:
        x_train_NF = x_QF
    return x_QF @ x_train_NF.T
    ### END SOLUTION
