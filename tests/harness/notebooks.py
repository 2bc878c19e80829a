"""Makes notebooks for tests, and loads them as the worker does."""

import ast
import json
import re
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from helpers import write

from grader.submission.choose import choose
from grader.submission.upload import Upload
from grader.worker.loading import Loader
from grader.worker.notebook.module import FROM_IPYTHON


def saved(*sources, outputs=()):
    """A notebook's bytes. A source that begins with "md:" is prose."""
    cells = [
        {"cell_type": "markdown", "source": source, "metadata": {}}
        if source.startswith("md:")
        else {
            "cell_type": "code",
            "source": source.splitlines(True),
            "outputs": list(outputs),
            "metadata": {},
            "execution_count": None,
        }
        for source in sources
    ]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}).encode()


@contextmanager
def installed(root, files, required=("lab.ipynb",), prefix=""):
    files = {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}
    code = choose(Upload(files), required, {})
    loader = Loader(write(root, code.files), list(code.files), code.chosen, code.helpers, prefix)
    loader.install()
    try:
        yield loader
    finally:
        loader.uninstall()


def logistic_labs():
    """The cells of each notebook in logistic_labs.txt, by its name."""
    text = Path(__file__).with_name("logistic_labs.txt").read_text()
    parts = re.split(r"^==== (.*)\n", text, flags=re.MULTILINE)[1:]
    return {name: lab.split("\n----\n") for name, lab in zip(parts[::2], parts[1::2], strict=True)}


def exams_csv():
    """Two marks and an admission for each of 100 made-up students."""
    marks = np.random.default_rng(0).uniform(30, 100, (100, 3))
    return "".join(f"{a:.1f},{b:.1f},{int(a + b + luck > 195)}\n" for a, b, luck in marks)


SOLUTION = """
import numpy as np
def sigmoid(z):
    return 1 / (1 + np.exp(-z))  # SOLUTION
def cost(X, y, w):
    return np.mean(np.logaddexp(0, X @ w) - y * (X @ w))  # SOLUTION
def gradient(X, y, w):
    return X.T @ (sigmoid(X @ w) - y) / len(y)  # SOLUTION
def predict(X, w):
    return X @ w >= 0  # SOLUTION
accuracy = 0.8  # SOLUTION
"""
SETTINGS = """
title = "Logistic regression"
seed = "1"
limits.import_seconds = 4
tasks.sigmoid = {}
tasks.cost.needs = ["sigmoid"]
tasks.gradient.needs = ["sigmoid"]
tasks.predict.needs = ["sigmoid"]
"""
CHECKS = """
import numpy as np
from gradescope_utils.autograder_utils.decorators import tags, weight
from grader.checks import assert_close, given

def inputs(draw):
    n = draw.integer(2, 6)
    y = np.array([draw.integer(0, 1) for _ in range(n)])
    return {"X": draw.array((n, 3), -1, 1), "y": y, "w": draw.array(3, 0.1, 1)}

@weight(2)
@tags("sigmoid", "cost", "gradient", "predict", "values")
@given(inputs)
def test_values(student, reference, task, X, y, w):
    arguments = {"sigmoid": [X @ w], "predict": [X, w]}.get(task, [X, y, w])
    assert_close(student[task](*arguments), reference[task](*arguments))
"""
ACCURACY_CHECK = """
@weight(2)
@tags("accuracy")
def test_accuracy(student):
    assert student.accuracy > 0.7
"""


def logistic_course(folder, accuracy):
    """The lab of logistic_labs.txt. With `accuracy`, a check reads the result of the training."""
    task = 'tasks.accuracy.needs = ["sigmoid", "gradient"]'
    files = {
        "reference/logistic/lab.ipynb": saved("%matplotlib inline", SOLUTION),
        "student_template/logistic/exams.csv": exams_csv(),
        "tests/logistic/assignment.toml": SETTINGS + (task if accuracy else ""),
        "tests/logistic/test_lab.py": CHECKS + (ACCURACY_CHECK if accuracy else ""),
    }
    return write(folder, files)


def from_the_top(cells):
    """Plain Python, one statement after another."""
    namespace = {"__name__": "__main__", **FROM_IPYTHON}
    for cell in cells:
        for node in ast.parse(cell).body:
            with suppress(Exception):
                exec(compile(ast.Module([node], []), "", "exec"), namespace)
    return namespace
