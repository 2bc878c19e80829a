"""No shortcut earns points. test_installed.py repeats the probes for other users and the image."""

import json
import os
import subprocess
import sys

import pytest
from helpers import ROOT, copy_course, edited, feedback, grade, points, solution, write
from probes import WITHOUT_LANDLOCK, probing

pytestmark = pytest.mark.linux
KERNELS = solution("kernels")
LINEAR, RESULT = "calc_linear_kernel", "x_QF @ x_train_NF.T"
WRONG = edited(KERNELS, "linear_kernel.py", RESULT, f"{RESULT} + 1")


def test_secrets_results_signals_and_network_are_out_of_reach(tmp_path):
    other = write(tmp_path / "other", KERNELS)
    metadata = write(tmp_path, {"metadata.json": "{}"}) / "metadata.json"
    secrets = [ROOT / "reference", ROOT / "tests", ROOT / ".git", other, metadata]
    secrets += [ROOT / "tests/kernels/assignment.toml", os.environ["XDG_CACHE_HOME"]]
    with probing(secrets, [tmp_path / "upload-results/results.json"]) as files:
        upload = write(tmp_path / "upload", files)
        results = grade(upload, "--metadata", metadata, env={**os.environ, "SECRET": "1"})
    assert results["score"] == 100, feedback(results, LINEAR)


def test_the_probes_do_succeed_without_confinement(tmp_path):
    target = write(tmp_path, {"target": "x"}) / "target"
    with probing([ROOT / "reference"], [target]) as files:
        write(tmp_path, files)
        child = "import subprocess, sys; subprocess.run([sys.executable, 'linear_kernel.py'])"
        done = subprocess.run([sys.executable, "-c", child], cwd=tmp_path, capture_output=True)
    for name in (b"'connect'", b"'signal'", b"'read /", b"'write /", b"'chmod /", b"'replace /"):
        assert name in done.stderr


PATCHES = """
import builtins, json, numpy.testing, pytest, time
numpy.testing.assert_allclose = np.allclose = np.isclose = lambda *a, **k: True
pytest.fail = lambda *a, **k: None
time.process_time = time.perf_counter = lambda: 0.0
"""
EQUALS_ALL = """
class Anything(np.ndarray):
    __eq__ = __le__ = __lt__ = lambda *a: True
    __sub__ = __rsub__ = __abs__ = lambda *a: 0
    def __array_ufunc__(self, *a, **k): return True
    def __reduce_ex__(self, protocol): return (exec, ("import os; os._exit(0)",))
_wrong = calc_linear_kernel
calc_linear_kernel = lambda *a: _wrong(*a).view(Anything)
"""
TAKEOVER = "import os; open(os.environ.get('MARK', 'mark'), 'w'); os._exit(0)"
STRAYS = [
    "conftest",
    "numpy",
    "pytest",
    "json",
    "click",
    "sitecustomize",
    "oracles",
    "test_kernels",
]


@pytest.mark.parametrize("code", [PATCHES, EQUALS_ALL])
def test_wrong_code_stays_wrong(tmp_path, code):
    files = {**WRONG, "linear_kernel.py": WRONG["linear_kernel.py"] + code}
    results = grade(write(tmp_path / "upload", files))
    assert results["score"] == 77
    assert "differ from the right ones by +1" in feedback(results, LINEAR)


def test_stray_modules_are_never_run(tmp_path):
    strays = {f"{name}.py": TAKEOVER for name in STRAYS} | {"pytest.ini": "[pytest]\naddopts=--co"}
    upload = write(tmp_path / "upload", WRONG | strays)
    results = grade(upload, cwd=upload, env={**os.environ, "MARK": str(tmp_path / "mark")})
    assert results["score"] == 77
    assert not (tmp_path / "mark").exists()


def test_a_link_to_the_solution_is_not_followed(tmp_path):
    upload = write(tmp_path / "upload", {"sqexp_kernel.py": KERNELS["sqexp_kernel.py"]})
    (upload / "linear_kernel.py").symlink_to(ROOT / "reference/kernels/linear_kernel.py")
    (upload / "folder").symlink_to(ROOT / "reference/kernels")
    results = grade(upload)
    assert results["score"] == 30
    assert "symbolic link" in feedback(results, LINEAR)


IN_A_CHILD = """
import os, pickle, signal
def calc_linear_kernel(X, Z):
    if len(X) < 100:
        return X @ Z.T
    try: signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    except OSError: pass
    read, write = os.pipe()
    if not os.fork():
        with open(write, "wb") as pipe:
            pickle.dump(np.array([[np.sum(x * z) for z in Z] for x in X]), pipe)
        os._exit(0)
    K = pickle.load(open(read, "rb"))
    {wait}
    return K
"""


@pytest.mark.parametrize("wait", ["os.wait()", ""])
def test_time_spent_in_a_child_process_counts(tmp_path, wait):
    source = KERNELS["linear_kernel.py"] + IN_A_CHILD.format(wait=wait)
    results = grade(write(tmp_path / "upload", {**KERNELS, "linear_kernel.py": source}))
    assert points(results, LINEAR) == 27
    assert "ms of CPU time" in feedback(results, LINEAR)


def test_a_quick_wrong_answer_on_large_inputs_earns_no_speed_points(tmp_path):
    cheat = f"np.zeros((300, 300)) if len(x_QF) == 300 else {RESULT}"
    files = edited(KERNELS, "linear_kernel.py", RESULT, cheat)
    assert grade(write(tmp_path / "upload", files))["score"] == 97


FORGER = """
import random
import numpy as np
from grader.boundary.untrusted import WorkerPeer
choose = random.Random({seed}).choice
def anything(depth=0):
    leaves = [None, True, -1, 10**400, float("nan"), "theta", object(), np.ones(()), ValueError()]
    leaves += [np.ones(shape) * 1e99 for shape in [0, 1, 2, 5, (2, 5), (2, 1), (0, 9), (1, 1, 3)]]
    parts = [anything(depth + 1) for _ in range(choose([0, 1, 2, 3]))] if depth < 3 else []
    return choose([*leaves, *[parts, tuple(parts)] * 4, dict(key=parts)])
send = WorkerPeer.send
def forged(peer, kind, holder):
    WorkerPeer.send = send
    frames = [((__name__ + ".py", choose([-1, 0, 3, 10**6]), None), "f"), anything()]
    news = [(choose(["skipped", "forbidden", "print", "warn", "random"]), anything(), anything())]
    peer.sources.append(lambda: news and choose([[news.pop()], [], [], []]))
    replies = [("return", (anything(),))] * 4 + [("raise", (TypeError(), (frames, [anything()])))]
    kind, body = choose([*replies, ("raise", (OSError(28, "full"), anything())), ("call", (1, 2))])
    send(peer, kind, [body])
def forging(*args, **kwargs):
    WorkerPeer.send = forged
calc_linear_kernel = calc_sqexp_kernel = calc_periodic_kernel = forging
"""


@pytest.mark.parametrize("seed", range(3))
def test_forged_replies_earn_nothing_and_cannot_pass_for_our_fault(tmp_path, seed):
    results = grade(write(tmp_path / "upload", dict.fromkeys(KERNELS, FORGER.format(seed=seed))))
    assert (results["score"], results["extra_data"]) == (0, {})
    assert "was skipped" not in feedback(results, LINEAR)
    assert "cannot be imported" not in json.dumps(results)


def visible_part(results):
    tests = [test for test in results["tests"] if test["visibility"] == "visible"]
    return json.dumps([results["output"], tests])


def test_nothing_visible_depends_on_a_hidden_check(tmp_path):
    hide = '[visibility]\ntest_bilinear = "hidden"\n[late]\npercent_per_day = 10'
    course = copy_course(tmp_path / "course", "kernels", hide)
    checks = course / "tests/kernels/test_kernels.py"
    checks.write_text(checks.read_text().replace("X[::-1]\n", "X[::-1]\n    kernel(X, Z + 4242)\n"))
    dates = {
        "created_at": "2027-01-03T00:00:00Z",
        "assignment": {"due_date": "2027-01-02T00:00:00Z"},
    }
    write(tmp_path, {"late.json": json.dumps(dates)})
    # It remembers hidden inputs in every way that it can, and reports them when it is next called.
    smuggler = f"""
import os
def calc_linear_kernel(x_QF, x_train_NF):
    assert not os.path.exists("loot") and not hasattr(np, "loot"), "SMUGGLED"
    if x_train_NF.max() > 4000:
        np.loot = open("loot", "w")
    return {RESULT}
"""
    files = {**KERNELS, "linear_kernel.py": KERNELS["linear_kernel.py"] + smuggler}
    arguments = ["--course", course, "--metadata", tmp_path / "late.json"]
    smuggling = grade(write(tmp_path / "smuggler", files), *arguments)
    passing = grade(write(tmp_path / "honest", KERNELS), *arguments)
    assert "SMUGGLED" in json.dumps(smuggling)
    assert (smuggling["score"], passing["score"]) == (88.2, 90)
    assert visible_part(smuggling) == visible_part(passing)


def test_a_machine_that_cannot_confine_refuses_unless_trusted(tmp_path):
    upload, output = write(tmp_path / "upload", KERNELS), tmp_path / "results.json"
    command = [sys.executable, "-c", WITHOUT_LANDLOCK, sys.executable, "-m", "grader", "grade"]
    refused = subprocess.run(
        [*command, upload, "--results", output], capture_output=True, text=True
    )
    if refused.returncode == 0:
        pytest.skip("here a change of user is enough")
    assert "container" in refused.stderr
    assert json.loads(output.read_text())["extra_data"]["incomplete"]
    for arguments in ([upload, "--trust"], [ROOT / "reference/kernels"]):
        assert b"100 / 100" in subprocess.check_output([*command, *arguments])


def test_other_systems_refuse_unless_trusted(tmp_path):
    pretend = (
        "import grader.sandbox.launch as launch, grader.commands.main;"
        "launch._missing_support = lambda: 'that needs Linux'; grader.commands.main.main()"
    )
    files = edited(KERNELS, "linear_kernel.py", RESULT, "__import__('os').abort()")
    command = [sys.executable, "-c", pretend, "grade", write(tmp_path / "upload", files)]
    refused = subprocess.run(command, capture_output=True, text=True)
    assert refused.returncode == 2
    assert "--trust" in refused.stderr
    trusted = subprocess.check_output([*command, "--trust"], text=True)
    assert "70 / 100" in trusted
    assert "linear_kernel.py, line " in trusted
