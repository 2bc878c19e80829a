"""Experiments on logreg.py and mapFeature.py."""

from collections.abc import Callable

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from grader.checks import column, flat, matrix, on_copies, vector
from grader.experiments.lab import Lab, experiment, in_blocks
from grader.experiments.plots import Plane

LAMBDAS = [0.1, 1.0, 10.0, 100.0]
STEPS = 2000


@experiment
def logistic_boundaries(lab: Lab) -> None:
    """Logistic regression at several λ.

    LogisticRegression on the standardised exam scores of data1.dat.
    """
    data = lab.data("data1.dat", columns=3, labels=(0, 1))
    classes = {0: "not admitted (0)", 1: "admitted (1)"}
    plane = Plane(data[:, :2], data[:, 2], classes, ("score in exam 1", "score in exam 2"))
    draw_boundaries(lab, plane, StandardScaler().fit(plane.X).transform)


@experiment
def mapped_boundaries(lab: Lab) -> None:
    """Logistic regression through mapFeature.

    LogisticRegression on the 28 monomials of the two features of data2.dat.
    """

    def mapped(X: np.ndarray, x_as: Callable) -> np.ndarray:
        mapFeature = on_copies(lab.module("mapFeature.py").mapFeature)
        return matrix(mapFeature(x_as(X[:, 0]), x_as(X[:, 1])), (len(X), None))

    def error(x_as: Callable) -> float:
        # In any order of the columns, the monomials of these three points have these sums.
        sums = mapped(np.array([[1.0, 1.0], [2.0, 0.0], [1.0, -1.0]]), x_as).sum(axis=1)
        return abs(sums - [28, 127, 4]).max()

    layout = lab.form(error, x_as=[flat, column])
    data = lab.data("data2.dat", columns=3, labels=(0, 1))
    plane = Plane(data[:, :2], data[:, 2], {0: "class 0", 1: "class 1"})
    draw_boundaries(lab, plane, lambda X: in_blocks(lambda B: mapped(B, **layout), X, width=100))


def draw_boundaries(lab: Lab, plane: Plane, features: Callable) -> None:
    queries = features(np.vstack([plane.X, plane.grid]))
    X, rows = queries[: len(plane.X)], []
    form = descent_form(lab)
    for axes, regLambda in zip(lab.figure(2, 2, (8, 7.5)).flat, LAMBDAS, strict=True):
        with lab.panel(axes, f"λ = {regLambda:g}"):
            predicted = labels(lab, X, plane.y, queries, regLambda, STEPS, **form)
            on_data, on_grid = np.split(predicted, [len(X)])
            plane.draw(axes, on_grid)
            rows.append((regLambda, np.mean(on_data == plane.y).round(3)))
    lab.table(["λ", "training accuracy"], rows)


def labels(
    lab: Lab,
    X: np.ndarray,
    y: np.ndarray,
    queries: np.ndarray,
    regLambda: float,
    steps: int,
    y_as: Callable,
    averages: bool,
) -> np.ndarray:
    # Descent is stable below 2 / curvature. A fit that averages needs n times the rate.
    curvature = (np.linalg.norm(X, 2) ** 2 + len(X)) / 4 + regLambda
    alpha = float(1.5 / curvature * (len(X) if averages else 1))
    settings = {"alpha": alpha, "regLambda": regLambda, "epsilon": 1e-6, "maxNumIters": steps}
    model = lab.module("logreg.py").LogisticRegression(**settings)
    on_copies(model.fit)(X, y_as(y))
    predict = on_copies(model.predict)
    # The cut at 0.5 serves labels, booleans and probabilities alike.
    return in_blocks(lambda B: vector(predict(B), len(B)), queries, X.shape[1]) >= 0.5


def descent_form(lab: Lab) -> dict[str, object]:
    """How fit takes y and scales its steps: only the right guess finds the boundary in time."""
    random = np.random.RandomState(0)
    X, queries = random.normal(0.3, 1, (40, 2)), random.uniform(-3, 3, (400, 2))
    y = (X @ [1, -0.6] + random.normal(0, 0.7, 40) > 1).astype(float)
    right = LogisticRegression(tol=1e-8).fit(X, y).predict(queries)  # its default is λ = 1

    def error(**form: object) -> float:
        return np.mean(labels(lab, X, y, queries, regLambda=1.0, steps=100, **form) != right)

    return lab.form(error, y_as=[column, flat], averages=[False, True])
