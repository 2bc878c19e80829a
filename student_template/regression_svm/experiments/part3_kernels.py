"""Experiments on support vector machines and svmKernels.py."""

from collections.abc import Callable

import numpy as np
from sklearn.datasets import load_iris
from sklearn.preprocessing import scale
from svm_tools import fitted_svm, own_kernel

from grader.experiments.lab import Lab, experiment
from grader.experiments.plots import Plane

OUTLIER_CS = [0.01, 1000.0]
IRIS_CS = [0.1, 10.0]
DEGREES = [1, 2, 4]
SIGMAS = [0.2, 1.0, 5.0]


@experiment
def svm_outlier(lab: Lab) -> None:
    """A linear SVM and one outlier.

    scikit-learn's SVC on svmData.dat, at a small and a large C.
    """
    draw_svms(lab, [(f"C = {C:g}", C, "linear") for C in OUTLIER_CS])


@experiment
def svm_custom_kernel(lab: Lab) -> None:
    """Worked example: a custom kernel.

    SVC takes any function of two matrices as its kernel. This one weights the two features
    of svmData.dat by 3 and 2.
    """

    def weighted(X1: np.ndarray, X2: np.ndarray) -> np.ndarray:
        return X1 @ np.diag([3.0, 2.0]) @ X2.T

    draw_svms(lab, [("linear, C = 0.01", 0.01, "linear"), ("diag(3, 2), C = 0.01", 0.01, weighted)])


@experiment
def polynomial_kernel(lab: Lab) -> None:
    """myPolynomialKernel beside the built-in kernel.

    SVC on the first two features of Fisher's iris data, standardised.
    """
    built_in = {d: {"kernel": "poly", "degree": d, "gamma": 1, "coef0": 1} for d in DEGREES}
    compare_on_iris(lab, "myPolynomialKernel", "d", built_in)


@experiment
def gaussian_kernel(lab: Lab) -> None:
    """myGaussianKernel beside the built-in kernel.

    SVC on the first two features of Fisher's iris data, standardised.
    """
    built_in = {sigma: {"kernel": "rbf", "gamma": 0.5 / sigma**2} for sigma in SIGMAS}
    compare_on_iris(lab, "myGaussianKernel", "σ", built_in)


def draw_svms(lab: Lab, models: list[tuple[str, float, str | Callable]]) -> None:
    data = lab.data("svmData.dat", columns=3, labels=(-1, 1))
    plane, rows = Plane(data[:, :2], data[:, 2], {-1: "class −1", 1: "class +1"}, steps=400), []
    for axes, (title, C, kernel) in zip(lab.figure(1, 2, (9, 5)), models, strict=True):
        model = fitted_svm(plane.X, plane.y, C, kernel=kernel)
        axes.set_title(title)
        axes.scatter(
            *plane.X[model.support_].T, 130, "none", ec="black", label="support vector", zorder=3
        )
        plane.draw(axes, model.predict(plane.grid))
        rows.append((title, model.score(plane.X, plane.y), len(model.support_)))
    lab.table(["model", "training accuracy", "support vectors"], rows)


def compare_on_iris(lab: Lab, name: str, symbol: str, built_in: dict[float, dict]) -> None:
    iris = load_iris()
    X, y = scale(iris.data[:, :2]), iris.target
    features = ("sepal length (standardised)", "sepal width (standardised)")
    plane, rows = Plane(X, y, dict(enumerate(iris.target_names)), features, steps=120), []
    panels = lab.figure(len(built_in), 2 * len(IRIS_CS), (11.5, 9))
    for panel_row, (setting, kernel) in zip(panels, built_in.items(), strict=True):
        K, K_grid = (own_kernel(lab, name, setting, points, X) for points in (X, plane.grid))
        for (left, right), C in zip(panel_row.reshape(-1, 2), IRIS_CS, strict=True):
            title = f"{symbol} = {setting:g}, C = {C:g}"
            theirs = fitted_svm(X, y, C, **kernel)
            their_regions = theirs.predict(plane.grid)
            right.set_title(f"built-in: {title}", fontsize="medium")
            plane.draw(right, their_regions)
            with lab.panel(left, f"custom: {title}"):
                own = fitted_svm(K, y, C)
                own_regions = own.predict(K_grid)
                plane.draw(left, own_regions)
                shares = own.score(K, y), theirs.score(X, y), np.mean(own_regions == their_regions)
                rows.append((setting, C, *np.round(shares, 3)))
    header = ["training accuracy, custom", "training accuracy, built-in", "share of plane agreed"]
    lab.table([symbol, "C", *header], rows)
