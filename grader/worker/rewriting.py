"""The two changes that are made to student code before it is compiled. Neither moves a line."""

import ast
import copy
from collections.abc import Iterator

GUARD = "__guard__"  # the name under which a running module finds its context manager
MAX_GUARD_DEPTH = 4  # Python allows only 20 nested blocks


def guarded(body: list[ast.stmt], depth: int = 1) -> list[ast.stmt]:
    """Put each statement in `with __guard__(line, names):`, so that it can fail alone.

    The bodies of `try` and `with` stay whole, since the student's code may handle the exception.
    So do loops, which might never end if their statements were skipped.
    """
    if depth > MAX_GUARD_DEPTH:
        return body
    result = []
    for number, statement in enumerate(one_import_each(body)):
        if is_future(statement) or (number == 0 and _is_text(statement)):
            result.append(statement)
            continue
        names = tuple(sorted(bound_names(statement)))
        if isinstance(statement, ast.If | ast.ClassDef):
            statement.body = guarded(statement.body, depth + 1)
        if isinstance(statement, ast.If | ast.Try):
            statement.orelse = guarded(statement.orelse, depth + 1)
        if isinstance(statement, ast.Try):
            for handler in statement.handlers:
                handler.body = guarded(handler.body, depth + 1)
        (guard,) = _parse_at(statement, f"with {GUARD}({statement.lineno}, {names}): pass")
        assert isinstance(guard, ast.With)
        guard.body = [statement]
        result.append(guard)
    return result


def one_import_each(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Split `import missing, numpy`, so that the first does not cost the second."""
    for statement in body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            for alias in statement.names:
                single = copy.copy(statement)
                single.names = [alias]
                yield single
        else:
            yield statement


def is_future(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


def bound_names(statement: ast.AST) -> set[str]:
    """The names that a statement may bind in its own scope. "*" stands for a star import."""
    names, nodes = set(), [statement]
    for node in nodes:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                names.add(node.name)
                continue
            case ast.comprehension():
                nodes += node.ifs
                continue
            case ast.alias():
                names.add(node.asname or node.name.partition(".")[0])
            case ast.Name(ctx=ast.Store() | ast.Del()):
                names.add(node.id)
            case (
                ast.ExceptHandler(name=str(name))
                | ast.MatchAs(name=str(name))
                | ast.MatchStar(name=str(name))
                | ast.MatchMapping(rest=str(name))
            ):
                names.add(name)
        nodes += ast.iter_child_nodes(node)
    return names


def names_taken(tree: ast.AST, module: str) -> set[str]:
    """The names that code takes from a top-level module, by import or as attributes."""
    taken, aliases = set(), set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top, *inner = alias.name.split(".")
                if top == module:
                    taken.update(inner[:1])
                    aliases.add(module if inner else alias.asname or module)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            top, *inner = node.module.split(".")
            if top == module:
                taken.update(inner[:1] or [alias.name for alias in node.names])
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(value=ast.Name(id=name), ctx=ast.Load()) if name in aliases:
                taken.add(node.attr)
    return taken - {"*"}


class Redirect(ast.NodeTransformer):
    """Turns `import NAME` into `import PACKAGE.NAME as NAME` for the given top-level names."""

    def __init__(self, package: str, names: set[str]) -> None:
        self.package, self.names = package, names

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.stmt:
        if node.module and not node.level and node.module.partition(".")[0] in self.names:
            node.module = f"{self.package}.{node.module}"
        return node

    def visit_Import(self, node: ast.Import) -> list[ast.stmt]:
        lines = []
        for alias in node.names:
            top = alias.name.partition(".")[0]
            if top not in self.names:
                lines.append(f"import {ast.unparse(alias)}")
                continue
            lines.append(f"import {self.package}.{alias.name} as {alias.asname or top}")
            if alias.name != top and not alias.asname:
                lines.append(f"import {self.package}.{top} as {top}")
        return _parse_at(node, "\n".join(lines))

    def visit_Expr(self, node: ast.stmt) -> ast.stmt:
        return node  # it holds no import, and a long formula would use up the stack

    visit_Assign = visit_AugAssign = visit_Return = visit_Expr


def _parse_at(place: ast.stmt, source: str) -> list[ast.stmt]:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        ast.copy_location(node, place)
    return tree.body


def _is_text(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
