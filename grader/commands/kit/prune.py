"""Chooses the source that a kit needs, and cuts hidden checks out of it."""

import ast
from collections.abc import Iterable
from pathlib import Path

Sources = dict[str, str]  # by path


def with_imports(sources: Iterable[str], folder: Path, package: str = "") -> Sources:
    """The modules under `folder` that these sources import, directly or through each other."""
    found: Sources = {}
    queue = list(sources)
    for source in queue:
        for module in _imported(source):
            parts = module.split(".")
            paths = ["/".join([*parts[:end], "__init__.py"]) for end in range(1, len(parts) + 1)]
            for path in [*paths, "/".join(parts) + ".py"]:
                if path.startswith(package) and path not in found and (folder / path).is_file():
                    found[path] = (folder / path).read_text(encoding="utf-8-sig")
                    queue.append(found[path])
    return found


def without(sources: Sources, hidden: set[tuple[str, str]]) -> Sources:
    """Remove the `hidden` (path, name) definitions, and then all that only they were using."""
    trees = {path: ast.parse(source) for path, source in sources.items()}
    statements = [(path, node) for path, tree in trees.items() for node in tree.body]
    cut = [
        (p, node) for p, node in statements if any((p, name) in hidden for name in _defines(node))
    ]
    while True:
        kept = [statement for statement in statements if statement not in cut]
        orphans = _uses(node for _, node in cut) - _uses(node for _, node in kept)
        more = [
            (p, n) for p, n in kept if _defines(n) and _defines(n) <= orphans and not _is_check(n)
        ]
        if not more:
            break
        cut += more

    result = {}
    for path, source in sources.items():
        lines = source.split("\n")
        previous_end = 0
        pieces = []
        for node in trees[path].body:
            # A statement takes along the comments and blank lines above it.
            text = lines[previous_end : node.end_lineno]
            previous_end = node.end_lineno or 0
            if isinstance(node, ast.ImportFrom) and any(a.name in orphans for a in node.names):
                node.names = [a for a in node.names if (a.asname or a.name) not in orphans]
                text = [ast.unparse(node)] if node.names else []
            pieces += [] if (path, node) in cut else text
        result[path] = "\n".join(pieces) + "\n"
    return result


def _imported(source: str) -> list[str]:
    modules = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            modules += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return modules


def _is_check(node: ast.stmt) -> bool:
    return isinstance(node, ast.FunctionDef) and node.name.startswith("test")


def _defines(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name}
    if isinstance(node, ast.Import):
        return {alias.asname or alias.name for alias in node.names}
    if isinstance(node, ast.Assign | ast.AnnAssign):
        names = (part for part in ast.walk(node) if isinstance(part, ast.Name))
        return {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return set()


def _uses(nodes: Iterable[ast.stmt]) -> set[str]:
    parts = [part for node in nodes for part in ast.walk(node)]
    names = {p.id for p in parts if isinstance(p, ast.Name) and isinstance(p.ctx, ast.Load)}
    return names | {part.attr for part in parts if isinstance(part, ast.Attribute)}
