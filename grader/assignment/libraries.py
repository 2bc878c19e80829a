"""The libraries that are installed here, and their names in a requirements.txt."""

import re
from collections import defaultdict
from functools import cache
from importlib import metadata
from pathlib import Path

INSTALLED_MODULE = re.compile(r"^(\w+)(?:[/.][^,\n]*)?\.(?:py|so|pyd),", re.MULTILINE)


@cache
def providers() -> dict[str, set[str]]:
    """The libraries that provide each top-level module.

    metadata.packages_distributions misses many on Python 3.10, such as NumPy and pandas.
    """
    found = defaultdict(set)
    for library in metadata.distributions():
        declared = (library.read_text("top_level.txt") or "").split()
        modules = {*declared, *INSTALLED_MODULE.findall(library.read_text("RECORD") or "")}
        name = library_name(library.name or "")
        for module in modules if name else ():
            found[module].add(name)
    return dict(found)


def library_name(requirement: str) -> str:
    """Such as "scikit-learn" for "Scikit_Learn>=1.6", and "" for a comment."""
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()


def requirements_in(folder: Path) -> list[str]:
    path = folder / "requirements.txt"
    lines = path.read_text(encoding="utf-8-sig").splitlines() if path.exists() else []
    return [line.strip() for line in lines if line.strip()]


def added_note(libraries: list[str]) -> str:
    return f"Added to requirements.txt, since the assignment imports them: {', '.join(libraries)}."
