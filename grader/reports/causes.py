"""What to fix first: each cause of lost points once, with the failures that follow from it."""

from collections.abc import Iterable
from typing import NamedTuple

from grader.errors import Location
from grader.reports.result import Entry

LONGEST_SUMMARY = 200  # characters, for students
LONGEST_WORDS = 240  # for staff


class Cause(NamedTuple):
    entry: Entry  # its output explains the cause
    followers: list[Entry]  # they fail for the same reason

    @property
    def heading(self) -> str:
        """For example: "sigmoid (3 points)"."""
        return f"{self.entry.task} ({_points([self.entry, *self.followers])})"

    @property
    def summary(self) -> str:
        """The cause in a sentence or two, after its place if that is known."""
        entry = self.entry
        text = words_for(entry, LONGEST_SUMMARY)
        return f"{place(entry.location)}: {text}" if entry.location else text

    @property
    def folded(self) -> str:
        """A sentence that stands for the followers, if there are any."""
        if not self.followers:
            return ""
        count = len(self.followers)
        checks = "One more check fails" if count == 1 else f"{count} more checks fail"
        tasks = ", ".join(dict.fromkeys(entry.task for entry in self.followers))
        return f"{checks}, most likely for the same reason ({tasks})."


def causes(entries: Iterable[Entry]) -> list[Cause]:
    """In the assignment's order, with extra credit last. Unwritten tasks are not causes.

    Nothing is read but `entries`, so pass only those that the reader may see.
    """
    failed = [entry for entry in entries if entry.status == "failed"]
    found = [Cause(entry, []) for entry in failed if not entry.repeats]
    for entry in failed:
        if entry.repeats:
            # An entry can follow one that is itself a follower.
            leader = next((e for e in failed if e.repeats and e.name == entry.follows), entry)
            if cause := _cause_of(leader, found):
                cause.followers.append(entry)
            else:
                found.append(Cause(entry, []))
    order = [id(entry) for entry in failed]
    return sorted(found, key=lambda cause: (cause.entry.extra_credit, order.index(id(cause.entry))))


def what_to_fix(entries: Iterable[Entry]) -> str:
    """The plain text that a report opens with. It is empty if none of `entries` lost points."""
    entries = list(entries)
    sections = []
    for title, is_extra in (("What to fix first:", False), ("For extra credit:", True)):
        items = [
            f"{cause.heading}. {cause.summary}"
            for cause in causes(entries)
            if cause.entry.extra_credit == is_extra
        ]
        unwritten = [e for e in entries if e.status == "unwritten" and e.extra_credit == is_extra]
        if unwritten:
            tasks = ", ".join(dict.fromkeys(entry.task for entry in unwritten))
            items.append(f"Not written yet ({_points(unwritten)}): {tasks}.")
        if items:
            numbered = [f"{number}. {item}" for number, item in enumerate(items, start=1)]
            sections.append("\n".join([title, *numbered]))
    return "\n\n".join(sections)


def words_for(entry: Entry, limit: int = LONGEST_WORDS) -> str:
    """The cause of a failure, in a sentence or two."""
    text = " ".join(entry.hint.split()) or f'It fails "{entry.name}".'
    return text if len(text) <= limit else f"{text[:limit]}..."


def place(location: Location) -> str:
    cell = "" if location.cell is None else f"cell {location.cell}, "
    return f"{location.file}, {cell}line {location.line}"


def _cause_of(follower: Entry, found: list[Cause]) -> Cause | None:
    named = [c for c in found if follower.follows and c.entry.name.startswith(follower.follows)]
    same_place = [c for c in found if follower.location and c.entry.location == follower.location]
    same_task = [cause for cause in found if cause.entry.task == follower.task]
    return next(iter(named + same_place + same_task), None)


def _points(entries: list[Entry]) -> str:
    points = round(sum(entry.worth - entry.score for entry in entries), 2)
    return "1 point" if points == 1 else f"{points:g} points"
