"""The one place that knows Gradescope's results.json."""

import json
import re
from pathlib import Path
from typing import Any

from grader.files import write_output
from grader.reports.causes import what_to_fix
from grader.reports.result import Entry, Result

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


def results_of(result: Result) -> Results:
    # The room is fixed, since a visible text's length must not depend on hidden checks.
    share = OUTPUT_BYTES // max(1, sum(map(_shares, result.entries)))
    tests = [_test(entry, share * _shares(entry)) for entry in result.entries]
    extra: dict[str, Any] = {} if result.is_a_grade else {"incomplete": True}
    if result.traceback:  # students never see extra_data
        extra["traceback"] = printable(result.traceback, 12_000)
    results = {
        "score": result.score,
        "output": printable(summary(result, with_advice=True), 12_000),
        "output_format": "text",  # the default would render HTML
        "stdout_visibility": "hidden",
        "execution_time": result.seconds,
        "extra_data": extra,
        "tests": [*tests, _hand_in(result)] if tests else [],
    }
    if result.leaderboard:
        results["leaderboard"] = [
            {"name": row.name, "value": row.value, "order": row.order} for row in result.leaderboard
        ]
    return results


def summary(result: Result, with_advice: bool = False) -> str:
    """What was graded. It gives no total, and depends on no hidden verdict."""
    if not result.is_a_grade:
        return OUR_FAULT if result.traceback else PROVISIONAL
    lines = [f"Graded {file}: used {path}" for file, path in result.files.items() if path != file]
    if same := [file for file, path in result.files.items() if path == file]:
        lines.insert(0, f"Graded {', '.join(same)}.")
    if result.missing and not result.files:
        lines.append("None of the assignment's files was found.")
    visible = [entry for entry in result.entries if entry.visibility == "visible"]
    if hidden := len(result.entries) - len(visible):
        lines.append(f"{hidden} of the {len(result.entries)} checks are hidden for now.")
    advice = what_to_fix(visible) if with_advice else ""
    return "\n\n".join(filter(None, [advice, "\n".join(lines)]))


def write(results: Results, path: Path) -> None:
    write_output(path, json.dumps(results, ensure_ascii=False).encode(errors="replace"))


def _shares(entry: Entry) -> int:
    return 2 if "values" in entry.tags else 1


def _test(entry: Entry, max_bytes: int) -> dict[str, Any]:
    extra = {
        "mistake": entry.mistake,
        "repeats": entry.repeats,
        "unwritten": entry.status == "unwritten",
        "worth": entry.extra_credit and entry.worth,
        "location": entry.location and _without_none(entry.location._asdict()),
    }
    test = {
        "name": printable(entry.name, 1000),
        "number": entry.number,
        "score": entry.score,
        "max_score": 0 if entry.extra_credit else entry.worth,
        "status": "passed" if entry.status == "passed" else "failed",
        "output": "Not run." if entry.status == "pending" else printable(entry.output, max_bytes),
        "output_format": "text",
        "tags": entry.tags,
        "visibility": entry.visibility,
        "extra_data": {key: value for key, value in extra.items() if value},
    }
    return _without_none(test)


def _without_none(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}


def _hand_in(result: Result) -> dict[str, Any]:
    default = "No remarks." if result.is_finished else "Not run."
    return {
        "name": "Files handed in (no points)" + (": see the remarks" if result.remarks else ""),
        "number": "0",
        "score": 0,
        "max_score": 0,
        "status": "passed",
        "output": printable("\n".join(result.remarks or [default]), 8000),
        "output_format": "text",
        "tags": ["hand-in"],
        "visibility": "visible",
        "extra_data": {},
    }
