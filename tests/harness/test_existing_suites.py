"""Suites written for gradescope-utils give the scores here that its own runner gives."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, edited, grade, grader, write

PAGE = (ROOT / "docs/existing-suite.md").read_text()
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


@pytest.mark.linux
@pytest.mark.parametrize("suite", SUBMISSIONS)
def test_scores_are_those_of_the_suites_own_runner(suite, tmp_path):
    """Before anything is graded, the solution has to pass every test."""
    course = move_over(suite, tmp_path / "course")
    before, files = files_of(tmp_path / "course"), submission(suite, SUBMISSIONS[suite]["wrong"])
    results = grade(write(tmp_path / "wrong", files), *course)
    assert marks(results) == marks(in_process(suite, files, tmp_path / "autograder"))
    assert files_of(tmp_path / "course") == before


@pytest.mark.linux
@pytest.mark.slow
@pytest.mark.parametrize("suite", SUBMISSIONS)
def test_a_class_gets_those_scores_too(suite, tmp_path):
    course, wanted = move_over(suite, tmp_path / "course"), {}
    for name, edits in {**SUBMISSIONS[suite], "right": [], "x-right": []}.items():
        files = submission(suite, edits)
        results = in_process(suite, files, tmp_path / name)
        wanted[name] = results["score"]
        assert marks(grade(write(tmp_path / "class" / name, files), *course)) == marks(results)
        shutil.rmtree(tmp_path / "class" / f"{name}-results")
    grader("class", tmp_path / "class", "--out", tmp_path / "out", *course)
    with (tmp_path / "out" / "grades.csv").open(encoding="utf-8-sig") as file:
        assert {row["id"]: float(row["score"]) for row in csv.DictReader(file)} == wanted
    assert wanted["wrong"] < wanted["right"]


def block(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


@pytest.mark.linux
@pytest.mark.slow
def test_the_page_moves_a_suite_over(tmp_path):
    write(tmp_path / "source", files_of(SUITES / "shop/source"))
    write(tmp_path / "solution", submission("shop"))
    assert len(block("sh").splitlines()) < 10
    script = f'grader() {{ "{sys.executable}" -m grader "$@"; }}\n{block("sh")}'
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert re.search(r"37\.5 (/|of) 37\.5", done.stdout)
    assert (tmp_path / "autograder.zip").exists()


@pytest.mark.linux
def test_the_pages_contest(tmp_path):
    labels = "0\n1\n" * 5
    suite = {"test_contest.py": block("python"), "labels.csv": labels, "conftest.py": "import os"}
    write(tmp_path / "tests/contest", suite | {"assignment.toml": 'title = "T"\nseed = "s"'})
    write(tmp_path / "reference/contest", {"predictions.csv": labels})
    guesses = "0\n1\n" * 2 + "0\n" * 6
    upload = {"mine/predictions.csv": guesses, "mine/labels.csv": guesses}
    results = grade(write(tmp_path / "upload", upload), "--course", tmp_path)
    assert results["score"] == pytest.approx(5)
    assert results["leaderboard"] == [{"name": "accuracy", "value": 0.7, "order": "desc"}]
    assert "Not asked for: mine/labels.csv." in json.dumps(results)

    results = grade(write(tmp_path / "empty", {"notes.txt": "none"}), "--course", tmp_path)
    assert results["score"] == 0
    assert "predictions.csv" in results["tests"][0]["output"]
