"""Logistic regression by gradient descent. Check your work with: pytest -k logreg"""

import numpy as np


class LogisticRegression:
    def __init__(
        self,
        alpha: float = 0.01,
        regLambda: float = 0.01,
        epsilon: float = 0.0001,
        maxNumIters: int = 10000,
    ) -> None:
        self.alpha = alpha
        self.regLambda = regLambda
        self.epsilon = epsilon
        self.maxNumIters = maxNumIters

    def sigmoid(self, Z: np.ndarray) -> np.ndarray:
        """Return 1 / (1 + exp(−z)) for each entry of the vector or matrix Z, in Z's shape."""
        raise NotImplementedError

    def computeCost(
        self, theta: np.ndarray, X: np.ndarray, y: np.ndarray, regLambda: float
    ) -> float:
        """Return the sum (not the mean) of the n log losses, plus (λ/2)‖θ‖².

        theta: d weights. θ₀ may be in the penalty or not, as you prefer.
        X: n×d, with its column of ones already in place.
        y: n labels, 0 or 1.
        regLambda: λ. Use this one and this theta, not those stored on self.
        """
        raise NotImplementedError

    def computeGradient(
        self, theta: np.ndarray, X: np.ndarray, y: np.ndarray, regLambda: float
    ) -> np.ndarray:
        """Return the d entries of the cost's gradient, with no penalty on θ₀.

        The arguments are those of computeCost.
        """
        raise NotImplementedError

    def fit(self, X: np.ndarray, y: np.ndarray) -> None:
        """Learn θ from n rows X (without a column of ones: add it) and n labels y, 0 or 1.

        Start from a random θ with mean zero. Step against the gradient at the rate self.alpha
        until ‖θnew − θold‖ ≤ self.epsilon, or self.maxNumIters steps have been taken.
        """
        raise NotImplementedError

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return a label for each row of X (add the ones): 1 where h ≥ 0.5, otherwise 0."""
        raise NotImplementedError
