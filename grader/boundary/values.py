"""Turns values into the trees that messages hold, and back, and keeps the two copies in step.

A mutable value that has crossed has a *twin* on the other side. Each message tells of the changes
to twins since the last, until one side no longer refers to its copy.

In a tree, a list is a tag and what belongs to it. Anything else stands for itself.
"""

import io
import math
from collections.abc import Callable, Iterable
from sys import getrefcount
from typing import Any

from msgspec import Struct
from numpy import dtype, frombuffer, ndarray

from grader.boundary import arrays, wire
from grader.boundary.arrays import ARRAY
from grader.boundary.codecs import BY_TYPE, Codec, NotPlain, codec_for, codec_named, require

SIMPLE = frozenset({type(None), bool, float})
FLOAT = dtype(float)
FLOAT_NAME = FLOAT.str


class Twin(Struct, eq=False):
    number: int
    value: Any
    codec: Codec | None
    snapshot: Any
    is_pinned: bool = False  # kept although nothing refers to it, until the other side lets go
    has_same_layout: bool = False  # as the other copy of this array, so views can be found in it


class Values:
    """One side's twins. On its own, it handles only the values that travel by copy."""

    def __init__(self, step: int = 1) -> None:
        self.step = step  # 1 on one side and -1 on the other, so that their numbers never meet
        self.last_number = 0
        self.twins: dict[int, Twin] = {}
        self.twin_of: dict[int, Twin] = {}  # by the value's id
        self.widest: dict[int, Twin] = {}  # by the id of the array that owns the memory
        self.blocks: list[Any] = []
        self.readers: dict[str, Callable[..., Any]] = {
            "twin": lambda number: self.twins[number].value,
            "new": self._read_new,
            "array": self._read_array,
            "floats": self._read_floats,
            "view": self._read_view,
            "block": self._read_block,
        }

    def tree(self, value: Any) -> Any:
        kind = type(value)
        if (
            kind is ndarray
            and value.base is None
            and value.dtype is FLOAT
            and value.flags.carray
            and value.nbytes < wire.LARGE
            and id(value) not in self.twin_of
        ):  # a shortcut for the commonest value of all: a small, ordinary array of floats
            shape, data = value.shape, value.tobytes()
            twin = self.add(value, ARRAY, (FLOAT_NAME, shape, "C", True, 0, data))
            twin.has_same_layout = True
            return ["floats", twin.number, shape, data]
        if kind in SIMPLE:
            return value
        if kind is str and value.isascii() or kind is int and value.bit_length() < 64:
            return value
        if kind is tuple:
            return ["tuple", *map(self.tree, value)]
        if kind is bytes:
            return value if len(value) < wire.LARGE else self._block(value)
        if (tree := self.known(value)) is not None:
            return tree
        codec = BY_TYPE.get(kind) or self.inherited_codec(kind)
        if codec is None:
            return self.other(value)
        try:
            if codec is ARRAY:
                return self._array(value)
            parts = codec.split(value)
        except NotPlain:
            return self.other(value)
        if not codec.refill:
            return [codec.tag, *self.trees(parts)]
        twin = self.add(value, codec, codec.summary(value) if codec.summary else parts)
        return ["new", twin.number, codec.tag, *self.trees(parts)]

    def trees(self, values: Iterable[Any]) -> list[Any]:
        tree = self.tree
        return [value if type(value) in SIMPLE else tree(value) for value in values]

    def known(self, value: Any) -> Any:
        """The tree of a value that the other side has already, or None."""
        twin = self.twin_of.get(id(value))
        return twin and ["twin", twin.number]

    def inherited_codec(self, kind: type) -> Codec | None:
        return codec_for(kind)

    def other(self, value: Any) -> Any:
        """The tree of a value that has no codec."""
        raise TypeError(f"an object of type {type(value).__name__} is not plain data")

    def value(self, tree: Any) -> Any:
        if type(tree) is not list:
            return tree
        tag = tree[0]
        if tag == "tuple":
            return tuple(map(self.value, tree[1:]))
        if reader := self.readers.get(tag):
            return reader(*tree[1:])
        return codec_named(tag).join(*self.values(tree[1:]))

    def values(self, trees: Iterable[Any]) -> list[Any]:
        value = self.value
        return [value(tree) if type(tree) is list else tree for tree in trees]

    def add(
        self, value: Any, codec: Codec | None = None, snapshot: Any = None, number: int = 0
    ) -> Twin:
        """Without a codec, only the value's identity is kept."""
        if not number:
            number = self.last_number = self.last_number + self.step
        elif number * self.step > 0 or number in self.twins:
            raise ValueError("that number is taken")
        twin = self.twins[number] = self.twin_of[id(value)] = Twin(number, value, codec, snapshot)
        return twin

    def changes(self) -> list[Any]:
        changed = []
        for twin in self.twins.values():
            if twin.codec and not twin.codec.is_unchanged(twin.value, twin.snapshot):
                changed.append(twin)
        return [*map(self._change, changed)]

    def apply(self, changes: list[Any]) -> None:
        for number, *parts in changes:
            twin = self.twins[number]
            assert twin.codec and twin.codec.refill
            self.before_change(twin)
            twin.codec.refill(twin.value, *self.values(parts))
            twin.snapshot = twin.codec.snapshot(twin.value)

    def before_change(self, twin: Twin) -> None:
        """Called before the other side's change is made."""

    def release(self) -> list[int]:
        """Forget the twins that nothing here refers to, and return their numbers."""
        released = []
        for twin in [*self.twins.values()]:  # containers come first, and so free what they hold
            if getrefcount(twin.value) > 2 or twin.is_pinned:
                continue
            if not (twin.codec and twin.codec.is_held and twin.codec.is_held(twin.value)):
                released.append(twin.number)
                self.forget([twin.number])
        return released

    def forget(self, numbers: Iterable[int]) -> None:
        for twin in map(self.twins.pop, numbers):
            self.twin_of.pop(id(twin.value), None)
            is_a_view = twin.is_pinned and twin.codec is ARRAY
            if is_a_view and self.widest.get(owner := id(arrays.owner_of(twin.value))) is twin:
                del self.widest[owner]
            twin.value = twin.snapshot = None

    def _change(self, twin: Twin) -> list[Any]:
        assert twin.codec
        twin.snapshot = twin.codec.snapshot(twin.value)
        parts = twin.codec.split(twin.value) if twin.codec.summary else twin.snapshot
        return [twin.number, *self.trees(parts)]

    def _block(self, data: bytes) -> list[Any]:
        self.blocks.append(data)
        return ["block", len(self.blocks) - 1]

    def _read_block(self, position: int) -> Any:
        """Each is given out once, or a message could name it until it filled the memory."""
        block, self.blocks[position] = self.blocks[position], None
        return block

    def _read_floats(self, number: int, shape: list[int], data: bytes) -> ndarray:
        array = frombuffer(data, FLOAT).reshape(shape).copy()
        parts = FLOAT_NAME, array.shape, "C", True, 0, data
        self.add(array, ARRAY, parts, number).has_same_layout = True
        return array

    def _array(self, array: ndarray) -> list[Any]:
        """Only the array's own entries travel: the rest of its memory may hold the answers."""
        whole = None
        if array.base is not None:
            owner = id(arrays.owner_of(array))
            whole = self.twin_of.get(owner) or self.widest.get(owner)
            if whole and whole.has_same_layout and (place := arrays.place_in(whole.value, array)):
                twin = self.add(array, snapshot=whole.value)  # which keeps the whole in step
                return ["view", twin.number, whole.number, *self.trees(place)]
        description, shape, order, writeable, kind, data = parts = arrays.split(array)
        twin = self.add(array, ARRAY, parts)
        twin.has_same_layout = array.flags.forc
        if array.base is not None:
            twin.is_pinned = True  # since it can change through its base
            if not whole or whole.value.nbytes < array.nbytes:
                self.widest[owner] = twin
        layout = [shape, order, writeable, kind, twin.has_same_layout]
        return ["array", twin.number, self.tree(description), self.tree(data), *layout]

    def _read_array(self, number: int, description: Any, data: Any, *layout: Any) -> ndarray:
        shape, order, writeable, kind, has_same_layout = layout
        parts = self.value(description), tuple(shape), order, writeable, kind, self.value(data)
        array: ndarray = arrays.join(*parts)
        self.add(array, ARRAY, parts, number).has_same_layout = has_same_layout
        return array

    def _read_view(self, number: int, whole_number: int, *place: Any) -> ndarray:
        whole = require(ndarray, self.twins[whole_number].value)
        view = arrays.view_of(whole, *self.values(place))
        self.add(view, snapshot=whole, number=number)
        return view

    def _read_new(self, number: int, tag: str, *parts: Any) -> Any:
        codec = codec_named(tag)
        assert codec.refill
        if codec.can_hold_itself:
            twin = self.add(codec.join(), number=number)
            codec.refill(twin.value, *self.values(parts))
        else:
            twin = self.add(codec.join(*self.values(parts)), number=number)
        twin.codec, twin.snapshot = codec, codec.snapshot(twin.value)
        return twin.value


def dump(value: Any) -> bytes:
    """Plain data as bytes. Anything else raises TypeError."""
    values = Values()
    return b"".join(wire.frames(values.tree(value), values.blocks))


def load(data: bytes) -> Any:
    values = Values(step=-1)
    tree, values.blocks = wire.read_message(io.BytesIO(data).read, math.inf)
    return values.value(tree)
