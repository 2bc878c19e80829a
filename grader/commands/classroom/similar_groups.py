"""Lays similar submissions out for reading: in groups, with like files level with each other."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from grader.commands.classroom import similarity
from grader.commands.classroom.output import Listing
from grader.commands.classroom.rows import Row
from grader.commands.classroom.students import Submission
from grader.errors import Location

MAX_COMPARED_CHARACTERS = 60_000  # of one submission's code
MAX_GROUPS = 30
MAX_SIDES = 4  # of a group's submissions, so many are shown
MAX_LINES = 60  # of one file
CONTEXT = 2  # lines around the marked ones


class Line(NamedTuple):
    location: Location
    text: str
    is_marked: bool


class SimilarGroup(NamedTuple):
    authors: list[list[Row]]  # of each submission
    files: dict[str, list[list[Line]]]  # by role: the lines of each submission that is shown


class Comparison:
    def __init__(self, template: list[str]) -> None:
        self.template = template
        self.prints: dict[Submission, similarity.Fingerprints] = {}
        self.authors: dict[Submission, list[Row]] = defaultdict(list)

    def add(self, row: Row, listings: list[Listing]) -> None:
        self.authors[row.submission].append(row)
        if listings and row.submission not in self.prints:
            texts = [listing.text for listing in _compared(listings)]
            self.prints[row.submission] = similarity.fingerprints(texts)

    def groups(self) -> list[similarity.Lead[Submission]]:
        leads = similarity.find_leads(self.prints, similarity.fingerprints(self.template))
        # Whoever is in two teams may well have brought the same code to both.
        leads = [lead for lead in leads if set.isdisjoint(*(set(s.authors) for s in lead.members))]
        return similarity.joined(leads)

    def laid_out(
        self, group: similarity.Lead[Submission], load: Callable[[Submission], list[Listing]]
    ) -> SimilarGroup:
        given = {"".join(line.split()) for text in self.template for line in text.split("\n")}
        sides = [_excerpts(load(one), group.shared, given) for one in group.members[:MAX_SIDES]]
        roles = dict.fromkeys(role for side in sides for role in side)
        files = {role: [side.get(role, []) for side in sides] for role in roles}
        return SimilarGroup([self.authors[one] for one in group.members], files)


def _compared(listings: list[Listing]) -> Iterable[Listing]:
    room = MAX_COMPARED_CHARACTERS
    for listing in listings:
        if room > 0:
            yield listing._replace(text=listing.text[:room])
            room -= len(listing.text)


def _excerpts(listings: list[Listing], shared: set[int], given: set[str]) -> dict[str, list[Line]]:
    """A shared run may reach into a line of the template, which is not marked for that."""
    excerpts: dict[str, list[Line]] = {}
    for listing in _compared(listings):
        lines = dict(enumerate(listing.text.split("\n"), start=1))
        marked = similarity.marked_lines(listing.text, shared)
        marked = {number for number in marked if "".join(lines[number].split()) not in given}
        near = {number + step for number in marked for step in range(-CONTEXT, CONTEXT + 1)}
        for number in sorted(near & lines.keys()):
            location = Location(listing.path, number, listing.cell)
            line = Line(location, lines[number][: similarity.MAX_LINE], number in marked)
            excerpts.setdefault(listing.role, []).append(line)
    return {role: lines[:MAX_LINES] for role, lines in excerpts.items()}
