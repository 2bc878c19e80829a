"""Results as plain text, for `grader grade` and for the end of a student's pytest run."""

import textwrap
from collections.abc import Iterator

from grader.reports.causes import causes, what_to_fix
from grader.reports.result import Entry, Result

Line = tuple[str, str | None]  # text, and "red", "green", "yellow" or no colour


def lines(result: Result) -> Iterator[Line]:
    """The whole report: what to fix first, each cause in full, remarks, and then the points."""
    if opening := what_to_fix(result.entries):
        yield _wrapped(opening), None
    for cause in causes(result.entries):
        yield f"\nFAILED {cause.entry.name}", "red"
        before, snippet, after = cause.entry.output.partition(cause.entry.snippet or "\0")
        yield _wrapped(before) + snippet + _wrapped(after), None
        if cause.folded:
            yield f"\n{_wrapped(cause.folded)}", None
    for task in result.tasks:
        passed = [e for e in result.entries if e.task == task and e.status == "passed"]
        if remarks := [line for entry in passed for line in entry.output.splitlines()]:
            yield f"\nNOTE {task}", "yellow"
            yield _wrapped("\n".join(dict.fromkeys(remarks))), None
    if result.remarks:
        yield "\nFiles handed in", "yellow"
        yield _wrapped("\n".join(result.remarks)), None
    yield "", None
    yield from _points_table(result)


def _points_table(result: Result) -> Iterator[Line]:
    """Extra credit has its own total, so that it cannot hide what a required task lost."""
    width = max(map(len, [*result.tasks, "Extra credit"]))

    def row(name: str, entries: list[Entry], note: str = "") -> str:
        score = round(sum(entry.score for entry in entries), 4)
        worth = round(sum(entry.worth for entry in entries), 4)
        return f"{name:<{width}}  {score:>6g} / {worth:<6g} {note}".rstrip()

    for total, is_extra in (("Score", False), ("Extra credit", True)):
        part = [entry for entry in result.entries if entry.extra_credit == is_extra]
        for task in dict.fromkeys(entry.task for entry in part):
            entries = [entry for entry in part if entry.task == task]
            note, colour = _progress(entries)
            yield row(task, entries, note), colour
        if part:
            yield row(total, part), None
    if any(entry.extra_credit and entry.score for entry in result.entries):
        yield f"{'Total':<{width}}  {round(result.score, 4):>6g}", None


def _progress(entries: list[Entry]) -> Line:
    statuses = [entry.status for entry in entries]
    if failed := statuses.count("failed"):
        note = "failed" if len(entries) == 1 else f"{failed} of {len(entries)} checks failed"
        return note, "red"
    if "unwritten" in statuses:
        return "not written yet", None
    if not_run := len(entries) - statuses.count("passed"):
        return ("not run" if not_run == len(entries) else f"{not_run} not run"), "yellow"
    return "ok", "green"


def _wrapped(output: str) -> str:
    """Prose is wrapped; indented lines are code, and stay as they are."""
    wrapped = [
        line if line.startswith(" ") or "[" in line else textwrap.fill(line, 96)
        for line in output.split("\n")
    ]
    return "\n".join(wrapped)
