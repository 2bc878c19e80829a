"""Known mistakes, as wrong formulas. Only their outputs reach the students' kit."""

import numpy as np

from grader.checks import mistake

LINEAR, SQEXP, PERIODIC = "calc_linear_kernel", "calc_sqexp_kernel", "calc_periodic_kernel"


def differences(X, Z):
    return X[:, np.newaxis] - Z


def sqdist(X, Z):
    return np.sum(differences(X, Z) ** 2, axis=2)


def sine(X, Z, period, pi=np.pi):
    return np.sin(pi * (X - Z.T) / period)


@mistake(LINEAR, "mean-over-features", "Your values match a mean over the features, not a sum.")
def linear_mean(X, Z):
    return X @ Z.T / X.shape[1]


@mistake(LINEAR, "first-feature-only", "Your values use only the first feature of each row.")
def linear_first_feature(X, Z):
    return X[:, :1] @ Z[:, :1].T


@mistake(
    SQEXP,
    "extra-half",
    "Your values match the textbook kernel, which has a ½ in the exponent. This one has none.",
)
def extra_half(X, Z, length_scale):
    return np.exp(-0.5 * sqdist(X, Z) / length_scale**2)


@mistake(SQEXP, "scale-not-squared", "Your values match a length scale that is not squared.")
def scale_not_squared(X, Z, length_scale):
    return np.exp(-sqdist(X, Z) / length_scale)


@mistake(SQEXP, "scale-multiplied", "Your exponent grows with the length scale; it should shrink.")
def scale_multiplied(X, Z, length_scale):
    yield np.exp(-sqdist(X, Z) * length_scale**2)
    yield np.exp(-sqdist(X, Z) * length_scale)


@mistake(SQEXP, "distance-not-squared", "Your values match a distance that is not squared.")
def distance_not_squared(X, Z, length_scale):
    yield np.exp(-np.sqrt(sqdist(X, Z)) / length_scale**2)
    yield np.exp(-np.abs(differences(X, Z)).sum(axis=2) / length_scale**2)


@mistake(SQEXP, "squared-after-sum", "You square after adding up the features; square each first.")
def squared_after_sum(X, Z, length_scale):
    yield np.exp(-(differences(X, Z).sum(axis=2) ** 2) / length_scale**2)
    yield np.exp(-(np.abs(differences(X, Z)).sum(axis=2) ** 2) / length_scale**2)


@mistake(SQEXP, "first-feature-only", "Your values use only the first feature of each row.")
def first_feature(X, Z, length_scale):
    return np.exp(-sqdist(X[:, :1], Z[:, :1]) / length_scale**2)


@mistake(SQEXP, "mean-over-features", "Your distance is a mean over the features, not a sum.")
def mean_over_features(X, Z, length_scale):
    return np.exp(-sqdist(X, Z) / X.shape[1] / length_scale**2)


@mistake(SQEXP, "exponent-sign", "Your values grow with distance: check the exponent's sign.")
def exponent_sign(X, Z, length_scale):
    return np.exp(sqdist(X, Z) / length_scale**2)


@mistake(PERIODIC, "half-missing", "Your values match an exponent without its factor of ½.")
def half_missing(X, Z, length_scale, period):
    return np.exp(-(sine(X, Z, period) ** 2) / length_scale**2)


@mistake(
    PERIODIC,
    "sklearn-convention",
    "Your values match scikit-learn's form, with a 2 in the exponent where the handout has ½.",
)
def sklearn_convention(X, Z, length_scale, period):
    return np.exp(-2 * sine(X, Z, period) ** 2 / length_scale**2)


@mistake(PERIODIC, "sine-not-squared", "Your values match a sine that is not squared.")
def sine_not_squared(X, Z, length_scale, period):
    plain, of_distance = sine(X, Z, period), np.sin(np.pi * np.abs(X - Z.T) / period)
    for values in (plain, -plain, np.abs(plain), of_distance):
        yield np.exp(-0.5 * values / length_scale**2)


@mistake(PERIODIC, "square-inside-sine", "You square inside the sine; square the sine itself.")
def square_inside_sine(X, Z, length_scale, period):
    for angle in ((np.pi * (X - Z.T) / period) ** 2, np.pi * (X - Z.T) ** 2 / period):
        yield np.exp(-0.5 * np.sin(angle) / length_scale**2)


@mistake(PERIODIC, "distance-squared", "Your sine is of the squared distance; use the plain one.")
def distance_squared(X, Z, length_scale, period):
    return np.exp(-0.5 * np.sin(np.pi * (X - Z.T) ** 2 / period) ** 2 / length_scale**2)


@mistake(PERIODIC, "scale-not-squared", "Your values match a length scale that is not squared.")
def periodic_scale_not_squared(X, Z, length_scale, period):
    return np.exp(-0.5 * sine(X, Z, period) ** 2 / length_scale)


@mistake(PERIODIC, "pi-rounded", "Your values match a rounded π. Use np.pi.")
def pi_rounded(X, Z, length_scale, period):
    for pi in (3.14, 3.141, 3.142, 3.1415, 3.1416, 3.14159, 22 / 7):
        yield np.exp(-0.5 * sine(X, Z, period, pi) ** 2 / length_scale**2)


@mistake(
    PERIODIC, "wrong-period", "Your kernel repeats, but not once every period: check the angle."
)
def wrong_period(X, Z, length_scale, period):
    for repeat in (period / 2, period * np.pi, 1 / period, period**2):
        yield np.exp(-0.5 * sine(X, Z, repeat) ** 2 / length_scale**2)


@mistake(PERIODIC, "exponent-sign", "Your values are above 1: check the exponent's sign.")
def periodic_exponent_sign(X, Z, length_scale, period):
    return np.exp(0.5 * sine(X, Z, period) ** 2 / length_scale**2)
