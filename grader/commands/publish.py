"""grader kit, bundle, new and prepare"""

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
    write_kit(find_assignment(course, name), out)
    click.echo(f"Wrote {out}. Students run: pip install -r requirements.txt, then pytest")


@click.command()
@click.argument("name")
@click.option("--out", type=options.FILE, help="The zip. By default, NAME-autograder.zip.")
@options.course
def bundle(name: str, out: Path | None, course: Path | None) -> None:
    """Write the zip for Gradescope's "Configure Autograder" page."""
    from grader.assignment.folders import find_assignment
    from grader.commands.bundle import write_bundle

    out = out or Path(f"{name}-autograder.zip")
    write_bundle(find_assignment(course, name), out)
    click.echo(f"Wrote {out}. It holds the solutions: give it to Gradescope only.")


@click.command()
@click.argument("name")
@click.option("--course", type=options.FOLDER, default=".", help="By default, the current folder.")
def new(name: str, course: Path) -> None:
    """Start an assignment of your own from a small working one."""
    from grader.commands.new.start import scaffold

    for path in scaffold(course, name):
        click.echo(f"Wrote {path}")
    click.echo(f"Try it: grader audit {name} --course {course}")


@click.command(hidden=True)
@click.argument("name")
@options.course
def prepare(name: str, course: Path | None) -> None:
    """Check that the reference gets full marks, and store inputs and answers for later runs."""
    from grader.assignment.folders import find_assignment
    from grader.commands.rehearse import rehearse

    rehearse(find_assignment(course, name))
