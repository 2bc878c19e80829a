"""An instructor's own assignment, with no change under grader/."""

import re
import subprocess
import sys
import zipfile

from helpers import ROOT, grade, grader, write

BLOCK = re.compile(r"(?:^`([^`\n]+)`\n\n)?^```(\w+)\n(.*?)^```", re.M | re.S)


def test_the_pca_page_works_as_written(tmp_path):
    script = f'grader() {{ "{sys.executable}" -m grader "$@"; }}\nset -e\n'
    printed = ""
    for path, language, text in BLOCK.findall((ROOT / "docs/new-assignment.md").read_text()):
        if language == "sh":
            printed += subprocess.check_output(
                ["bash", "-c", script + text], cwd=tmp_path, text=True
            )
        else:
            write(tmp_path, {path: text})
    course = tmp_path / "my-course"
    assert "Wrong answers charged in their own task only: 2 of 2" in printed
    assert "0 survive" in printed
    assert len((course / "tests/pca/test_checks.py").read_text().splitlines()) < 100

    write(tmp_path / "pca-kit", {"pca.py": (course / "reference/pca/pca.py").read_text()})
    assert b"20 / 20" in subprocess.check_output(
        [sys.executable, "-m", "pytest"], cwd=tmp_path / "pca-kit"
    )
    assert grade(tmp_path / "pca-kit", "--course", course)["score"] == 20
    names = zipfile.ZipFile(tmp_path / "pca-autograder.zip").namelist()
    assert {"setup.sh", "run_autograder", "tests/pca/test_checks.py"} <= set(names)
    assert not [name for name in names if "kernels" in name]


def test_the_scaffold_passes_its_audit_and_is_never_overwritten(tmp_path):
    grader("new", "hw-1", "--course", tmp_path / "course")
    assert "0 survive" in grader("audit", "hw-1", "--course", tmp_path / "course").stdout
    again = grader("new", "hw-1", "--course", tmp_path / "course", check=False)
    assert again.returncode == 2
    assert "exists already" in again.stderr


def test_the_audit_reports_a_weak_suite(tmp_path):
    grader("new", "weak", cwd=tmp_path)
    checks = tmp_path / "tests/weak/test_checks.py"
    checks.write_text(checks.read_text().replace("standardised(X))", "standardised(X), atol=99)"))
    done = grader("audit", "weak", "--course", tmp_path, check=False)
    assert done.returncode == 1
    assert "divided by the variance\n    gets full marks" in done.stdout
    assert re.search(r"SURVIVOR scaling.py, line 8\n +- .*X.std.*\n +\+ .*X.var", done.stdout)
