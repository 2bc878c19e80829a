import contextlib
import io
import sys
import unittest
from unittest.mock import patch

from gradescope_utils.autograder_utils.decorators import (
    hide_errors,
    leaderboard,
    number,
    partial_credit,
    tags,
    visibility,
    weight,
)

sys.path.insert(0, "/autograder/submission")
import shop
from shop import OutOfStock, take, total


class TestTotal(unittest.TestCase):
    @weight(2)
    @number("1.1")
    def test_plain(self):
        """Add up two prices"""
        self.assertEqual(total([1.5, 2]), 3.5)

    @weight(1.5)
    @number("1.2")
    @tags("arithmetic")
    @visibility("after_due_date")
    def test_discount(self):
        self.assertAlmostEqual(total([10, 10], discount=0.25), 15)

    @weight(1)
    @hide_errors("Think about an empty basket.")
    def test_empty(self):
        self.assertEqual(total([]), 0)

    def test_without_a_weight(self):
        self.assertIsInstance(total([1.0]), float)

    @partial_credit(4)
    @number("1.3")
    def test_several(self, set_score=None):
        """Four baskets"""
        cases = [([1], 0, 1), ([2], 0.5, 1), ([4], 0.25, 3), ([3, 3], 0, 6)]
        set_score(sum(total(prices, off) == wanted for prices, off, wanted in cases))

    @leaderboard("coins", "asc")
    def test_board(self, set_leaderboard_value=None):
        set_leaderboard_value(shop.count_change(41))


class TestStock(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.stock = {"tea": 1}

    @weight(1)
    def test_b_runs_out(self):
        with self.assertRaises(OutOfStock):
            take(self.stock, "tea")

    @weight(1)
    def test_a_takes_one(self):
        take(self.stock, "tea")
        self.assertDictEqual(self.stock, {"tea": 0})


class TestConsole(unittest.TestCase):
    @weight(1)
    @patch("builtins.input", side_effect=["Ada"])
    def test_patched_input(self, ask):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            shop.greet()
        self.assertEqual(printed.getvalue(), "Hello, Ada!\n")
        ask.assert_called_once_with("Name? ")

    @weight(1)
    def test_assigned_streams(self):
        saved = sys.stdin, sys.stdout
        sys.stdin, sys.stdout = io.StringIO("Bo\n"), io.StringIO()
        try:
            shop.greet()
            printed = sys.stdout.getvalue()
        finally:
            sys.stdin, sys.stdout = saved
        self.assertEqual(printed, "Name? Hello, Bo!\n")
