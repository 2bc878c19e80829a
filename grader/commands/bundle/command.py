"""grader bundle"""

from pathlib import Path

import click

from grader.assignment.folders import find_assignment
from grader.commands import options
from grader.commands.bundle.build import write_bundle


@click.command()
@click.argument("name")
@click.option("--out", type=options.FILE, help="The zip. By default, NAME-autograder.zip.")
@options.course
def bundle(name: str, out: Path | None, course: Path | None) -> None:
    """Write the zip for Gradescope's "Configure Autograder" page."""
    assignment, out = find_assignment(course, name), out or Path(f"{name}-autograder.zip")
    notes = write_bundle(assignment, out)
    click.echo(f"Wrote {out}. It holds the solutions: give it to Gradescope only.")
    click.echo("\n".join(notes))
