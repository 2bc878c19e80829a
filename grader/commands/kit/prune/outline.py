"""A suite as the parts that can be cut one by one, and the place that each name refers to."""

import ast
import posixpath
import sys
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from grader.commands.kit.prune.uses import (
    ITSELF,
    Chain,
    Function,
    bound_by,
    chain_of,
    declared_global,
    imported,
    leading_chain,
    parameters,
)

BLOCKS = ("body", "orelse", "finalbody")
# They run for hidden and visible checks alike, so they are cut statement by statement.
SET_UP = {
    *("setUp", "setUpClass", "setUpModule", "tearDown", "tearDownClass", "tearDownModule"),
    *("setup_method", "setup_class", "setup_function", "setup_module", "asyncSetUp"),
    *("teardown_method", "teardown_class", "teardown_function", "teardown_module"),
}


@dataclass(eq=False)
class Part:
    """A statement without those inside it, or one item of an import, a dict or a tuple."""

    scope: "Scope"
    parent: "Part | None" = None
    nodes: Sequence[ast.AST] = ()  # what goes when the part is cut
    code: Sequence[ast.AST] = ()  # what runs when it is kept
    block: Sequence[ast.AST] = ()  # the statements beside it
    alias: Chain = ()  # what the name that it binds stands for
    inner: "Scope | None" = None

    @property
    def node(self) -> ast.AST | None:
        return self.nodes[0] if self.nodes else None

    @property
    def position(self) -> tuple[int, int]:
        return getattr(self.node, "lineno", 0), getattr(self.node, "col_offset", 0)

    @property
    def lineage(self) -> list["Part"]:
        """This part, and each that encloses it."""
        return [self, *(self.parent.lineage if self.parent else [])]


@dataclass(eq=False)
class Scope:
    kind: Literal["module", "class", "set-up"]
    path: str
    outer: "Scope | None" = None
    parts: list[Part] = field(default_factory=list)
    binders: dict[str, list[Part]] = field(default_factory=lambda: defaultdict(list))
    shared: set[str] = field(default_factory=set)  # names declared global

    def __post_init__(self) -> None:
        self.head = Part(self)  # the class or def statement; for a module, that it exists
        self.whole = Part(self)  # kept if it is passed around, so that anything in it may be used

    @property
    def module(self) -> "Scope":
        return self.outer.module if self.outer else self


class Place(NamedTuple):
    scope: Scope | None  # None for what lies outside the suite
    name: str  # empty for the whole scope; dotted if it lies outside
    key: str = ""  # one entry of a dict, or ITSELF for none of them


class Outline:
    def __init__(self, trees: Mapping[str, ast.Module], outside: Collection[str]) -> None:
        self.outside = {*outside, *sys.stdlib_module_names}
        self.modules = {path: Scope("module", path) for path in trees}
        for path in trees:
            for folder in PurePosixPath(path).parents:  # a package needs no __init__.py
                init = (folder / "__init__.py").as_posix()
                self.modules.setdefault(init, Scope("module", init))
        self.scopes = list(self.modules.values())
        for path, tree in trees.items():
            self._add_block(tree.body, self.modules[path], self.modules[path].head)
        self.classes = [scope for scope in self.scopes if scope.kind == "class"]
        self.parts = [part for scope in self.scopes for part in scope.parts]

    def _add_block(self, block: Sequence[ast.AST], scope: Scope, parent: Part) -> None:
        for node in block:
            part = Part(scope, parent, [node], [node], block)
            scope.parts.append(part)
            if isinstance(node, ast.ClassDef) or is_set_up(node):
                self._add_scope(part)
            elif blocks := _blocks(node):
                inside = [child for block in blocks for child in block]
                children = ast.iter_child_nodes(node)
                part.code = [child for child in children if child not in inside]
                for inner in blocks[1:] if _is_main_guard(node) else blocks:
                    self._add_block(inner, scope, part)
            else:
                self._add_items(part)
            self._bind(part, *bound_by([node] if part.inner else part.code))

    def _add_scope(self, part: Part) -> None:
        node = part.node
        assert isinstance(node, ast.ClassDef | Function)
        kind: Literal["class", "set-up"] = "class" if isinstance(node, ast.ClassDef) else "set-up"
        inner = part.inner = Scope(kind, part.scope.path, part.scope)
        inner.head, inner.shared = part, declared_global(node.body)
        part.code = [child for child in ast.iter_child_nodes(node) if child not in node.body]
        for name in [] if isinstance(node, ast.ClassDef) else parameters(node.args):
            inner.binders[name] = []
        self.scopes.append(inner)
        self._add_block(node.body, inner, part)

    def _add_items(self, part: Part) -> None:
        def add(nodes: Sequence[ast.AST], code: Sequence[ast.AST], alias: Chain = ()) -> Part:
            part.scope.parts.append(Part(part.scope, part, nodes, code, part.block, alias))
            return part.scope.parts[-1]

        match part.node:
            case ast.Import(names) | ast.ImportFrom(_, names) as statement:
                part.code = []
                for alias in names:
                    name, chain = imported(statement, alias)
                    self._bind(add([alias], [], chain), name)
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if not any(
                isinstance(item, ast.Starred) for item in [*targets, *values]
            ):
                part.code = []
                for pair in zip(targets, values, strict=False):
                    self._bind(add(pair, pair), *bound_by(pair))
            case ast.Assign([target], value) | ast.AnnAssign(target, _, value) if value:
                part.alias = chain_of(value) if isinstance(target, ast.Name) else ()
                if isinstance(value, ast.Dict) and chain_of(target) and _has_text_keys(value):
                    part.code = [c for c in ast.iter_child_nodes(part.node) if c is not value]
                    for key, item in zip(value.keys, value.values, strict=True):
                        assert key
                        entry = ast.Subscript(target, key, ast.Store())
                        add([key, item], [entry, item])

    def _bind(self, part: Part, *names: str) -> None:
        for name in names:
            scope = part.scope.module if name in part.scope.shared else part.scope
            scope.binders[name].append(part)

    def resolve(self, scope: Scope, chain: Chain, aliases: bool = False) -> list[Place]:
        """Each place on the way from a name in `scope` to what it stands for.

        With `aliases`, the way also leads through assignments such as `cases = data.CASES`.
        """
        places: list[Place] = []
        seen: set[tuple[Scope, Chain]] = set()

        def look_up(scope: Scope, chain: Chain) -> None:
            if chain[0] == "import":
                if package := self._top_package(scope.path, chain[1]):
                    enter(package, (*filter(None, chain[1].split(".")), *chain[2:]))
                else:
                    places.append(Place(None, ".".join(chain[1:])))
                return
            while scope.outer and chain[0] not in scope.binders:
                scope = visible_from(scope.outer)
            enter(scope, chain)

        def enter(scope: Scope, chain: Chain) -> None:
            if (scope, chain) in seen or len(chain) > 20:  # `a = a.b` would never end
                return
            seen.add((scope, chain))
            name, rest = chain[0] if chain else "", chain[1:]
            key = rest[0] if rest and rest[0].startswith(("[", ITSELF)) else ""
            places.append(Place(scope, name, key))
            for binder in scope.binders.get(name, []):
                if binder.inner and binder.inner.kind == "class":
                    enter(binder.inner, rest)
                elif binder.alias and (aliases or isinstance(binder.node, ast.alias)):
                    look_up(binder.scope, binder.alias + rest)
            if submodule := self._submodule(scope, name):
                enter(submodule, rest)
            if name not in scope.binders and name != ITSELF:
                for star in scope.binders.get("*", []) if name else []:
                    look_up(scope, star.alias[:-1] + chain)
                for base in getattr(scope.head.node, "bases", []):
                    if scope.outer and leading_chain(base):
                        look_up(scope.outer, leading_chain(base) + chain)

        if chain[:1] == ("self",):
            for relative in self.relatives(scope):
                enter(relative, chain[1:])
        elif chain:
            look_up(scope, chain)
        return places

    def definitions(self, scope: Scope, chain: Chain) -> list[Part]:
        """The def and class statements that the last name of the chain can stand for."""
        places = self.resolve(scope, chain, aliases=True)
        binders = [b for p in places if p.scope for b in p.scope.binders.get(p.name, [])]
        return [
            binder
            for binder in binders
            if isinstance(binder.node, Function)
            or (binder.inner and Place(binder.inner, "") in places)
        ]

    def ancestry(self, scope: Scope) -> list[Scope]:
        """A class, and then those of the suite that it inherits from."""
        places = self.resolve(scope.outer or scope, (getattr(scope.head.node, "name", ""), "?"))
        bases = [p.scope for p in places if p.scope and p.scope.kind == "class" and p.name == "?"]
        return list(dict.fromkeys([scope, *bases]))

    def relatives(self, scope: Scope) -> list[Scope]:
        """The classes in which `self.name` may be found. Outside of a class, that is any."""
        while scope.kind != "class" and scope.outer:
            scope = scope.outer
        lines = [self.ancestry(other) for other in self.classes]
        related = [line for line in lines if scope in line or scope.kind != "class"]
        return list(dict.fromkeys(relative for line in related for relative in line))

    def packages_of(self, path: str) -> list[Scope]:
        folders = PurePosixPath(path).parents
        return [self.modules[(folder / "__init__.py").as_posix()] for folder in folders]

    def conftests_of(self, path: str) -> list[Scope]:
        """Those that apply to the file, nearest first."""
        paths = [(folder / "conftest.py").as_posix() for folder in PurePosixPath(path).parents]
        return [self.modules[path] for path in paths if path in self.modules]

    def _top_package(self, path: str, module: str) -> Scope | None:
        """The folder in which an import in the file `path` starts, if it is one of the suite's."""
        packages = self.packages_of(path)
        if level := len(module) - len(module.lstrip(".")):
            return packages[level - 1] if level <= len(packages) else None
        top = module.partition(".")[0]
        if top not in self.outside:  # the suite may have put any of its folders on the path
            packages += self.modules.values()
        elif top not in sys.stdlib_module_names:
            return None
        return next((package for package in packages if self._submodule(package, top)), None)

    def _submodule(self, package: Scope, name: str) -> Scope | None:
        folder, file = posixpath.split(package.path)
        if package.kind != "module" or file != "__init__.py" or not name:
            return None
        path = posixpath.join(folder, name)
        found = self.modules.get(f"{path}/__init__.py") or self.modules.get(f"{path}.py")
        return found or (package if path == "tests" else None)  # only its inside was copied


def visible_from(scope: Scope) -> Scope:
    """The scope whose names a function sees when it is defined in this one."""
    return visible_from(scope.outer) if scope.kind == "class" and scope.outer else scope


def is_set_up(node: ast.AST | None) -> bool:
    return isinstance(node, Function) and (node.name in SET_UP or is_autouse(node))


def is_autouse(node: Function) -> bool:
    return any(
        word.arg == "autouse" and getattr(word.value, "value", True)
        for decorator in node.decorator_list
        for word in getattr(decorator, "keywords", [])
    )


def _blocks(node: ast.AST) -> list[list[ast.AST]]:
    if isinstance(node, Function):
        return []
    owners = [node, *getattr(node, "handlers", []), *getattr(node, "cases", [])]
    return [getattr(owner, name) for owner in owners for name in BLOCKS if hasattr(owner, name)]


def _is_main_guard(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"


def _has_text_keys(node: ast.Dict) -> bool:
    return all(isinstance(key, ast.Constant) and isinstance(key.value, str) for key in node.keys)
