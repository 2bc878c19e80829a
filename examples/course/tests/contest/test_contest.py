from pathlib import Path

import numpy as np
from gradescope_utils.autograder_utils.decorators import (
    leaderboard,
    partial_credit,
    visibility,
    weight,
)


def predictions():
    return np.loadtxt("/autograder/submission/predictions.csv", encoding="utf-8-sig")


def accuracy():
    return np.mean(predictions() == np.loadtxt(Path(__file__).with_name("labels.csv")))


@weight(2)
def test_form():
    """There is a 0 or a 1 for each of the 60 test rows."""
    assert predictions().shape == (60,) and set(predictions()) <= {0, 1}


@partial_credit(8)
@visibility("after_published")
def test_accuracy(set_score=None):
    """Accuracy on the test rows."""
    set_score(np.interp(accuracy(), [0.6, 0.85], [0, 8]))


@leaderboard("accuracy")
def test_leaderboard(set_leaderboard_value=None):
    set_leaderboard_value(round(accuracy(), 2))
