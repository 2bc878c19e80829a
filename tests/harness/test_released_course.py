"""A course that was written for version 0.1 keeps its scores."""

import shutil
from pathlib import Path

import pytest
from helpers import grade, write

COURSE = Path(__file__).with_name("released_course")
SOLUTION = (COURSE / "reference/pca/pca.py").read_text()
EIGENVECTORS = "def components(X, k):\n    return np.linalg.eigh(np.cov(X.T))[1].T[::-1][:k]\n"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    copy = tmp_path_factory.mktemp("released") / "course"
    return shutil.copytree(COURSE, copy, ignore=shutil.ignore_patterns("conftest.py"))


# The answers are the reference, the template and the gallery's; version 0.1 gave these scores.
@pytest.mark.parametrize(
    ("answer", "scores", "mistake"),
    [
        (SOLUTION, [7, 3, 10], None),
        ((COURSE / "student_template/pca/pca.py").read_text(), [0, 0, 0], None),
        (SOLUTION + EIGENVECTORS, [7, 3, 10], None),
        (SOLUTION.replace("svd(X - X.mean(axis=0),", "svd(X,"), [0, 3, 10], None),
        (SOLUTION.replace("Xnew - X.mean", "Xnew - Xnew.mean"), [7, 3, 0], "own-mean"),
    ],
    ids=["reference", "template", "eigenvectors", "not centred", "own mean"],
)
def test_the_pca_course_gets_its_released_scores(tmp_path, course, answer, scores, mistake):
    results = grade(write(tmp_path / "upload", {"pca.py": answer}), "--course", course)
    tests = {test["number"]: test for test in results["tests"] if test["max_score"]}
    assert {number: test["score"] for number, test in tests.items()} == dict(
        zip(["1.01", "1.02", "2.01"], scores, strict=True)
    )
    assert results["score"] == sum(scores)
    assert tests["2.01"]["extra_data"].get("mistake") == mistake
