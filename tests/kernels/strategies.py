"""Inputs for the kernel checks.

Points lie within a few length scales of each other, so that the results stay away from 0 and 1,
where formulas cannot be told apart. No parameter is near its default.
"""

import numpy as np


def point_sets(draw, features, radius):
    layout = draw.choice("any", "square", "one query", "one training row", "repeated rows")
    Q, N = draw.integer(1, 6), draw.integer(1, 7)
    Q, N = {
        "square": (Q + 1, Q + 1),
        "one query": (1, N + 1),
        "one training row": (Q + 1, 1),
        "repeated rows": (Q + 2, N + 1),
    }.get(layout, (Q, N))
    centre = draw.choice(0, 3, -7)
    X = draw.array((Q, features), centre - radius, centre + radius)
    Z = draw.array((N, features), centre - radius, centre + radius)
    if layout == "repeated rows":
        X[-1] = Z[-1] = X[0]
    return {"X": X, "Z": Z}


def feature_count(draw):
    return draw.choice(1, 2, 3, 5, 24)


def scale(draw):
    return draw.number(*draw.choice((1.4, 3.0), (0.4, 0.8)))


def linear_inputs(draw):
    return point_sets(draw, feature_count(draw), radius=3)


def sqexp_inputs(draw):
    features, length_scale = feature_count(draw), scale(draw)
    radius = draw.choice(1.2, 1.2, 2.5) * length_scale / np.sqrt(features)
    return {**point_sets(draw, features, radius), "length_scale": length_scale}


def periodic_inputs(draw):
    length_scale = scale(draw)
    period = draw.number(*draw.choice((2.5, 5.0), (0.3, 0.9), (1.2, 2.4)))
    return {**point_sets(draw, 1, radius=3), "length_scale": length_scale, "period": period}


def many_points(draw, features):
    """300 rows on each side, and the rows of the result whose values are checked."""
    X, Z = draw.array((2, 300, features), -2, 2)
    return {"X": X, "Z": Z, "rows": draw.shuffled(range(300))[:4]}


def large_linear_inputs(draw):
    return many_points(draw, 3)


def large_sqexp_inputs(draw):
    return {**many_points(draw, 3), "length_scale": draw.number(1.4, 3)}


def large_periodic_inputs(draw):
    return {**many_points(draw, 1), "length_scale": scale(draw), "period": draw.number(1.2, 2.4)}
