"""Times the case study against a plain loop of Ridge.fit. Run: python benchmarks/case_study.py"""

import importlib
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from scipy.linalg import LinAlgWarning
from sklearn.linear_model import Ridge
from sklearn.model_selection import ParameterGrid
from threadpoolctl import threadpool_limits

ROOT = Path(__file__).resolve().parent.parent
sys.path[:0] = [str(ROOT / "reference/kernels"), str(ROOT / "student_template/kernels")]
case_study, melbourne = map(importlib.import_module, ["case_study", "melbourne"])


def plain_search(kernel, grid, train, valid) -> dict[frozenset, float]:
    """Ridge.fit at every point of the grid. Even this computes each kernel matrix only once."""
    errors = {}
    for scales in ParameterGrid({name: grid[name] for name in grid if name != "alpha"}):
        K, K_valid = (kernel(x, train[0], **scales) for x in (train[0], valid[0]))
        for alpha in grid["alpha"]:
            predictions = Ridge(alpha).fit(K, train[1]).predict(K_valid)
            point = frozenset({**scales, "alpha": alpha}.items())
            errors[point] = case_study.mae(predictions, valid[1])
    return errors


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def main() -> None:
    warnings.simplefilter("ignore", LinAlgWarning)  # the linear kernel's features have rank 1
    train, valid = melbourne.load("train"), melbourne.load("valid")
    print(f"{'CPU seconds':12}{'Ridge loop':>12}{'ours':>8}   largest difference in valid MAE")
    totals = np.zeros(2)
    for name, grid in melbourne.GRIDS.items():
        kernel = getattr(importlib.import_module(f"{name}_kernel"), f"calc_{name}_kernel")
        plain, plain_seconds = timed(plain_search, kernel, grid, train, valid)
        ours, our_seconds = timed(case_study.search, kernel, grid, train, valid)
        difference = max(abs(plain[frozenset(point.items())] - error) for point, error in ours)
        print(f"{name:12}{plain_seconds:12.1f}{our_seconds:8.1f}   {difference:.0e}")
        totals += plain_seconds, our_seconds
    print(f"{'all':12}{totals[0]:12.1f}{totals[1]:8.1f}   {totals[0] / totals[1]:.1f}× as fast")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
