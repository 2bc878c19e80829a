"""`pytest tests/NAME` runs an assignment's checks on its reference, or on `--code FOLDER`."""

from pathlib import Path

from grader.assignment.folders import assignments
from grader.checks.store import Store
from grader.suite.local import LocalPlugin
from grader.trials.library import Library

ASSIGNMENTS = assignments(Path(__file__).parent.parent).values()
collect_ignore = [assignment.name for assignment in ASSIGNMENTS]  # unless named


def pytest_addoption(parser):
    parser.addoption("--code", type=Path, help="code of your own to check, in this process")


def pytest_configure(config):
    targets = [Path(argument.partition("::")[0]).resolve() for argument in config.args]
    for assignment in ASSIGNMENTS:
        if any(target.is_relative_to(assignment.checks) for target in targets):
            settings, code = assignment.settings, config.getoption("code") or assignment.reference
            library = Library(Store(None), settings.seed, assignment.checks / "mistakes.py")
            config.pluginmanager.register(LocalPlugin(settings, library, code, None))
            config.option.tbstyle, config.option.reportchars = "no", "N"
            break
