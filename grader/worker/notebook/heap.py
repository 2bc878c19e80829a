"""All that the statements so far may have made, and what the current one may do to it."""

import ast
from collections import defaultdict
from typing import Any, TypeVar

from grader.worker.notebook.things import (
    ITEMS,
    OUTSIDE,
    Constant,
    Container,
    Effects,
    Function,
    Library,
    Method,
    Scope,
    Setting,
    Thing,
    Value,
    is_data,
    within,
)
from grader.worker.rewriting import bound_names

Kind = TypeVar("Kind", bound=Thing)
MAX_NAME_PARTS = 5  # so that `node = node.next` in a loop comes to an end
MAX_WORK = 1_000_000  # for the whole notebook: about a second
SPARE_WORK = 5_000  # for each statement beyond that, which is enough for a definition


class CannotFollow(Exception):
    """The statement uses `eval` or the like, or is too tangled. It may do anything."""


class Heap:
    def __init__(self) -> None:
        self.number = OUTSIDE  # of the current statement
        self.effects = Effects()
        self.scope: Scope | None = None
        self.may_change_settings = False
        self.has_grown = False
        self.work_left = MAX_WORK
        self.classes: Value = set()
        self.process = Setting(OUTSIDE)
        self.settings: dict[str, Setting] = defaultdict(lambda: Setting(OUTSIDE))  # by library
        self.files: dict[str, Thing] = defaultdict(lambda: Thing(OUTSIDE))
        self._figures = Thing(OUTSIDE)  # all of them, since pyplot draws on whichever is current
        self._libraries: dict[str, Library] = {}
        self._methods: dict[tuple[Function, Thing], Method] = {}
        self._made: dict[Any, Any] = {}

    @property
    def home(self) -> int | None:
        """The statement in which the current code is written, unless it is in a helper."""
        return self.scope.home if self.scope else self.number

    def begin(self, number: int) -> None:
        self.number, self.effects, self._made = number, Effects(uses={self.process}), {}
        self.work_left = max(self.work_left, SPARE_WORK)
        self.scope = None

    def new(self, kind: type[Kind], place: object, **details: Any) -> Kind:
        """The thing that is made at this place, however often the statement comes by."""
        key = (kind, place, self.scope)
        if key not in self._made:
            self._made[key] = kind(self.number, **details)
        thing: Kind = self._made[key]
        return thing

    def container(self, place: object, held: Value) -> Value:
        thing = self.new(Container, place)
        self.add(thing.parts[ITEMS], held)
        return {thing}

    def method(self, function: Function, receiver: Thing) -> Method:
        made = Method(self.number, function=function, receiver=receiver)
        made.watches = {function, receiver}
        return self._methods.setdefault((function, receiver), made)

    def scope_of(self, function: Function) -> Scope:
        """The variables of all the calls to this function that the current statement makes."""
        if function not in self._made:
            assert function.node
            names, declared_global = _local_names(function.node)
            scope = Scope(self.number, outer=function.outer, names=names, home=function.home)
            scope.declared_global = declared_global
            scope.watches = {function.outer} if function.outer else set()
            self._made[function] = scope
        found: Scope = self._made[function]
        return found

    def library(self, name: str) -> Library:
        name = ".".join(name.split(".")[:MAX_NAME_PARTS])
        if name not in self._libraries:
            root = name.partition(".")[0]
            watched = self._figures if root == "figure" else self.settings[root]
            self._libraries[name] = Library(OUTSIDE, name=name, watches={watched})
        return self._libraries[name]

    def add(self, known: Value, more: Value) -> None:
        self.work_left -= 1 + len(more)
        if self.work_left < 0:
            raise CannotFollow
        if not more <= known:
            known |= more
            self.has_grown = True

    def change(self, value: Value, stored: Value | None = None, key: str = ITEMS) -> None:
        """These very things are changed, perhaps by storing others in them."""
        for thing in list(value):
            self.work_left -= 1
            if is_data(thing) or (key and not isinstance(thing, Constant | Library)):
                self.effects.changes.add(thing)
                if stored:
                    self.add(thing.parts[key], stored)

    def change_within(self, value: Value) -> None:
        self.change(within(value))

    def change_setting(self, library: Library) -> None:
        """Not in a loop or a function, or all that uses the library would wait for the training."""
        root = library.name.partition(".")[0]
        if root == "figure":
            self.effects.changes |= library.watches
        elif self.may_change_settings or library.name.startswith(("sys.path", "os.chdir")):
            self.effects.changes |= {self.process} if root in ("os", "sys") else library.watches


def parameters(signature: ast.arguments) -> list[ast.arg]:
    return [node for node in ast.iter_child_nodes(signature) if isinstance(node, ast.arg)]


def _local_names(function: ast.AST) -> tuple[set[str], set[str]]:
    """The function's own variables, and the names that it declares global."""
    if not isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
        return set(), set()
    names = {parameter.arg for parameter in parameters(function.args)}
    declared: dict[type, set[str]] = {ast.Global: set(), ast.Nonlocal: set()}
    nodes: list[ast.AST] = [*function.body] if isinstance(function.body, list) else [function.body]
    names.update(*map(bound_names, nodes))
    for node in nodes:
        if isinstance(node, ast.Global | ast.Nonlocal):
            declared[type(node)].update(node.names)
        elif not isinstance(node, ast.FunctionDef | ast.ClassDef | ast.expr):
            nodes += ast.iter_child_nodes(node)
    return names - declared[ast.Global] - declared[ast.Nonlocal], declared[ast.Global]
