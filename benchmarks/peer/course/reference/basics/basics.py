import numpy as np


def standardise(X):
    return (X - X.mean(axis=0)) / X.std(axis=0)


def softmax(Z):
    exponentials = np.exp(Z - Z.max(axis=1, keepdims=True))
    return exponentials / exponentials.sum(axis=1, keepdims=True)


def distances(X, Z):
    return np.linalg.norm(X[:, np.newaxis] - Z, axis=2)


def one_hot(labels, classes):
    return np.eye(classes)[labels]


class Ridge:
    def __init__(self, penalty):
        self.penalty = penalty

    def fit(self, X, y):
        self.weights = np.linalg.solve(X.T @ X + self.penalty * np.eye(X.shape[1]), X.T @ y)
        return self

    def predict(self, X):
        return X @ self.weights
