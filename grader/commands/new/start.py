"""Starts an instructor's own assignment from a small one that works."""

import re
import secrets
from pathlib import Path

from grader.commands.archive import read_tree, write_tree
from grader.errors import UsageError

SCAFFOLD = Path(__file__).with_name("scaffold")


def scaffold(course: Path, name: str) -> list[Path]:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", name, re.ASCII):
        raise UsageError("An assignment's name has only letters, digits, '_' and '-'.")
    files = {}
    for part in ("reference", "student_template", "tests"):
        if (course / part / name).exists():
            raise UsageError(f"{course / part / name} exists already. Nothing was written.")
        for path, content in read_tree(SCAFFOLD / part, f"{part}/{name}/").items():
            content = content.replace(b"NEW_SEED", secrets.token_hex(12).encode())
            files[path] = content.replace(b"NEW_NAME", name.encode())
    write_tree(files, course)
    return [course / path for path in files]
