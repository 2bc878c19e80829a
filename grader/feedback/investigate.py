"""Runs a failed check some more, to name the mistake and to find a small input that shows it."""

import contextlib
import time
from typing import Any

import numpy as np

from grader.checks.compare import Mismatch
from grader.checks.trial import Example, Trial
from grader.errors import Blocked, Stopped
from grader.feedback import recognise
from grader.feedback.recognise import Diagnosis
from grader.sandbox.session import Session
from grader.trials.attempt import Run, depends_on_input
from grader.trials.check import Check
from grader.trials.library import SAMPLES, Library, size
from grader.worker.wire import encode

SECONDS = 6  # for each question
SHRINK_CALLS = 80


class _Abandoned(Exception):
    """The worker died or the time is up. The verdict stands; only the feedback is plainer."""


class Investigation:
    def __init__(self, check: Check, session: Session, library: Library) -> None:
        self.check, self.session, self.library = check, session, library
        self.end = 0.0

    def diagnose(self, runs: list[Run]) -> tuple[Diagnosis | None, Trial]:
        """The mistake, and a failing trial in the form that revealed it."""
        self.end = time.monotonic() + SECONDS
        known, best = self.library.mistakes(self.check), runs[0][-1]
        assert best.failure
        sampled: list[tuple[Trial, list[Trial]]] = []
        try:
            for trial in [run[-1] for run in runs if run[-1].comparison or run is runs[0]]:
                examples = self.library.examples(self.check)[:SAMPLES]
                trials = [self._run(trial.form, example) for example in examples]
                sampled.append((trial, trials))
                if trial is best and trial.comparison and not depends_on_input(trials):
                    return recognise.BY_KIND["constant"], best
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

    def smallest(self, trial: Trial) -> Trial:
        """A trial that fails in the same way, on an input as small and round as we can find."""
        self.end = time.monotonic() + SECONDS
        assert trial.failure
        kind, tried = trial.failure.kind, {}

        def fails(example: Example) -> bool:
            key = encode(example)
            if key not in tried:
                tried[key] = self._run(trial.form, example)
            failure = tried[key].failure
            return failure is not None and failure.kind == kind

        def fails_within_budget(example: Example) -> bool:
            try:
                return (len(tried) < SHRINK_CALLS or encode(example) in tried) and fails(example)
            except _Abandoned:
                self.end = 0
                return False

        try:
            found = next(filter(fails, self.library.small_examples(self.check)), None)
        except _Abandoned:
            return trial
        if found is None and self.check.inputs:
            from grader.checks.generate import shrink

            tried.clear()
            seed = self.library.seed_of(self.check)
            found = shrink(self.check.inputs, self.check.examples, seed, fails_within_budget)
            if found and size(found)[0] > size(trial.example)[0]:
                found = None
        return trial if found is None else tried[encode(found)]

    def other_readings(self, trial: Trial, runs: list[Run]) -> list[np.ndarray]:
        """What other accepted readings expect here. A wrong answer cannot show which was meant."""
        if not isinstance(trial.failure, Mismatch):
            return []
        self.end = time.monotonic() + SECONDS
        found = [shown := trial.failure.comparison]
        forms = [run[-1].form for run in runs if isinstance(run[-1].failure, Mismatch)]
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

    def _run(self, form: dict[str, Any], example: Example) -> Trial:
        if time.monotonic() > self.end:
            raise _Abandoned
        trial = self.check.run(self.session, form, example)
        if isinstance(trial.failure, Stopped | Blocked):
            raise _Abandoned
        return trial


def _comparisons(trials: list[Trial]) -> recognise.Samples:
    return {at: trial.comparison for at, trial in enumerate(trials) if trial.comparison}
