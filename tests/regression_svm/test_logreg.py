"""The graded checks of logreg.py."""

from functools import partial

import drawings
import numpy as np
import oracles
from gradescope_utils.autograder_utils.decorators import tags, weight
from strategies import LOGITS, cost_inputs, logistic_inputs, sigmoid_inputs

from grader.checks import (
    accept,
    assert_close,
    column,
    column_matrix,
    flat,
    given,
    matrix,
    on_copies,
    picture,
    remark,
    scalar,
    vector,
)

VECTORS = [flat, column, column_matrix]
SIGMOID_LAYOUTS = {"vector_as": VECTORS, "matrix_as": [np.asarray, np.asmatrix]}
COST_LAYOUTS = {"x_as": [np.asarray, np.asmatrix], "theta_as": VECTORS, "y_as": VECTORS}
CONSTRUCTOR_LAMBDA = 7.0  # never the one that is passed to the method
DESCENT = {"alpha": 0.15, "epsilon": 1e-7, "maxNumIters": 2000}


def sigmoid(student, Z, vector_as, matrix_as):
    laid_out = vector_as(Z) if Z.ndim == 1 else matrix_as(Z)
    return on_copies(student.LogisticRegression().sigmoid)(laid_out)


@weight(2)
@tags("sigmoid", "values")
@given(sigmoid_inputs)
@accept(**SIGMOID_LAYOUTS)
def test_sigmoid(student, Z, **layout):
    """The values agree with SciPy's, on vectors and on matrices."""
    assert_close(sigmoid(student, Z, **layout), oracles.sigmoid(Z))


@weight(1)
@tags("sigmoid")
@given(sigmoid_inputs)
@accept(**SIGMOID_LAYOUTS)
def test_sigmoid_mirrored(student, Z, **layout):
    """The result has the input's shape, and σ(z) + σ(−z) is 1."""
    there, back = (matrix(sigmoid(student, points, **layout), Z.shape) for points in (Z, -Z))
    assert_close(there + back, np.ones(Z.shape), names=("your sum", "expected"))


def evaluate(student, task, theta, X, y, regLambda, theta_as, x_as, y_as):
    model = student.LogisticRegression(regLambda=CONSTRUCTOR_LAMBDA)
    return on_copies(getattr(model, task))(theta_as(theta), x_as(X), y_as(y), regLambda)


@weight(6)
@tags("computeCost", "values")
@given(cost_inputs)
@accept(**COST_LAYOUTS, first_penalised=[1, 0])
def test_cost(student, task, theta, X, y, regLambda, first_penalised, **layout):
    """The cost agrees with scikit-learn's summed log loss, plus the penalty."""
    cost = evaluate(student, task, theta, X, y, regLambda, **layout)
    # An ε of 1e-6 inside the logarithms moves the cost by less than 1e-4 of itself.
    assert_close(cost, oracles.cost(theta, X, y, regLambda, first_penalised), rtol=1e-4)


@weight(6)
@tags("computeGradient", "values")
@given(cost_inputs)
@accept(**COST_LAYOUTS)
def test_gradient(student, task, theta, X, y, regLambda, **layout):
    """The gradient agrees with a finite difference of the right cost."""
    gradient = evaluate(student, task, theta, X, y, regLambda, **layout)
    assert_close(gradient, oracles.gradient(theta, X, y, regLambda), atol=1e-5)


def value_of(student, task, theta, *arguments, **layout):
    result = evaluate(student, task, theta, *arguments, **layout)
    return scalar(result) if task == "computeCost" else vector(result, len(theta))


@weight(1)
@tags("computeCost", "computeGradient")
@given(cost_inputs)
@accept(**COST_LAYOUTS)
def test_row_order(student, task, theta, X, y, regLambda, **layout):
    """The result has the right shape, and the order of the rows does not matter."""
    before = value_of(student, task, theta, X, y, regLambda, **layout)
    reordered = value_of(student, task, theta, X[::-1], y[::-1], regLambda, **layout)
    assert_close(reordered, before, names=("reordered", "before"))


@weight(2)
@tags("computeCost")
@given(cost_inputs)
@accept(**COST_LAYOUTS)
def test_cost_mirrored(student, task, theta, X, y, regLambda, **layout):
    """The cost is positive, and the same when the labels are swapped and θ is negated."""
    cost = value_of(student, task, theta, X, y, regLambda, **layout)
    assert cost > 0, f"Your cost is {cost:.6g}, but every log loss is positive."
    mirrored = value_of(student, task, -theta, X, 1 - y, regLambda, **layout)
    assert_close(mirrored, cost, rtol=1e-4, names=("second call", "first call"))


@weight(2)
@tags("computeGradient")
@given(cost_inputs)
@accept(**COST_LAYOUTS)
def test_gradient_mirrored(student, task, theta, X, y, regLambda, **layout):
    """The gradient changes sign when the labels are swapped and θ is negated."""
    gradient = value_of(student, task, theta, X, y, regLambda, **layout)
    mirrored = value_of(student, task, -theta, X, 1 - y, regLambda, **layout)
    assert_close(-mirrored, gradient, atol=1e-5, names=("second call, negated", "first call"))


def fitted(student, X, y, y_as, earlier=None, **settings):
    model = student.LogisticRegression(**settings)
    if earlier:
        on_copies(model.fit)(earlier[0], y_as(earlier[1]))
    np.random.seed(0)  # so that two fits start from the same θ
    on_copies(model.fit)(X, y_as(y))
    return model


def predicted_labels(student, X, y, Xnew, y_as, **settings):
    return labels_of(fitted(student, X, y, y_as, **settings), Xnew)


def labels_of(model, Xnew):
    predictions = vector(on_copies(model.predict)(Xnew), len(Xnew))
    are_probabilities = (predictions > 0) & (predictions < 1)
    if are_probabilities.any():
        remark("predict returns probabilities. They were cut at 0.5; the handout asks for 0 or 1.")
    return np.where(are_probabilities, predictions >= 0.5, predictions)


@weight(9)
@tags("LogisticRegression", "values")
@given(logistic_inputs, examples=6)
@accept(y_as=[column, flat])
def test_boundary(student, X, y, Xnew, regLambda, y_as):
    """Points close to scikit-learn's decision boundary fall on the same side of yours."""
    model = fitted(student, X, y, y_as, regLambda=regLambda, **DESCENT)
    theta = oracles.logistic_weights(X, y, regLambda)
    picture(partial(drawings.boundaries, X=X, y=y, predict=model.predict, theta=theta))
    assert_close(labels_of(model, Xnew), theta[0] + Xnew @ theta[1:] > 0)


@weight(2)
@tags("LogisticRegression")
@given(logistic_inputs, examples=2)
@accept(y_as=[column, flat])
def test_clear_cases(student, X, y, Xnew, regLambda, y_as):
    """Points far from the boundary are told apart, the right way round."""
    clear = abs(LOGITS) > 3
    labels = predicted_labels(student, X, y, Xnew, y_as, regLambda=regLambda, **DESCENT)
    assert_close(labels[clear] > 0, LOGITS[clear] > 0, names=("your last two", "expected"))


@weight(2)
@tags("LogisticRegression")
@given(logistic_inputs, examples=1)
@accept(y_as=[column, flat])
def test_iteration_cap(student, X, y, Xnew, regLambda, y_as):
    """fit stops after maxNumIters steps, even if it has not converged."""
    grid = np.mgrid[-6:6:15j, -6:6:15j].reshape(2, -1).T
    settings = {"alpha": 0.02, "regLambda": regLambda, "epsilon": 0.0}
    few, many = (
        predicted_labels(student, X, y, grid, y_as, maxNumIters=cap, **settings) for cap in (2, 300)
    )
    assert (few != many).any(), "Your model predicts the same after 2 steps as after 300."


@weight(1)
@tags("LogisticRegression")
@given(logistic_inputs, examples=1)
@accept(y_as=[column, flat])
def test_second_fit(student, X, y, Xnew, regLambda, y_as):
    """A model that was fitted to other rows before predicts as a fresh one does."""
    settings = {"y_as": y_as, "regLambda": regLambda, **DESCENT}
    fresh = predicted_labels(student, X, y, Xnew, **settings)
    reused = predicted_labels(student, X, y, Xnew, earlier=(0.5 * X - 0.4, 1 - y), **settings)
    assert_close(reused, fresh, names=("fitted twice", "fresh"))
