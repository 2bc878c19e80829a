"""How a suite is laid out, and which files reach which side."""

import sys

import pytest
from helpers import write

from grader.assignment.folders import Assignment
from grader.errors import UsageError
from grader.marking.courier import Courier
from grader.marking.desk import Desk, FileUse
from grader.marking.layout import read_layout

CHECK = """\
import hw
class Tests(unittest.TestCase):
    @weight(1)
    def test_it(self): ...
"""
RUNNER = "suite = loader.{}\nJSONTestRunner({}).run(suite)\n"


def assignment(folder, suite, solution="import numpy as np\ndef f(): ...\n"):
    write(folder / "tests/hw", {"assignment.toml": 'title = "T"\nseed = "s"', **suite})
    write(folder / "reference/hw", {"hw.py": solution})
    return Assignment(folder, "hw")


@pytest.mark.parametrize(
    ("discovery", "names"),
    [
        ("discover('tests')", ["more.test_b", "test_a"]),
        ("discover(start_dir='/autograder/source/tests')", ["more.test_b", "test_a"]),
        ("discover(os.path.join(os.path.dirname(__file__), 'tests'))", ["more.test_b", "test_a"]),
        ("discover('.')", ["tests.more.test_b", "tests.test_a"]),
        ("discover('tests', 'check*.py', top_level_dir='.')", ["tests.check_d"]),
        ("loadTestsFromName('tests.check_d')", ["tests.check_d"]),
    ],
)
def test_modules_are_found_and_named_as_the_runner_would(tmp_path, discovery, names):
    files = ["test_a.py", "more/test_b.py", "old/test_c.py", "check_d.py"]
    suite = {f"tests/{file}": CHECK for file in files}
    suite |= {"tests/__init__.py": "", "tests/more/__init__.py": ""}
    suite["run_tests.py"] = RUNNER.format(discovery, "visibility='hidden'")
    layout = read_layout(assignment(tmp_path, suite))
    assert list(layout.modules.values()) == names
    assert layout.visibility == "hidden"


@pytest.mark.parametrize(
    ("suite", "refusal"),
    [
        ({"extra.py": CHECK}, "extra.py, line 3: this check would never run"),
        ({"test_b.py": "\ndef load_tests(*_): ..."}, "test_b.py, line 2: load_tests"),
        ({"b.py": "open('/autograder/submission_metadata.json')"}, "b.py, line 1: checks do not"),
        ({"b.py": "self.assertNotIn('sklearn', sys.modules)"}, "b.py, line 1: student code has"),
        ({"b.py": "yaml.load(file, Loader=yaml.Loader)"}, "b.py, line 1: this can run"),
        ({"b.py": "from tracemalloc import start\nstart()"}, "b.py, line 2: start cannot see"),
        ({"b.py": "sys.modules['math'] = None"}, "b.py, line 1: student code has"),
        ({"run.py": RUNNER.format("discover('.')", "post_processor=f")}, "run.py, line 2: a post"),
        ({"run.py": RUNNER.format("loadTestsFromTestCase(test_a.Other)", "")}, "a.py, line 2: run"),
    ],
)
def test_what_would_change_the_scores_is_refused_with_its_line(tmp_path, suite, refusal):
    with pytest.raises(UsageError, match=refusal):
        read_layout(assignment(tmp_path, {"test_a.py": CHECK, **suite}))


@pytest.mark.parametrize(
    ("path", "depth"),
    [
        ("os.path.dirname(__file__)", "source"),
        ("os.path.join(os.path.dirname(__file__), '..', 'submission')", "source"),
        ("os.path.join(os.path.dirname(__file__), '..', 'hw.py')", "source/tests"),
        ("os.path.dirname(os.path.dirname(__file__))", "source/tests"),
        ("Path(__file__).parents[1]", "source/tests"),
    ],
)
def test_a_module_lies_as_deep_as_its_paths_expect(tmp_path, path, depth):
    course = assignment(tmp_path, {"test_a.py": f"{CHECK}\nHERE = {path}"})
    desk = Desk(tmp_path / "desk", course.checks, read_layout(course), {}, None)
    assert desk.place_of(course.checks / "test_a.py").parent == desk.root / depth


def test_assignments_to_libraries_are_listed_by_their_full_names(tmp_path):
    suite = f"""{CHECK}
import matplotlib.pyplot as plt, time
from os import path
plt.show = path.exists = hw.np.dot = hw.LIMIT = other.name = None
setattr(time, "sleep", None)
"""
    layout = read_layout(assignment(tmp_path, {"test_a.py": suite}))
    assert layout.assigned == [
        "matplotlib.pyplot.show",
        "numpy.dot",
        "os.path.exists",
        "time.sleep",
    ]


SUITE = {"test_a.py": CHECK + "import os", "labels.csv": "secret", "data/1.in": "case"}


def served(folder, use, upload):
    course = assignment(folder, SUITE)
    desk = Desk(write(folder / "desk", {}), course.checks, read_layout(course), {}, use)
    desk.lay_out(upload)
    courier, worker = (
        Courier(desk, upload, write(folder / "shared", {})),
        write(folder / "worker", upload),
    )
    courier.serve(worker)
    return desk, courier, worker


def names_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def test_a_submission_neither_sees_nor_changes_the_suites_files(tmp_path):
    upload = {"hw.py": b"", "labels.csv": b"mine", "data/2.in": b"", "test_a.py/x": b""}
    desk, courier, worker = served(tmp_path, FileUse(), upload)
    assert names_in(worker) - {"data/1.in"} == set(upload) == names_in(desk.submission)
    assert (worker / "data/1.in").stat().st_size == 0  # it can only be listed
    (worker / "data/1.in").unlink()
    write(worker, {"labels.csv": "mine again", "data/1.in": "", "data/3.in": "", "out.txt": "x"})
    (worker / "link").symlink_to(desk.source / "labels.csv")
    courier.fetch()
    assert names_in(desk.source) == {*SUITE, "hw.py", "out.txt"}
    assert {name: (desk.source / name).read_text() for name in SUITE} == SUITE


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere nothing is hidden")
def test_the_rehearsal_learns_what_the_reference_reads_and_writes(tmp_path):
    desk, courier, worker = served(tmp_path, None, {"hw.py": b""})
    (desk.source / "labels.csv").write_text("changed by a check")
    courier.send()
    (worker / "data/1.out").write_text((worker / "data/1.in").read_text())
    courier.fetch()
    courier.finish()
    assert (courier.learned.read, courier.learned.written) == ({"data/1.in"}, {"data/1.out"})


def test_quick_changes_reach_the_other_side_and_the_next_worker(tmp_path):
    desk, courier, worker = served(tmp_path, FileUse(read={"data/1.in"}), {"hw.py": b""})
    for digit in "0123456789":
        (desk.source / "asked").write_text(digit)
        courier.send()
        (worker / "answered").write_text((worker / "asked").read_text())
        courier.fetch()
        assert (desk.source / "answered").read_text() == digit
    (desk.source / "asked").unlink()
    courier.send()
    courier.serve(second := write(tmp_path / "second", {}))
    assert names_in(second) == {"answered", "data/1.in"}
