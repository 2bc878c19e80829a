"""Finds a student's faulty line by mending it: tries small edits until the checks pass."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from grader.checks.compare import reshaped
from grader.checks.trial import Form, Trial
from grader.errors import Blocked, Raised
from grader.feedback import recognise
from grader.feedback.bench import STEPS_OF_A_RUN, Abandoned, Bench, Case, EditId, Exercise

SECONDS_FOR_A_SUBMISSION = 13  # of CPU time: a last resort, since the steps are counted
STEPS_OF_AN_ATTEMPT = 50_000  # or more, if the code needs more as it is
MOST_LAYOUTS = 3
MOST_IN_OTHER_LAYOUTS = 120  # edits
MOST_FIRST_EDITS = 30  # that a second edit is tried on
FEW_RIVALS, MOST_RIVALS = 3, 8
RUNS_FOR_RIVALS = 200  # after the first repair, which is lost if the whole budget goes on them
MOST_LONG_SHOTS = 4  # of each kind


class Offer(NamedTuple):
    edit: EditId
    is_plain: bool
    cell: int
    line: int
    name: str  # the same for the same edit, whatever was kept before it


class Probe(NamedTuple):
    """One failing run, which is enough to reject nearly every edit."""

    case: Case
    trial: Trial
    readings: list[np.ndarray]  # what is expected there, on each accepted reading


class Lead(NamedTuple):
    """An edit that changed the failure without ending it."""

    distance: float
    offer: Offer


class Search:
    """`exercises` are the task's visible checks, a failing one first. No edit may touch the
    definitions named `spared`, or break those of the `bystanders` that have passed."""

    def __init__(
        self,
        bench: Bench,
        exercises: list[Exercise],
        bystanders: list[Exercise],
        spared: list[str],
        most_steps: int,
        is_endless: bool,
    ) -> None:
        self.bench, self.exercises, self.bystanders = bench, exercises, bystanders
        self.spared, self.is_endless = spared, is_endless
        self.last_step = max(bench.steps_left - most_steps, 0)
        self.steps = STEPS_OF_AN_ATTEMPT
        self.runs, self.last_run = 0, math.inf
        self.long_shots: Counter[bool] = Counter()  # by whether they gave values
        self.form: Form = {}  # in which the first check passed most lately
        self.leads: dict[str, Lead] = {}  # by the failure that they lead to
        self.useless: set[str] = set()  # the names of edits that break what worked
        self.tricky: list[tuple[Exercise, int]] = []  # inputs that have caught an edit out

    def repair(self) -> list[EditId]:
        """One or two edits that make every check pass, on all inputs. The plainest is taken."""
        probes = self._probes()
        if not probes:
            return []
        offers = self._offers(probes[0])
        if self.exercises[0].check.is_generated:
            first = next(self._repairs(probes, offers, collect_leads=True), None)
            edits = [first.edit] if first else self._two_edits(probes[0])
        else:
            edits = self._credible(probes[0], offers)
        # An edited run can leave something behind, say in a fixture, that ends the failure.
        self.bench.ask(bool, "keep", None)
        unedited = self._attempt(None, probes[0].case) if edits else None
        return [] if unedited and not unedited.failure else edits

    def is_mended_by(self, edits: list[EditId]) -> bool:
        self.bench.ask(bool, "keep", edits[0] if edits[1:] else None)
        return all(self._passes(edits[-1], exercise, {}) for exercise in self.exercises)

    def has_code_behind_its_stub(self) -> bool:
        """Whether the function gives a real answer once its `raise` is taken out."""
        for probe in self._probes()[:1]:
            for offer in self._offers(probe)[:1]:
                for form in probe.case.exercise.forms if "'pass'" in offer.name else []:
                    trial = self._attempt(offer.edit, probe.case._replace(form=form))
                    found = trial and trial.comparison
                    if trial and (not trial.failure or (found and found.actual.any())):
                        return True
        return False

    def _two_edits(self, original: Probe) -> list[EditId]:
        for position, lead in enumerate(self._best_leads()):
            self.bench.ask(bool, "keep", lead.offer.edit)
            trial = self._attempt(None, original.case)
            if trial and trial.failure and original.trial.comparison:
                probes = [original._replace(trial=trial)]
            else:  # the code gets further now, so another form may suit it better
                probes = self._probes(is_edited=True)[:1]
                if not probes and self._holds(None, original.case.form):
                    return [lead.offer.edit]
            seconds = [
                offer
                for probe in probes
                for offer in self._offers(probe)
                if offer.name not in self.useless and (offer.is_plain or position < 2)
            ]
            for offer in self._repairs(probes, seconds) if seconds else ():
                return [lead.offer.edit, offer.edit]
        return []

    def _repairs(
        self, probes: list[Probe], offers: list[Offer], collect_leads: bool = False
    ) -> Iterator[Offer]:
        plain = [offer for offer in offers if offer.is_plain]
        bold = [offer for offer in offers if not offer.is_plain]
        rounds = [
            (probes[0], plain),
            *((probe, plain[:MOST_IN_OTHER_LAYOUTS]) for probe in probes[1:]),
        ]
        # A wrong layout can give values too, so those forms get their turn before bold edits do.
        rounds.insert(
            max(1, sum(_distance(probe.trial) <= 1 for probe in probes)), (probes[0], bold)
        )
        for probe, edits in rounds:
            for offer in edits:
                if self.runs > self.last_run:
                    return
                trial = self._attempt(offer.edit, probe.case)
                if self._is_promising(trial, probe) and self._holds(offer.edit, probe.case.form):
                    yield offer
                elif collect_leads and probe is probes[0]:
                    self._consider(offer, trial, probe)

    def _credible(self, probe: Probe, offers: list[Offer]) -> list[EditId]:
        """Fixed inputs can be passed by luck, so a repair needs some more to be said for it."""
        rivals = []
        for offer in self._repairs([probe], offers):
            rivals.append(offer)
            self.last_run = min(self.last_run, self.runs + RUNS_FOR_RIVALS)
            if len(rivals) > MOST_RIVALS:
                break
        failed = [exercise for exercise in self.bystanders if not exercise.has_passed]
        merits = [
            (sum(self._passes(offer.edit, other, {}) for other in failed), offer.is_plain)
            for offer in rivals
        ]
        best = [offer for offer, merit in zip(rivals, merits, strict=True) if merit == max(merits)]
        if not best:
            return []
        mended_too, is_plain = max(merits)
        is_agreed = all(o.cell == best[0].cell and abs(o.line - best[0].line) <= 1 for o in best)
        is_rare = is_plain and len(rivals) <= FEW_RIVALS
        return [best[0].edit] if is_agreed or is_rare or mended_too else []

    def _holds(self, edit: EditId | None, likely: Form) -> bool:
        if not self._passes(edit, self.exercises[0], likely):
            return False
        others = self.exercises[1:] + [other for other in self.bystanders if other.has_passed]
        return all(self._passes(edit, exercise, self.form) for exercise in others)

    def _passes(self, edit: EditId | None, exercise: Exercise, likely: Form) -> bool:
        """Whether one form passes on every input."""
        positions = [position for tricky, position in self.tricky if tricky is exercise]
        positions = list(dict.fromkeys([*positions, *range(len(exercise.examples))]))
        forms = sorted(exercise.forms, key=lambda form: _differences(form, likely))
        for form in forms:
            for count, position in enumerate(positions):
                trial = self._attempt(edit, Case(exercise, form, position), is_quick=False)
                if not trial or trial.failure:
                    self.tricky[:0] = [(exercise, position)] if count else []
                    break
            else:
                self.form = form if exercise is self.exercises[0] else self.form
                return True
        return False

    def _probes(self, is_edited: bool = False) -> list[Probe]:
        """An input on which the code fails, in the few forms that fail least badly there."""
        for exercise in self.exercises:
            forms = exercise.forms
            for position in range(len(exercise.examples)):
                cases = [Case(exercise, form, position) for form in forms]
                runs = [(case, self._baseline(case, is_edited)) for case in cases]
                if forms := [case.form for case, trial in runs if not trial.failure]:
                    continue
                by_answer: dict[str, Probe] = {}
                for case, trial in sorted(runs, key=lambda run: _distance(run[1])):
                    probe = by_answer.setdefault(_answer(trial), Probe(case, trial, []))
                    probe.readings.extend([trial.comparison.expected] if trial.comparison else [])
                return list(by_answer.values())[:MOST_LAYOUTS]
        return []

    def _offers(self, probe: Probe) -> list[Offer]:
        """Those on the line that raised an exception come first."""
        self._spend()
        self.bench.watch("survey", probe.case, steps=self.steps)
        number, listed = self.bench.ask(
            tuple[int, list[tuple[bool, int, int, str]]], "offer", self.spared
        )
        self.bench.steps_left -= 20 * len(listed)
        offers = [Offer((number, position), *each) for position, each in enumerate(listed)]
        failure = probe.trial.failure
        place = failure.location if isinstance(failure, Raised | Blocked) else None
        raised_at = place and (place.cell or 0, place.line)
        return sorted(offers, key=lambda o: (not o.is_plain, (o.cell, o.line) != raised_at))

    def _baseline(self, case: Case, is_edited: bool) -> Trial:
        self._spend()
        may_run_on = self.is_endless or is_edited
        run = self.bench.watch(
            "attempt", case, None, False, steps=self.steps if may_run_on else STEPS_OF_A_RUN
        )
        if not run or (run.was_stopped and not may_run_on):
            raise Abandoned  # the code is too slow to be tried hundreds of times
        if not may_run_on:
            self.steps = max(self.steps, 2 * run.steps)
        return run.trial

    def _attempt(self, edit: EditId | None, case: Case, is_quick: bool = True) -> Trial | None:
        self._spend()
        steps = self.steps if is_quick else STEPS_OF_A_RUN
        run = self.bench.watch("attempt", case, edit, is_quick, steps=steps)
        return run.trial if run and not run.was_stopped else None

    def _spend(self) -> None:
        self.runs += 1
        is_late = self.runs % 4 == 1 and self.bench.seconds() > SECONDS_FOR_A_SUBMISSION
        if is_late or self.bench.steps_left < self.last_step:
            raise Abandoned

    def _is_promising(self, trial: Trial | None, probe: Probe) -> bool:
        """Whether the edited code passes, or might in another form."""
        if not (trial and trial.failure):
            return bool(trial)
        found = trial.comparison
        if _distance(probe.trial) > 1 and _answer(trial) not in (_answer(probe.trial), *self.leads):
            # The code gave no values before, so there is no telling which form it was written for.
            has_values = _distance(trial) <= 1
            self.long_shots[has_values] += 1
            if self.long_shots[has_values] <= MOST_LONG_SHOTS:
                return True
        if not found:
            return False
        others = [right for right in probe.readings if not np.array_equal(right, found.expected)]
        return any(recognise.agrees(found, right) for right in others)

    def _consider(self, offer: Offer, trial: Trial | None, probe: Probe) -> None:
        if trial and (trial.comparison or _distance(trial) < _distance(probe.trial)):
            if not trial.failure or _answer(trial) != _answer(probe.trial):
                is_in_order = _is_in_order(trial) and not _is_in_order(probe.trial)
                self.leads.setdefault(
                    _answer(trial), Lead(0 if is_in_order else _distance(trial), offer)
                )
        elif probe.trial.comparison:
            self.useless.add(offer.name)

    def _best_leads(self) -> list[Lead]:
        """Bold edits are so many that some always come close by chance, so few of them count."""
        leads = sorted(self.leads.values(), key=lambda lead: lead.distance)
        plain = [lead for lead in leads if lead.offer.is_plain]
        bold = [lead for lead in leads if not lead.offer.is_plain]
        plainest = [lead for lead in self.leads.values() if lead.offer.is_plain]
        # Two slips can cancel in part, so that mending one moves the answer further away.
        in_turn = [lead for pair in zip(plain, plainest, strict=True) for lead in pair]
        return list(dict.fromkeys(in_turn[:6] + bold[:3] + in_turn[6:]))[:MOST_FIRST_EDITS]


def _differences(form: Form, other: Form) -> int:
    return sum(name in other and other[name] is not value for name, value in form.items())


def _answer(trial: Trial) -> str:
    """Equal for two runs that fail alike."""
    if trial.comparison:
        actual = trial.comparison.actual
        return str([f"{value:.9g}" for value in actual.flat[:200]])
    failure = trial.failure
    return f"{failure.kind} {failure.location} {getattr(failure, 'name', '')}" if failure else ""


def _is_in_order(trial: Trial) -> bool:
    """Whether many values rise and fall with the right ones, as when one outer step is wrong."""
    if not (found := trial.comparison) or found.actual.size != found.expected.size:
        return False
    mine, right = (np.unique(a.round(9), return_inverse=True)[1].ravel() for a in found[:2])
    last = right.max(initial=0)
    return bool(last >= 4 and ((mine == right).all() or (mine == last - right).all()))


def _distance(trial: Trial) -> float:
    """Up to 1 for wrong values, below 2 for a wrong shape, and then by how early the run ended."""
    if not trial.failure:
        return 0
    if not trial.comparison:
        return 2 + 1 / (1 + getattr(trial.failure, "line", math.inf))
    expected = trial.comparison.expected
    actual = reshaped(trial.comparison.actual, expected.shape)
    if actual is None:
        return 2 - 1 / (2 + abs(trial.comparison.actual.size - expected.size))
    with np.errstate(all="ignore"):
        errors = abs(actual - expected) / (abs(actual) + abs(expected) + 1e-12)
    return round(float(np.mean(np.nan_to_num(errors, nan=1.0))), 6) if errors.size else 0.0
