"""Sets up the search for one verdict's faulty line, and words what it finds."""

import contextlib
import re
from collections.abc import Iterator
from typing import NamedTuple

from grader.checks.trial import Form
from grader.errors import Blocked, Location, Raised
from grader.feedback.bench import Abandoned, Bench, Case, EditId, Exercise
from grader.feedback.repair import Search
from grader.marking.judge import Judge, Verdict
from grader.sandbox import accidents
from grader.submission.choose import Code
from grader.worker.slips import Slip

Place = tuple[tuple[str, int, int | None], str]  # a location, and a fragment of its line

STEPS_FOR_A_TASK = 1_600_000
STEPS_FOR_AN_ENDLESS_LOOP = 400_000
MOST_BYSTANDERS = 40
MOST_OTHER_EXAMPLES = 6
MOST_LINES = 8


class Spot(NamedTuple):
    """Where one slip was made: on one line, or on several alike."""

    slip: Slip
    locations: list[Location]
    fragment: str  # of the first line


class Repair(NamedTuple):
    spots: list[Spot]
    mended: str  # the lines as they become, for staff
    form: Form  # the one in which the mended code passes
    edits: list[EditId]
    generation: int | None  # for which the edits are valid

    @property
    def location(self) -> Location:
        return self.spots[0].locations[0]

    @property
    def hint(self) -> str:
        spot = self.spots[0]
        return (f"Look at `{spot.fragment}`. " if spot.fragment else "") + spot.slip.value

    def words(self, code: Code) -> str:
        paragraphs = []
        for position, spot in enumerate(self.spots):
            first, *others = spot.locations
            where = f"Cell {first.cell}, line {first.line}" if first.cell else f"Line {first.line}"
            verb = "has a second slip" if position else "is where it goes wrong"
            look = f": look at `{spot.fragment}`" if spot.fragment else ""
            again = " The same slip is made on each line below." if others else ""
            frames = [accidents.Frame(location) for location in spot.locations]
            quoted = accidents.quote(frames, code)
            paragraphs.append(f"{where} {verb}{look}. {spot.slip.value}{again}{quoted}")
        return "\n".join(paragraphs)


class Locator:
    def __init__(self, judge: Judge, bench: Bench) -> None:
        self.judge, self.bench, self.code = judge, bench, judge.session.code
        self.visible = [
            verdict
            for check, verdict in judge.verdicts.items()
            if check.visibility == "visible" and check.item
            if not (check.is_speed or check.skip_reason or check.leaderboard or check.hide_errors)
        ]

    def repair(self, verdict: Verdict) -> Repair | None:
        with self._searching(verdict) as search:
            if search and (edits := search.repair()):
                return self._described(edits, search.form)
        return None

    def is_mended_by(self, verdict: Verdict, repair: Repair) -> bool:
        with self._searching(verdict) as search:
            is_valid = repair.generation == self.bench.generation
            return bool(search and is_valid and search.is_mended_by(repair.edits))
        return False

    def is_written_after_all(self, verdict: Verdict) -> bool:
        """Whether the template's `raise NotImplementedError` was left in working code."""
        place = verdict.failure and verdict.failure.location
        if not (place and _has_code_beside(place, self.code)):
            return False
        with self._searching(verdict) as search:
            return bool(search and search.has_code_behind_its_stub())
        return False

    def tasks_that_run(self, verdict: Verdict, tasks: list[str]) -> list[str]:
        """Those of these tasks whose code the check reaches. In doubt, all of them."""
        with self._searching(verdict) as search:
            if search:
                self.bench.watch("survey", Case(search.exercises[0], verdict.trial.form, 0))
                reached = self.bench.ask(list[str], "reached", list(map(self._defined_as, tasks)))
                return [task for task in tasks if self._defined_as(task) in reached]
        return tasks

    @contextlib.contextmanager
    def _searching(self, verdict: Verdict) -> Iterator[Search | None]:
        """Gives no search for a check that may not be used."""
        session, search = self.judge.session, None
        usual = session.call_seconds, self.bench.marker.may_shrink
        if any(each is verdict for each in self.visible) and not session.debugging:
            self.bench.open(verdict.conditions)
            search = self._search(verdict)
        session.call_seconds, self.bench.marker.may_shrink = min(session.call_seconds, 3), False
        try:
            with contextlib.suppress(Abandoned):
                yield search
            with contextlib.suppress(Abandoned):
                self.bench.ask(bool, "keep", None)
        finally:
            session.call_seconds, self.bench.marker.may_shrink = usual

    def _search(self, verdict: Verdict) -> Search:
        check, tasks = verdict.check, self.judge.settings.tasks
        mates = [v for v in self.visible if v.check.group == check.group and v is not verdict]
        others = [v for v in self.visible if v.check.group != check.group]
        # Generated inputs are evidence enough. Fixed ones need all that the other checks can add.
        bystanders = [] if check.is_generated else [v for v in others if v.check.task is None]
        bystanders.sort(key=lambda other: other.check.id.split("::")[0] != check.id.split("::")[0])
        wrong = {other.check.task for other in others if not other.passed}
        right = [v for v in others if v.check.task and v.check.task not in wrong]
        # A task that passes can still be at fault, by raising here or by changing its arguments.
        has_raised = isinstance(verdict.failure, Raised)
        suspects = {v.check.task for v in right if has_raised or _has_remarks(v)}
        bystanders += [
            v
            for v in right
            if v.check.task in suspects and v.check.is_values
            if v.check.file == check.file and not v.conditions.stand_ins
        ]
        spared = {
            self._defined_as(v.check.task)
            for v in right
            if v.check.task not in suspects and v.check.task
        }
        own = tasks[check.task] if check.task else None
        is_endless = bool(verdict.failure and verdict.failure.kind == "timeout")
        return Search(
            self.bench,
            [self._exercise(each) for each in [verdict, *sorted(mates, key=lambda v: v.passed)]],
            [self._exercise(each) for each in bystanders[:MOST_BYSTANDERS]],
            sorted(spared - {own.method_of, own.name} if own else spared),
            STEPS_FOR_AN_ENDLESS_LOOP if is_endless else self._share(verdict),
            is_endless,
        )

    def _share(self, verdict: Verdict) -> int:
        """Of the steps that are left. Most searches end early, so it is more than an even share."""
        later = self.visible[[id(each) for each in self.visible].index(id(verdict)) :]
        waiting = {v.check.group for v in later if v.failure and not isinstance(v.failure, Blocked)}
        return min(STEPS_FOR_A_TASK, 2 * self.bench.steps_left // (min(len(waiting), 5) + 1))

    def _exercise(self, verdict: Verdict) -> Exercise:
        check, library = verdict.check, self.judge.library
        forms = check.forms(self.judge.tasks[check.group].form)
        examples = library.spare(check)
        if check.is_values:
            examples = examples + library.small(check)[-MOST_OTHER_EXAMPLES:]
        elif verdict.passed:
            examples = examples[:MOST_OTHER_EXAMPLES]
        return Exercise(check, forms, examples, verdict.passed)

    def _defined_as(self, task: str) -> str:
        return self.judge.settings.tasks[task].name

    def _described(self, edits: list[EditId], form: Form) -> Repair | None:
        """The worker is believed only about lines and fragments that are in the student's files."""
        spots = []
        mended: dict[tuple[str, int], str] = {}  # a second edit starts from the first one's text
        for edit in edits:
            name, places, lines = self.bench.ask(
                tuple[str, list[Place], list[tuple[str, int, str]]], "describe", edit
            )
            located = [accidents.located(place, self.code) for place, _ in places]
            locations = [at for at in located if at and accidents.line_at(at, self.code).strip()]
            if name not in Slip.__members__ or not places or len(locations) != len(places):
                return None
            line, fragment = accidents.line_at(locations[0], self.code), places[0][1]
            fragment = fragment if fragment in line and fragment != line.strip() else ""
            spots.append(Spot(Slip[name], list(dict.fromkeys(locations))[:MOST_LINES], fragment))
            mended |= {(file, at): text[:200] for file, at, text in lines[:MOST_LINES]}
        spots.sort(key=lambda spot: (spot.locations[0].cell or 0, spot.locations[0].line))
        final_text = "\n".join(mended[line] for line in sorted(mended))
        return Repair(spots, final_text, form, edits, self.bench.generation)


def _has_remarks(verdict: Verdict) -> bool:
    return any(trial.remarks for run in verdict.runs[:1] for trial in run)


def _has_code_beside(place: Location, code: Code) -> bool:
    """Whether a statement stands above or below this one, in the same block."""

    def nearest(step: int) -> str:
        numbers = range(place.line + step, max(place.line + 20 * step, 0), step)
        lines = (accidents.line_at(place._replace(line=number), code) for number in numbers)
        return next((line for line in lines if re.match(r"\s*[^#\s]", line)), "")

    own, above, below = accidents.line_at(place, code), nearest(-1), nearest(1)
    indentation = own[: len(own) - len(own.lstrip())]
    return below.startswith(indentation) or not above.rstrip().endswith(('"""', "'''", ":"))
