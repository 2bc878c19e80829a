"""Writes each verdict's feedback, and explains one cause only once. It changes no verdict.

Student code has seen the graded inputs, and could spell them out in any text that it makes. So
such text is shown only from a fresh worker, on inputs that decide no marks.
"""

import contextlib
from dataclasses import dataclass
from time import monotonic
from typing import Any

from grader.errors import Blocked, Failure, Location, Raised, Stopped
from grader.feedback import recognise, words
from grader.feedback.bench import Abandoned, Bench
from grader.feedback.investigate import Findings, Investigation
from grader.feedback.locate import Locator, Repair
from grader.feedback.reproduce import picture_of, with_snippet
from grader.marking.judge import Judge, Verdict

SECONDS = 60  # on the clock, for all of one submission's feedback
OURS_ALONE = ("missing", "unwritten", "waiting", "speed", "constant", "after-values")
LEFTOVER = "leftover-raise"


@dataclass
class Feedback:
    """The fields of an `Entry` that feedback fills."""

    output: str = ""
    repeats: bool = False
    follows: str = ""
    mistake: str | None = None
    hint: str = ""
    snippet: str = ""
    location: Location | None = None
    picture: bytes = b""
    edit: str = ""
    answers: str = ""


def explain(judge: Judge, investigate: bool = True, draw: bool = False) -> dict[str, Feedback]:
    """By the check's id. Without `investigate`, nothing is run, and secrets may be shown."""
    judge.session.deadline, judge.session.timeouts = monotonic() + SECONDS, 0
    explainer = _Explainer(judge, investigate, draw)
    # A verdict without runs follows from another one, which has to be explained first.
    order = sorted(judge.verdicts.values(), key=lambda v: (judge.rank(v.check), not v.runs))
    return {verdict.check.id: explainer.explain(verdict) for verdict in order}


class _Explainer:
    def __init__(self, judge: Judge, investigate: bool, draw: bool) -> None:
        self.judge, self.session, self.investigate, self.draw = (
            judge,
            judge.session,
            investigate,
            draw,
        )
        self.bench = Bench(judge.marker)
        self.locator = Locator(judge, self.bench)
        self.explained: dict[Any, Verdict] = {}  # by cause
        self.wrong_values: dict[str, Verdict] = {}  # by task
        self.first_of_task: dict[str, Verdict] = {}
        self.repairs: list[tuple[Verdict, Repair]] = []
        self.unimportable: dict[str, Verdict] = {}  # by file
        self.leftovers: dict[Location | None, Verdict] = {}

    def explain(self, verdict: Verdict) -> Feedback:
        check, failure = verdict.check, verdict.failure
        if not failure:
            return Feedback(words.on_a_pass(verdict))
        if check.hide_errors:
            return Feedback(check.hide_errors, hint=check.hide_errors)
        self.session.call_seconds = self.judge.call_seconds(check)
        feedback = self._pointing_back(verdict, failure) or self._in_full(verdict, failure)
        if not feedback.repeats:
            self.first_of_task.setdefault(check.group, verdict)
            if check.is_values and not isinstance(failure, Blocked):
                self.wrong_values.setdefault(check.group, verdict)
        return feedback

    def _pointing_back(self, verdict: Verdict, failure: Failure) -> Feedback | None:
        """Refer to an earlier explanation if there is one; otherwise this becomes it."""
        check = verdict.check
        if failure.kind in ("unwritten", "waiting") and failure.location in self.leftovers:
            feedback = _same_cause(self.leftovers[failure.location], failure.location)
            feedback.mistake = LEFTOVER
            return feedback
        cause: Any = (check.group, failure.kind)
        if failure.kind == "undefined" and check.file in self.unimportable:
            return _same_cause(self.unimportable[check.file], None)  # follow-through emptied it
        if failure.kind == "import" and check.file:
            self.unimportable.setdefault(check.file, verdict)
        if failure.kind == "missing":
            cause = str(failure)
        elif failure.location and failure.kind not in ("forbidden", "unwritten", "waiting"):
            cause = (failure.kind, failure.location, getattr(failure, "name", ""))
        elif failure.kind in ("values", "assertion") and not check.is_values:
            cause = check.id  # two properties can fail for two reasons, while the values are right
        first, values = self.explained.get(cause), self.wrong_values.get(check.group)
        if failure.kind in OURS_ALONE and (earlier := values or first):
            is_repeat = bool(first) or failure.kind != "speed"
            return Feedback(str(failure), is_repeat, earlier.check.title, location=failure.location)
        if first:
            return _same_cause(first, failure.location)
        if values and not isinstance(failure, Blocked | Stopped):
            title = values.check.title
            return Feedback(f'Start with "{title}": it may be the same cause.', True, title)
        if following := self._following(verdict, failure):
            if check.is_values:
                self.wrong_values.setdefault(check.group, verdict)
            return following
        self.explained[cause] = verdict
        return None

    def _following(self, verdict: Verdict, failure: Failure) -> Feedback | None:
        """For a failure that another task's or check's mistake accounts for."""
        if not self._can_run(verdict, failure) or isinstance(failure, Blocked):
            return None
        if verdict.broken and not verdict.conditions.stand_ins:
            verdict.broken = self.locator.tasks_that_run(verdict, verdict.broken)
            causes = [self.first_of_task[n] for n in verdict.broken if n in self.first_of_task]
            if causes:
                text = words.inherited(verdict.broken, aided=False)
                return Feedback(text, True, causes[0].check.title)
        for first, repair in self.repairs:
            if self.locator.is_mended_by(verdict, repair):
                return _same_cause(first, repair.location)
        return None

    def _in_full(self, verdict: Verdict, failure: Failure) -> Feedback:
        is_stub = failure.kind == "unwritten" and self.investigate
        if is_stub and self.locator.is_written_after_all(verdict):
            return self._leftover(verdict, failure)
        repair = None
        if self._may_be_mended(verdict, failure) and (repair := self.locator.repair(verdict)):
            self.repairs.append((verdict, repair))
        found = Findings(verdict.trial, recognise.from_failure(failure, []))
        if self._can_run(verdict, failure):
            found = self._investigated(verdict, failure, repair)
        elif verdict.trial.is_secret and self.investigate:
            found.shown = None  # our own message stands, but nothing that the code has said
        # A constant ignores every parameter, so naming one of them would say too little.
        is_vague = not found.diagnosis or found.diagnosis.label == "parameter-ignored"
        if self.judge.tasks[verdict.check.group].is_constant and is_vague:
            found.diagnosis = recognise.BY_KIND["constant"]
        if found.shown and found.shown.failure:
            failure = found.shown.failure
        elif self._can_run(verdict, failure):
            failure = _without_its_text(failure)
        diagnosis = found.diagnosis
        hint = (diagnosis and diagnosis.hint) or (repair and repair.hint) or words.gist(failure)
        is_bare = isinstance(failure, Blocked) or not verdict.runs
        located = repair.words(self.session.code) if repair else ""
        return Feedback(
            str(failure) if is_bare else words.in_full(verdict, failure, found, located),
            mistake=diagnosis.label if diagnosis else failure.mistake,
            hint=hint,
            snippet="" if is_bare else found.snippet,
            location=repair.location if repair else failure.location,
            picture=found.picture,
            edit=repair.mended if repair else "",
            answers=found.answers,
        )

    def _investigated(self, verdict: Verdict, failure: Failure, repair: Repair | None) -> Findings:
        check, aided = verdict.check, bool(verdict.conditions.stand_ins)
        found = Findings(None, recognise.from_failure(failure, []))
        with contextlib.suppress(Abandoned):
            self.bench.open(verdict.conditions)
            investigation = Investigation(verdict, self.bench, found)
            form = verdict.trial.form
            if check.is_values and not isinstance(failure, Blocked):
                form = investigation.diagnose()
            investigation.choose_what_to_show(repair.form if repair else form, bool(repair))
            if found.shown and found.shown.failure and not isinstance(failure, Blocked):
                if not (aided or check.is_speed):  # a snippet has no stand-ins
                    found.shown, found.snippet = with_snippet(self.bench, check, found.shown)
                found.picture = picture_of(found.shown) if self.draw else b""
        return found

    def _leftover(self, verdict: Verdict, failure: Failure) -> Feedback:
        self.leftovers[failure.location] = verdict
        assert failure.location
        hint = "The template's `raise NotImplementedError` is still there. Delete it."
        output = hint + words.quoted(failure.location, self.session.code)
        return Feedback(output, mistake=LEFTOVER, hint=hint, location=failure.location)

    def _can_run(self, verdict: Verdict, failure: Failure) -> bool:
        """Whether to run the check again. If not, the message holds no text of the student's."""
        is_ours = isinstance(failure, Stopped) or failure.kind in OURS_ALONE or not verdict.runs
        is_ours |= failure in getattr(self.session, "hung", {}).values()
        return self.investigate and not is_ours

    def _may_be_mended(self, verdict: Verdict, failure: Failure) -> bool:
        if failure.kind == "timeout":  # perhaps an endless loop, which the tracer can end
            return self.investigate and bool(verdict.runs) and not self.session.timeouts
        is_clear = isinstance(failure, Blocked) or failure.mistake
        return self._can_run(verdict, failure) and not is_clear and failure.kind != "skipped"


def _same_cause(first: Verdict, location: Location | None) -> Feedback:
    title = first.check.title
    return Feedback(f'Same cause as in "{title}".', True, title, location=location)


def _without_its_text(failure: Failure) -> Failure:
    what = "raises an exception" if isinstance(failure, Raised) else "fails"
    place = f" at line {failure.location.line}" if failure.location else ""
    message = f"Your code {what}{place} on one of the graded inputs, which are not shown."
    return Failure(failure.kind, message, None, failure.location)
