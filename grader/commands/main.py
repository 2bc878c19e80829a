"""The command line: a thin layer over one module for each command."""

import io
import pkgutil
import sys

import click

from grader import startup
from grader.errors import UsageError

COMMANDS = {
    "audit": "audit.command:audit",
    "bundle": "bundle.command:bundle",
    "class": "classroom.command:grade_class",
    "experiments": "experiments:experiments",
    "grade": "grade:grade",
    "kit": "kit.command:kit",
    "new": "new.command:new",
    "prepare": "prepare:prepare",
}


class Commands(click.Group):
    """Imports a command only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        place = COMMANDS.get(cmd_name)
        return pkgutil.resolve_name(f"grader.commands.{place}") if place else None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ml-autograder")
def commands() -> None:
    """Grade numerical machine-learning homework."""


def main() -> None:
    startup.before_imports()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        commands(prog_name="grader")
    except (UsageError, OSError) as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2)
    finally:
        startup.before_fork_or_exit()
