"""The handouts agree with the checks, the reference and the experiments."""

import re
import subprocess
import sys

import pytest
from helpers import ROOT

from grader.assignment.folders import find_assignment
from grader.experiments.run import find_experiments
from grader.marking.suite import prepare
from grader.sandbox.launch import open_runner

ASSIGNMENTS = pytest.mark.parametrize("name", ["kernels", "regression_svm"])
KINDS = ("values", "speed")


def handout(name):
    return ROOT / "student_template" / name / "HANDOUT.md"


def tables(name, heading):
    """The rows of cells of each table whose first column has this heading."""
    text = handout(name).read_text(encoding="utf-8")
    for table in re.findall(rf"^\| {heading} .*\n(?:\|.*\n)+", text, re.M):
        header, _, *rows = table.splitlines()
        yield [[cell.strip() for cell in row.split("|")[1:-1]] for row in [header, *rows]]


def kind(words):
    return next((word for word in words if word in KINDS), "property")


@ASSIGNMENTS
def test_points_are_those_of_the_checks(name):
    listed, totals = [], {}
    for (_, *tasks), *rows, (_, *sums) in tables(name, "check"):
        totals |= dict(zip(tasks, map(float, sums), strict=True))
        for check, *cells in rows:
            points = zip(tasks, cells, strict=True)
            listed += [(task, kind(check.split()), float(cell)) for task, cell in points if cell]
    assignment = find_assignment(None, name)
    with open_runner(assignment, [], [], trust=True) as runner:
        checks = prepare(assignment, runner).checks
    assert sorted(listed) == sorted((c.task, kind(c.tags), c.points) for c in checks)
    tasks = assignment.settings.tasks
    assert totals == {task: sum(c.points for c in checks if c.task == task) for task in tasks}
    regular = sum(totals[task] for task in tasks if not tasks[task].extra_credit)
    assert f"worth {regular:g} points" in handout(name).read_text(encoding="utf-8")


@ASSIGNMENTS
def test_worked_examples_are_what_the_reference_gives(name):
    command = [sys.executable, "-X", "utf8", "-m", "doctest", "-v", handout(name)]
    done = subprocess.run(command, cwd=ROOT / "reference" / name, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    examples = handout(name).read_text(encoding="utf-8").count(">>> ")
    assert examples and f"{examples} passed" in done.stdout


def test_the_handout_lists_the_kits_experiments():
    ((_, *rows),) = tables("regression_svm", "experiment")
    found = find_experiments([handout("regression_svm").parent])
    assert [row[0] for row in rows] == [experiment.name for experiment in found]
