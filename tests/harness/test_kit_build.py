"""What `grader kit` ships, what it leaves out, and what it refuses."""

import zipfile

import pytest
from helpers import grader, write
from kits import course, everything_in, run_pytest, run_python

from grader.assignment.kit_folder import REHEARSAL, STORE
from grader.checks.store import Store

TRIPLE = {"m.py": "def f(x):\n    return 3 * x + 1\n"}


def build(folder, check=True):
    done = grader("kit", "hw", "--course", folder, "--out", folder / "kit", check=check)
    return folder / "kit", done.stdout + done.stderr


def test_a_kit_holds_what_visible_checks_need_and_no_more(tmp_path):
    checks = """
        import unittest
        from pathlib import Path
        from m import f
        from solved import model_answer

        HERE = Path(__file__).parent
        X, Y = np.loadtxt(HERE / "data/cases.csv")
        HIDDEN = np.loadtxt(HERE / "data/secret.csv")

        @oracle
        def name_of(x):
            return (HERE / "secret.txt").read_text()[x]

        @oracle
        def told(x):
            return "secret"
        TOLD = told(1)

        class TestIt(unittest.TestCase):
            def test_data(self):
                assert f(X) == Y and name_of(0) == "a"
            def test_against_a_solution(self):
                assert f(5) == model_answer(5)
            def test_secret(self):
                assert f(HIDDEN) == 4 and TOLD

        @pytest.mark.parametrize("x", [
            pytest.param("secret", marks=pytest.mark.visibility("hidden")), "a", "bc"
        ])
        def test_cases(x):
            assert f(len(x)) == 3 * len(x) + 1
        """
    suite = {
        "test_it.py": checks,
        "solved.py": "def model_answer(x):\n    return x + x + x + 1  # secret\n",
        **{"data/cases.csv": "2\n7", "data/secret.csv": "1", "secret.txt": "a secret"},
    }
    reference = {"m.py": 'def f(x):\n    """\n    >>> f(0)\n    1\n    """\n    return 3 * x + 1\n'}
    toml = 'doctest_points = 1\n[visibility]\ntest_secret = "hidden"'
    grader(
        "kit",
        "hw",
        "--course",
        course(tmp_path, reference, suite, toml),
        "--out",
        tmp_path / "kit.zip",
    )
    zipfile.ZipFile(tmp_path / "kit.zip").extractall(tmp_path)
    assert b"secret" not in everything_in(tmp_path / "kit").lower()
    status, printed = run_pytest(write(tmp_path / "kit", TRIPLE))
    assert (status, "5 / 5" in printed, "worth 2 more points" in printed) == (0, True, True), (
        printed
    )


@pytest.mark.slow
def test_a_contests_labels_stay_out(tmp_path):
    checks = """
        from pathlib import Path
        LABELS = np.loadtxt(Path(__file__).with_name("secret.csv"))
        def predictions():
            return np.loadtxt("/autograder/submission/predictions.csv")
        @weight(1)
        def test_form():
            assert predictions().shape == (2,)
        @weight(4)
        def test_good_enough():
            assert np.mean(predictions() == LABELS) > 0.6
        @leaderboard("accuracy")
        def test_rank(set_leaderboard_value=None):
            set_leaderboard_value(np.mean(predictions() == LABELS))
        """
    suite, toml = (
        {"test_it.py": checks, "secret.csv": "1\n0"},
        '[hand_in]\nfiles = ["predictions.csv"]',
    )
    kit, printed = build(course(tmp_path, {"predictions.csv": "1\n0"}, suite, toml))
    assert "test_good_enough (test_it.py, line 12) stays out" in printed
    assert "gives the reference 1 points" in printed
    assert b"secret" not in everything_in(kit)


@pytest.mark.parametrize(
    ("checks", "complaint"),
    [
        (
            "@oracle\ndef inverse(y): return (y - 1) / 3\n"
            "def test_it(student): assert_close(inverse(student.f(2.0)), 2)",
            "test_it (test_it.py, line 6) needs an answer that was not recorded",
        ),
        (
            "def cases(): return [1, pytest.param(2, **HIDDEN)]\n"
            "HIDDEN = {'marks': pytest.mark.visibility('hidden')}\n"
            "@pytest.mark.parametrize('x', cases())\ndef test_it(student, x): assert student.f(x)",
            "cannot be cut out of the kit",
        ),
    ],
)
def test_a_kit_that_would_fail_or_leak_is_refused(tmp_path, checks, complaint):
    kit, printed = build(course(tmp_path, TRIPLE, {"test_it.py": checks}), check=False)
    assert complaint in printed
    assert not kit.exists()


@pytest.mark.parametrize("out", [".", "mine.zip"])
def test_what_is_there_is_left_alone(tmp_path, out):
    write(tmp_path, {"mine.zip": "mine"})
    assert grader("kit", "kernels", "--out", tmp_path / out, check=False).returncode
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_library_that_is_imported_but_not_listed_reaches_the_image_and_the_kit(tmp_path):
    solution = {"m.py": "def f(x):\n    import pandas\n    return int(pandas.Series([x]).sum())\n"}
    checks = {"test_it.py": "def test_f(student):\n    assert student.f(2) == 2"}
    course(tmp_path, solution, checks | {"requirements.txt": "six"})
    bundled = grader("bundle", "hw", "--course", tmp_path, "--out", tmp_path / "b.zip").stdout
    assert zipfile.ZipFile(tmp_path / "b.zip").read("tests/hw/requirements.txt") == b"six\npandas\n"
    kit, printed = build(tmp_path)
    assert (kit / "requirements.txt").read_text().endswith("six\npandas\n")
    assert "imports them: pandas." in bundled and "imports them: pandas." in printed
    status, printed = run_python(write(kit, solution), "pack.py")
    assert (status, "it scores 1," in printed) == (0, True), printed


def test_a_kit_says_when_grading_may_give_more(tmp_path):
    solution = "def f(x):\n    return 3 * x\ndef g(x):\n    return f(x) + 1\n"
    checks = """
        @tags("f")
        def test_f(student):
            assert student.f(2) == 6
        @tags("g")
        def test_g(student):
            assert student.g(2) == 7
        """
    toml = '[tasks.f]\n[tasks.g]\nneeds = ["f"]'
    kit, _ = build(course(tmp_path, {"m.py": solution}, {"test_it.py": checks}, toml))
    assert "builds on f, which fails too" not in run_pytest(kit)[1]
    write(kit, {"m.py": solution.replace("3", "4")})
    for _, printed in (run_pytest(kit), run_python(kit, "pack.py")):
        assert "g builds on f, which fails too: grading charges" in printed


def test_a_kit_does_not_tell_which_libraries_the_reference_uses(tmp_path):
    reference = {"m.py": "from scipy.special import expit\ndef f(x):\n    return float(expit(x))\n"}
    checks = {"test_it.py": "from m import f\ndef test_f():\n    assert f(0) == 0.5\n"}
    kit, _ = build(course(tmp_path, reference, checks))
    assert "scipy" not in str(Store(kit / STORE).get(REHEARSAL))
