"""Takes out of a statement what must not stay, even if the statement does."""

import ast
import copy
from collections.abc import Iterator

from grader.commands.kit.prune.outline import Outline, Part, Scope
from grader.commands.kit.prune.uses import Function, chain_of, leading_chain

STORED = "raise LookupError('The kit has only the stored answers of this function.')"


def take_hidden_cases(tree: ast.Module) -> Iterator[ast.AST]:
    """Each `pytest.param(..., marks=pytest.mark.visibility("hidden"))` that is listed or added."""
    for node in ast.walk(tree):
        match node:
            case ast.List(items) | ast.Tuple(items):
                yield from filter(_is_hidden_case, items)
                items[:] = [item for item in items if not _is_hidden_case(item)]
            case ast.Expr(ast.Call(ast.Attribute(_, "append"), [case])) if _is_hidden_case(case):
                yield case
                node.value = ast.Constant(...)


def _is_hidden_case(node: ast.AST) -> bool:
    if not (isinstance(node, ast.Call) and chain_of(node.func)[-1:] == ("param",)):
        return False
    marks = (inner for word in node.keywords for inner in ast.walk(word))
    return any(
        chain_of(mark.func)[-1:] == ("visibility",) and ast.unparse(mark.args[0]) != "'visible'"
        for mark in marks
        if isinstance(mark, ast.Call) and mark.args
    )


def take_bodies(outline: Outline, inputs: list[Part]) -> Iterator[tuple[str, ast.AST]]:
    """Empty the oracles and the `inputs`. Yield each as it was, with its path."""

    def is_oracle(scope: Scope, node: ast.AST) -> bool:
        places = outline.resolve(scope, leading_chain(node), aliases=True)
        names = [place.name for place in places if not place.scope]
        is_ours = any(name.startswith("grader.") and name.endswith(".oracle") for name in names)
        return is_ours or getattr(node, "attr", getattr(node, "id", "")) == "oracle"

    found = {part.node: part.scope.path for part in inputs}
    for part in outline.parts:
        scope = part.scope
        for node in (node for code in part.code for node in ast.walk(code)):
            match node:
                case ast.FunctionDef() if any(is_oracle(scope, d) for d in node.decorator_list):
                    found[node] = scope.path
                case ast.Call(function, [wrapped]) if is_oracle(scope, function):
                    found[wrapped] = scope.path
                    for definition in outline.definitions(scope, chain_of(wrapped)):
                        found[definition.node] = definition.scope.path
    for emptied, path in found.items():
        if isinstance(emptied, Function):
            yield path, copy.copy(emptied)
            emptied.body = ast.parse(STORED).body
        elif isinstance(emptied, ast.Lambda):
            yield path, copy.copy(emptied)
            emptied.body = ast.Constant(None)
