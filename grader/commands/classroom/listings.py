"""The part of an upload that staff read and that is compared: its graded code, as text."""

import re
from pathlib import PurePosixPath

from grader.commands.classroom.output import Listing
from grader.submission import notebook
from grader.submission.choose import Code
from grader.submission.hand_in import imported_helpers

MAX_CHARACTERS = 300_000  # of one submission's code


def listings_of(code: Code) -> list[Listing]:
    """The graded files, and then the modules that they import."""
    roles = {path: file for file, path in code.chosen.items()}
    roles |= {path: PurePosixPath(path).name for path in imported_helpers(code)}
    listings, room = [], MAX_CHARACTERS
    for path, role in roles.items():
        for cell, text in cells_of(code.files[path]).items():
            if room > 0:
                listings.append(Listing(role, path, cell, text[:room]))
                room -= len(text) + 100  # so that empty cells run out too
    return listings


def cells_of(content: bytes) -> dict[int | None, str]:
    """A notebook's code cells by number. Any other file is one piece, without a number."""
    text = re.sub(r"\r\n?", "\n", notebook.code_text(content))
    if not notebook.is_notebook(content):
        return {None: text}
    _, *pieces = notebook.HEADING.split(text)
    return {int(cell): code[1:] for cell, code in zip(pieces[::2], pieces[1::2], strict=True)}
