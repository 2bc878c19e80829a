"""The kit, as a student uses it."""

import ast
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from helpers import ROOT, copy_course, edited, grade, grader, solution, write

from grader.assignment.folders import find_assignment

KERNELS, REGRESSION = solution("kernels"), solution("regression_svm")
HALF = edited(KERNELS, "sqexp_kernel.py", "-sqdist_QN", "-0.5 * sqdist_QN")
# Takes away what Windows lacks, and the libraries that only the grader needs.
LIKE_WINDOWS = """
import os, signal, sys
for name in "resource fcntl pwd landlock pyseccomp click tomli_w jinja2 yaml pypdf".split():
    sys.modules[name] = None
for name in "fork forkpty killpg setsid getuid geteuid getpgid".split():
    delattr(os, name)
for name in "alarm setitimer SIGALRM SIGKILL SIGUSR1 SIGCHLD signal".split():
    delattr(signal, name)
import pytest
status = pytest.main(sys.argv[1:])
assert sys.modules["grader"].__file__.startswith(os.getcwd())
sys.exit(status)
"""


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    def build(name):
        folder = tmp_path_factory.getbasetemp() / f"{name}-kit"
        if not folder.exists():
            grader("kit", name, "--out", folder)
        return folder

    return build


@pytest.fixture
def kit(built, tmp_path):
    return shutil.copytree(built("kernels"), tmp_path / "kit")


def run_pytest(folder, *arguments, typed=""):
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST")}
    environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    command = [sys.executable, "-c", LIKE_WINDOWS, *arguments]
    done = subprocess.run(
        command, cwd=folder, env=environment, input=typed, capture_output=True, text=True
    )
    assert not done.stderr
    return done.returncode, done.stdout


def assert_no_secret(folder, name):
    assignment = find_assignment(None, name)
    everything = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    assert assignment.settings.seed.encode() not in everything
    assert not {"mistakes.py", "gallery.toml", "assignment.toml"} & {
        p.name for p in folder.rglob("*")
    }
    stubs = b"".join(assignment.stubs().values()).decode()
    private = [*solution(name).values(), (assignment.checks / "mistakes.py").read_text()]
    formulas = [
        ast.get_source_segment(source, node)
        for source in private
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Return | ast.Assign | ast.Yield)
        and any(isinstance(part, ast.BinOp) for part in ast.walk(node))
    ]
    assert len(formulas) > 20
    assert [line for line in formulas if line.encode() in everything and line not in stubs] == []


def test_a_fresh_kit_is_calm_and_holds_no_secret(kit):
    assert_no_secret(kit, "kernels")
    status, printed = run_pytest(kit)
    assert status == 1
    assert printed.count("not written yet") == 3
    assert "no hidden checks" in printed
    assert len(printed.splitlines()) < 15


def test_the_regression_kit(built, tmp_path):
    kit = shutil.copytree(built("regression_svm"), tmp_path / "kit")
    assert_no_secret(kit, "regression_svm")
    status, printed = run_pytest(write(kit, REGRESSION))
    assert (status, "90 / 80" in printed) == (0, True)
    files = edited(REGRESSION, "logreg.py", "np.negative(Z)", "Z")
    files = edited(files, "polyreg.py", "np.sqrt(self.regLambda)", "0")
    _, printed = run_pytest(write(kit, files))
    assert "λ is ignored" in printed
    assert "Your sigmoid falls" in printed
    assert "builds on sigmoid" in printed
    assert printed.count("Likely mistake") == 2

    write(kit, {"hw2-jd3.pdf": "", "tools.py": "", "mapFeature.py": "import tools"})
    subprocess.run([sys.executable, "pack.py", "jd3"], cwd=kit, check=True)
    names = [*REGRESSION, "tools.py", "README", "hw2-jd3.pdf"]
    packed = zipfile.ZipFile(kit / "hw2-jd3.zip").namelist()
    assert sorted(packed) == sorted(f"hw2-jd3/{name}" for name in names)


def test_a_local_run_predicts_the_grade(kit):
    _, printed = run_pytest(write(kit, HALF))
    assert "½ in the exponent" in printed
    assert "79 / 100" in printed
    subprocess.run([sys.executable, "pack.py"], cwd=kit, check=True)
    assert grade(kit / "hw5.zip")["score"] == 79


def test_the_usual_options(kit):
    write(kit, HALF)
    assert "2 failed, 7 passed, 18 deselected" in run_pytest(kit, "-k", "sqexp")[1]
    assert "2 failed" in (last := run_pytest(kit, "--lf")[1]) and "passed" not in last
    assert "1 failed, 8 passed" in run_pytest(kit, "-x")[1]


def test_prints_and_breakpoints(kit):
    write(
        kit,
        edited(HALF, "sqexp_kernel.py", "    return", "    print('ell', length_scale)\n    return"),
    )
    assert "\nell " in run_pytest(kit, "-k", "sqexp")[1]
    write(kit, edited(KERNELS, "sqexp_kernel.py", "    return", "    breakpoint()\n    return"))
    _, printed = run_pytest(kit, "-k", "sqexp", typed="p 'ndim', sqdist_QN.ndim\nq\n")
    assert "('ndim', 2)" in printed


def test_hidden_checks_stay_out_and_a_hang_ends(tmp_path):
    toml = '[visibility]\ntest_bilinear = "after_published"\n[limits]\ncall_seconds = 0.2'
    course = copy_course(tmp_path / "course", "kernels", toml)
    additions = {
        "strategies.py": "def secret_inputs(draw):\n    return {'X': draw.array((2, 2), 0, 1)}",
        "test_kernels.py": """
from gradescope_utils.autograder_utils.decorators import visibility
from strategies import secret_inputs
SECRET = 1  # a secret remark

# A secret comment.
@visibility("hidden")
@tags(LINEAR)
@given(secret_inputs)
def test_secret(student, X):
    student[LINEAR](X * SECRET, X)
""",
    }
    for file, text in additions.items():
        path = course / "tests/kernels" / file
        path.write_text(f"{path.read_text()}\n\n{text}\n")
    grader("kit", "kernels", "--course", course, "--out", tmp_path / "kit.zip")
    zipfile.ZipFile(tmp_path / "kit.zip").extractall(tmp_path)
    kit = tmp_path / "kit"
    checks = b"".join(path.read_bytes() for path in kit.glob("checks/*.*")).lower()
    assert b"secret" not in checks
    assert b"bilinear" not in checks
    hanging = edited(KERNELS, "sqexp_kernel.py", "    return", "    while True: pass\n    return")
    _, printed = run_pytest(write(kit, hanging))
    assert "hidden checks, worth 2 more points" in printed
    assert "timed out" in printed
    assert "68 / 98" in printed


def test_an_existing_folder_is_left_alone(tmp_path):
    done = grader(
        "kit", "kernels", "--out", write(tmp_path, {"linear_kernel.py": "mine"}), check=False
    )
    assert "not empty" in done.stderr
    assert (tmp_path / "linear_kernel.py").read_text() == "mine"


def test_pytest_in_the_repository_checks_the_reference():
    command = [sys.executable, "-m", "pytest", "tests/kernels", "-k", "linear"]
    assert b"30 / 30" in subprocess.check_output(command, cwd=ROOT)
