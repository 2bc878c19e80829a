import numpy as np


def relu(x):
    return np.maximum(x, 0), x


def relu_backward(upstream, cache):
    return upstream * (cache > 0)
