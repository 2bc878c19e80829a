"""grader experiments, and the same experiments in the students' kit."""

import csv
import runpy
import subprocess
import sys
from base64 import b64encode

import numpy as np
import pytest
from helpers import ROOT, edited, grade, grader, solution, write
from test_answer_key import claims

from grader.errors import Failure, UsageError
from grader.experiments.data import read_rows

REFERENCE, TEMPLATE = ROOT / "reference/regression_svm", ROOT / "student_template/regression_svm"
SOLUTION = solution("regression_svm")
tuned_value = runpy.run_path(str(REFERENCE / "experiments/readme_values.py"))["tuned_value"]

# Right, but unlike the reference wherever the handout allows. 1-D input broadcasts silently.
OTHER_READINGS = {
    "polyreg.py": """
import numpy as np
class PolynomialRegression:
    def __init__(self, degree=1, regLambda=1e-8):
        self.degree, self.regLambda = degree, regLambda
    def polyfeatures(self, X, degree):
        return np.column_stack([X**power for power in range(1, degree + 1)])
    def design(self, X):
        return np.c_[np.ones(len(X)), (self.polyfeatures(X, self.degree) - self.mean) / self.std]
    def fit(self, X, y):
        powers = self.polyfeatures(X, self.degree)
        self.mean, self.std = powers.mean(axis=0), powers.std(axis=0)
        A, penalty = self.design(X), self.regLambda * np.diag([0] + [1] * self.degree)
        if self.regLambda == 0 and len(A) <= self.degree:
            raise np.linalg.LinAlgError("Singular matrix")
        self.theta = np.linalg.solve(A.T @ A + penalty, A.T @ y).reshape(-1, 1)
    def predict(self, X):
        predictions = self.design(X) @ self.theta
        X *= 0  # the experiment's own data must not change
        return predictions
def learningCurve(Xtrain, Ytrain, Xtest, Ytest, degree, regLambda):
    train, test = [np.nan] * 2, [np.nan] * 2
    for n in range(3, len(Xtrain) + 1):
        model = PolynomialRegression(degree, regLambda)
        model.fit(Xtrain[:n], Ytrain[:n])
        train.append(np.mean((model.predict(Xtrain[:n].copy()) - Ytrain[:n]) ** 2))
        test.append(np.mean((model.predict(Xtest.copy()) - Ytest) ** 2))
    return train, test
""",
    "logreg.py": SOLUTION["logreg.py"]
    + """
    def fit(self, X, y):
        A = self._with_ones(X)
        self.theta = np.random.randn(A.shape[1], 1)
        for _ in range(self.maxNumIters):
            errors = (self.sigmoid(A @ self.theta).ravel() - y).reshape(len(A), -1)[:, :1]
            gradient = A.T @ errors + self.regLambda * np.vstack([[0], self.theta[1:]])
            self.theta -= self.alpha * gradient / len(A)
        X *= 0

    def predict(self, X):
        return np.asmatrix(self.sigmoid(self._with_ones(X) @ self.theta))
""",
    "mapFeature.py": """
import numpy as np
def mapFeature(x1, x2):
    return np.hstack([x1**i * x2**j for i in range(7) for j in range(7 - i)]).reshape(len(x1), -1)
""",
}

OWN_EXPERIMENTS = '''
import numpy as np
from grader.checks import scalar
from grader.experiments.lab import experiment

@experiment
def doubled(lab):
    """Twice a number."""
    axes = lab.figure()
    with lab.panel(axes, "the only panel"):
        axes.plot([scalar(lab.module("twice.py").twice(-2.0))])
    lab.table(["value", "words"], [(-4.0, lab.hand_in("NOTES"))])

@experiment
def halved(lab):
    """Half a number."""
    lab.table(["value"], [[scalar(lab.module("half.py").half(3.0))]])
'''
OWN_WORK = {
    "twice.py": "def twice(x): return 2 * x",
    "half.py": "import time\ndef half(x): time.sleep(0.4); return x / 2",
    "NOTES": "=1+1<b>",
}


def run(submission, out, *options, only=(), check=True):
    options += tuple(f"--only={name}" for name in only)
    return grader("experiments", submission, "--out", out, "--trust", *options, check=check)


def table(out, name):
    with (out / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))[1:]


def numbers(out, name):
    return np.array(table(out, name), float)


def three_places(values):
    return [f"{value:.3f}" for value in np.ravel(values)]


def assert_regression_tables_match_the_key(out):
    curves = numbers(out, "learning_curves")
    expected = np.array(claims("regression_svm", "Q1"), float)
    tolerance = np.where(expected > 10, 0.25 * expected, 6e-4)  # an overfit depends on the solver
    np.testing.assert_array_less(abs(curves[curves[:, 2] == 10, 3:].ravel() - expected), tolerance)
    accuracies = [numbers(out, f"{name}_boundaries")[:, 1] for name in ("logistic", "mapped")]
    assert three_places(accuracies) == claims("regression_svm", "Q3")[4:]


@pytest.mark.slow
def test_the_reference_gives_the_answer_keys_numbers(tmp_path):
    printed = run(REFERENCE, tmp_path).stdout
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    figures = list(tmp_path.glob("*.png"))
    assert len(figures) == 10 and all(
        b64encode(path.read_bytes()).decode() in page for path in figures
    )
    assert "<pre>" not in page
    assert_regression_tables_match_the_key(tmp_path)

    iris = np.vstack([numbers(tmp_path, f"{name}_kernel") for name in ("polynomial", "gaussian")])
    assert three_places(iris[iris[:, 1] == 10, 2]) == claims("regression_svm", "Q5")[5:]
    assert iris[:, 4].min() > 0.99
    accuracy, point, *_ = claims("regression_svm", "Q6")
    C, sigma = point.strip("()").split(", ")
    assert f"Best: C = {C}, sigma = {sigma}, accuracy = {accuracy}" in printed
    assert [row[1:] for row in table(tmp_path, "reported_tuning")] == [[C, sigma, accuracy]] * 3


@pytest.mark.slow
def test_other_readings_of_the_handout_give_the_same_results(tmp_path):
    only = ["learning_curves", "logistic_boundaries", "mapped_boundaries"]
    printed = run(write(tmp_path / "work", OTHER_READINGS), tmp_path, only=only).stdout
    assert_regression_tables_match_the_key(tmp_path)
    assert "singular matrix" in printed


@pytest.mark.slow
def test_those_readings_do_grade_as_right(tmp_path):
    assert grade(write(tmp_path / "work", SOLUTION | OTHER_READINGS), "--trust")["score"] == 90


@pytest.mark.slow
def test_a_false_claim_stands_beside_the_truth_whatever_the_code(tmp_path):
    readme = "Tuned C: 0.01\nTuned sigma: 100\nTuned accuracy: 99%"
    files = edited(SOLUTION, "svmKernels.py", "return np.exp(", "return np.nope(")
    work = write(tmp_path / "work", {**files, "readme.txt": readme})
    printed = run(work, tmp_path, only=["svm_tuning", "reported_tuning"]).stdout
    assert "svm_tuning: no result" in printed and "svmKernels.py, line" in printed
    larger_class = f"{71 / 130:.3f}"
    best = claims("regression_svm", "Q6")[0]
    assert [row[3] for row in table(tmp_path, "reported_tuning")] == ["0.99", larger_class, best]


@pytest.fixture
def own(tmp_path):
    """Runs the experiments of an instructor's own assignment, on work with some files changed."""
    toml = 'title = "Own"\nseed = "s"\n[limits]\ncall_seconds = 0.1\n'
    for task in ("twice", "half"):
        toml += f'[tasks.{task}]\nfile = "{task}.py"\npoints = 1\n'

    def run_own(changed=None, experiments=OWN_EXPERIMENTS, **options):
        files = {"tests/own/assignment.toml": toml}
        files |= {f"reference/own/{file}": OWN_WORK[file] for file in ("twice.py", "half.py")}
        files["student_template/own/experiments/arithmetic.py"] = experiments
        work = write(tmp_path / "work", OWN_WORK | (changed or {}))
        return run(work, tmp_path / "out", "--course", write(tmp_path / "c", files), **options)

    return run_own


def test_student_text_stays_text_and_an_error_spoils_only_its_panel(own, tmp_path):
    printed = own({"twice.py": "def twice(x): raise ValueError('<script>\\x1b[2J\\ud800')"}).stdout
    page = (tmp_path / "out/index.html").read_text(encoding="utf-8")
    assert "ValueError: &lt;script&gt;" in page and "=1+1&lt;b&gt;" in page
    assert "\x1b" not in printed and "doubled.png" in printed
    assert table(tmp_path / "out", "doubled") == [["-4", "'=1+1<b>"]]


def test_a_hang_leaves_no_old_figure_and_slow_code_after_it_still_runs(own, tmp_path):
    write(tmp_path / "out", {"mine.txt": "keep"})
    assert "doubled.png" in own(only=["doubled"]).stdout
    assert "timed out" in own({"twice.py": "def twice(x):\n  while True: pass"}).stdout
    left = sorted(path.name for path in (tmp_path / "out").glob("[!.]*"))
    assert left == ["halved.csv", "index.html", "mine.txt"]
    assert table(tmp_path / "out", "halved") == [["1.5"]]


@pytest.mark.parametrize("name", ["doubled.png", "index.html"])
def test_a_file_of_the_users_is_neither_replaced_nor_deleted(own, tmp_path, name):
    write(tmp_path / "out", {name: "my own"})
    done = own({"twice.py": ""}, check=False)
    assert done.returncode == 2 and name in done.stderr
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["my own"]


@pytest.mark.parametrize("source", ["def half(): pass", "def half(x): raise SystemExit"])
def test_a_call_that_cannot_begin_or_end_is_the_submissions_fault(own, source):
    printed = own({"half.py": source}, only=["halved"]).stdout
    assert "halved: no result" in printed and "Traceback" not in printed


def test_a_fault_in_an_experiment_is_not_blamed_on_the_student(own, tmp_path):
    done = own(experiments=OWN_EXPERIMENTS.replace("lab.figure()", "1 / 0"), check=False)
    assert done.returncode == 1 and "ZeroDivisionError" in done.stdout
    assert "The experiment itself failed" in (tmp_path / "out/index.html").read_text("utf-8")
    assert (tmp_path / "out/halved.csv").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"experiments": ""}, "has no experiments"), ({"only": ["halve"]}, "Did you mean 'halved'?")],
)
def test_nothing_to_run_is_a_clear_error(own, tmp_path, options, message):
    done = own(check=False, **options)
    assert done.returncode == 2 and message in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_the_kit_runs_the_experiments_with_none_of_our_other_libraries(tmp_path):
    kit = tmp_path / "kit"
    grader("kit", "regression_svm", "--out", kit)
    absent = ["click", "jinja2", "resource", "grader.sandbox.confined", "grader.assignment.folders"]
    script = f"import runpy, sys; sys.modules.update(dict.fromkeys({absent}));"
    script += f"runpy.run_path({str(kit / 'run_experiments.py')!r}, run_name='__main__')"

    def run_in_kit():
        command = [sys.executable, "-X", "utf8", "-c", script]
        return subprocess.check_output(command, cwd=tmp_path, encoding="utf-8")

    printed = run_in_kit()
    assert printed.count("is not written yet") == 7 and "Traceback" not in printed
    assert len(list(kit.glob("figures/*.png"))) == 3
    write(kit, SOLUTION)
    assert "no result" not in run_in_kit()
    assert_regression_tables_match_the_key(kit / "figures")
    page = (kit / "figures/index.html").read_text("utf-8")
    assert page.count("data:image/png") == len(list(kit.glob("figures/*.png")))
    assert not {"ANSWERS.md", "readme_check.py"} & {p.name for p in kit.rglob("*")}


@pytest.mark.parametrize(
    "content",
    [
        b"1,2.5,0\r3,4,1\r",
        b"\xef\xbb\xbf1, 2.5, 0\r\n\r\n3,4,1",
        b'"1","2.5","0",\n3,4e0,1.0\n,,\n',
    ],
)
def test_data_files_as_other_programs_save_them(tmp_path, content):
    path = write(tmp_path, {"a.dat": content}) / "a.dat"
    assert read_rows(path, 3, (0, 1)).tolist() == [[1, 2.5, 0], [3, 4, 1]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,y,label\n1,2,0", "line 1: expected 3 numbers"),
        ("1,2,0\n\n1;2;1", "line 3: expected 3 numbers"),
        ("1,nan,0", "line 1: expected 3 numbers"),
        ("1,2,0\n1,2,-1", "line 2: the label -1 is not one of"),
        ("1,2,0", "no row with the label 1"),
        ("", "has no rows"),
    ],
)
def test_a_bad_data_file_is_named_with_its_line(tmp_path, content, message):
    with pytest.raises(UsageError, match=message):
        read_rows(write(tmp_path, {"a.dat": content}) / "a.dat", 3, (0, 1))


@pytest.mark.parametrize(
    ("line", "name", "value"),
    [
        ("Tuned C: 30", "C", 30),
        ("- **tuned c** = 1e2.", "C", 100),
        ("Tuned σ:\t.3 (from 13 values)", "sigma", 0.3),
        ("Tuned accuracy: 94.5 %", "accuracy", 0.945),
        ("Tuned accuracy: 94.5", "accuracy", 0.945),
        ("Tuned accuracy: 0.9 on held-out rows", "accuracy", 0.9),
    ],
)
def test_tuned_values_as_students_type_them(line, name, value):
    template = (TEMPLATE / "README").read_text()
    assert tuned_value(f"{template}\r\n{line}\r\n", name) == pytest.approx(value)


@pytest.mark.parametrize(
    "text",
    ["", "0,3", "1,000", "1 000", "10^2", "10**2", "3 or 6", "-1", "0", "3%", "1\nTuned C: 2"],
)
def test_an_unclear_tuned_value_is_not_guessed(text):
    with pytest.raises(Failure, match="'Tuned C:'"):
        tuned_value(f"Tuned C: {text}", "C")
