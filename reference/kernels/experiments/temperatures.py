"""For staff: the case study, with the submission's kernels. Students write their own searches."""

# mypy: disable-error-code="import-not-found"

from functools import cache
from typing import Any

import numpy as np
from case_study import baseline_errors, study
from melbourne import GRIDS, describe, load, plot_predictions

from grader.checks import matrix, on_copies
from grader.errors import Failure
from grader.experiments.lab import Cell, Lab, experiment, in_blocks


@experiment
def linear(lab: Lab) -> None:
    """Melbourne temperatures: linear kernel."""
    report(lab, "linear")


@experiment
def sqexp(lab: Lab) -> None:
    """Melbourne temperatures: squared-exponential kernel."""
    report(lab, "sqexp")


@experiment
def periodic(lab: Lab) -> None:
    """Melbourne temperatures: periodic kernel."""
    report(lab, "periodic")


@experiment
def comparison(lab: Lab) -> None:
    """The models compared.

    Mean absolute errors in °C. The baseline uses none of the submission's code.
    """
    rows: list[list[Cell]] = []
    for name in GRIDS:
        if isinstance(done := outcome(lab, name), Failure):
            lab.problem(f"{name}: {done}")
        else:
            rows.append([name, describe(done.chosen), *(f"{e:.3f}" for e in done.errors)])
    errors = baseline_errors(load("train", "valid"), load("test"))
    rows.append(["baseline", None, None, *(f"{e:.3f}" for e in errors)])
    lab.table(["model", "chosen", "valid MAE", "train+valid MAE", "test MAE"], rows)


def report(lab: Lab, name: str) -> None:
    if isinstance(done := outcome(lab, name), Failure):
        raise done
    plot_predictions(lab.figure(size=(9, 5)), done.predict, describe(done.chosen))
    rows = [(*settings.values(), error) for settings, error in done.searched]
    lab.table([*done.chosen, "valid MAE"], rows)


@cache
def outcome(lab: Lab, name: str) -> Any:
    """The kernel's Study, or the Failure that ended it. The comparison repeats neither."""

    def kernel(X: np.ndarray, Z: np.ndarray, **scales: float) -> np.ndarray:
        function = on_copies(getattr(lab.module(f"{name}_kernel.py"), f"calc_{name}_kernel"))
        return in_blocks(lambda B: matrix(function(B, Z, **scales), (len(B), len(Z))), X, len(Z))

    try:
        with lab.running():
            return study(kernel, GRIDS[name], load("train"), load("valid"), load("test"))
    except Failure as failure:
        return failure
