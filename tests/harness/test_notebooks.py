"""A notebook is a module that runs only what is asked of it."""

import inspect
import os
import pickle
import re
import subprocess
import sys
import traceback
from contextlib import ExitStack
from unittest import mock

import numpy as np
import pytest
from notebooks import exams_csv, from_the_top, installed, logistic_labs, saved

from grader.errors import Location
from grader.feedback.words import _uses_a_script

LABS = logistic_labs()
NEVER = "raise MemoryError"  # which is not skipped, so the test fails if it runs


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Returns the loader and the module. The first argument may be all the files."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")

    def load(*cells, **options):
        files = cells[0] if isinstance(cells[0], dict) else {"lab.ipynb": saved(*cells)}
        loader = stack.enter_context(installed(tmp_path, files, **options))
        return loader, loader.load("lab")

    with ExitStack() as stack:
        yield load


def lines_run(action):
    """The lines of the notebook that run, each with the name of its function."""
    seen = set()

    def trace(frame, event, _):
        if frame.f_code.co_filename.endswith("lab.ipynb"):
            seen.add((frame.f_code.co_name, frame.f_lineno))
            return trace
        return None

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        action()
    finally:
        sys.settrace(before)
    return seen


@pytest.mark.parametrize("has_data", [True, False])
@pytest.mark.parametrize("name", LABS)
def test_a_right_function_pays_for_nothing_else(load, name, has_data):
    files = {"lab.ipynb": saved(*LABS[name])} | ({"exams.csv": exams_csv()} if has_data else {})
    loader, lab = load(files)
    run = lines_run(lambda: (lab.sigmoid, lab.cost, lab.gradient, lab.predict))
    assert {function for function, _ in run} <= {"<module>", "timed", "LogisticRegression"}
    lines = loader.source("lab.ipynb").split("\n")
    code = "\n".join(lines[line - 1] for _, line in run)
    assert not re.search(r"^(for|while) |plt|plot|exams|pip|pandas|drive", code, re.MULTILINE)

    chance = np.random.default_rng(1)
    X, y, w = chance.normal(size=(9, 3)), chance.integers(0, 2, 9), chance.normal(size=3)
    p = 1 / (1 + np.exp(-X @ w))
    assert lab.sigmoid(X @ w) == pytest.approx(p)
    assert lab.cost(X, y, w) == pytest.approx(-np.log(np.where(y, p, 1 - p)).mean())
    assert lab.gradient(X, y, w) == pytest.approx(X.T @ (p - y) / 9)
    assert list(lab.predict(X, w)) == list(p >= 0.5)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [name for name in LABS if "accuracy" in "".join(LABS[name])])
def test_a_result_is_that_of_a_full_run(load, name):
    cells = [re.sub(r"\b\d+0000\b", "200", cell) for cell in LABS[name]]
    loader, lab = load({"lab.ipynb": saved(*cells), "exams.csv": exams_csv()})
    loader.forget()
    np.random.seed(0)
    lab = loader.load("lab")
    lazy = (lab.accuracy, list(getattr(lab, "w", [])))
    np.random.seed(0)
    full = from_the_top([loader.source("lab.ipynb")])
    assert lazy == (full["accuracy"], list(full.get("w", [])))


def test_a_variable_has_its_changes_but_skips_its_readers(load, capsys):
    _, lab = load(
        "import pandas as pd\ndf = pd.DataFrame({'x': [1.0, None, 3.0]})",
        "def train(X):\n    w = X.mean() * 0\n    w -= X.sum()\n    raise MemoryError",
        "w = train(df.values)\ndf.plot()",
        "df.dropna(inplace=True)\ncolumn = 'x'\ndf[column] *= print('doubling') or 2",
        "w = train(df)",
    )
    assert lab["df"].x.tolist() == [2, 6]
    assert capsys.readouterr().out == ""


@pytest.mark.slow
def test_models_and_figures_are_those_of_a_full_run(load):
    cell = """
import numpy as np, pandas as pd, matplotlib.pyplot as plt
from sklearn import ensemble, linear_model, model_selection, pipeline, preprocessing
np.random.seed(1)
df = pd.read_csv("exams.csv", names=["a", "b", "y"])
df.loc[df.a > 90, "a"] = 90
X, _, y, _ = model_selection.train_test_split(df.drop("y", axis=1), df["y"])
scaler = preprocessing.StandardScaler()
steps = pipeline.Pipeline([("scale", scaler), ("fit", linear_model.LogisticRegression())])
steps.fit(X, y)
mean = scaler.mean_
importances = ensemble.RandomForestClassifier(5).fit(X, y).feature_importances_
figure, axes = plt.subplots()
plt.title("Marks")
title = axes.get_title()
"""
    loader, lab = load({"lab.ipynb": saved(cell), "exams.csv": exams_csv()})
    assert max(line for _, line in lines_run(lambda: lab.X)) == 8  # so no model was fitted
    full = from_the_top([cell])
    for name in ("title", "importances", "mean", "X", "df"):
        assert repr(lab[name]) == repr(full[name])


def test_what_later_cells_add_to_a_function_or_class(load):
    _, lab = load(
        "from functools import singledispatch\n@singledispatch\ndef size(x): return 0",
        "class Model: pass\ndef add_to(kind): return lambda f: setattr(kind, f.__name__, f)",
        f"size(Model())\nfor _ in [size(1)]: {NEVER}",
        "@size.register(list)\ndef _(x): return len(x)",
        "@add_to(Model)\ndef predict(self): return SCALE\nSCALE = 2",
    )
    assert (lab.size([1, 2, 3]), lab.Model().predict()) == (3, 2)


def test_code_that_cannot_be_followed_costs_no_function(load):
    tangle = "x = " + " + ".join(["f()"] * 600)
    _, lab = load("def f(): return n", "n = 1", f"for i in eval('[1]'): {NEVER}", tangle)
    assert lab.f() == 1


def test_saved_outputs_are_not_trusted(load):
    output = {"output_type": "execute_result", "data": {"text/plain": "1.0"}}
    _, lab = load({"lab.ipynb": saved("accuracy = 0.5\naccuracy", outputs=[output])})
    assert lab.accuracy == 0.5


def test_training_runs_once_whatever_is_read_first(load, tmp_path):
    _, lab = load(
        "import numpy as np\nX = np.ones(3)\nclass Model: pass",
        "def train(X):\n    print(file=open('runs.log', 'a'))\n    return X * 2\nw = train(X)",
        "result = w.sum()\nfirst = result\nmodel = Model()",
        "result = w.max()\nsecond = result\nX += 1",
    )
    assert (lab.X[0], lab.second, lab.w[0], lab.first, lab.result) == (2, 2, 2, 6, 2)
    assert isinstance(lab.model, lab.Model)
    assert (tmp_path / "runs.log").read_text() == "\n"


def test_what_a_check_does_reaches_no_value_and_is_not_overwritten(load):
    _, lab = load("rate = 1\nrows = [1, 2]", "def f(): return rate", "total = sum(rows) * rate")
    lab.rate = 5
    lab.rows.append(100)
    assert (lab.total, lab.f(), lab.rate, lab.rows) == (3, 5, 5, [1, 2, 100])
    with mock.patch("lab.f", lambda: 0):
        assert lab.f() == 0
    assert lab.f() == 5


def test_reading_leaves_the_checks_random_state_alone(load):
    _, lab = load("import numpy as np\nnp.random.seed(1)\nx = np.random.rand()")
    np.random.seed(2)
    assert lab.x == np.random.RandomState(1).rand()
    assert np.random.rand() == np.random.RandomState(2).rand()


def test_dir_hasattr_and_star_imports(load):
    _, lab = load("def f(): return 1\ngone = 1\ndel gone\nfailed = 1 / 0", f"for w in [1]: {NEVER}")
    assert {"f", "w"} <= set(dir(lab))
    assert [hasattr(lab, name) for name in ("f", "gone", "failed", "other")] == [1, 0, 0, 0]
    namespace = {}
    exec("from lab import *\ndef check(): return f()", namespace)
    assert namespace["check"]() == 1


def test_files_and_folders_are_as_in_their_turn(load, tmp_path):
    (tmp_path / "inner").mkdir()
    _, lab = load(
        "import os, pickle\nclass Point:\n    def size(self): return SIZE\nSIZE = 3",
        "out = open('point.pkl', 'wb')\npickle.dump(Point(), out)\nout.close()",
        f"with open('log.txt', 'w'): {NEVER}",
        "size = pickle.load(open('point.pkl', 'rb')).size()",
        "os.chdir('inner')\nplace = os.getcwd()",
    )
    assert (lab.place, lab.size) == (str(tmp_path / "inner"), 3)
    assert type(pickle.loads(pickle.dumps(lab.Point()))) is lab.Point


def test_locations_name_the_cell_and_line(load):
    loader, lab = load(
        "md: Title",
        "\n%matplotlib inline\nx = !ls \\\n -l\ndef f():\n    return 1 / 0",
        "y = 1\nz = missing",
        "def g():\n    return (",
    )
    with pytest.raises(ZeroDivisionError) as raised:
        lab.f()
    frame = traceback.extract_tb(raised.tb)[-1]
    assert loader.locate(frame.filename, frame.lineno) == Location("lab.ipynb", 6, 2)
    assert inspect.getsource(lab.f) == "def f():\n    return 1 / 0\n"
    assert not hasattr(lab, "z")
    assert [(skip.location, type(skip.error), skip.names) for skip in loader.skipped] == [
        (Location("lab.ipynb", 2, 4), SyntaxError, ("g",)),
        (Location("lab.ipynb", 2, 3), NameError, ("z",)),
    ]


def test_edits_and_stand_ins_reach_later_cells(load):
    loader, lab = load("def f(): return 1", "x = f()")
    loader.forget()
    loader.sources["lab.ipynb"] = loader.source("lab.ipynb").replace("return 1", "return 2")
    assert loader.load("lab").x == 2
    loader.forget()
    loader.after_statement = lambda module: "f" in vars(module) and setattr(module, "f", lambda: 3)
    assert loader.load("lab").x == 3


FUNCTION = "def f():\n\n    return n"
EXPORTS = {
    "renamed": saved("n = 1", NEVER, FUNCTION),
    "Jupyter": "#!/usr/bin/env python\n\n# In[1]:\n\nget_ipython().system('ls')\nn = 1\n\n"
    f"# In[ ]:\n\nNot code at all\n\n# In[2]:\n\n{NEVER}\n{FUNCTION}",
    "Colab": '"""lab.ipynb\n\nAutomatically generated by Colab.\n"""\n\n!pip install x\nn = 1\n\n'
    f"Not code at all\n\n{NEVER}\n\n{FUNCTION}",
}


@pytest.mark.parametrize("required", ["lab.py", "lab.ipynb"])
@pytest.mark.parametrize("kind", EXPORTS)
def test_a_notebook_that_is_handed_in_as_a_script(load, kind, required):
    assert load({"lab.py": EXPORTS[kind]}, required=[required])[1].f() == 1


def test_a_script_that_is_handed_in_as_a_notebook(load, capsys):
    with mock.patch("builtins.print") as printed:
        load({"lab.ipynb": saved("print('hello')")}, required=["lab.py"])
    printed.assert_called_once_with("hello")


def test_a_damaged_notebook_fails_the_import(load):
    with pytest.raises(SyntaxError, match="save it again"):
        load({"lab.ipynb": saved("x = 1")[:-30]})


def test_helpers_that_a_notebook_writes_or_runs(load):
    cells = ["%%writefile made.py\nx = 1", "%run tools.py", "import made\ntotal = made.x + y"]
    _, lab = load({"lab.ipynb": saved(*cells), "tools.py": "y = 2"})
    assert lab.total == 3
    del sys.modules["made"]


def test_nothing_is_installed(load, monkeypatch):
    monkeypatch.setattr(os, "system", started := mock.Mock())
    monkeypatch.setattr(subprocess, "Popen", started)
    _, lab = load(*LABS["installs and downloads"], "exec('n = 1')")
    assert lab.n == 1  # which depends on every statement
    started.assert_not_called()


def test_a_reference_notebook_skips_nothing_that_it_needs(load):
    _, lab = load("x = 1 / 0", "y = 2", prefix="_reference")
    assert lab.y == 2
    with pytest.raises(ZeroDivisionError):
        lab["x"]


def test_a_snippet_that_imports_only_a_library_is_for_a_cell():
    assert not _uses_a_script("import torch\nx_ = torch.tensor([1])\nprint(f(x_))")
    assert _uses_a_script("import torch\nimport hw\nx = torch.tensor([1])\nprint(hw.f(x))")
