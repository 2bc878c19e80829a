"""Each forward pass returns (out, cache). Its backward pass takes dL/dout and that cache."""

import numpy as np


def affine_forward(x, w, b):
    """Map the n×d rows x to x·w + b."""
    return x @ w + b, (x, w)  # SOLUTION


def affine_backward(dout, cache):
    """Return dx, dw, db."""
    # BEGIN SOLUTION
    x, w = cache
    return dout @ w.T, x.T @ dout, dout.sum(axis=0)
    # END SOLUTION


def tanh_forward(x):
    """Apply tanh to each entry."""
    # BEGIN SOLUTION
    out = np.tanh(x)
    return out, out
    # END SOLUTION


def tanh_backward(dout, cache):
    """Return dx."""
    return dout * (1 - cache**2)  # SOLUTION
