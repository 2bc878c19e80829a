"""The case study's data, grids and figure, ready to use. data/README.md credits the data."""

import csv
import math
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

Rows = tuple[np.ndarray, np.ndarray]  # years since 1985 in shape (N, 1), and °C in shape (N,)

COLUMNS = ("years_since_19850101", "temp_deg_C")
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
        days = list(_days(path))
        if not days:
            raise ValueError(f"{path} has no rows under the columns {' and '.join(COLUMNS)}.")
        rows += days
    return np.array([[x] for x, _ in rows]), np.array([y for _, y in rows])


def _days(path: Path) -> Iterator[list[float]]:
    """The numbers in each row, even if a spreadsheet has saved the file in its own way."""
    wanted, header, separator = [_plain(name) for name in COLUMNS], None, ","
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        if header is None:
            separator = max(",;\t", key=line.count)
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        if set(wanted) <= set(map(_plain, cells)):
            header = [_plain(cell) for cell in cells]
        elif header and re.search(r"\d", line):
            row = dict(zip(header, cells, strict=False))
            if re.fullmatch(r"\D+", row.get("date", "")):
                continue  # a word in place of the date, as in a row of totals
            place = f"{path}, line {number}"
            if row.get("date") == "":
                raise ValueError(f"{place} has no date. Give it one, or remove the row.")
            yield [_number(row.get(name, ""), separator, place) for name in wanted]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _number(cell: str, separator: str, place: str) -> float:
    text = cell.replace("−", "-")
    if separator != ",":
        text = text.replace(",", ".")
    try:
        if math.isfinite(float(text)):
            return float(text)
    except ValueError:
        pass
    raise ValueError(f"{place}: {cell!r} is not a number. Write one like -3.5, or remove the row.")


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
