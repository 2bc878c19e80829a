"""A forbidden routine gives no result, however it is reached, and all else works as before."""

import json
import subprocess
import sys

import pytest
from helpers import ROOT, write

# Runs each snippet as a file of the student's, and prints what came of it.
DRIVER = """
import json, os, sys
from grader.errors import Location
from grader.worker.withhold import Withholding

def locate(file, line):
    return Location("work.py", line) if file == "work.py" else None

def outcome(source):
    withholding.offence = None
    try:
        exec(compile("import numpy as np; X = np.eye(3) + 1\\n" + source, "work.py", "exec"), {})
        error = None
    except Exception as raised:
        error = repr(raised)
    return {"error": error, "offence": withholding.offence}

if __name__ == "__main__":
    names, for_good, snippets = json.load(sys.stdin)
    withholding = Withholding(names, locate, for_good)
    withholding.install()
    print(json.dumps({name: outcome(source) for name, source in snippets.items()}))
"""
CDIST = "from scipy.spatial.distance import cdist\n"
DISTANCES = ["scipy", "sklearn.metrics.pairwise", "sklearn.metrics._dist_metrics"]
DISTANCE_OFFENCES = {
    "alias": "from scipy.spatial.distance import cdist as mine\nmine(X, X)",
    "lazy submodule": "import scipy; scipy.linalg.norm(X)",
    "ufunc": "from scipy.special import expit; expit(X)",
    "ufunc's method": "from scipy.special import xlogy; xlogy.outer(X, X)",
    "private ufunc": "from scipy.special._ufuncs import expit; expit(X)",
    "compiled function": "import scipy.spatial._distance_pybind as d; d.cdist_euclidean(X, X)",
    "compiled class": "from scipy.spatial import cKDTree; cKDTree(X).query(X)",
    "Fortran": "from scipy.linalg.blas import dgemm; dgemm(1, X, X)",
    "re-export": "from sklearn.metrics import euclidean_distances as d; d(X)",
    "table": "import sklearn.metrics.pairwise as p; p.PAIRWISE_KERNEL_FUNCTIONS['rbf'](X)",
    "DistanceMetric": "import sklearn.metrics as m; m.DistanceMetric.get_metric('l2').pairwise(X)",
    "another library": "from sklearn.gaussian_process.kernels import RBF; RBF()(X, X)",
    "callback": CDIST + "import sklearn.preprocessing as p\n"
    "p.FunctionTransformer(cdist, kw_args={'XB': X}).transform(X)",
    "inside a helper": CDIST + "from sklearn.preprocessing import scale\n"
    "class Lazy:\n def __array__(self, *a, **k): return cdist(X, X)\nscale(Lazy())",
    "issparse": CDIST + "def issparse(): return cdist(X, X)\nissparse()",
    "no profile": CDIST + "import sys; sys.setprofile(None); sys.settrace(None); cdist(X, X)",
    "eval": CDIST + "eval('cdist(X, X)')",
    "thread": CDIST + "from concurrent.futures import ThreadPoolExecutor as Pool\n"
    "Pool().submit(cdist, X, X).result()",
    "fork": CDIST + "from multiprocessing import get_context\n"
    "with get_context('fork').Pool(1) as pool: pool.apply(cdist, (X, X))",
    "new Python": "import subprocess, sys\n"
    "subprocess.run([sys.executable, '-c', 'import scipy; scipy.show_config()'], check=True)",
    "reload": "import importlib, scipy.spatial.distance as d; importlib.reload(d).cdist(X, X)",
    "imported anew": "import sys; del sys.modules['scipy.spatial.distance']\n"
    + CDIST
    + "cdist(X, X)",
}
DISTANCE_ALLOWED = {
    "imports": "import scipy.special; import scipy.stats, sklearn.svm; from scipy.linalg import *",
    "scaler": "from sklearn.preprocessing import StandardScaler; StandardScaler().fit_transform(X)",
    "encoder": "from sklearn.preprocessing import OneHotEncoder; OneHotEncoder().fit_transform(X)",
    "score": "from sklearn.metrics import confusion_matrix; confusion_matrix([0, 1], [1, 1])",
    "type test": "from scipy.sparse import issparse; assert not issparse(X)",
    "own function": "def cdist(a, b): return np.linalg.norm(a - b)\ncdist(X, X)",
    "inspection": CDIST + "import inspect; assert 'XA' in inspect.signature(cdist).parameters",
}
ROUTINES = [
    "sklearn.linear_model", "sklearn.preprocessing.PolynomialFeatures", "sklearn.metrics.log_loss",
    "scipy.optimize", "numpy.linalg.svd", "numpy.ndarray.argsort", "builtins.sorted",
]  # fmt: skip
ROUTINE_OFFENCES = {
    "class": "from sklearn.linear_model import Ridge; Ridge()",
    "subclass": "from sklearn.linear_model import Ridge\n"
    "class Mine(Ridge):\n def __init__(self): pass\nMine().fit(X, X)",
    "private module": "from sklearn.preprocessing._polynomial import PolynomialFeatures as P; P()",
    "function": "from sklearn.metrics._classification import log_loss; log_loss([0, 1], [0, 1])",
    "unwrapped": "import inspect, sklearn.metrics as m; inspect.unwrap(m.log_loss)([0, 1], [0, 1])",
    "reloaded function": "import importlib, sklearn.metrics._classification as c\n"
    "importlib.reload(c).log_loss([0, 1], [0, 1])",
    "reloaded class": "import importlib, sklearn.preprocessing._polynomial as p\n"
    "importlib.reload(p).PolynomialFeatures()",
    "optimiser": "from scipy.optimize import minimize; minimize(abs, 1)",
    "loaded before": "np.linalg.svd(X)",
    "private part": "from numpy.linalg import _umath_linalg; _umath_linalg.svd_f(X)",
    "method": "X.argsort()",
    "built-in": "sorted([2, 1])",
}
ROUTINE_ALLOWED = {
    "expit": "from scipy.special import expit; assert type(expit) is np.ufunc; expit(X)",
    "scalers": "import sklearn.preprocessing as p; p.scale(X); p.PowerTransformer().fit(X)",
    "linear algebra": "import scipy.linalg; scipy.linalg.solve(X, X); np.linalg.eigh(X)",
    "built on svd": "np.linalg.pinv(X); np.linalg.matrix_rank(X); np.linalg.norm(X, 2)",
    "a neighbour": "from sklearn.metrics import accuracy_score; accuracy_score([0, 1], [0, 1])",
    "sorted in a library": "import statistics; statistics.median([1, 2])",
}


def run_python(folder, script, given=None):
    done = subprocess.run(
        [sys.executable, write(folder, {"driver.py": script}) / "driver.py"],
        input=json.dumps(given),
        env={"PYTHONPATH": str(ROOT), "TMPDIR": str(folder), "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.linux
@pytest.mark.parametrize("for_good", [True, pytest.param(False, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("names", "offences", "allowed"),
    [
        (DISTANCES, DISTANCE_OFFENCES, DISTANCE_ALLOWED),
        (ROUTINES, ROUTINE_OFFENCES, ROUTINE_ALLOWED),
    ],
    ids=["modules", "routines"],
)
def test_only_the_forbidden_work_is_withheld(tmp_path, names, offences, allowed, for_good):
    outcomes = json.loads(run_python(tmp_path, DRIVER, [names, for_good, allowed | offences]))
    assert {name: outcomes[name] for name in allowed if any(outcomes[name].values())} == {}
    assert {name: outcomes[name] for name in offences if not all(outcomes[name].values())} == {}
    for name in offences.keys() - {"new Python"}:
        assert outcomes[name]["offence"][1][0] == "work.py", name
    if "alias" in offences:
        assert outcomes["alias"]["offence"] == [
            "scipy.spatial.distance.cdist",
            ["work.py", 3, None],
        ]


def test_in_the_kit_checks_may_call_anything_and_all_is_put_back(tmp_path):
    script = """
import numpy as np
from grader.errors import Location
from grader.worker.withhold import Withholding

def student(source):
    return eval(compile(source, "work.py", "eval"))

def locate(file, line):
    return Location(file, line) if file == "work.py" else None

before = np.linalg.inv, np.ndarray.argsort
withholding = Withholding(["numpy.linalg", "numpy.ndarray.argsort"], locate, for_good=False)
withholding.install()
kept = np.linalg.inv
def callback():
    return np.linalg.inv([[2]]).item()
print(callback(), student("callback()"), withholding.offence)
withholding.examine(student("np.linalg.inv"))
print(withholding.offence)
withholding.uninstall()
print(before == (np.linalg.inv, np.ndarray.argsort), student("kept([[2]])"), withholding.offence)
"""
    assert run_python(tmp_path, script).splitlines() == [
        "0.5 0.5 None",
        "('numpy.linalg.inv', None)",
        "True [[0.5]] None",
    ]
    assert [path.name for path in tmp_path.iterdir()] == ["driver.py"]
