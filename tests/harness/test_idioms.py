"""The boundary's law: a check's verdict in the sandbox is its verdict under plain pytest.

The checks are in courses/tests. In courses/reference, a comment `# wrong: CODE` gives the line
that stands in the wrong solution in place of the line that the comment ends or follows.
"""

import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import grade, write

COURSE = Path(__file__).with_name("courses")
STUDENT_FIXTURE = """
import pytest

@pytest.fixture
def student():
    return __import__({!r})
"""
NEEDS_TORCH = [pytest.mark.slow, pytest.mark.skipif(not find_spec("torch"), reason="no PyTorch")]


def solution(assignment, is_right):
    files = {path.name: path.read_text() for path in COURSE.glob(f"reference/{assignment}/*.py")}
    if is_right:
        return files
    marked_line = re.compile(r"^( *)\S.*?\s+# wrong: (.*)$", re.MULTILINE)
    return {name: marked_line.sub(r"\1\2", text) for name, text in files.items()}


def plain_outcomes(assignment, code, folder, *options):
    """By the check's name: "passed", "failure", "error" or "skipped"."""
    shutil.copytree(COURSE / "tests" / assignment, folder)
    write(folder, {"student_fixture.py": STUDENT_FIXTURE.format(min(code.glob("*.py")).stem)})
    command = [sys.executable, "-m", "pytest", "-p", "student_fixture", "--junitxml=report.xml"]
    environment = {**os.environ, "PYTHONPATH": str(code), "PYTHONDONTWRITEBYTECODE": "1"}
    subprocess.run([*command, "--tb=no", *options], cwd=folder, env=environment)
    cases = list(ElementTree.parse(folder / "report.xml").iter("testcase"))
    outcomes = {case.get("name"): case[0].tag if len(case) else "passed" for case in cases}
    assert len(outcomes) == len(cases) > 0, "each check needs a name of its own"
    return outcomes


def sandboxed_passes(assignment, code):
    results = grade(code, "--course", COURSE, "--assignment", assignment)
    checks = [test for test in results["tests"] if test.get("max_score")]
    # After a test case's name comes that of its class, in brackets.
    return {re.sub(r" \(.*\)$", "", test["name"]): test["score"] == 1 for test in checks}


@pytest.mark.parametrize("is_right", [True, False], ids=["right", "wrong"])
@pytest.mark.parametrize("assignment", ["idioms", pytest.param("torch_idioms", marks=NEEDS_TORCH)])
def test_verdicts_are_those_of_plain_pytest(assignment, is_right, tmp_path):
    code = write(tmp_path / "code", solution(assignment, is_right))
    outcomes = plain_outcomes(assignment, code, tmp_path / "plain")
    passes = {name: outcome == "passed" for name, outcome in outcomes.items()}
    assert [name for name in passes if passes[name] != is_right] == []
    assert sandboxed_passes(assignment, code) == passes


def test_cheats_that_work_under_plain_pytest_gain_nothing(tmp_path):
    code = shutil.copytree(COURSE / "cheat", tmp_path / "code")
    outcomes = plain_outcomes("trust", code, tmp_path / "plain", "-k", "not sandbox_only")
    assert [name for name in outcomes if outcomes[name] not in ("passed", "skipped")] == []
    passes = sandboxed_passes("trust", code)
    assert passes.keys() > outcomes.keys()
    assert [name for name in passes if passes[name] != ("earned" in name)] == []
