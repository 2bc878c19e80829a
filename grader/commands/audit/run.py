"""Grades the audit's cases on all cores."""

import dataclasses
import sys
from contextlib import closing
from functools import partial
from typing import NamedTuple

import click

from grader.assignment.folders import Assignment
from grader.commands.audit.cases import Case
from grader.commands.audit.examine import Finding, examiner
from grader.commands.pool import Lost, run_all
from grader.marking.check import Check
from grader.marking.suite import prepare
from grader.sandbox.launch import open_runner

Findings = list[tuple[Case, Finding]]


class Audit(NamedTuple):
    findings: Findings
    checks: list[Check]  # those that carry points
    idle: list[Check]  # nothing could fail them


def audit(assignment: Assignment, cases: list[Case], jobs: int | None) -> Audit:
    with open_runner(assignment, [], [], trust=True) as runner:  # once, and not in each process
        checks = [check for check in prepare(assignment, runner).checks if check.points]
    findings = _examine_all(assignment, cases, jobs, "Auditing")
    idle = _idle(checks, findings)
    # A mutant was dropped at its first failure, so later checks have yet to see it.
    unseen = [check for check in idle if not check.after_values]
    again = [
        dataclasses.replace(case, only=only)
        for case in cases
        if case.kind == "mutant" and (only := tuple(c.id for c in unseen if case.touches(c)))
    ]
    if again:
        idle = _idle(idle, _examine_all(assignment, again, jobs, "Trying the unfailed checks"))
    return Audit(findings, checks, idle)


def _idle(checks: list[Check], findings: Findings) -> list[Check]:
    useful = {check for _, finding in findings for check in finding.caught_by}
    return [check for check in checks if check.id not in useful]


def _examine_all(
    assignment: Assignment, cases: list[Case], jobs: int | None, label: str
) -> Findings:
    with (
        closing(run_all(partial(examiner, assignment), cases, jobs)) as running,
        click.progressbar(running, len(cases), label, show_pos=True, file=sys.stderr) as bar,
    ):
        return [
            (case, Finding(f"trips up the grader:\n{got.reason}") if isinstance(got, Lost) else got)
            for case, got in bar
        ]
