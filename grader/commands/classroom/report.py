"""The staff's report on the whole class."""

import statistics
from collections import Counter
from typing import NamedTuple

from msgspec.structs import replace

from grader.assignment.folders import Assignment
from grader.commands.classroom import similar_groups, similarity
from grader.commands.classroom.concerns import KINDS, Concern
from grader.commands.classroom.job import Graded
from grader.commands.classroom.listings import cells_of
from grader.commands.classroom.output import Record
from grader.commands.classroom.pages import render
from grader.commands.classroom.rows import Row
from grader.commands.classroom.students import Student
from grader.commands.classroom.tallies import Tallies
from grader.submission.choose import is_code

BINS = 10


class Change(NamedTuple):
    row: Row
    before: float | None


class Report:
    """Takes the students one by one, and keeps only what the page needs."""

    def __init__(self, assignment: Assignment, graded: Graded) -> None:
        self.assignment, self.graded = assignment, graded
        self.rows: dict[Row, list[Concern]] = {}
        self.tallies = Tallies()
        self.comparison = None
        if similarity.is_installed():
            self.comparison = similar_groups.Comparison(_template_code(assignment))

    @property
    def possible(self) -> float:
        return sum(task.worth for task in self.tallies.tasks.values() if not task.extra_credit)

    @property
    def extra_credit(self) -> float:
        return sum(task.worth for task in self.tallies.tasks.values() if task.extra_credit)

    def add(self, row: Row, record: Record, concerns: list[Concern]) -> None:
        # The page shows neither pictures nor outputs, which would fill the memory.
        self.rows[row] = [
            c._replace(entry=c.entry and replace(c.entry, picture=b"", output="")) for c in concerns
        ]
        if row.score is not None:
            self.tallies.add(row, record)
            if self.comparison:
                self.comparison.add(row, record.listings)

    def page(self, absent: list[Student], changes: list[Change], warnings: list[str]) -> bytes:
        scores = [row.score for row in self.rows if row.score is not None]
        needy = [(row, concerns) for row, concerns in self.rows.items() if concerns]
        counts = Counter(kind for _, own in needy for kind in {concern.kind for concern in own})
        same_answers = self.tallies.same_answers
        return render(
            "report.html",
            title=self.assignment.settings.title,
            warnings=warnings,
            rows=self.rows,
            scores=scores,
            possible=self.possible,
            mean=statistics.fmean(scores) if scores else None,
            median=statistics.median(scores) if scores else None,
            bins=_bins(scores, sum(task.worth for task in self.tallies.tasks.values())),
            tasks=self.tallies.tasks,
            mistakes=self.tallies.mistakes,
            needy=sorted(needy, key=lambda pair: KINDS.index(pair[1][0].kind)),
            kinds=[(kind, counts[kind]) for kind in KINDS if counts[kind]],
            absent=absent,
            same_answers=same_answers,
            group_of={
                (row, group.example.task): (number, group)
                for number, group in enumerate(same_answers, start=1)
                for row in group.members
            },
            changes=changes,
            **self._similar(),
        )

    def _similar(self) -> dict[str, object]:
        if not self.comparison:
            return {"similar": None}
        groups = self.comparison.groups()
        shown = [
            self.comparison.laid_out(group, lambda one: self.graded.record(one).listings)
            for group in groups[: similar_groups.MAX_GROUPS]
        ]
        most_holders = similarity.most_holders(len(self.comparison.prints))
        return {"similar": shown, "similar_count": len(groups), "most_holders": most_holders}


def _template_code(assignment: Assignment) -> list[str]:
    helpers = [path.read_bytes() for file, path in assignment.supplied().items() if is_code(file)]
    files = [*assignment.stubs().values(), *helpers]
    return [text for content in files for text in cells_of(content).values()]


def _bins(scores: list[float], full_marks: float) -> list[tuple[float, float, int]]:
    """Each bin's two ends and its count. The last one includes full marks."""
    width = (full_marks or 1) / BINS
    counts = Counter(min(max(0, int(round(score / width, 6))), BINS - 1) for score in scores)
    return [(n * width, (n + 1) * width, counts[n]) for n in range(BINS)]
