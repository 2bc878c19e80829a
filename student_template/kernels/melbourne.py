"""The case study's data, grids and figure, ready to use. data/README.md credits the data."""

import csv
from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

Rows = tuple[np.ndarray, np.ndarray]  # years since 1985 in shape (N, 1), and °C in shape (N,)

# "alpha" is Ridge's penalty. The other names are parameters of the kernel.
GRIDS = {
    "linear": {"alpha": np.logspace(-5, 5, 11)},
    "sqexp": {"length_scale": np.logspace(-2, 0, 9), "alpha": np.logspace(-2, 3, 5)},
    "periodic": {
        "period": [0.5, 1.0, 1.5, 2.0],
        "length_scale": [0.01, 0.03, 0.09, 0.27],
        "alpha": [1.0, 10.0],
    },
}
# From Okabe and Ito's palette for colour-blind readers.
STYLES = {"train": ("#56B4E9", "o"), "valid": ("#E69F00", "^"), "test": ("#999999", "s")}


def load(*splits: str) -> Rows:
    """The rows of "train", "valid" or "test", or of several together."""
    rows = []
    for split in splits:
        path = Path(__file__).parent / "data" / f"{split}.csv"
        rows += csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines())
    x_N1 = np.array([[float(row["years_since_19850101"])] for row in rows])
    return x_N1, np.array([float(row["temp_deg_C"]) for row in rows])


def describe(settings: dict[str, float]) -> str:
    return ", ".join(f"{name} = {value:.3g}" for name, value in settings.items())


def plot_predictions(axes: Axes, predict: Callable[[np.ndarray], np.ndarray], title: str) -> None:
    """Draw the data and, from −5 to 6 years, `predict`, which maps shape (Q, 1) to shape (Q,)."""
    for split, (colour, marker) in STYLES.items():
        axes.scatter(*load(split), s=6, color=colour, marker=marker, linewidths=0, label=split)
    x_Q1 = np.linspace(-5, 6, 1101).reshape(-1, 1)
    axes.plot(x_Q1, predict(x_Q1), color="black", label="prediction")
    axes.set(title=title, xlim=(-5, 6))
    axes.set(xlabel="years since 1 January 1985", ylabel="daily minimum temperature (°C)")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=4, markerscale=3)
