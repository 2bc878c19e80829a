"""Finds the form, among those that a check accepts, in which a submission passes it."""

from grader.checks.compare import Mismatch
from grader.checks.speed import TooSlow
from grader.checks.trial import Form, Trial
from grader.errors import Blocked, Raised, Stopped
from grader.marking.check import Check
from grader.marking.marker import Case, Marker
from grader.sandbox.session import Conditions

Run = list[Trial]  # one form's trials, up to the first that fails
HOPELESS = 3  # times over the speed limit; noise does not do that twice


def attempt(marker: Marker, check: Check, forms: list[Form], conditions: Conditions) -> list[Run]:
    """Try each form on the graded examples until one passes. Returns the runs, the best first."""
    runs: list[Run] = []
    for form in forms:
        cases = [(form, example) for example in marker.library.graded(check)]
        if check.is_speed:
            run = _timed(marker, check, cases, conditions)
        else:
            run = marker.run(check, cases, conditions, is_graded=True)
        if points_of(check, run) >= check.points and not run[-1].failure:
            return [run]
        if isinstance(run[-1].failure, Blocked):
            return [run]
        runs.append(run)
        if sum(isinstance(run[-1].failure, Stopped) for run in runs) == 2:
            break
    return sorted(runs, key=lambda run: (points_of(check, run), _merit(run)), reverse=True)


def points_of(check: Check, run: Run) -> float:
    """A score that the check has set counts even after a failure, as in gradescope-utils."""
    failure = run[-1].failure
    scores = [trial.score for trial in run if trial.score is not None]
    if check.leaderboard or (failure and failure.kind == "forbidden"):
        return 0
    if failure and run[-1].score is None:
        return 0
    return min(scores, default=check.points)


def _timed(marker: Marker, check: Check, cases: list[Case], conditions: Conditions) -> Run:
    """Noise only ever adds time, so one fast call is enough."""
    hopeless = 0
    for case in cases:
        run = marker.run(check, [case], conditions, is_graded=True)
        failure = run[-1].failure
        if not isinstance(failure, TooSlow):
            break
        hopeless += failure.excess > HOPELESS
        if hopeless == 2:
            break
    return run


def _merit(run: Run) -> tuple[int, int, float]:
    """The form that gets furthest is most likely the one that the student had in mind."""
    failure = run[-1].failure
    if isinstance(failure, Mismatch):
        error = abs(failure.comparison.actual - failure.comparison.expected).max()
        return len(run), 3, -float(error)
    if isinstance(failure, Raised):
        return len(run), 0, failure.line + (0.5 if failure.mistake else 0)
    return len(run), 1 if isinstance(failure, Stopped) else 2, 0
