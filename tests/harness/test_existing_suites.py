"""Suites written for gradescope-utils give the scores here that its own runner gives."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import edited, grade, grader, write

SUITES = Path(__file__).parent / "suites"
HANG = "    while 100 < amount < 106:\n        __import__('time').sleep(0.05)\n    coins = 0\n"

# Each submission is the solution with some edits: (file, old, new), or (file,) to leave it out.
SUBMISSIONS = {
    "shop": {
        "wrong": [
            ("shop.py", "(1 - discount)", "(1 + discount)"),
            ("shop.py", "stock[item] -= 1", "pass"),
            ("shop.py", "Hello", "Hi"),
            ("shop.py", "float(price)", "price"),
            ("shop.py", '"w"', '"x" if prices[0] > 1 else "r"'),
            ("shop.py", "    coins = 0\n", "    global coins\n    coins = 1\n"),
            ("README.txt",),
        ],
        "slow": [("shop.py", "    coins = 0\n", HANG), ("till.py", "flush=True", "end=''")],
    },
    "trees": {
        "wrong": [
            ("trees.py", "value < node.value", "value > node.value"),
            ("trees.py", "key=key)[:LIMIT]", ")[:3]"),
            ("trees.py", "np.random.rand(size)", "np.random.randn(size)"),
            ("trees.py", " + random.randint(1, 6)", ""),
            ("quiz.py", "2 * number", "number**2"),
            ("script.py", "age + 1", "8"),
        ],
    },
    "contest": {
        "wrong": [
            ("predictions.csv", "0\n1\n1\n", "1\n0\n1\n"),
            ("nn/layers.py", "(cache > 0)", "cache"),
            ("train.py", "x.mean()", "x.max()"),
        ],
    },
}


def files_of(folder):
    paths = [path for path in folder.rglob("*") if "__pycache__" not in path.parts]
    return {p.relative_to(folder).as_posix(): p.read_text() for p in paths if p.is_file()}


def submission(suite, edits=()):
    files = files_of(SUITES / suite / "solution")
    for name, *change in edits:
        if change:
            files = edited(files, name, *change)
        else:
            del files[name]
    return files


def move_over(suite, folder):
    """The arguments for a course with this suite. Of `contest`, only its tests/ is copied."""
    source = SUITES / suite / ("source/tests" if suite == "contest" else "source")
    settings = {"assignment.toml": 'title = "Homework"\nseed = "a seed"\n'}
    write(folder / "tests" / suite, files_of(source) | settings)
    write(folder / "reference" / suite, submission(suite))
    return ["--course", folder, "--assignment", suite]


def in_process(suite, files, folder):
    """What the suite's own run_tests.py writes, with `folder` in place of /autograder."""
    source = files_of(SUITES / suite / "source")
    source = {name: text.replace("/autograder", str(folder)) for name, text in source.items()}
    write(folder / "source", files | source)
    write(folder / "submission", files)
    write(folder / "results", {})
    script = f"""
import runpy
from gradescope_utils.autograder_utils import files
files.SUBMISSION_BASE = {str(folder / "submission")!r}
files.check_submitted_files.__defaults__ = (files.SUBMISSION_BASE,)
runpy.run_path("run_tests.py", run_name="__main__")["suite"]
"""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path}
    command = [sys.executable, "-c", script]
    subprocess.run(command, cwd=folder / "source", env=environment, check=True)
    return json.loads((folder / "results" / "results.json").read_text())


def marks(results):
    tests = {
        test["name"]: (test.get("number"), test.get("score", 0), test.get("max_score", 0))
        + (test["status"], test.get("visibility", "visible"))
        for test in results["tests"]
        if not test["name"].startswith("Files handed in")
    }
    return tests, results["leaderboard"] if results.get("leaderboard") else [], results["score"]


def compare(suite, names, folder):
    """Grade these submissions as a class, and the first of them singly as well."""
    course = move_over(suite, folder / "course")
    before = files_of(folder / "course")
    uploads = {name: submission(suite, SUBMISSIONS[suite].get(name, ())) for name in names}
    for name, files in uploads.items():
        write(folder / "class" / name, files)
    wanted = {name: in_process(suite, files, folder / name) for name, files in uploads.items()}

    alone = write(folder / "alone", uploads[names[0]])
    assert marks(grade(alone, *course)) == marks(wanted[names[0]])
    grader("class", folder / "class", "--out", folder / "out", *course)
    with (folder / "out" / "grades.csv").open(encoding="utf-8-sig") as file:
        scores = {row["id"]: float(row["score"]) for row in csv.DictReader(file)}
    assert scores == {name: results["score"] for name, results in wanted.items()}
    assert len(set(scores.values())) == len(names)
    assert files_of(folder / "course") == before


@pytest.mark.linux
@pytest.mark.parametrize("suite", ["trees", "contest"])
def test_scores_are_those_of_the_suites_own_runner(suite, tmp_path):
    compare(suite, ["wrong", "right"], tmp_path)


@pytest.mark.linux
@pytest.mark.slow
def test_the_suites_own_timeouts_give_the_same_scores(tmp_path):
    compare("shop", ["slow", "right"], tmp_path)
