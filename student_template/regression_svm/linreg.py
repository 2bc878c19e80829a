"""A worked example to build on: linear regression in closed form, with no penalty.

See it at work with: python run_experiments.py linear_fit
"""

import numpy as np


class LinearRegression:
    def fit(self, X: np.ndarray, y: np.ndarray) -> None:
        """Find the θ that minimises ‖Aθ−y‖², where A is X after a column of ones.

        The gradient 2Aᵀ(Aθ−y) is zero where AᵀAθ = Aᵀy: the normal equations.
        """
        A = np.column_stack([np.ones(len(X)), X])
        # pinv, unlike inv, still gives an answer when A has fewer rows than columns.
        self.theta = np.linalg.pinv(A.T @ A) @ A.T @ y

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return one prediction for each row of X."""
        return np.column_stack([np.ones(len(X)), X]) @ self.theta
