"""Times the grader beside gradescope-utils, in turn and on one core. Linux only.

The peers are in peer/: `live` draws inputs and asks scikit-learn on every run, `stored` has both
stored as we do, and course/ holds two unittest suites that we run unchanged.
"""

import argparse
import contextlib
import os
import pickle
import resource
import runpy
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from grader.assignment.folders import assignments, find_assignment
from grader.checks.generate import generate
from grader.commands.audit.gallery import apply, read_gallery, reference_sources
from grader.startup import ONE_THREAD

PEERS = Path(__file__).resolve().with_name("peer")
GRADER = Path(sys.executable).with_name("grader")
PYTEST = [sys.executable, "-m", "pytest", "-q"]
KERNELS = find_assignment(None, "kernels")
Command = tuple[list[object], Path]  # and the folder to run it in


def cpu_seconds(commands: list[Command]) -> float:
    """Of the commands and all their descendants."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    for arguments, folder in commands:
        shutil.rmtree(folder / "out", ignore_errors=True)  # or `grader class` would resume
        subprocess.run([*map(str, arguments)], cwd=folder, capture_output=True, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def compare(title: str, rounds: int, each: int = 1, **sides: list[Command]) -> None:
    """The first side is ours. The times are divided among `each` submissions."""
    times = [[cpu_seconds(commands) / each for commands in sides.values()] for _ in range(rounds)]
    ours, *others = (statistics.median(column) for column in zip(*times, strict=True))
    pairs = zip(list(sides)[1:], others, strict=True)
    peers = "".join(f"   {name} {other:.3f} ({other / ours:.2f}×)" for name, other in pairs)
    print(f"{title:<48} {ours:6.3f}{peers}", flush=True)


def peak_megabytes(arguments: list[object], seconds_apart: float = 0.005) -> float:
    """The most memory of a command's processes together, with shared pages counted once."""
    peak = 0
    with psutil.Popen([*map(str, arguments)], stdout=subprocess.DEVNULL) as command:
        while command.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = [command, *command.children(recursive=True)]
                peak = max(peak, sum(process.memory_full_info().pss for process in family))
            time.sleep(seconds_apart)
    assert command.returncode == 0
    return peak / 2**20


def store_for_peer(path: Path) -> None:
    """The inputs of our checks, and scikit-learn's answers."""
    strategies, oracles = (
        runpy.run_path(str(KERNELS.checks / file)) for file in ("strategies.py", "oracles.py")
    )
    stored = {}
    for name in ("linear", "sqexp", "periodic"):
        for is_timed, count in ((False, 25), (True, 1)):
            inputs = strategies[f"{'large_' * is_timed}{name}_inputs"]
            seed = f"{KERNELS.settings.seed} {inputs.__name__} visible"
            stored[name, is_timed] = cases = generate(inputs, count, seed, decimals=4)
            for case in cases:
                case["scales"] = {k: case.pop(k) for k in ("length_scale", "period") if k in case}
                X = case["X"][case["rows"]] if is_timed else case["X"]
                case["expected"] = oracles[name](X, case["Z"], **case["scales"])
    path.write_bytes(pickle.dumps(stored))


class Peers:
    """The commands that grade `kernels` submissions without us."""

    def __init__(self, work: Path) -> None:
        self.store = work / "stored"
        store_for_peer(self.store)

    def live(self, *folders: Path) -> list[Command]:
        return [([sys.executable, PEERS / "live.py"], folder) for folder in folders]

    def stored(self, *folders: Path) -> list[Command]:
        return [([sys.executable, PEERS / "stored.py", self.store], folder) for folder in folders]

    def all(self, folder: Path) -> dict[str, list[Command]]:
        floor = [([sys.executable, "-c", "import numpy, pytest"], folder)]
        return {"live": self.live(folder), "stored": self.stored(folder), "imports alone": floor}


def use_one_core() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    os.environ.update(ONE_THREAD)


def write_class(folder: Path, versions: list[dict[str, str]], size: int) -> list[Path]:
    """No two students hand in the same bytes."""
    for number in range(size):
        for file, source in versions[number % len(versions)].items():
            path = folder / f"student{number:03}" / file
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{source}\n# student {number}\n", "utf-8")
    return sorted(folder.iterdir())


def gallery_versions(kind: str) -> list[dict[str, str]]:
    # The peers accept only plain arrays, and one has no speed check. Whoever imports SciPy or
    # scikit-learn would spend more on that than on being graded, with either grader.
    unfair = ("list", "matrix", "in place", "pairs", "scipy", "sklearn", "matplotlib")
    return [
        apply(entry, reference_sources(KERNELS), KERNELS.settings)
        for entry in getattr(read_gallery(KERNELS), kind)
        if not any(word in entry.name + entry.code for word in unfair)
    ]


def regression_versions() -> dict[str, dict[str, str]]:
    """Code such as students really hand in."""
    assignment = find_assignment(None, "regression_svm")
    sources, gallery = reference_sources(assignment), read_gallery(assignment)

    def with_answers(*names: str) -> dict[str, str]:
        edited = sources
        for entry in [*gallery.right, *gallery.wrong]:
            if f"{entry.task}: {entry.name}" in names:
                edited = apply(entry, edited, assignment.settings)
        assert edited != sources
        return edited

    plotting = {file: f"import matplotlib.pyplot\n{text}" for file, text in sources.items()}
    return {
        "the reference": sources,
        "right, in Python loops": with_answers(
            "polyfeatures: loops, for 1-D input only",
            "PolynomialRegression: gradient descent from a random start",
            "computeGradient: a loop over weights",
        ),
        "right, importing pyplot": plotting,
        "wrong, and located": with_answers("computeCost: divided by n"),
        "wrong, and searched in vain": with_answers("computeCost: no penalty"),
        "with an endless loop": sources
        | {"mapFeature.py": "def mapFeature(x1, x2):\n    while True:\n        pass\n"},
    }


def main(work: Path, rounds: int, size: int) -> None:
    use_one_core()
    os.environ["XDG_CACHE_HOME"] = str(work / "cache")
    peers, sources = Peers(work), reference_sources(KERNELS)
    halved = {
        file: text.replace("-sqdist_QN", "-0.5 * sqdist_QN") for file, text in sources.items()
    }
    right, wrong = write_class(work / "two", [sources, halved], 2)

    def grade(folder: Path) -> list[Command]:
        return [([GRADER, "grade", folder, "--results", work / "results.json"], work)]

    def grade_class(folder: str, *options: object) -> list[Command]:
        return [([GRADER, "class", folder, "--out", "out", *options], work)]

    print("CPU seconds: ours, then each peer's, and how many times as fast we are")
    compare("the very first run, with its rehearsal", 1, ours=grade(right), live=peers.live(right))
    compare("a right submission", rounds, ours=grade(right), **peers.all(right))
    compare("a wrong one", rounds, ours=grade(wrong), **peers.all(wrong))

    students = write_class(work / "right", gallery_versions("right"), size)
    title = f"each of a class of {size}, all right"
    compare(title, 1, size, ours=grade_class("right"), stored=peers.stored(*students))
    students = write_class(work / "wrong", gallery_versions("wrong"), size // 5)
    both = {"live": peers.live(*students), "stored": peers.stored(*students)}
    compare(f"each of {size // 5}, all wrong", 1, size // 5, ours=grade_class("wrong"), **both)

    for name, suite in assignments(PEERS / "course").items():
        students = write_class(work / name, [reference_sources(suite)], size)
        unchanged = [([sys.executable, suite.checks / "run_tests.py"], s) for s in students]
        ours = grade_class(name, "--course", suite.course)
        compare(f"each of {size}, on the unittest suite {name}", 1, size, ours=ours, peer=unchanged)

    cpu_seconds([([GRADER, "kit", "kernels", "--out", "kit"], work)])
    shutil.copytree(right, work / "kit", dirs_exist_ok=True)
    both = {"live": [([*PYTEST, PEERS / "live.py"], right)], "stored": peers.stored(right)}
    compare("pytest in the kit", rounds, ours=[(PYTEST, work / "kit")], **both)

    cpu_seconds([([GRADER, "prepare", "regression_svm"], work)])
    for name, files in regression_versions().items():
        (folder,) = write_class(work / name, [files], 1)
        compare(f"regression_svm: {name}", 1, ours=grade(folder))
    print(f"peak memory, right submission: {peak_megabytes(grade(right)[0][0]):.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7, help="the median of this many is shown")
    parser.add_argument("--size", type=int, default=100, help="of a class")
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), **vars(parser.parse_args()))
