"""Cuts a suite down to what its visible checks need, by following the names in its source."""

import ast
import copy
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from grader.commands.kit.prune.fixtures import Fixtures
from grader.commands.kit.prune.needs import Needs
from grader.commands.kit.prune.outline import Outline, Part, Place, Scope
from grader.commands.kit.prune.uses import ITSELF, Function, chain_of, leading_chain
from grader.commands.kit.prune.write import write

Sources = dict[str, str]  # by path
STORED = "raise LookupError('The kit has only the stored answers of this function.')"


class Name(NamedTuple):
    """A function of the suite."""

    path: str
    qualified: str  # such as "TestTree.test_depth"


def prune(
    sources: Mapping[str, str],
    visible: Collection[Name],
    hidden: Collection[Name] = (),
    stored: Collection[Name] = (),
    asked_for: Collection[str] = (),
) -> Sources:
    """The modules that the `visible` checks need, each with only the statements that they need.

    Oracles and `stored` functions lose their bodies. `asked_for` are the attributes that a
    solution may use on the objects that a check gives it.
    """
    trees = {path: ast.parse(source, path) for path, source in sources.items()}
    bodies = list(_empty_bodies(Outline(trees), stored))
    outline = Outline(trees)
    homes = {name: _home(outline, name) for name in [*visible, *hidden] if name.path in trees}
    places = {name: _places(outline, name) for name in homes}
    checks = {name: _functions(places[name]) for name in homes}
    test_classes = {base for home in homes.values() for base in outline.ancestry(home)}
    needs = Needs(
        outline,
        {part for parts in checks.values() for part in parts},
        {scope for scope in test_classes if scope.kind == "class"},
    )
    fixtures = Fixtures(outline)

    def roots(names: Iterable[Name]) -> Iterator[Part]:
        for name in homes.keys() & names:
            packages = outline.packages_of(name.path)
            conftests = [p.path.replace("__init__", "conftest") for p in packages]
            yield from (outline.modules[path].head for path in conftests if path in trees)
            yield from (plugin.head for plugin in fixtures.plugins)
            used = [p for check in checks[name] for p in fixtures.of(check, homes[name])]
            yield from (part for place in places[name] + used for part in needs.writers(place))

    solution = Part(Scope("module", ""))
    needs.link_attributes(solution, asked_for)
    kept = needs.closure([solution, *roots(visible)], set())
    secret_roots = list(roots(hidden))
    for path, body in bodies:
        secret_roots.append(Part(outline.modules[path], code=[body]))
        needs.link(secret_roots[-1])
    secret = set(filter(_can_be_secret, needs.closure(secret_roots, kept) - kept))
    kept = _with_optional(kept, needs, secret)

    cut = {node for part in outline.parts if part not in kept for node in part.nodes}
    cut |= {node for tree in trees.values() for node in _unreached(tree, outline)}
    return {
        path: write(sources[path], tree, cut)
        for path, tree in trees.items()
        if outline.modules[path].head in kept
    }


def _with_optional(kept: set[Part], needs: Needs, secret: set[Part]) -> set[Part]:
    """Add each part that may matter, unless it needs something that only hidden checks use."""
    tried: set[Part] = set()
    while waiting := {part for owner in kept for part in needs.optional[owner]} - tried - kept:
        for part in sorted(waiting, key=lambda part: (part.scope.path, part.position)):
            more = needs.closure([part], kept)
            kept = kept if more & secret else more
        tried |= waiting
    return kept


def _can_be_secret(part: Part) -> bool:
    is_import = isinstance(part.node, ast.alias | ast.Import | ast.ImportFrom)
    return bool(part.nodes) and not is_import and not isinstance(part.node, ast.Try)


def _unreached(tree: ast.Module, outline: Outline) -> Iterator[ast.AST]:
    """The outline leaves out what stands under `if __name__ == "__main__"`."""
    for node in tree.body:
        if isinstance(node, ast.If) and not any(part.block is node.body for part in outline.parts):
            yield from node.body


def _places(outline: Outline, name: Name) -> list[Place]:
    return outline.resolve(outline.modules[name.path], tuple(name.qualified.split(".")))


def _functions(places: list[Place]) -> list[Part]:
    binders = [part for scope, name, _ in places if scope for part in scope.binders.get(name, [])]
    return [part for part in binders if isinstance(part.node, Function)]


def _home(outline: Outline, name: Name) -> Scope:
    """The class or module from which a check is collected."""
    module, classes = outline.modules[name.path], name.qualified.split(".")[:-1]
    places = outline.resolve(module, (*classes, ITSELF))
    return next((p.scope for p in places if p.scope and p.name == ITSELF), module)


def _empty_bodies(outline: Outline, stored: Collection[Name]) -> Iterator[tuple[str, ast.AST]]:
    """Empty the functions whose answers are stored. Yield each as it was, with its path."""

    def is_oracle(scope: Scope, node: ast.AST) -> bool:
        places = outline.resolve(scope, leading_chain(node), aliases=True)
        names = [place.name for place in places if not place.scope]
        is_ours = any(name.startswith("grader.") and name.endswith(".oracle") for name in names)
        return is_ours or chain_of(node)[-1:] == ("oracle",)

    known = [name for name in stored if name.path in outline.modules]
    found = {p.node: p.scope.path for name in known for p in _functions(_places(outline, name))}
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
