"""The modules of the grader that a kit needs."""

import ast
from collections.abc import Iterable

from grader.assignment.folders import PACKAGE


def runtime_for(sources: Iterable[str]) -> dict[str, str]:
    """Those that these sources import, directly or through each other, by path."""
    found: dict[str, str] = {}
    queue = list(sources)
    for source in queue:
        for module in _imported(source):
            parts = module.split(".")
            paths = ["/".join([*parts[:end], "__init__.py"]) for end in range(1, len(parts) + 1)]
            for path in [*paths, "/".join(parts) + ".py"] if parts[0] == PACKAGE.name else []:
                if path not in found and (PACKAGE.parent / path).is_file():
                    found[path] = (PACKAGE.parent / path).read_text(encoding="utf-8")
                    queue.append(found[path])
    return found


def _imported(source: str) -> list[str]:
    modules = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            modules += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return modules
