"""Writes predictions.csv. Run it in a folder that has the two data files."""

import numpy as np
from sklearn.svm import SVC

train, test = (np.loadtxt(file, delimiter=",", skiprows=1) for file in ("train.csv", "test.csv"))
np.savetxt("predictions.csv", SVC().fit(train[:, :2], train[:, 2]).predict(test), fmt="%d")
