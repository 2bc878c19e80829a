"""Builds submissions and grades them through the real entry point."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import tomli

ROOT = Path(__file__).resolve().parents[2]


def grader(*arguments, check=True, **options):
    """Run the command line. With `check`, it must exit 0."""
    command = [sys.executable, "-m", "grader", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def solution(assignment, course=ROOT):
    """The reference's graded files, as text by name."""
    settings = tomli.loads((course / "tests" / assignment / "assignment.toml").read_text())
    files = {task["file"] for task in settings["tasks"].values()}
    return {file: (course / "reference" / assignment / file).read_text() for file in sorted(files)}


def write(folder, files):
    """Write text or bytes by path, and return the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def edited(files, name, old, new):
    assert old in files[name]
    return {**files, name: files[name].replace(old, new)}


def grade(submission, *arguments, **options):
    output = submission.with_name(submission.name + "-results") / "results.json"
    grader("grade", submission, "--results", output, *arguments, **options)
    return json.loads(output.read_text())


def points(results, task):
    return sum(test["score"] for test in results["tests"] if task in test["tags"])


def feedback(results, task):
    return "\n".join(test["output"] for test in results["tests"] if task in test["tags"])


def copy_course(folder, assignment, toml=""):
    """A course folder with one bundled assignment, whose assignment.toml gets `toml` added."""
    for part in ("reference", "student_template", "tests"):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / part / assignment, folder / part / assignment, ignore=ignore)
    settings = folder / "tests" / assignment / "assignment.toml"
    settings.write_text(f"{settings.read_text()}\n{toml}\n")
    return folder
