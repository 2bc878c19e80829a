"""The command line: a thin layer. Each command imports what it needs only when it runs."""

import gc
import io
import os
import sys

import click

from grader.commands import experiments, grade, publish
from grader.commands.audit import command as audit
from grader.commands.bundle import command as bundle
from grader.commands.classroom import command as classroom
from grader.commands.new import command as new
from grader.errors import UsageError


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ml-autograder")
def commands() -> None:
    """Grade numerical machine-learning homework."""


for module in (audit, bundle, classroom, experiments, grade, new, publish):
    for command in vars(module).values():
        if isinstance(command, click.Command):
            commands.add_command(command)


def main() -> None:
    # The matrices are small: extra threads would only cost time and blur the speed checks.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        commands(prog_name="grader")
    except (UsageError, OSError) as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2)
    finally:
        gc.freeze()  # spares the exit a walk over every object
