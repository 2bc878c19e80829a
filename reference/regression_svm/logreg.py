"""L2-regularised logistic regression, fitted by gradient descent."""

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
        """Return 1 / (1 + exp(−z)) for each entry of Z."""
        # logaddexp(0, t) is log(1 + exp(t)), computed without overflow.
        return np.exp(-np.logaddexp(0, np.negative(Z)))

    def computeCost(
        self, theta: np.ndarray, X: np.ndarray, y: np.ndarray, regLambda: float
    ) -> float:
        """Return the sum of the log losses plus (λ/2)‖θ‖², with θ₀ left out of the penalty."""
        theta, X, y = np.ravel(theta), np.asarray(X), np.ravel(y)
        z = X @ theta
        # −log(h) and −log(1−h), in a form that stays finite when h rounds to 0 or 1.
        losses = y * np.logaddexp(0, -z) + (1 - y) * np.logaddexp(0, z)
        return float(np.sum(losses) + regLambda / 2 * np.sum(theta[1:] ** 2))

    def computeGradient(
        self, theta: np.ndarray, X: np.ndarray, y: np.ndarray, regLambda: float
    ) -> np.ndarray:
        """Return Xᵀ(h−y) + λθ, with no penalty on θ₀."""
        theta, X, y = np.ravel(theta), np.asarray(X), np.ravel(y)
        gradient = X.T @ (self.sigmoid(X @ theta) - y)
        gradient[1:] += regLambda * theta[1:]
        return gradient

    def fit(self, X: np.ndarray, y: np.ndarray) -> None:
        """Descend from a random θ until a step is at most ε long, or the iterations run out."""
        A = self._with_ones(X)
        theta = np.random.normal(scale=0.01, size=A.shape[1])
        for _ in range(self.maxNumIters):
            step = self.alpha * self.computeGradient(theta, A, y, self.regLambda)
            theta = theta - step
            if np.linalg.norm(step) <= self.epsilon:
                break
        self.theta = theta

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return the label, 0 or 1, of each row of X."""
        probability = self.sigmoid(self._with_ones(X) @ self.theta)
        return (probability >= 0.5).astype(int)

    def _with_ones(self, X: np.ndarray) -> np.ndarray:
        return np.column_stack([np.ones(len(X)), np.asarray(X)])
