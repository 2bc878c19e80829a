"""Cuts a suite down to what its visible checks need, by following the names in its source."""

import ast
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from grader.assignment.source import Import
from grader.commands.kit.prune.fixtures import Fixtures
from grader.commands.kit.prune.needs import Needs
from grader.commands.kit.prune.outline import Outline, Part, Place, Scope
from grader.commands.kit.prune.take import take_bodies, take_hidden_cases
from grader.commands.kit.prune.uses import ITSELF, Function
from grader.commands.kit.prune.write import write

Sources = dict[str, str]  # by path
ORACLE = "__import__('grader.checks').checks.oracle"


class Name(NamedTuple):
    """A function of the suite."""

    path: str
    qualified: str  # such as "TestTree.test_depth"


class Wanted(NamedTuple):
    visible: Collection[Name]
    hidden: Collection[Name] = ()
    extra: Collection[Name] = ()  # more to keep; an empty name stands for all that is not hidden
    inputs: Collection[Name] = ()  # functions whose examples are stored
    oracles: Collection[Name] = ()  # functions to treat as if they had @oracle
    attributes: Collection[str] = ()  # that a solution may use on what a check gives it
    outside: Collection[str] = ()  # modules that are the student's, whatever the suite holds


def prune(sources: Mapping[str, str], wanted: Wanted, with_oracles: bool = False) -> Sources:
    """The modules that the visible checks need, each with only the statements that they need.

    Oracles and input functions lose their bodies, unless `with_oracles`.
    """
    visible, hidden = wanted.visible, wanted.hidden
    trees = {path: ast.parse(source, path) for path, source in sources.items()}
    removed = [(path, case) for path, tree in trees.items() for case in take_hidden_cases(tree)]
    outline = Outline(trees, wanted.outside)
    for name in wanted.oracles:
        for part in _functions(_places(outline, name)):
            assert isinstance(part.node, Function)
            part.node.decorator_list.append(ast.parse(ORACLE, mode="eval").body)
    if not with_oracles:
        known = [name for name in wanted.inputs if name.path in trees]
        inputs = [part for name in known for part in _functions(_places(outline, name))]
        removed += take_bodies(outline, inputs)
    outline = Outline(trees, wanted.outside)  # anew, since the trees have changed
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
            yield from (each.head for each in outline.conftests_of(name.path) + fixtures.plugins)
            used = [p for check in checks[name] for p in fixtures.of(check, homes[name])]
            yield from (part for place in places[name] + used for part in needs.writers(place))

    solution = Part(Scope("module", ""))
    needs.link_attributes(solution, wanted.attributes)
    extra = [place for name in wanted.extra for place in _places(outline, name)]
    needed = [part for place in extra for part in needs.writers(place)]
    kept = needs.closure([solution, *needed, *roots(visible)], set())
    secret_roots = list(roots(hidden))
    for path, body in removed:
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
    return bool(part.nodes) and not isinstance(part.node, ast.alias | Import | ast.Try)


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
