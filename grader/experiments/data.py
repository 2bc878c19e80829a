"""Reads the data files of experiments: comma-separated numbers, with no header."""

import csv
import math
from collections.abc import Collection
from pathlib import Path

import numpy as np

from grader.errors import UsageError


def read_rows(path: Path, columns: int, labels: Collection[int] = ()) -> np.ndarray:
    """The file as a matrix. With `labels`, the last column must hold those and no others."""
    if not path.is_file():
        raise UsageError(f"{path} is missing.")
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    rows = []
    for number, line in enumerate(lines, 1):
        if not line.strip(", \t"):
            continue
        row = _numbers(line)
        if len(row) != columns or not all(map(math.isfinite, row)):
            raise UsageError(
                f"{path}, line {number}: expected {columns} numbers with commas between them "
                f"(UTF-8, no header), but found {line[:80]!r}."
            )
        if labels and row[-1] not in labels:
            raise UsageError(
                f"{path}, line {number}: the label {row[-1]:g} is not one of {sorted(labels)}."
            )
        rows.append(row)
    if not rows:
        raise UsageError(f"{path} has no rows.")
    if absent := set(labels) - {row[-1] for row in rows}:
        raise UsageError(f"{path} has no row with the label {min(absent)}.")
    return np.array(rows)


def _numbers(line: str) -> list[float]:
    try:
        return [float(cell) for cell in next(csv.reader([line.rstrip(", \t")]))]
    except (ValueError, csv.Error):
        return []
