"""The students' kit: the template, the visible checks, and enough of the grader to run them."""

import json
from pathlib import Path

import msgspec

from grader.assignment.folders import Assignment
from grader.assignment.kit_folder import CHECKS, MANIFEST, STORE
from grader.checks.store import Store
from grader.commands.archive import Files, write_tree, write_zip
from grader.commands.kit.prune import Name, Sources, prune
from grader.commands.kit.runtime import runtime_for
from grader.errors import UsageError
from grader.marking.check import Check
from grader.marking.suite import Suite, prepare, rehearse
from grader.reports.assemble import scale_of
from grader.sandbox.launch import open_runner

REQUIREMENTS = """\
gradescope-utils>=0.5
hypothesis>=6.168
matplotlib>=3.10
msgspec>=0.19
numpy>=2.2
pytest>=9
scikit-learn>=1.7
scipy>=1.15
"""
PYTEST_INI = f"""\
[pytest]
testpaths = {CHECKS}
pythonpath = {CHECKS}
addopts = --tb=no -rN --no-header --disable-warnings -p no:hypothesispytest
filterwarnings = ignore::PendingDeprecationWarning
"""
CONFTEST = '''\
"""Connects pytest to the checks. You need not change or hand in this file."""

import os
from pathlib import Path


def pytest_configure(config):
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as in grading; set before NumPy loads
    from grader.commands.kit.local import LocalMarker

    config.pluginmanager.register(LocalMarker.for_kit(Path(__file__).parent))
'''
PACK = f'''\
"""Packs your work into the zip that you upload. Run: python pack.py"""

import sys
from pathlib import Path

here = Path(__file__).resolve().parent
sys.path[0] = str(here / "{CHECKS}")

from grader.commands.kit.pack import main

main(here)
'''


def write_kit(assignment: Assignment, out: Path) -> None:
    if out.suffix == ".zip":
        return write_zip(kit_files(assignment), out, prefix=f"{out.stem}/")
    if out.exists() and any(out.iterdir()):
        raise UsageError(f"{out} is not empty. Choose a new folder, so that nothing is lost.")
    return write_tree(kit_files(assignment), out)


def kit_files(assignment: Assignment) -> Files:
    seed = f"the students' own inputs for {assignment.name}"
    recorded = Suite(assignment, Store(None), seed)
    with open_runner(assignment, [], [], trust=True) as runner:
        checks = prepare(assignment, runner).checks
        rehearse(recorded, runner, only_visible=True)
    files = {STORE: recorded.store.content()}
    template = assignment.template_files()

    sources = {"conftest.py": CONFTEST, "pack.py": PACK}
    sources |= {f"{CHECKS}/{path}": text for path, text in _visible(assignment, checks).items()}
    scripts = [text.decode("utf-8-sig") for path, text in template.items() if path.endswith(".py")]
    runtime = runtime_for([*sources.values(), *scripts])
    sources |= {f"{CHECKS}/{path}": text for path, text in runtime.items()}

    public = msgspec.structs.replace(assignment.settings, seed=seed, visibility={})
    hidden = [
        check.points * scale_of(public, checks) for check in checks if check.visibility != "visible"
    ]
    manifest = {
        "settings": msgspec.to_builtins(public),
        "scale": scale_of(public, checks),
        "hidden_points": sum(hidden) if hidden else None,
    }
    sources |= {MANIFEST: json.dumps(manifest, indent=2), "pytest.ini": PYTEST_INI}
    own_requirements = template.get("requirements.txt", b"").decode("utf-8-sig")
    sources["requirements.txt"] = REQUIREMENTS + own_requirements
    return template | files | {path: text.encode() for path, text in sources.items()}


def _visible(assignment: Assignment, checks: list[Check]) -> Sources:
    def name(check: Check) -> Name:
        file, *names = check.id.rpartition("[")[0].split("::")
        return Name(file, ".".join(names))

    sources = prune(
        {path.name: path.read_text("utf-8-sig") for path in assignment.checks.glob("*.py")},
        visible=[name(check) for check in checks if check.visibility == "visible"],
        hidden=[name(check) for check in checks if check.visibility != "visible"],
        stored=[Name(f"{c.inputs_name[0]}.py", c.inputs_name[1]) for c in checks if c.inputs_name],
    )
    if "mistakes.py" in sources:
        raise UsageError("A check imports mistakes.py, which students must not get.")
    return sources
