"""The kits of the bundled assignments."""

import ast
import subprocess
import sys
import zipfile

import pytest
from helpers import ROOT, edited, grade, grader, solution, write
from kits import everything_in, run_pytest, run_python

from grader.assignment.folders import find_assignment


def secret_free_kit(name, folder):
    grader("kit", name, "--out", folder)
    assignment, everything = find_assignment(None, name), everything_in(folder)
    assert assignment.settings.seed.encode() not in everything
    assert b"sklearn" not in (folder / "checks/oracles.py").read_bytes()
    assert not {"mistakes.py", "gallery.toml"} & {path.name for path in folder.rglob("*")}
    stubs = b"".join(assignment.stubs().values()).decode()
    private = [(assignment.checks / file).read_text() for file in ("mistakes.py", "oracles.py")]
    formulas = [
        ast.get_source_segment(source, node)
        for source in [*solution(name).values(), *private]
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Return | ast.Assign | ast.Yield)
        and any(isinstance(part, ast.BinOp) for part in ast.walk(node))
    ]
    assert len(formulas) > 20
    assert [line for line in formulas if line.encode() in everything and line not in stubs] == []
    return folder


@pytest.mark.slow
def test_the_kernels_kit(tmp_path):
    kit = secret_free_kit("kernels", tmp_path / "kit")
    status, printed = run_pytest(kit)
    assert (status, printed.count("not written yet")) == (1, 3)
    assert len(printed.splitlines()) < 18

    half = edited(solution("kernels"), "sqexp_kernel.py", "-sqdist_QN", "-0.5 * sqdist_QN")
    printed = run_pytest(write(kit, half))[1]
    assert "½ in the exponent" in printed and "79 / 100" in printed
    assert run_python(kit, "pack.py")[0] == 0
    assert grade(kit / "hw5.zip")["score"] == 79


@pytest.mark.slow
def test_the_regression_kit(tmp_path):
    kit, files = secret_free_kit("regression_svm", tmp_path / "kit"), solution("regression_svm")
    files = edited(files, "logreg.py", "np.negative(Z)", "Z")
    files = edited(files, "polyreg.py", "np.sqrt(self.regLambda)", "0")
    printed = run_pytest(write(kit, files))[1]
    assert "λ is ignored" in printed and "Your sigmoid falls" in printed

    write(kit, {"hw2-jd3.pdf": "", "tools.py": "", "mapFeature.py": "import tools"})
    assert run_python(kit, "pack.py", "jd3")[0] == 0
    packed = zipfile.ZipFile(kit / "hw2-jd3.zip").namelist()
    names = [*files, "tools.py", "README", "hw2-jd3.pdf"]
    assert sorted(packed) == sorted(f"hw2-jd3/{name}" for name in names)


def test_pytest_in_the_repository_checks_the_reference():
    command = [sys.executable, "-m", "pytest", "tests/kernels", "-k", "linear"]
    assert b"30 / 30" in subprocess.check_output(command, cwd=ROOT)
