"""`pytest tests/NAME` runs an assignment's checks on its reference, or on `--code FOLDER`."""

from pathlib import Path

from grader.assignment.folders import assignments
from grader.assignment.kit_folder import Kit
from grader.checks.store import Store
from grader.commands.kit.local import LocalMarker
from grader.marking.layout import read_layout
from grader.marking.library import Library
from grader.marking.reference import solution_of

ASSIGNMENTS = assignments(Path(__file__).parent.parent).values()
collect_ignore = [assignment.name for assignment in ASSIGNMENTS]  # unless named


def pytest_addoption(parser):
    parser.addoption("--code", type=Path, help="code of your own to check, in this process")


def pytest_configure(config):
    targets = [Path(argument.partition("::")[0]).resolve() for argument in config.args]
    for assignment in ASSIGNMENTS:
        if any(target.is_relative_to(assignment.checks) for target in targets):
            settings, code = assignment.settings, config.getoption("code") or assignment.reference
            LocalMarker(
                code.resolve(),
                assignment.checks / "assignment.toml",
                Kit(settings),
                Library(Store(None), settings.seed, assignment.checks / "mistakes.py"),
                solution_of(assignment),
                read_layout(assignment),
            ).join(config.pluginmanager)
            config.option.tbstyle, config.option.reportchars = "no", "N"
            break
