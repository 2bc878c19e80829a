"""grader kit"""

from pathlib import Path

import click

from grader.assignment.folders import find_assignment
from grader.commands import options
from grader.commands.kit.build import write_kit


@click.command()
@click.argument("name")
@click.option("--out", type=click.Path(path_type=Path), help="A new folder, or a file.zip.")
@options.course
def kit(name: str, out: Path | None, course: Path | None) -> None:
    """Write the folder that students work in."""
    out = out or Path(f"{name}-kit")
    for note in write_kit(find_assignment(course, name), out):
        click.echo(note)
    click.echo(f"Wrote {out}. Students run: pip install -r requirements.txt, then pytest")
