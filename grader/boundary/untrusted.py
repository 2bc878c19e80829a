"""The worker's side of the conversation. It refuses nothing."""

import numbers
import pickle
import types
from collections.abc import Callable, Mapping, Sequence, Set
from io import BytesIO
from typing import Any

import numpy as np

from grader.boundary import wire
from grader.boundary.classes import Description
from grader.boundary.peer import WRAPPERS, Channel, News, Peer

# Bound early, so that student code which patches a library does not break the conversation.
Unpickler = pickle.Unpickler


class WorkerPeer(Peer):
    max_sent = wire.MAX_BYTES

    def __init__(
        self, channel: Channel, root: Any, note_on: Callable[[BaseException], Any]
    ) -> None:
        super().__init__(channel, step=-1)
        self.root, self._note_on = root, note_on
        self.arrived: News = []
        self.remembered: list[tuple[dict[str, Any], str, Any]] = []
        self.readers["pickle"] = self._read_pickle
        self.sources.append(self._news)

    def serve(self) -> None:
        """Answer requests until the conversation is broken."""
        while True:
            self.answer(*self.receive())

    def note_on(self, error: BaseException) -> Any:
        return self._note_on(error)

    def is_shared(self, kind: type) -> bool:
        return True

    def class_for(self, description: Description, local: type | None) -> type:
        """A callback's `pytest.fail` must get past `except Exception`, as in one process."""
        return local if local is BaseException else super().class_for(description, local)

    def shows_members(self, kind: type) -> bool:
        return kind.__module__ != "builtins"

    def _read_pickle(self, number: int, data: Any, moved: list[int], *others: Any) -> Any:
        """Pickle is safe in this direction: only the trusted side writes one."""
        unpickler = _Unpickler(BytesIO(self.value(data)))
        unpickler.others = self.values(others)
        value, objects = unpickler.load()
        for its_number, each in dict(zip([number, *moved], [value, *objects], strict=True)).items():
            self.add(each, number=its_number)
        self.arrived += [("moved", *pair) for pair in zip(moved, objects, strict=True)]
        return value

    def _news(self) -> News:
        news: News = []
        if self.arrived:
            self.forget([number for _, number, _ in self.arrived])
            news += [
                (name, number, self.export(value), Lineage(type(value)))
                for name, number, value in self.arrived
            ]
            self.arrived = []
        for namespace, name, value in self.remembered:
            if namespace.get(name) is not value:
                self.remembered = []
                return [*news, ("rebound",)]
        return news

    def known(self, value: Any) -> Any:
        return self.class_tree(value.kind) if type(value) is Lineage else super().known(value)

    def do_root(self) -> Any:
        return self.root

    def do_lookup(self, module: types.ModuleType, name: str) -> tuple[Any, bool]:
        """The module's attribute, and whether it may be remembered until there is other news."""
        value = getattr(module, name)
        lasts = callable(value) and vars(module).get(name) is value
        if lasts:
            self.remembered.append((vars(module), name, value))
        return value, lasts

    def do_member(self, kind: type, name: str, instance: Any, owner: type) -> Any:
        member = vars(kind)[name]
        return member.__get__(instance, owner) if hasattr(member, "__get__") else member

    def do_subclass(self, _: type, name: str, bases: tuple[type, ...], members: Any) -> type:
        namespace = {
            key: WRAPPERS[wrapper](*value) if wrapper else value
            for key, (wrapper, value) in members.items()
        }
        return types.new_class(name, bases, exec_body=lambda body: body.update(namespace))

    def do_pickled(self, target: Any) -> Any:
        return pickle.loads(pickle.dumps(target))

    def do_plain(self, target: Any) -> Any:
        """The data that the object amounts to, or NotImplemented."""
        for kind, convert in PLAIN_FORMS:
            if isinstance(target, kind):
                return convert(target)
        for method, convert in CONVERSIONS.items():
            if hasattr(type(target), method):
                return convert(target)
        return NotImplemented


PLAIN_FORMS: list[tuple[Any, Callable[[Any], Any]]] = [
    (str, lambda text: "".join(str.__iter__(text))),
    (bytes, lambda data: bytes(memoryview(data))),
    (numbers.Integral, int),
    (Mapping, dict),
    (Set, set),
    (tuple, tuple),
    (Sequence, list),
]
CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "__array__": np.asarray,
    "__index__": int,
    "__float__": float,
}


class Lineage:
    """A class that is to be described, even if the other side has a twin of it."""

    def __init__(self, kind: type) -> None:
        self.kind = kind


class _Unpickler(Unpickler):
    others: list[Any]

    def persistent_load(self, position: int) -> Any:
        return self.others[position]
