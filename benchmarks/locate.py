"""How often feedback points at the faulty line, and at what cost.

    python benchmarks/locate.py bugs        the bugs in bugs.toml
    python benchmarks/locate.py galleries   the galleries' wrong answers
    python benchmarks/locate.py FOLDER      an index.tsv (folder, task, file, line), and its folders

Further arguments pick cases by a part of their name, and print their feedback.
"""

import csv
import difflib
import os
import statistics
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import tomli

import grader.feedback.explain
from grader.assignment.folders import Assignment, assignments
from grader.commands import grading
from grader.commands.audit.gallery import apply, read_gallery, reference_sources
from grader.reports.result import Result
from grader.sandbox.launch import open_runner
from grader.submission.upload import Upload

NEAR = 2  # lines


class Case(NamedTuple):
    name: str
    task: str
    file: str
    source: str
    lines: set[int]  # the faulty ones


def own_bugs() -> Iterator[Case]:
    table = tomli.loads(Path(__file__).with_name("bugs.toml").read_text(encoding="utf-8"))
    for name, bug in table["bugs"].items():
        solution = table["solutions"][bug["solution"]]
        source = solution["code"]
        for old, new in bug["edit"]:
            assert source.count(old) == 1, (name, old)
            source = source.replace(old, new)
        yield Case(name, bug["task"], solution["file"], source, changed(solution["code"], source))


def gallery_answers() -> Iterator[Case]:
    for assignment in assignments(None).values():
        sources, settings = reference_sources(assignment), assignment.settings
        for entry in read_gallery(assignment).wrong:
            file = settings.tasks[entry.task].file
            source = apply(entry, sources, settings)[file]
            name = f"{entry.task}: {entry.name}"
            yield Case(name, entry.task, file, source, changed(sources[file], source))


def bugs_in(folder: Path) -> Iterator[Case]:
    with (folder / "index.tsv").open(encoding="utf-8") as index:
        for row in csv.DictReader(index, delimiter="\t"):
            source = (folder / row["folder"] / row["file"]).read_text(encoding="utf-8")
            yield Case(row["folder"], row["task"], row["file"], source, {int(row["line"])})


def changed(right: str, wrong: str) -> set[int]:
    """The lines of `wrong` that differ. A deletion counts for the line after it."""
    blocks = difflib.SequenceMatcher(None, right.split("\n"), wrong.split("\n")).get_opcodes()
    return {
        line + 1
        for kind, _, _, start, end in blocks
        if kind != "equal"
        for line in range(start, max(end, start + 1))
    }


def graded(assignment: Assignment, cases: list[Case]) -> Iterator[tuple[Case, Result]]:
    with open_runner(assignment, [], [], trust=False) as runner:
        suite = grading.prepare(assignment, runner)
        for case in cases:
            upload = Upload({case.file: case.source.encode()})
            yield case, grading.grade_upload(suite, runner, upload)


def time_feedback() -> int:
    """Have each grading process write its feedback's CPU seconds to a pipe, and return that."""
    reading, writing = os.pipe()
    explain = grading.explain
    grader.feedback.explain.SECONDS = 600  # a busy machine must not cut the search short

    def timed(judge, **options):
        judge.session.refresh()  # so that the worker's time is all feedback's
        start = time.process_time()
        feedback = explain(judge, **options)
        in_worker = judge.session.cpu_seconds() if judge.session.peer else 0
        os.write(writing, f"{time.process_time() - start + in_worker:20.3f}".encode())
        return feedback

    grading.explain = timed
    return reading


def main(which: str, *picked: str) -> None:
    sets = {"bugs": own_bugs, "galleries": gallery_answers}
    cases = list(sets[which]() if which in sets else bugs_in(Path(which)))
    cases = [case for case in cases if not picked or any(part in case.name for part in picked)]
    counts, costs, pipe = Counter(), [], time_feedback()
    for assignment in assignments(None).values():
        own = [case for case in cases if case.task in assignment.settings.tasks]
        for case, result in graded(assignment, own) if own else ():
            assert not result.traceback, result.traceback
            seconds = float(os.read(pipe, 20))
            tasks = assignment.settings.tasks
            failed = [e for e in result.entries if tasks[e.task].file == case.file]
            failed = [e for e in failed if e.status != "passed" and not e.repeats]
            if not failed:
                print(f"{'passes':10} {case.name}")
                continue
            entry = next((e for e in failed if e.task == case.task), failed[0])
            is_near = entry.location and any(
                abs(entry.location.line - n) <= NEAR for n in case.lines
            )
            outcome = "located" if is_near else "elsewhere" if entry.location else "unlocated"
            counts.update(["failing", outcome])
            counts["located by an edit"] += bool(is_near and entry.edit)
            counts["located or named"] += bool(is_near or entry.mistake)
            costs.append(seconds)
            mended = " | ".join(entry.edit.split("\n")).strip()[:110]
            print(f"{outcome:10} {case.name[:48]:48} {seconds:5.1f} s  {mended or entry.mistake}")
            if picked:
                print(f"\n{entry.output}\n")
    for name in ("located", "located by an edit", "located or named", "elsewhere"):
        print(f"{name}: {counts[name]} of {counts['failing']}")
    print(f"CPU seconds: median {statistics.median(costs):.2f}, most {max(costs):.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
