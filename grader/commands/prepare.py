"""grader prepare"""

from pathlib import Path

import click

from grader.assignment.folders import find_assignment
from grader.commands import options
from grader.marking import suite
from grader.sandbox.launch import open_runner


@click.command(hidden=True)
@click.argument("name")
@options.course
def prepare(name: str, course: Path | None) -> None:
    """Check that the reference gets full marks, and store inputs and answers for later runs."""
    assignment = find_assignment(course, name)
    with open_runner(assignment, [], [], trust=True) as runner:
        suite.prepare(assignment, runner)
