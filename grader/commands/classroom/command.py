"""grader class"""

import sys
from pathlib import Path
from typing import Any

import click

from grader.commands import options


@click.command("class")
@click.argument("export", type=options.EXISTING)
@options.assignment
@click.option("--out", type=options.FOLDER, required=True, help="A run resumes from this folder.")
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
    name: str | None,
    out: Path,
    jobs: int | None,
    reveal: Any,
    course: Path | None,
    trust: bool,
) -> None:
    """Grade Gradescope's export, or a folder of student folders and zips."""
    from grader.commands.classroom import run

    statuses, rows, warnings = run.grade_class(export, name, course, out, jobs, trust, reveal)
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)
    click.echo(f"Students: {len(rows)}")
    click.echo(
        f"Submissions: {statuses.total()} ({statuses['unchanged']} unchanged since last run)"
    )
    for what, count in {
        "Without a score": sum(row.score is None for row in rows),
        "With notes to read": sum(bool(row.notes) for row in rows),
        "Differing from Gradescope's score": sum(row.differs for row in rows),
    }.items():
        if count:
            click.echo(f"{what}: {count}")
    click.echo(f"Wrote grades.csv, report.html and feedback/ in {out}")
    if statuses["incomplete"]:
        click.echo(
            "The autograder failed on some submissions. Run it again to retry them.", err=True
        )
        sys.exit(1)
