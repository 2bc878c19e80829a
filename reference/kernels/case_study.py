"""The finished case study: ridge regression on kernel features, its search, and the baseline."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh, lapack, solve_triangular

Rows = tuple[np.ndarray, np.ndarray]
Kernel = Callable[..., np.ndarray]
Settings = dict[str, float]
Predictor = Callable[[np.ndarray], np.ndarray]

YEARS_BACK = np.arange(2, 9)
SAME_DAY = 1.5 / 365


@dataclass
class Study:
    searched: list[tuple[Settings, float]]  # each point of the grid, with its validation MAE
    chosen: Settings
    predict: Predictor  # refitted on train+valid
    errors: tuple[float, float, float]  # MAE on valid, on train+valid and on test


def ridge_path(
    features_NM: np.ndarray, y_N: np.ndarray, alphas: Sequence[float]
) -> tuple[np.ndarray, np.ndarray]:
    """The weights (M, A) and intercepts (A,) of `Ridge(alpha)` for A alphas, all at once.

    With C the centred features, the weights solve (CᵀC + αI)w = Cᵀy. Factor CᵀC = LLᵀ and write
    Cᵀy = Lc; then w = L(LᵀL + αI)⁻¹c. Neighbouring days have nearly equal kernel features, so L
    has few columns, and one small eigendecomposition of LᵀL serves every α.
    """
    means_M = features_NM.mean(axis=0)
    C = features_NM - means_M
    gram = C.T @ C
    # Cholesky with pivoting, which stops where only rounding error is left.
    noise = 30 * np.finfo(float).eps * gram.diagonal().max()
    factor, pivots, rank, _ = lapack.dpstrf(gram.T, tol=noise, lower=True, overwrite_a=True)
    L, order = np.tril(factor[:, :rank]), pivots - 1
    c = solve_triangular(L[:rank], ((y_N - y_N.mean()) @ C)[order[:rank]], lower=True)
    values, vectors = eigh(L.T @ L, driver="evd")
    weights_MA = np.empty((len(order), len(alphas)))
    weights_MA[order] = L @ (vectors @ ((c @ vectors)[:, None] / np.add.outer(values, alphas)))
    return weights_MA, y_N.mean() - means_M @ weights_MA


def fit(kernel: Kernel, rows: Rows, alphas: Sequence[float], **scales: float) -> Predictor:
    """A function that predicts one column for each α."""
    x, y = rows
    weights, intercepts = ridge_path(kernel(x, x, **scales), y, alphas)
    return lambda queries: kernel(queries, x, **scales) @ weights + intercepts


def search(
    kernel: Kernel, grid: Mapping[str, Sequence[float]], train: Rows, valid: Rows
) -> list[tuple[Settings, float]]:
    names, searched = [name for name in grid if name != "alpha"], []
    for values in itertools.product(*(grid[name] for name in names)):
        scales = dict(zip(names, map(float, values), strict=True))
        predictions = fit(kernel, train, grid["alpha"], **scales)(valid[0])
        for alpha, column in zip(grid["alpha"], predictions.T, strict=True):
            searched.append(({**scales, "alpha": float(alpha)}, mae(column, valid[1])))
    return searched


def study(
    kernel: Kernel, grid: Mapping[str, Sequence[float]], train: Rows, valid: Rows, test: Rows
) -> Study:
    """Choose by the lowest validation MAE, refit on train+valid, and only then look at test."""
    searched = search(kernel, grid, train, valid)
    chosen, valid_error = min(searched, key=lambda point: point[1])
    both = np.vstack([train[0], valid[0]]), np.append(train[1], valid[1])
    scales = {name: value for name, value in chosen.items() if name != "alpha"}
    refitted = fit(kernel, both, [chosen["alpha"]], **scales)

    def predict(x: np.ndarray) -> np.ndarray:
        return refitted(x)[:, 0]

    errors = valid_error, mae(predict(both[0]), both[1]), mae(predict(test[0]), test[1])
    return Study(searched, chosen, predict, errors)


def baseline(x_Q1: np.ndarray, known: Rows) -> np.ndarray:
    """The median of the same day 2 to 8 years earlier, or NaN where no such day is known."""
    x_N, y_N = known[0].ravel(), known[1]
    predictions = np.full(len(x_Q1), np.nan)
    for row, x in enumerate(x_Q1.ravel()):
        distances = abs(x_N - (x - YEARS_BACK)[:, None])
        nearest = distances.argmin(axis=1)[distances.min(axis=1) <= SAME_DAY]
        if len(nearest):
            predictions[row] = np.median(y_N[nearest])
    return predictions


def baseline_errors(known: Rows, test: Rows) -> list[float]:
    """The MAE on the known rows and on test, over the days that have a prediction."""
    return [float(np.nanmean(abs(baseline(x, known) - y))) for x, y in (known, test)]


def mae(predictions: np.ndarray, y: np.ndarray) -> float:
    return float(np.mean(abs(predictions - y)))
