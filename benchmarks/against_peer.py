"""Times the grader beside a gradescope-utils suite, in turn and on one core. Linux only."""

import argparse
import contextlib
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from grader.assignment.folders import find_assignment
from grader.commands.audit.gallery import apply, read_gallery, reference_sources

PEER = Path(__file__).resolve().with_name("peer") / "test_peer.py"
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


def compare(title: str, ours: list[Command], theirs: list[Command], rounds: int) -> None:
    times = [(cpu_seconds(ours), cpu_seconds(theirs)) for _ in range(rounds)]
    mine, other = (statistics.median(column) for column in zip(*times, strict=True))
    print(f"{title:<44} {mine:7.2f} {other:7.2f} {other / mine:6.1f}", flush=True)


def peak_megabytes(arguments: list[object], seconds_apart: float = 0.005) -> float:
    """The most resident memory of a command's processes together, in repeated samples."""
    peak = 0
    with subprocess.Popen([*map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            pages, family = 0, {str(process.pid)}
            for pid in sorted(filter(str.isdigit, os.listdir("/proc")), key=int):  # noqa: PTH208
                with contextlib.suppress(OSError):
                    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
                    if pid in family or fields[1] in family:
                        family.add(pid)
                        pages += int(fields[21])
            peak = max(peak, pages)
            time.sleep(seconds_apart)
    assert process.returncode == 0
    return peak * resource.getpagesize() / 2**20


def write_class(folder: Path) -> list[Path]:
    """Forty distinct submissions from the gallery; every fourth is wrong."""
    gallery, settings = read_gallery(KERNELS), KERNELS.settings
    # The peer accepts only plain arrays, leaves inputs uncopied, and has no speed check.
    unfair = ("list", "matrix", "in place", "pairs")
    right, wrong = (
        [entry for entry in entries if not any(word in entry.name for word in unfair)]
        for entries in (gallery.right, gallery.wrong)
    )
    for number in range(40):
        entry = wrong[number % len(wrong)] if number % 4 == 3 else right[number % len(right)]
        for file, source in apply(entry, reference_sources(KERNELS), settings).items():
            path = folder / f"student{number:02}" / file
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{source}\n# student {number}\n")
    return sorted(folder.iterdir())


def main(work: Path, rounds: int) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    os.environ.update(XDG_CACHE_HOME=str(work / "cache"), OPENBLAS_NUM_THREADS="1")
    right, wrong = work / "right", work / "wrong"
    for folder in (right, wrong):
        folder.mkdir()
        for file, source in reference_sources(KERNELS).items():
            mistaken = source.replace("-sqdist_QN", "-0.5 * sqdist_QN")
            (folder / file).write_text(mistaken if folder is wrong else source)

    def grade(folder: Path) -> list[Command]:
        return [([GRADER, "grade", folder, "--results", work / "results.json"], work)]

    def peer(*folders: Path) -> list[Command]:
        return [([sys.executable, PEER], folder) for folder in folders]

    print(f"{'CPU seconds':<44} {'ours':>7} {'other':>7} {'ratio':>6}")
    compare("very first run, nothing stored", grade(right), peer(right), 1)
    for name in ("kernels", "regression_svm"):  # as the image's build does
        cpu_seconds([([GRADER, "prepare", name], work)])
    compare("right submission", grade(right), peer(right), rounds)
    compare("wrong submission", grade(wrong), peer(wrong), rounds)
    regression = grade(find_assignment(None, "regression_svm").reference)
    compare("kernels (ours), regression_svm (other)", grade(right), regression, rounds)

    cpu_seconds([([GRADER, "kit", "kernels", "--out", "kit"], work)])
    shutil.copytree(right, work / "kit", dirs_exist_ok=True)
    compare("pytest in the kit", [(PYTEST, work / "kit")], [([*PYTEST, PEER], right)], rounds)
    students = write_class(work / "class")
    whole = [([GRADER, "class", "class", "--out", "out"], work)]
    compare("a class of 40, a quarter wrong", whole, peer(*students), 1)
    print(f"peak memory, right submission: {peak_megabytes(grade(right)[0][0]):.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7, help="the median of this many is shown")
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), parser.parse_args().rounds)
