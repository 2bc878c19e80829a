"""The spine: upload -> code -> verdicts -> feedback -> result."""

import itertools
import traceback
from collections.abc import Callable
from time import monotonic

from grader.errors import UsageError
from grader.feedback.explain import explain
from grader.marking.marker import Marker
from grader.marking.run import run_checks
from grader.marking.suite import Suite, prepare
from grader.reports.assemble import result_from
from grader.reports.result import Result
from grader.sandbox.accidents import skipped_remark
from grader.sandbox.runner import Runner
from grader.submission import hand_in
from grader.submission.upload import Upload

__all__ = ["Suite", "grade_upload", "pending", "prepare"]


def grade_upload(
    suite: Suite,
    runner: Runner,
    upload: Upload,
    publish: Callable[[Result], object] | None = None,
    draw: bool = False,
) -> Result:
    """Grade one upload, before any policy. `publish` gets provisional results on the way.

    With `draw`, failed checks get their pictures.
    """
    start = monotonic()
    try:
        result = suite.apart(lambda: _grade(suite, runner, upload, publish, draw))
    except UsageError:
        raise
    except Exception:
        result = pending(suite)
        result.traceback = traceback.format_exc()
    result.seconds = round(monotonic() - start, 2)
    return result


def _grade(
    suite: Suite,
    runner: Runner,
    upload: Upload,
    publish: Callable[[Result], object] | None,
    draw: bool,
) -> Result:
    settings, session = suite.assignment.settings, suite.session(runner, upload)
    code = session.code

    def mark(marker: Marker) -> Result:
        judge, skipped = suite.judge(marker), {}
        for _, group in itertools.groupby(marker.checks, lambda check: check.group):
            if publish:
                publish(result_from(settings, marker.checks, judge.verdicts, {}))
            for check in group:
                judge.judge(check)
                if check.visibility == "visible":
                    skipped = dict(session.skipped)
        result = result_from(settings, marker.checks, judge.verdicts, explain(judge, draw=draw))
        result.remarks = [skipped_remark(place, skipped[place], code) for place in skipped]
        return result

    result = run_checks(suite.assignment, suite.marker(session), mark)
    result.remarks += hand_in.remarks(suite.unexpected(upload), code, settings, session.count_pages)
    missing = [*code.problems, *hand_in.missing(upload, settings)]
    result.files, result.missing, result.is_finished = code.chosen, missing, True
    session.close()
    return result


def pending(suite: Suite) -> Result:
    """Every check, and no verdict yet."""
    return result_from(suite.assignment.settings, suite.checks, {}, {})
