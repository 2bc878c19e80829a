"""grader audit"""

import sys
from pathlib import Path

import click

from grader.assignment.folders import find_assignment
from grader.commands import options
from grader.commands.audit import run, summary
from grader.commands.audit.cases import cases
from grader.commands.audit.gallery import read_gallery


@click.command()
@click.argument("name")
@click.option("--mutants/--no-mutants", default=True, help="Also mutate the reference.")
@click.option("--seeds", default=0, type=click.IntRange(0), help="Repeat the gallery on N others.")
@click.option("--show-equivalent", is_flag=True, help="List the mutants that the gallery excuses.")
@click.option("--jobs", type=click.IntRange(1), help="Default: all cores.")
@options.course
def audit(
    name: str,
    mutants: bool,
    seeds: int,
    show_equivalent: bool,
    jobs: int | None,
    course: Path | None,
) -> None:
    """Measure how strong and how fair an assignment's checks are. Exits 1 on any problem."""
    assignment = find_assignment(course, name)
    todo = list(cases(assignment, read_gallery(assignment), mutants, seeds))
    done = run.audit(assignment, todo, jobs)
    problems = list(summary.problems(done))
    excused = summary.equivalents(done) if show_equivalent else []
    click.echo("\n".join([*excused, *problems, *summary.figures(done)]))
    sys.exit(bool(problems))
