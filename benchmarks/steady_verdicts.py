"""Repeats the gallery's speed checks while every core is loaded, and counts changed verdicts.

It first shows, on the idle machine, how far the gallery's answers are from each limit.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable

os.environ["OPENBLAS_NUM_THREADS"] = "1"

from grader.assignment.folders import find_assignment
from grader.checks import speed
from grader.commands.audit.gallery import Entry, apply, read_gallery, reference_sources
from grader.marking.judge import Verdict
from grader.marking.run import run_checks
from grader.marking.suite import prepare
from grader.sandbox.launch import open_runner
from grader.submission.upload import Upload

SHRINK = 1e-6  # a yardstick this much shorter fails any answer, and the failure says by how much


def main(name: str, runs: int) -> int:
    assignment = find_assignment(None, name)
    gallery, sources = read_gallery(assignment), reference_sources(assignment)

    def timed(entry: Entry, read: Callable[[Verdict], float], scale: float = 1) -> float:
        def mark(marker) -> float:
            usual = speed._seconds
            speed._seconds = lambda yardstick: scale * usual(yardstick)
            check = next(c for c in marker.checks if c.is_speed and c.task == entry.task)
            return read(suite.judge(marker).judge(check))

        edited = apply(entry, sources, assignment.settings)
        upload = Upload({file: source.encode() for file, source in edited.items()})
        return suite.apart(
            lambda: run_checks(assignment, suite.marker(suite.session(runner, upload)), mark)
        )

    def share_of_limit(entry: Entry) -> float:
        return timed(entry, lambda verdict: verdict.failure.excess * SHRINK, SHRINK)

    with open_runner(assignment, [], [], trust=True) as runner:
        suite = prepare(assignment, runner)
        tasks = [check.task for check in suite.checks if check.is_speed]
        right = [entry for entry in gallery.right if entry.task in tasks]
        slow = [entry for entry in gallery.wrong if entry.mistake == "too-slow"]
        for task in tasks:
            most = max(share_of_limit(entry) for entry in right if entry.task == task)
            least = min(share_of_limit(entry) for entry in slow if entry.task == task)
            print(f"{task}: right, at most {most:.2f} of the limit; too slow, from {least:.1f}")

        busy = [sys.executable, "-c", "while True: sum(bytes(10**7))"]
        load = [subprocess.Popen(busy) for _ in range(os.cpu_count() or 1)]
        try:
            flips = [
                entry.name
                for entry in (right + slow) * runs
                if timed(entry, lambda verdict: verdict.passed) != (entry in right)
            ]
        finally:
            for process in load:
                process.kill()
    print(f"{len(flips)} flips in {runs} runs of {len(right + slow)} answers", *flips, sep="\n")
    return len(flips)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("--runs", type=int, default=20)
    sys.exit(bool(main(**vars(parser.parse_args()))))
