"""The Melbourne case study: its solver, its table, its notebooks, and a submission's version."""

import csv
import os
import runpy
import shutil

import numpy as np
import pytest
from helpers import ROOT, edited, grader, solution, write
from sklearn.linear_model import Ridge
from test_answer_key import claims, shown
from threadpoolctl import threadpool_limits

REFERENCE, TEMPLATE = ROOT / "reference/kernels", ROOT / "student_template/kernels"
case_study = runpy.run_path(str(REFERENCE / "case_study.py"))
melbourne = runpy.run_path(str(TEMPLATE / "melbourne.py"))
load, GRIDS = melbourne["load"], melbourne["GRIDS"]
TABLE = claims("kernels", "Q7")[:14]  # three models of four cells, and the baseline's two


def kernel(name):
    return runpy.run_path(str(REFERENCE / f"{name}_kernel.py"))[f"calc_{name}_kernel"]


@pytest.mark.parametrize("features", ["linear", "sqexp", "periodic", "no kernel", "constant"])
def test_ridge_path_agrees_with_ridge(features):
    x, y = (part[::10] for part in load("train"))
    others = {
        "no kernel": np.random.RandomState(0).normal(size=(len(x), len(x))),
        "constant": np.ones((len(x), len(x))),
    }
    K = others[features] if features in others else kernel(features)(x, x)
    alphas = [1e-5, 0.01, 10, 1e5]
    weights, intercepts = case_study["ridge_path"](K, y, alphas)
    expected = [Ridge(alpha, solver="svd").fit(K, y).predict(K) for alpha in alphas]
    np.testing.assert_allclose((K @ weights + intercepts).T, expected, atol=1e-4)


def test_baseline_takes_the_median_of_the_days_that_exist():
    years = np.array([[0.0], [1.0], [2 + 1 / 365], [3 + 2 / 365], [4.0], [-4.0]])
    known = years, np.array([1.0, 2.0, 30.0, 100.0, 100.0, 100.0])
    predictions = case_study["baseline"](np.array([[5.0], [5.5]]), known)
    np.testing.assert_equal(predictions, [2.0, np.nan])


def test_the_study_gives_the_answer_keys_numbers():
    splits = [load(split) for split in ("train", "valid", "test")]
    # The winners and one rival each. The slow tests search the whole grids.
    grids = {
        "linear": GRIDS["linear"],
        "sqexp": GRIDS["sqexp"] | {"length_scale": GRIDS["sqexp"]["length_scale"][5:7]},
        "periodic": GRIDS["periodic"] | {"period": [0.5, 1.0], "length_scale": [0.27]},
    }
    with threadpool_limits(1):
        studies = [case_study["study"](kernel(name), grid, *splits) for name, grid in grids.items()]
    linear, sqexp, periodic = studies
    baseline = case_study["baseline_errors"](load("train", "valid"), load("test"))
    cells = [[melbourne["describe"](done.chosen), *shown(done.errors, 3)] for done in studies]
    margins = np.array([sqexp.errors[2], baseline[1]]) - periodic.errors[2]
    *numbers, spread = claims("kernels", "Q7")
    assert numbers == sum(cells, []) + shown(baseline, 3) + shown(margins, 1)
    assert np.ptp([error for _, error in linear.searched]) < float(spread)

    year = np.linspace(5, 6, 366).reshape(-1, 1)
    line, level, seasons = (done.predict(year) for done in studies)
    assert np.ptp(level) < 1e-6
    extremes = [level[0], seasons.min(), seasons.max()]
    assert claims("kernels", "Q6") == shown(line[-1] - line[0], 2) + shown(extremes, 1)


def experiments(tmp_path, files, *options):
    out = tmp_path / "out"
    done = grader("experiments", write(tmp_path / "work", files), "--out", out, "--trust", *options)
    with (out / "comparison.csv").open(encoding="utf-8-sig") as table:
        cells = [cell for row in list(csv.reader(table))[1:] for cell in row[1:] if cell]
    return done.stdout, cells, sorted(path.stem for path in out.glob("*.png"))


def test_broken_kernels_spoil_only_their_own_results(tmp_path):
    files = edited(solution("kernels"), "sqexp_kernel.py", "return np.exp(", "return np.log(")
    del files["periodic_kernel.py"]
    printed, cells, figures = experiments(tmp_path, files)
    assert figures == ["linear"] and cells == TABLE[:4] + TABLE[12:]
    assert "periodic_kernel.py is missing" in printed and "of your result is -inf" in printed


@pytest.mark.slow
def test_a_submission_with_jitter_and_a_pair_loop_gives_the_table(tmp_path):
    jittered = "return 1e-8 * np.eye(len(x_QF), len(x_train_NF)) + np.exp("
    pair_loop = "np.array([[np.dot(x, z) for z in x_train_NF] for x in x_QF])"
    files = edited(solution("kernels"), "periodic_kernel.py", "return np.exp(", jittered)
    files = edited(files, "linear_kernel.py", "x_QF @ x_train_NF.T", pair_loop)
    _, cells, figures = experiments(tmp_path, files)
    assert cells == TABLE and figures == sorted(GRIDS)


def execute(notebook, folder):
    """What the notebook's last cell prints, and how many figures it shows."""
    from nbclient import NotebookClient

    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # other tests need the other cores
    NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute(env=one_thread)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    last = "".join(output.text for output in notebook.cells[-1].outputs)
    return last, sum("image/png" in output.get("data", {}) for output in outputs)


@pytest.mark.slow
def test_the_reference_notebook_gives_the_table():
    import nbformat

    table, figures = execute(nbformat.read(REFERENCE / "hw5.ipynb", 4), REFERENCE)
    assert figures == 3 and [cell for cell in TABLE if cell not in table] == []


@pytest.mark.slow
def test_the_starter_notebook_gives_the_table_once_it_is_filled_in(tmp_path):
    import nbformat

    kit = write(shutil.copytree(TEMPLATE, tmp_path / "kit"), solution("kernels"))
    shutil.copy(REFERENCE / "case_study.py", kit)
    work = [
        "return min(case_study.search(kernel, grid, train, valid), key=lambda point: point[1])",
        "return case_study.baseline(x_Q1, train_valid)",
    ]
    notebook, gap = nbformat.read(kit / "hw5.ipynb", 4), "raise NotImplementedError"
    for cell, line in zip([c for c in notebook.cells if gap in c.source], work, strict=True):
        cell.source = "import case_study\n" + cell.source.replace(gap, line)
    table, figures = execute(notebook, kit)
    assert figures == 3 and [cell for cell in TABLE if "=" not in cell and cell not in table] == []
