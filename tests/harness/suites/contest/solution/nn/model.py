import numpy as np

from .layers import relu


class Threshold:
    def __init__(self, cut=0.5):
        self.cut = cut

    def predict(self, x):
        return (relu(np.asarray(x) - self.cut)[0] > 0).astype(int)
