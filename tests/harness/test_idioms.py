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
    return __import__("nets")
"""
NEEDS_TORCH = [pytest.mark.slow, pytest.mark.skipif(not find_spec("torch"), reason="no PyTorch")]


def solution(assignment, is_right):
    files = {path.name: path.read_text() for path in COURSE.glob(f"reference/{assignment}/*.py")}
    if is_right:
        return files
    marked_line = re.compile(r"^( *)\S.*?\s+# wrong: (.*)$", re.MULTILINE)
    return {name: marked_line.sub(r"\1\2", text) for name, text in files.items()}


def passes_under_plain_pytest(assignment, code, folder):
    shutil.copytree(COURSE / "tests" / assignment, folder)
    write(folder, {"student_fixture.py": STUDENT_FIXTURE})
    command = [sys.executable, "-m", "pytest", "-p", "student_fixture", "--junitxml=report.xml"]
    subprocess.run([*command, "--tb=no"], cwd=folder, env={**os.environ, "PYTHONPATH": str(code)})
    cases = list(ElementTree.parse(folder / "report.xml").iter("testcase"))
    passes = {case.get("name"): len(case) == 0 for case in cases}
    assert len(passes) == len(cases), "two checks have one name"
    return passes


@pytest.mark.parametrize("is_right", [True, False], ids=["right", "wrong"])
@pytest.mark.parametrize("assignment", ["idioms", pytest.param("torch_idioms", marks=NEEDS_TORCH)])
def test_verdicts_are_those_of_plain_pytest(assignment, is_right, tmp_path):
    code = write(tmp_path / "code", solution(assignment, is_right))
    plain = passes_under_plain_pytest(assignment, code, tmp_path / "plain")
    assert plain and [name for name, passed in plain.items() if passed != is_right] == []

    results = grade(code, "--course", COURSE, "--assignment", assignment)
    sandboxed = {test["name"]: test["score"] == 1 for test in results["tests"] if test["max_score"]}
    assert sandboxed == plain
