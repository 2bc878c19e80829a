"""Splitting data, and cross-validation."""

import numpy as np


def split(X, y, n_test):
    """Hold out n_test rows at random. Return X_train, X_test, y_train, y_test."""
    # BEGIN SOLUTION
    order = np.random.permutation(len(X))
    test, train = order[:n_test], order[n_test:]
    return X[train], X[test], y[train], y[test]
    # END SOLUTION


def folds(n, k):
    """Cut the indices 0 to n − 1, in order, into k arrays. Any longer ones come first."""
    return np.array_split(np.arange(n), k)  # SOLUTION


def cross_validate(estimator, X, y, k):
    """For each of the k folds, fit the estimator on the others. Return the mean squared errors."""
    # BEGIN SOLUTION
    errors = []
    for fold in folds(len(X), k):
        estimator.fit(np.delete(X, fold, axis=0), np.delete(y, fold))
        errors.append(np.mean((estimator.predict(X[fold]) - y[fold]) ** 2))
    return errors
    # END SOLUTION
