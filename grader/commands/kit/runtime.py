"""The modules of the grader that a kit needs."""

import ast
from collections.abc import Iterable, Iterator
from functools import cache

from grader.assignment.folders import PACKAGE
from grader.assignment.source import statements_of


def runtime_for(sources: Iterable[str]) -> dict[str, str]:
    """Those that these sources import, directly or through each other, by path."""
    codecs = (f"import grader.boundary.{path.stem}" for path in PACKAGE.glob("boundary/*.py"))
    found: dict[str, str] = {}
    queue = [*sources, *codecs]  # a codec is imported by its name, when its value turns up
    for source in queue:
        for module in _imported(source):
            parts = module.split(".")
            paths = ["/".join([*parts[:end], "__init__.py"]) for end in range(1, len(parts) + 1)]
            for path in [*paths, "/".join(parts) + ".py"]:
                if path not in found and (PACKAGE.parent / path).is_file():
                    found[path] = (PACKAGE.parent / path).read_text(encoding="utf-8")
                    queue.append(found[path])
    return found


@cache
def _imported(source: str) -> list[str]:
    """The names of the grader's that the source imports."""
    names = _imports_in(statements_of(source))
    return [name for name in names if name.partition(".")[0] == PACKAGE.name]


def _imports_in(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for node in nodes:
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(str(module), names):
                yield from (module, *(f"{module}.{alias.name}" for alias in names))
            case ast.If(ast.Name("TYPE_CHECKING")):
                pass
            case _:
                inside = ast.iter_child_nodes(node)
                yield from _imports_in(child for child in inside if not isinstance(child, ast.expr))
