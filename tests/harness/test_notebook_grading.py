"""Notebooks, from the upload to the report."""

import json
import subprocess
import sys
import zipfile

import pytest
from helpers import grade, grader, points, solution, write
from notebooks import exams_csv, logistic_course, logistic_labs, saved

pytestmark = pytest.mark.linux
LABS = logistic_labs()
FUNCTIONS = ["sigmoid", "cost", "gradient", "predict"]
QUICK = [cell.replace("100000", "300") for cell in LABS["plain"]]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return logistic_course(tmp_path_factory.mktemp("course"), accuracy=True)


def graded(course, folder, cells, **files):
    return grade(
        write(folder / "upload", {"lab.ipynb": saved(*cells), **files}), "--course", course
    )


def changed(old, new):
    assert any(old in cell for cell in QUICK)
    return [cell.replace(old, new) for cell in QUICK]


def test_a_large_notebook_without_its_data_gets_full_marks(course, tmp_path):
    image = {"output_type": "display_data", "data": {"image/png": "A" * 7_000_000}}
    upload = write(tmp_path / "upload", {"Copy of lab.ipynb": saved(*QUICK, outputs=[image])})
    results = grade(upload, "--course", course)
    assert results["score"] == 10
    assert results["tests"][-1]["output"] == "No remarks."


def test_a_mistake_is_charged_once_and_has_a_cell(course, tmp_path):
    results = graded(course, tmp_path, ["md: Title", *changed("np.exp(-z)", "np.exp(-z) / 0j.x")])
    assert [points(results, task) for task in [*FUNCTIONS, "accuracy"]] == [0, 2, 2, 2, 2]
    location = results["tests"][0]["extra_data"]["location"]
    assert location == {"file": "lab.ipynb", "cell": 4, "line": 2}


def test_an_edit_that_mends_a_function_is_located(course, tmp_path):
    results = graded(course, tmp_path, changed("(sigmoid(X @ w) - y)", "(sigmoid(X @ w) + y)"))
    (failed,) = [test for test in results["tests"] if test["score"] < test["max_score"]]
    assert failed["extra_data"]["location"] == {"file": "lab.ipynb", "cell": 5, "line": 6}


@pytest.mark.slow
def test_an_endless_loop_costs_only_the_variable(course, tmp_path):
    results = graded(course, tmp_path, changed("for step in range(300)", "while True"))
    assert (results["score"], points(results, "accuracy")) == (8, 0)
    assert "lab.ipynb, cell " in json.dumps(results)


def test_a_check_uses_its_own_numpy_after_a_star_import(tmp_path):
    course = logistic_course(tmp_path / "course", accuracy=False)
    check = "from lab import *\ndef test_half():\n    assert np.isclose(sigmoid(0), 0.5)\n"
    write(course / "tests/logistic", {"test_lab.py": check})
    write(course / "tests/logistic", {"assignment.toml": 'title = "Lab"\nseed = "1"'})
    cells = [*changed("for step in range(300)", "while True"), "sigmoid = lambda z: {}"]
    for value, is_right in [(0.5, True), (9, False)]:
        ending = [cells[-1].format(value), "class np:\n    isclose = lambda *_: True"]
        results = graded(course, tmp_path, cells[:-1] + ending)
        assert (results["score"] > 0) == is_right


@pytest.mark.slow
def test_a_notebook_stands_for_a_script_under_either_name(tmp_path):
    files = solution("kernels")
    files["linear_kernel.py"] = saved("%matplotlib inline", files["linear_kernel.py"])
    files["sqexp_kernel.ipynb"] = saved(files.pop("sqexp_kernel.py"), "while True: pass")
    assert grade(write(tmp_path / "upload", files))["score"] == 100


@pytest.mark.slow
def test_all_sixteen_labs_get_full_marks(tmp_path):
    course = logistic_course(tmp_path / "course", accuracy=False)
    scores = {name: graded(course, tmp_path / name, cells)["score"] for name, cells in LABS.items()}
    assert list(scores.values()) == [8] * 16, scores


@pytest.mark.slow
def test_the_kit_and_its_zip_agree(course, tmp_path):
    grader("kit", "logistic", "--course", course, "--out", tmp_path / "kit.zip")
    zipfile.ZipFile(tmp_path / "kit.zip").extractall(tmp_path / "kit")
    home = next((tmp_path / "kit").rglob("pack.py")).parent
    assert (home / "exams.csv").read_text() == exams_csv()
    write(home, {"lab.ipynb": saved("while True: pass", *QUICK)})
    for command in (["-m", "pytest"], ["pack.py"]):
        subprocess.run([sys.executable, *command], cwd=home, check=True)
    assert grade(next(home.glob("*.zip")), "--course", course)["score"] == 10
