"""Writes out the parts of a module that are kept."""

import ast
import re
from collections.abc import Collection

from grader.commands.kit.prune.outline import BLOCKS

MARK = "statement_as_written_"


def write(source: str, tree: ast.Module, cut: Collection[ast.AST]) -> str:
    """A statement that is kept whole stays as written. No other comment is kept."""
    lines = re.split(r"\r\n|\r|\n", source)
    as_written = {_span(node): ast.dump(node) for node in _statements(ast.parse(source))}
    whole: list[ast.stmt] = []

    def stand_in(node: ast.AST) -> ast.AST:
        is_uncut = not any(inner in cut for inner in ast.walk(node))
        is_leaf = isinstance(node, ast.FunctionDef) or not hasattr(node, "body")
        if isinstance(node, ast.stmt) and is_leaf and is_uncut:  # noqa: SIM102
            if as_written.get(_span(node)) == ast.dump(node) and _has_own_lines(node, lines):
                whole.append(node)
                return ast.Expr(ast.Name(f"{MARK}{len(whole) - 1}"))
        for name, value in ast.iter_fields(node):
            if isinstance(value, ast.AST):
                setattr(node, name, stand_in(value))
            elif isinstance(value, list) and value:
                kept = [stand_in(v) if isinstance(v, ast.AST) else v for v in value if v not in cut]
                is_block = name in BLOCKS and node is not tree
                setattr(node, name, kept or ([ast.Pass()] if is_block else []))
        return node

    def restore(found: re.Match[str]) -> str:
        node, indent = whole[int(found[2])], found[1]
        first = _first_line(node) - 1
        if isinstance(node, ast.FunctionDef):
            gap = "\n" if indent else "\n\n"
        else:
            gap = "" if lines[first - 1].strip() else "\n"
        if lines[first].startswith(indent) and node.col_offset == len(indent):
            return gap + "\n".join(lines[first : node.end_lineno])
        return gap + _indented(node, len(indent) // 4)

    text = ast.unparse(stand_in(tree))
    return re.sub(rf"^( *){MARK}(\d+)$", restore, text, flags=re.M).strip("\n") + "\n"


def _indented(node: ast.stmt, depth: int) -> str:
    """Indenting the text itself would change the strings in it that span several lines."""
    for _ in range(depth):
        node = ast.If(ast.Constant(1), [node], [])
    return "\n".join(ast.unparse(node).split("\n")[depth:])


def _statements(tree: ast.Module) -> list[ast.stmt]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]


def _span(node: ast.stmt) -> tuple[int, int]:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def _first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])


def _has_own_lines(node: ast.stmt, lines: list[str]) -> bool:
    """Unlike the statements of `if a: b; c`. Columns count bytes."""
    before = lines[node.lineno - 1].encode()[: node.col_offset]
    after = lines[(node.end_lineno or 0) - 1].encode()[node.end_col_offset :]
    return not before.strip() and after.strip()[:1] in (b"", b"#")
