"""The kit, as a student uses it."""

import json
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from helpers import edited, grade, grader, write
from kits import course, run_pytest, run_python

RIGHT = {"m.py": "def f(x):\n    y = 3 * x\n    return y + 1\n\n\ndef g(x):\n    return -x\n"}
WRONG = edited(RIGHT, "m.py", "3 * x", "2 * x")
CHECKS = """
    from m import f

    rng = np.random.default_rng(0)

    def inputs(draw):
        return {"x": draw.number(1, 2)}

    @tags("f", "values")
    @given(inputs, examples=3)
    def test_f(reference, x):
        picture(lambda axes: axes.plot([0, x]))
        assert_close(f(x), reference.f(x))

    @tags("g")
    def test_g(student, reference):
        x = rng.normal()
        assert student.g(x) == reference.g(x)

    @tags("g")
    def test_g_again(student, reference):
        x = rng.normal()
        assert student.g(x) == reference.g(x)
    """
TOML = "[tasks.f]\n[tasks.g]\n[limits]\ncall_seconds = 2"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    course(folder, RIGHT, {"test_it.py": CHECKS}, TOML, {"data/given.txt": "3"})
    grader("kit", "hw", "--course", folder, "--out", folder / "kit")
    return folder


@pytest.fixture
def kit(built, tmp_path):
    return shutil.copytree(built / "kit", tmp_path / "kit")


def test_choosing_checks_changes_no_verdict(kit):
    write(kit, RIGHT)
    assert "1 passed, 2 deselected" in run_pytest(kit, "-k", "again")[1]
    assert "1 passed" in run_pytest(kit, "checks/test_it.py::test_g_again")[1]


def test_a_picture_is_saved_until_the_task_is_right(kit):
    status, printed = run_pytest(write(kit, WRONG))
    assert (status, "pictures/f.png" in printed, "2 / 3" in printed) == (1, True, True), printed
    assert (kit / "pictures/f.png").read_bytes().startswith(b"\x89PNG")
    assert "1 passed" in run_pytest(write(kit, RIGHT), "--lf")[1]
    assert not (kit / "pictures/f.png").exists()


def test_a_file_that_cannot_be_imported_fails_its_checks(kit):
    status, printed = run_pytest(write(kit, {"m.py": "def f(x:\n"}))
    assert (status, "3 failed" in printed, "m.py, line 1" in printed) == (1, True, True), printed


def test_the_students_own_tests_run_too(kit):
    own = "from m import g\ndef test_a(): assert open('m.py')\ndef test_b(): assert g(1) == 77"
    printed = run_pytest(write(kit, RIGHT | {"test_mine.py": own}), "checks", "test_mine.py")[1]
    assert all(text in printed for text in ("3 / 3", "-1 == 77", "1 failed, 4 passed")), printed


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("y = 7; np.ones(2) @ np.ones(3)", ["--pdb"]),
        ("y = 7", ["--pdb"]),
        ("y = 7\n    try: breakpoint(); pass\n    except Exception: pass", []),
    ],
)
def test_the_debugger_stops_in_the_students_code_and_quits(kit, line, options):
    write(kit, {"m.py": "import numpy as np\n" + RIGHT["m.py"].replace("y = 3 * x", line)})
    status, printed = run_pytest(kit, *options, typed="p 'y is', y\nq\n")
    assert "('y is', 7)" in printed, printed
    assert (status, printed.count("(Pdb)"), "Quitting debugger" in printed) == (2, 2, True), printed


@pytest.mark.slow
def test_a_hang_ends(kit):
    printed = run_pytest(write(kit, edited(RIGHT, "m.py", "y = 3 * x", "while True: pass")))[1]
    assert "timed out" in printed and "2 / 3" in printed


def test_an_old_pytest_or_python_gets_one_sentence(kit):
    old = "import pytest; pytest.__version__ = '7.4.0'; pytest.main([])"
    assert re.fullmatch(r"ERROR: This kit needs pytest 8.4 .*\n+", run_python(kit, "-c", old)[1])
    old = "import runpy, sys; sys.version_info = (3, 8); runpy.run_path('pack.py')"
    assert re.fullmatch(r"This kit needs Python 3.10 .*\n", run_python(kit, "-c", old)[1])


def in_ipython(folder, *cells):
    """What each cell prints, in one session."""
    script = (
        "import json, sys; from IPython.core.interactiveshell import InteractiveShell as Shell\n"
        "for cell in json.load(sys.stdin):\n"
        "    Shell.instance().run_cell(cell, store_history=True); print('#' * 9)"
    )
    return run_python(folder, "-c", script, typed=json.dumps(cells))[1].split("#" * 9)


def test_check_sees_an_edited_file(kit):
    mend = f"%%writefile m.py\n{RIGHT['m.py']}"
    printed = in_ipython(kit, "from check import check\nimport m\ncheck('g')", mend, "check('g')")
    assert "0 / 2" in printed[0] and "2 / 2" in printed[2], printed


@pytest.mark.slow
def test_check_sees_the_running_notebook(tmp_path):
    cells = [{"cell_type": "code", "metadata": {}, "source": "def f(x):\n    return 3 * x"}]
    notebook = json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    checks = {"test_it.py": "def test_f(student): assert student.f(2) == 6"}
    course(tmp_path, {"lab.ipynb": notebook}, checks)
    grader("kit", "hw", "--course", tmp_path, "--out", tmp_path / "kit")
    (tmp_path / "kit/lab.ipynb").unlink()  # as in Colab
    start = ["from check import check\nk = 3", "def f(x):\n    return k / 0", "check('f')"]
    printed = in_ipython(tmp_path / "kit", *start, "def f(x):\n    return k * x", "check()")
    assert "cell 2, line 2" in printed[2] and "1 / 1" in printed[4], printed
    assert not list(tmp_path.glob("kit/*.ipynb"))


HABITS = """
import getpass, multiprocessing.pool, shutil
import statistics, test
from tools import deep
from café import ONE
input("Ready? ")
open("/no/such/laptop/data.csv")
get_ipython().run_line_magic("matplotlib", "inline")
shutil.copy("data/given.txt", "copy.txt")
getpass.getuser()
def f(x):
    with multiprocessing.pool.ThreadPool(1) as pool:
        three = pool.apply(int, [open("copy.txt").read()])
    return three * x + int(open("notes/" + "own" + ".txt").read())
def g(x):
    return statistics.negated(x) * test.one() * deep.ONE * ONE
"""


def test_the_zip_scores_what_the_kit_showed(built, kit):
    own = {
        "statistics.py": "def negated(x): return -x",
        "test.py": "def one(): return 1",
        **{"tools/deep.py": "ONE = 1", "cafe\u0301.py": "ONE = 1", "notes/own.txt": "1"},
    }
    write(kit, {"m.py": HABITS, "notes/diary.txt": "private", "scratch.py": "", **own})
    status, printed = run_python(kit, "pack.py")
    assert (status, "scores 3, as it does here" in printed) == (0, True), printed
    packed = {name.partition("/")[2] for name in zipfile.ZipFile(kit / "submission.zip").namelist()}
    assert len(packed) == 1 + len(own) and "notes/own.txt" in packed, packed
    assert grade(kit / "submission.zip", "--course", built, "--assignment", "hw")["score"] == 3


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("open({outside!r}).close()", "Grading has only the files in your zip"),
        pytest.param("import nbclient", "nbclient", marks=pytest.mark.slow),
    ],
)
def test_pack_says_when_the_zip_scores_less(kit, line, reason):
    outside = str(write(kit.parent, {"outside.txt": ""}) / "outside.txt")
    write(kit, edited(RIGHT, "m.py", "return -x", f"{line.format(outside=outside)}; return -x"))
    status, printed = run_python(kit, "pack.py")
    assert (status, "less than this folder: 1, not 3" in printed) == (1, True), printed
    assert reason in printed


def test_pack_leaves_another_zip_alone(kit):
    status, printed = run_python(write(kit, {"submission.zip": "mine"}), "pack.py")
    assert (status, (kit / "submission.zip").read_text()) == (1, "mine"), printed


@pytest.mark.slow
def test_the_kit_runs_on_colabs_libraries(kit, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    python = tmp_path / "venv/bin/python"
    install = [python, "-m", "pip", "install", "-q", "--no-compile"]
    subprocess.run([*install, "numpy==2.1.*", "pytest==8.4.*"], check=True)
    subprocess.run([*install, "-r", kit / "requirements.txt"], check=True)
    versions = "import numpy, pytest; print(numpy.__version__[:3], pytest.__version__[:3])"
    assert run_python(kit, "-c", versions, python=python)[1] == "2.1 8.4\n"
    printed = run_python(write(kit, WRONG), "-m", "pytest", python=python)[1]
    assert "2 / 3" in printed and "m.py, line 2" in printed, printed
    assert run_python(write(kit, RIGHT), "pack.py", python=python)[0] == 0
