"""Runs a failed check some more, to name the mistake and to find a small input that shows it.

It uses only examples that decide no marks, so whatever student code says here may be shown.
"""

import hashlib
from dataclasses import dataclass, field

import numpy as np

from grader.checks.compare import Mismatch, within
from grader.checks.trial import Example, Form, Trial
from grader.errors import Blocked, Stopped
from grader.feedback import recognise
from grader.feedback.bench import Abandoned, Bench
from grader.feedback.recognise import Diagnosis
from grader.marking.judge import Verdict
from grader.marking.library import size

SECONDS = 3  # of CPU time, for each question
SECONDS_FOR_A_SUBMISSION = 17
LEAST_RUNS = 3  # to find something to show, whatever the time


@dataclass
class Findings:
    shown: Trial | None  # a failed run, all of which the student may see
    diagnosis: Diagnosis | None = None
    readings: list[np.ndarray] = field(default_factory=list)  # what else would be right there
    snippet: str = ""
    picture: bytes = b""
    answers: str = ""


class Investigation:
    """Fills in `found` as it goes, so that what it has learnt outlasts being abandoned."""

    def __init__(self, verdict: Verdict, bench: Bench, found: Findings) -> None:
        self.verdict, self.bench, self.found = verdict, bench, found
        self.check, self.library = verdict.check, bench.marker.library
        self.end, self.runs_owed = 0.0, 0

    def diagnose(self) -> Form:
        """Name the mistake, and give the form in which it was revealed."""
        self._allow(0)
        try:
            self.found.diagnosis, form = self._diagnosis()
        except Abandoned:
            return self.verdict.trial.form
        return form

    def choose_what_to_show(self, form: Form, is_form_known: bool) -> None:
        """Find a run that fails as the graded one did, on an input as small and round as can be."""
        self._allow(LEAST_RUNS)
        graded = next((r[-1] for r in self.verdict.runs if r[-1].form == form), self.verdict.trial)
        assert graded.failure
        examples = self.library.small(self.check) + sorted(self.library.spare(self.check), key=size)
        if not self.check.inputs:
            examples *= 2  # some code fails only on what an earlier call has left behind
        for example in examples[:2] if self.check.is_speed else examples:
            trial = self._run(form, example, may_block=True)
            if not trial.failure:
                continue
            readings = [trial] if is_form_known else self._readings(trial)
            if not readings:
                continue
            is_alike = recognise.is_alike(trial.failure, graded.failure)
            if is_alike or not self.found.shown:
                self.found.shown, *others = readings
                self.found.readings = [t.comparison.expected for t in others if t.comparison]
            if is_alike:
                self.found.answers = self.found.answers or _digest([trial])
                return

    def _diagnosis(self) -> tuple[Diagnosis | None, Form]:
        best, known = self.verdict.trial, self.library.mistakes(self.check)
        assert best.failure
        sampled: list[tuple[Form, list[Trial]]] = []
        for form in self._distinct_forms():
            trials = [self._run(form, each) for each in self.library.samples(self.check)]
            self.found.answers = self.found.answers or _digest(trials)
            sampled.append((form, trials))
            if found := recognise.known_mistake(_comparisons(trials), known):
                return found, form
        if found := recognise.from_failure(best.failure, known):
            return found, best.form
        for form, trials in sampled:
            if found := recognise.general_mistake(_comparisons(trials)):
                return found, form
        return self._ignored_input(sampled[0][1]), best.form

    def _distinct_forms(self) -> list[Form]:
        """The best form, and each other one that gave or expected other values."""
        forms: dict[object, Form] = {}
        for run in self.verdict.runs:
            found = run[-1].comparison
            if found or run is self.verdict.runs[0]:
                values = found and (found.actual.round(9).tobytes(), found.expected.tobytes())
                forms.setdefault((len(run), values), run[-1].form)
        return list(forms.values())

    def _readings(self, trial: Trial) -> list[Trial]:
        """The trial on each reading that expects something else, the student's likeliest first.

        That is the one with the fewest wrong entries. If it has none, the input shows nothing.
        """
        if not isinstance(trial.failure, Mismatch):
            return [trial]
        shown, found = trial.failure.comparison, [trial]
        for form in (form for form in self._distinct_forms() if form is not trial.form):
            other = self._run(form, trial.example)
            if other.comparison and recognise.agrees(other.comparison, shown.actual):
                if not other.failure:
                    return []
                right = other.comparison._replace(actual=other.comparison.expected)
                seen = [each.comparison.expected for each in found if each.comparison]
                if not any(recognise.agrees(right, expected) for expected in seen):
                    found.append(other)
        return sorted(found, key=_wrong_entries)

    def _ignored_input(self, trials: list[Trial]) -> Diagnosis | None:
        """An input whose change moves the right answer, but never the student's."""
        samples = _comparisons(trials).values()
        if all(np.isin(sample.expected, (-1, 0, 1)).all() for sample in samples):
            return None  # labels can stay the same by chance
        ignored = []
        for name, variations in self.library.variations(self.check).items():
            evidence = 0
            for position, example in variations:
                before = trials[position].comparison
                after = before and self._run(trials[position].form, example).comparison
                if not (before and after and np.array_equal(before.actual, after.actual)):
                    break
                moved = before._replace(actual=before.expected)
                evidence += not recognise.agrees(moved, after.expected)
            else:
                ignored += [name] if evidence >= recognise.ENOUGH else []
        hint = f"Your result stays the same when {' or '.join(ignored)} changes, but it should not."
        return Diagnosis("parameter-ignored", hint) if ignored else None

    def _allow(self, least_runs: int) -> None:
        self.end = min(self.bench.seconds() + SECONDS, SECONDS_FOR_A_SUBMISSION)
        self.runs_owed = least_runs

    def _run(self, form: Form, example: Example, may_block: bool = False) -> Trial:
        self.runs_owed -= 1
        if self.runs_owed < 0 and self.bench.seconds() > self.end:
            raise Abandoned
        trial = self.bench.run(self.check, form, example)
        if isinstance(trial.failure, Stopped if may_block else Stopped | Blocked):
            raise Abandoned
        return trial


def _comparisons(trials: list[Trial]) -> recognise.Samples:
    return {at: trial.comparison for at, trial in enumerate(trials) if trial.comparison}


def _wrong_entries(trial: Trial) -> float:
    if not isinstance(trial.failure, Mismatch):
        return np.inf
    return int(np.sum(~within(*trial.failure.comparison)))


def _digest(trials: list[Trial]) -> str:
    """Equal for two students whose answers on these inputs are the same, and otherwise not."""
    answers = [
        [f"{value + 0:.4g}" for value in sample.actual.round(6).flat]
        for sample in _comparisons(trials).values()
    ]
    return hashlib.sha256(str(answers).encode()).hexdigest()[:16] if answers else ""
