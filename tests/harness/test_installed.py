"""The same grades, and the same protection, from every way of installing.

These need root, buildah and the image that .ci/standin-base builds. .ci/run sets them up.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest
from helpers import ROOT, edited, grade, grader, solution, write
from probes import HABITS, WITHOUT_LANDLOCK, probing, right_after

from grader.assignment.folders import find_assignment

pytestmark = [pytest.mark.slow, pytest.mark.linux]
BASE = "localhost/standin-base:latest"
BUILDAH = {**os.environ, "STORAGE_DRIVER": "vfs", "BUILDAH_ISOLATION": "chroot"}
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
PARTLY = {
    "kernels": edited(solution("kernels"), "sqexp_kernel.py", "length_scale**2", "length_scale"),
    "regression_svm": edited(solution("regression_svm"), "logreg.py", "np.negative(Z)", "Z"),
}
TINY_COURSE = {
    "reference/tiny/twice.py": "def twice(x):\n    return 2 * x\n",
    "tests/tiny/assignment.toml": 'title = "Tiny"\nseed = "tiny"\n',
    "tests/tiny/test_twice.py": "from gradescope_utils.autograder_utils.decorators import weight\n"
    "@weight(2)\n"
    "def test_twice(student):\n    assert student.twice(2) == 4\n",
}


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def assert_same_grades(grade_there, name, tmp_path):
    """Scores and feedback, word for word, are those of the checkout."""
    stubs = find_assignment(None, name).stubs()
    for label, files in {"right": solution(name), "partly": PARTLY[name], "stubs": stubs}.items():
        upload = write(tmp_path / f"{name}-{label}", files)
        here, there = grade(upload), grade_there(upload)
        assert (there["score"], there["tests"]) == (here["score"], here["tests"])


def assert_protected(grade_there, folder, secrets, outputs):
    with probing(secrets, outputs) as files:
        results = grade_there(write(folder / "probe", files))
    assert results["score"] == 100, results["tests"][0]["output"]
    results = grade_there(write(folder / "habits", right_after(HABITS)))
    assert results["score"] == 100, results["tests"][0]["output"]


@pytest.fixture
def public():
    """A folder that every user can reach, unlike pytest's."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout(public, source):
    run("/usr/bin/python3", "-m", "venv", public / "venv")
    python, target = public / "venv/bin/python", f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(python, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", public, ROOT)
        (target,) = public.glob("*.whl")
        tops = {name.split("/")[0] for name in zipfile.ZipFile(target).namelist()}
        assert {top for top in tops if not top.endswith(".dist-info")} == {"grader"}
    run(python, "-m", "pip", "install", target)
    (package,) = public.glob("venv/lib/*/site-packages/grader")
    run(python, "-m", "grader", "bundle", "kernels", "--out", public / "bundle.zip", cwd=public)

    for user in ({}, NOBODY):
        home = write(public / f"home{len(user)}", {"other/linear_kernel.py": "theirs"})
        os.chown(home, user.get("user", 0), -1)

        def grade_there(upload, home=home, user=user):
            command = [public / "venv/bin/grader", "grade", upload, "--results", home / "r.json"]
            run(*command, cwd=public, env={"HOME": str(home), "PATH": "/usr/bin:/sbin"}, **user)
            return json.loads((home / "r.json").read_text())

        for name in PARTLY:
            assert_same_grades(grade_there, name, public)
        secrets = [package, home / "other", home / ".cache", public / "bundle.zip"]
        assert_protected(grade_there, public, secrets, [home / "r.json"])


def buildah(*arguments):
    return run("buildah", *arguments, env=BUILDAH)


def grade_in(container, results, upload):
    write(results, {})
    mounts = ["-v", f"{upload}:/autograder/submission", "-v", f"{results}:/autograder/results"]
    # Gradescope's kernel is unknown, so the image must be safe without Landlock.
    wrapper = ["/opt/grader/bin/python", "-c", WITHOUT_LANDLOCK]
    buildah("run", *mounts, container, "--", *wrapper, "/autograder/run_autograder")
    return json.loads((results / "results.json").read_text())


def check_container(container, name, tmp_path):
    grade_there = partial(grade_in, container, tmp_path / "results")
    try:
        assert_same_grades(grade_there, name, tmp_path)
        if name == "kernels":
            metadata = "/autograder/submission_metadata.json"
            buildah("run", container, "--", "sh", "-c", f"echo {{}} > {metadata}")
            secrets = [f"/autograder/source/{part}" for part in ("reference", "tests", "cache")]
            outputs = ["/autograder/results/results.json", "/opt/grader/pyvenv.cfg"]
            assert_protected(grade_there, tmp_path, [*secrets, metadata], outputs)
            flood = "[open(f'/tmp/f{n}', 'w').close() for n in range(10**7)]"
            upload = write(tmp_path / "flood", {**solution(name), "linear_kernel.py": flood})
            assert "too many files" in grade_there(upload)["tests"][0]["output"]
            assert buildah("run", container, "--", "find", "/tmp", "-type", "f") == ""
    finally:
        buildah("rm", container)


@contextmanager
def built(folder, name):
    """A container of the image that the folder's Dockerfile gives."""
    arguments = ["--build-arg", f"BASE_IMAGE={BASE}", "--build-arg", f"ASSIGNMENT={name}"]
    image = f"autograder-test-{name}-{os.getpid()}"
    buildah("bud", "--pull-never", *arguments, "-t", image, folder)
    try:
        yield buildah("from", "--pull-never", image)
    finally:
        buildah("rmi", "--force", image)


def test_the_dockerfile(tmp_path):
    with built(ROOT, "kernels") as container:
        check_container(container, "kernels", tmp_path)


def test_the_dockerfile_of_a_course_without_templates(tmp_path):
    course = write(tmp_path / "course", TINY_COURSE)
    grader("bundle", "tiny", "--course", course, "--out", tmp_path / "bundle.zip")
    shutil.unpack_archive(tmp_path / "bundle.zip", tmp_path / "source")
    assert not (tmp_path / "source/student_template").exists()
    with built(tmp_path / "source", "tiny") as container:
        assert grade_in(container, tmp_path / "results", course / "reference/tiny")["score"] == 2


def test_the_bundle_as_gradescope_unpacks_it(tmp_path):
    name = "regression_svm"
    grader("bundle", name, "--out", tmp_path / "bundle.zip")
    shutil.unpack_archive(tmp_path / "bundle.zip", tmp_path / "source")
    container = buildah("from", "--pull-never", BASE)
    buildah("copy", container, tmp_path / "source", "/autograder/source")
    install = "cp source/run_autograder . && chmod +x run_autograder && bash source/setup.sh"
    buildah("run", container, "--", "sh", "-c", f"cd /autograder && {install}")
    check_container(container, name, tmp_path)


def test_the_kit_in_a_new_environment(tmp_path):
    grader("kit", "regression_svm", "--out", tmp_path / "kit")
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    kit = write(tmp_path / "kit", solution("regression_svm"))
    run(tmp_path / "venv/bin/pip", "install", "-r", "requirements.txt", cwd=kit)
    assert re.search(r"^Total +90$", run(tmp_path / "venv/bin/pytest", cwd=kit), re.M)
