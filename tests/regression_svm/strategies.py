"""Inputs for the regression and SVM checks: dense, not square, and away from every default."""

import numpy as np
import oracles

# Logits of the queries that probe the logistic boundary. The nearest decide the check.
LOGITS = np.array([0.05, -0.05, 0.05, -0.05, 0.05, -0.05, 0.6, -0.6, 1.5, -1.5, 4, -4])


def powers_inputs(draw):
    degree = draw.choice(2, 3, 1, 4, 6)
    return {"X": draw.array(draw.integer(2, 9), -2, 3), "degree": degree}


def curve(draw, rows):
    """Well-spread points of a noisy curve on −2..3, in no order, with a mean far from zero."""
    X = draw.shuffled(np.linspace(-1.9, 2.8, rows).round(1) + draw.array(rows, -0.1, 0.1))
    y = 4 + 3 * np.sin(1.3 * X) + 0.5 * X**2
    return X.round(4), (y.round() + draw.array(rows, -1, 1)).round(4)


def fit_inputs(draw):
    degree, regLambda = draw.choice(2, 1, 3, 4), draw.choice(3.0, 0.0, 0.5, 20.0)
    if degree > 2:  # with hardly any penalty, gradient descent would need very many steps
        regLambda = regLambda or 1.5
    X, y = curve(draw, 12)
    queries = draw.shuffled([-1.5, 0.5, 1.5, 2.5]) + draw.array(4, -0.4, 0.4)
    return {"X": X, "y": y, "Xnew": queries.round(4), "degree": degree, "regLambda": regLambda}


def learning_inputs(draw):
    degree, regLambda = draw.choice(2, 3, 1), draw.choice(0.5, 3.0)
    Xtrain, Ytrain = curve(draw, draw.choice(5, 7, 8))
    while abs(Xtrain[0] + Xtrain[1]) < 0.05:  # their squares could not be standardised
        Xtrain, Ytrain = np.roll(Xtrain, 1), np.roll(Ytrain, 1)
    Xtest, Ytest = curve(draw, draw.choice(6, 11, 4))
    data = {"Xtrain": Xtrain, "Ytrain": Ytrain, "Xtest": Xtest, "Ytest": Ytest}
    return {**data, "regLambda": regLambda, "degree": degree}


def sigmoid_inputs(draw):
    rows = draw.integer(2, 6)
    return {"Z": draw.array(draw.choice((rows,), (rows, rows + 1), (rows + 2, 2)), -6, 6)}


def cost_inputs(draw):
    weights = draw.integer(2, 4)
    rows = weights + draw.integer(1, 6)
    # Logits stay within about ±5, so that a tiny ε inside a student's logarithm is harmless.
    theta = draw.array(weights, 0.3, 1.2) * draw.shuffled([1, -1, 1, -1])[:weights]
    X = np.column_stack([np.ones(rows), draw.array((rows, weights - 1), -1.2, 1.2)])
    y = draw.shuffled(np.arange(rows) % 3 == 0).astype(float)
    regLambda = draw.number(*draw.choice((1.5, 4), (0.2, 0.8)))
    return {"theta": theta, "X": X, "y": y, "regLambda": regLambda}


def logistic_inputs(draw):
    """A small, unbalanced problem in which λ matters, and queries on both sides of its boundary.

    Gradient descent converges here whether it sums the gradient or averages it.
    """
    regLambda = draw.choice(3.0, 1.0)
    X = draw.array((20, 2), -1.7, 1.7)
    X = ((X - X.mean(axis=0)) / X.std(axis=0) + draw.choice([0.3, -0.2], [-0.2, 0.3])).round(1)
    score = X @ draw.choice([1, -0.7], [0.6, 1], [-1, 0.5]) + draw.array(20, -0.7, 0.7)
    ones = draw.choice(5, 15)
    y = (np.argsort(np.argsort(score, kind="stable")) >= 20 - ones).astype(float)
    theta = oracles.logistic_weights(X, y, regLambda)
    normal = theta[1:] / (theta[1:] @ theta[1:])
    along = np.array([-theta[2], theta[1]]) / np.hypot(theta[1], theta[2])
    places = np.resize([0, 0, 2, 2, -2, -2], len(LOGITS))
    queries = np.outer(LOGITS - theta[0], normal) + np.outer(places, along)
    return {"X": X, "y": y, "Xnew": queries.round(3), "regLambda": regLambda}


def monomial_inputs(draw):
    rows = draw.integer(2, 7)
    signs = draw.shuffled(np.resize([1, -1, 1], 2 * rows)).reshape(2, rows)
    x1, x2 = draw.array((2, rows), 0.5, 2.5) * signs
    return {"x1": x1, "x2": x2}


def point_sets(draw, radius):
    features = draw.choice(1, 2, 3, 5, 24)
    layout = draw.choice("any", "square", "one row", "repeated rows")
    n1, n2 = draw.integer(1, 6), draw.integer(1, 7)
    sizes = {"square": (n1 + 1, n1 + 1), "one row": (1, n2 + 1), "repeated rows": (n1 + 2, n2 + 1)}
    X1, X2 = (
        draw.array((rows, features), -radius / np.sqrt(features), radius / np.sqrt(features))
        for rows in sizes.get(layout, (n1, n2))
    )
    if layout == "repeated rows":
        X1[-1] = X2[-1] = X1[0]
    return {"X1": X1, "X2": X2}


def sigma(draw):
    return draw.number(*draw.choice((1.4, 3.0), (0.4, 0.8)))


def polynomial_inputs(draw):
    return {"setting": draw.choice(3, 1, 4, 2, 5), **point_sets(draw, radius=2)}


def gaussian_inputs(draw):
    setting = sigma(draw)
    return {"setting": setting, **point_sets(draw, draw.choice(1.5, 1.5, 3.5) * setting)}


def svm_inputs(draw):
    X = draw.array((24, 2), -1.5, 1.5)
    y = np.where(np.argsort(np.argsort(X[:, 0] * X[:, 1], kind="stable")) < 12, -1.0, 1.0)
    return {"X": X, "y": y, "Xnew": draw.array((7, 2), -1.5, 1.5), "setting": draw.choice(3, 2)}


def large_inputs(draw):
    """300 rows on each side, and the rows of the result whose values are checked."""
    X1, X2 = draw.array((2, 300, 3), -1, 1)
    return {"X1": X1, "X2": X2, "rows": draw.shuffled(range(300))[:4], "setting": 3}
