"""An instructor's own assignment, with no change under grader/."""

import json
import re
import subprocess
import sys
import zipfile

import pytest
from helpers import ROOT, grade, grader, write
from nbformat.v4 import new_code_cell, new_notebook

from grader.assignment.folders import Assignment

BLOCK = re.compile(r"(?:^`([^`\n]+)`\n\n)?^```(\w+)\n(.*?)^```", re.M | re.S)


SOLUTION = '''\
import numpy as np

LIMIT = 3  # SOLUTION

def double(x):
    """
    >>> double(2)
    4
    """
    return 2 * x  # SOLUTION

def given_helper(x):
    """
    >>> given_helper(1)
    1
    """
    return x

def clip(x, *, low):
    return np.maximum(x, low)  # SOLUTION

class Mean:
    def fit(self, y):
        self.mean = np.mean(y)  # SOLUTION

    def predict(self):
        return self.mean  # SOLUTION
'''


@pytest.mark.slow
def test_the_pca_page_works_as_written(tmp_path):
    script = f'grader() {{ "{sys.executable}" -m grader "$@"; }}\nset -e\n'
    printed = ""
    for path, language, text in BLOCK.findall((ROOT / "docs/new-assignment.md").read_text()):
        if language == "sh":
            printed += subprocess.check_output(
                ["bash", "-c", script + text], cwd=tmp_path, text=True
            )
        else:
            write(tmp_path, {path: text})
    assert "0 survive" in printed

    kit, solution = tmp_path / "pca-kit", (tmp_path / "pca.py").read_text()
    assert "svd" not in (kit / "pca.py").read_text()
    write(kit, {"pca.py": solution})
    assert b"20 / 20" in subprocess.check_output([sys.executable, "-m", "pytest"], cwd=kit)
    write(kit, {"pca.py": solution.replace("svd(X - X.mean(axis=0))", "svd(X)")})
    assert grade(kit, "--course", tmp_path / "my-course")["score"] == 10
    names = zipfile.ZipFile(tmp_path / "pca-autograder.zip").namelist()
    assert {"setup.sh", "run_autograder", "tests/pca/test_checks.py"} <= set(names)
    assert not [name for name in names if "kernels" in name]


@pytest.mark.parametrize("file", ["Lab 1.py", "Lab 1.ipynb"])
def test_a_solution_becomes_an_assignment(tmp_path, file):
    notebook = json.dumps(new_notebook(cells=[*map(new_code_cell, SOLUTION.split("\n\n", 2))]))
    write(tmp_path, {file: SOLUTION if file.endswith(".py") else notebook})
    printed = grader("new", "hw", "--from", file, cwd=tmp_path).stdout
    assert "No check yet for LIMIT, clip, Mean" in printed
    assignment, which = Assignment(tmp_path, "hw"), ["--course", tmp_path]
    stubs = write(tmp_path / "stubs", assignment.template_files())
    results = grade(stubs, *which)
    assert (results["score"], sum(test["max_score"] for test in results["tests"])) == (0, 1)

    checks = assignment.checks / "test_checks.py"
    uncommented = re.sub(r"(?m)^# (?!TODO)", "", checks.read_text())
    checks.write_text(uncommented.replace(": ...", ": draw.integer(1, 9)"))
    assert grade(write(tmp_path / "right", {"Lab_1.py": SOLUTION}), *which)["score"] == 5
    assert grade(stubs, *which)["score"] == 0


def test_a_solution_with_nothing_to_check_says_so(tmp_path):
    write(tmp_path, {"lab.py": "def f(x):\n    return x\n"})
    assert "nothing to check yet" in grader("new", "hw", "--from", "lab.py", cwd=tmp_path).stdout
    done = grader("bundle", "hw", "--course", tmp_path, cwd=tmp_path, check=False)
    assert (done.returncode, "no checks yet" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("lab.txt", "", "must be a .py file or a notebook"),
        ("lab.py", "def f(:", "does not compile"),
        ("lab.py", "import os", "holds no code"),
        ("lab.py", "def f():\n    # BEGIN SOLUTION\n    pass", "line 2: BEGIN SOLUTION has no END"),
        ("lab.ipynb", "[]", "is not a notebook"),
    ],
)
def test_a_bad_solution_is_refused_and_nothing_is_written(tmp_path, file, text, message):
    done = grader("new", "hw", "--from", file, cwd=write(tmp_path, {file: text}), check=False)
    assert (done.returncode, message in done.stderr) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == [file]


def test_a_bundle_replaces_only_a_bundle(tmp_path):
    thesis = write(tmp_path, {"thesis.docx": "four years"}) / "thesis.docx"
    assert grader("bundle", "kernels", "--out", thesis, check=False).returncode == 2
    assert thesis.read_text() == "four years"


@pytest.mark.slow
def test_a_bundle_says_what_to_set_when_the_reference_needs_much_memory(tmp_path):
    solution = (
        "import time\ndef f():\n    held = b'x' * 700 * 2**20\n    time.sleep(1)\n    return 1"
    )
    files = {
        "reference/hw/lab.py": solution,
        "tests/hw/assignment.toml": 'title = "t"\nseed = "s"\n[limits]\nmemory_mb = 1000',
        "tests/hw/test_lab.py": "def test_f(student):\n    assert student.f() == 1",
    }
    printed = grader("bundle", "hw", "--course", tmp_path, cwd=write(tmp_path, files)).stdout
    assert 700 < int(re.search(r"set the container's memory to (\d+) MB", printed)[1]) < 1200


@pytest.mark.slow
def test_the_scaffold_passes_its_audit_and_is_never_overwritten(tmp_path):
    grader("new", "hw-1", "--course", tmp_path / "course")
    assert "0 survive" in grader("audit", "hw-1", "--course", tmp_path / "course").stdout
    again = grader("new", "hw-1", "--course", tmp_path / "course", check=False)
    assert again.returncode == 2
    assert "exists already" in again.stderr


@pytest.mark.slow
def test_the_audit_reports_a_weak_suite(tmp_path):
    grader("new", "weak", cwd=tmp_path)
    checks = tmp_path / "tests/weak/test_checks.py"
    checks.write_text(checks.read_text().replace("standardised(X))", "standardised(X), atol=99)"))
    done = grader("audit", "weak", "--course", tmp_path, check=False)
    assert done.returncode == 1
    assert "divided by the variance\n    gets full marks" in done.stdout
    assert re.search(r"SURVIVOR scaling.py, line 8\n +- .*X.std.*\n +\+ .*X.var", done.stdout)


def test_the_data_that_a_solution_reads_are_copied_and_its_outputs_are_not(tmp_path):
    solution = """OUT = "answers.csv"
def f():
    table = read("houses.csv")
    table.to_csv(OUT)
    open("log.txt", "w")
    return open(Path("data") / "more.txt")
"""
    names = ["houses.csv", "data/more.txt", "data/other.txt", "answers.csv", "log.txt"]
    write(tmp_path, {"lab.py": solution} | dict.fromkeys(names, "NEW_NAME"))
    printed = grader("new", "hw", "--from", "lab.py", cwd=tmp_path).stdout
    assert "names data/more.txt, houses.csv, now copied" in printed
    assert (tmp_path / "student_template/hw/houses.csv").read_text() == "NEW_NAME"
