"""Grades the audit's cases on all cores, and says what is wrong with each."""

import math
import multiprocessing
import queue
from collections.abc import Iterator
from typing import Any, NamedTuple

from grader.assignment.folders import Assignment
from grader.checks.store import Store
from grader.commands.audit.cases import Case
from grader.errors import UsageError
from grader.feedback.explain import explain
from grader.marking.child import in_child
from grader.marking.marker import Marker
from grader.marking.run import run_checks
from grader.marking.suite import Suite, prepare, rehearse
from grader.reports.assemble import result_from
from grader.reports.result import Entry
from grader.sandbox.launch import open_runner
from grader.sandbox.runner import Runner
from grader.submission.upload import Upload, read_upload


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
    try:
        with open_runner(assignment, [], [], trust=True) as runner:
            suite = prepare(assignment, runner)
            others = read_upload(assignment.reference).files  # helper modules and data
            parent = multiprocessing.parent_process()
            while parent and parent.is_alive():
                with position.get_lock():
                    index, position.value = position.value, position.value + 1
                if index >= len(cases):
                    return
                case = cases[index]
                if case.seed and case.seed != suite.seed:
                    suite = Suite(assignment, Store(None), case.seed)
                    rehearse(suite, runner)
                files = others | {file: source.encode() for file, source in case.sources.items()}
                findings.put((index, *_examine(case, suite, runner, Upload(files))))
    except UsageError as error:
        findings.put(UsageError(str(error)))


def _examine(
    case: Case, suite: Suite, runner: Runner, upload: Upload
) -> tuple[str | None, str | None]:
    def mark(marker: Marker) -> list[Entry]:
        judge = suite.judge(marker)
        checks = [check for check in marker.checks if check.task in case.tasks]
        if case.kind == "mutant":  # one failed check is enough, and most likely in its own task
            checks.sort(key=lambda check: check.task != case.tasks[0])
        for check in checks:
            if not judge.judge(check).passed and case.kind == "mutant":
                break
        feedback = explain(judge, investigate=case.kind != "mutant" and not case.seed)
        return result_from(
            marker.settings, list(judge.verdicts), judge.verdicts, feedback, 1
        ).entries

    marker = suite.marker(suite.session(runner, upload))
    entries = in_child(lambda: run_checks(suite.assignment, marker, mark))
    if case.kind == "mutant":
        return "survives" if all(entry.status == "passed" for entry in entries) else None, None
    named = next((e.mistake for e in entries if e.mistake and e.task == case.tasks[0]), None)
    return _problem(case, entries, named), named


def _problem(case: Case, entries: list[Entry], named: str | None) -> str | None:
    if case.kind in ("template", "nonsense"):
        earned = sum(entry.score for entry in entries)
        return f"earns {earned:g} points" if earned else None
    wrong_task = case.tasks[0] if case.kind == "wrong" else None
    for entry in entries:
        if entry.status != "passed" and entry.task != wrong_task:
            return f"fails {entry.name}:\n{entry.output}"
    if not (wrong_task and case.entry):
        return None
    earned = sum(entry.score for entry in entries if entry.task == wrong_task)
    if all(entry.status == "passed" for entry in entries):
        return "gets full marks"
    if case.entry.points is not None and not math.isclose(earned, case.entry.points):
        return f"earns {earned:g} points, not {case.entry.points:g}"
    if named != case.entry.mistake and not case.seed:
        return f"is named {named or 'nothing'}, not {case.entry.mistake or 'nothing'}"
    return None
