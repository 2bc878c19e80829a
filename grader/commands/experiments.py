"""grader experiments"""

import sys
from pathlib import Path

import click

from grader.assignment.folders import find_assignment
from grader.checks.store import Store
from grader.commands import options
from grader.experiments.lab import Lab
from grader.experiments.run import DATA, PAGE, find_experiments, run_experiments, summary
from grader.marking.suite import Suite
from grader.sandbox.launch import open_runner
from grader.submission.detect import detect_assignment
from grader.submission.upload import read_upload


@click.command()
@click.argument("submission", type=options.EXISTING)
@options.assignment
@click.option("--out", type=options.FOLDER, help="By default, SUBMISSION-experiments, here.")
@click.option("--only", multiple=True, metavar="EXPERIMENT", help="Run just this one. Repeatable.")
@options.course
@options.trust
def experiments(
    submission: Path,
    name: str | None,
    out: Path | None,
    only: tuple[str, ...],
    course: Path | None,
    trust: bool,
) -> None:
    """Draw the report's figures and tables with a submission's code."""
    upload = read_upload(submission)
    assignment = find_assignment(course, name) if name else detect_assignment(course, [upload])
    chosen = find_experiments([assignment.template, assignment.reference], only)
    out = out or Path(f"{upload.name.removesuffix('.zip')}-experiments")
    out.mkdir(parents=True, exist_ok=True)
    trust, has_fault = trust or assignment.owns(submission), False
    with open_runner(assignment, [submission], [out / PAGE], trust) as runner:
        session = Suite(assignment, Store(None), "").session(runner, upload)
        is_reference = submission.resolve() == assignment.reference
        lab = Lab(session, upload, assignment.template / DATA, is_reference)
        for result in run_experiments(chosen, lab, out, assignment.settings.title, upload.name):
            has_fault = has_fault or bool(result.traceback)
            click.echo(summary(result))
    click.echo(f"Wrote {out / PAGE}")
    if has_fault:
        sys.exit(1)
