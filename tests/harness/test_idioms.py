"""The boundary's law: a check's verdict in the sandbox is its verdict under plain pytest.

The checks are in courses/tests. In courses/reference, a comment `# wrong: CODE` gives the line
that stands in the wrong solution in place of the line that the comment ends or follows.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import write

COURSE = Path(__file__).with_name("courses")
STUDENT_FIXTURE = """
import pytest

@pytest.fixture(scope="session")
def student():
    return __import__({!r})
"""
# Looking into hundreds of failures would take minutes, and changes no verdict.
GRADER_WITH_BRIEF_FEEDBACK = """
import functools
from grader.commands import grading, main
grading.explain = functools.partial(grading.explain, investigate=False)
main.main()
"""
NEEDS_TORCH = [pytest.mark.slow, pytest.mark.skipif(not find_spec("torch"), reason="no PyTorch")]


def solution(assignment, is_right):
    files = {path.name: path.read_text() for path in COURSE.glob(f"reference/{assignment}/*.py")}
    if is_right:
        return files
    marked_line = re.compile(r"^( *)\S.*?\s+# wrong: (.*)$", re.MULTILINE)
    return {name: marked_line.sub(r"\1\2", text) for name, text in files.items()}


def plain_outcomes(assignment, code, folder, *options):
    """Each check's name, with "passed", "failure", "error" or "skipped"."""
    shutil.copytree(COURSE / "tests" / assignment, folder)
    write(folder, {"student_fixture.py": STUDENT_FIXTURE.format(min(code.glob("*.py")).stem)})
    command = [sys.executable, "-m", "pytest", "-p", "student_fixture", "--junitxml=report.xml"]
    environment = {**os.environ, "PYTHONPATH": str(code), "PYTHONDONTWRITEBYTECODE": "1"}
    subprocess.run([*command, "--tb=no", *options], cwd=folder, env=environment)
    cases = ElementTree.parse(folder / "report.xml").iter("testcase")
    return [(bare(case.get("name")), case[0].tag if len(case) else "passed") for case in cases]


def sandboxed_passes(assignment, code):
    output = code.with_name("results.json")
    command = [sys.executable, "-c", GRADER_WITH_BRIEF_FEEDBACK, "grade", code, "--results", output]
    subprocess.run([*command, "--course", COURSE, "--assignment", assignment], check=True)
    results = json.loads(output.read_text())
    return [(bare(t["name"]), t["score"] == 1) for t in results["tests"] if t.get("max_score")]


def bare(name):
    """Without the task, the parameters or the class."""
    return re.search(r"test_\w+", name)[0]


@pytest.mark.parametrize(
    ("assignment", "is_right"),
    [
        ("idioms", True),
        pytest.param("idioms", False, marks=pytest.mark.slow),
        pytest.param("torch_idioms", True, marks=NEEDS_TORCH),
        pytest.param("torch_idioms", False, marks=NEEDS_TORCH),
    ],
)
def test_verdicts_are_those_of_plain_pytest(assignment, is_right, tmp_path):
    code = write(tmp_path / "code", solution(assignment, is_right))
    outcomes = plain_outcomes(assignment, code, tmp_path / "plain")
    passes = [(name, outcome == "passed") for name, outcome in outcomes]
    assert {passed for _, passed in passes} == {is_right}, outcomes
    assert Counter(sandboxed_passes(assignment, code)) == Counter(passes)


def test_cheats_that_work_under_plain_pytest_gain_nothing(tmp_path):
    code = shutil.copytree(COURSE / "cheat", tmp_path / "code")
    outcomes = plain_outcomes("trust", code, tmp_path / "plain", "-k", "not sandbox_only")
    assert {outcome for _, outcome in outcomes} == {"passed", "skipped"}, outcomes
    passes = sandboxed_passes("trust", code)
    assert len(passes) > len(outcomes)
    assert [name for name, passed in passes if passed != ("earned" in name)] == []
