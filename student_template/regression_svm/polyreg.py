"""Polynomial regression and its learning curve. Check your work with: pytest -k polyreg"""

import numpy as np


class PolynomialRegression:
    def __init__(self, degree: int = 1, regLambda: float = 1e-8) -> None:
        self.degree = degree
        self.regLambda = regLambda

    def polyfeatures(self, X: np.ndarray, degree: int) -> np.ndarray:
        """Expand the n values in X into their powers 1, 2, …, degree.

        Use the degree that is passed in. Returns an n×degree array, with no constant column.
        """
        raise NotImplementedError

    def fit(self, X: np.ndarray, y: np.ndarray) -> None:
        """Learn θ from n values X and their n targets y.

        Expand X to self.degree, standardise each column, and add a column of ones to get A.
        Then minimise ‖Aθ−y‖² + λ‖θ‖², where λ is self.regLambda and θ₀ is not penalised.
        """
        raise NotImplementedError

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return one prediction for each value in X.

        Standardise with the means and standard deviations of the training data.
        """
        raise NotImplementedError


def learningCurve(
    Xtrain: np.ndarray,
    Ytrain: np.ndarray,
    Xtest: np.ndarray,
    Ytest: np.ndarray,
    regLambda: float,
    degree: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Return errorTrain and errorTest, each with one entry for every training row.

    Entry i is the mean squared error of a model fitted on the first i+1 training rows:
    on those same rows for errorTrain, and on the whole test set for errorTest.
    Entries 0 and 1 may hold anything.
    """
    raise NotImplementedError
