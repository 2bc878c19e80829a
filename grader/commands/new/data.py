"""Finds the data files that a solution reads."""

import ast
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from grader.assignment.source import Source, is_code

WRITER = re.compile(r"(to_|save|write|imsave|imwrite|dump|tofile).*")


def data_of(solution: Source) -> dict[str, Path]:
    """The files beside or below it that it names. Those that it writes may hold the answers."""
    folder, nodes = solution.path.parent, list(solution.nodes())
    written = set()
    for node in nodes:
        if isinstance(node, ast.Call) and _writes(node):
            inside = list(ast.walk(node))
            variables = {each.id for each in inside if isinstance(each, ast.Name)}
            written |= _names_in(inside) | _names_in(_paths_assigned(variables, nodes))
    paths = _named_files(folder, _names_in(nodes))
    return {
        path.relative_to(folder).as_posix(): path
        for path in paths
        if path.name not in written and not is_code(path.name)
    }


def _writes(call: ast.Call) -> bool:
    name = ast.unparse(call.func).rpartition(".")[2]
    if name == "open":
        return any(re.fullmatch(r"[wax][bt+]*", text) for text in _names_in(ast.walk(call)))
    return bool(WRITER.fullmatch(name))


def _paths_assigned(variables: set[str], nodes: list[ast.AST]) -> Iterator[ast.AST]:
    """What these variables are set to, unless it comes from a call, which may read a file."""
    for node in nodes:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in variables:
            value = node.value.right if isinstance(node.value, ast.BinOp) else node.value
            is_path = isinstance(value, ast.Call) and ast.unparse(value.func).endswith("Path")
            yield from ast.walk(value) if is_path else [value]


def _names_in(nodes: Iterable[ast.AST]) -> set[str]:
    """Each string, split as a path would be."""
    values = [node.value for node in nodes if isinstance(node, ast.Constant)]
    return {part for text in values if isinstance(text, str) for part in re.split(r"[/\\]", text)}


def _named_files(folder: Path, names: set[str]) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name in names and not path.name.startswith("."):
            if path.is_dir():
                yield from _named_files(path, names)
            elif path.is_file():
                yield path
