"""The zip that Gradescope builds its image from. It has the layout of a checkout."""

from pathlib import Path

from grader.assignment.folders import BUNDLED, PACKAGE, Assignment
from grader.assignment.libraries import added_note, requirements_in
from grader.commands.archive import read_tree, write_zip
from grader.commands.bundle import memory
from grader.files import check_replaceable
from grader.marking.desk import recorded_layout
from grader.marking.suite import prepare
from grader.sandbox.launch import open_runner

IMAGE_FILES = ("setup.sh", "run_autograder", "requirements.txt", "Dockerfile")


def write_bundle(assignment: Assignment, out: Path) -> list[str]:
    """Returns what the instructor should know before uploading it."""
    check_replaceable(out)
    if any(assignment.code[file].has_markers for file in assignment.settings.files):
        assignment.template_files()  # refuses a slip in the markers
    with open_runner(assignment, [], [], trust=True) as runner:
        suite = prepare(assignment, runner)  # refuses a suite that the reference fails
    notes = [memory.advice(memory.peak_mb(assignment))]
    _, use = recorded_layout(suite.store) or (None, None)
    if readable := sorted(use.read if use else []):
        notes.append(
            f"Student code can read these files, as the solution does: {', '.join(readable)}"
        )
    # A checkout on Windows may have turned the line ends, which bash cannot read.
    files = {name: (BUNDLED / name).read_bytes().replace(b"\r\n", b"\n") for name in IMAGE_FILES}
    package = read_tree(PACKAGE, "grader/")
    files |= {path: package[path] for path in package if not path.startswith("grader/bundled/")}
    for folder in (assignment.checks, assignment.reference, assignment.template):
        files |= read_tree(folder, f"{folder.parent.name}/{assignment.name}/")
    if unlisted := assignment.unlisted_libraries:
        lines = [*requirements_in(assignment.checks), *unlisted, ""]
        files[f"tests/{assignment.name}/requirements.txt"] = "\n".join(lines).encode()
        notes.append(added_note(unlisted))
    write_zip(files, out)
    return notes
