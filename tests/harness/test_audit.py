"""The audit finds each kind of weakness in a suite."""

import pytest
from helpers import grader
from kits import course


def audit(folder, *options):
    done = grader("audit", "hw", "--course", folder, "--jobs", 1, *options, check=False)
    return done.returncode, done.stdout + done.stderr


def test_the_weaknesses_of_a_suite_with_tasks(tmp_path):
    reference = {"m.py": "def f(x):\n    return 3 * x\n\n\ndef g(x):\n    return f(x) + 1\n"}
    checks = """
        @tags("f")
        def test_f(student): assert student.f(2) == 6
        @tags("g")
        def test_g(student): assert student.g(2) == 7
        @tags("g")
        def test_nothing(student): student.g(2)
        """
    gallery = """
        [[right]]
        task = "f"
        name = "knows where it runs"
        code = '''
        def f(x):
            return 3 * x + ("_pytest" in __import__("sys").modules and hasattr(
                __import__("grader.checks.trial").checks.trial.running.session, "debugging"
            ))
        '''
        [[wrong]]
        task = "g"
        name = "subtracts"
        edit = [["+ 1", "- 1"]]
        """
    suite = {"test_it.py": checks, "gallery.toml": gallery}
    status, printed = audit(
        course(tmp_path, reference, suite, "[tasks.f]\n[tasks.g]"), "--no-mutants"
    )
    assert status == 1
    assert "NEVER FAILS g: test_nothing" in printed, printed
    assert "If g builds on f, list that in its 'needs'" in printed
    assert "passes in the sandbox, but fails in a kit" in printed
    assert "Wrong answers located: 1 of 1" in printed


@pytest.mark.slow
def test_a_check_of_the_constructor_is_not_passed_by_nonsense(tmp_path):
    code = "class Near:\n    def __init__(self, k): assert k\n    def one(self): return 1"
    checks = """
        @tags("Near")
        def test_one(student): assert student.Near(1).one() == 1
        @tags("Near")
        def test_refuses(student): __import__("pytest").raises(AssertionError, student.Near, 0)
        """
    folder = course(tmp_path, {"m.py": code}, {"test_it.py": checks}, "[tasks.Near]")
    status, printed = audit(folder, "--no-mutants")
    assert status == 0, printed


@pytest.mark.slow
def test_a_package_without_tasks(tmp_path):
    reference = {"nn/__init__.py": "", "nn/act.py": "def relu(x):\n    return max(x, 0)\n"}
    checks = "from nn.act import relu\ndef test_relu(): assert relu(2) == 2"
    gallery = '[[wrong]]\nname = "least"\nedit = [["max", "min"]]\npoints = 0'
    status, printed = audit(
        course(tmp_path, reference, {"test_it.py": checks, "gallery.toml": gallery})
    )
    assert status == 1
    assert "Wrong answers caught: 1 of 1" in printed and "PROBLEM" not in printed, printed
    assert "SURVIVOR nn/act.py, line 2\n    - return max(x, 0)\n    + return max(x, 1)" in printed
