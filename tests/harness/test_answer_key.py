"""Recomputes every bold number of the answer keys, and what the data sets are meant to teach."""

import re
import subprocess
import sys

import numpy as np
import pytest
from helpers import ROOT
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import LeaveOneOut, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler, scale
from sklearn.svm import SVC

DATA = ROOT / "student_template/regression_svm/data"
IRIS, SPECIES = load_iris(return_X_y=True)


def answers(assignment):
    """The text under each question's heading."""
    text = (ROOT / "reference" / assignment / "ANSWERS.md").read_text(encoding="utf-8")
    return {section[:2]: section for section in text.split("\n## ")[1:]}


def claims(assignment, question):
    return re.findall(r"\*\*(.+?)\*\*", answers(assignment)[question])


def shown(values, digits):
    return [f"{value:.{digits}f}" for value in np.ravel(values)]


def data(name):
    rows = np.loadtxt(DATA / name, delimiter=",")
    return rows[:, :-1], rows[:, -1]


@pytest.mark.parametrize("assignment", ["kernels", "regression_svm"])
def test_rubrics_add_up_to_the_handouts_marks(assignment):
    handout = (ROOT / "student_template" / assignment / "HANDOUT.md").read_text(encoding="utf-8")
    asked = {name: int(n) for name, n in re.findall(r"^(Q\d) \((\d+) marks\)", handout, re.M)}
    assert f"out of {sum(asked.values())}." in handout
    assert answers(assignment).keys() == asked.keys()
    for question, text in answers(assignment).items():
        assert text.startswith(f"{question} ({asked[question]} marks)")
        assert sum(map(int, re.findall(r"^- (\d+): ", text, re.M))) == asked[question]


def test_rbf_svm_memorises_noise():
    random = np.random.RandomState(0)
    X, y = random.normal(size=(2200, 2)), random.randint(2, size=2200)
    model = SVC(gamma=1e6, C=1e6).fit(X[:200], y[:200])
    train, new = model.score(X[:200], y[:200]), model.score(X[200:], y[200:])
    assert claims("kernels", "Q1") == shown(train, 2) + shown(new, 1)


def test_l2_weights_are_dense():
    X = np.random.RandomState(0).normal(size=(200, 20))
    model = SVC(kernel="linear").fit(X, X[:, 0] + X[:, 1] > 0)
    assert claims("kernels", "Q2") == shown(np.sum(abs(model.coef_) > 1e-6), 0)


def test_reconstruction_error_only_falls():
    models = [PCA(K).fit(IRIS) for K in (1, 2, 3, 4)]
    errors = [np.mean((m.inverse_transform(m.transform(IRIS)) - IRIS) ** 2) for m in models]
    assert claims("kernels", "Q3") == shown(errors, 3)


def test_a_unit_turns_the_components():
    weights = [PCA(1).fit(X).components_[0, 1] for X in (IRIS, IRIS * [1, 10, 1, 1])]
    assert claims("kernels", "Q4") == shown(np.abs(weights), 2)


def test_own_mean_erases_a_shift():
    model, test = PCA(1).fit(IRIS), IRIS[SPECIES == 2]
    means = [np.mean((test - mean) @ model.components_[0]) for mean in (model.mean_, test.mean(0))]
    assert claims("kernels", "Q5") == shown(np.abs(means), 2)


def test_degree_8_overfits_and_a_penalty_mends_it():
    errors = []
    for degree, penalty in [(1, 0), (4, 0), (8, 0), (8, 0.1), (8, 1), (8, 100)]:
        powers = PolynomialFeatures(degree, include_bias=False)
        model = make_pipeline(powers, StandardScaler(), Ridge(penalty, solver="svd"))
        options = {"scoring": "neg_mean_squared_error", "return_train_score": True}
        scores = cross_validate(model, *data("polydata.dat"), cv=LeaveOneOut(), **options)
        errors.append([-scores["train_score"].mean(), -scores["test_score"].mean()])
    assert claims("regression_svm", "Q1") == shown(errors, 3)
    train, test = np.transpose(errors)
    assert train.argmin() == 2 and test[2] > 100 * test[1]
    assert test[1] < test[0] / 2 and test[4] < min(test[3], test[5])


def test_learning_rates():
    steps = np.arange(1, 51)
    ends = [np.prod(1 - 2 * alpha / steps**decay) for alpha in (0.1, 1.1) for decay in (0, 1)]
    assert claims("regression_svm", "Q2") == [f"{abs(end):.2g}" for end in ends]


def test_lambda_shrinks_the_weights_until_they_underfit():
    def fitted(X, y):
        sizes, accuracies = [], []
        for root in np.sqrt([0.1, 1, 10, 100]):  # features over √λ turn the default penalty into λ
            model = LogisticRegression(tol=1e-8).fit(X / root, y)
            sizes.append(np.linalg.norm(model.coef_) / root)
            accuracies.append(model.score(X / root, y))
        return sizes, accuracies

    (scores, admitted), (points, inside) = data("data1.dat"), data("data2.dat")
    sizes, on_scores = fitted(scale(scores), admitted)
    _, on_ring = fitted(PolynomialFeatures(6).fit_transform(points), inside)
    assert claims("regression_svm", "Q3") == shown(sizes, 1) + shown([on_scores, on_ring], 3)
    assert max(fitted(points, inside)[1]) < 0.65 < 0.9 < on_ring[0]  # no line separates the ring
    assert on_ring[-1] == np.mean(inside == 0)


def test_svm_by_hand_agrees_with_svc():
    def phi(x):
        return np.column_stack([np.ones_like(x), np.sqrt(2) * x, x**2])

    def vector(values):
        return f"({', '.join(f'{value + 0:g}' for value in values.round(6))})"

    points = phi(np.array([0, np.sqrt(2)]))
    model = SVC(kernel="linear", C=1e9).fit(points, [-1, 1])
    w = model.coef_[0]
    assert claims("regression_svm", "Q4") == [
        vector(points[1] - points[0]),
        *shown(2 / np.linalg.norm(w), 3),
        vector(w),
        *(f"{value:g}" for value in [*model.intercept_, *model.decision_function(points)]),
    ]
    x = np.linspace(-3, 3, 7)
    assert model.decision_function(phi(x)) == pytest.approx(x**2 / 2 + x / np.sqrt(2) - 1)


def test_the_outlier_moves_the_boundary_only_at_a_large_c():
    X, y = data("svmData.dat")

    def turn(*models):
        return np.degrees(np.ptp([np.arctan2(*model.coef_[0]) for model in models]))

    soft, hard = (SVC(kernel="linear", C=C).fit(X, y) for C in (0.01, 1000))
    soft_clean, hard_clean = (SVC(kernel="linear", C=C).fit(X[:-1], y[:-1]) for C in (0.01, 1000))
    assert turn(soft, soft_clean) < 10 and turn(hard, hard_clean) > 15
    assert np.flatnonzero(soft.predict(X) != y).tolist() == [len(X) - 1]

    sepals = scale(IRIS[:, :2])
    kernels = [{"kernel": "poly", "degree": d, "gamma": 1, "coef0": 1} for d in (1, 2, 4)]
    kernels += [{"gamma": 0.5 / sigma**2} for sigma in (0.2, 1, 5)]
    assert claims("regression_svm", "Q5") == [
        *shown(soft.score(X, y), 2),
        *shown(2 / np.linalg.norm(soft.coef_), 1),
        *shown(hard.score(X, y), 2),
        *shown(turn(soft, hard), 0),
        *shown(2 / np.linalg.norm(hard.coef_), 1),
        *shown([SVC(C=10, **k).fit(sepals, SPECIES).score(sepals, SPECIES) for k in kernels], 3),
    ]


def test_tuning_matters_and_peaks_inside_the_grid():
    X, y = data("svmTuningData.dat")
    folds = [np.arange(len(y)) % 5 == fold for fold in range(5)]
    values = [0.01, 0.03, 0.06, 0.1, 0.3, 0.6, 1, 3, 6, 10, 30, 60, 100]

    def right(C, sigma):
        model = SVC(C=C, gamma=0.5 / sigma**2)
        return sum(np.sum(model.fit(X[~out], y[~out]).predict(X[out]) == y[out]) for out in folds)

    counts = {(C, sigma): right(C, sigma) for C in values for sigma in values}
    most = max(counts.values())
    best = [point for point, count in counts.items() if count == most]
    assert claims("regression_svm", "Q6") == shown(most / len(y), 3) + [*map(str, best)]
    assert values[0] < np.min(best) and np.max(best) < values[-1]
    assert counts[1, 1] / len(y) < most / len(y) - 0.02  # the defaults miss the rubric's mark


def test_the_generator_gives_the_bundled_data_and_overwrites_nothing(tmp_path):
    command = [sys.executable, ROOT / "reference/regression_svm/make_data.py", tmp_path]
    subprocess.run(command, check=True)
    made = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert made == {path.name: path.read_text() for path in DATA.iterdir()}
    again = subprocess.run(command, capture_output=True, text=True)
    assert again.returncode and "exists already" in again.stderr


def test_the_worked_linear_regression_agrees_with_scikit_learn(monkeypatch):
    monkeypatch.syspath_prepend(DATA.parent)
    import linreg

    X, y = data("data1.dat")
    model = linreg.LinearRegression()
    model.fit(X, y)
    assert model.predict(X) == pytest.approx(LinearRegression().fit(X, y).predict(X))
