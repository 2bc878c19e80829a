"""grader new"""

import shlex
from pathlib import Path

import click

from grader.commands import options
from grader.commands.new import from_solution, start


@click.command()
@click.argument("name")
@click.option(
    "--from",
    "solution",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Your solution: a .py file or a notebook. Without it, you get a small example.",
)
@click.option("--course", type=options.FOLDER, default=".", help="By default, the current folder.")
def new(name: str, solution: Path | None, course: Path) -> None:
    """Start an assignment of your own."""
    files, notes = from_solution.draft(solution) if solution else (start.example(), [])
    for path in start.write_assignment(files, course, name):
        click.echo(f"Wrote {path}")
    for note in notes:
        click.echo(note)
    click.echo(f"Next: grader audit {name} --course {shlex.quote(str(course))}")
