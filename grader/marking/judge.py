"""Gives one submission its verdicts, check by check, and charges each mistake once."""

from collections import defaultdict
from dataclasses import dataclass, field
from time import monotonic

import numpy as np

from grader.assignment.settings import VISIBILITIES, Limits
from grader.checks.trial import Form, Trial
from grader.errors import Blocked, Failure, Raised, Stopped
from grader.marking.check import Check
from grader.marking.follow_through import FollowThrough
from grader.marking.forms import Run, attempt, points_of
from grader.marking.marker import Marker
from grader.sandbox.room import check_room
from grader.sandbox.session import Conditions
from grader.worker.stand_in import StandIn

Aid = tuple[StandIn, ...]
PATIENCE = 5  # a call may always take this many times as long as the reference's longest


@dataclass
class Verdict:
    check: Check
    points: float = 0
    failure: Failure | None = None
    runs: list[Run] = field(default_factory=list)  # one for each form tried, the best first
    conditions: Conditions = field(default_factory=Conditions)  # of those runs
    broken: list[str] = field(default_factory=list)  # the failed tasks that it builds on

    @property
    def passed(self) -> bool:
        return not self.failure and self.points >= self.check.points

    @property
    def trial(self) -> Trial:
        """The one that decided."""
        return self.runs[0][-1] if self.runs else Trial()


@dataclass
class TaskState:
    form: Form = field(default_factory=dict)  # fixed once the values check passes
    values_wrong: bool = False
    is_constant: bool = False
    failed_unaided: bool = False
    was_stopped: bool = False
    gave_no_result: bool = False
    helpful_aid: Aid = ()
    timeouts: int = 0
    blocked: Blocked | None = None  # why the values check could not run
    hopeless: Failure | None = None  # why the remaining checks are not run


class Judge:
    def __init__(
        self, marker: Marker, follow_through: FollowThrough | None, least_call_seconds: float = 0
    ) -> None:
        """`least_call_seconds` lets a time limit that the suite sets itself come before ours."""
        self.marker, self.follow_through = marker, follow_through
        self.session, self.settings, self.library = marker.session, marker.settings, marker.library
        longest = marker.found.get("longest_call", 0)
        self.least_call_seconds = max(least_call_seconds, PATIENCE * longest)
        self.verdicts: dict[Check, Verdict] = {}
        self.tasks: dict[str, TaskState] = defaultdict(TaskState)
        self.end = monotonic() + self.settings.limits.total_seconds
        self.turns = list(dict.fromkeys((check.visibility, check.group) for check in marker.checks))

    def judge(self, check: Check) -> Verdict:
        if check in self.verdicts:
            return self.verdicts[check]
        for other in self.marker.checks if check.task and not check.is_values else ():
            # They come first in any case, unless the student has picked checks with -k.
            is_in_time = self.rank(other) <= self.rank(check)
            if other.is_values and other.task == check.task and other.item and is_in_time:
                self.judge(other)
        # Half of the time is held back, so that a slow task cannot starve the later ones.
        later = len(self.turns) - 1 - self.turns.index((check.visibility, check.group))
        reserve = self.settings.limits.total_seconds / (2 * len(self.turns))
        self.session.deadline = self.end - later * reserve
        self.session.call_seconds = self.call_seconds(check)
        verdict = self.verdicts[check] = self._decide(check, self.tasks[check.group])
        if verdict.failure and verdict.runs:
            check_room(self.session.met_os_error)
        return verdict

    def rank(self, check: Check) -> int:
        """Students get to see the checks of a lower rank sooner."""
        return VISIBILITIES.index(check.visibility)

    def call_seconds(self, check: Check) -> float:
        of_its_task = self.settings.tasks[check.task].seconds if check.task else None
        usual = self.settings.limits.call_seconds
        if usual == Limits().call_seconds:  # nobody has chosen it, so it may be too short
            usual = max(usual, self.least_call_seconds)
        return check.seconds or of_its_task or usual

    def _decide(self, check: Check, state: TaskState) -> Verdict:
        if check.skip_reason:
            return Verdict(check, failure=Failure("skipped", check.skip_reason))
        if state.hopeless and not (state.is_constant and check.is_values):
            return Verdict(check, failure=state.hopeless)
        if check.after_values and state.values_wrong:
            message = "These points need the right values first."
            return Verdict(check, failure=state.blocked or Failure("after-values", message))
        verdict = self._attempt_with_follow_through(check, state)
        failure = verdict.failure
        if not failure:
            if check.is_values and not state.values_wrong:
                state.form = state.form | verdict.trial.form
            return verdict
        state.values_wrong |= check.is_values
        if check.is_values and isinstance(failure, Blocked):
            state.blocked = failure
        if failure.kind == "forbidden":
            self._forfeit(verdict, failure)
        if failure.kind == "forbidden" or (failure.kind == "timeout" and state.timeouts > 1):
            state.hopeless = failure
        elif check.is_values and self._is_constant(verdict):
            message = "Your answer is the same whatever the input, which earns no points."
            state.hopeless, state.is_constant = Failure("constant", message), True
        return verdict

    def _attempt_with_follow_through(self, check: Check, state: TaskState) -> Verdict:
        broken = self._broken_prerequisites(check.task) if check.task else []
        aids = self._aids(check, broken)
        # The order changes no verdict, but spares a second wait for the same hang.
        hung = any(self.tasks[name].was_stopped for name in broken)
        order: list[Aid] = [*aids, ()] if hung else [(), *aids]
        tried = []
        for aid in sorted(order, key=lambda aid: not aid or aid != state.helpful_aid):
            verdict = self._attempt(check, state, aid)
            verdict.broken = self._to_blame(broken) if aid else broken
            failure = verdict.failure
            state.failed_unaided |= not (verdict.passed or aid or check.is_speed)
            state.was_stopped |= isinstance(failure, Stopped)
            state.gave_no_result |= isinstance(failure, Raised | Stopped | Blocked)
            if verdict.passed:
                state.helpful_aid, state.timeouts = aid, min(state.timeouts, 1)
                return verdict
            tried.append(verdict)
        # Where neither earns more, the aided run shows what is wrong with this task itself.
        # But if the aid changed nothing, the plain run is better, since it can have a snippet.
        plain = next(each for each in tried if not each.conditions.stand_ins)
        was_asked = self.follow_through and self.follow_through.asked
        if not was_asked:
            tried = [v for v in tried if v is plain or not _ends_alike(v, plain)]
        return max(tried, key=lambda each: (each.points, bool(each.conditions.stand_ins)))

    def _attempt(self, check: Check, state: TaskState, aid: Aid) -> Verdict:
        forbidden = (self.settings.tasks[check.task] if check.task else self.settings).forbidden
        conditions = Conditions(tuple(forbidden), aid)
        self.session.timeouts = state.timeouts
        runs = attempt(self.marker, check, check.forms(state.form), conditions)
        state.timeouts = self.session.timeouts
        return Verdict(check, points_of(check, runs[0]), runs[0][-1].failure, runs, conditions)

    def _is_constant(self, verdict: Verdict) -> bool:
        """Whether a wrong answer ignores its data. It could pass every property for nothing."""
        check, form = verdict.check, verdict.trial.form
        if not (check.inputs and verdict.trial.comparison) or isinstance(verdict.failure, Stopped):
            return False
        samples, variations = self.library.samples(check), self.library.variations(check)
        arrays = [name for name, value in samples[0].items() if isinstance(value, np.ndarray)]
        should_have_changed = False
        for name in arrays or variations:
            for position, example in variations[name]:
                before, after = (
                    self.marker.run(check, [(form, each)], verdict.conditions, False)[-1].comparison
                    for each in (samples[position], example)
                )
                if not before or self.session.accident:
                    return False
                if after and not np.array_equal(before.actual, after.actual, equal_nan=True):
                    return False
                if after and not np.array_equal(before.expected, after.expected):
                    should_have_changed = True
        return should_have_changed

    def _broken_prerequisites(self, task: str) -> list[str]:
        found: list[str] = []
        for needed in self.settings.tasks[task].needs:
            found += self._broken_prerequisites(needed)
            found += [needed] if self.tasks[needed].failed_unaided else []
        return list(dict.fromkeys(found))

    def _to_blame(self, broken: list[str]) -> list[str]:
        """Those that lost marks themselves, and that the student's code really builds on."""
        assert self.follow_through
        asked = self.follow_through.asked
        used = asked.union(*map(self._broken_prerequisites, asked))
        lost = {check.task for check, verdict in self.verdicts.items() if not verdict.passed}
        return [name for name in broken if name in used & lost]

    def _aids(self, check: Check, broken: list[str]) -> list[Aid]:
        """The sets of stand-ins to try.

        A broken task that gave no result does not show the layout that its callers expect. Then
        there are two sets: one with the layout of its input, and one with that of the reference.
        """
        if not (self.follow_through and check.task):
            return []
        self.follow_through.asked.clear()
        usual, plain = [], []
        for name in broken:
            state, task = self.tasks[name], self.settings.tasks[name]
            if task.name == self.settings.tasks[check.task].method_of:
                continue  # the reference's class would bring the very method that is checked
            layout = "input" if state.was_stopped else "own"
            usual.append(self.follow_through.stand_in(name, layout))
            plain.append(
                self.follow_through.stand_in(name, "plain" if state.gave_no_result else layout)
            )
        differ = [each.layout for each in usual] != [each.layout for each in plain]
        return [tuple(aid) for aid in (usual, plain if differ else []) if aid]

    def _forfeit(self, offending: Verdict, failure: Failure) -> None:
        """Take back the task's earlier points, except where that would reveal a hidden check."""
        for check, verdict in self.verdicts.items():
            is_revealing = self.rank(check) < self.rank(offending.check)
            if check.group == offending.check.group and verdict.points and not is_revealing:
                verdict.points, verdict.failure, verdict.runs = 0, failure, []


def _ends_alike(one: Verdict, other: Verdict) -> bool:
    return (one.points, str(one.failure)) == (other.points, str(other.failure))
