"""Student code is imported as at home, and a statement that raises costs only itself."""

import inspect
import multiprocessing
import pickle
import runpy
import statistics
import subprocess
import sys
import unicodedata
from contextlib import ExitStack
from unittest import mock

import pytest
from helpers import ROOT, write
from notebooks import installed

from grader.errors import Location


@pytest.fixture
def install(tmp_path):
    with ExitStack() as stack:
        yield lambda files, required=("hw.py",), prefix="": stack.enter_context(
            installed(tmp_path / (prefix or "upload"), files, required, prefix)
        )


SCRATCH = '''"""About."""
from __future__ import annotations
import missing, math as m
from os import nothing, sep
data = open("/home/me/data.csv")
if True:
    raise SystemExit
    inside = 1
try:
    import missing
    found = True
except ImportError:
    found = False
import contextlib
with contextlib.suppress(KeyError):
    {}[0]
    found = "ran on"
class Model:
    """A model."""
    table = data.read()
    def size(self, axes: plt.Axes): return m.floor(2.5)
'''


def test_a_statement_that_raises_costs_only_itself(install):
    loader = install({"hw.py": SCRATCH})
    hw = loader.load("hw")
    assert (hw["Model"]().size(0), hw.inside, hw.found, bool(hw.sep)) == (2, 1, False, True)
    assert (hw.__doc__, hw.Model.__doc__, hw.__name__) == ("About.", "A model.", "hw")
    assert [(skip.location.line, skip.names) for skip in loader.skipped] == [
        (3, ("missing",)),
        (4, ("nothing",)),
        (5, ("data",)),
        (7, ()),
        (20, ("table",)),
    ]
    assert inspect.getsource(hw.Model).startswith("class Model")
    assert loader.locate(hw.__file__, 3) == Location("hw.py", 3)
    assert loader.locate(__file__, 3) is None


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("def f(:", SyntaxError),
        ("return", SyntaxError),
        ("x = 1".encode("utf-16"), SyntaxError),
        ("raise MemoryError", MemoryError),
        ("import bdb; raise bdb.BdbQuit", Exception),
        ("raise KeyboardInterrupt", KeyboardInterrupt),
    ],
)
def test_what_fails_the_import(install, source, error):
    loader = install({"hw.py": source})
    with pytest.raises(error):
        loader.load("hw")
    assert not loader.modules


def test_a_script_that_a_check_feeds_runs_as_in_plain_python(install, capsys):
    install({"hw.py": "n = int(input())\nif n < 0:\n    raise SystemExit\nprint(2 * n)"})
    with mock.patch("builtins.input", side_effect=["2", "3", "-1", "4"]):
        for _ in range(2):
            __import__("hw")
            sys.modules.pop("hw")
        with pytest.raises(SystemExit):
            __import__("hw")
        runpy.run_module("hw", run_name="__main__")
    assert capsys.readouterr().out == "4\n6\n8\n"


def test_input_does_not_wait_for_a_keyboard(tmp_path):
    write(tmp_path, {"hw.py": "import other\nname = input()\nx = 1", "other.py": "input()"})
    script = f"""
from pathlib import Path
from grader.worker.loading import Loader
loader = Loader(Path({str(tmp_path)!r}), ["hw.py", "other.py"], {{"hw.py": "hw.py"}}, {{}})
loader.install()
print(loader.load("hw").x, len(loader.skipped), input())
"""
    done = subprocess.check_output([sys.executable, "-c", script], input=b"unread\n", cwd=ROOT)
    assert done.split() == [b"1", b"2", b"unread"]


def test_a_helper_wins_over_a_library_only_for_the_student(install, monkeypatch):
    files = {
        "hw.py": "import statistics, numpy as np, json, test.tools\nfrom colorsys import mine\n"
        "def f():\n    import statistics as s\n    return s.mean(np.ones(2)), test.tools.X, mine",
        "statistics.py": "def mean(x): return 'own'",
        "colorsys.py": "mine = 3",
        "test/__init__.py": "",
        "test/tools.py": "X = 2",
        "numpy.py": "raise KeyboardInterrupt",
        "json.py": "raise KeyboardInterrupt",
    }
    loader = install(files)
    monkeypatch.syspath_prepend(loader.filename(""))
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)
    assert loader.load("hw").f() == ("own", 2, 3)
    assert sys.modules["statistics"] is statistics
    assert hasattr(__import__("colorsys"), "rgb_to_hsv")


def test_a_graded_file_with_the_name_of_a_loaded_library(install):
    loader = install({"statistics.py": "x = 1"}, ["statistics.py"])
    assert loader.load("statistics").x == 1
    loader.forget()
    assert sys.modules["statistics"] is statistics


def test_the_reference_lives_beside_the_student(install):
    files = {
        "hw.py": "import pkg.util\nfrom tool import X\ndef f(): return X, pkg.util.Y",
        "pkg/util.py": "from .deep import Y",
    }
    reference = install(files | {"tool.py": "X = 1", "pkg/deep.py": "Y = 1"}, prefix="_reference")
    student = install(files | {"tool.py": "X = 2", "pkg/deep.py": "Y = 2"})
    assert reference.load("hw").f() == (1, 1)
    assert not {"hw", "tool", "pkg"} & sys.modules.keys()
    assert (student.load("hw").f(), reference.load("hw").f()) == ((2, 2), (1, 1))
    reference.forget()
    reference.sources["tool.py"] = "1 / 0"
    with pytest.raises(ZeroDivisionError):
        reference.load("hw")
    assert "hw" in sys.modules


def test_forgetting_sees_edits_and_names_can_be_rebound(install, tmp_path):
    loader = install({"hw.py": "from tool import f\nx = f()", "tool.py": "def f(): return 1"})
    assert loader.load("hw").x == 1
    loader.forget()
    (tmp_path / "upload/tool.py").write_text("def f(): return 2")
    assert loader.load("hw").x == 2
    loader.forget()
    loader.sources["tool.py"] = "def f(): return 3"
    assert inspect.getsource(loader.load("hw").f).strip() == "def f(): return 3"
    loader.forget()
    loader.after_statement = lambda module: setattr(module, "f", lambda: 4)
    assert loader.load("hw").x == 4
    assert set(loader.modules) == {"hw", "tool"}


@pytest.mark.linux
def test_pickling_and_processes(install):
    hw = install({"HW (1).py": "class Node: pass\ndef double(x): return 2 * x"}).load("hw")
    assert type(pickle.loads(pickle.dumps(hw.Node()))) is hw.Node
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.map(hw.double, [1, 2]) == [2, 4]


def test_encodings_accents_and_folders_added_to_the_path(install, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    files = {
        "hw.py": "import os, sys\nsys.path.append(os.path.dirname(__file__) + '/z/../z')\n"
        "from données import x\nfrom tool import y\nfrom old import z",
        unicodedata.normalize("NFD", "données.py"): "# coding: cp1252\nx = 'é'".encode("cp1252"),
        "a/tool.py": "y = 'not on the path'",
        "z/tool.py": "1 / 0\ny = 2",
        "old.py": "# é\nz = 3".encode("cp1252"),
    }
    hw = install(files).load("hw")
    assert (hw.x, hw.y, hw.z) == ("é", 2, 3)
