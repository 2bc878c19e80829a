"""What the SVM experiments share: the student's kernel matrices, and an SVM on top of them."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from grader.checks import matrix, on_copies
from grader.errors import Failure
from grader.experiments.lab import Lab, in_blocks

GLOBAL = {"myPolynomialKernel": "_polyDegree", "myGaussianKernel": "_gaussSigma"}
MAX_STEPS = 200_000  # on a matrix that is no kernel, the solver might never end


def own_kernel(lab: Lab, name: str, setting: float, X1: np.ndarray, X2: np.ndarray) -> np.ndarray:
    module = lab.module("svmKernels.py")
    setattr(module, GLOBAL[name], setting)
    kernel = on_copies(getattr(module, name))
    return in_blocks(lambda B: matrix(kernel(B, X2), (len(B), len(X2))), X1, len(X2))


def fitted_svm(X: np.ndarray, y: np.ndarray, C: float, **kernel: object) -> SVC:
    """By default X is a kernel matrix: the one that SVC would get by calling the kernel itself."""
    model = SVC(C=C, max_iter=MAX_STEPS, **(kernel or {"kernel": "precomputed"}))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        try:
            return model.fit(X, y)
        except ValueError as error:
            raise Failure("svm", f"SVC cannot be fitted with this kernel: {error}") from None
