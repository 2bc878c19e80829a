"""Grades the audit's cases on all cores, and says what is wrong with each."""

import math
import multiprocessing
import queue
from collections.abc import Iterator
from typing import Any, NamedTuple

from grader.assignment.folders import Assignment
from grader.commands.audit.cases import Case
from grader.commands.grading import open_session
from grader.errors import UsageError
from grader.sandbox.launch import open_runner
from grader.sandbox.runner import Runner
from grader.submission.upload import Upload, read_upload
from grader.suite.run import Suite, with_suite
from grader.trials.check import Outcome


class Finding(NamedTuple):
    case: Case
    problem: str | None
    mistake: str | None = None  # as the feedback named it


def audit(assignment: Assignment, cases: list[Case], jobs: int) -> Iterator[Finding]:
    context = multiprocessing.get_context("spawn")
    position, findings = context.Value("i", 0), context.Queue()
    arguments = (assignment, cases, position, findings)
    processes = [context.Process(target=_work, args=arguments) for _ in range(jobs)]
    for process in processes:
        process.start()
    try:
        for _ in cases:
            index, *finding = _next(findings, processes)
            yield Finding(cases[index], *finding)
    finally:
        for process in processes:
            process.kill()
            process.join()


def _next(findings: Any, processes: list[Any]) -> Any:
    while True:
        try:
            message = findings.get(timeout=1)
        except queue.Empty:
            if any(process.exitcode for process in processes):
                raise RuntimeError("a process of the audit has crashed") from None
            continue
        if isinstance(message, UsageError):
            raise message
        return message


def _work(assignment: Assignment, cases: list[Case], position: Any, findings: Any) -> None:
    def body(suite: Suite) -> None:
        others = read_upload(assignment.reference).files  # helper modules and data
        parent = multiprocessing.parent_process()
        while parent and parent.is_alive():
            with position.get_lock():
                index, position.value = position.value, position.value + 1
            if index >= len(cases):
                return
            case = cases[index]
            if case.seed and case.seed != suite.library.seed:
                suite.use_seed(case.seed, None)
            files = others | {file: source.encode() for file, source in case.sources.items()}
            findings.put((index, *_examine(case, suite, runner, Upload(files))))

    try:
        with open_runner(assignment, [], [], trust=True) as runner:
            with_suite(assignment, body)
    except UsageError as error:
        findings.put(UsageError(str(error)))


def _examine(
    case: Case, suite: Suite, runner: Runner, upload: Upload
) -> tuple[str | None, str | None]:
    def run(tasks: list[str]) -> Iterator[list[Outcome]]:
        session = open_session(suite.assignment, runner, upload)
        explain = case.kind != "mutant" and not case.seed
        return suite.run(session, lambda check: check.task in tasks, explain)

    if case.kind == "mutant":  # one failed check is enough, and most likely in its own task
        for tasks in (case.tasks[:1], case.tasks[1:]):
            for outcomes in run(tasks):
                if failed := [o for o in outcomes if o.status not in ("passed", "pending")]:
                    return failed[0].traceback, None
        return "survives", None
    *_, outcomes = run(case.tasks)
    named = next((o.mistake for o in outcomes if o.mistake and o.check.task == case.tasks[0]), None)
    return _problem(case, outcomes, named), named


def _problem(case: Case, outcomes: list[Outcome], named: str | None) -> str | None:
    if crashed := [outcome.traceback for outcome in outcomes if outcome.traceback]:
        return f"trips up a check:\n{crashed[0]}"
    if case.kind in ("template", "nonsense"):
        earned = sum(outcome.points for outcome in outcomes)
        return f"earns {earned:g} points" if earned else None
    wrong_task = case.tasks[0] if case.kind == "wrong" else None
    for outcome in outcomes:
        if outcome.status != "passed" and outcome.check.task != wrong_task:
            return f"fails {outcome.check.name} on {outcome.check.task}:\n{outcome.output}"
    if not (wrong_task and case.entry):
        return None
    earned = sum(outcome.points for outcome in outcomes if outcome.check.task == wrong_task)
    if all(outcome.status == "passed" for outcome in outcomes):
        return "gets full marks"
    if case.entry.points is not None and not math.isclose(earned, case.entry.points):
        return f"earns {earned:g} points, not {case.entry.points:g}"
    if named != case.entry.mistake and not case.seed:
        return f"is named {named or 'nothing'}, not {case.entry.mistake or 'nothing'}"
    return None
