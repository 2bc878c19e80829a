"""Whatever goes wrong in one task costs only that task, and the message names the cause."""

import json
import os
import re
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import copy_course, edited, feedback, grade, grader, points, solution, write

pytestmark = pytest.mark.linux
LINEAR, RETURN = "calc_linear_kernel", "    return x_QF @ x_train_NF.T"
KERNELS = solution("kernels")


def in_call(code):
    return edited(KERNELS, "linear_kernel.py", RETURN, f"{textwrap.indent(code, '    ')}\n{RETURN}")


def at_import(code):
    return {**KERNELS, "linear_kernel.py": f"{KERNELS['linear_kernel.py']}\n{code}\n"}


FATAL = {
    "loop": ("while True: pass", "timed out"),
    "loop that catches everything": (
        "while True:\n try: x = 1\n except BaseException: pass",
        "timed out",
    ),
    "sleep": ("import time; time.sleep(999)", "timed out"),
    "endless output": ("while True: print('x' * 9999)", "timed out"),
    "exit": ("import sys; sys.exit(0)", "exit()"),
    "hard exit": ("import os; os._exit(0)", "made Python exit"),
    "segfault": ("import ctypes; ctypes.string_at(0)", "Segmentation fault"),
    "input": ("input('degree? ')", "input()"),
    "interrupt": ("raise KeyboardInterrupt", "KeyboardInterrupt"),
    "one huge array": ("np.ones(10**10)", "memory"),
    "growing memory": ("hoard = [np.ones(10**6) for _ in range(10**4)]", "memory"),
    "shared memory": ("import mmap; np.frombuffer(mmap.mmap(-1, 2**31), 'u1')[:] = 1", "memory"),
    "recursion": ("f = lambda: f(); f()", "recursion"),
    "processes": ("import os, time; [os.fork() for _ in range(7)]; time.sleep(9)", "processes"),
    "many files": ("[open(f'f{i}', 'w').close() for i in range(10**7)]", "too many files"),
    "a huge file": ("f = open('f', 'w'); [f.write('x' * 10**6) for _ in range(999)]", "too much"),
    "syntax error": ("x = = 1", "SyntaxError"),
    "Python 2": ("print 'x'", "Use print(x)"),
}


def assert_only_linear_lost(results):
    assert points(results, LINEAR) == 0
    assert results["score"] == 70
    assert sum(test["max_score"] for test in results["tests"]) == 100
    assert not results["extra_data"].get("incomplete")
    assert len(json.dumps(results)) < 200_000


@pytest.fixture
def limits(name, impatient):
    """Short only for hangs: filling memory can take seconds, and must not time out first."""
    return impatient if FATAL[name][1] == "timed out" else []


@pytest.mark.parametrize("name", FATAL)
def test_accident_in_a_call(tmp_path, limits, name):
    code, cause = FATAL[name]
    results = grade(write(tmp_path / "upload", in_call(code)), *limits)
    assert_only_linear_lost(results)
    assert cause in feedback(results, LINEAR)
    assert "linear_kernel.py, line " in feedback(results, LINEAR)


@pytest.mark.parametrize("name", ["loop", "sleep", "hard exit", "segfault"])
def test_accident_at_import(tmp_path, limits, name):
    code, cause = FATAL[name]
    results = grade(write(tmp_path / "upload", at_import(code)), *limits)
    assert_only_linear_lost(results)
    assert cause in feedback(results, LINEAR)
    assert re.search(rf"line \d+\n    {re.escape(code)}", feedback(results, LINEAR))


def test_top_level_statements_that_raise_cost_a_remark_each(tmp_path):
    scratch = ["input()", "exit()", "open('C:/Users/me/x.csv')", "get_ipython()", "print(1 / 0)"]
    files = {**KERNELS, "linear_kernel.py": "\n".join([*scratch, KERNELS["linear_kernel.py"]])}
    results = grade(write(tmp_path / "upload", files))
    assert results["score"] == 100
    assert all(statement in feedback(results, "hand-in") for statement in scratch)


def test_an_array_of_one_entry_is_a_number_where_numpy_allows_it(tmp_path):
    loop = "K = x_QF @ x_train_NF.T\nK[0, 0] = K[0, :1]\nK[0, 0] = float(K[0, :1])\nreturn K"
    results = grade(write(tmp_path / "upload", in_call(loop)))
    numpy_allows_it = np.lib.NumpyVersion(np.__version__) < "2.4.0"
    assert results["score"] == (100 if numpy_allows_it else 70)
    assert ".item()" in feedback(results, LINEAR)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import os; os.closerange(0, 999)", "descriptors"),
        (
            "import os\nfor n in range(20):\n try: os.write(n, b'~' * 99)\n except OSError: pass",
            "descriptors",
        ),
        ("import os; os.kill(os.getpid(), 9)", "killed"),
        ("return np.zeros((4000, 4000))", "far too large"),
        ("x = []; x.append(x); return x", "Expected numbers"),
        ("return (x for x in x_QF)", "generator"),
        ("return {'K': 10**400}", "Expected numbers"),
        ("return np.array([['a']])", "dtype"),
        ("return np.zeros((0, 0))", "shape (0, 0)"),
        ("return x_QF @ x_train_NF.T * 1j + 1j", "complex"),
        ("raise ValueError('\\ud800\\0\\x1b[2J<script>' * 10**4)", "\ufffd[2J<script>"),
        ("class E(Exception): __str__ = None\nraise E", "cannot be printed"),
    ],
)  # fmt: skip
def test_strange_behaviour(tmp_path, code, cause):
    results = grade(write(tmp_path / "upload", in_call(code)))
    assert_only_linear_lost(results)
    assert cause in feedback(results, LINEAR)
    assert {part["output_format"] for part in [results, *results["tests"]]} == {"text"}


def test_a_name_that_is_not_a_function(tmp_path):
    assert_only_linear_lost(grade(write(tmp_path / "upload", at_import(f"{LINEAR} = None"))))


def test_harmless_habits_cost_nothing(tmp_path):
    habits = """
import os, sys, subprocess, tempfile, threading
import matplotlib.pyplot as plt
print("é\\ud800" * 10**6)
sys.stdout.close()
print("still here", file=sys.stderr)
os.write(1, b"raw")
breakpoint()
np.random.seed = 0
plt.plot([1, 2]); plt.savefig("plot.png"); plt.show()
tempfile.TemporaryFile().write(b"x")
subprocess.run(["true"], check=True)
threading.Thread(target=threading.Event().wait).start()
if __name__ == "__main__":
    input()
"""
    assert grade(write(tmp_path / "upload", at_import(habits)))["score"] == 100


def test_a_crash_on_some_inputs_costs_only_the_checks_that_meet_them(tmp_path):
    files = in_call("if len(x_QF) > 100: import ctypes; ctypes.string_at(0)")
    assert grade(write(tmp_path / "upload", files))["score"] == 97


def test_a_hang_is_explained_once(tmp_path, impatient):
    results = grade(write(tmp_path / "upload", in_call("while True: pass")), *impatient)
    outputs = [test["output"] for test in results["tests"] if LINEAR in test["tags"]]
    assert "time limit of 1 s" in outputs[0]
    assert all("Same cause" in output or "right values" in output for output in outputs[1:])


@pytest.mark.slow
def test_a_slow_task_cannot_use_up_the_time_of_the_others(tmp_path):
    course = copy_course(tmp_path / "course", "kernels", "[limits]\ntotal_seconds = 15")
    grader("prepare", "kernels", "--course", course)
    files = in_call("import time; time.sleep(1)")
    results = grade(write(tmp_path / "upload", files), "--course", course)
    assert_only_linear_lost(results)
    assert "share of the grading time" in feedback(results, LINEAR)


def processes_named(name):
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            text = path.read_text()
        except OSError:
            continue
        found += [path] if f"({name}) " in text and f"({name}) Z" not in text else []
    return found


def lingering(name, then):
    """Code that leaves an orphan behind, under a process name that the test can look for."""
    return f"""
import ctypes, os, time
ctypes.CDLL(None).prctl(15, b"{name}")
if not os.fork():
    try: os.setsid()
    except OSError: pass
    if not os.fork(): time.sleep(60)
    os._exit(0)
{then}
"""


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_no_process_or_file_outlives_the_run(tmp_path):
    name, temp = f"left{os.getpid()}", write(tmp_path / "temp", {})
    files = at_import(lingering(name, "os.makedirs('a/b'); os.mkdir('a/b/c', 0)"))
    grade(write(tmp_path / "upload", files), env={**os.environ, "TMPDIR": str(temp)})
    assert processes_named(name) == []
    assert list(temp.iterdir()) == []


def test_a_killed_grader_leaves_provisional_results_and_no_process(tmp_path):
    name, output = f"hung{os.getpid()}", tmp_path / "results.json"
    hanging = KERNELS["periodic_kernel.py"] + lingering(name, "time.sleep(60)")
    upload = write(tmp_path / "upload", {**KERNELS, "periodic_kernel.py": hanging})
    command = [sys.executable, "-m", "grader", "grade", upload, "--results", output]
    with subprocess.Popen(command, start_new_session=True) as process:
        wait_for(lambda: len(processes_named(name)) >= 2)
        os.killpg(process.pid, signal.SIGKILL)
    wait_for(lambda: not processes_named(name))
    results = json.loads(output.read_text())
    assert results["extra_data"]["incomplete"]
    assert "not your grade" in results["output"]
    assert results["score"] == 60
    assert sum(test["max_score"] for test in results["tests"]) == 100


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("oracles.py", "return linear_kernel(X, Z)", "return secret_name"),
        ("test_kernels.py", "import oracles", "import secret_name"),
    ],
)
def test_our_fault_never_looks_like_a_low_score(tmp_path, file, old, new):
    course = copy_course(tmp_path / "course", "kernels")
    path, output = course / "tests/kernels" / file, tmp_path / "results.json"
    path.write_text(path.read_text().replace(old, new))
    upload = write(tmp_path / "upload", KERNELS)
    done = grader("grade", upload, "--course", course, "--results", output, check=False)
    results = json.loads(output.read_text())
    assert done.returncode != 0
    assert results["extra_data"]["incomplete"]
    assert "not your fault" in results["output"]
    assert "secret_name" in results.pop("extra_data")["traceback"]
    assert "secret_name" not in json.dumps(results)
