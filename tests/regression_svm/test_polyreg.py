"""The graded checks of polyreg.py."""

from functools import partial

import drawings
import numpy as np
import oracles
from gradescope_utils.autograder_utils.decorators import tags, weight
from strategies import fit_inputs, learning_inputs, powers_inputs

from grader.checks import (
    accept,
    assert_close,
    column,
    flat,
    given,
    matrix,
    numbers,
    on_copies,
    picture,
    vector,
)

LAYOUTS = {"x_as": [flat, column], "y_as": [flat, column]}
FIT_ERROR = 0.01  # gradient descent may stop this far from the optimum's predictions


def powers(student, X, degree):
    # The constructor gets another degree, to tell the argument from the attribute.
    result = on_copies(student.PolynomialRegression(degree=degree + 2).polyfeatures)(X, degree)
    return column(numbers(result)) if degree == 1 and numbers(result).ndim == 1 else result


@weight(3)
@tags("polyfeatures", "values")
@given(powers_inputs)
@accept(x_as=[flat, column])
def test_powers(student, X, degree, x_as):
    """The columns are the powers 1 to degree."""
    assert_close(powers(student, x_as(X), degree), oracles.powers(X, degree))


@weight(1)
@tags("polyfeatures")
@given(powers_inputs)
@accept(x_as=[flat, column])
def test_powers_shape(student, X, degree, x_as):
    """The result has n rows and degree columns."""
    matrix(powers(student, x_as(X), degree), (len(X), degree))


@weight(1)
@tags("polyfeatures")
@given(powers_inputs)
@accept(x_as=[flat, column])
def test_powers_rows(student, X, degree, x_as):
    """Each row depends only on its own value."""
    few = matrix(powers(student, x_as(X), degree), (len(X), None))
    more = matrix(powers(student, x_as(np.append(X, 4.0)), degree), (len(X) + 1, None))
    assert_close(more[:-1], few, names=("with one more value", "before"))


def fitted(student, X, y, degree, regLambda, x_as, y_as, earlier=None):
    model = student.PolynomialRegression(degree=degree, regLambda=regLambda)
    if earlier:
        on_copies(model.fit)(x_as(earlier[0]), y_as(earlier[1]))
    on_copies(model.fit)(x_as(X), y_as(y))
    return lambda queries: on_copies(model.predict)(x_as(queries))


@weight(8)
@tags("PolynomialRegression", "values")
@given(fit_inputs, examples=16)
@accept(**LAYOUTS, ddof=[0, 1])
def test_predictions(student, X, y, Xnew, degree, regLambda, ddof, **layout):
    """Predictions agree with scikit-learn's Ridge on standardised powers."""
    predict = fitted(student, X, y, degree, regLambda, **layout)
    expected = oracles.ridge_predictions(X, y, Xnew, degree, regLambda, ddof)
    right_curve = oracles.ridge_predictions(X, y, drawings.GRID, degree, regLambda, ddof)
    picture(partial(drawings.curves, X=X, y=y, predict=predict, right_curve=right_curve))
    assert_close(predict(Xnew), expected, atol=FIT_ERROR)


@weight(1)
@tags("PolynomialRegression")
@given(fit_inputs, examples=4)
@accept(**LAYOUTS)
def test_exact_polynomial(student, X, y, Xnew, degree, regLambda, **layout):
    """Without a penalty, points on a parabola are fitted exactly."""
    predict = fitted(student, X, 2 - X + 0.5 * X**2, 2, 0.0, **layout)
    assert_close(predict(X), 2 - X + 0.5 * X**2, atol=FIT_ERROR)


@weight(2)
@tags("PolynomialRegression")
@given(fit_inputs, examples=4)
@accept(**LAYOUTS)
def test_queries_independent(student, X, y, Xnew, degree, regLambda, **layout):
    """A prediction does not depend on the other points that are predicted with it."""
    predict = fitted(student, X, y, degree, regLambda, **layout)
    together = vector(predict(Xnew), len(Xnew))
    assert_close(vector(predict(Xnew[:3]), 3), together[:3], names=("three alone", "with all"))


@weight(1)
@tags("PolynomialRegression")
@given(fit_inputs, examples=4)
@accept(**LAYOUTS)
def test_second_fit(student, X, y, Xnew, degree, regLambda, **layout):
    """A model that was fitted to other rows before predicts as a fresh one does."""
    settings = {"degree": degree, "regLambda": regLambda + 2, **layout}
    fresh = fitted(student, X, y, **settings)(Xnew)
    reused = fitted(student, X, y, earlier=(0.5 * X[:8] + 1, y[:8] - 3), **settings)(Xnew)
    reused, fresh = vector(reused, len(Xnew)), vector(fresh, len(Xnew))
    assert_close(reused, fresh, atol=2 * FIT_ERROR, names=("fitted twice", "fresh"))


def learning_curve(student, Xtrain, Ytrain, Xtest, Ytest, x_as, y_as, **model):
    """errorTrain and errorTest as two rows. Entries 0 and 1 are free, and are shown as zeros."""
    data = x_as(Xtrain), y_as(Ytrain), x_as(Xtest), y_as(Ytest)
    result = on_copies(student.learningCurve)(*data, **model)
    is_pair = isinstance(result, tuple | list) or np.ndim(result) > 0
    assert is_pair and len(result) == 2, "Return two arrays: errorTrain, errorTest."
    return np.array([vector(errors, len(Xtrain), ignore_first=2) for errors in result])


def own_model(student, X, y, Xtest, **model_and_layout):
    predict = fitted(student, X, y, **model_and_layout)
    return [vector(predict(points), len(points)) for points in (X, Xtest)]


def right_model(student, X, y, Xtest, degree, regLambda, ddof, **layout):
    both = oracles.ridge_predictions(X, y, np.append(X, Xtest), degree, regLambda, ddof)
    return both[: len(X)], both[len(X) :]


@weight(5)
@tags("learningCurve", "values")
@given(learning_inputs, examples=6)
@accept(model=[partial(right_model, ddof=0), partial(right_model, ddof=1), own_model], **LAYOUTS)
def test_learning_curve(student, Xtrain, Ytrain, Xtest, Ytest, model, **settings):
    """Entry i is the mean squared error of your model, fitted on the first i+1 rows.

    The rows below are errorTrain and errorTest; entries 0 and 1 are not checked.
    """
    expected = np.zeros((2, len(Xtrain)))
    for rows in range(3, len(Xtrain) + 1):
        X, y = Xtrain[:rows], Ytrain[:rows]
        pairs = zip(model(student, X, y, Xtest, **settings), [y, Ytest], strict=True)
        expected[:, rows - 1] = [np.average(np.square(np.subtract(*pair))) for pair in pairs]
    errors = learning_curve(student, Xtrain, Ytrain, Xtest, Ytest, **settings)
    # A prediction that is off by δ moves a squared error e² by 2eδ, which is below δ(1 + e²).
    assert_close(errors, expected, rtol=FIT_ERROR, atol=FIT_ERROR)


@weight(1)
@tags("learningCurve")
@given(learning_inputs, examples=2)
@accept(**LAYOUTS)
def test_learning_curve_shape(student, **inputs):
    """There is one error, never negative, for each training row."""
    assert (learning_curve(student, **inputs) >= 0).all(), "A squared error cannot be negative."


@weight(2)
@tags("learningCurve")
@given(learning_inputs, examples=2)
@accept(**LAYOUTS)
def test_learning_curve_meets(student, Xtrain, Ytrain, Xtest, Ytest, **settings):
    """When the test set is the training set, the two curves end at the same error."""
    train, test = learning_curve(student, Xtrain, Ytrain, Xtrain, Ytrain, **settings)
    assert train[-1] > 0, "The last training error is zero, although the data are noisy."
    assert_close(test[-1], train[-1], rtol=FIT_ERROR, names=("errorTest[-1]", "errorTrain[-1]"))
