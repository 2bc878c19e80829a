import unittest

import numpy as np
import pandas as pd
from gradescope_utils.autograder_utils.decorators import weight
from models import best_alpha, clean, make_model

X = np.random.default_rng(0).normal(size=(60, 3))
y = X @ [1, 2, 3]
TABLE = pd.DataFrame({"size": [1.0, None, 3.0], "kind": ["a", "b", "c"]})


class TestModels(unittest.TestCase):
    @weight(1)
    def test_missing_rows_go(self):
        self.assertEqual(list(clean(TABLE).index), [0, 2])

    @weight(1)
    def test_kinds_become_columns(self):
        self.assertEqual(list(clean(TABLE).columns), ["size", "kind_a", "kind_c"])

    @weight(1)
    def test_model_fits(self):
        np.testing.assert_allclose(make_model(1e-9).fit(X, y).predict(X), y, atol=1e-6)

    @weight(1)
    def test_model_ignores_units(self):
        small, large = (make_model(5).fit(k * X, y).predict(k * X) for k in (1, 100))
        np.testing.assert_allclose(small, large)

    @weight(1)
    def test_best_alpha(self):
        self.assertEqual(best_alpha(X, y, [100, 0.01, 10]), 0.01)
