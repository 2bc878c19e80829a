"""What assignment.toml leaves unsaid follows from the reference."""

import json

import pytest
from helpers import write
from nbformat.v4 import new_code_cell, new_notebook

from grader.assignment.folders import Assignment
from grader.errors import UsageError
from grader.marking.layout import read_layout

CODE = "def f():\n    return 1\n"
LAB = json.dumps(new_notebook(cells=[new_code_cell("%%time\nfor i in [1]:\n    best = i")]))
MODELS = {
    "reference/hw/ml/__init__.py": "from .tree import Tree\n",
    "reference/hw/ml/tree.py": "class Tree:\n    def predict(self): 1\n    def grow(self): 1\n",
    "reference/hw/ml/forest.py": "class Forest:\n    def predict(self): 2\n",
    "reference/hw/lab.ipynb": LAB,
    "reference/hw/make_data.py": CODE,
}


def course(folder, files, toml=""):
    write(folder, {"tests/hw/assignment.toml": f'title = "t"\nseed = "s"\n{toml}'} | files)
    return Assignment(folder, "hw")


def test_tasks_find_their_files_and_classes(tmp_path):
    toml = """forbidden = ["sklearn"]
    [tasks.grow]
    [tasks."Tree.predict"]
    [tasks."Forest.predict"]
    needs = ["Tree.predict"]
    forbidden = ["scipy.stats.mode"]
    [tasks.best]
    [tasks.q5]
    file = "lab.ipynb"
    """
    assignment = course(tmp_path, MODELS, toml)
    settings = assignment.settings
    assert [(task.file, task.method_of, task.name) for task in settings.tasks.values()] == [
        ("ml/tree.py", "Tree", "grow"),
        ("ml/tree.py", "Tree", "predict"),
        ("ml/forest.py", "Forest", "predict"),
        ("lab.ipynb", None, "best"),
        ("lab.ipynb", None, "q5"),
    ]
    assert settings.tasks["Forest.predict"].forbidden == ["sklearn", "scipy.stats.mode"]
    assert settings.files == ["ml/tree.py", "ml/forest.py", "lab.ipynb"]
    assert settings.modules == ["lab", "make_data", "ml"]
    assert list(assignment.supplied()) == ["ml/__init__.py"]


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("[tasks.predict]", "more than once: Forest in ml/forest.py, Tree in ml/tree.py"),
        ("[tasks.graw]", "names nothing that the reference defines. Did you mean 'grow'?"),
        ('[tasks."Tree.predcit"]', "Did you mean 'predict'?"),
        ('[tasks.grow]\nfile = "tree.py"', "Did you mean 'ml/tree.py'?"),
        ('[tasks.grow]\nfile = "../grow.py"', "must be a module or notebook of the reference"),
        ("[tasks.Tree.predict]", 'write [tasks."Tree.predict"]'),
        ("[tasks.grow]\nextra_credit = true", "at least one task that is not extra credit"),
        ("[tasks.grow]\nseconds = inf", "'tasks.grow.seconds' must be above 0"),
        ("[tasks.grow]\nneeds = [1]", "'tasks.grow.needs' must be text in quotes, not 1"),
        ('forbidden = "scipy"', "'forbidden' must be a list in [brackets]"),
        ("total_points = nan", "'total_points' must be above 0"),
        ("format = 2", "'format' must be one of 1, not 2"),
        ("limits = 3", "'limits' must be a table"),
        ("[limits]\nmemory_mb = true", "'limits.memory_mb' must be a whole number"),
        ("[late]\npercent_per_day = -1", "'late.percent_per_day' must be zero or more"),
        ("[late]", "the key 'late.percent_per_day' is missing"),
        ("modules = []", "unknown key 'modules'"),
    ],
)
def test_a_slip_is_named(tmp_path, toml, message):
    with pytest.raises(UsageError) as caught:
        _ = course(tmp_path, MODELS, toml).settings
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("check", "files"),
    [
        ("from ml.forest import *", ["ml/forest.py", "ml/tree.py"]),
        ("def test():\n    import ml", ["ml/tree.py"]),
        ("importlib.import_module('lab')", ["lab.ipynb"]),
        ("run(['python', '/autograder/submission/make_data.py'])", ["make_data.py"]),
        ("open('predictions.csv')  # made by the student in the lab", []),
    ],
)
def test_without_tasks_the_graded_files_are_those_that_the_suite_uses(tmp_path, check, files):
    assert course(tmp_path, MODELS | {"tests/hw/test_it.py": check}).settings.files == files


def test_the_student_fixture_means_the_only_module(tmp_path):
    files = {"reference/hw/lab.py": CODE, "tests/hw/test_it.py": "def test(student): student.f()"}
    assert course(tmp_path, files).settings.files == ["lab.py"]


def test_a_helper_with_a_copy_is_supplied_and_not_graded(tmp_path):
    assignment = course(
        tmp_path,
        {
            "reference/hw/lab.py": "import given, common\n" + CODE,
            "reference/hw/given.py": CODE,
            "student_template/hw/given.py": CODE.replace("\n", "\r\n"),
            "student_template/hw/data/train.csv": "1",
            "reference/hw/common.py": CODE,
            "tests/hw/common.py": CODE,
            "tests/hw/test_it.py": "import lab, given, common",
        },
    )
    assert (assignment.settings.files, assignment.settings.modules) == (["lab.py"], ["lab"])
    assert set(assignment.supplied()) == {"given.py", "common.py", "data/train.csv"}


@pytest.mark.parametrize("copy", ["lab.py", "tests/lab.py", "solution/lab.py"])
def test_a_copy_of_the_solution_in_the_suite_is_not_supplied(tmp_path, copy):
    files = {"reference/hw/lab.py": CODE, f"tests/hw/{copy}": CODE}
    assignment = course(tmp_path, files | {"tests/hw/test_it.py": "import lab"})
    assert (assignment.settings.files, assignment.supplied()) == (["lab.py"], {})


def test_a_copy_of_the_solution_in_the_template_does_not_leave_nothing_to_grade(tmp_path):
    files = {"reference/hw/lab.py": CODE, "student_template/hw/lab.py": CODE}
    with pytest.raises(UsageError, match="Nothing is left to grade"):
        _ = course(tmp_path, files | {"tests/hw/test_it.py": "import lab"}).settings


def test_libraries_are_listed_once(tmp_path):
    files = {
        "tests/hw/requirements.txt": "\ufeffpandas\r\n\r\ntorch",
        "student_template/hw/requirements.txt": "pandas\nnotebook\n",
    }
    assert course(tmp_path, files).requirements() == ["pandas", "torch", "notebook"]


@pytest.mark.parametrize(
    "importer", ["reference/hw/lab.py", "student_template/hw/plots.py", "tests/hw/helper.py"]
)
def test_imported_libraries_that_the_image_lacks_are_added(tmp_path, importer):
    files = {
        "reference/hw/lab.py": CODE,
        "reference/hw/make_data.py": "import mypy",
        "student_template/hw/xdist.py": "",
        "tests/hw/test_it.py": "import lab",
        importer: f"import os, grader, sklearn, xdist\nfrom pandas.api import types\n{CODE}",
    }
    assert course(tmp_path, files).requirements() == ["pandas"]
    pinned = course(tmp_path, {"tests/hw/requirements.txt": "Pandas==2.2"})
    assert (pinned.requirements(), pinned.unlisted_libraries) == (["Pandas==2.2"], [])


def test_a_suite_may_unpack_the_arguments_of_setattr(tmp_path):
    suite = "import hw, time\nsetattr(*(time, 'sleep', None))\n"
    files = {"reference/hw/hw.py": CODE, "tests/hw/test_a.py": suite}
    assert read_layout(course(tmp_path, files)).assigned == []
