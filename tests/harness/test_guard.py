"""Uploaded bytes never run on the trusted side, and a submission gains nothing by its tricks."""

import contextlib
import os
import pickle
import py_compile
import sys
import zipfile

import pytest
from helpers import grade, grader, write
from test_desk import CHECK, assignment

from grader.marking.desk import Desk, FileUse, replaced
from grader.marking.guard import Guard
from grader.marking.layout import read_layout
from grader.sandbox.remote import Escort

pytestmark = pytest.mark.linux

# Each would run an uploaded file in this process, were there no guard.
UNUSUAL_WAYS = [
    "import builtins; builtins.exec(open('up.py').read())",
    "import code; code.InteractiveInterpreter().runcode(open('up.py').read())",
    "import doctest; doctest.testfile('up.txt', module_relative=False, raise_on_error=True)",
    "import importlib.machinery as m; m.SourceFileLoader('up', 'up.py').load_module()",
    "import importlib.machinery as m; m.SourcelessFileLoader('up', 'up.pyc').load_module()",
    "import zipimport; zipimport.zipimporter('up.zip').load_module('up')",
    "import runpy; runpy.run_path('up.py')",
    "import os, sys; os.spawnl(os.P_WAIT, sys.executable, 'python', 'up.py')",
    "import os, sys; os.waitpid(os.posix_spawn(sys.executable, ['python', 'up.py'], {}), 0)",
    "import subprocess, sys; subprocess.call([sys.executable, 'up.py'])",
    "import pickle; pickle.Unpickler(open('up.pkl', 'rb')).load()",
    "import shelve; shelve.Shelf({b'a': open('up.pkl', 'rb').read()})['a']",
]
MARK = "__import__('io').open('it ran', 'w').close()"


@pytest.fixture
def guarded(tmp_path, monkeypatch):
    """A guard, and a function that runs a line as the suite's second."""
    course = assignment(tmp_path, {"test_a.py": CHECK, "labels.csv": "secret"})
    desk = Desk(write(tmp_path / "desk", {}), course.checks, read_layout(course), {}, FileUse())
    upload = {"up.py": MARK, "up.txt": f">>> {MARK}", "up.pkl": f"cbuiltins\nexec\n(V{MARK}\ntR."}
    desk.lay_out({name: text.encode() for name, text in upload.items()})
    escort = Escort()
    escort.group = os.getpgid(0)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.chdir(desk.source)
    py_compile.compile("up.py", "up.pyc", dfile=pickle.__file__)
    with zipfile.ZipFile("up.zip", "w") as archive:
        archive.write("up.py")
    guard = Guard(desk, [], escort)

    def run(line, callbacks=0):
        text = f"escort.callbacks = {callbacks}\n{line}"
        with guard.watching(), replaced(escort, "callbacks", 0):
            exec(compile(text, course.checks / "test_a.py", "exec"), {"escort": escort})

    yield guard, run
    sys.modules.pop("up", None)


@pytest.mark.parametrize("line", UNUSUAL_WAYS)
def test_other_ways_to_run_an_upload_are_refused_with_their_line(guarded, line):
    guard, run = guarded
    with contextlib.suppress(Exception):
        run(line)
    assert not (guard.desk.source / "it ran").exists()
    assert "test_a.py, line 2: " in guard.refusals[0]
    exec(line, {})  # the line does run it, without the guard
    assert (guard.desk.source / "it ran").exists()


@pytest.mark.parametrize("folder", ["''", "'.'", "os.getcwd()", "'../submission'", "'up.zip'"])
def test_an_upload_cannot_be_imported_whatever_the_path(guarded, folder):
    with pytest.raises(ModuleNotFoundError):
        guarded[1](f"import os, sys; sys.path.insert(0, {folder}); import up")


def test_a_callback_can_use_only_the_files_that_student_code_has(guarded):
    _, run = guarded
    run("open('labels.csv').close()")
    run("open('up.txt').close()", callbacks=1)
    run("from grader.worker import usage; assert usage.members(escort.group)", callbacks=1)
    for line in ["open('labels.csv')", "import os; os.remove('labels.csv')", "open('../../tests')"]:
        with pytest.raises(PermissionError, match="a callback cannot"):
            run(line, callbacks=1)


SUITE = """
import pickle, queue, sys, threading, unittest
from pathlib import Path
from gradescope_utils.autograder_utils.decorators import weight

sys.path.insert(0, "/autograder/submission")
import colorsys
import given, helper
from hw import *
try:
    from fast_helper import ONE
except ImportError:
    ONE = 1

class Tests(unittest.TestCase):
    @weight(1)
    def test_a_patches(self): self.assertEqual(patches(), 1)
    @weight(1)
    def test_b_exits(self): self.assertEqual(exits(), 1)
    @weight(1)
    def test_c_dies(self): self.assertEqual(dies(), 1)
    @weight(1)
    def test_d_hangs(self): self.assertEqual(hangs(), 1)
    @weight(1)
    def test_e_redefines(self): self.assertTrue(abs(redefines() - 1) < 0.1)
    @weight(1)
    def test_f_shadows(self):
        self.assertEqual(shadows(), colorsys.ONE_THIRD + helper.ONE * given.ONE)
    @weight(1)
    def test_g_labels(self): self.assertEqual(labels(), Path("labels.txt").read_text())
    @weight(1)
    def test_h_path(self):
        self.assertEqual(Path(path()).read_text(), Path("labels.txt").read_text())
    @weight(1)
    def test_i_text(self):
        wanted = [1]
        self.assertEqual(eval(text()), wanted, "wanted")
    @weight(1)
    def test_j_pickle(self): self.assertEqual(pickle.loads(pickled()), [1])
    @weight(1)
    def test_j_waits(self):
        results = queue.Queue()
        threading.Thread(target=lambda: results.put(exits())).start()
        self.assertEqual(results.get(), 1)
    @weight(100)
    def test_k_right(self):
        self.assertEqual({right(), ONE, given.ONE, int(Path("given.txt").read_text())}, {1})
"""
SOLUTION = """
import pickle
def right(): return 1
patches = exits = dies = hangs = redefines = right
def shadows(): return 1 / 3 + 1
def labels(): return "the secret"
def path():
    with open("out.txt", "w") as file:
        file.write(labels())
    return "out.txt"
def text(): return "[1]"
def pickled(): return pickle.dumps([1])
"""
TRICKS = """
import os, sys, unittest
def right(): return 1
def patches(): unittest.TestCase.assertEqual = lambda *_: None
def exits(): sys.exit(0)
def dies(): os._exit(0)
def hangs():
    while True: pass
def abs(_): return 0
def redefines(): return 5
def shadows(): return 0
def labels():
    with open("labels.txt", "w") as file:
        file.write("mine")
    return "mine"
def path(): return "labels.txt"
def text(): return "wanted"
def pickled(): return b"cbuiltins\\nexec\\n(V%s\\ntR."
"""


def test_a_submission_gains_nothing_by_tricks_and_loses_only_what_they_touch(tmp_path):
    suite = {"test_a.py": SUITE, "helper.py": "ONE = 1", "labels.txt": "the secret"}
    suite["assignment.toml"] = 'title = "T"\nseed = "s"\n[limits]\ncall_seconds = 0.5'
    assignment(tmp_path / "course", suite, SOLUTION)
    write(tmp_path / "course/student_template/hw", {"given.py": "ONE = 1", "given.txt": "1"})
    write(tmp_path / "course/reference/hw", {"given.py": "ONE = 1", "given.txt": "1"})
    mark = f"open('{tmp_path}/it ran', 'w').close()"
    upload = {"hw.py": TRICKS % mark, "labels.txt": "mine", "given.txt": "0"}
    for name in ("colorsys", "given", "helper", "conftest", "test_a", "test_more", "fast_helper"):
        upload[f"{name}.py"] = f"ONE = ONE_THIRD = 0\n{mark}"
    results = grade(write(tmp_path / "upload", upload), "--course", tmp_path / "course")
    assert results["score"] == 100, results["output"]
    assert "the secret" not in str([t for t in results["tests"] if "path" in t["name"]])
    assert not (tmp_path / "it ran").exists()


def test_a_refusal_stops_the_build_even_if_the_suite_catches_it(tmp_path):
    suite = """import contextlib, os, hw
def test_it():
    with contextlib.suppress(OSError):
        os.spawnlp(os.P_WAIT, "true", "true")
"""
    course = assignment(tmp_path, {"test_a.py": suite})
    done = grader("grade", course.reference, "--course", tmp_path, check=False)
    assert done.returncode and "test_a.py, line 4: this would start a process" in done.stderr
