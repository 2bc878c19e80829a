"""Repeats the gallery's speed checks while every core is loaded, and counts changed verdicts."""

import argparse
import os
import subprocess
import sys

os.environ["OPENBLAS_NUM_THREADS"] = "1"

from grader.suite.run import Suite, with_suite

from grader.assignment.folders import find_assignment
from grader.commands.audit.gallery import Entry, apply, read_gallery, reference_sources
from grader.commands.grading import open_session
from grader.sandbox.launch import open_runner
from grader.submission.upload import Upload


def main(name: str, runs: int) -> int:
    assignment = find_assignment(None, name)
    gallery, sources = read_gallery(assignment), reference_sources(assignment)

    def passes(suite: Suite, entry: Entry) -> bool:
        edited = apply(entry, sources, assignment.settings)
        upload = Upload({file: source.encode() for file, source in edited.items()})
        session = open_session(assignment, runner, upload)
        *_, outcomes = suite.run(session, lambda check: check.task == entry.task, explain=False)
        return all(outcome.status == "passed" for outcome in outcomes)

    def count(suite: Suite) -> int:
        timed = {check.task for check in suite.checks.values() if check.is_speed}
        cases = [(entry, True) for entry in gallery.right if entry.task in timed]
        cases += [(entry, False) for entry in gallery.wrong if entry.mistake == "too-slow"]
        flips = [e.name for _ in range(runs) for e, wanted in cases if passes(suite, e) != wanted]
        print(f"{len(flips)} flips in {runs} runs of {len(cases)} answers", *flips, sep="\n")
        return len(flips)

    busy = [sys.executable, "-c", "while True: sum(bytes(10**7))"]
    load = [subprocess.Popen(busy) for _ in range(os.cpu_count() or 1)]
    try:
        with open_runner(assignment, [], [], trust=True) as runner:
            return with_suite(assignment, count)
    finally:
        for process in load:
            process.kill()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("--runs", type=int, default=50)
    sys.exit(bool(main(**vars(parser.parse_args()))))
