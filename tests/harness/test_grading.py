"""Scores and feedback through the command line. The galleries cover many more answers."""

import os
import re
import textwrap

import pytest
from helpers import ROOT, copy_course, edited, feedback, grade, grader, points, solution, write

from grader.assignment.folders import find_assignment
from grader.commands.audit.gallery import apply, read_gallery

KERNELS, REGRESSION = solution("kernels"), solution("regression_svm")
FLIPPED = edited(REGRESSION, "logreg.py", "np.negative(Z)", "Z")


@pytest.mark.parametrize(
    ("name", "best", "out_of"), [("kernels", 100, 100), ("regression_svm", 90, 80)]
)
def test_reference_and_template(tmp_path, name, best, out_of):
    stubs = find_assignment(None, name).stubs()
    full, empty = grade(write(tmp_path / "a", solution(name))), grade(write(tmp_path / "b", stubs))
    assert (full["score"], empty["score"]) == (best, 0)
    assert [test["name"] for test in full["tests"]] == [test["name"] for test in empty["tests"]]
    assert sum(test["max_score"] for test in empty["tests"]) == out_of
    assert {test["status"] for test in full["tests"]} == {"passed"}
    for task in find_assignment(None, name).settings.tasks:
        tests = [test for test in full["tests"] if task in test["tags"]]
        worth = sum(test["score"] for test in tests)
        assert sum(t["score"] for t in tests if "values" in t["tags"]) >= 0.6 * worth
        speed = sum(test["score"] for test in tests if "speed" in test["tags"])
        assert speed == (worth / 10 if "kernel" in task.lower() else 0)


def test_the_readme_shows_real_feedback():
    printed = grader("grade", ROOT / "examples/partly_right").stdout
    shown = re.search(r"```text\n(FAILED.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
    assert shown in printed
    assert "75 / 100" in printed


def test_feedback_is_the_same_with_and_without_stored_answers(tmp_path):
    upload = write(
        tmp_path / "upload", edited(KERNELS, "sqexp_kernel.py", "axis=2)", "axis=2) * 3")
    )
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache"), "CI": "true"}
    first, second = (grade(upload, env=environment)["tests"] for _ in range(2))
    (store,) = tmp_path.glob("cache/*/*")
    store.write_bytes(store.read_bytes()[:999])
    assert first == second == grade(upload, env=environment)["tests"] == grade(upload)["tests"]


@pytest.mark.slow
def test_follow_through_serves_every_accepted_layout(tmp_path):
    assignment = find_assignment(None, "regression_svm")
    for entry in read_gallery(assignment).right:
        if entry.code.startswith("class LogisticRegression"):
            files = apply(entry, REGRESSION, assignment.settings)
            files["logreg.py"] += "\nright = LogisticRegression.sigmoid"
            files["logreg.py"] += (
                "\nLogisticRegression.sigmoid = lambda self, Z: 1 - right(self, Z)"
            )
            results = grade(write(tmp_path / entry.name, files))
            assert results["score"] == 88, entry.name
            assert "a correct sigmoid" in feedback(results, "computeCost")


def test_follow_through_guesses_the_layout_of_a_method_that_crashes(tmp_path):
    files = edited(REGRESSION, "logreg.py", "return gradient", "return np.asscalar(gradient)")
    files = edited(files, "logreg.py", "size=A.shape[1])", "size=(A.shape[1], 1))")
    files = edited(files, "logreg.py", "theta - step", "theta - step[:, np.newaxis]")
    results = grade(write(tmp_path / "upload", files))
    assert (points(results, "computeGradient"), results["score"]) == (0, 81)


CONTAINERS = {  # how polyfeatures wraps its rows, and how fit and predict rely on that
    "np.matrix(rows)": "np.c_[np.ones(len(X)), P.A]",
    "rows": "np.array([[1] + row for row in P])",
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("powers", ["range(degree)", "range(1, degree)"])
def test_follow_through_keeps_the_container_of_a_wrong_result(tmp_path, container, powers):
    source = f"""
        import numpy as np
        class PolynomialRegression:
            def __init__(self, degree=1, regLambda=1e-8):
                self.degree, self.regLambda = degree, regLambda
            def polyfeatures(self, X, degree):
                rows = [[x**k for k in {powers}] for x in X]
                return {container}
            def design(self, X):
                P = self.polyfeatures(X, self.degree)
                return {CONTAINERS[container]}
            def fit(self, X, y):
                A = self.design(X)
                self.theta = np.linalg.pinv(A.T @ A + self.regLambda * np.diag(A.var(0))) @ A.T @ y
            def predict(self, X):
                return self.design(X) @ self.theta
    """
    results = grade(write(tmp_path / "upload", {"polyreg.py": textwrap.dedent(source)}))
    assert points(results, "polyfeatures") < 5
    assert points(results, "PolynomialRegression") == 12


def test_only_a_prerequisite_that_is_used_and_lost_marks_is_blamed(tmp_path):
    files = edited(FLIPPED, "logreg.py", "regLambda / 2", "regLambda")  # fit never calls the cost
    text = feedback(grade(write(tmp_path / "upload", files)), "LogisticRegression")
    assert "Passed with a correct sigmoid in place" in text


def test_a_second_mistake_behind_the_first_is_still_charged_and_named(tmp_path):
    files = edited(FLIPPED, "logreg.py", "return gradient", "return gradient / len(y)")
    results = grade(write(tmp_path / "upload", files))
    assert (points(results, "computeGradient"), results["score"]) == (3, 82)
    assert "Mend sigmoid first" in feedback(results, "computeGradient")
    assert "mean over the n rows" in feedback(results, "computeGradient")


@pytest.mark.parametrize("body", ["raise NotImplementedError", "while True: pass"])
def test_follow_through_past_a_prerequisite_that_gives_nothing(tmp_path, body):
    course = copy_course(tmp_path / "course", "regression_svm")
    settings = course / "tests/regression_svm/assignment.toml"
    settings.write_text(settings.read_text().replace("call_seconds = 10", "call_seconds = 1"))
    files = edited(REGRESSION, "logreg.py", "return np.exp(-np.logaddexp(0, np.negative(Z)))", body)
    assert grade(write(tmp_path / "upload", files), "--course", course)["score"] == 87


def test_the_forbidden_line_is_quoted(tmp_path):
    helper = "from scipy.spatial import distance\nmine = getattr(distance, 'cd' + 'ist')"
    files = edited(
        REGRESSION, "svmKernels.py", "np.sum(differences**2, axis=2)", "tools.mine(X1, X2) ** 2"
    )
    files["svmKernels.py"] += "import tools"
    results = grade(write(tmp_path / "upload", {**files, "tools.py": helper}))
    assert results["score"] == 80
    assert "calls scipy.spatial.distance.cdist" in feedback(results, "myGaussianKernel")
    assert "squared_distances = tools.mine(X1, X2) ** 2" in feedback(results, "myGaussianKernel")


@pytest.mark.slow
def test_total_points_rescales(tmp_path):
    course = copy_course(tmp_path / "course", "regression_svm")
    settings = course / "tests/regression_svm/assignment.toml"
    settings.write_text("total_points = 40\n" + settings.read_text())
    results = grade(write(tmp_path / "upload", FLIPPED), "--course", course)
    assert (results["score"], sum(test["max_score"] for test in results["tests"])) == (44, 40)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("points = 40", "pionts = 40", "calc_periodic_kernel.pionts'. Did you mean 'points'?"),
        ("points = 40", 'points = "40"', "'tasks.calc_periodic_kernel.points' must be a number"),
        ("points = 40", "points = 0", "'tasks.calc_periodic_kernel.points' must be above 0"),
        ("points = 40", "points = 41", "weigh 40, but 'tasks.calc_periodic_kernel.points' is 41"),
        ("points = 40", "points = 4,0", "points = 4,0"),
        ("points = 40", 'points = 40\nneeds = ["calc_linear"]', "mean 'calc_linear_kernel'?"),
        ("title =", "# title =", "the key 'title' is missing"),
        ("[hand_in]", '[visibility]\ntest_shap = "hidden"\n[hand_in]', "mean 'test_shape'?"),
        ("[hand_in]", '[visibility]\ntest_shape = "hiden"\n[hand_in]', "test_shape' must be"),
    ],
)  # fmt: skip
def test_a_slip_in_assignment_toml_is_named(tmp_path, old, new, message):
    settings = copy_course(tmp_path, "kernels") / "tests/kernels/assignment.toml"
    settings.write_text(settings.read_text().replace(old, new))
    done = grader("grade", tmp_path / "reference/kernels", "--course", tmp_path, check=False)
    assert done.returncode == 2
    assert message in done.stderr
    assert "Traceback" not in done.stderr
