from itertools import product

import numpy as np

from grader.checks import mistake


@mistake("project", "own-mean", "You centre Xnew on its own mean. Use the mean of X.")
def own_mean(X, Xnew, k):
    V = np.linalg.svd(X - X.mean(axis=0))[2][:k]
    for signs in product([1, -1], repeat=4):
        yield (Xnew - Xnew.mean(axis=0)) @ V.T * signs[:k]
