"""Stand-ins for a notebook's objects, by which its effects are worked out without running it.

A Thing is all the objects that one expression makes during one top-level statement. The value of
an expression is the set of Things that it may be.
"""

import ast
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct, field

ITEMS = ""  # the key in `parts` for what is not an attribute
ANY_ATTRIBUTE = "?"  # and for an attribute whose name is not known
OUTSIDE = -1  # in place of a statement's number, for what is there before the notebook runs


class Thing(Struct, eq=False):  # dataclasses would slow every start down
    """An object of which little is known. Any part of it may be a view of the whole."""

    born: int  # the number of the statement that makes it
    parts: defaultdict[str, "Value"] = field(default_factory=lambda: defaultdict(set))
    watches: "Value" = set()  # what it may look at, but never changes
    sources: "Value" = set()  # what it was computed from, for `backward()`
    callbacks: "Value" = set()  # what any use of it may call
    is_used_up: bool = False  # any use changes it, as with an iterator or a random generator
    is_random: bool = False  # any use may draw from a global generator, as with a DataLoader
    is_array: bool = False  # or a number or a table: `+` and `*` share none of its items
    works_in_place: bool = False  # its methods change their arguments


Value = set[Thing]


class Container(Thing):
    """A list, tuple, set or dict, all of whose items are known."""


class Constant(Thing):
    text: str = ""


class Library(Thing):
    """A library, or anything that is reached from it by a dotted name."""

    name: str = ""


class Setting(Thing):
    """State of the process, or of a library, that cannot be put back."""


class Scope(Thing):
    """The variables of a function's calls, or of a helper module. They are its `parts`."""

    outer: "Scope | None" = None  # None is the notebook
    names: set[str] | None = None  # None in a module, which owns every name
    declared_global: set[str] = set()
    home: int | None = None  # the statement in which its code is written, unless in a helper
    module: str = ""


class Class(Scope):
    bases: Value = set()

    def lineage(self) -> list["Class"]:
        found = [self]
        for each in found:
            found += [base for base in each.bases if isinstance(base, Class) and base not in found]
        return found

    @property
    def extends_library(self) -> bool:
        bases = (base for each in self.lineage() for base in each.bases)
        return not all(isinstance(base, Class) or is_library(base, "builtins") for base in bases)


class Function(Thing):
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.GeneratorExp | None = None
    outer: Scope | None = None
    home: int | None = None
    decorators: set[str] = set()  # those from libraries, such as "property"


class Method(Thing):
    function: Function | None = None
    receiver: Thing | None = None


class Instance(Thing):
    of: Class | None = None


NOT_DATA = (Constant, Library, Scope, Function, Method)


class Arguments(NamedTuple):
    positional: list[Value]
    named: dict[str, Value]
    anywhere: Value  # what may be passed in any place

    @property
    def all(self) -> Value:
        return union([*self.positional, *self.named.values(), self.anywhere])

    def after(self, first: Value) -> "Arguments":
        return Arguments([first, *self.positional], self.named, self.anywhere)


class Effects(Struct):
    """What one top-level statement may do. It never does more."""

    reads: set[str] = set()  # outside any function
    binds: defaultdict[str, Value] = field(default_factory=lambda: defaultdict(set))  # "*" too
    uses: Value = set()  # what it reaches by no name, such as a file
    touches: Value = set()  # all that it can reach
    changes: Value = set()
    may_draw: bool = False  # from any global generator
    draws: set[str] = set()  # the generators that it is seen to use
    seeds: str | None = None  # the generator, if to seed one is all that it does
    imports: set[str] = set()  # the helper modules that it is first to import

    def changed_among(self, things: Value) -> Value:
        used_up = {thing for thing in self.touches & things if thing.is_used_up}
        return self.changes & things | used_up


def union(values: Iterable[Value]) -> Value:
    return set().union(*values)


def is_library(thing: Thing, root: str) -> bool:
    return isinstance(thing, Library) and thing.name.partition(".")[0] == root


def is_data(thing: Thing) -> bool:
    return not isinstance(thing, NOT_DATA)


def can_be_remade(thing: Thing) -> bool:
    return is_generator(thing) or not isinstance(thing, Constant | Library | Setting)


def items(value: Value) -> Value:
    """What indexing or iterating may give."""
    found: Value = set()
    for thing in value:
        if isinstance(thing, Container):
            found |= thing.parts[ITEMS]
        elif isinstance(thing, Library):  # such as the axes of a figure
            found.add(thing)
    others = {thing for thing in value if is_data(thing) and not isinstance(thing, Container)}
    return found | {part for part in within(others) if not part.is_used_up or is_generator(part)}


def is_generator(thing: Thing) -> bool:
    return isinstance(thing, Library) and thing.is_used_up


def within(value: Value) -> Value:
    """These things, and their parts at any depth."""
    found, waiting = set(value), list(value)
    for thing in waiting:
        if is_data(thing):
            for part in thing.parts.values():
                if new := part - found:
                    found |= new
                    waiting += new
    return found


def reach(value: Value) -> Value:
    """Everything on which the behaviour of these things may depend."""
    found, waiting = set(value), list(value)
    for thing in waiting:
        new = union([*thing.parts.values(), thing.watches, thing.callbacks]) - found
        found |= new
        waiting += new
    return found
