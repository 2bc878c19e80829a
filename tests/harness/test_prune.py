"""What a kit keeps of a suite. Whatever is spelt "secret" must go, and the rest must still run."""

import ast
import subprocess
import sys
from textwrap import dedent

import pytest
from helpers import write

from grader.commands.kit.prune import Name, Wanted, prune

CHECK = "\ndef test_hidden():\n    assert {hidden}\n\ndef test_shown():\n    assert {shown}\n"


def suite(source, shown, hidden, **others):
    files = {f"{name}.py": dedent(text) for name, text in others.items()}
    return {**files, "test_it.py": dedent(source) + CHECK.format(shown=shown, hidden=hidden)}


SUITES = {
    "namesakes": suite(
        """
        import math
        def floor(x): return 'secret'
        def sqrt(x): return 'secret'
        x = cases = 'secret'
        def twice(x): return [sqrt for sqrt in [2 * x]][0]
        """,
        shown="math.floor(twice(1.25)) == 2 and (lambda cases: cases)(1)",
        hidden="floor(x) and sqrt(cases)",
    ),
    "statements": suite(
        """
        '''A secret docstring.'''
        from __future__ import annotations
        import contextlib, io
        SHOWN, HIDDEN = [], ['secret']
        for i in range(3):  # a secret remark
            if i == 1:
                continue
            SHOWN.append(i)
            HIDDEN.append('secret' * i)
        for i in ['secret']:
            HIDDEN += [i]
        with io.StringIO('a') as file:
            A = file.read(); B = 'secret'
        with io.StringIO('secret') as file:
            C = file.read()
        if SHOWN: D = 'secret'
        else: D = 'more secret'
        try:
            import no_such_module as optional
        except ImportError:
            optional, E = None, 'secret'
        HIDDEN.extend(SHOWN)
        UNUSED = 'secret'
        print(SHOWN, 'secret')
        assert SHOWN != 'secret'
        if __name__ == "__main__":
            SHOWN.append('secret')
        """,
        shown="(SHOWN, A, optional) == ([0, 2], 'a', None)",
        hidden="HIDDEN and B and C and D and E",
    ),
    "a name used twice": suite(
        """
        data = ['secret']
        EARLY = data[0]
        data = [1]
        data.append(2)
        data = data + [3]
        SHOWN = sum(data)
        data = []
        data.append('secret')
        total = 0
        for step in range(3):
            last = total
            total = last + 2
        """,
        shown="SHOWN == 6 and last == 4",
        hidden="EARLY and data",
    ),
    "entries of a dict": suite(
        """
        ANSWERS = {"a": [1], "b": 'secret'}
        ANSWERS["c"] = 3
        ANSWERS["d"] = 'secret'
        ANSWERS["a"].append(2)
        ALL = {"a": 1}
        ALL["b"] = 2
        same = ALL
        same.update(c=3)
        ROWS = [[1], [2]]
        for row in ROWS:
            row.append(0)
        """,
        shown="(ANSWERS['a'], ANSWERS['c'], len(ALL), ROWS[1]) == ([1, 2], 3, 3, [2, 0])",
        hidden="ANSWERS['b'] and ANSWERS['d']",
    ),
    "functions that fill a list": suite(
        """
        import random
        SEED = 7
        SHOWN, HIDDEN, ORDER, LATER = [], [], [1, 2, 3], []
        def shown(f): SHOWN.append(f)
        def hidden(f): HIDDEN.append(f)
        @shown
        def one(): return 1
        @hidden
        def two(): return 'secret'
        def fill(items, value): items.append(value)
        fill(LATER, 1)
        fill(HIDDEN, 'secret')
        def start():
            global STARTED
            STARTED = True
        start()
        random.seed(SEED)
        random.shuffle(ORDER)
        """,
        shown="SHOWN[0]() and LATER and STARTED and ORDER == [3, 1, 2]",
        hidden="HIDDEN",
    ),
    "imports": suite(
        """
        import tools as t
        import pack.deep, secret_module
        from pack import near
        from stars import *
        from tools import b as renamed, secret_c
        def inside():
            from tools import d
            import tools
            return d + tools.e
        """,
        shown="t.a + renamed + inside() + pack.deep.f + near.g + h + getattr(t, 'k') == 8",
        hidden="t.secret_i and secret_c and pack.deep.secret_j and secret_k and secret_module.x",
        tools="a = b = d = e = 1\nk = 1\nsecret_c = 2\nsecret_i = 3",
        stars="__all__ = ['h', 'secret_k']\nh = 1\nsecret_k = 2",
        secret_module="x = 1",
        **{
            "pack/__init__": "from .deep import secret_j",
            "pack/deep": "f = 1\nsecret_j = 2",
            "pack/near": "from .deep import f as g, secret_j",
        },
    ),
    "a module that is passed around": suite(
        "import tools\ndef pick(name): return getattr(tools, name)",
        shown="pick('a') == 1",
        hidden="tools.b",
        tools="a = 1\nb = 'secret'",
    ),
    "helper classes": suite(
        """
        import dataclasses, enum
        class Data:
            '''Secret.'''
            size = 1
            shown = size + 1
            hidden = 'secret'
            def unused(): return 'secret'
        class Base:
            def called_by_the_student(self): return self._inner()
            def _inner(self): return 1
        class Spy(Base):
            def solve(self): return self._solve()
            def _solve(self): return 'secret'
        @dataclasses.dataclass
        class Row:
            x: int
            y: int
        class Colour(enum.Enum):
            RED = enum.auto()
            BLUE = enum.auto()
        def student(spy): return getattr(spy, 'called_by' + '_the_student')()
        """,
        shown="Data.shown == Row(1, 2).x + student(Spy()) == Colour.BLUE.value",
        hidden="Data.hidden and Spy().solve() and Row(1, 2).y and Colour.RED",
    ),
    "oracles": {
        "answers.py": dedent("""
            import grader.checks as gc
            from grader.checks import oracle as stored
            from grader.checks import *
            import secret_library
            remember = stored
            TABLE = 'secret'
            DEFAULT = 2
            def secret_helper(): return TABLE
            @stored
            def a(x, n=DEFAULT):
                '''Secret.'''
                return secret_helper()  # secret
            @gc.oracle
            def b(x): return secret_library.b
            @remember
            def c(x): return 'secret'
            def _d(x): return 'secret'
            d = oracle(_d)
            e = oracle(lambda x: 'secret')
            def outer():
                @oracle
                def f(x): return 'secret'
                return f
            def inputs(draw): return 'secret'
            """),
        **suite("from answers import *", "a and b and c and d and e and outer and inputs", "a"),
    },
    "fixtures": {
        "conftest.py": dedent("""
            import os, pytest
            from shared import imported, secret_imported
            def pytest_configure(config): config.addinivalue_line("markers", "mine")
            @pytest.fixture
            def base(): return 1
            @pytest.fixture
            def replaced(): return 'secret'
            @pytest.fixture(name="named")
            def _named(base): return base
            @pytest.fixture
            def answers(): return 'secret'
            @pytest.fixture(autouse=True)
            def automatic(monkeypatch):
                monkeypatch.setenv("AUTOMATIC", "1")
                yield
            @pytest.fixture
            def marked(monkeypatch): monkeypatch.setenv("MARKED", "1")
            """),
        "shared.py": dedent("""
            import pytest
            @pytest.fixture
            def imported(): return 1
            @pytest.fixture
            def secret_imported(): return 1
            """),
        "other/conftest.py": "import pytest\n@pytest.fixture\ndef named(): return 'secret'",
        "other/test_other.py": "def test_hidden(named): pass",
        "test_it.py": dedent("""
            import os, pytest
            x = 'secret'
            @pytest.fixture
            def base(base): return base + 1
            @pytest.fixture
            def replaced(): return 1
            @pytest.fixture
            def late(): return 1
            @pytest.mark.mine
            @pytest.mark.usefixtures("marked")
            @pytest.mark.parametrize("x", [1])
            def test_shown(named, replaced, imported, request, x):
                assert named + replaced + imported + request.getfixturevalue("late") == 5
                assert os.environ["AUTOMATIC"] == os.environ["MARKED"]
            # A secret comment.
            def test_hidden(answers, secret_imported): assert x
            """),
    },
    "unittest": {
        "test_it.py": dedent("""
            import math, unittest
            from unittest import mock
            def setUpModule():
                global SHOWN, HIDDEN
                SHOWN = 1
                HIDDEN = 'secret'
            def near(case, a, b): case.assertLess(abs(a - b), case.tolerance)
            class Mixin:
                def test_shown_everywhere(self): assert self.DATA == 1
                def test_hidden_everywhere(self): assert 'secret'
            class TestA(Mixin, unittest.TestCase):
                '''A secret docstring.'''
                maxDiff = None
                DATA = tolerance = 1
                ANSWER = 'secret'
                @classmethod
                def setUpClass(cls):
                    both = [1, 2]
                    cls.first = both[0]
                    rows = ['secret']
                    cls.rows = rows + both
                    cls.rows.sort(key=str)
                def setUp(self):
                    self.load()
                    self.load_more()
                    self.patcher = mock.patch("math.tau", 1)
                    self.patcher.start()
                def tearDown(self): self.patcher.stop()
                def load(self): self.loaded = 1
                def load_more(self): self.more = 'secret'
                def floor(self): return 'secret'
                # A secret comment.
                def test_hidden(self):
                    assert self.ANSWER and self.rows and self.more and self.floor() and HIDDEN
                def test_shown(self):
                    near(self, math.floor(math.tau) + SHOWN, self.first + self.loaded)
            class TestHidden(Mixin, unittest.TestCase):
                DATA = 'secret'
            """)
    },
    "odd layout": {
        "test_it.py": "class TestA:\r\n  def test_shown(self):\r\n    assert '''a\r\n"
        " é''' == 'a\\n é'\r\n\x0c\r\n  def test_hidden(self): 'secret'\r\n"
    },
}


def checks(files):
    """Each check of the suite, and whether it is shown."""
    for path, source in files.items():
        tree = ast.parse(source)
        classes = {node.name: node for node in tree.body if isinstance(node, ast.ClassDef)}
        owners = {"": tree.body} | {
            f"{name}.": node.body + (classes["Mixin"].body if "Mixin" in classes else [])
            for name, node in classes.items()
            if name.startswith("Test")
        }
        for prefix, body in owners.items():
            for name in (prefix + n.name for n in body if getattr(n, "name", "")[:5] == "test_"):
                yield Name(path, name), "hidden" not in name.lower()


def pruned(files):
    shown = [name for name, is_shown in checks(files) if is_shown]
    hidden = [name for name, is_shown in checks(files) if not is_shown]
    return prune(files, Wanted(shown, hidden, inputs=[Name("answers.py", "inputs")]))


@pytest.mark.parametrize("name", SUITES)
def test_nothing_hidden_is_kept_and_the_rest_passes(name, tmp_path):
    kept = pruned(SUITES[name])
    text = "\n".join(f"# {path}\n{source}" for path, source in kept.items())
    assert "secret" not in text.lower() and "test_hidden" not in text, text
    command = [sys.executable, "-m", "pytest", "-q", "--strict-markers", "-p", "no:cacheprovider"]
    environment = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONPATH": ":".join(sys.path)}
    done = subprocess.run(
        command, cwd=write(tmp_path, kept), env=environment, capture_output=True, text=True
    )
    shown = sum(is_shown for _, is_shown in checks(SUITES[name]))
    assert f"{shown} passed" in done.stdout and not done.returncode, text + done.stdout


def test_a_visible_check_stays_as_it_was_written():
    check = (
        '@mark(  1  )\ndef test_shown():\n    """Title."""\n    # Why.\n    assert "x"  # How.\n'
    )
    assert prune({"test_it.py": check}, Wanted([Name("test_it.py", "test_shown")])) == {
        "test_it.py": check
    }


def test_a_method_that_the_solution_calls_is_kept():
    files = suite("class Spy:\n    def fit(self): pass", shown="Spy()", hidden="Spy().fit")
    names = [Name("test_it.py", "test_shown")], [Name("test_it.py", "test_hidden")]
    assert "def fit" not in prune(files, Wanted(*names))["test_it.py"]
    assert "def fit" in prune(files, Wanted(*names, attributes=["fit"]))["test_it.py"]
