"""Late penalties and the daily limit."""

import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from helpers import copy_course, grade, grader, solution, write

from grader.assignment.settings import Attempts, Late, Settings, Task
from grader.reports.policy import Policy, days_late

DUE = "2027-03-01T23:59:00.000000-08:00"
LATE = Late(percent_per_day=10, grace_minutes=15, max_percent=50)
GRADED = {"score": 80, "output": "", "tests": [{"name": "graded"}], "extra_data": {}}
BLANK = {**GRADED, "score": 0, "tests": [{"name": "blank"}], "extra_data": {"incomplete": True}}


def policy(tmp_path, metadata, **rules):
    path = write(tmp_path, {"metadata.json": json.dumps(metadata)}) / "metadata.json"
    return Policy(Settings("title", "seed", {"task": Task("task.py", 1)}, **rules), path)


@pytest.mark.parametrize(
    ("created", "extension", "score"),
    [
        ("2027-03-02T00:14:00-08:00", None, 80),
        ("2027-03-02T00:14:01-08:00", None, 72),
        ("2027-03-02T08:00:00Z", None, 80),
        ("2027-03-03T00:00:00-08:00", None, 64),
        ("2027-04-01T00:00:00-08:00", None, 40),
        ("2027-03-04T12:00:00-08:00", "2027-03-05T00:00:00-08:00", 80),
        ("2027-03-05T12:00:00-08:00", "2027-03-05T00:00:00-08:00", 72),
        ("2027-03-05T12:00:00-08:00", "9999-12-31T23:59:59-08:00", 80),
        ("9999-12-31T23:59:59-08:00", None, 40),
    ],
)
def test_late_penalty(tmp_path, created, extension, score):
    users = [{"assignment": None}, {"assignment": {"due_date": extension}}]
    metadata = {"created_at": created, "assignment": {"due_date": DUE}, "users": users}
    assert policy(tmp_path, metadata, late=LATE).apply(GRADED)["score"] == score
    assert policy(tmp_path, metadata).apply(GRADED)["score"] == 80


@pytest.mark.parametrize(
    ("due", "submitted", "days"),
    [
        ("2026-10-31T23:59-07:00", "2026-11-01T23:59-08:00", 1),  # 25 hours
        ("2026-10-31T23:59-07:00", "2026-11-02T00:00-08:00", 2),
        ("2026-11-01T01:30-07:00", "2026-11-01T01:20-08:00", 1),  # in the repeated hour
        ("2027-03-13T23:59-08:00", "2027-03-15T00:30-07:00", 1),  # 23.5 hours
    ],
)
def test_a_change_of_the_clocks_costs_no_day(due, submitted, days):
    times = [datetime.fromisoformat(text) for text in (submitted, due)]
    assert days_late(*times, LATE) == days
    pacific = ZoneInfo("America/Los_Angeles")
    assert days_late(*(time.astimezone(pacific) for time in times), LATE) == days


def test_another_time_zone_gains_no_day():
    times = map(datetime.fromisoformat, ["2027-03-02T17:00-08:00", "2027-03-02T00:00+00:00"])
    assert days_late(*times, LATE) == 2


def test_metadata_that_is_not_json_is_reported(tmp_path):
    settings = policy(tmp_path, None, late=LATE).settings
    results = Policy(settings, write(tmp_path, {"cut": "{"}) / "cut").apply(GRADED)
    assert results["score"] == 80
    assert "no late penalty" in results["output"]


@pytest.mark.parametrize(
    "metadata",
    [
        None,
        [],
        {"created_at": "2030-01-01T00:00:00Z"},
        {"created_at": "soon", "assignment": {"due_date": DUE}},
        {"created_at": "2030-01-01T00:00:00Z", "assignment": 3, "previous_submissions": [1, {}]},
    ],
)
def test_missing_metadata_costs_nothing(tmp_path, metadata):
    rules = policy(tmp_path, metadata, late=LATE, attempts=Attempts(1))
    assert rules.refusal(BLANK) is None
    assert rules.apply(GRADED)["score"] == 80


class Gradescope:
    """Passes each run its history, with results on the latest submission only."""

    def __init__(self, tmp_path):
        self.tmp_path, self.history = tmp_path, []

    def submit(self, hour, score, fault=None):
        time = f"2027-03-{2 + hour // 24:02}T{hour % 24:02}:30:00.000000-08:00"
        previous = [{**entry, "results": None} for entry in self.history[:-1]] + self.history[-1:]
        metadata = {"created_at": time, "assignment": {"due_date": DUE}}
        metadata["previous_submissions"] = previous
        rules = policy(self.tmp_path, metadata, late=LATE, attempts=Attempts(2))
        results = rules.refusal(BLANK) or rules.apply(
            BLANK if fault else {**GRADED, "score": score}
        )
        entry = {"submission_time": time, "score": str(results["score"]), "results": results}
        crash = {"score": "0.0", "results": None, "autograder_error": True}
        self.history.append({**entry, **crash} if fault == "crash" else entry)
        return results


def test_the_limit_keeps_the_previous_score_and_penalises_once(tmp_path):
    site = Gradescope(tmp_path)
    scores = [site.submit(hour, score)["score"] for hour, score in [(1, 50), (2, 60), (3, 99)]]
    assert scores == [45, 54, 54]
    refused = site.submit(24, 99)
    assert (refused["score"], refused["tests"]) == (54, GRADED["tests"])
    assert "try again from 2027-03-03 01:30 (UTC-0800)" in refused["output"]
    assert not refused["extra_data"].get("incomplete")
    assert site.submit(25, 100)["score"] == 80  # the refused attempts were not counted
    assert site.submit(25 + 1, 90)["score"] == 72
    assert site.submit(25 + 2, 10)["score"] == 72


@pytest.mark.parametrize("fault", ["ours", "crash"])
def test_faults_use_up_no_attempt(tmp_path, fault):
    site = Gradescope(tmp_path)
    for hour in (1, 2, 3):
        site.submit(hour, 0, fault)
    assert [site.submit(hour, 10 * hour)["score"] for hour in (4, 5, 6)] == [36, 45, 45]


def test_a_crash_that_drops_the_ledger_does_not_count_refused_attempts(tmp_path):
    site = Gradescope(tmp_path)
    for hour in (1, 2, 20, 21):
        site.submit(hour, 50)
    site.submit(22, 0, "crash")
    assert site.submit(27, 100)["score"] == 80


def test_the_limit_through_the_command_line(tmp_path):
    course = copy_course(tmp_path / "course", "kernels", "[attempts]\nper_day = 1")
    earlier = {"submission_time": "2027-03-01T10:00:00Z", "score": "42.5"}
    metadata = {"created_at": "2027-03-01T11:00:00Z", "previous_submissions": [earlier]}
    write(tmp_path, {"metadata.json": json.dumps(metadata)})
    upload = write(tmp_path / "upload", solution("kernels"))
    results = grade(upload, "--course", course, "--metadata", tmp_path / "metadata.json")
    assert results["score"] == 42.5
    assert sum(test["max_score"] for test in results["tests"]) == 100
    mistyped = grader("grade", upload, "--metadata", tmp_path / "absent", check=False)
    assert mistyped.returncode == 2
    assert "absent" in mistyped.stderr
