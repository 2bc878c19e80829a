"""Runs a failed check some more, to name the mistake and to find a small input that shows it.

It uses only examples that decide no marks, so whatever student code says here may be shown.
"""

import contextlib
from time import monotonic

import numpy as np

from grader.checks.compare import Mismatch
from grader.checks.trial import Example, Form, Trial
from grader.errors import Blocked, Stopped
from grader.feedback import recognise
from grader.feedback.recognise import Diagnosis
from grader.marking.judge import Verdict
from grader.marking.library import size
from grader.marking.plugin import Marker

SECONDS = 6  # for each question


class _Abandoned(Exception):
    """The worker died or the time is up. The verdict stands; only the feedback is plainer."""


class Investigation:
    def __init__(self, verdict: Verdict, marker: Marker) -> None:
        self.verdict, self.marker = verdict, marker
        self.check, self.library = verdict.check, marker.library
        self.end = 0.0

    def diagnose(self) -> tuple[Diagnosis | None, Trial]:
        """The mistake, and the graded trial in whose form it was revealed."""
        self.end = monotonic() + SECONDS
        runs, best = self.verdict.runs, self.verdict.trial
        known = self.library.mistakes(self.check)
        assert best.failure
        sampled: list[tuple[Trial, list[Trial]]] = []
        try:
            for trial in [run[-1] for run in runs if run[-1].comparison or run is runs[0]]:
                trials = [self._run(trial.form, each) for each in self.library.samples(self.check)]
                sampled.append((trial, trials))
                if found := recognise.known_mistake(_comparisons(trials), known):
                    return found, trial
            if found := recognise.from_failure(best.failure, known):
                return found, best
            for trial, trials in sampled:
                if found := recognise.general_mistake(_comparisons(trials)):
                    return found, trial
            return self._ignored_input(sampled[0][1]), best
        except _Abandoned:
            return None, best

    def showable(self, graded: Trial) -> Trial | None:
        """A trial that fails in the same way, on an input as small and round as we can find."""
        self.end = monotonic() + SECONDS
        assert graded.failure
        examples = self.library.small(self.check) + sorted(self.library.spare(self.check), key=size)
        other = None
        with contextlib.suppress(_Abandoned):
            for example in examples[:2] if self.check.is_speed else examples:
                trial = self._run(graded.form, example, may_block=True)
                if trial.failure and recognise.is_alike(trial.failure, graded.failure):
                    return trial
                other = other or (trial if trial.failure else None)
        return other

    def other_readings(self, trial: Trial) -> list[np.ndarray]:
        """What other accepted readings expect here. A wrong answer cannot show which was meant."""
        if not isinstance(trial.failure, Mismatch):
            return []
        self.end = monotonic() + SECONDS
        found = [shown := trial.failure.comparison]
        forms = [run[-1].form for run in self.verdict.runs if isinstance(run[-1].failure, Mismatch)]
        with contextlib.suppress(_Abandoned):
            for form in (form for form in forms if form is not trial.form):
                other = self._run(form, trial.example).comparison
                if other and recognise.agrees(other, shown.actual):
                    expected = other._replace(actual=other.expected)
                    if not any(recognise.agrees(expected, seen.expected) for seen in found):
                        found.append(other)
        return [comparison.expected for comparison in found[1:]]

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

    def _run(self, form: Form, example: Example, may_block: bool = False) -> Trial:
        if monotonic() > self.end:
            raise _Abandoned
        cases = [(form, example)]
        trial = self.marker.run(self.check, cases, self.verdict.conditions, is_graded=False)[-1]
        if isinstance(trial.failure, Stopped if may_block else Stopped | Blocked):
            raise _Abandoned
        return trial


def _comparisons(trials: list[Trial]) -> recognise.Samples:
    return {at: trial.comparison for at, trial in enumerate(trials) if trial.comparison}
