"""`grader class`, through the command line."""

import csv
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import copy_course, edited, grade, grader, solution, write

from grader.commands.classroom import similarity

RIGHT = solution("kernels")
HALVED = edited(RIGHT, "sqexp_kernel.py", "-sqdist_QN", "-0.5 * sqdist_QN")
MARKUP = "<img src=x onerror=alert(1)>"
LOUD = {**RIGHT, "linear_kernel.py": f"raise ValueError('{MARKUP}')"}
OWN = {
    "linear_kernel.py": """
import numpy as np
def calc_linear_kernel(a, b):
    out = np.zeros((len(a), len(b)))
    for i, row in enumerate(a):  # <b>mine</b>
        out[i, :] = np.sum(b * row, axis=1)
    return out
"""
}
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def entry(number, day, score, *students):
    lines = [f"submission_{number}:", "  :submitters:"]
    for name, sid in students:
        lines += [f"  - :name: '{name}'", f"    :sid: {sid}", f"    :email: {sid}@example.edu"]
    lines += [f"  :created_at: 2025-02-{day:02} 10:00:00.000000000 Z", f"  :score: {score}", ""]
    return "\n".join(lines)


def write_class(folder, students):
    for name, files in students.items():
        write(folder / name, files)
    folder.chmod(0o700)
    return folder


def rows(out):
    with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["id"]: row for row in csv.DictReader(file)}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    root = tmp_path_factory.mktemp("class")
    copy = edited(OWN, "linear_kernel.py", "out", "result")
    uploads = [RIGHT, HALVED, LOUD, OWN, copy, {"notes.txt": ""}]
    export = root / "export" / "assignment_1_export"
    write_class(export, {f"submission_{n}": files for n, files in enumerate(uploads, 1)})
    metadata = [
        entry(1, 2, 100.0, ("Étudiant 1", "001"), ("=1+1", "002")),
        entry(2, 2, 100.0, ("Student 3", "003")),
        entry(3, 2, 70, (MARKUP, "004")),
        entry(4, 2, 30, ("Student 5", "005")),
        entry(5, 2, 30, ("Student 6", "006")),
        entry(6, 1, 0, ("Student 3", "003")),
        entry(7, 2, 50, ("Student 7", "007")),
    ]
    write(export, {"submission_metadata.yml": "...\n".join(metadata)})
    archive = Path(shutil.make_archive(root / "export", "zip", root / "export"))
    archive.chmod(0o600)
    grader("class", archive, "--out", root / "out")
    return root / "out"


def test_each_student_has_one_row(out):
    found = rows(out)
    halved = grade(out.parent / "export/assignment_1_export/submission_2")["score"]
    scores = {sid: row["score"] and float(row["score"]) for sid, row in found.items()}
    expected = {"001": 100, "002": 100, "003": halved, "004": 70, "005": 30, "006": 30, "007": ""}
    assert scores == expected
    assert [sid for sid, row in found.items() if row["differs"]] == ["003"]
    assert "submission_6 (0)" in found["003"]["notes"]
    assert found["007"]["status"] == "missing"
    assert found["004"]["calc_linear_kernel"] == "0"
    assert found["001"]["submitted_at"] == "2025-02-02 10:00:00+00:00"


def test_excel_gets_accents_and_no_formulas(out):
    assert (out / "grades.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert [rows(out)[sid]["name"] for sid in ("001", "002")] == ["Étudiant 1", "'=1+1"]


def test_the_pages_in_a_browser(out):
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or pytest.skip("needs chromium")
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium, args=flags).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((out / "report.html").as_uri())
        assert len(requests) == 1 and page.locator("img, script").count() == 0
        assert sum(map(int, page.locator("#histogram b").all_inner_texts())) == 6
        assert "Student 3" in page.locator("#mistakes tr", has_text="extra-half").inner_text()
        assert "83%" in page.locator("#checks tr", has_text="calc_linear").first.inner_text()
        if similarity.is_installed():
            assert page.locator("#similar summary").first.inner_text() == "Student 5 and Student 6"
            left, right = (side.bounding_box() for side in page.locator(".pair > div").all()[:2])
            assert left["y"] == right["y"] and left["x"] < right["x"]
            assert page.locator("mark", has_text="<b>mine</b>").count() == 2
        page.locator("#students a", has_text="onerror").click()
        assert page.inner_text("#score").strip() == "Score: 70 / 100"
        assert MARKUP in page.locator("pre").first.inner_text()
        assert page.locator("img").count() == 0 and "Student 3" not in page.content()


@pytest.mark.slow
def test_pages_tell_nothing_of_hidden_checks_and_changes_are_graded_anew(tmp_path):
    hidden = '[visibility]\ntest_speed = "after_due_date"'
    course = copy_course(tmp_path / "course", "kernels", hidden)
    slow = "np.array([[np.dot(x, z) for z in x_train_NF] for x in x_QF])"
    linear = {"linear_kernel.py": RIGHT["linear_kernel.py"]}
    looped = edited(linear, "linear_kernel.py", "x_QF @ x_train_NF.T", slow)
    export = write_class(tmp_path / "class", {"s1": linear, "s2": looped})
    shutil.make_archive(export / "s1", "zip", export / "s1")
    out = export / "out"

    def run(*more):
        return grader("class", export, "--course", course, "--out", out, "--jobs=1", *more).stdout

    assert "3 (0 unchanged" in run()
    write(export / "s1", {"hw5.ipynb": "{}"})
    write(export / "s2", {"hw5.ipynb": "{}"})
    assert "3 (1 unchanged" in run()
    write(course / "reference/kernels", {"linear_kernel.py": linear["linear_kernel.py"] + "#"})
    assert "3 (0 unchanged" in run()
    assert {sid: row["score"] for sid, row in rows(out).items()} == {"s1": "30", "s2": "27"}
    first, second = ((out / f"feedback/s{n}.html").read_text("utf-8") for n in (1, 2))
    assert first.replace("s1", "s2") == second
    shutil.rmtree(export / "s1")
    (export / "s1.zip").rename(export / "s3.zip")
    run("--reveal", "after_due_date")
    assert "27 / 100" in (out / "feedback/s2.html").read_text("utf-8")
    assert sorted(page.name for page in (out / "feedback").iterdir()) == ["s2.html", "s3.html"]


def descendants(pid):
    parents = {}
    for name in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        if fields := state(name):
            parents[int(name)] = int(fields[1])
    found = [pid]
    for parent in found:
        found += [child for child in parents if parents[child] == parent]
    return found[1:]


def state(pid):
    """Empty for a process that has ended."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return []
    return [] if fields[0] == "Z" else fields


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def stuck(tmp_path):
    """A run that has graded s1, and is waiting for s2's code."""
    sleeper = {"linear_kernel.py": "import time\ntime.sleep(1000)"}
    export = write_class(tmp_path / "class", {"s1": OWN, "s2": sleeper, "s3": OWN})
    arguments = ["class", export, "--out", tmp_path / "out", "--jobs=1"]
    with subprocess.Popen([sys.executable, "-m", "grader", *arguments]) as process:
        try:
            wait_for(lambda: list(tmp_path.glob("out/.graded/*.json")))
            wait_for(lambda: len(descendants(process.pid)) == 3)
            yield process, arguments
        finally:
            process.kill()


@on_linux
@pytest.mark.parametrize("how", ["SIGKILL", pytest.param("SIGINT", marks=pytest.mark.slow)])
def test_a_killed_run_leaves_no_process_and_resumes(tmp_path, stuck, how):
    process, arguments = stuck
    assert "Another run" in grader(*arguments, check=False).stderr
    family = descendants(process.pid)
    process.send_signal(getattr(signal, how))
    wait_for(lambda: not any(map(state, [process.pid, *family])))
    write(tmp_path / "class/s2", {"linear_kernel.py": "import ctypes\nctypes.string_at(0)"})
    assert "3 (1 unchanged" in grader(*arguments).stdout
    assert [row["score"] for row in rows(tmp_path / "out").values()] == ["30", "0", "30"]


@on_linux
def test_a_lost_grading_process_leaves_one_score_blank(tmp_path, stuck):
    process, _ = stuck
    os.kill(descendants(process.pid)[0], signal.SIGKILL)
    assert process.wait() == 1
    found = rows(tmp_path / "out")
    assert [row["score"] for row in found.values()] == ["30", "", "30"]
    assert found["s2"]["status"] == "incomplete"


def test_a_fault_in_the_course_is_one_clear_message(tmp_path):
    course = copy_course(tmp_path / "course", "kernels", '[visibility]\ntest_shap = "hidden"')
    export = write_class(tmp_path / "class", {"s1": RIGHT, "s2": RIGHT})
    done = grader("class", export, "--course", course, "--out", tmp_path / "out", check=False)
    assert done.returncode == 2 and done.stderr.count("names no check") == 1
    assert "Traceback" not in done.stderr
