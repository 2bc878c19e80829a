"""The opening of a report, and the report in the terminal."""

from grader.errors import Location
from grader.reports import terminal
from grader.reports.causes import causes, what_to_fix
from grader.reports.result import Entry, Result

TYPO = Location("model.py", 12)


def entry(task, name, worth, status="failed", **fields):
    score = worth if status == "passed" else 0
    return Entry(task=task, name=name, worth=worth, score=score, status=status, **fields)


ENTRIES = [
    entry("bonus", "bonus values", 4, extra_credit=True, output="Too few columns."),
    entry("squash", "squash values", 2, hint="A typo.", location=TYPO, output="All about it."),
    entry("squash", "squash shape", 1, repeats=True, output="Same cause."),
    entry("cost", "cost values", 6, repeats=True, location=TYPO, output="Same cause."),
    entry("fit", "fit values", 5, "unwritten"),
    entry("scale", "scale values", 3, "passed", output="X was changed in place."),
]


def test_each_cause_stands_once_with_its_points_and_extra_credit_apart():
    assert what_to_fix(ENTRIES).splitlines() == [
        "What to fix first:",
        "1. squash (9 points). model.py, line 12: A typo.",
        "2. Not written yet (5 points): fit.",
        "",
        "For extra credit:",
        '1. bonus (4 points). It fails "bonus values".',
    ]


def test_a_follower_stands_alone_when_its_cause_may_not_be_seen():
    visible = [entry for entry in ENTRIES if entry.name != "squash values"]
    assert [cause.entry.task for cause in causes(visible)] == ["squash", "cost", "bonus"]
    assert "A typo" not in what_to_fix(visible)


def test_full_marks_leave_nothing_to_fix():
    assert what_to_fix(ENTRIES[-1:]) == ""


def test_the_terminal_folds_followers_away():
    text = "\n".join(line for line, _ in terminal.lines(Result(entries=ENTRIES)))
    assert text.startswith("What to fix first:")
    assert "All about it." in text and "Same cause." not in text
    assert "2 more checks fail, most likely for the same reason (squash, cost)." in text
    assert "X was changed in place." in text


def test_extra_credit_cannot_hide_a_required_task_at_zero():
    entries = [entry("fit", "fit", 10), entry("bonus", "bonus", 10, "passed", extra_credit=True)]
    rows = [line.split() for line, _ in terminal.lines(Result(entries=entries))]
    assert ["Score", "0", "/", "10"] in rows
    assert ["Extra", "credit", "10", "/", "10"] in rows
