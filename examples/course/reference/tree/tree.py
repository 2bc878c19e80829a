"""A decision tree for the labels 0, 1, 2 and so on."""

import numpy as np
from splitting import best_split


class Tree:
    def __init__(self, max_depth):
        self.max_depth = max_depth
        self.left = self.right = None  # the two subtrees, unless this is a leaf

    def fit(self, X, y):
        """Split until a node is pure or max_depth deep. Return self."""
        # BEGIN SOLUTION
        self.label = np.bincount(y).argmax()
        if self.max_depth and np.any(y != self.label):
            self.feature, self.threshold = best_split(X, y)
            below = X[:, self.feature] < self.threshold
            self.left = Tree(self.max_depth - 1).fit(X[below], y[below])
            self.right = Tree(self.max_depth - 1).fit(X[~below], y[~below])
        return self
        # END SOLUTION

    def predict(self, X):
        """For each row, the commonest label in its leaf."""
        # BEGIN SOLUTION
        if self.left is None:
            return np.full(len(X), self.label)
        below = X[:, self.feature] < self.threshold
        return np.where(below, self.left.predict(X), self.right.predict(X))
        # END SOLUTION
