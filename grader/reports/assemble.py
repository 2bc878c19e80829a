"""From verdicts and their feedback to the one result that every report is written from."""

from collections import Counter
from collections.abc import Mapping

from grader.assignment.settings import Settings
from grader.feedback.explain import LEFTOVER, Feedback
from grader.marking.check import Check
from grader.marking.judge import Verdict
from grader.reports.result import Entry, Ranking, Result, Status


def result_from(
    settings: Settings,
    checks: list[Check],
    verdicts: Mapping[Check, Verdict],
    feedback: Mapping[str, Feedback],
    scale: float | None = None,
) -> Result:
    """A check without a verdict is pending. A kit has only some checks, so it gives the `scale`."""
    tasks = list(settings.tasks)
    scored = [check for check in checks if not check.leaderboard]
    scored.sort(key=lambda check: tasks.index(check.task) if check.task else len(tasks))
    scale = scale or scale_of(settings, checks)
    counts: Counter[str | None] = Counter()
    entries, total = [], 0.0
    for check in scored:
        counts[check.task] += 1
        number = f"{tasks.index(check.task) + 1}.{counts[check.task]:02}" if check.task else None
        # Rounding the running total, not each part, makes the parts add up.
        before, total = total, total + check.points * scale
        worth = round(round(total, 6) - round(before, 6), 6)
        is_extra = _is_extra(settings, check)
        entry = Entry(
            name=check.title + (" (extra credit)" if is_extra else ""),
            number=check.number or number,
            task=check.task or check.title,
            tags=check.tags,
            visibility=check.visibility,
            worth=worth,
            extra_credit=is_extra,
            **vars(feedback.get(check.id) or Feedback()),
        )
        if verdict := verdicts.get(check):
            is_full = verdict.points == check.points
            entry.score = worth if is_full else round(verdict.points * scale, 6)
            entry.status = "failed" if entry.mistake == LEFTOVER else _status(verdict)
            entry.cause = verdict.failure.kind if verdict.failure else ""
        entries.append(entry)
    leaderboard = [
        Ranking(check.leaderboard[0], verdicts[check].trial.ranking, check.leaderboard[1])
        for check in checks
        if check.leaderboard and check in verdicts
    ]
    return Result(entries=entries, leaderboard=leaderboard)


def scale_of(settings: Settings, checks: list[Check]) -> float:
    regular = sum(check.points for check in checks if not _is_extra(settings, check))
    return settings.total_points / regular if settings.total_points and regular else 1


def _is_extra(settings: Settings, check: Check) -> bool:
    return bool(check.task and settings.tasks[check.task].extra_credit)


def _status(verdict: Verdict) -> Status:
    if verdict.passed:
        return "passed"
    kind = verdict.failure.kind if verdict.failure else ""
    if kind == "unrecorded" or verdict.check.skip_reason:
        return "skipped"
    return "unwritten" if kind == "unwritten" else "failed"
