"""Gives one submission its verdicts, check by check, and charges each mistake once."""

import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from grader.assignment.settings import VISIBILITIES, Settings
from grader.errors import Blocked, Failure, Raised, Stopped, UsageError
from grader.feedback.explain import Explainer
from grader.sandbox.session import Session, StandIn
from grader.trials.attempt import Run, attempt, depends_on_input
from grader.trials.check import Check, Outcome
from grader.trials.library import Library

Answers = Mapping[str, Callable[[list[Any]], Any]]  # correct versions of prerequisite tasks
Aid = Mapping[str, StandIn]


@dataclass
class TaskState:
    form: dict[str, Any] = field(default_factory=dict)  # fixed once the values check passes
    values_wrong: bool = False
    depends_on_input: bool = False
    failed_unaided: bool = False
    was_stopped: bool = False
    gave_no_result: bool = False
    helpful_aid: Aid = field(default_factory=dict)
    timeouts: int = 0
    hopeless: Failure | None = None  # why the remaining checks are not run


class Judge:
    def __init__(
        self,
        settings: Settings,
        checks: list[Check],
        library: Library,
        session: Session,
        answers: Answers,
        explain: bool = True,
    ) -> None:
        self.settings, self.library = settings, library
        self.session, self.answers = session, answers
        self.outcomes = {check: Outcome(check) for check in checks}
        self.tasks: dict[str, TaskState] = defaultdict(TaskState)
        self.explainer = Explainer(library, session, investigate=explain)
        self.end = time.monotonic() + settings.limits.total_seconds
        self.turns = list(dict.fromkeys((check.visibility, check.task) for check in checks))

    def judge(self, check: Check) -> Outcome:
        outcome = self.outcomes[check]
        # Half of the time is held back, so that a slow task cannot starve the later ones.
        later = len(self.turns) - 1 - self.turns.index((check.visibility, check.task))
        reserve = self.settings.limits.total_seconds / (2 * len(self.turns))
        self.session.deadline = self.end - later * reserve
        self.session.forbidden = self.settings.tasks[check.task].forbidden
        try:
            self._decide(outcome, self.tasks[check.task])
        except UsageError:
            raise
        except Exception:
            outcome.status, outcome.traceback = "error", traceback.format_exc()
            self.session.close()
        return outcome

    def _decide(self, outcome: Outcome, state: TaskState) -> None:
        check = outcome.check
        if state.hopeless:
            return self.explainer.without_input(outcome, state.hopeless)
        if check.after_values and state.values_wrong:
            message = "These points need the right values first."
            return self.explainer.without_input(outcome, Failure("after-values", message))
        broken = self._broken_prerequisites(check.task)
        self.session.asked.clear()
        runs, aid = self._attempt_with_follow_through(check, state, broken)
        if aid:
            broken = self._to_blame(broken)
        with self.session.standing_in(aid):
            failure = runs[0][-1].failure
            if not failure and not (check.is_values or state.depends_on_input):
                state.depends_on_input = depends_on_input(runs[0][:6])
                if not state.depends_on_input:
                    message = "Your answer is the same whatever the input, which earns no points."
                    failure = Failure("constant", message, "constant-answer")
                    return self.explainer.without_input(outcome, failure)
            if not failure:
                if check.is_values and not state.values_wrong:
                    state.form, state.depends_on_input = state.form | runs[0][0].form, True
                return self.explainer.passed(outcome, runs[0], broken if aid else [])
            state.values_wrong |= check.is_values
            self.explainer.failed(outcome, runs, broken, aided=bool(aid))
        if isinstance(failure, Blocked) or (failure.kind == "timeout" and state.timeouts > 1):
            state.hopeless = failure
        if failure.kind == "forbidden":
            self._forfeit(check, failure)
        return None

    def _attempt_with_follow_through(
        self, check: Check, state: TaskState, broken: list[str]
    ) -> tuple[list[Run], Aid]:
        """The deciding runs, and the stand-ins that were in place for them."""
        aids = self._aids(broken)
        # The order changes no verdict, but spares a second wait for the same hang.
        hung = any(self.tasks[name].was_stopped for name in broken)
        order: list[Aid] = [*aids, {}] if hung else [{}, *aids]
        tried = []
        for aid in sorted(order, key=lambda aid: not aid or aid != state.helpful_aid):
            self.session.timeouts = state.timeouts
            with self.session.standing_in(aid):
                runs = attempt(
                    check, self.session, check.forms(state.form), self.library.examples(check)
                )
            state.timeouts = self.session.timeouts
            failure = runs[0][-1].failure
            state.failed_unaided |= bool(failure) and not aid and not check.is_speed
            state.was_stopped |= isinstance(failure, Stopped)
            state.gave_no_result |= isinstance(failure, Raised | Stopped | Blocked)
            if not failure:
                state.helpful_aid, state.timeouts = aid, min(state.timeouts, 1)
                return runs, aid
            tried.append((runs, aid))
        return next((pair for pair in tried if pair[1]), tried[0])

    def _broken_prerequisites(self, task: str) -> list[str]:
        found: list[str] = []
        for needed in self.settings.tasks[task].needs:
            found += self._broken_prerequisites(needed)
            found += [needed] if self.tasks[needed].failed_unaided else []
        return list(dict.fromkeys(found))

    def _to_blame(self, broken: list[str]) -> list[str]:
        """Those that lost marks themselves, and that the student's code really builds on."""
        asked = self.session.asked
        used = asked.union(*map(self._broken_prerequisites, asked))
        lost = {o.check.task for o in self.outcomes.values() if o.status in ("failed", "unwritten")}
        return [name for name in broken if name in used & lost]

    def _aids(self, broken: list[str]) -> list[Aid]:
        """Stand-ins for the broken tasks: twice over where we must guess their results' layout."""
        usual, plain = {}, {}
        for name in filter(self.answers.__contains__, broken):
            task, state = self.settings.tasks[name], self.tasks[name]
            layout = "input" if state.was_stopped else "own"
            usual[name] = StandIn(task.file, task.method_of, layout, self.answers[name])
            plain[name] = usual[name]._replace(layout="plain" if state.gave_no_result else layout)
        return [aid for aid in (usual, plain if plain != usual else {}) if aid]

    def _forfeit(self, offending: Check, failure: Failure) -> None:
        """Take back the task's earlier points, except where that would reveal a hidden check."""
        rank = VISIBILITIES.index
        for check, outcome in self.outcomes.items():
            revealing = rank(check.visibility) < rank(offending.visibility)
            if check.task == offending.task and outcome.status == "passed" and not revealing:
                self.explainer.without_input(outcome, failure)
