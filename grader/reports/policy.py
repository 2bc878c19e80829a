"""Late penalties and daily limits. Where the metadata is missing or odd, the student wins."""

import json
import math
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from grader.assignment.settings import Late, Settings
from grader.errors import UsageError
from grader.reports.gradescope import Results

DAY = timedelta(days=1)
HOUR = timedelta(hours=1)
UNREADABLE = "The metadata is not JSON, so no late penalty or daily limit was applied."


def days_late(submitted: datetime, due: datetime, late: Late) -> int:
    """The days begun after the due date. A day on which the clocks went back is still one day."""
    # Within one time zone Python subtracts clock readings, so the offsets are taken apart here.
    on_the_clock = submitted.replace(tzinfo=None) - due.replace(tzinfo=None)
    clocks_back = (due.utcoffset() or timedelta()) - (submitted.utcoffset() or timedelta())
    elapsed = on_the_clock + clocks_back
    if elapsed.total_seconds() <= 60 * late.grace_minutes:
        return 0
    # Offsets that differ by more than an hour are two time zones, not a change of the clocks.
    counted = min(elapsed, on_the_clock) if clocks_back <= HOUR else elapsed
    return max(1, math.ceil(counted / DAY))


def penalty_percent(days: int, late: Late) -> float:
    return min(days * late.percent_per_day, late.max_percent, 100)


class Policy:
    def __init__(self, settings: Settings, metadata_file: Path | None) -> None:
        self.settings = settings
        try:
            content = metadata_file.read_bytes() if metadata_file else b"{}"
        except OSError as error:
            raise UsageError(f"{metadata_file} cannot be read: {error.strerror}.") from None
        self.is_unreadable = False
        try:
            metadata = json.loads(content) if settings.late or settings.attempts else None
        except ValueError:
            metadata, self.is_unreadable = None, True
        self.metadata = metadata
        self.now = parse_time(_get(metadata, "created_at"))  # not the clock: regrades come later
        dated = [
            (time, entry)
            for entry in _list(metadata, "previous_submissions")
            if (time := parse_time(_get(entry, "submission_time"))) and self.now and time < self.now
        ]
        self.previous: list[tuple[datetime, Any]] = sorted(dated, key=lambda pair: pair[0])
        self.uncounted = self._read_ledger()

    def refusal(self, blank: Results) -> Results | None:
        """The previous grade, if today's attempts are used up. `blank` lists every check."""
        limit = self.settings.attempts
        if not (limit and self.now):
            return None
        counted: list[tuple[datetime, Any]] = []
        for time, entry in self.previous:
            # Also worked out afresh, in case a failed run has dropped the ledger.
            if time not in self.uncounted and len(_within_a_day(counted, time)) < limit.per_day:
                counted.append((time, entry))
        recent = _within_a_day(counted, self.now)
        score = finite_number(_get(counted[-1][1], "score")) if counted else None
        if len(recent) < limit.per_day or score is None:
            return None
        again = (recent[-limit.per_day] + DAY + timedelta(seconds=59)).astimezone(self.now.tzinfo)
        latest = _get(self.previous[-1][1], "results")
        trusted = not _get(latest, "extra_data", "incomplete") and _get(latest, "score") == score
        tests = _list(latest, "tests") if trusted else []
        output = (
            f"This submission was not graded: the limit is {limit.per_day} in 24 hours. Your "
            f"previous score stands. You may try again from {again:%Y-%m-%d %H:%M} ({again:UTC%z})."
        )
        # The kept score already includes any late penalty, so none is applied to it.
        results = {**blank, "score": score, "output": output, "tests": tests or blank["tests"]}
        return self.with_ledger({**results, "extra_data": {"refused": True}})

    def apply(self, results: Results) -> Results:
        if self.is_unreadable:
            return {**results, "output": f"{results['output']}\n{UNREADABLE}"}
        days = self._days_late()
        if days and self.settings.late and not results["extra_data"].get("incomplete"):
            percent = penalty_percent(days, self.settings.late)
            # A percentage, not points: points would give away the hidden checks' total.
            line = f"Late by {days} day{'s' * (days > 1)}: {percent:g}% of the score is taken off."
            results = {
                **results,
                "score": round(results["score"] * (1 - percent / 100), 6),
                "output": f"{results['output']}\n{line}",
                "extra_data": {**results["extra_data"], "score_before_policy": results["score"]},
            }
        return self.with_ledger(results)

    def with_ledger(self, results: Results) -> Results:
        """Gradescope passes on only the latest results, so each carries the uncounted times."""
        if not (self.settings.attempts and self.now):
            return results
        extra = results["extra_data"]
        own = {self.now} if _uses_no_attempt(extra) else set()
        ledger = [time.isoformat() for time in sorted(self.uncounted | own)[-500:]]
        return {**results, "extra_data": {**extra, "uncounted": ledger}}

    def _read_ledger(self) -> set[datetime]:
        listed = set()
        for time, entry in self.previous:
            extra = _get(entry, "results", "extra_data")
            listed |= {parse_time(text) for text in _list(extra, "uncounted")}
            if _get(entry, "autograder_error") or _uses_no_attempt(extra):
                listed.add(time)
        # Gradescope may write one moment with and without its fractions of a second.
        seconds = {time.replace(microsecond=0) for time in listed if time}
        return {time for time, _ in self.previous if time.replace(microsecond=0) in seconds}

    def _days_late(self) -> int:
        holders = [self.metadata, *_list(self.metadata, "users")]  # a user's date is an extension
        dates = [parse_time(_get(holder, "assignment", "due_date")) for holder in holders]
        due = max(filter(None, dates), default=None)
        if not (self.settings.late and self.now and due):
            return 0
        return days_late(self.now, due, self.settings.late)


def parse_time(text: Any) -> datetime | None:
    if not isinstance(text, str):
        return None
    from dateutil.parser import isoparse  # Python 3.10's own parser rejects a final Z

    try:
        time = isoparse(text)
    except (ValueError, OverflowError):
        return None
    return time if time.tzinfo else None


def finite_number(value: Any) -> float | None:
    try:
        number = float(value)
    except (TypeError, ValueError):
        return None
    return number if math.isfinite(number) else None


def _within_a_day(counted: list[tuple[datetime, Any]], moment: datetime) -> list[datetime]:
    return [time for time, _ in counted if moment - time < DAY]


def _uses_no_attempt(extra_data: Any) -> bool:
    return bool(_get(extra_data, "incomplete") or _get(extra_data, "refused"))


def _get(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _list(data: Any, key: str) -> list[Any]:
    value = _get(data, key)
    return value if isinstance(value, list) else []
