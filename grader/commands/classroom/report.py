"""The staff's report on the whole class."""

import re
import statistics
from collections import Counter, defaultdict
from typing import Any

from grader.assignment.folders import Assignment
from grader.commands.classroom import similarity
from grader.commands.classroom.output import Output, Record
from grader.commands.classroom.pages import render
from grader.commands.classroom.rows import Row

BINS = 10
MAX_LEADS = 30
HINT = re.compile(r"^Likely mistake: (.*)", re.M)


class Report:
    """Takes the students one by one, and keeps only what the page needs."""

    def __init__(self, assignment: Assignment, output: Output) -> None:
        self.assignment, self.output = assignment, output
        self.compares = similarity.is_installed()
        self.rows: list[Row] = []
        self.passes: Counter[tuple[str, str, str]] = Counter()  # by number, name and visibility
        self.mistakes: dict[tuple[str, str], list[Row]] = defaultdict(list)  # by task and label
        self.hints: dict[tuple[str, str], str] = {}
        self.prints: dict[str, similarity.Fingerprints] = {}  # by submission

    def add(self, row: Row, record: Record) -> None:
        self.rows.append(row)
        if row.score is None or not record.results:
            return
        made = set()
        for test in record.results["tests"]:
            task = test["tags"][0]
            if task in row.tasks:
                check = (test["number"], test["name"], test["visibility"])
                self.passes[check] += test["status"] == "passed"
            if label := test["extra_data"].get("mistake"):
                made.add((task, label))
                if hint := HINT.search(test["output"]):
                    self.hints.setdefault((task, label), hint[1])
        for mistake in sorted(made):
            self.mistakes[mistake].append(row)
        if self.compares and record.sources and row.submission.name not in self.prints:
            self.prints[row.submission.name] = similarity.fingerprints(record.sources.values())

    def page(self, warnings: list[str]) -> bytes:
        settings = self.assignment.settings
        scores = [row.score for row in self.rows if row.score is not None]
        leads = self._leads() if self.compares else []
        return render(
            "report.html",
            title=settings.title,
            warnings=warnings,
            rows=self.rows,
            from_gradescope=any(row.submission.details for row in self.rows),
            scores=scores,
            possible=settings.regular_points * settings.scale,
            mean=statistics.fmean(scores) if scores else None,
            median=statistics.median(scores) if scores else None,
            bins=_bins(scores, settings.full_marks),
            passes=self.passes,
            mistakes=sorted(self.mistakes.items(), key=lambda item: (-len(item[1]), item[0])),
            hints=self.hints,
            compares=self.compares,
            most_holders=similarity.most_holders(len(self.prints)),
            lead_count=len(leads),
            leads=[self._side_by_side(lead) for lead in leads[:MAX_LEADS]],
        )

    def _leads(self) -> list[similarity.Lead]:
        stubs = (stub.decode(errors="replace") for stub in self.assignment.stubs().values())
        leads = similarity.find_leads(self.prints, similarity.fingerprints(stubs))
        # Whoever is in two groups may well have brought the same code to both.
        authors = {row.submission.name: set(row.submission.students) for row in self.rows}
        return [
            lead for lead in leads if set.isdisjoint(*map(authors.__getitem__, lead.submissions))
        ]

    def _side_by_side(self, lead: similarity.Lead) -> list[dict[str, Any]]:
        sides = []
        for name in lead.submissions:
            sources = self.output.load(name).sources
            files = {path: similarity.marked_lines(sources[path], lead.shared) for path in sources}
            sides.append(
                {
                    "rows": [row for row in self.rows if row.submission.name == name],
                    "files": {p: lines for p, lines in files.items() if any(m for _, m in lines)},
                }
            )
        return sides


def _bins(scores: list[float], full_marks: float) -> list[tuple[float, float, int]]:
    """Each bin's two ends and its count. The last one includes full marks."""
    width = full_marks / BINS
    counts = Counter(min(int(round(score / width, 6)), BINS - 1) for score in scores)
    return [(n * width, (n + 1) * width, counts[n]) for n in range(BINS)]
