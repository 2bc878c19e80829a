"""The small files at the top of a kit. Each only calls the runtime in checks/."""

from collections.abc import Iterable

from grader.assignment.kit_folder import CHECKS

START = f"""
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE / "{CHECKS}"))

from grader.commands.kit.start import what_is_lacking
"""
CONFTEST = f'''\
"""Connects pytest to the checks. You need not change or hand in this file."""
{START}

def pytest_addoption(parser, pluginmanager):
    import pytest

    if what_is_lacking():
        raise pytest.UsageError(what_is_lacking())
    from grader.commands.kit.local import start_in_kit

    start_in_kit(HERE, parser, pluginmanager)
'''
PACK = f'''\
"""Packs your work into the zip that you upload. Run: python pack.py"""
{START}
if what_is_lacking():
    sys.exit(what_is_lacking())
sys.path.remove(str(HERE))  # a file of yours may have the name of one of Python's

from grader.commands.kit.pack import main

main(HERE)
'''
CHECK = f'''\
"""Runs the checks from Jupyter or Colab: `from check import check`, and then `check("NAME")`."""
{START}

def check(name=""):
    """Check one task, or all of them, on your code as it is now."""
    if what_is_lacking():
        return print(what_is_lacking())
    from grader.commands.kit.jupyter import check

    return check(HERE, name)
'''
SCRIPTS = {"conftest.py": CONFTEST, "pack.py": PACK, "check.py": CHECK}


def pytest_ini(modules: Iterable[str]) -> str:
    """`modules` are the files with checks. pytest rewrites the asserts of those that it names."""
    names = ["test_*.py", "*_test.py", *(module.rpartition("/")[2] for module in modules)]
    return f"""\
[pytest]
testpaths = {CHECKS}
python_files = {" ".join(dict.fromkeys(names))}
addopts = --tb=no -rN --no-header --disable-warnings --disable-plugin-autoload
filterwarnings = ignore::PendingDeprecationWarning
"""
