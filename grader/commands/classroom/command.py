"""grader class"""

import sys
from pathlib import Path
from typing import Any

import click

from grader.commands import options
from grader.commands.classroom import run
from grader.commands.classroom.output import Choices, is_given
from grader.commands.classroom.pages import points
from grader.errors import UsageError
from grader.reports.gradescope import printable

MAX_CHANGES = 30  # in the terminal; the report has them all


@click.command("class")
@click.argument("export", type=options.EXISTING)
@options.assignment
@click.option("--out", type=options.FOLDER, required=True, help="A run resumes from this folder.")
@click.option("--marks", metavar="FILE", help="CSV of staff marks, overrides and comments, by id.")
@click.option("--due", metavar="DATE", help="Such as '2025-03-14 23:59 America/New_York'.")
@click.option("--gradebook", metavar="FILE", help="The LMS's export, to write gradebook.csv from.")
@click.option("--column", metavar="NAME", help="The gradebook's column to fill.")
@click.option(
    "--layout",
    type=click.Choice(["students", "sections"]),
    help="What the folders in EXPORT are. Needed only where that is unclear.",
)
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Submissions to grade at once. By default, one for each core.",
)
@click.option(
    "--reveal",
    type=click.Choice(["visible", "after_due_date", "after_published"]),
    default="visible",
    show_default=True,
    help="Feedback pages show the checks up to this visibility.",
)
@options.course
@options.trust
def grade_class(
    export: Path,
    out: Path,
    marks: str | None,
    due: str | None,
    gradebook: str | None,
    column: str | None,
    **others: Any,
) -> None:
    """Grade a class: a download from Gradescope or an LMS, or a folder for each student.

    Later runs with the same --out keep --marks, --due, --gradebook and --column. The value 'none'
    drops one.
    """
    choices = Choices(_absolute(marks), due, _absolute(gradebook), column)
    summary = run.grade_class(
        run.Request(export=export.resolve(), out=out.resolve(), choices=choices, **others)
    )
    _print(summary)
    gradebook_file = "gradebook.csv, " if summary.roster.gradebook and not summary.refusal else ""
    click.echo(f"Wrote grades.csv, {gradebook_file}report.html, feedback/ and staff/ in {out}")
    if summary.refusal:
        raise UsageError(printable(summary.refusal, 100_000))
    if failures := summary.graded.failures:
        click.echo(
            f"The autograder failed on some submissions. Run it again to retry them.\n"
            f"Their pages in staff/ hold the details. The first says: {failures[0]!r}",
            err=True,
        )
        sys.exit(1)


def _absolute(path: str | None) -> str | None:
    return str(Path(path).resolve()) if is_given(path) else path


def _print(summary: run.Summary) -> None:
    for warning in summary.warnings:
        click.echo(f"Warning: {printable(warning, 100_000)}", err=True)
    rows, roster, graded = summary.report.rows, summary.roster, summary.graded
    submissions = len(graded.keys) + len(graded.unreadable)
    items = ", ".join(roster.marks.items) or "nothing"
    facts = {
        "Download": summary.download.source,
        "Students": len(rows),
        "Submissions": f"{submissions} ({graded.unchanged} unchanged since last run)",
        "Due": roster.deadline.due and summary.choices.due,
        "Marks": roster.marks.path and f"{roster.marks.path} (adds {items})",
        "Gradebook": roster.gradebook and roster.gradebook.path,
        "Without a score": sum(row.score is None for row in rows),
        "Needing a person": sum(map(bool, rows.values())) + len(roster.absent),
        "With notes to read": sum(bool(row.notes) for row in rows),
        "Late": sum(bool(row.lateness.days or row.lateness.is_undecided) for row in rows),
        "Differing from Gradescope's score": sum(row.differs for row in rows),
        "Changed since last run": len(summary.changes),
    }
    for what, fact in facts.items():
        if fact:
            click.echo(f"{what}: {fact}")
    for row, before in summary.changes[:MAX_CHANGES]:
        change = f"{points(before) or 'no grade'} -> {points(row.final) or 'no grade'}"
        click.echo(f"  {printable(row.student.label, 400)}: {change}")
    if len(summary.changes) > MAX_CHANGES:
        click.echo("  The report lists the others.")
