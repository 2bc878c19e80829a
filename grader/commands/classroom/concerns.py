"""Why a person should look at a student's work."""

from typing import NamedTuple

from grader.commands.classroom.listings import place_to_read
from grader.commands.classroom.output import Record
from grader.commands.classroom.rows import Row
from grader.errors import Location
from grader.reports.causes import causes, words_for
from grader.reports.result import Entry

# The most urgent first.
KINDS = [
    "no score",
    "late",
    "no code",
    "hangs",
    "crashes",
    "does not import",
    "forbidden call",
    "missing file",
    "zero",
    "other submission",
    "unexplained",
]
KIND_OF_CAUSE = {
    "timeout": "hangs",
    "crashed": "crashes",
    "memory": "crashes",
    "import": "does not import",
    "forbidden": "forbidden call",
}
WRONG_ANSWERS = {"values", "shape", "type", "not-finite", "assertion", "constant"}


class Concern(NamedTuple):
    kind: str
    words: str
    entry: Entry | None = None  # the failed check, if one is the cause
    location: Location | None = None  # where to start reading


def concerns_of(row: Row, record: Record, limits_attempts: bool) -> list[Concern]:
    """At most one of each kind for each place in the code. An overridden grade has been seen."""
    if row.marks.total is not None:
        return []
    if row.score is None:
        return [Concern("no score", " ".join(row.notes))]
    if row.status == "no code":
        return [Concern("no code", " ".join(row.notes))]
    result = record.result
    found = [
        concern._replace(location=place_to_read(cause.entry, record.listings))
        for cause in causes(result.entries)
        if cause.entry.task not in row.marks.tasks and (concern := _of_failure(cause.entry))
    ]
    if row.lateness.is_undecided:
        found.append(Concern("late", "It is marked late, but not by how much. Set days_late."))
    if result.missing:
        found.append(Concern("missing file", f"Not handed in: {', '.join(result.missing)}."))
    if row.score == 0 and not row.marks.tasks:
        found.append(Concern("zero", "It earns no points."))
    if row.has_better_submission:
        found.append(Concern("other submission", "One that does not count scores higher."))
    beats_gradescope = row.differs and (row.final or 0) > (row.submission.gradescope_score or 0)
    if limits_attempts and beats_gradescope:
        words = "Gradescope's score is lower, perhaps because this attempt was past the limit."
        found.append(Concern("other submission", words))
    distinct: dict[object, Concern] = {}
    for concern in found:
        place = concern.entry.location if concern.entry else None
        distinct.setdefault((concern.kind, place or concern.words), concern)
    return sorted(distinct.values(), key=lambda concern: KINDS.index(concern.kind))


def is_unnamed(entry: Entry) -> bool:
    return entry.cause in WRONG_ANSWERS and not entry.mistake


def _of_failure(entry: Entry) -> Concern | None:
    if entry.cause in KIND_OF_CAUSE:
        return Concern(KIND_OF_CAUSE[entry.cause], words_for(entry), entry)
    if is_unnamed(entry) and not entry.edit and not entry.location:
        return Concern("unexplained", f'It fails "{entry.name}", and no cause was found.', entry)
    return None
