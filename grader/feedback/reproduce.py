"""A snippet that shows a failure, and a picture of it."""

import contextlib
import io
import re

import numpy as np

from grader.checks.trial import Trial
from grader.errors import Raised
from grader.feedback import recognise
from grader.feedback.bench import (
    SECONDS_OF_A_RUN,
    STEPS_OF_A_RUN,
    Abandoned,
    Bench,
    Case,
    Exercise,
    contained,
    silence,
)
from grader.marking.check import Check
from grader.sandbox.accidents import SIGNATURES

LONGEST_SNIPPET = 6000


def with_snippet(bench: Bench, check: Check, trial: Trial) -> tuple[Trial, str]:
    """Run the trial again and write its calls down. The snippet is run too, before it is given."""
    assert trial.failure
    if trial.failure.kind == "undefined" or SIGNATURES[0][1] in str(trial.failure):
        return trial, ""  # the call that fails never reaches the student's code
    case = Case(Exercise(check, [trial.form], [trial.example]), trial.form, 0)
    with contextlib.suppress(Abandoned):
        for times in (1, 2):  # some code fails only on what an earlier call has left behind
            run = bench.watch("record", case, times=times)
            failure = run and not run.was_stopped and run.trial.failure
            if not (run and failure and recognise.is_alike(failure, trial.failure)):
                continue
            snippet, outcomes, is_whole = bench.ask(tuple[str, list[str], bool], "snippet")
            if not (outcomes and 0 < len(snippet) <= LONGEST_SNIPPET):
                break
            if not (is_whole or _last_call_is_at_fault(check, run.trial, outcomes[-1])):
                break
            replayed = bench.ask(list[str], "replay", snippet, STEPS_OF_A_RUN, SECONDS_OF_A_RUN)
            if replayed == outcomes:
                return run.trial, snippet
    return trial, ""


def _last_call_is_at_fault(check: Check, trial: Trial, outcome: str) -> bool:
    if isinstance(trial.failure, Raised) or (check.is_generated and not check.inputs):
        return True  # Hypothesis ends with its smallest failing example
    if not trial.comparison:
        return False
    given = np.array([0, *re.findall(r"-?\d+\.?\d*(?:e.\d+)?", outcome)], float)
    compared = trial.comparison.actual.ravel()[:100, np.newaxis]
    return bool(np.isclose(compared, given, rtol=1e-4).any(axis=1).all())


def picture_of(trial: Trial) -> bytes:
    """The PNG file of what the check asked to have drawn."""
    if not trial.draw:
        return b""
    from matplotlib.figure import Figure  # slow, and most runs draw nothing

    figure, png = Figure(figsize=(6.4, 4.2), layout="constrained"), io.BytesIO()
    with contained(), silence(), np.errstate(all="ignore"):  # it may call the student's code
        trial.draw(figure.subplots())
        figure.savefig(png, format="png", dpi=90)
    return png.getvalue()
