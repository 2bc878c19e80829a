"""A suite as courses write them for gradescope-utils. We run it unchanged."""

import unittest

import numpy as np
from basics import Ridge, distances, one_hot, softmax, standardise
from gradescope_utils.autograder_utils.decorators import weight
from numpy.testing import assert_allclose

X = np.random.RandomState(0).normal(size=(50, 4))
Y, LABELS = X @ [1, 2, 3, 4], X.argmax(axis=1)


class TestBasics(unittest.TestCase):
    @weight(1)
    def test_standardise_shape(self):
        self.assertEqual(standardise(X).shape, X.shape)

    @weight(1)
    def test_standardise_mean(self):
        assert_allclose(standardise(X).mean(axis=0), 0, atol=1e-9)

    @weight(1)
    def test_standardise_spread(self):
        assert_allclose(standardise(X).std(axis=0), 1)

    @weight(1)
    def test_standardise_by_hand(self):
        assert_allclose(standardise(np.array([[1.0], [3.0]])), [[-1], [1]])

    @weight(1)
    def test_softmax_shape(self):
        self.assertEqual(softmax(X).shape, X.shape)

    @weight(1)
    def test_softmax_sums(self):
        assert_allclose(softmax(X).sum(axis=1), 1)

    @weight(1)
    def test_softmax_shift(self):
        assert_allclose(softmax(X + 1000), softmax(X))

    @weight(1)
    def test_softmax_by_hand(self):
        assert_allclose(softmax(np.log([[1.0, 3.0]])), [[0.25, 0.75]])

    @weight(1)
    def test_distances_shape(self):
        self.assertEqual(distances(X, X[:7]).shape, (50, 7))

    @weight(1)
    def test_distances_symmetric(self):
        assert_allclose(distances(X, X), distances(X, X).T)

    @weight(1)
    def test_distances_diagonal(self):
        assert_allclose(np.diag(distances(X, X)), 0, atol=1e-6)

    @weight(1)
    def test_distances_by_hand(self):
        assert_allclose(distances(np.zeros((1, 2)), np.array([[3.0, 4.0]])), [[5]])

    @weight(1)
    def test_one_hot_shape(self):
        self.assertEqual(one_hot(LABELS, 4).shape, (50, 4))

    @weight(1)
    def test_one_hot_sums(self):
        assert_allclose(one_hot(LABELS, 4).sum(axis=1), 1)

    @weight(1)
    def test_one_hot_inverse(self):
        assert_allclose(one_hot(LABELS, 4).argmax(axis=1), LABELS)

    @weight(1)
    def test_one_hot_by_hand(self):
        assert_allclose(one_hot(np.array([1]), 3), [[0, 1, 0]])

    @weight(1)
    def test_ridge_returns_itself(self):
        self.assertIsInstance(Ridge(1).fit(X, Y), Ridge)

    @weight(1)
    def test_ridge_exact(self):
        assert_allclose(Ridge(0).fit(X, Y).predict(X), Y)

    @weight(1)
    def test_ridge_weights(self):
        assert_allclose(Ridge(0).fit(X, Y).weights, [1, 2, 3, 4])

    @weight(1)
    def test_ridge_shrinks(self):
        self.assertLess(np.linalg.norm(Ridge(1e6).fit(X, Y).weights), 0.01)
