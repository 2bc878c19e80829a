"""`grader class`, through the command line."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest
from classes import SOLUTION, read_csv, work, write_course, write_private
from helpers import grade, grader, write

HALVED = work("deviations**2))", "deviations**2)) / 2")
CANVAS = """\
Student,ID,SIS User ID,Section,Lab 0 (55),Lab 1 (56)
    Points Possible,,,,5.00,12.00
"Lee, Ann",1,a,A,4.00,
"Roe, Bo",2,b,A,,
"Poe, Cy",3,c,A,,
"Doe, Di",4,d,A,,7.00
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="ends processes by signal")


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return write_course(tmp_path_factory.mktemp("course"), "[late]\npercent_per_day = 10")


def entry(number, day, score, *students):
    lines = [f"submission_{number}:", "  :submitters:"]
    for name, sid in students:
        lines += [f"  - :name: '{name}'", f"    :sid: {sid}"]
    lines += [f"  :created_at: 2025-02-{day:02} 10:00:00.000000000 Z", f"  :score: {score}", ""]
    return "\n".join(lines)


def column(out, name):
    return {id: row[name] for id, row in read_csv(out / "grades.csv").items()}


def test_gradescopes_export(tmp_path, course):
    metadata = [
        entry(1, 2, 12.0, ("Étudiant 1", "001"), ("=1+1", "002")),
        entry(2, 4, 10.0, ("Student 3", "003")),
        entry(3, 1, 0, ("Student 3", "003")),
        entry(4, 2, 12, ("Student 4", "N/A")),
        entry(5, 2, 12, ("Student 5", "N/A")),
        entry(6, 2, 5, ("Student 6", "006")),
    ]
    uploads = {1: SOLUTION, 2: HALVED, 4: SOLUTION, 5: SOLUTION}
    files = {f"submission_{n}/moments.py": source for n, source in uploads.items()}
    files |= {"submission_3/notes.txt": "", "submission_metadata.yml": "...\n".join(metadata)}
    export = write_private(tmp_path / "export/assignment_1_export", files)
    archive, out = shutil.make_archive(tmp_path / "export", "zip", export.parent), tmp_path / "out"
    os.chmod(archive, 0o600)  # noqa: PTH101
    grader("class", archive, "--course", course, "--out", out, "--due", "2025-02-02 12:00 UTC")

    rows = list(read_csv(out / "grades.csv", "name").values())
    halved = f"{grade(export / 'submission_2', '--course', course)['score']:g}"
    assert [(row["name"], row["id"], row["score"], row["final"]) for row in rows] == [
        ("'=1+1", "002", "12", "12"),
        ("Étudiant 1", "001", "12", "12"),
        ("Student 3", "003", halved, "3.2"),
        ("Student 4", "N/A", "12", "12"),
        ("Student 5", "N/A", "12", "12"),
        ("Student 6", "006", "", ""),
    ]
    assert [row["id"] for row in rows if row["differs"]] == ["003"]
    assert "submission_3 (0)" in rows[2]["notes"] and rows[2]["spread"] == "0"
    assert rows[0]["submitted_at"] == "2025-02-02 10:00:00+00:00"
    assert rows[5]["status"] == "missing"
    assert len({row["feedback"] for row in rows}) == 6
    assert len(list(out.glob(".graded/*.json"))) == 3  # the same bytes are graded once


def test_two_edits_of_one_line_show_only_its_final_text(tmp_path, course):
    source = work("np.mean(deviations**2)", "np.sum(deviations**4)")
    export, out = write_private(tmp_path / "class", {"ann/moments.py": source}), tmp_path / "out"
    grader("class", export, "--course", course, "--out", out, "--layout=students")
    staff, feedback = ((out / f / "ann.html").read_text("utf-8") for f in ("staff", "feedback"))
    edit = staff.partition('<pre class="edit">')[2].partition("</pre>")[0]
    assert edit.replace(" ", "") == "returnnp.sqrt(np.mean(deviations**2))"
    assert "second slip" in feedback and "<code>" in feedback and "`" not in feedback


def test_from_canvas_to_its_gradebook_and_through_a_regrade(tmp_path, course):
    files = {"leeann_1_11_moments.py": work(), "roebo_LATE_2_12_moments-1.py": work()}
    export = write_private(tmp_path / "canvas", files | {"poecy_3_13_moments.py": HALVED})
    marks = "id,report,comment\n1,2,Well <b>argued</b>.\n2,1,\n"
    staff = write_private(tmp_path / "staff", {"marks.csv": marks, "export.csv": CANVAS})
    out = tmp_path / "out"

    def run(*options, **more):
        return grader(
            "class", export, "--course", course, "--out", out, "--jobs=1", *options, **more
        )

    def gradebook():
        return {id: row["Lab 1 (56)"] for id, row in read_csv(out / "gradebook.csv", "ID").items()}

    done = run("--marks=marks.csv", "--gradebook=export.csv", "--column=Lab 1", cwd=staff)
    assert gradebook() == {"": "12.00", "1": "12.00", "2": "11.00", "3": "4.00"}
    assert "no result: Doe, Di (4)" in done.stderr and "counts as 0: Poe, Cy" in done.stderr
    assert column(out, "score") == {"1": "10", "2": "10", "3": "4"}
    assert column(out, "needs_a_person")["2"] == "late" and "LATE" in column(out, "notes")["2"]

    # The options are not given again, and the records are gone.
    shutil.rmtree(out / ".graded")
    write(export, {"poecy_3_13_moments.py": work()})
    write(
        staff, {"marks.csv": marks.replace("comment", "comment,days_late").replace("1,\n", "1,,2")}
    )
    printed = run().stdout
    assert gradebook() == {"": "12.00", "1": "12.00", "2": "9.00", "3": "10.00"}
    assert "Changed since last run: 2\n  Poe, Cy (3): 4 -> 10\n  Roe, Bo (2): 11 -> 9\n" in printed
    assert "Well &lt;b&gt;argued" in (out / "feedback/1.html").read_text("utf-8")

    write(staff, {"marks.csv": "id,report\n1,485"})
    done = run(check=False)
    assert done.returncode == 2 and "Lee, Ann (1) has 495" in done.stderr
    assert column(out, "final")["1"] == "495" and not (out / "gradebook.csv").exists()
    assert "Needing a person: 2" in done.stdout  # one is late, and one handed nothing in
    assert "Needs a person (2)" in (out / "report.html").read_text("utf-8")

    write(staff, {"marks.csv": "id,report\n44,1"})
    done = run(check=False)
    assert done.returncode == 2 and "no student has the id '44'" in done.stderr
    assert "3 (3 unchanged" in run("--marks=none", "--gradebook=none").stdout
    assert column(out, "final") == column(out, "score") and not (out / "gradebook.csv").exists()

    # Nothing that somebody else wrote or edited is replaced or deleted.
    edited = {name: (out / name).read_bytes() + b" " for name in ("grades.csv", "feedback/3.html")}
    write(out, edited)
    (export / "poecy_3_13_moments.py").unlink()
    done = run(check=False)
    assert done.returncode == 2 and "grades.csv exists already" in done.stderr
    (out / "grades.csv").rename(out / "mine.csv")
    run()
    assert (out / "mine.csv").read_bytes() == edited["grades.csv"]
    assert (out / "feedback/3.html").read_bytes() == edited["feedback/3.html"]
    assert not (out / "staff/3.html").exists()


def test_pages_tell_nothing_of_hidden_checks_and_a_changed_course_regrades(tmp_path):
    course = write_course(tmp_path / "course", '[visibility]\ntest_spread = "after_due_date"')
    export = write_private(tmp_path / "class", {"s1/moments.py": work(), "s2/moments.py": HALVED})
    out = export / "out"

    def run(*more):
        return grader("class", export, "--course", course, "--out", out, "--jobs=1", *more).stdout

    assert "2 (0 unchanged" in run()
    first, second = ((out / f"feedback/s{n}.html").read_text("utf-8") for n in (1, 2))
    assert first.replace("for s1", "for s2").replace(": s1", ": s2") == second
    assert "2 (2 unchanged" in run("--reveal", "after_due_date")
    assert "4 / 10" in (out / "feedback/s2.html").read_text("utf-8")
    write(course, {"reference/hw/moments.py": SOLUTION + "#"})
    assert "2 (0 unchanged" in run()


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def is_running(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.fixture
def stuck(tmp_path, course):
    """A run that has graded s1, and is waiting for s2's code."""
    sources = {"s1": work(), "s2": "import time\ntime.sleep(1000)", "s3": HALVED}
    export = write_private(tmp_path / "class", {f"{s}/moments.py": sources[s] for s in sources})
    arguments = ["class", export, "--course", course, "--out", tmp_path / "out", "--jobs=1"]
    with psutil.Popen(
        [sys.executable, "-m", "grader", *arguments], stdout=subprocess.DEVNULL
    ) as run:
        try:
            wait_for(lambda: list(tmp_path.glob("out/.graded/*.json")))
            time.sleep(0.5)
            yield run, arguments
        finally:
            with contextlib.suppress(psutil.NoSuchProcess):
                run.kill()


@on_linux
@pytest.mark.parametrize("how", ["SIGKILL", pytest.param("SIGINT", marks=pytest.mark.slow)])
def test_a_killed_run_leaves_no_process_and_resumes(tmp_path, stuck, how):
    run, arguments = stuck
    assert "Another run" in grader(*arguments, check=False).stderr
    family = [run, *run.children(recursive=True)]
    run.send_signal(getattr(signal, how))
    wait_for(lambda: not any(map(is_running, family)))
    write(tmp_path / "class/s2", {"moments.py": "import ctypes\nctypes.string_at(0)"})
    assert "3 (1 unchanged" in grader(*arguments).stdout
    assert list(column(tmp_path / "out", "score").values()) == ["10", "0", "4"]


@on_linux
def test_a_lost_grading_process_leaves_one_score_blank(tmp_path, stuck):
    run, _ = stuck
    next(child for child in run.children() if child.children()).kill()
    assert run.wait() == 1
    assert list(column(tmp_path / "out", "final").values()) == ["10", "", "4"]
    assert column(tmp_path / "out", "status")["s2"] == "incomplete"


def test_a_fault_in_the_course_is_one_clear_message(tmp_path):
    course = write_course(tmp_path / "course", '[visibility]\ntest_sprea = "hidden"')
    export = write_private(tmp_path / "class", {"s1/moments.py": work(), "s2/moments.py": HALVED})
    done = grader("class", export, "--course", course, "--out", tmp_path / "out", check=False)
    assert done.returncode == 2 and done.stderr.count("names no check") == 1
    assert "Traceback" not in done.stderr
