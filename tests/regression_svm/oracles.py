"""The right answers, according to scikit-learn, SciPy or a finite difference."""

import numpy as np

from grader.checks import oracle


@oracle
def powers(X, degree):
    from sklearn.preprocessing import PolynomialFeatures

    return PolynomialFeatures(degree, include_bias=False).fit_transform(X.reshape(-1, 1))


@oracle
def ridge_predictions(X, y, Xnew, degree, regLambda, ddof):
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import PolynomialFeatures, StandardScaler

    # Standardising with ddof = 1 shrinks the features, which is the same as a larger penalty.
    ridge = Ridge(alpha=regLambda * len(X) / (len(X) - ddof), solver="svd")
    model = make_pipeline(PolynomialFeatures(degree, include_bias=False), StandardScaler(), ridge)
    return model.fit(X.reshape(-1, 1), y).predict(Xnew.reshape(-1, 1))


@oracle
def sigmoid(Z):
    from scipy.special import expit

    return expit(Z)


@oracle
def cost(theta, X, y, regLambda, first_penalised):
    from scipy.special import expit
    from sklearn.metrics import log_loss

    loss = log_loss(y, expit(X @ theta), normalize=False, labels=[0, 1])
    return loss + regLambda / 2 * np.linalg.norm(theta[first_penalised:]) ** 2


@oracle
def gradient(theta, X, y, regLambda):
    def at(point):
        return cost.__wrapped__(point, X, y, regLambda, first_penalised=1)

    # A central difference with this step is good to about 1e-9.
    return np.array([(at(theta + h) - at(theta - h)) / 2e-5 for h in 1e-5 * np.eye(len(theta))])


@oracle
def logistic_weights(X, y, regLambda):
    from sklearn.linear_model import LogisticRegression

    # λ goes in through the rows' weights, since scikit-learn is renaming its own parameter.
    model = LogisticRegression(solver="newton-cholesky", tol=1e-10)
    model.fit(X, y, sample_weight=np.full(len(y), 1 / regLambda))
    return np.concatenate([model.intercept_, model.coef_[0]])


@oracle
def monomials(x1, x2):
    from sklearn.preprocessing import PolynomialFeatures

    return PolynomialFeatures(6).fit_transform(np.column_stack([x1, x2]))


@oracle
def polynomial_kernel(X1, X2, degree):
    from sklearn.metrics.pairwise import polynomial_kernel

    return polynomial_kernel(X1, X2, degree=degree, gamma=1, coef0=1)


@oracle
def gaussian_kernel(X1, X2, sigma):
    from sklearn.metrics.pairwise import rbf_kernel

    return rbf_kernel(X1, X2, gamma=0.5 / sigma**2)


@oracle
def svm_decisions(X, y, Xnew, **kernel):
    from sklearn.svm import SVC

    return SVC(tol=1e-8, max_iter=10**6, **kernel).fit(X, y).decision_function(Xnew)


@oracle
def support_vectors(X, y, **kernel):
    from sklearn.svm import SVC

    model = SVC(tol=1e-8, max_iter=10**6, **kernel).fit(X, y)
    return model.support_, model.dual_coef_[0], model.intercept_[0]
