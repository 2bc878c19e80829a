"""Stubs are made from the solution, and hold nothing of it."""

import json

import nbformat
import pytest
from helpers import write
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output, new_raw_cell

from grader.assignment.folders import Assignment, find_assignment
from grader.errors import UsageError

CHECKS = {"tests/hw/test_hw.py": "import lab\n"}
MARKED = "def f(x):\n    return x  # SOLUTION\n"


def course(folder, files, toml=""):
    write(folder, {"tests/hw/assignment.toml": f'title = "t"\nseed = "s"\n{toml}'} | CHECKS | files)
    return Assignment(folder, "hw")


def stub(folder, solution, toml=""):
    return (
        course(folder, {"reference/hw/lab.py": solution}, toml).template_files()["lab.py"].decode()
    )


def notebook_stub(folder, *cells, **metadata):
    solution = json.dumps(new_notebook(cells=list(cells), metadata=metadata))
    made = course(folder, {"reference/hw/lab.ipynb": solution}).template_files()["lab.ipynb"]
    assert b"secret" not in made
    notebook = nbformat.reads(made.decode(), as_version=4)
    nbformat.validate(notebook)
    return [cell.source for cell in notebook.cells]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("x = 1 # SOLUTION", "x = ..."),
        ("a, self.b['k'] = 1, 2  # SOLUTION", "a, self.b['k'] = ..."),
        ("return x == 1 # SOLUTION", "..."),
        ("x += 1 # SOLUTION", "..."),
        ("x == 1 # SOLUTION", "..."),
        ("g(a=1) # SOLUTION", "..."),
        ("x[0] += g(a=1) # SOLUTION", "..."),
        ("a = 1 # SOLUTION NO PROMPT\nb = 2 # SEED\nc = 3 # IGNORE\npass", "pass"),
        ("# BEGIN SOLUTION\nx = 1\n\ny = 2 # SOLUTION\n# END SOLUTION", "..."),
        (
            '# BEGIN SOLUTION NO PROMPT\nx = 1\n# END SOLUTION\n""" # BEGIN PROMPT\nx = 0\n"""; # END PROMPT',  # noqa: E501
            "x = 0",
        ),
        (
            "### BEGIN SOLUTION\nx = 1\n### END SOLUTION",
            "# YOUR CODE HERE\nraise NotImplementedError()",
        ),
        ("x = 1 # SOLUTION\n### BEGIN HIDDEN TESTS\nassert x\n### END HIDDEN TESTS", "x = ..."),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_markers(tmp_path, body, expected, line_end):
    def function(lines):
        return "def f(x):\n" + "".join(f"    {line}\n" for line in lines.split("\n"))

    solution = "\ufeff" + function(body).replace("\n", line_end)
    assert stub(tmp_path, solution) == function(expected)


@pytest.mark.parametrize(
    ("solution", "message"),
    [
        ("def f():\n    pass\n# END SOLUTION\n", "line 3: END SOLUTION has no BEGIN"),
        ("x = 1\n# BEGIN SOLUTION\ny = 2\n", "line 2: BEGIN SOLUTION has no END"),
        (MARKED + "y = 2\n### END SOLUTION\n", "line 4: END SOLUTION has no BEGIN"),
        ("# BEGIN SOLUTION\n# BEGIN SOLUTION\n# END SOLUTION\n", "line 1: BEGIN SOLUTION has no"),
        (MARKED + '""" # BEGIN PROMPT\n"""\n', "line 3: BEGIN PROMPT has no END"),
        (MARKED + "# Begin solution\ny = 2\n# End solution\n", "line 3 looks like a marker"),
        (MARKED + "# SOLUTION\ny = 2\n", "line 3 looks like a marker"),
        ("x = 1\ny = max(1,\n  2) # SOLUTION\n", "line 2: the stub would not compile"),
        ("x = 1\n# BEGIN SOLUTION NO PROMPT\n# END SOLUTION\n", "line 1: this file would ship"),
        ("print(int(input()) * 2)\n", "line 1: this script would ship unchanged"),
    ],
)
def test_a_slip_stops_the_build_but_not_the_grading(tmp_path, solution, message):
    assignment = course(tmp_path, {"reference/hw/lab.py": solution})
    with pytest.raises(UsageError, match=f"lab.py, {message}"):
        assignment.template_files()
    assert assignment.stubs().keys() <= {"lab.py"}


def test_a_task_without_a_marker_stops_the_build(tmp_path):
    with pytest.raises(UsageError, match="lab.py, line 3: the task g would ship solved"):
        stub(tmp_path, MARKED + "def g():\n    return 2\n", "[tasks.f]\n[tasks.g]")


def test_a_file_without_markers_among_marked_ones_stops_the_build(tmp_path):
    files = {"reference/hw/lab.py": "import more\n" + MARKED, "reference/hw/more.py": "def g(): 1"}
    with pytest.raises(UsageError, match="more.py, line 1: this file has no markers"):
        course(tmp_path, files).template_files()


@pytest.mark.parametrize("copy", [MARKED, "# Good luck!\ndef f(x):\r\n  return x"])
def test_a_copy_of_the_solution_in_the_template_stops_the_build(tmp_path, copy):
    files = {"reference/hw/lab.py": MARKED, "student_template/hw/lab.py": copy}
    with pytest.raises(UsageError, match="lab.py, line 1: this file would ship unchanged"):
        course(tmp_path, files).template_files()


def test_a_stub_in_the_template_is_used_as_it_is(tmp_path):
    files = {"reference/hw/lab.py": MARKED, "student_template/hw/lab.py": "# Start here."}
    assert course(tmp_path, files).template_files() == {"lab.py": b"# Start here."}


UNMARKED = '''\
"""The lab."""
from dataclasses import dataclass
try:
    import numpy as np
except ImportError:
    secret
from secret import secret

TOLERANCE = 1e-6
START = np.secret()
answer, square = "secret", lambda x: secret

def cached(function, start=START):
    return secret

@dataclass
class Node:
    """A node."""
    depth: int
    label: str = "secret"

    @property
    def size(self):
        return secret  # secret

@cached
def fit(X: np.ndarray, tolerance=TOLERANCE):
    """Fit it."""
    def inner():
        "secret"
    return secret

if __name__ == "__main__":
    print("secret")
'''


def test_a_solution_without_markers_gives_only_signatures_and_docstrings(tmp_path):
    made, names = stub(tmp_path, UNMARKED), {"__name__": __name__}
    assert "secret" not in made
    exec(made, names)
    assert (names["__doc__"], names["fit"].__doc__) == ("The lab.", "Fit it.")
    assert (names["fit"].__defaults__, names["answer"]) == ((1e-6,), ...)
    with pytest.raises(NotImplementedError):
        _ = names["Node"](1).size


def test_an_otter_notebook(tmp_path):
    output = new_output("stream", text="secret")
    assert notebook_stub(
        tmp_path,
        new_raw_cell("# ASSIGNMENT CONFIG\nseed: secret"),
        new_code_cell("%matplotlib inline\nimport os", outputs=[output], execution_count=1),
        new_raw_cell("# BEGIN QUESTION\nname: q1"),
        new_markdown_cell("# Solution\nWhy?"),
        new_raw_cell("# BEGIN SOLUTION"),
        new_code_cell("x = 'secret' # SOLUTION\nx"),
        new_code_cell("y = 'secret'"),
        new_markdown_cell("![](attachment:a)", attachments={"a": {"image/png": "secret"}}),
        new_raw_cell("# END SOLUTION"),
        new_raw_cell("# BEGIN TESTS"),
        new_code_cell("len(x) > 0"),
        new_code_cell("# HIDDEN\nx == 'secret'"),
        new_code_cell('""" # BEGIN TEST CONFIG\nhidden: true\n""" # END TEST CONFIG\n"secret"'),
        new_raw_cell("# END TESTS"),
        new_raw_cell("# END QUESTION"),
        widgets={"state": "secret"},
    ) == [
        "%matplotlib inline\nimport os",
        "# Solution\nWhy?",
        "x = ...\nx",
        "...",
        "YOUR ANSWER HERE",
        "len(x) > 0",
    ]


def test_an_nbgrader_notebook(tmp_path):
    answer, given = {"nbgrader": {"solution": True}}, {"nbgrader": {"solution": False}}
    todo = "# YOUR CODE HERE\nraise NotImplementedError()"
    hidden = "assert x\n### BEGIN HIDDEN TESTS\nassert x == 'secret'\n### END HIDDEN TESTS"
    assert notebook_stub(
        tmp_path,
        new_code_cell("x = 'secret'", metadata=answer),
        new_code_cell("a = 1\n# BEGIN SOLUTION\n'secret'\n# END SOLUTION", metadata=answer),
        new_markdown_cell("secret", metadata=answer),
        new_markdown_cell("Why?\n=== BEGIN SOLUTION ===\nsecret\n=== END SOLUTION ==="),
        new_markdown_cell("Plot.\n=== BEGIN MARK SCHEME ===\nsecret\n=== END MARK SCHEME ==="),
        new_code_cell(hidden, metadata=given),
    ) == [todo, f"a = 1\n{todo}", "YOUR ANSWER HERE", "Why?\nYOUR ANSWER HERE", "Plot.", "assert x"]


def test_a_notebook_without_markers_keeps_headings_and_signatures(tmp_path):
    assert notebook_stub(
        tmp_path,
        new_markdown_cell("## Part 1\nsecret"),
        new_code_cell("!pip install secret\ndef f(x):\n    return 'secret'\nbest = f('secret')"),
        new_code_cell("print('secret')"),
    ) == ["## Part 1", "def f(x):\n    raise NotImplementedError\nbest = ..."]


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (new_raw_cell("# BEGIN SOLUTION"), "cell 2, line 1: BEGIN SOLUTION has no END"),
        (new_raw_cell("# END TESTS"), "cell 2, line 1: END TESTS has no BEGIN"),
        (new_code_cell("y = 1\n### BEGIN SOLUTION"), "cell 2, line 2: BEGIN SOLUTION has no END"),
    ],
)
def test_an_unpaired_marker_in_a_notebook_is_located(tmp_path, cell, message):
    with pytest.raises(UsageError, match=f"lab.ipynb, {message}"):
        notebook_stub(tmp_path, new_code_cell(MARKED), cell)


@pytest.mark.parametrize("name", ["kernels", "regression_svm"])
def test_the_bundled_stubs_return_nothing(name):
    assignment = find_assignment(None, name)
    for file in assignment.settings.files:
        made = assignment.template_files()[file].decode()
        assert "raise NotImplementedError" in made
        assert "  return " not in made
