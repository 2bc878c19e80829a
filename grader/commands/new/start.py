"""Writes the folders of a new assignment."""

import re
import secrets
from pathlib import Path

from grader.commands.archive import Files, read_tree, write_tree
from grader.errors import UsageError

SCAFFOLD = Path(__file__).with_name("scaffold")


def example() -> Files:
    """A small assignment that works."""
    return read_tree(SCAFFOLD)


def write_assignment(files: Files, course: Path, name: str) -> list[Path]:
    """Write "tests/a.py" to tests/NAME/a.py, and so on, with the name and a new seed filled in."""
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", name, re.ASCII):
        raise UsageError("An assignment's name has only letters, digits, '_' and '-'.")
    for part in ("reference", "student_template", "tests"):
        if (course / part / name).exists():
            raise UsageError(f"{course / part / name} exists already. Nothing was written.")
    placed = {}
    for path, content in files.items():
        if path.startswith("tests/") or path == "student_template/HANDOUT.md":
            content = content.replace(b"NEW_SEED", secrets.token_hex(12).encode())
            content = content.replace(b"NEW_NAME", name.encode())
        placed[path.replace("/", f"/{name}/", 1)] = content
    write_tree(placed, course)
    return [course / path for path in placed]
