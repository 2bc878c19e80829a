"""The names that a piece of syntax reads, calls and changes, other than its own local ones."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from grader.assignment.source import Import, bound_name

# `data.CASES["easy"]` is ("data", "CASES", "[easy"). An imported name starts ("import", module).
Chain = tuple[str, ...]
# A last step that needs a module or class to exist, but nothing that is in it.
ITSELF = "__name__"
Function = ast.FunctionDef | ast.AsyncFunctionDef


class Use(NamedTuple):
    kind: Literal["read", "call", "change"]
    chain: Chain
    is_deferred: bool  # it happens when a function is called, not when it is defined


def chain_of(node: ast.AST) -> Chain:
    """Empty unless the expression is a name, followed by attributes and keys."""
    match node:
        case (
            ast.Name("self" | "cls")
            | ast.Call(ast.Name("super"))
            | ast.Call(ast.Name("type"), [ast.Name("self")])
            | ast.Attribute(ast.Name("self"), "__class__")
            | ast.Attribute(ast.Name("request"), "cls" | "instance")
        ):
            return ("self",)
        case ast.Name(name):
            return (name,)
        case ast.Call(ast.Attribute(_, "import_module"), [ast.Constant(str(module))]):
            return ("import", module)
        case ast.Attribute(owner, step) | ast.Call(
            ast.Name("getattr"), [owner, ast.Constant(str(step))]
        ) if chain := chain_of(owner):
            return (*chain, step)
        case ast.Subscript(owner, ast.Constant(str(key))) if chain := chain_of(owner):
            return (*chain, f"[{key}")
    return ()


def leading_chain(node: ast.AST) -> Chain:
    """The chain that an expression starts with: `rows[i].sort()` starts with `rows`."""
    while not chain_of(node) and isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return chain_of(node)


def imported(statement: Import, alias: ast.alias) -> tuple[str, Chain]:
    """The name that one item of an import statement binds, and what it stands for."""
    name = bound_name(alias)
    if isinstance(statement, ast.ImportFrom):
        module = "." * statement.level + (statement.module or "")
        return name, ("import", module, alias.name)
    return name, ("import", alias.name if alias.asname else name)


def needed_to_import(statement: Import, alias: ast.alias) -> Chain:
    if isinstance(statement, ast.Import):
        return ("import", alias.name, ITSELF)
    return (*imported(statement, alias)[1], ITSELF)


def in_same_scope(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    for node in nodes:
        yield node
        if not isinstance(node, Function | ast.ClassDef | ast.Lambda | ast.comprehension):
            yield from in_same_scope(ast.iter_child_nodes(node))


def bound_by(nodes: Iterable[ast.AST]) -> dict[str, Chain]:
    """The names that these nodes bind, each with what it imports, if anything."""
    names: dict[str, Chain] = {}
    for node in in_same_scope(nodes):
        match node:
            case ast.Import() | ast.ImportFrom():
                names.update(imported(node, alias) for alias in node.names)
            case ast.Name(name, ast.Store()):
                names.setdefault(name, ())
            case object(name=str(name)) if not isinstance(node, ast.alias):
                names.setdefault(name, ())  # a def, a class, `except ... as` or a pattern
    return names


def parameters(arguments: ast.arguments) -> list[str]:
    return [node.arg for node in ast.iter_child_nodes(arguments) if isinstance(node, ast.arg)]


def declared_global(nodes: Iterable[ast.AST]) -> set[str]:
    statements = (node for node in in_same_scope(nodes) if isinstance(node, ast.Global))
    return {name for statement in statements for name in statement.names}


def uses(node: ast.AST, local: Mapping[str, Chain] = {}, deferred: bool = False) -> Iterator[Use]:
    def use(kind: Literal["read", "call", "change"], chain: Chain) -> Iterator[Use]:
        if chain and (chain[0] == "self" or chain[0] not in local):
            yield Use(kind, chain, deferred)
        elif chain and local[chain[0]]:
            yield Use(kind, local[chain[0]] + chain[1:], deferred)

    inside: Iterable[ast.AST] = ast.iter_child_nodes(node)
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
            body: list[ast.AST] = [*node.body] if isinstance(node.body, list) else [node.body]
            own = dict.fromkeys(parameters(node.args), ()) | bound_by(body)
            shared = declared_global(body)
            names = {name: chain for name, chain in {**local, **own}.items() if name not in shared}
            for statement in body:
                yield from uses(statement, names, deferred=True)
            inside = [child for child in inside if child not in body]
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            yield from uses(node.generators[0].iter, local, deferred)
            local = {**local, **bound_by(loop.target for loop in node.generators)}
        case ast.Import() | ast.ImportFrom():
            for alias in node.names:
                yield from use("read", needed_to_import(node, alias))
        case ast.Name(name, ast.Store() | ast.Del()):
            if deferred:
                yield from use("change", (name,))
        case (
            ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del())
        ):
            yield from use("change", leading_chain(node))
            if chain := chain_of(node):
                yield from use("read", (*chain[:-1], ITSELF))
                return
        case ast.AugAssign(target):
            yield from use("read", leading_chain(target))
            yield from use("change", leading_chain(target))
        case ast.Expr(ast.Call(function)):
            yield from use("call", leading_chain(function))
        case _ if chain := chain_of(node):
            yield from use("read", chain)
            return
    for child in inside:
        yield from uses(child, local, deferred)
