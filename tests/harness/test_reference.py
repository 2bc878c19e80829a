"""The model answers, against scikit-learn and finite differences, on harder inputs than graded."""

import runpy
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import ROOT, solution
from scipy.optimize import approx_fprime
from scipy.special import expit
from sklearn import linear_model, metrics, preprocessing
from sklearn.gaussian_process.kernels import ExpSineSquared
from sklearn.metrics import pairwise
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

FILES = [(name, file) for name in ("kernels", "regression_svm") for file in solution(name)]
ours = SimpleNamespace(
    **{
        k: v
        for name, file in FILES
        for k, v in runpy.run_path(ROOT / "reference" / name / file).items()
    }
)
rng = np.random.default_rng(0)
X, Z = rng.normal(size=(30, 3)), rng.normal(size=(7, 3))
LABELS = (X @ [1, -1, 0.5] + rng.normal(size=30) > 0.5).astype(float)
x, TARGETS = rng.uniform(0, 10, 15), rng.normal(3, 1, 15)
close = np.testing.assert_allclose
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def test_kernels():
    close(ours.calc_linear_kernel(X, Z), pairwise.linear_kernel(X, Z))
    close(ours.calc_sqexp_kernel(X, Z, 1.7), pairwise.rbf_kernel(X, Z, gamma=1.7**-2))
    a, b = X[:, :1], Z[:, :1]
    close(ours.calc_periodic_kernel(a, b, 0.6, 2.3), ExpSineSquared(1.2, 2.3)(a, b))


def test_kernels_default_to_the_queries_and_to_unit_scales():
    close(ours.calc_linear_kernel(X), pairwise.linear_kernel(X))
    close(ours.calc_sqexp_kernel(X), pairwise.rbf_kernel(X, gamma=1))
    close(ours.calc_periodic_kernel(X[:, :1]), ExpSineSquared(2, 1)(X[:, :1]))


def test_distances_do_not_cancel_far_from_the_origin():
    near, far = np.round(X * 8) / 8, np.round(X * 8) / 8 + 2**30
    close(ours.calc_sqexp_kernel(far, far), pairwise.rbf_kernel(near, gamma=1))
    close(ours.myGaussianKernel(far, far), pairwise.rbf_kernel(near, gamma=0.5))


@pytest.mark.parametrize(
    ("kernel", "built_in"),
    [
        (ours.myPolynomialKernel, SVC(kernel="poly", degree=2, gamma=1, coef0=1, tol=1e-8)),
        (ours.myGaussianKernel, SVC(gamma=0.5, tol=1e-8)),
    ],
)
def test_svm_kernels_in_svc(kernel, built_in):
    decisions = SVC(kernel=kernel, tol=1e-8).fit(X, LABELS).decision_function(Z)
    close(decisions, built_in.fit(X, LABELS).decision_function(Z), atol=1e-4)


def test_features():
    powers = preprocessing.PolynomialFeatures(5, include_bias=False).fit_transform(x[:, None])
    close(ours.PolynomialRegression().polyfeatures(x, 5), powers)
    monomials = preprocessing.PolynomialFeatures(6).fit_transform(X[:, :2])
    close(ours.mapFeature(X[:, 0], X[:, 1]), monomials)


def ridge(rows, degree, regLambda):
    return make_pipeline(
        preprocessing.PolynomialFeatures(degree, include_bias=False),
        preprocessing.StandardScaler(),
        linear_model.Ridge(regLambda, solver="svd"),
    ).fit(x[:rows, None], TARGETS[:rows])


@pytest.mark.parametrize(("degree", "regLambda"), [(1, 0), (8, 0), (8, 0.1), (3, 100)])
def test_polynomial_fit(degree, regLambda):
    model = ours.PolynomialRegression(degree, regLambda)
    model.fit(x, TARGETS)
    close(model.predict(x + 0.1), ridge(15, degree, regLambda).predict(x[:, None] + 0.1), rtol=1e-6)


def test_learning_curve():
    curves = ours.learningCurve(x[:10], TARGETS[:10], x[10:], TARGETS[10:], 0.5, 3)
    for i in range(10):
        for errors, rows in zip(curves, [slice(i + 1), slice(10, None)], strict=True):
            predictions = ridge(i + 1, 3, 0.5).predict(x[rows, None])
            close(errors[i], metrics.mean_squared_error(TARGETS[rows], predictions), atol=1e-12)


def test_sigmoid_and_cost_do_not_overflow():
    model, z = ours.LogisticRegression(), np.array([-1e4, -700, -3, 0, 40, 1e4])
    close(model.sigmoid(z), expit(z))
    assert model.computeCost([1e4], np.array([[1.0], [-1.0], [1.0]]), [0, 1, 1], 0) == 2e4


def test_cost_and_gradient():
    def cost(theta):
        loss = metrics.log_loss(LABELS, expit(A @ theta), normalize=False)
        return loss + 1.5 * theta[1:] @ theta[1:]

    model, A = ours.LogisticRegression(), np.column_stack([np.ones(30), X])
    theta = np.array([0.7, -0.4, 1.1, 0.3])
    close(model.computeCost(theta, A, LABELS, 3), cost(theta))
    close(model.computeGradient(theta, A, LABELS, 3), approx_fprime(theta, cost), atol=1e-4)


def test_logistic_fit():
    model = ours.LogisticRegression(alpha=0.05, regLambda=2, epsilon=1e-10)
    model.fit(X, LABELS)
    expected = linear_model.LogisticRegression(tol=1e-10).fit(X, LABELS, np.full(30, 1 / 2))
    close(model.theta, [*expected.intercept_, *expected.coef_[0]], atol=1e-5)
    close(model.predict(Z), expected.predict(Z))
