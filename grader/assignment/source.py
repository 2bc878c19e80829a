"""Reads the instructor's modules and notebooks without running them."""

import ast
import importlib.util
import json
import re
import warnings
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from grader.assignment.markers import is_marked
from grader.errors import UsageError

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
Import = ast.Import | ast.ImportFrom
MAGIC = re.compile(r"^([ \t]*)(?:\w+ *= *)?[%!].*", re.MULTILINE)


def module_name(file: str) -> str:
    """Such as "nn.layers" for "nn/layers.py", and "nn" for "nn/__init__.py"."""
    return ".".join(PurePosixPath(file).with_suffix("").parts).removesuffix(".__init__")


def is_code(file: str) -> bool:
    return file.endswith((".py", ".ipynb"))


def parse(code: str) -> ast.Module:
    """The syntax tree of a module, or of a cell without its IPython magics."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # such as "\d" in a docstring
        try:
            return ast.parse(code)
        except SyntaxError:
            return ast.parse(MAGIC.sub(r"\1pass", code))


def statements_of(code: str) -> list[ast.stmt]:
    """Nothing, where the code does not compile: that is reported when the reference is run."""
    try:
        return parse(code).body
    except (SyntaxError, ValueError):
        return []


def names_in(node: ast.AST, context: type[ast.expr_context]) -> set[str]:
    """The variables that are read (ast.Load) or assigned (ast.Store) anywhere in the node."""
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, context)}


def bound_name(alias: ast.alias) -> str:
    """Such as "os" for `import os.path`, and "np" for `import numpy as np`."""
    return alias.asname or alias.name.partition(".")[0]


class Source:
    """A .py file, which counts as one cell, or a notebook."""

    def __init__(self, folder: Path, file: str, content: bytes | None = None) -> None:
        self.file, self.path = file, folder / file
        self._content = content
        self.module = module_name(file)
        self.is_notebook = file.endswith(".ipynb")

    @cached_property
    def content(self) -> bytes:
        return self.path.read_bytes() if self._content is None else self._content

    @cached_property
    def notebook(self) -> dict[str, Any]:
        try:
            notebook: dict[str, Any] = json.loads(self.content)
            for cell in notebook["cells"]:
                cell["source"] = "".join(cell["source"]).replace("\r\n", "\n")
        except (ValueError, KeyError, TypeError) as error:
            raise UsageError(f"{self.path} is not a notebook of format 4: {error}") from None
        return notebook

    @cached_property
    def cells(self) -> dict[int, str]:
        """The text of each code cell, by its number among all cells."""
        if self.is_notebook:
            cells = enumerate(self.notebook["cells"], start=1)
            return {n: cell["source"] for n, cell in cells if cell.get("cell_type") == "code"}
        try:
            return {1: importlib.util.decode_source(self.content)}
        except (SyntaxError, UnicodeDecodeError):
            raise UsageError(f"{self.path} must be saved as UTF-8.") from None

    @cached_property
    def text(self) -> str:
        return "\n".join(self.cells.values())

    @cached_property
    def statements(self) -> list[ast.stmt]:
        """Those at the top level."""
        return [node for statements in self._parsed.values() for node in statements]

    @cached_property
    def _parsed(self) -> dict[int, list[ast.stmt]]:
        return {number: statements_of(code) for number, code in self.cells.items()}

    def where(self, node: ast.stmt) -> str:
        for number, statements in self._parsed.items():
            if self.is_notebook and any(node in ast.walk(top) for top in statements):
                return f"{self.path}, cell {number}, line {node.lineno}"
        return f"{self.path}, line {node.lineno}"

    @cached_property
    def has_markers(self) -> bool:
        if not self.is_notebook:
            return is_marked(self.text)
        return any(is_answer_cell(c) or is_marked(c["source"]) for c in self.notebook["cells"])

    @property
    def has_doctests(self) -> bool:
        return bool(re.search(r"^\s*>>> ", self.text, re.MULTILINE))

    @property
    def only_imports(self) -> bool:
        """Whether there is nothing to solve here, as in most files named __init__.py."""
        return all(map(_is_preamble, self.statements)) and not self.has_markers

    def definitions(self) -> set[tuple[str | None, str]]:
        """Each function, class, method and variable, after the name of its class or None."""
        found: set[tuple[str | None, str]] = set()
        for node in _in_scope(self.statements):
            found |= {(None, name) for name in _bound(node)}
            if isinstance(node, ast.ClassDef):
                found |= {(node.name, name) for n in _in_scope(node.body) for name in _bound(n)}
        return found

    def nodes(self) -> Iterator[ast.AST]:
        return (node for statement in self.statements for node in ast.walk(statement))

    @cached_property
    def imports(self) -> set[str]:
        """Every dotted name that an import statement may load, with the packages above it."""
        names: list[list[str]] = []
        for node in self.nodes():
            if isinstance(node, ast.Import):
                names += [alias.name.split(".") for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                package = self.file.split("/")[: -node.level] if node.level else []
                package += node.module.split(".") if node.module else []
                names += [[*package, alias.name] for alias in node.names]
        return {".".join(parts[: end + 1]) for parts in names for end in range(len(parts))}


def is_answer_cell(cell: dict[str, Any]) -> bool:
    """Whether nbgrader's metadata calls this cell a solution."""
    return bool(cell.get("metadata", {}).get("nbgrader", {}).get("solution"))


def _is_preamble(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assign):
        return ast.unparse(node.targets[0]) in ("__all__", "__version__")
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_docstring or isinstance(node, Import)


def _in_scope(statements: list[ast.stmt]) -> Iterator[ast.AST]:
    """Every node that is not inside a function or a class."""
    waiting: list[ast.AST] = [*statements]
    while waiting:
        node = waiting.pop()
        yield node
        if not isinstance(node, Definition | ast.comprehension):
            waiting += ast.iter_child_nodes(node)


def _bound(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return [node.id]
    return [node.name] if isinstance(node, Definition) else []
