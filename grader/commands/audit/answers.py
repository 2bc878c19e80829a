"""Versions of the reference, as changes to the text of its modules and notebooks."""

import ast
import json
import textwrap
from collections.abc import Collection, Iterator
from typing import NamedTuple

from grader.assignment.folders import Assignment
from grader.assignment.settings import Task
from grader.assignment.source import Definition, parse, statements_of


class Cell(NamedTuple):
    file: str
    number: int  # a module is one cell

    def __str__(self) -> str:
        return f"{self.file}, cell {self.number}" if self.file.endswith(".ipynb") else self.file


Cells = dict[Cell, str]


def reference_cells(assignment: Assignment) -> Cells:
    sources = [assignment.code[file] for file in assignment.settings.files]
    return {Cell(s.file, number): text for s in sources for number, text in s.cells.items()}


def as_files(assignment: Assignment, cells: Cells) -> dict[str, bytes]:
    """The graded files that hold these cells."""
    files = {}
    for file in dict.fromkeys(cell.file for cell in cells):
        source = assignment.code[file]
        if source.is_notebook:
            rewritten = [
                {"cell_type": "code", "source": cells.get(Cell(file, number), "")}
                for number in range(1, max(source.cells) + 1)
            ]
            files[file] = json.dumps({"cells": rewritten}).encode()
        else:
            files[file] = cells[Cell(file, 1)].encode()
    return files


def definitions(text: str, name: str, owner: str | None = None) -> list[Definition]:
    """The functions and classes of that name, at any depth or else in the class `owner`."""
    around = definitions(text, owner) if owner else statements_of(text)
    nodes = (node for statement in around for node in ast.walk(statement))
    return [node for node in nodes if isinstance(node, Definition) and node.name == name]


def redefined(cells: Cells, code: str, owner: str | None) -> Cells:
    """Put each definition of `code` in place of its namesake, and anything else after the last."""
    cells, lines = dict(cells), code.split("\n")
    statements = ast.parse(code).body
    homes = [_namesake(cells, node, owner) for node in statements]
    last = next((home[0] for home in homes if home), list(cells)[-1])
    for new in statements:
        text = "\n".join(lines[_first_line(new) : new.end_lineno])
        if home := _namesake(cells, new, owner):
            last, old = home
            kept = cells[last].split("\n")
            kept[_first_line(old) : old.end_lineno] = [textwrap.indent(text, " " * old.col_offset)]
            cells[last] = "\n".join(kept)
        else:
            cells[last] = f"{cells[last].rstrip()}\n\n{text}\n"
    return cells


def returning(
    cells: Cells, value: str, task: Task | None, others: Collection[Task], constructors: bool
) -> Cells:
    """Make the task's function, the methods of its class, or else every function, return `value`.

    A variable is set to the value instead. What belongs to one of the `others` is left alone.
    With `constructors`, those do nothing, so that they refuse no bad argument either.
    """
    cells = {cell: text for cell, text in cells.items() if not task or cell.file == task.file}
    own = {c for c, text in cells.items() if task and definitions(text, task.name, task.method_of)}
    if task and not own and any(task.name in _variables(text) for text in cells.values()):
        last = list(cells)[-1]
        return {**cells, last: f"{cells[last]}\n{task.name} = {value}\n"}
    spared = {other.name for other in others if task and other.file == task.file and other != task}
    for cell in own or [cell for cell, text in cells.items() if statements_of(text)]:
        tree = parse(cells[cell])
        lines = (
            [d.lineno for d in definitions(cells[cell], task.name, task.method_of)] if task else []
        )
        for node in _functions(tree, lines):
            if constructors and task and node.name == "__init__":
                node.body = [ast.Pass()]
                cells[cell] = ast.unparse(tree)
            elif node.lineno in lines or not (node.name in spared or node.name.startswith("_")):
                node.body = ast.parse(f"return {value}").body
                cells[cell] = ast.unparse(tree)
    return cells


def _functions(tree: ast.Module, lines: list[int]) -> Iterator[ast.FunctionDef]:
    """Those that are defined at or inside the definitions on these lines, or else all of them."""
    chosen = [
        node for node in ast.walk(tree) if isinstance(node, Definition) and node.lineno in lines
    ]
    for outer in chosen or tree.body:
        yield from (node for node in ast.walk(outer) if isinstance(node, ast.FunctionDef))


def _variables(text: str) -> set[str]:
    statements = [node for node in statements_of(text) if not isinstance(node, Definition)]
    names = (node for top in statements for node in ast.walk(top) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def _namesake(cells: Cells, new: ast.stmt, owner: str | None) -> tuple[Cell, Definition] | None:
    name = getattr(new, "name", "")
    for within in (owner, None):
        for cell in reversed(cells):  # in a notebook, a later definition replaces an earlier one
            if found := definitions(cells[cell], name, within):
                return cell, found[0]
    return None


def _first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])]) - 1
