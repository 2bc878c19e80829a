"""Each assignment of examples/course goes from the instructor to a student and back."""

import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from helpers import ROOT, grade, grader, write

from grader.assignment.folders import assignments
from grader.files import files_in

COURSE = ROOT / "examples/course"
EXAMPLES = assignments(COURSE)
NAMES = ["validation", "tree", "layers", "bikes", "kmeans", "mlp", "contest"]


@pytest.mark.parametrize("name", NAMES)
def test_an_assignment_has_at_most_50_lines(name):
    paths = files_in(EXAMPLES[name].checks) + files_in(EXAMPLES[name].template)
    written = [path for path in paths if path.name != "gallery.toml" and path.suffix != ".csv"]
    assert 0 < sum(len(path.read_bytes().splitlines()) for path in written) <= 50


def in_kit(kit, *arguments):
    done = subprocess.run([sys.executable, *arguments], cwd=kit, capture_output=True, text=True)
    return done.stdout + done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_audit_kit_pack_grade_and_bundle(tmp_path, name):
    if name == "mlp":
        pytest.importorskip("torch")
    assignment, kit = EXAMPLES[name], tmp_path / "kit"
    which = ["--course", COURSE, "--assignment", name]
    grader("audit", name, "--course", COURSE, "--no-mutants")

    grader("kit", name, "--course", COURSE, "--out", kit)
    assert not list(kit.rglob("labels.csv"))
    assert grade(kit, *which)["score"] == 0
    files = assignment.settings.files + assignment.settings.hand_in.files
    write(kit, {file: (assignment.reference / file).read_bytes() for file in files})
    visible = 2 if name == "contest" else 10
    assert re.search(rf"\b{visible} / {visible}\b", in_kit(kit, "-m", "pytest"))

    printed = in_kit(kit, "pack.py")
    assert (kit / "submission.zip").exists(), printed
    results = grade(shutil.move(kit / "submission.zip", tmp_path / "upload.zip"), *which)
    assert results["score"] == 10
    if name == "contest":
        assert [(row["name"], row["value"]) for row in results["leaderboard"]] == [
            ("accuracy", 0.97)
        ]

    bundled = grader("bundle", name, "--course", COURSE, "--out", tmp_path / "bundle.zip").stdout
    assert re.search(r"fits Gradescope's 768 MB|set the container's memory to \d+ MB", bundled)
    assert f"tests/{name}/assignment.toml" in zipfile.ZipFile(tmp_path / "bundle.zip").namelist()
