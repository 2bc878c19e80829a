"""The cross-validated search for C and σ."""

from collections.abc import Callable
from functools import partial

import numpy as np
from svm_tools import fitted_svm, own_kernel

from grader.experiments.lab import Lab, experiment
from grader.experiments.plots import Plane

VALUES = [0.01, 0.03, 0.06, 0.1, 0.3, 0.6, 1, 3, 6, 10, 30, 60, 100]  # of C, and of σ
FOLDS = 5


@experiment
def svm_tuning(lab: Lab) -> None:
    """The search for C and σ.

    Five-fold cross-validation of an SVM with myGaussianKernel on svmTuningData.dat, unscaled,
    and the best model's decision surface.
    """
    X, y = tuning_data(lab)
    kernel = partial(own_kernel, lab, "myGaussianKernel")
    accuracies = search(lambda sigma: kernel(sigma, X, X), y)
    C, sigma, accuracy = best(accuracies)
    lab.note(f"Best: C = {C:g}, sigma = {sigma:g}, accuracy = {accuracy:.3f}")
    rows = [(VALUES[i], VALUES[j], a.round(3)) for (i, j), a in np.ndenumerate(accuracies)]
    lab.table(["C", "σ", "cross-validated accuracy"], rows)

    left, right = lab.figure(1, 2, (11.5, 5.2), shared=False)
    image = left.imshow(accuracies, cmap="cividis", origin="lower", aspect="auto")
    left.figure.colorbar(image, label="cross-validated accuracy")
    left.plot(VALUES.index(sigma), VALUES.index(C), "k*", markersize=13)
    left.set_xticks(range(len(VALUES)), VALUES, rotation=90)
    left.set_yticks(range(len(VALUES)), VALUES)
    left.set(xlabel="σ", ylabel="C", title=f"best (★): accuracy {accuracy:.3f}")

    plane = Plane(X, y, {-1: "class −1", 1: "class +1"}, steps=150)
    model = fitted_svm(kernel(sigma, X, X), y, C)
    plane.draw(right, model.predict(kernel(sigma, plane.grid, X)))
    right.set_title(f"C = {C:g}, σ = {sigma:g}")


def tuning_data(lab: Lab) -> tuple[np.ndarray, np.ndarray]:
    data = lab.data("svmTuningData.dat", columns=3, labels=(-1, 1))
    return data[:, :2], data[:, 2]


def cross_validated(K: np.ndarray, y: np.ndarray, C: float) -> float:
    """The share of rows that are predicted right when held out. Row i is in fold i mod 5."""
    right = 0
    for fold in range(FOLDS):
        held = np.arange(len(y)) % FOLDS == fold
        model = fitted_svm(K[~held][:, ~held], y[~held], C)
        right += np.sum(model.predict(K[held][:, ~held]) == y[held])
    return right / len(y)


def search(kernel_matrix: Callable[[float], np.ndarray], y: np.ndarray) -> np.ndarray:
    """The accuracies, with a row for each C and a column for each σ."""
    matrices = [kernel_matrix(sigma) for sigma in VALUES]
    return np.array([[cross_validated(K, y, C) for K in matrices] for C in VALUES])


def best(accuracies: np.ndarray) -> tuple[float, float, float]:
    """C, σ and their accuracy. A tie goes to the smaller C, and then to the smaller σ."""
    i, j = np.unravel_index(accuracies.argmax(), accuracies.shape)
    return VALUES[i], VALUES[j], accuracies[i, j]
