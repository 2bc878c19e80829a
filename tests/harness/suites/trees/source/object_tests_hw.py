import builtins
import random
import time
import unittest
from unittest import mock

import numpy as np
from gradescope_utils.autograder_utils.decorators import *

import nodes
from trees import *

try:
    import trees
except Exception:
    trees = None


class Majority:
    def fit(self, rows, labels):
        self.label = np.bincount(labels).argmax()
        return self

    def predict(self, rows):
        return np.full(len(rows), self.label)


class Objects(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.tree = Tree([5, 2, 8])

    @weight(2)
    def test_order(self):
        self.assertListEqual(list(self.tree), [2, 5, 8])

    @weight(1)
    def test_depth(self):
        self.assertEqual(self.tree.root.left.value, 2)
        self.assertIsNone(self.tree.root.left.left)

    @weight(1)
    def test_types(self):
        self.assertTrue(type(self.tree) == Tree)
        self.assertTrue(type(self.tree.root) == Node)

    @weight(1)
    def test_helper_on_both_sides(self):
        self.assertIsInstance(self.tree.root, nodes.Node)
        self.assertTrue(type(self.tree.root) == nodes.Node)

    @weight(1)
    def test_own_object(self):
        root = nodes.Node(4)
        self.assertIs(insert(root, 1), root)
        self.assertEqual(root.left.value, 1)

    @weight(1)
    def test_callback(self):
        self.assertEqual(smallest([1, 4, 2, 3], key=lambda value: -value), [4, 3, 2])

    @weight(1)
    def test_estimator(self):
        self.assertAlmostEqual(evaluate(Majority(), np.eye(4), np.array([1, 1, 1, 0])), 0.75)

    @weight(1)
    def test_seeds(self):
        np.random.seed(0)
        random.seed(0)
        drawn, one = sample(2)
        np.testing.assert_allclose([*drawn, one], [0.5488135, 0.71518937, 0.84442185])


class Patches(unittest.TestCase):
    @weight(1)
    def test_name_in_the_module(self):
        with mock.patch("trees.LIMIT", 1):
            self.assertEqual(trees.smallest([3, 1, 2]), [1])

    @weight(1)
    @mock.patch("trees.random.randint", side_effect=[2, 5])
    def test_library_through_the_module(self, randint):
        self.assertEqual(trees.roll(), 7)
        self.assertEqual(randint.call_count, 2)

    @weight(1)
    def test_assigned_print(self):
        lines, real = [], builtins.print
        builtins.print = lambda *values, **_: lines.append(values)
        try:
            trees.show(Tree([2, 1]))
        finally:
            builtins.print = real
        self.assertEqual(lines, [(1, 2)])

    @weight(1)
    def test_assigned_library_function(self):
        self.addCleanup(setattr, random, "randint", random.randint)
        random.randint = lambda low, high: 100
        self.assertEqual(trees.roll(), 200)

    @weight(1)
    def test_cpu_clock_counts_student_code(self):
        start = time.process_time()
        len(trees.Tree(range(900)))
        self.assertGreater(time.process_time() - start, 0.01)

    @weight(1)
    def test_clock_is_real(self):
        self.assertAlmostEqual(trees.stamp(), time.time(), delta=60)
