"""Known mistakes, as wrong formulas. Only their outputs reach the students' kit.

Each yields a version for every accepted reading, such as either standard deviation.
"""

from itertools import product

import numpy as np
from strategies import LOGITS
from test_logreg import CONSTRUCTOR_LAMBDA, DESCENT

from grader.checks import mistake

FIT, CURVE = "PolynomialRegression", "learningCurve"
COST, GRADIENT, LOGISTIC = "computeCost", "computeGradient", "LogisticRegression"
POLYNOMIAL, GAUSSIAN = "myPolynomialKernel", "myGaussianKernel"

# Polynomial regression


@mistake(
    "polyfeatures",
    "extra-column",
    "You return degree+1 columns. The powers run from 1 to degree; fit adds the constant.",
)
def extra_column(X, degree):
    return (len(X), degree + 1)


@mistake("polyfeatures", "powers-from-zero", "Your powers start at 0; they should start at 1.")
def powers_from_zero(X, degree):
    return X[:, np.newaxis] ** np.arange(degree)


@mistake("polyfeatures", "constructor-degree", "You use self.degree, not the degree passed in.")
def constructor_degree(X, degree):
    return X[:, np.newaxis] ** np.arange(1, degree + 3)


@mistake("polyfeatures", "powers-descending", "Your columns run from the highest power down.")
def powers_descending(X, degree):
    return X[:, np.newaxis] ** np.arange(degree, 0, -1)


def ridge(X, y, Xnew, degree, regLambda, ddof=0, *, scale=True, anew=False, penalty=None):
    def design(x, statistics_from):
        powers, basis = (v[:, np.newaxis] ** np.arange(1, degree + 1) for v in (x, statistics_from))
        if scale:
            powers = (powers - basis.mean(axis=0)) / basis.std(axis=0, ddof=ddof)
        return np.column_stack([np.ones(len(x)), powers])

    A = design(X, X)
    penalty = np.diag([0] + [1] * degree) if penalty is None else penalty
    theta = np.linalg.pinv(A.T @ A + regLambda * penalty) @ A.T @ y
    return design(Xnew, Xnew if anew else X) @ theta


@mistake(
    FIT,
    "not-standardised",
    "Your predictions match a fit without standardising, where λ weighs the powers unequally.",
)
def not_standardised(X, y, Xnew, degree, regLambda):
    yield ridge(X, y, Xnew, degree, regLambda, scale=False)
    yield ridge(X, y, Xnew, degree, regLambda, scale=False, penalty=np.eye(degree + 1))


@mistake(FIT, "lambda-ignored", "Your predictions match a fit with no penalty: λ is ignored.")
def lambda_ignored(X, y, Xnew, degree):
    return ridge(X, y, Xnew, degree, 0)


@mistake(
    FIT,
    "penalty-not-diagonal",
    "Your predictions match a penalty matrix that is not diagonal: λ reaches other entries too.",
)
def penalty_not_diagonal(X, y, Xnew, degree, regLambda):
    full, spared = np.ones((degree + 1, degree + 1)), np.arange(degree + 1) > 0
    corner = full - np.diag(~spared)
    for penalty in (full, corner, full * spared, full * spared[:, None], np.outer(spared, spared)):
        for ddof in (0, 1):
            yield ridge(X, y, Xnew, degree, regLambda, ddof, penalty=penalty)


@mistake(
    FIT,
    "predict-standardises-anew",
    "predict standardises with the statistics of its own input. Use those of the training data.",
)
def standardises_anew(X, y, Xnew, degree, regLambda):
    for ddof, penalty in product((0, 1), (None, np.eye(degree + 1))):
        yield ridge(X, y, Xnew, degree, regLambda, ddof, anew=True, penalty=penalty)


@mistake(FIT, "intercept-penalised", "Your predictions match a fit that penalises θ₀ too.")
def fit_intercept_penalised(X, y, Xnew, degree, regLambda):
    for ddof in (0, 1):
        yield ridge(X, y, Xnew, degree, regLambda, ddof, penalty=np.eye(degree + 1))


@mistake(FIT, "lambda-scaled", "Your predictions match a λ that is scaled by n, by 2, or squared.")
def lambda_scaled(X, y, Xnew, degree, regLambda):
    for factor, ddof in product((len(X), 1 / len(X), 2, 0.5, regLambda), (0, 1)):
        yield ridge(X, y, Xnew, degree, regLambda * factor, ddof)


@mistake(FIT, "intercept-missing", "Your predictions lack the constant: add a column of ones.")
def intercept_missing(X, y, Xnew, degree, regLambda):
    for ddof in (0, 1):
        yield ridge(X, y, Xnew, degree, regLambda, ddof) - y.mean()


def curves(Xtrain, Ytrain, Xtest, Ytest, regLambda, degree, *, extra=1, mean=np.mean, rows=None):
    """`rows(k)` gives how many training and test rows the errors of a fit to k rows cover."""
    for ddof in (0, 1):
        errors = np.zeros((2, len(Xtrain)))
        for i in range(2, len(Xtrain)):
            k = i + extra
            train, test = rows(k) if rows else (k, None)
            parts = [(Xtrain[:train], Ytrain[:train]), (Xtest[:test], Ytest[:test])]
            for row, (X, y) in enumerate(parts):
                predictions = ridge(Xtrain[:k], Ytrain[:k], X, degree, regLambda, ddof)
                errors[row, i] = mean((predictions - y) ** 2)
        yield errors


@mistake(CURVE, "off-by-one", "Your curve is off by one: entry i needs the first i+1 rows.")
def off_by_one(**inputs):
    yield from curves(**inputs, extra=0)
    yield from curves(**inputs, extra=2)


@mistake(
    CURVE, "test-set-cut", "Your test error covers only i+1 test rows; it needs the whole test set."
)
def test_set_cut(**inputs):
    yield from curves(**inputs, rows=lambda k: (k, k))


@mistake(
    CURVE,
    "training-error-on-all-rows",
    "Your training error covers all the training rows; it needs only those that were fitted.",
)
def training_error_on_all_rows(**inputs):
    yield from curves(**inputs, rows=lambda k: (None, None))


@mistake(CURVE, "sum-not-mean", "Your errors are sums over the rows; they should be means.")
def sum_not_mean(**inputs):
    yield from curves(**inputs, mean=np.sum)


@mistake(
    CURVE, "not-mean-squared", "Your errors match a root or absolute error, not a squared one."
)
def not_mean_squared(**inputs):
    yield from curves(**inputs, mean=lambda squares: np.sqrt(np.mean(squares)))
    yield from curves(**inputs, mean=lambda squares: np.mean(np.sqrt(squares)))


@mistake(CURVE, "curves-swapped", "You return errorTest first; errorTrain comes first.")
def curves_swapped(**inputs):
    yield from (errors[::-1] for errors in curves(**inputs))


# Logistic regression


def logistic(z):
    return 1 / (1 + np.exp(-z))


@mistake("sigmoid", "sigmoid-flipped", "Your sigmoid falls as z rises: check the exponent's sign.")
def sigmoid_flipped(Z):
    return logistic(-Z)


@mistake(
    "sigmoid",
    "theta-folded-in",
    "Your sigmoid uses self.theta. It should work on Z alone: its caller multiplies by θ.",
    unset="theta",
)
@mistake(COST, "stored-theta", "You use self.theta, not the theta passed in.", unset="theta")
@mistake(GRADIENT, "stored-theta", "You use self.theta, not the theta passed in.", unset="theta")
def reads_theta():
    """These crash, since only fit sets self.theta."""


@mistake("sigmoid", "brackets-missing", "Your values exceed 1: is the denominator in brackets?")
def brackets_missing(Z):
    return 1 + np.exp(-Z)


def loss(theta, X, y, log=np.log):
    h = logistic(X @ theta)
    return -np.sum(y * log(h) + (1 - y) * log(1 - h))


def squared_norms(theta):
    return theta[1:] @ theta[1:], theta @ theta


@mistake(COST, "mean-not-sum", "Your values match a mean over the n rows; the cost is a sum.")
def cost_mean(theta, X, y, regLambda):
    strengths, n = (regLambda, CONSTRUCTOR_LAMBDA), len(y)
    for norm, power, strength, divisor in product(
        squared_norms(theta), (1, 0.5), strengths, (2 * n, n, 2, 1)
    ):
        yield loss(theta, X, y) / n + strength * norm**power / divisor


@mistake(COST, "penalty-divided-by-n", "Your penalty is divided by n; it should not be.")
def cost_penalty_over_n(theta, X, y, regLambda):
    for norm in squared_norms(theta):
        yield loss(theta, X, y) + regLambda / 2 * norm / len(y)


@mistake(COST, "constructor-lambda", "You use self.regLambda, not the regLambda passed in.")
def cost_constructor_lambda(theta, X, y):
    for norm, power, divisor in product(squared_norms(theta), (1, 0.5), (2, 1)):
        yield loss(theta, X, y) + CONSTRUCTOR_LAMBDA * norm**power / divisor


@mistake(COST, "norm-not-squared", "Your penalty matches the norm of θ; it should be its square.")
def norm_not_squared(theta, X, y, regLambda):
    for norm, divisor in product(squared_norms(theta), (2, 1)):
        yield loss(theta, X, y) + regLambda * np.sqrt(norm) / divisor


@mistake(COST, "half-missing", "Your penalty is twice as large as it should be: the ½ is missing.")
def half_missing(theta, X, y, regLambda):
    for norm in squared_norms(theta):
        yield loss(theta, X, y) + regLambda * norm


@mistake(COST, "penalty-missing", "Your values match the log loss alone, without the penalty.")
def cost_penalty_missing(theta, X, y):
    return loss(theta, X, y)


@mistake(COST, "term-sign", "Your loss and your penalty have opposite signs; both are positive.")
def cost_term_sign(theta, X, y, regLambda):
    for norm, sign in product(squared_norms(theta), (1, -1)):
        yield sign * (loss(theta, X, y) - regLambda / 2 * norm)


@mistake(COST, "log-base", "Your values match a logarithm in base 2 or 10; use the natural one.")
def log_base(theta, X, y, regLambda):
    for norm, log in product(squared_norms(theta), (np.log2, np.log10)):
        yield loss(theta, X, y, log) + regLambda / 2 * norm


def slope(theta, X, y):
    return X.T @ (logistic(X @ theta) - y)


def spared(theta):
    return np.append(0, theta[1:])


@mistake(GRADIENT, "mean-not-sum", "Your values match a mean over the n rows; it should be a sum.")
def gradient_mean(theta, X, y, regLambda):
    strengths = (regLambda, CONSTRUCTOR_LAMBDA)
    for weights, strength, divisor in product((spared(theta), theta), strengths, (len(y), 1)):
        yield slope(theta, X, y) / len(y) + strength * weights / divisor


@mistake(GRADIENT, "penalty-divided-by-n", "Your penalty is divided by n; it should not be.")
def gradient_penalty_over_n(theta, X, y, regLambda):
    return slope(theta, X, y) + regLambda * spared(theta) / len(y)


@mistake(GRADIENT, "constructor-lambda", "You use self.regLambda, not the regLambda passed in.")
def gradient_constructor_lambda(theta, X, y):
    for weights in (spared(theta), theta):
        yield slope(theta, X, y) + CONSTRUCTOR_LAMBDA * weights


@mistake(GRADIENT, "intercept-penalised", "Your first entry includes a penalty on θ₀; it has none.")
def gradient_intercept_penalised(theta, X, y, regLambda):
    return slope(theta, X, y) + regLambda * theta


@mistake(GRADIENT, "penalty-missing", "Your values match the gradient without the penalty.")
def gradient_penalty_missing(theta, X, y):
    return slope(theta, X, y)


@mistake(GRADIENT, "penalty-factor", "Your penalty term is off by a factor of 2.")
def penalty_factor(theta, X, y, regLambda):
    for factor in (2, 0.5):
        yield slope(theta, X, y) + factor * regLambda * spared(theta)


@mistake(GRADIENT, "penalty-in-row-loop", "Your penalty is added once for each row; add it once.")
def penalty_in_row_loop(theta, X, y, regLambda):
    return slope(theta, X, y) + len(y) * regLambda * spared(theta)


@mistake(
    GRADIENT, "term-sign", "One of your two terms, the error or the penalty, has the wrong sign."
)
def gradient_term_sign(theta, X, y, regLambda):
    for sign in (1, -1):
        yield sign * (slope(theta, X, y) - regLambda * spared(theta))


def labels_at_optimum(X, y, Xnew, penalties):
    A, theta = np.column_stack([np.ones(len(X)), X]), np.zeros(3)
    for _ in range(25):  # Newton's method
        h = logistic(A @ theta)
        curvature = A.T * (h * (1 - h)) @ A + np.diag(penalties) + 1e-9 * np.eye(3)
        theta -= np.linalg.solve(curvature, A.T @ (h - y) + penalties * theta)
    return theta[0] + Xnew @ theta[1:] > 0


@mistake(LOGISTIC, "intercept-penalised", "Your boundary matches a fit that penalises θ₀ too.")
def logistic_intercept_penalised(X, y, Xnew, regLambda):
    return labels_at_optimum(X, y, Xnew, np.full(3, regLambda))


@mistake(LOGISTIC, "lambda-ignored", "Your boundary matches a fit with next to no penalty.")
def logistic_lambda_ignored(X, y, Xnew):
    A = np.column_stack([np.ones(len(X)), X])
    for regLambda, divisor in product((0, 0.01), (1, len(y))):
        theta = np.zeros(3)
        for _ in range(DESCENT["maxNumIters"]):  # so weak a penalty does not converge in time
            theta -= DESCENT["alpha"] / divisor * (slope(theta, A, y) + regLambda * spared(theta))
        yield theta[0] + Xnew @ theta[1:] > 0


@mistake(LOGISTIC, "threshold", "Your boundary is parallel to the right one: cut h at exactly 0.5.")
def threshold():
    for cut in (0.3, 1, 2.5):
        yield cut < LOGITS
        yield -cut < LOGITS


@mistake(LOGISTIC, "plus-minus-labels", "You predict −1 and +1; the labels are 0 and 1.")
def plus_minus_labels():
    return np.sign(LOGITS)


@mistake(LOGISTIC, "labels-swapped", "Your labels are the wrong way round: 1 is where h ≥ 0.5.")
def labels_swapped():
    return LOGITS < 0


# mapFeature


@mistake(
    "mapFeature",
    "49-columns",
    "You return 49 columns, not 28. Check that the two powers together never pass 6.",
)
def all_pairs_of_powers(x1):
    yield (len(x1), 49)


@mistake(
    "mapFeature",
    "27-columns",
    "You return 27 columns, not 28. Is the constant column of ones missing?",
)
def constant_missing(x1):
    return (len(x1), 27)


@mistake(
    "mapFeature",
    "21-columns",
    "You return 21 columns, not 28. Check that each power can be 0, and that their sum can be 6.",
)
def seven_terms_missing(x1):
    return (len(x1), 21)


@mistake(
    "mapFeature",
    "wrong-terms",
    "You return 28 columns, but not the right terms. Each is a power of x₁ times a power of x₂, "
    "the two powers add up to at most 6, and no term comes twice.",
)
def wrong_terms(x1):
    return (len(x1), 28)


# SVM kernels


@mistake(
    POLYNOMIAL, "degree-fixed", "Your degree is always the same. Read _polyDegree at each call."
)
def degree_fixed(X1, X2):
    for degree in range(2, 11):
        yield (X1 @ X2.T + 1) ** degree


@mistake(
    POLYNOMIAL,
    "exponent-is-feature-count",
    "Your exponent is the number of features, not _polyDegree.",
)
def exponent_is_feature_count(X1, X2):
    return (X1 @ X2.T + 1) ** X1.shape[1]


@mistake(POLYNOMIAL, "one-misplaced", "The 1 is missing, or is added after taking the power.")
def one_misplaced(X1, X2, setting):
    for outside in (0, 1):
        yield (X1 @ X2.T) ** setting + outside


def sqdist(X1, X2):
    return np.sum((X1[:, np.newaxis] - X2) ** 2, axis=2)


@mistake(GAUSSIAN, "sigma-not-squared", "Your values match a σ that is not squared.")
def sigma_not_squared(X1, X2, setting):
    return np.exp(-sqdist(X1, X2) / (2 * setting))


@mistake(
    GAUSSIAN,
    "multiplied-by-sigma-squared",
    "Your exponent is multiplied by σ², not divided. In Python, a / 2 * b means (a / 2) * b.",
)
def multiplied_by_sigma_squared(X1, X2, setting):
    for factor in (0.5, 2):
        yield np.exp(-sqdist(X1, X2) * factor * setting**2)


@mistake(GAUSSIAN, "sigma-fixed", "Your σ is always 1. Read _gaussSigma at each call.")
def sigma_fixed(X1, X2):
    return np.exp(-sqdist(X1, X2) / 2)


@mistake(
    GAUSSIAN, "two-misplaced", "The 2 under the fraction is missing, or is squared along with σ."
)
def two_misplaced(X1, X2, setting):
    for factor in (1, 4):
        yield np.exp(-sqdist(X1, X2) / (factor * setting**2))


@mistake(GAUSSIAN, "distance-not-squared", "Your values match a distance that is not squared.")
def distance_not_squared(X1, X2, setting):
    return np.exp(-np.sqrt(sqdist(X1, X2)) / (2 * setting**2))


@mistake(GAUSSIAN, "exponent-sign", "Your values grow with distance: check the exponent's sign.")
def exponent_sign(X1, X2, setting):
    return np.exp(sqdist(X1, X2) / (2 * setting**2))
