"""Experiments on polyreg.py."""

from collections.abc import Callable
from functools import partial

import numpy as np
from linreg import LinearRegression

from grader.checks import column, flat, on_copies, vector
from grader.errors import Failure, Raised
from grader.experiments.lab import Lab, experiment
from grader.experiments.plots import BLUE, ORANGE, legend_below

CURVES = [(1, 0.0), (4, 0.0), (8, 0.0), (8, 0.1), (8, 1.0), (8, 100.0)]  # degree and λ
TINY_LAMBDA = 1e-12
LOWEST_ERROR, HIGHEST_ERROR = 1e-4, 1e4  # the ends of the log axis

# X and y may be 1-D or columns. This small problem shows which the code was written for.
LAYOUTS = {"x_as": [flat, column], "y_as": [flat, column]}
TRIAL_X, TRIAL_Y = np.array([-1.5, 2.5, 0.5, -0.5, 1.5]), np.array([2.0, 9.0, 5.0, 1.0, 8.0])
TRIAL_FIT = np.polyval(np.polyfit(TRIAL_X, TRIAL_Y, 2), TRIAL_X)


@experiment
def linear_fit(lab: Lab) -> None:
    """Worked example: a straight line.

    The closed-form regression of linreg.py, on polydata.dat.
    """

    def line(x: np.ndarray, y: np.ndarray, queries: np.ndarray) -> np.ndarray:
        model = LinearRegression()
        model.fit(x, y)
        return model.predict(queries)

    draw_fit(lab, line, "straight line")


@experiment
def polynomial_fit(lab: Lab) -> None:
    """A polynomial of degree 8, with no penalty.

    PolynomialRegression on polydata.dat.
    """

    def error(**layout: Callable) -> float:
        fit = predictions(lab, TRIAL_X, TRIAL_Y, TRIAL_X, degree=2, regLambda=0.0, **layout)
        return abs(fit - TRIAL_FIT).max()

    layout = lab.form(error, **LAYOUTS)
    draw_fit(lab, partial(predictions, lab, degree=8, regLambda=0.0, **layout), "degree 8, λ = 0")


@experiment
def learning_curves(lab: Lab) -> None:
    """Learning curves.

    learningCurve on polydata.dat, averaged over leaving out each row in turn. Errors beyond
    the ends of the axis are drawn at its ends; the table has their values.
    """

    def error(**layout: Callable) -> float:
        data = TRIAL_X, TRIAL_Y, TRIAL_X, TRIAL_Y
        last = errors(lab, *data, degree=2, regLambda=TINY_LAMBDA, **layout)[:, -1]
        return abs(last - np.var(TRIAL_FIT - TRIAL_Y)).max()

    layout = lab.form(error, **LAYOUTS)
    x, y = lab.data("polydata.dat", columns=2).T
    sizes, rows = np.arange(3, len(x)), []
    for axes, (degree, regLambda) in zip(lab.figure(2, 3, (10, 6.5)).flat, CURVES, strict=True):
        axes.set(xlabel="training rows", ylabel="mean squared error", yscale="log")
        axes.set(ylim=(LOWEST_ERROR / 2, HIGHEST_ERROR * 2), xticks=sizes)
        axes.label_outer()
        axes.grid(color="0.9")
        with lab.panel(axes, f"degree {degree}, λ = {regLambda:g}"):
            curves = leave_one_out(lab, x, y, degree=degree, regLambda=regLambda, **layout)
            rows += [(degree, regLambda, *row) for row in zip(sizes, *curves, strict=True)]
            train, test = curves.clip(LOWEST_ERROR, HIGHEST_ERROR)
            axes.plot(sizes, train, "o-", color=BLUE, label="training error")
            axes.plot(sizes, test, "^--", color=ORANGE, label="test error")
            legend_below(axes)
    lab.table(["degree", "λ", "training rows", "training error", "test error"], rows)


def draw_fit(lab: Lab, fit_and_predict: Callable, name: str) -> None:
    x, y = lab.data("polydata.dat", columns=2).T
    between = np.linspace(x.min(), x.max(), 300)
    on_data, curve = np.split(fit_and_predict(x, y, np.append(x, between)), [len(x)])
    axes = lab.figure()
    axes.plot(between, curve, color=BLUE, label=name)
    axes.plot(x, y, "o", color=ORANGE, markeredgecolor="black", label="data")
    axes.set(xlabel="$x$", ylabel="$y$")
    legend_below(axes)
    lab.table(["model", "training error"], [(name, np.mean((on_data - y) ** 2))])


def predictions(
    lab: Lab,
    x: np.ndarray,
    y: np.ndarray,
    queries: np.ndarray,
    x_as: Callable,
    y_as: Callable,
    **settings: float,
) -> np.ndarray:
    model = lab.module("polyreg.py").PolynomialRegression(**settings)
    on_copies(model.fit)(x_as(x), y_as(y))
    return vector(on_copies(model.predict)(x_as(queries)), len(queries))


def errors(
    lab: Lab,
    x: np.ndarray,
    y: np.ndarray,
    x_test: np.ndarray,
    y_test: np.ndarray,
    x_as: Callable,
    y_as: Callable,
    **settings: float,
) -> np.ndarray:
    """errorTrain and errorTest as two rows, from three training rows on."""
    data = x_as(x), y_as(y), x_as(x_test), y_as(y_test)
    with lab.running():
        result = on_copies(lab.module("polyreg.py").learningCurve)(*data, **settings)
    if not (isinstance(result, tuple | list) or np.ndim(result)) or len(result) != 2:
        raise Failure("shape", "learningCurve must return two arrays: errorTrain, errorTest.")
    return np.array([vector(part, len(x), ignore_first=2)[2:] for part in result])


def leave_one_out(
    lab: Lab, x: np.ndarray, y: np.ndarray, regLambda: float, **settings: object
) -> np.ndarray:
    curves = []
    for row in range(len(x)):
        # The test row goes in twice: the error is the same, and no array collapses to a number.
        data = np.delete(x, row), np.delete(y, row), x[[row, row]], y[[row, row]]
        try:
            curves.append(errors(lab, *data, regLambda=regLambda, **settings))
        except Raised as failure:
            if regLambda or failure.name != "LinAlgError":
                raise
            lab.note(f"Where λ = 0 left a singular matrix, λ = {TINY_LAMBDA:g} was used.")
            curves.append(errors(lab, *data, regLambda=TINY_LAMBDA, **settings))
    return np.mean(curves, axis=0)
