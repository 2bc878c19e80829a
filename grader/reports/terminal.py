"""Results as plain text, for `grader grade` and for the end of a student's pytest run."""

import itertools
import textwrap
from collections.abc import Iterator

from grader.assignment.settings import Settings
from grader.reports.gradescope import Results, task_scores

Line = tuple[str, str | None]  # text, and "red", "green", "yellow" or no colour


def report(results: Results, settings: Settings) -> Iterator[Line]:
    yield from feedback(results)
    hand_in = results["tests"][-1]
    yield f"\n{hand_in['name']}\n{textwrap.indent(hand_in['output'], '  ')}\n", None
    yield from points_table(results, settings)


def feedback(results: Results) -> Iterator[Line]:
    """Each cause once. Checks that only repeat it are counted."""
    for task, group in itertools.groupby(results["tests"][:-1], lambda test: test["tags"][0]):
        tests = [test for test in group if test["output"] and "unwritten" not in test["extra_data"]]
        failed = [test for test in tests if test["status"] != "passed"]
        shown = [test for test in failed if "repeats" not in test["extra_data"]] or failed[:1]
        remarks = [line for t in tests if t not in failed for line in t["output"].split("\n")]
        if remarks:
            yield f"\nNOTE {task}", "yellow"
            yield _wrapped("\n".join(dict.fromkeys(remarks))), None
        for test in shown:
            yield f"\nFAILED {test['name']}", "red"
            yield _wrapped(test["output"]), None
        if more := len(failed) - len(shown):
            checks = f"{more} more checks of {task} fail" if more > 1 else "One more check fails"
            yield f"\n{checks}, most likely for the same reason.", None


def points_table(results: Results, settings: Settings) -> Iterator[Line]:
    width = max(map(len, settings.tasks))
    for name, score in task_scores(results, settings).items():
        tests = [test for test in results["tests"] if name in test["tags"]]
        if not tests:
            continue
        failed = sum(test["status"] == "failed" for test in tests)
        possible = sum(test["extra_data"].get("worth", test["max_score"]) for test in tests)
        if tests[0]["extra_data"].get("unwritten"):
            note, colour = "not written yet", None
        elif failed:
            note, colour = f"{failed} of {len(tests)} checks failed", "red"
        else:
            note, colour = "ok", "green"
        note += " (extra credit)" if settings.tasks[name].extra_credit else ""
        yield f"{name:<{width}}  {score:>6g} / {round(possible, 4):<6g} {note}", colour
    possible = round(sum(test["max_score"] for test in results["tests"]), 4)
    yield f"{'Score':<{width}}  {round(results['score'], 4):>6g} / {possible:g}", None


def _wrapped(output: str) -> str:
    """Prose is wrapped; indented lines are code, and stay as they are."""
    lines = [
        line if line.startswith(" ") or "[" in line else textwrap.fill(line, 96)
        for line in output.split("\n")
    ]
    return "\n".join(lines)
