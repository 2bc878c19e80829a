"""What the class as a whole got right and wrong, counted by student."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import TypeVar

from msgspec.structs import replace

from grader.commands.classroom.concerns import is_unnamed
from grader.commands.classroom.listings import place_to_read
from grader.commands.classroom.output import Record
from grader.commands.classroom.rows import Row
from grader.errors import Location
from grader.reports.causes import causes, words_for
from grader.reports.result import Entry

# These say that work is absent or was not tried, which is no mistake.
NOT_MISTAKES = {"missing", "unwritten", "waiting", "skipped", "after-values"}

Key = TypeVar("Key")


@dataclass
class TaskTally:
    worth: float
    extra_credit: bool
    total: float = 0
    full_marks: int = 0
    not_written: int = 0
    passes: Counter[tuple[str, str]] = field(default_factory=Counter)  # by check and visibility


@dataclass(eq=False)
class Group:
    """Students who went wrong in one way."""

    example: Entry
    members: dict[Row, Location | None] = field(default_factory=dict)
    tasks: dict[str, None] = field(default_factory=dict)
    wordings: Counter[str] = field(default_factory=Counter)

    @property
    def words(self) -> str:
        return self.wordings.most_common(1)[0][0]

    def add(self, row: Row, entry: Entry, location: Location | None) -> None:
        self.members.setdefault(row, location)
        self.tasks[entry.task] = None
        self.wordings[words_for(entry)] += 1


class Tallies:
    def __init__(self) -> None:
        self.tasks: dict[str, TaskTally] = {}
        self._mistakes: dict[str, Group] = {}  # by label, or else by hint
        self._answers: dict[tuple[str, ...], Group] = {}  # by task and digests

    @property
    def mistakes(self) -> list[Group]:
        """An error that has no name is a mistake of the class only if several students make it."""
        groups = [*self._mistakes.values(), *self._answers.values()]
        return _largest_first([g for g in groups if g.example.mistake or len(g.members) > 1])

    @property
    def same_answers(self) -> list[Group]:
        return _largest_first([group for group in self._answers.values() if len(group.members) > 1])

    def add(self, row: Row, record: Record) -> None:
        result, by_task = record.result, defaultdict(list)
        for entry in result.entries:
            by_task[entry.task].append(entry)
        for name, task in result.tasks.items():
            tally = self.tasks.setdefault(name, TaskTally(task.worth, task.extra_credit))
            own = by_task[name]
            tally.total += task.score
            tally.full_marks += all(entry.status in ("passed", "skipped") for entry in own)
            tally.not_written += all(map(_is_absent, own))
            for check, passed in _passes(own).items():
                tally.passes[check] += passed
        for entry in (cause.entry for cause in causes(result.entries)):
            own, place = by_task[entry.task], place_to_read(entry, record.listings)
            if is_unnamed(entry):
                answers = [other.answers for other in own]
                if any(answers) and not any(other.mistake for other in own):
                    _group(self._answers, (entry.task, *answers), entry).add(row, entry, place)
            elif entry.cause not in NOT_MISTAKES and (entry.mistake or entry.hint):
                key = entry.mistake or words_for(entry)
                _group(self._mistakes, key, entry).add(row, entry, place)


def _is_absent(entry: Entry) -> bool:
    return entry.status == "unwritten" or entry.cause == "missing"


def _passes(entries: list[Entry]) -> dict[tuple[str, str], bool]:
    """Checks that share a name count as one."""
    passes: dict[tuple[str, str], bool] = {}
    for entry in entries:
        check = (entry.name, entry.visibility)
        passes[check] = passes.get(check, True) and entry.status == "passed"
    return passes


def _group(groups: dict[Key, Group], key: Key, example: Entry) -> Group:
    return groups.setdefault(key, Group(replace(example, picture=b"")))


def _largest_first(groups: list[Group]) -> list[Group]:
    """Extra credit comes last, and among equals a mistake that has a name comes first."""
    return sorted(
        groups, key=lambda g: (g.example.extra_credit, -len(g.members), not g.example.mistake)
    )
