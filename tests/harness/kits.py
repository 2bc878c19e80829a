"""Builds kits, and runs them as a student on Windows would."""

import os
import subprocess
import sys
from textwrap import dedent

from helpers import write

# Takes away what Windows lacks, and the libraries that only the grader needs.
LIKE_WINDOWS = """
import os, signal, sys
absent = "resource fcntl pwd landlock pyseccomp click tomli_w jinja2 yaml pypdf psutil pebble"
for name in [*absent.split(), "platformdirs", "filelock"]:
    sys.modules[name] = None
for name in "fork forkpty killpg setsid getuid geteuid getpgid".split():
    delattr(os, name)
for name in "alarm setitimer SIGALRM SIGKILL SIGUSR1 SIGCHLD pthread_kill".split():
    delattr(signal, name)
import pytest
status = pytest.main(sys.argv[1:])
assert sys.modules["grader"].__file__.startswith(os.getcwd())
sys.exit(status)
"""
DECORATORS = (
    "import numpy as np, pytest\nfrom grader.checks import *\n"
    "from gradescope_utils.autograder_utils.decorators import *\n"
)


def course(folder, reference, checks, toml="", template=None):
    """A course whose one assignment is `hw`. Its checks have the usual imports."""
    suite = {"assignment.toml": f'title = "Homework"\nseed = "secret"\n{dedent(toml)}'}
    for name, text in checks.items():
        suite[name] = DECORATORS * name.startswith("test") + dedent(text)
    write(folder / "tests/hw", suite)
    write(folder / "reference/hw", {name: dedent(text) for name, text in reference.items()})
    write(folder / "student_template/hw", template or {})
    return folder


def run_python(folder, *arguments, typed="", python=sys.executable):
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("PYTEST", "PYTHONP"))}
    done = subprocess.run(
        [python, *arguments], cwd=folder, env=environment, input=typed, text=True,
        capture_output=True, timeout=600,
    )  # fmt: skip
    return done.returncode, done.stdout + done.stderr


def run_pytest(folder, *arguments, typed=""):
    return run_python(folder, "-c", LIKE_WINDOWS, *arguments, typed=typed)


def everything_in(folder):
    """But for the runtime, which is the same in every kit."""
    paths = [path for path in folder.rglob("*") if path.is_file()]
    own = [path for path in paths if not path.is_relative_to(folder / "checks/grader")]
    return b"\n".join(path.name.encode() + b"\n" + path.read_bytes() for path in own)
