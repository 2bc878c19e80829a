"""The edits that feedback and the audit make to source text."""

import ast
import textwrap
from pathlib import Path

import pytest

from grader.commands.audit.mutants import mutants
from grader.worker.edits import Source
from grader.worker.scope import Kind

REFERENCES = Path(__file__).parents[2] / "reference"
KINDS = {"x": Kind.ARRAY, "y": Kind.ARRAY, "n": Kind.INTEGER, "i": Kind.INTEGER, "s": Kind.NUMBER}


def function(body):
    return "import math\nimport numpy as np\ndef f(x, y, n, s):\n" + textwrap.indent(body, "    ")


def all_edits(text, ran=range(1000)):
    source = Source(text)
    return source, source.edits(source.scopes(dict.fromkeys(range(1000), KINDS)), ran)


def mending(wrong, right):
    source, edits = all_edits(function(wrong))
    meaning = ast.dump(ast.parse(function(right)))
    for edit in edits:
        if ast.dump(ast.parse(source.edited(edit.patches))) == meaning:
            return source, edit
    raise AssertionError("no edit mends it")


@pytest.mark.parametrize(
    ("wrong", "right", "fragment"),
    [
        ("return x.sum() / n", "return x.sum()", "/ n"),
        ("return 0.5 * (x + y)", "return x + y", "0.5 *"),
        ("return (x + y) / (2 * s)", "return x + y", "/ (2 * s)"),
        ("return x / n + s / (2 * n)", "return x + s / 2", "/ n"),
        ("return x[:n] - y[:n]", "return x[:n + 1] - y[:n + 1]", "n"),
        ("return x / 2 * s", "return x / (2 * s)", "x / 2 * s"),
        ("return np.mean(x) ** 2", "return np.mean(x ** 2)", "np.mean(x) ** 2"),
        ("return math.exp(x)", "return np.exp(x)", "math.exp"),
        ("return x.std()", "return x.std(axis=0)", "x.std()"),
        ("θ = 'é'; return x - y", "θ = 'é'; return x + y", "x - y"),
        ("return (x +\n        y) / n", "return (x +\n        y)", "/ n"),
        ("x -= y\nreturn x", "x = x - y\nreturn x", ""),
        ("print(x)", "return x", ""),
        ("for i in x:\n    s += i\n    return s", "for i in x:\n    s += i\nreturn s", ""),
        ("s = 0\nfor i in x:\n    s += i", "for i in x:\n    s = 0\n    s += i", ""),
    ],
)
def test_an_edit_mends_the_slip_and_shows_its_place(wrong, right, fragment):
    source, edit = mending(wrong, right)
    assert edit.patches[0].fragment == fragment
    assert fragment in source.lines[edit.patches[0].line - 1]


def test_edits_keep_the_number_of_lines_and_tidying_keeps_their_meaning():
    source, edits = all_edits((REFERENCES / "regression_svm" / "polyreg.py").read_text("utf-8"))
    assert len(edits) > 500
    assert all(source.edited(e.patches).count("\n") == source.text.count("\n") for e in edits)
    for edit in edits[::40]:
        loose, tidy = source.edited(edit.patches), source.tidy(edit.patches)
        assert ast.dump(ast.parse(loose)) == ast.dump(ast.parse(tidy))


def test_only_lines_that_ran_are_edited():
    _, edits = all_edits(function("if n > 1:\n    return x * s\nreturn x + y"), ran={4, 6})
    assert {patch.line for edit in edits for patch in edit.patches} == {4, 6}


def test_taking_away_is_plainer_than_adding():
    wrong = "return 2 * x"
    assert mending(wrong, "return x")[1].rank < mending(wrong, "return 2 * x / 2")[1].rank


def test_mutants_differ_from_each_other_and_leave_signatures_alone():
    found = mutants("LIMIT = 3\ndef f(x, scale=2.0):\n    return x.T / (scale + 1)\n")
    assert {mutant.line for mutant in found} == {1, 3}
    lines = [mutant.after for mutant in found]
    assert len(set(lines)) == len(lines)
    assert {"LIMIT = 4", "return x / (scale + 1)", "return x.T"} <= set(lines)
