"""The stub of a solution that has no markers: its signatures and docstrings, and nothing else."""

import ast
import copy

from grader.assignment.source import (
    Definition,
    Import,
    Source,
    bound_name,
    names_in,
    parse,
    statements_of,
)

Assign = ast.Assign | ast.AnnAssign
TYPE_MAKERS = ("TypeVar", "NewType", "namedtuple")


def is_script(source: Source) -> bool:
    """Whether it does its work at the top level, where an outline would show nothing of it."""
    if source.is_notebook or any(isinstance(node, Definition) for node in source.statements):
        return False
    return not all(isinstance(n, Import | Assign) or _is_docstring(n) for n in source.statements)


class Outline:
    def __init__(self, source: Source) -> None:
        self.defined = {node.name for node in source.statements if isinstance(node, Definition)}
        # The names without which the signatures could not be evaluated, such as np in np.ndarray.
        self.needed: set[str] = set()
        for node in reversed(source.statements):
            if isinstance(node, Definition):
                self.needed |= _read(self._emptied(node))
            elif isinstance(node, Assign) and self._is_needed(node):
                self.needed |= _read(node)
            elif isinstance(node, ast.AnnAssign):
                self.needed |= _read(node.annotation)

    def of(self, code: str) -> str:
        """The outline of the whole module, or of one of its cells."""
        kept = self._kept(statements_of(code), is_top_level=True)
        return ast.unparse(ast.Module(kept, type_ignores=[]))

    def _kept(self, statements: list[ast.stmt], is_top_level: bool) -> list[ast.stmt]:
        kept = [node for node in statements[:1] if _is_docstring(node)]
        for node in statements:
            if isinstance(node, Definition):
                kept.append(self._emptied(node))
            elif isinstance(node, Import):
                kept += self._needed_import(node)
            elif isinstance(node, ast.Try):
                imports = [inner for inner in node.body if isinstance(inner, Import)]
                kept += self._kept([*imports], is_top_level)
            elif isinstance(node, Assign) and is_top_level and self._is_needed(node):
                kept.append(node)
            elif isinstance(node, Assign) and _assigned(node):
                kept += _without_value(node)
        return kept

    def _emptied(self, node: Definition) -> Definition:
        node = copy.copy(node)
        # A decorator of the solution's own is now a stub, and would raise on import.
        node.decorator_list = [d for d in node.decorator_list if not _read(d) & self.defined]
        if isinstance(node, ast.ClassDef):
            node.body = self._kept(node.body, is_top_level=False) or [ast.Pass()]
        else:
            docstring = [first for first in node.body[:1] if _is_docstring(first)]
            node.body = docstring + parse("raise NotImplementedError").body
        return node

    def _is_needed(self, node: Assign) -> bool:
        """Whether it is a constant or a type that a signature uses. Nothing computed is kept."""
        calls = {ast.unparse(n.func) for n in ast.walk(node) if isinstance(n, ast.Call)}
        is_computed = any(not call.endswith(TYPE_MAKERS) for call in calls)
        is_used = bool(_assigned(node) & self.needed)
        return is_used and not is_computed and not _read(node) & self.defined

    def _needed_import(self, node: Import) -> list[ast.stmt]:
        if isinstance(node, ast.ImportFrom) and node.module == "__future__":
            return [node]
        usable, node = self.needed | {"*"}, copy.copy(node)
        node.names = [alias for alias in node.names if bound_name(alias) in usable]
        return [node] if node.names else []


def _without_value(node: Assign) -> list[ast.stmt]:
    """A variable may itself be an answer, so only its name is shown."""
    if isinstance(node, ast.AnnAssign):
        return [ast.AnnAssign(node.target, node.annotation, node.value and ast.Constant(...), 1)]
    names = sorted(name for name in _assigned(node) if not name.startswith("__"))
    return parse("\n".join(f"{name} = ..." for name in names)).body


def _is_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", None), str)


def _read(node: ast.AST) -> set[str]:
    return names_in(node, ast.Load)


def _assigned(node: Assign) -> set[str]:
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    return {name for target in targets for name in names_in(target, ast.Store)}
