"""Finds the form in which a submission passes a check, and unmasks constant answers."""

from typing import Any

import numpy as np

from grader.checks.compare import Mismatch
from grader.checks.speed import TooSlow
from grader.checks.trial import Example, Trial
from grader.errors import Blocked, Failure, Raised, Stopped
from grader.sandbox.proxy import Remote, Step
from grader.sandbox.session import Session
from grader.trials.check import Check
from grader.worker.wire import encode

Run = list[Trial]  # one form's trials, up to the first that fails
HOPELESS = 3  # times over the speed limit; noise does not do that twice


def attempt(
    check: Check, session: Session, forms: list[dict[str, Any]], examples: list[Example]
) -> list[Run]:
    """Try each form until one passes. Returns the runs, the best first."""
    runs: list[Run] = []
    for form in forms:
        run = (_time if check.is_speed else _run)(check, session, form, examples)
        if not run[-1].failure or isinstance(run[-1].failure, Blocked):
            return [run]
        runs.append(run)
        if sum(isinstance(run[-1].failure, Stopped) for run in runs) == 2:
            break
    return sorted(runs, key=_merit, reverse=True)


def _run(check: Check, session: Session, form: dict[str, Any], examples: list[Example]) -> Run:
    run = []
    for example in examples:
        run.append(check.run(session, form, example))
        if run[-1].failure:
            break
    return run


def _time(check: Check, session: Session, form: dict[str, Any], examples: list[Example]) -> Run:
    """Noise only ever adds time, so one fast call is enough."""
    hopeless = 0
    for example in examples:
        trial = check.run(session, form, example)
        if not isinstance(trial.failure, TooSlow):
            break
        hopeless += trial.failure.excess > HOPELESS
        if hopeless == 2:
            break
    return [trial]


def _merit(run: Run) -> tuple[int, int, float]:
    """The form that gets furthest is most likely the one that the student had in mind."""
    failure = run[-1].failure
    if isinstance(failure, Mismatch):
        error = abs(failure.comparison.actual - failure.comparison.expected).max()
        return len(run), 3, -float(error)
    if isinstance(failure, Raised):
        return len(run), 0, failure.line + (0.5 if failure.mistake else 0)
    return len(run), 1 if isinstance(failure, Stopped) else 2, 0


def depends_on_input(trials: list[Trial]) -> bool:
    """Whether any of these trials' last answers changes when the numbers passed in do."""
    compared = False
    for trial in trials:
        answers = [s for s in trial.steps if not isinstance(s.result, Remote | None)]
        if not answers or not any(map(_is_data, [*answers[-1].args, *answers[-1].kwargs.values()])):
            continue
        try:
            if _answer(answers[-1], disturb=False) != _answer(answers[-1], disturb=True):
                return True
        except Failure:
            return True
        compared = True
    return not compared


def _is_data(value: Any) -> bool:
    is_float_array = isinstance(value, np.ndarray) and value.dtype.kind == "f"
    return is_float_array and not np.isin(value, (-1, 0, 1)).all()  # labels must stay labels


def _answer(step: Step, disturb: bool) -> bytes:
    def passed(value: Any) -> Any:
        return 0.37 - 0.81 * value if disturb and _is_data(value) else value

    function = Remote(step.target.session_, step.target.handle_, [])
    answer = function(*map(passed, step.args), **{k: passed(v) for k, v in step.kwargs.items()})
    return encode(repr(answer) if isinstance(answer, Remote) else answer)
