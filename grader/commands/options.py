"""Options that several commands share."""

from pathlib import Path

import click

EXISTING = click.Path(exists=True, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

course = click.option(
    "--course",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Your own course folder. Without it, the bundled assignments are used.",
)
assignment = click.option(
    "--assignment", "name", metavar="NAME", help="Needed only where the file names do not decide."
)
trust = click.option(
    "--trust", is_flag=True, help="Run student code even where it cannot be confined."
)
