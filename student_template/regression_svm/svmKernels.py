"""Kernels for scikit-learn's SVC. Check your work with: pytest -k svmKernels"""

import numpy as np

# SVC gives a kernel no parameters, so read these globals at each call.
_polyDegree = 2
_gaussSigma = 1


def myPolynomialKernel(X1: np.ndarray, X2: np.ndarray) -> np.ndarray:
    """Evaluate (v·w + 1)^d for each row v of X1 and w of X2, where d is _polyDegree.

    Returns an array of shape (len(X1), len(X2)).
    """
    raise NotImplementedError


def myGaussianKernel(X1: np.ndarray, X2: np.ndarray) -> np.ndarray:
    """Evaluate exp(−‖v−w‖² / 2σ²) for each row v of X1 and w of X2, where σ is _gaussSigma.

    Compute the distances yourself, with NumPy. Calling SciPy or sklearn.metrics.pairwise
    forfeits this task.

    Returns an array of shape (len(X1), len(X2)).
    """
    raise NotImplementedError
