"""Which parts of a suite each part needs."""

import ast
import sys
import unittest
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from grader.assignment.source import Import
from grader.commands.kit.prune.outline import SET_UP, Outline, Part, Place, Scope, visible_from
from grader.commands.kit.prune.uses import (
    Chain,
    Function,
    Use,
    bound_by,
    chain_of,
    leading_chain,
    needed_to_import,
    uses,
)

# What pytest and unittest look up by name, besides hooks and special methods.
LOOKED_UP = {*SET_UP, "pytestmark", "collect_ignore", "collect_ignore_glob"}
JUMPS = ast.Break | ast.Continue | ast.Return | ast.Global
Loop = ast.For | ast.While


class Needs:
    """A graph of parts. Where a need cannot be seen in the source, a part is only `optional`."""

    def __init__(self, outline: Outline, checks: set[Part], test_classes: set[Scope]) -> None:
        self.outline, self.checks, self.test_classes = outline, checks, test_classes
        # Each need holds only once its condition, another part, is kept too.
        self.needs: dict[Part, list[tuple[Part, Part]]] = defaultdict(list)
        self.optional: dict[Part, list[Part]] = defaultdict(list)
        self.changers: dict[tuple[Scope | None, str], list[tuple[Part, str]]] = defaultdict(list)
        self._uses = cache(lambda part: [use for node in part.code for use in uses(node)])
        for part in outline.parts:
            self._note_changes(part)
        for part in outline.parts:
            self.link(part)
        for scope in outline.scopes:
            self._link_members(scope)

    def closure(self, parts: Iterable[Part], kept: set[Part]) -> set[Part]:
        """`kept`, with these parts and all that they need."""
        kept, queue = set(kept), list(parts)
        while queue:
            for part in queue:
                if part not in kept:
                    kept.add(part)
                    queue += [need for need, condition in self.needs[part] if condition in kept]
            pairs = (pair for part in kept for pair in self.needs[part])
            queue = [need for need, condition in pairs if need not in kept and condition in kept]
        return kept

    def link(self, part: Part) -> None:
        """Note all that the part's code needs."""
        if part.parent:
            self._add(part, [part.parent])
        for use in self._uses(part):
            if use.kind == "read":
                self._read(part, use.chain, use.is_deferred)
        if isinstance(part.node, ast.alias) and part.node.name != "*" and part.parent:
            assert isinstance(part.parent.node, Import)
            self._read(part, needed_to_import(part.parent.node, part.node), is_deferred=False)
        self.link_attributes(part, self._attributes(part))

    def link_attributes(self, part: Part, names: Iterable[str]) -> None:
        """An attribute of an unknown object may belong to any class that is passed around."""
        for name in set(names):
            for scope in self.outline.classes:
                self._add(part, self.writers(Place(scope, name)), scope.whole)

    def writers(self, place: Place, reader: Part | None = None, later: bool = False) -> list[Part]:
        """The parts that make a place's value, as the reader finds it at once or `later`."""
        scope, name, key = place
        if not scope:
            return []
        if not name:
            return [scope.whole]
        binders = scope.binders.get(name, [])
        changers = [
            part for part, entry in self.changers[scope, name] if entry in ("", key) or not key
        ]
        if not binders and scope.kind == "module":
            stars = scope.binders.get("*", [])
            binders = [star for star in stars if self._may_import(star, name)]
        return [scope.head, *_in_effect(scope, binders, changers, reader, later)]

    def _read(self, part: Part, chain: Chain, is_deferred: bool) -> None:
        is_own = chain[0] == "self"
        scope = visible_from(part.scope) if is_deferred and not is_own else part.scope
        places = self.outline.resolve(scope, chain)
        if scope.kind == "class" and part in scope.binders.get(chain[0], []):  # `CASES = CASES`
            places += self.outline.resolve(visible_from(scope), chain)
        for place in places:
            # `self` may be of any related class, but that is no reason to keep one.
            condition = place.scope.head if is_own and place.scope else None
            self._add(part, self.writers(place, part, is_deferred), condition)

    def _add(self, part: Part, needs: Iterable[Part], condition: Part | None = None) -> None:
        self.needs[part] += [(need, condition or part) for need in needs]

    def _may_import(self, star: Part, name: str) -> bool:
        places = self.outline.resolve(star.scope, (*star.alias[:-1], name))
        return any(not place.scope or name in place.scope.binders for place in places)

    def _attributes(self, part: Part) -> Iterator[str]:
        for node in (node for code in part.code for node in ast.walk(code)):
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
                owner = chain_of(node.value)
                places = self.outline.resolve(part.scope, owner)
                is_global = owner and part.scope.module.binders.get(owner[0])
                is_library = is_global and any(not place.scope for place in places)
                if not is_library and owner not in [("student",), ("reference",), ("self",)]:
                    yield node.attr

    def _note_changes(self, part: Part) -> None:
        if isinstance(part.node, Function):  # only a decorator can act, as by filling a list
            decorators = [] if part in self.checks else part.node.decorator_list
            acts = [Use("call", leading_chain(node), False) for node in decorators]
        else:
            acts = [use for use in self._uses(part) if use.kind != "read" and not use.is_deferred]
        changed = list(self._changed(part.scope, acts, set()))
        for scope, name, key in changed:
            self.changers[scope, name].append((part, key))
        if self._is_optional(part, changed):
            self.optional[part.scope.head].append(part)

    def _changed(self, scope: Scope, acts: list[Use], seen: set[Part]) -> Iterator[Place]:
        """The variables that these acts change, themselves or through the functions they call."""
        for kind, chain, _ in acts:
            called = self.outline.definitions(scope, chain) if kind == "call" else []
            for function in set(called) - seen:
                seen.add(function)
                inside = [u for u in self._uses(function) if u.kind != "read" and u.is_deferred]
                yield from self._changed(function.scope, inside, seen)
            places = [] if called else self.outline.resolve(scope, chain, aliases=True)
            yield from (place for place in places if _is_variable(place, kind))

    def _is_optional(self, part: Part, changed: list[Place]) -> bool:
        """Whether the part may act in a way that names do not show, like `np.random.seed(0)`."""
        node = part.node
        if isinstance(node, ast.alias):
            if part.alias[1] == "__future__":
                self._add(part.scope.head, [part])
            places = self.outline.resolve(part.scope, part.alias)
            modules = [
                p.scope for p in places if p.scope and p.scope.kind == "module" and not p.name
            ]
            return any(_is_call(inner.node) for module in modules for inner in module.parts)
        if isinstance(node, JUMPS) or _yields(part):
            loops = [p for p in part.lineage if isinstance(p.node, Loop)]
            is_inner = isinstance(node, ast.Break | ast.Continue)
            self._add(loops[0] if is_inner else part.scope.head, [part])
        if isinstance(node, ast.Expr):
            called = leading_chain(node.value) if isinstance(node.value, ast.Call) else ()
            if isinstance(node.value, ast.Constant) or called == ("print",):
                return False
            if called and called[-1].startswith("assert") and part.scope.kind != "set-up":
                return False
        if part.scope.kind == "set-up":
            return bool(part.code)
        binders = [b for scope, name, _ in changed if scope for b in scope.binders.get(name, [])]
        is_unseen = not changed or any(isinstance(binder.node, Loop) for binder in binders)
        acts = isinstance(node, ast.Expr | ast.Raise | ast.Assign | ast.AugAssign)
        return acts and is_unseen and bool(part.code) and not bound_by(part.code)

    def _link_members(self, scope: Scope) -> None:
        self._add(scope.whole, [scope.head])
        members = [(name, part) for name, parts in scope.binders.items() for part in parts]
        is_helper = scope.kind == "class" and scope not in self.test_classes
        for name, part in members:
            if _is_looked_up(name, scope) or (is_helper and self._is_part_of_type(part)):
                self._add(scope.head, self.writers(Place(scope, name)))
            elif scope not in self.test_classes and part not in self.checks and name != "__all__":
                self.optional[scope.whole] += self.writers(Place(scope, name))
        if scope.kind == "module":
            self._add(scope.head, [p.head for p in self.outline.packages_of(scope.path)])
        if is_helper:
            self._add(scope.whole, [base.whole for base in self.outline.ancestry(scope)])

    def _is_part_of_type(self, member: Part) -> bool:
        """Whether it is a dataclass's field, or a library's base class may look it up."""
        node, outer = member.scope.head.node, member.scope.outer
        assert isinstance(node, ast.ClassDef) and outer
        bases = [leading_chain(base) for base in node.bases]
        is_foreign = any(b != ("object",) and not self.outline.definitions(outer, b) for b in bases)
        return is_foreign or bool(node.decorator_list and isinstance(member.node, ast.AnnAssign))


def _is_looked_up(name: str, scope: Scope) -> bool:
    if name in LOOKED_UP or name.startswith("pytest_"):
        return True
    is_special = name.startswith("__") and name.endswith("__")
    return scope.kind == "class" and (is_special or hasattr(unittest.TestCase, name))


def _is_variable(place: Place, kind: str) -> bool:
    """As opposed to an import, or to a class on the way to one of its attributes."""
    if not place.scope or not place.name:
        return False
    binders = place.scope.binders.get(place.name, [])
    is_attribute = place.scope.kind == "class" and kind == "change"
    return is_attribute or any(not b.inner and not isinstance(b.node, ast.alias) for b in binders)


def _is_call(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)


def _yields(part: Part) -> bool:
    return isinstance(getattr(part.node, "value", None), ast.Yield)


def _in_effect(
    scope: Scope, binders: list[Part], changers: list[Part], reader: Part | None, later: bool
) -> list[Part]:
    """Leave out the other lives of a name that is used twice, such as a loop's variable."""
    writers = [*binders, *changers]
    is_imported = any(isinstance(binder.node, ast.alias) for binder in binders)
    if is_imported or scope.kind == "class" or any(part.scope is not scope for part in writers):
        return writers
    around = _statement(reader).lineage if reader and reader.nodes else []
    around = [part for part in around if part.scope is scope]
    later = later or not reader or reader.scope is not scope
    end = (sys.maxsize, 0)
    now = around[0].position if around else end
    plain = [binder for binder in binders if not _is_compound(binder)]
    sure = [binder for binder in plain if _statement(binder).parent is scope.head]
    nearby = [binder for binder in plain if any(binder.block is part.block for part in around)]
    nearby += [binder for binder in binders if binder in around[1:]]
    start = max((b.position for b in sure + nearby if b.position < now), default=(0, 0))
    stop = end if later else min((b.position for b in sure if b.position >= now), default=end)
    loops = [part for part in around if isinstance(part.node, Loop)]

    def counts(part: Part) -> bool:
        is_early = part.position < now or any(loop in part.lineage for loop in loops)
        return start <= part.position < stop and (later or is_early or part in changers)

    return list(filter(counts, writers))


def _is_compound(part: Part) -> bool:
    return isinstance(part.node, Loop | ast.With | ast.If | ast.Try | ast.Match)


def _statement(part: Part) -> Part:
    return next(outer for outer in part.lineage if isinstance(outer.node, ast.stmt))
