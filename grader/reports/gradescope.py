"""The one place that knows Gradescope's results.json."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grader.assignment.settings import Settings
from grader.files import write_atomically

if TYPE_CHECKING:
    from grader.trials.check import Outcome

Results = dict[str, Any]
OUTPUT_BYTES = 120_000  # for all checks together, which keeps the file under 200 kB
UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
PROVISIONAL = "Grading has not finished, so this is not your grade. If it stays so, tell the staff."
OUR_FAULT = (
    "The autograder failed. This is not your fault and not your grade: please tell the staff."
)


def printable(text: str, max_bytes: int) -> str:
    """Text without control characters, and within a size even after JSON has escaped it."""
    text = UNPRINTABLE.sub("\ufffd", text)
    if len(json.dumps(text, ensure_ascii=False).encode()) <= max_bytes:
        return text
    whole, kept = text.encode(), max_bytes // 4  # the end usually says what went wrong
    return (whole[:kept] + b" [...] " + whole[-kept:]).decode(errors="ignore")


def provisional() -> Results:
    return {
        "score": 0,
        "output": PROVISIONAL,
        "output_format": "text",  # the default would render HTML
        "stdout_visibility": "hidden",
        "extra_data": {"incomplete": True},
        "tests": [],
    }


def as_our_fault(results: Results, traceback: str) -> Results:
    """Students never see extra_data, so the traceback is for staff only."""
    extra = {**results["extra_data"], "incomplete": True}
    extra["traceback"] = printable(traceback, 12_000)
    return {**results, "output": OUR_FAULT, "extra_data": extra}


def from_outcomes(
    settings: Settings, outcomes: list["Outcome"], used: dict[str, str], remarks: list[str] | None
) -> Results:
    """`remarks` on the hand-in come last of all; until then the results are provisional."""
    tasks = list(settings.tasks)
    counts: Counter[str] = Counter()
    tests = []
    share = OUTPUT_BYTES // sum(2 if outcome.check.is_values else 1 for outcome in outcomes)
    for outcome in outcomes:
        counts[outcome.check.task] += 1
        number = f"{tasks.index(outcome.check.task) + 1}.{counts[outcome.check.task]:02}"
        # The room is fixed, since a visible text's length must not depend on hidden checks.
        room = share * (2 if outcome.check.is_values else 1)
        tests.append(_test(settings, outcome, number, room))
    tests.sort(key=lambda test: tasks.index(test["tags"][0]))
    earned = settings.scale * sum(outcome.points for outcome in outcomes)
    results = {**provisional(), "score": round(earned, 6), "tests": [*tests, _hand_in(remarks)]}
    for outcome in outcomes:
        if outcome.status == "error" or (outcome.status == "pending" and remarks is not None):
            return as_our_fault(results, outcome.traceback or f"{outcome.check.name} was skipped")
    if remarks is None:
        return results
    lines = [f"Graded {file}: used {path}" for file, path in used.items() if path != file]
    if same := [file for file, path in used.items() if path == file]:
        lines.insert(0, f"Graded {', '.join(same)}.")
    if hidden := sum(outcome.check.visibility != "visible" for outcome in outcomes):
        lines.append(f"{hidden} of the {len(outcomes)} checks are hidden for now.")
    output = printable("\n".join(lines) or "None of the assignment's files was found.", 8000)
    return {**results, "output": output, "extra_data": {}}


def task_scores(results: Results, settings: Settings) -> dict[str, float]:
    return {
        task: round(sum(test["score"] for test in results["tests"] if task in test["tags"]), 4)
        for task in settings.tasks
    }


def write(results: Results, path: Path) -> None:
    write_atomically(path, json.dumps(results, ensure_ascii=False).encode(errors="replace"))


def _test(settings: Settings, outcome: "Outcome", number: str, max_bytes: int) -> dict[str, Any]:
    check = outcome.check
    is_extra = settings.tasks[check.task].extra_credit
    output = {"pending": "Not run.", "error": OUR_FAULT}.get(outcome.status, outcome.output)
    worth = round(check.weight * settings.scale, 6)
    extra = {
        "mistake": outcome.mistake,
        "repeats": outcome.repeats,
        "unwritten": outcome.status == "unwritten",
        "worth": is_extra and worth,
    }
    return {
        "name": f"{check.task}: {check.title}" + (" (extra credit)" if is_extra else ""),
        "number": check.number or number,
        "score": round(outcome.points * settings.scale, 6),
        "max_score": 0 if is_extra else worth,
        "status": "passed" if outcome.status == "passed" else "failed",
        "output": output and printable(output, max_bytes),
        "output_format": "text",
        "tags": check.tags,
        "visibility": check.visibility,
        "extra_data": {key: value for key, value in extra.items() if value},
    }


def _hand_in(remarks: list[str] | None) -> dict[str, Any]:
    default = "Not run." if remarks is None else "Everything is here."
    return {
        "name": "Files handed in (no points)" + (": see the remarks" if remarks else ""),
        "number": "0",
        "score": 0,
        "max_score": 0,
        "status": "passed",
        "output": printable("\n".join(remarks or [default]), 8000),
        "output_format": "text",
        "tags": ["hand-in"],
        "visibility": "visible",
        "extra_data": {},
    }
