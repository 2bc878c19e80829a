"""Makes notebooks for tests, and loads them as the worker does."""

import json
import re
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from helpers import write

from grader.submission.choose import choose
from grader.submission.upload import Upload
from grader.worker.loading import Loader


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
