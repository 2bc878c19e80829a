"""Repeats the gallery's speed checks while every core is loaded, and counts changed verdicts."""

import argparse
import os
import subprocess
import sys

os.environ["OPENBLAS_NUM_THREADS"] = "1"


from grader.assignment.folders import find_assignment
from grader.commands.audit.gallery import Entry, apply, read_gallery, reference_sources
from grader.commands.grading import prepare
from grader.marking.run import run_checks
from grader.sandbox.launch import open_runner
from grader.submission.upload import Upload


def main(name: str, runs: int) -> int:
    assignment = find_assignment(None, name)
    gallery, sources = read_gallery(assignment), reference_sources(assignment)

    def passes(entry: Entry) -> bool:
        def mark(marker) -> bool:
            timed = [c for c in marker.checks if c.is_speed and c.task == entry.task]
            return suite.judge(marker).judge(timed[0]).passed

        edited = apply(entry, sources, assignment.settings)
        upload = Upload({file: source.encode() for file, source in edited.items()})
        return suite.apart(
            lambda: run_checks(assignment, suite.marker(suite.session(runner, upload)), mark)
        )

    def count() -> int:
        timed = {check.task for check in suite.checks if check.is_speed}
        cases = [(entry, True) for entry in gallery.right if entry.task in timed]
        cases += [(entry, False) for entry in gallery.wrong if entry.mistake == "too-slow"]
        flips = [e.name for _ in range(runs) for e, wanted in cases if passes(e) != wanted]
        print(f"{len(flips)} flips in {runs} runs of {len(cases)} answers", *flips, sep="\n")
        return len(flips)

    busy = [sys.executable, "-c", "while True: sum(bytes(10**7))"]
    load = [subprocess.Popen(busy) for _ in range(os.cpu_count() or 1)]
    try:
        with open_runner(assignment, [], [], trust=True) as runner:
            suite = prepare(assignment, runner)
            return count()
    finally:
        for process in load:
            process.kill()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("--runs", type=int, default=20)
    sys.exit(bool(main(**vars(parser.parse_args()))))
