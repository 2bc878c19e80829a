import pickle
import unittest
from pathlib import Path

import joblib
import numpy as np
from gradescope_utils.autograder_utils.decorators import leaderboard, number, partial_credit, weight

import train
from nn import layers
from nn.model import Threshold

DATA = Path(__file__).resolve().parent / "data"


def accuracy():
    labels = np.loadtxt("tests/data/labels.csv")
    return float(np.mean(np.loadtxt("/autograder/submission/predictions.csv") == labels))


class Contest(unittest.TestCase):
    @partial_credit(10)
    @number(1)
    def test_accuracy(self, set_score=None):
        """Accuracy on the hidden labels"""
        set_score(10 * accuracy())

    @leaderboard("accuracy")
    def test_leaderboard(self, set_leaderboard_value=None):
        set_leaderboard_value(accuracy())


class Layers(unittest.TestCase):
    @weight(2)
    def test_forward(self):
        with open(DATA / "expected.pkl", "rb") as file:
            expected = pickle.load(file)
        np.testing.assert_array_equal(layers.relu(np.array([-1, 2]))[0], expected["relu"])

    @weight(2)
    def test_backward(self):
        _, cache = layers.relu(np.array([-1.0, 2.0]))
        np.testing.assert_array_equal(layers.relu_backward(np.ones(2), cache), [0, 1])

    @weight(1)
    def test_beside_the_solution(self):
        self.assertIn("def relu", (DATA.parents[1] / "nn" / "layers.py").read_text())


class Saved(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        train.save()

    @weight(1)
    def test_pickle(self):
        with open("model.pkl", "rb") as file:
            model, second = pickle.load(file), pickle.load(file)
        self.assertIsInstance(model, Threshold)
        self.assertEqual((model.predict([0.4, 0.6]).tolist(), second), ([0, 1], "second"))

    @weight(1)
    def test_round_trip(self):
        self.assertEqual(pickle.loads(pickle.dumps(Threshold(3))).cut, 3)

    @weight(1)
    def test_joblib(self):
        self.assertEqual(joblib.load("model.joblib").cut, 0.5)

    @weight(1)
    def test_numpy(self):
        self.assertEqual(np.load("settings.npy", allow_pickle=True).item(), {"cut": 0.5})
        with np.load("weights.npz", allow_pickle=True) as weights:
            self.assertEqual((weights["cut"], weights["notes"].item()), (0.5, {"rows": 4}))
