"""grader grade"""

import sys
from pathlib import Path

import click

from grader.commands import options


@click.command()
@click.argument("submission", type=options.EXISTING)
@options.assignment
@click.option("--results", "output", type=options.FILE, help="Write Gradescope's results.json.")
@click.option("--metadata", type=options.FILE, help="Gradescope's submission_metadata.json.")
@options.course
@options.trust
def grade(
    submission: Path,
    name: str | None,
    output: Path | None,
    metadata: Path | None,
    course: Path | None,
    trust: bool,
) -> None:
    """Grade one submission: a folder or a zip."""
    from grader.assignment.folders import find_assignment
    from grader.commands import grading
    from grader.reports import gradescope as report
    from grader.reports import terminal
    from grader.submission.upload import read_upload

    if output:
        report.write(report.provisional(), output)  # an older grade must never be left there
    if name:
        assignment = find_assignment(course, name)
    else:
        assignment = grading.detect_assignment(course, [read_upload(submission)])
    results = grading.grade(assignment, submission, output, metadata, trust)
    click.echo(f"{assignment.settings.title}\n{results['output']}")
    if results["extra_data"].get("incomplete"):
        click.echo(results["extra_data"]["traceback"], err=True)
        sys.exit(1)
    if not results["extra_data"].get("refused"):
        for text, colour in terminal.report(results, assignment.settings):
            click.secho(text, fg=colour)
