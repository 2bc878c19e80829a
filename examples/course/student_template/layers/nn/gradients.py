import numpy as np


def numerical_gradient(f, x, h=1e-5):
    """The gradient of the number f() with respect to the array x, which f reads."""
    gradient = np.zeros_like(x)
    for index, value in np.ndenumerate(x):
        for sign in (1, -1, 0):
            x[index] = value + sign * h
            gradient[index] += sign * f() / (2 * h)
    return gradient
