"""Says what is wrong with the grade of one case."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from grader.assignment.folders import Assignment
from grader.checks.store import Store
from grader.commands.audit.cases import Case
from grader.commands.audit.grade import checks_for, with_judge
from grader.errors import Blocked, Raised, Stopped
from grader.feedback.explain import explain
from grader.marking.judge import Judge, Verdict
from grader.marking.suite import Suite, prepare, rehearse
from grader.reports.assemble import result_from
from grader.reports.result import Entry
from grader.sandbox.launch import open_runner
from grader.sandbox.runner import Runner

SURVIVES = "survives"


@dataclass
class Finding:
    problem: str | None = None
    mistake: str | None = None  # as the feedback named it
    is_located: bool = False
    caught_by: set[str] = field(default_factory=set)  # the ids of checks that proved their worth
    passed: dict[str, bool] = field(default_factory=dict)  # by id, where no clock had a say
    is_compared: bool = False
    difference: str | None = None  # between the sandbox and plain pytest


@contextmanager
def examiner(assignment: Assignment) -> Iterator[Callable[[Case], Finding]]:
    """The set-up of each process of the pool."""
    with open_runner(assignment, [], [], trust=True) as runner:
        suite = prepare(assignment, runner)

        def examine(case: Case) -> Finding:
            nonlocal suite
            if case.seed and case.seed != suite.seed:
                suite = Suite(assignment, Store(None), case.seed)
                rehearse(suite, runner)
            elif not case.seed and suite.seed != assignment.settings.seed:
                suite = prepare(assignment, runner)
            return _examine(suite, runner, case)

        yield examine


def _examine(suite: Suite, runner: Runner, case: Case) -> Finding:
    finding = with_judge(suite, runner, case, partial(_in_the_sandbox, case))
    if case.kind in ("reference", "right", "wrong") and not case.seed and finding.passed:
        plain = with_judge(suite, None, case, partial(_in_process, case))
        finding.is_compared = True
        for check in suite.checks:
            if check.id in plain and plain[check.id] != finding.passed.get(check.id):
                there, here = ("fails", "passes") if plain[check.id] else ("passes", "fails")
                finding.difference = f'"{check.title}" {there} in the sandbox, but {here} in a kit'
                break
    return finding


def _in_process(case: Case, judge: Judge) -> dict[str, bool]:
    """Even a speed check has to run, since it can forfeit the points of the others."""
    verdicts = [judge.judge(check) for check in checks_for(case, judge)]
    return {v.check.id: v.passed for v in verdicts if not v.check.is_speed}


def _in_the_sandbox(case: Case, judge: Judge) -> Finding:
    for check in checks_for(case, judge):
        if _lost(judge.judge(check)) and case.kind == "mutant" and not case.only:
            break
    verdicts = list(judge.verdicts.values())
    failed = list(filter(_lost, verdicts))
    # Code that raises fails even a check that asserts nothing. That counts only if no other fails.
    is_decisive = case.kind == "wrong" and len(failed) == 1
    finding = Finding(caught_by={v.check.id for v in failed if is_decisive or _was_judged(v)})
    if case.kind in ("mutant", "partial"):
        finding.problem = SURVIVES if case.kind == "mutant" and not failed else None
        return finding
    if not any(isinstance(verdict.failure, Stopped) for verdict in verdicts):
        finding.passed = {v.check.id: v.passed for v in verdicts if not v.check.is_speed}
    feedback = explain(judge, investigate=case.kind == "wrong" and not case.seed)
    checks = [verdict.check for verdict in verdicts if not verdict.check.skip_reason]
    entries = result_from(judge.settings, checks, judge.verdicts, feedback, 1).entries
    own = [entry for entry in entries if case.task in ("", entry.task)]
    finding.mistake = next((entry.mistake for entry in own if entry.mistake), None)
    finding.is_located = any(entry.location for entry in own)
    finding.problem = _problem(case, entries, own, finding.mistake)
    return finding


def _lost(verdict: Verdict) -> bool:
    return not verdict.passed and not verdict.check.skip_reason


def _was_judged(verdict: Verdict) -> bool:
    """Whether the check itself found fault with what it was given."""
    failure = verdict.failure
    is_accident = isinstance(failure, Stopped | Blocked) or (
        isinstance(failure, Raised) and bool(failure.location)
    )
    return bool(verdict.runs) and not is_accident


def _problem(case: Case, entries: list[Entry], own: list[Entry], named: str | None) -> str | None:
    earned = sum(entry.score for entry in own)
    if case.kind == "template" or (case.kind == "nonsense" and case.task):
        names = "".join(f"\n{entry.name}" for entry in own if entry.score)
        return f"earns {earned:g} points:{names}" if earned else None
    is_right = case.kind in ("reference", "right")
    for entry in entries:
        if entry.status != "passed" and (is_right or entry not in own):
            advice = f"\nIf {entry.task} builds on {case.task}, list that in its 'needs'."
            return f"fails {entry.name}:\n{entry.output}" + advice * (case.kind == "broken")
    if is_right or case.kind == "broken":
        return None
    if all(entry.status == "passed" for entry in own):
        return "gets full marks"
    wanted = case.answer
    if wanted and wanted.points is not None and not math.isclose(earned, wanted.points):
        return f"earns {earned:g} points, not {wanted.points:g}"
    if wanted and named != wanted.mistake and not case.seed:
        return f"is named {named or 'nothing'}, not {wanted.mistake or 'nothing'}"
    return None
