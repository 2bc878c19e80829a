"""What students are shown when a fit is wrong. Nothing here decides a mark."""

import numpy as np

from grader.checks import numbers

GRID = np.linspace(-2, 3, 31)  # the range of the polynomial's data
RIGHT = {"color": "black", "linestyle": "--", "label": "expected"}
YOURS = "tab:red"


def curves(axes, X, y, predict, right_curve):
    axes.scatter(X, y, color="grey", label="training data")
    axes.plot(GRID, right_curve, **RIGHT)
    axes.plot(GRID, numbers(predict(GRID)).ravel(), color=YOURS, label="yours")
    axes.set(xlabel="x", ylabel="y", title="The fitted curve")
    axes.legend()


def boundaries(axes, X, y, predict, theta):
    across, up = np.meshgrid(*np.linspace(X.min(axis=0) - 1, X.max(axis=0) + 1, 120).T)
    points = np.column_stack([across.ravel(), up.ravel()])
    is_one = numbers(predict(points)).reshape(across.shape) >= 0.5
    axes.contourf(across, up, is_one, levels=[0.5, 1.5], colors=YOURS, alpha=0.25)
    axes.fill([], [], color=YOURS, alpha=0.25, label="yours predicts 1")
    logits = theta[0] + theta[1] * across + theta[2] * up
    axes.contour(across, up, logits, levels=[0], colors="black", linestyles="--")
    axes.plot([], [], **RIGHT)
    axes.scatter(*X[y == 1].T, color="black", marker="+", label="y = 1")
    axes.scatter(*X[y == 0].T, color="grey", label="y = 0")
    axes.set(xlabel="first feature", ylabel="second feature", title="The decision boundary")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
