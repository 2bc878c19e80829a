"""Generates the experiments' data sets. Run: python make_data.py FOLDER"""

import argparse
from pathlib import Path

import numpy as np
from numpy.random import RandomState  # its streams, unlike default_rng's, never change


def polydata(random: RandomState) -> np.ndarray:
    """Few noisy points on a gentle curve, which a polynomial of degree 8 overfits."""
    x = (np.linspace(0.3, 9.7, 11) + random.uniform(-0.3, 0.3, 11)).round(1)
    y = 3.3 + 0.9 * np.sin(0.6 * x) + 0.08 * x + random.normal(0, 0.22, 11)
    return random.permutation(np.column_stack([x, y.round(2)]))


def exam_scores(random: RandomState) -> np.ndarray:
    """Two classes of unequal size that a line nearly separates."""
    X = random.uniform(30, 100, (100, 2)).round(1)
    return np.column_stack([X, X.sum(axis=1) + random.normal(0, 7, 100) > 121])


def ring(random: RandomState) -> np.ndarray:
    """Class 1 inside a noisy ring of class 0, which no line separates."""
    radius, angle = np.sqrt(random.uniform(0, 1.1, 118)), random.uniform(0, 2 * np.pi, 118)
    X = np.column_stack([radius * np.cos(angle), radius * np.sin(angle)]).round(3)
    return np.column_stack([X, radius + random.normal(0, 0.12, 118) < 0.72])


def outlier(random: RandomState) -> np.ndarray:
    """Two clusters far apart, and in the last row a +1 beside the cluster of −1."""
    low = random.uniform([1.0, 0.8], [4.2, 4.8], (12, 2))
    high = random.uniform([5.8, 5.4], [9.4, 9.4], (12, 2))
    X = np.vstack([low, high, [0.5, 6.2]]).round(1)
    return np.column_stack([X, np.repeat([-1, 1], [12, 13])])


def tuning(random: RandomState) -> np.ndarray:
    """Overlapping classes on very different scales, so that C and σ both matter."""
    plus = random.normal([106, 13.7], [8, 0.45], (59, 2))
    minus = random.normal([92, 12.4], [11, 0.55], (62, 2))
    beyond = random.normal([142, 13.2], [11, 0.6], (9, 2))  # more of −1, on the far side of +1
    X = np.vstack([plus, minus, beyond]).clip([70, 11], [162, 15])
    rows = np.column_stack([X[:, 0].round(), X[:, 1].round(2), np.repeat([1, -1], [59, 71])])
    return random.permutation(rows)


# The seeds are chosen so that each sample shows its lesson clearly.
DATA_SETS = {
    "polydata.dat": (polydata, 19),
    "data1.dat": (exam_scores, 0),
    "data2.dat": (ring, 5),
    "svmData.dat": (outlier, 0),
    "svmTuningData.dat": (tuning, 7),
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Generate the experiments' data sets.")
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    if existing := [name for name in DATA_SETS if (folder / name).exists()]:
        parser.error(f"{folder / existing[0]} exists already. Nothing was written.")
    folder.mkdir(parents=True, exist_ok=True)
    for name, (generate, seed) in DATA_SETS.items():
        np.savetxt(folder / name, generate(RandomState(seed)), fmt="%g", delimiter=",")


if __name__ == "__main__":
    main()
