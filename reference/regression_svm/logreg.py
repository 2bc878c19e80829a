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
        ### BEGIN SOLUTION
        # logaddexp(0, t) is log(1 + exp(t)), computed without overflow.
        return np.exp(-np.logaddexp(0, np.negative(Z)))
        ### END SOLUTION

    def computeCost(
        self, theta: np.ndarray, X: np.ndarray, y: np.ndarray, regLambda: float
    ) -> float:
        """Return the sum (not the mean) of the n log losses, plus (λ/2)‖θ‖².

        theta: d weights. θ₀ may be in the penalty or not, as you prefer.
        X: n×d, with its column of ones already in place.
        y: n labels, 0 or 1.
        regLambda: λ. Use this one and this theta, not those stored on self.
        """
        ### BEGIN SOLUTION
        theta, X, y = np.ravel(theta), np.asarray(X), np.ravel(y)
        z = X @ theta
        # −log(h) and −log(1−h), in a form that stays finite when h rounds to 0 or 1.
        losses = y * np.logaddexp(0, -z) + (1 - y) * np.logaddexp(0, z)
        return float(np.sum(losses) + regLambda / 2 * np.sum(theta[1:] ** 2))
        ### END SOLUTION

    def computeGradient(
        self, theta: np.ndarray, X: np.ndarray, y: np.ndarray, regLambda: float
    ) -> np.ndarray:
        """Return the d entries of the cost's gradient, with no penalty on θ₀.

        The arguments are those of computeCost.
        """
        ### BEGIN SOLUTION
        theta, X, y = np.ravel(theta), np.asarray(X), np.ravel(y)
        gradient = X.T @ (self.sigmoid(X @ theta) - y)
        gradient[1:] += regLambda * theta[1:]
        return gradient
        ### END SOLUTION

    def fit(self, X: np.ndarray, y: np.ndarray) -> None:
        """Learn θ from n rows X (without a column of ones: add it) and n labels y, 0 or 1.

        Start from a random θ with mean zero. Step against the gradient at the rate self.alpha
        until ‖θnew − θold‖ ≤ self.epsilon, or self.maxNumIters steps have been taken.
        """
        ### BEGIN SOLUTION
        A = self._with_ones(X)
        theta = np.random.normal(scale=0.01, size=A.shape[1])
        for _ in range(self.maxNumIters):
            step = self.alpha * self.computeGradient(theta, A, y, self.regLambda)
            theta = theta - step
            if np.linalg.norm(step) <= self.epsilon:
                break
        self.theta = theta
        ### END SOLUTION

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return a label for each row of X (add the ones): 1 where h ≥ 0.5, otherwise 0."""
        ### BEGIN SOLUTION
        probability = self.sigmoid(self._with_ones(X) @ self.theta)
        return (probability >= 0.5).astype(int)

    def _with_ones(self, X: np.ndarray) -> np.ndarray:
        return np.column_stack([np.ones(len(X)), np.asarray(X)])
        ### END SOLUTION
