"""Writes each verdict's feedback, and explains one cause only once. It changes no verdict.

Student code has seen the graded inputs, and could spell them out in any text that it makes. So
such text is shown only from a fresh worker, on inputs that decide no marks.
"""

from dataclasses import dataclass
from time import monotonic
from typing import Any

from grader.checks.difference import also_accepted
from grader.checks.trial import Trial
from grader.errors import Blocked, Failure, Location, Raised, Stopped
from grader.feedback import recognise
from grader.feedback.investigate import Investigation
from grader.marking.judge import Judge, Verdict

SECONDS = 60  # on the clock, for all of one submission's feedback
OURS_ALONE = ("missing", "unwritten", "waiting", "speed", "constant", "after-values")


@dataclass
class Feedback:
    """The fields of an `Entry` that feedback fills."""

    output: str = ""
    repeats: bool = False
    mistake: str | None = None
    hint: str = ""
    location: Location | None = None


def explain(judge: Judge, investigate: bool = True) -> dict[str, Feedback]:
    """By the check's id. Without `investigate`, nothing is run, and secrets may be shown."""
    session, verdicts = judge.session, list(judge.verdicts.values())
    session.deadline, session.timeouts = monotonic() + SECONDS, 0
    ran_hidden = any(verdict.check.visibility != "visible" for verdict in verdicts)
    if investigate and (session.knows_secrets or ran_hidden):
        session.refresh()
    explainer = _Explainer(judge, investigate)
    # A verdict without runs follows from another one, which has to be explained first.
    order = sorted(verdicts, key=lambda v: (judge.rank(v.check), not v.runs))
    return {verdict.check.id: explainer.explain(verdict) for verdict in order}


class _Explainer:
    def __init__(self, judge: Judge, investigate: bool) -> None:
        self.judge, self.investigate = judge, investigate
        self.explained: dict[Any, Verdict] = {}  # by cause
        self.wrong_values: dict[str, Verdict] = {}  # by task

    def explain(self, verdict: Verdict) -> Feedback:
        check, failure = verdict.check, verdict.failure
        if not failure:
            return Feedback(self._remarks(verdict))
        if check.hide_errors:
            return Feedback(check.hide_errors, hint=check.hide_errors)
        if feedback := self._pointing_back(verdict, failure):
            return feedback
        self.judge.session.call_seconds = self.judge.call_seconds(check)
        feedback = self._in_full(verdict, failure)
        if check.is_values and not isinstance(failure, Blocked):
            self.wrong_values.setdefault(check.group, verdict)
        return feedback

    def _remarks(self, verdict: Verdict) -> str:
        remarks = [remark for trial in verdict.runs[0] for remark in trial.remarks]
        if verdict.conditions.stand_ins and verdict.broken and verdict.check.is_values:
            names = _listed(verdict.broken)
            remarks += [f"Passed with a correct {names} in place of yours: a mistake costs once."]
        if verdict.check.is_values:
            remarks += _layout_remark(verdict)
        if not (verdict.check.task or verdict.trial.is_secret):
            remarks.insert(0, verdict.trial.printed)
        return "\n".join(filter(None, dict.fromkeys(remarks)))

    def _in_full(self, verdict: Verdict, failure: Failure) -> Feedback:
        check, trial, broken = verdict.check, verdict.trial, verdict.broken
        investigation = Investigation(verdict, self.judge.marker)
        is_ours = isinstance(failure, Stopped) or failure.kind in OURS_ALONE or not verdict.runs
        is_ours |= failure in getattr(self.judge.session, "hung", {}).values()
        aided, runs_more = bool(verdict.conditions.stand_ins), self.investigate and not is_ours
        diagnosis = recognise.from_failure(failure, [])
        if self.judge.tasks[check.group].is_constant and check.is_values:
            diagnosis = recognise.BY_KIND["constant"]
        elif broken and not aided:  # what we would recognise may be the other task's doing
            diagnosis = None
        elif runs_more and check.is_values and not isinstance(failure, Blocked):
            diagnosis, trial = investigation.diagnose()
        shown: Trial | None = trial
        if runs_more and (trial.is_secret or check.is_generated):
            shown = investigation.showable(trial)
        failure = (shown and shown.failure) or (failure if shown else _without_its_text(failure))
        mistake = diagnosis.label if diagnosis else failure.mistake
        hint = diagnosis.hint if diagnosis else str(failure).partition("\n")[0]
        if isinstance(failure, Blocked) or not verdict.runs:
            return Feedback(str(failure), False, mistake, hint, failure.location)

        parts = [f"Checked: {' '.join(check.description.split())}"] if check.task else []
        parts += [_inherited(broken, aided)] if broken else []
        parts += [f"Likely mistake: {diagnosis.hint}"] if diagnosis else []
        parts.append(str(failure))
        if shown and runs_more and (others := investigation.other_readings(shown)):
            parts.append(also_accepted(others))
        if shown and not shown.is_secret:
            parts += dict.fromkeys(shown.remarks)
            parts += [f"Printed:\n{shown.printed[-1000:]}"] if shown.printed else []
        return Feedback("\n\n".join(parts), False, mistake, hint, failure.location)

    def _pointing_back(self, verdict: Verdict, failure: Failure) -> Feedback | None:
        """Refer to an earlier explanation if there is one; otherwise this becomes it."""
        check = verdict.check
        cause: Any = (check.group, failure.kind)
        if failure.kind == "missing":
            cause = str(failure)
        elif failure.location and failure.kind not in ("forbidden", "unwritten", "waiting"):
            cause = (failure.kind, failure.location, getattr(failure, "name", ""))
        elif failure.kind in ("values", "assertion") and not check.is_values:
            cause = check.id  # two properties can fail for two reasons, while the values are right
        first = self.explained.get(cause)
        if failure.kind in OURS_ALONE and (first or check.group in self.wrong_values):
            if first and not isinstance(failure, Blocked):
                first = self.wrong_values.get(check.group)
            is_repeat = bool(first) or failure.kind != "speed"
            return Feedback(str(failure), is_repeat, None, location=failure.location)
        if first:
            return Feedback(
                f'Same cause as in "{first.check.title}".', True, location=failure.location
            )
        if not isinstance(failure, Blocked | Stopped) and check.group in self.wrong_values:
            first = self.wrong_values[check.group]
            return Feedback(f'Start with "{first.check.title}": it may be the same cause.', True)
        self.explained[cause] = verdict
        return None


def _without_its_text(failure: Failure) -> Failure:
    what = "raises an exception" if isinstance(failure, Raised) else "fails"
    place = f" at line {failure.location.line}" if failure.location else ""
    message = f"Your code {what}{place} on one of the graded inputs, which are not shown."
    return Failure(failure.kind, message, None, failure.location)


def _layout_remark(verdict: Verdict) -> list[str]:
    """The first of each alternative is the one that the handout's examples use."""
    alternatives, form = verdict.check.alternatives, verdict.trial.form
    others = [
        f"{name} = {value.__name__}"
        for name, value in form.items()
        if value is not alternatives[name][0] and getattr(value, "__module__", "") in LAYOUT_MODULES
    ]
    return [f"Your code was given its inputs in another layout: {', '.join(others)}."] * bool(
        others
    )


LAYOUT_MODULES = ("grader.checks.declare", "numpy")


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _inherited(broken: list[str], aided: bool) -> str:
    names = _listed(broken)
    if aided:
        return (
            f"Mend {names} first. This check also fails with a correct {names} in place of "
            "yours. The rest of this message is about that run, which you can repeat after that."
        )
    fail, them = ("fail", "those") if len(broken) > 1 else ("fails", "that")
    return (
        f"This task builds on {names}, which {fail} too: mend {them} first. When you are graded, "
        "a mistake there is charged only once."
    )
