"""The first thing that a kit runs. An old Python must be able to read this file."""

import importlib.util
import os
import re
import sys

LIBRARIES = ("pytest", "numpy", "msgspec", "gradescope_utils")
INSTALL = "run 'python -m pip install -r requirements.txt' in the kit's folder."
IN_A_RUN = "GRADER_KIT_IS_RUNNING"  # set while the checks run; see run_kit for its value


def what_is_lacking() -> str:
    """One sentence, or nothing if the kit can run."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as in grading; set before NumPy loads
    if tuple(sys.version_info) < (3, 10):
        return "This kit needs Python 3.10 or newer, not " + sys.version.split()[0] + "."
    for name in LIBRARIES:
        if not importlib.util.find_spec(name):
            return "This kit needs " + name + ": " + INSTALL
    import pytest

    if tuple(map(int, re.findall(r"\d+", pytest.__version__)[:2])) < (8, 4):
        return "This kit needs pytest 8.4 or newer, not " + pytest.__version__ + ": " + INSTALL
    return ""
