"""Fills a Result from the results dict."""

import re
from typing import Any

from grader.commands import grading
from grader.reports.result import Entry, Result


def grade_upload(assignment: Any, runner: Any, upload: Any) -> Result:
    from grader.suite.run import with_suite

    old = with_suite(assignment, lambda suite: grading.grade_upload(suite, runner, upload))
    entries = []
    for test in old["tests"][:-1]:
        extra, hint = test["extra_data"], re.search(r"^Likely mistake: (.*)", test["output"], re.M)
        entry = Entry(name=test["name"], number=test["number"], task=test["tags"][0])
        entry.visibility, entry.worth = test["visibility"], extra.get("worth", test["max_score"])
        entry.extra_credit, entry.score, entry.output = (
            "worth" in extra,
            test["score"],
            test["output"],
        )
        entry.status = "unwritten" if extra.get("unwritten") else test["status"]
        entry.repeats, entry.mistake = extra.get("repeats", False), extra.get("mistake")
        entry.hint = hint[1] if hint else ""
        entries.append(entry)
    return Result(entries=entries, is_finished=True, traceback=old["extra_data"].get("traceback"))
