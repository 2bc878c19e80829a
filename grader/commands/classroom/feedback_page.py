"""One student's page. It gets nothing that depends on a hidden check or on another student."""

from grader.assignment.settings import VISIBILITIES, Settings, Visibility
from grader.commands.classroom.output import Record
from grader.commands.classroom.pages import render
from grader.commands.classroom.rows import Row


def feedback_page(row: Row, record: Record, settings: Settings, reveal: Visibility) -> bytes:
    """`reveal` is the last of the visibilities that students may see by now."""
    allowed = VISIBILITIES[: VISIBILITIES.index(reveal) + 1]
    tests = record.results["tests"] if record.results else []
    shown = [test for test in tests if test["visibility"] in allowed]
    withheld = len(tests) - len(shown)
    return render(
        "feedback.html",
        title=settings.title,
        name=row.name,
        tests=shown,
        withheld=withheld,
        score=None if withheld else row.score,
        possible=settings.regular_points * settings.scale,
        has_policy=bool(settings.late or settings.attempts),
        # With checks withheld, even a fault of ours could tell something about them.
        is_ungraded=row.score is None and not withheld,
    )
