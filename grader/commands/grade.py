"""grader grade"""

import sys
import traceback
from pathlib import Path

import click

from grader.assignment.folders import Assignment, find_assignment
from grader.commands import options
from grader.errors import UsageError
from grader.reports import terminal
from grader.reports.gradescope import Results, printable, results_of, summary, write
from grader.reports.policy import Policy
from grader.reports.result import Result
from grader.sandbox.launch import open_runner
from grader.submission.detect import detect_assignment
from grader.submission.upload import Upload, read_upload


@click.command()
@click.argument("submission", type=options.EXISTING)
@options.assignment
@click.option("--results", "output", type=options.FILE, help="Write Gradescope's results.json.")
@click.option("--metadata", type=options.EXISTING, help="Gradescope's submission_metadata.json.")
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
    if output:  # an older grade must never be left there
        write(results_of(Result()), output)
    upload = read_upload(submission)
    assignment = find_assignment(course, name) if name else detect_assignment(course, [upload])
    result, results = _grade(assignment, submission, upload, output, metadata, trust)
    click.echo(assignment.settings.title)
    if results["extra_data"].get("refused"):
        return click.echo(results["output"])
    policy_lines = results["output"].removeprefix(results_of(result)["output"])
    click.echo(printable(summary(result) + policy_lines, 10_000))
    if result.traceback:
        click.echo(result.traceback, err=True)
        sys.exit(1)
    for text, colour in terminal.lines(result):
        click.secho(printable(text, 20_000), fg=colour)
    return None


def _grade(
    assignment: Assignment,
    submission: Path,
    upload: Upload,
    output: Path | None,
    metadata: Path | None,
    trust: bool,
) -> tuple[Result, Results]:
    """Before and after the assignment's policy. Whatever happens, `output` holds valid results."""
    policy = Policy(assignment.settings, metadata)

    def publish(results: Results) -> Results:
        if output:
            write(results, output)
        return results

    def publish_so_far(result: Result) -> Results:
        return publish(policy.with_ledger(results_of(result)))

    publish_so_far(Result())
    secrets, trust = [submission, *filter(None, [metadata])], trust or assignment.owns(submission)
    try:
        # The runner starts first, so that it gets ready while NumPy and pytest are imported.
        with open_runner(assignment, secrets, filter(None, [output]), trust) as runner:
            from grader.commands.grading import grade_upload, pending, prepare

            suite = prepare(assignment, runner)
            if refusal := policy.refusal(results_of(pending(suite))):
                return pending(suite), publish(refusal)
            result = grade_upload(suite, runner, upload, publish_so_far if output else None)
    except Exception as error:
        result = Result(traceback=traceback.format_exc())
        publish_so_far(result)
        if isinstance(error, UsageError):
            raise
    return result, publish(policy.apply(results_of(result)))
