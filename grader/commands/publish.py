"""grader kit and prepare"""

from pathlib import Path

import click

from grader.commands import options


@click.command()
@click.argument("name")
@click.option("--out", type=click.Path(path_type=Path), help="A new folder, or a file.zip.")
@options.course
def kit(name: str, out: Path | None, course: Path | None) -> None:
    """Write the folder that students work in."""
    from grader.assignment.folders import find_assignment
    from grader.commands.kit.build import write_kit

    out = out or Path(f"{name}-kit")
    for note in write_kit(find_assignment(course, name), out):
        click.echo(note)
    click.echo(f"Wrote {out}. Students run: pip install -r requirements.txt, then pytest")


@click.command(hidden=True)
@click.argument("name")
@options.course
def prepare(name: str, course: Path | None) -> None:
    """Check that the reference gets full marks, and store inputs and answers for later runs."""
    from grader.assignment.folders import find_assignment
    from grader.marking.suite import prepare
    from grader.sandbox.launch import open_runner

    assignment = find_assignment(course, name)
    with open_runner(assignment, [], [], trust=True) as runner:
        prepare(assignment, runner)
