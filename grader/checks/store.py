"""Keeps what is the same for every student: inputs, and the answers of oracles and the reference.

A kit's store is *sealed*: it holds the answers, and the kit has no way to compute others.
"""

import contextlib
import functools
import hashlib
import sys
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import msgpack

from grader.boundary import values
from grader.boundary.ambient import GENERATORS, Randomness
from grader.boundary.proxy import is_proxy
from grader.checks.inputs import as_drawn, fresh
from grader.checks.trial import running
from grader.errors import Failure
from grader.files import write_atomically

MAX_BYTES = 100 * 2**20
IS_RANDOM = b""  # the entry of a question whose answer depends on the global generators


class Unrecorded(Failure):
    def __init__(self) -> None:
        message = "This check needs an answer that your kit does not hold. Grading will run it."
        super().__init__("unrecorded", message)


class Store:
    def __init__(self, path: Path | None, is_sealed: bool = False) -> None:
        self.path, self.is_sealed = path, is_sealed
        self.entries: dict[bytes, bytes] = {}
        self.loaded: dict[bytes, Any] = {}
        self.asked = self.misses = 0
        self.size = 0
        self.imported: set[str] = set()  # to compute answers, so later runs can do without them
        with contextlib.suppress(OSError):
            self.take(path.read_bytes() if path else b"")
        self.saved = len(self.entries)

    def take(self, content: bytes) -> None:
        """Damaged content is left out, and so computed again."""
        if hashlib.sha256(content[32:]).digest() == content[:32]:
            self.entries |= msgpack.decode(content[32:])
        self.size = len(content)

    def content(self) -> bytes:
        packed = msgpack.encode(self.entries)
        return hashlib.sha256(packed).digest() + packed

    def save(self) -> None:
        if self.path and len(self.entries) > self.saved and not self.is_sealed:
            self.saved = len(self.entries)
            with contextlib.suppress(OSError):  # a read-only home costs only time
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                write_atomically(self.path, self.content())

    def get(self, question: Any) -> Any:
        key = fingerprint(question)
        return self._load(key) if key in self.entries else None

    def put(self, question: Any, answer: Any) -> None:
        self.entries[fingerprint(question)] = values.dump(answer)

    def remember(self, question: Any, compute: Callable[[], Any]) -> Any:
        """What `compute()` gives. Do not change it: the next caller gets the same object."""
        self.asked += 1
        try:
            key = fingerprint(question)
        except TypeError:  # it holds something that cannot be told from another of its kind
            return self._compute(compute)
        if self.entries.get(key) == IS_RANDOM:
            key = fingerprint((key, _random_states()))
            if key in self.entries:
                answer, states = self._load(key)
                for name, state in states.items():
                    GENERATORS[name].set(state)
                return answer
        elif key in self.entries:
            return self._load(key)
        return self._record(fingerprint(question), compute)

    def _record(self, key: bytes, compute: Callable[[], Any]) -> Any:
        before = Randomness()
        answer = recorded = self._compute(compute)
        if before.has_moved():
            self.entries[key] = IS_RANDOM
            states = {name: state for name, (_, state) in before.states.items()}
            key, recorded = fingerprint((key, states)), (answer, _random_states())
        with contextlib.suppress(TypeError):  # what is not plain data is computed each time
            if self.size < MAX_BYTES:
                self.entries[key] = values.dump(recorded)
                self.size += len(self.entries[key])
        return answer

    def _compute(self, compute: Callable[[], Any]) -> Any:
        self.misses += 1
        if self.is_sealed:
            raise Unrecorded
        before = sys.modules.copy()
        try:
            return compute()
        finally:
            if len(sys.modules) > len(before):
                self.imported |= sys.modules.keys() - before.keys()

    def _load(self, key: bytes) -> Any:
        if key not in self.loaded:
            self.loaded[key] = values.load(self.entries[key])
        return self.loaded[key]


def _random_states() -> dict[str, Any]:
    return {name: generator.get() for name, generator in GENERATORS.items()}


def fingerprint(question: Any) -> bytes:
    return hashlib.blake2b(msgpack.encode(_outline(question)), digest_size=12).digest()


def _outline(value: Any) -> Any:
    """The same on every machine, even where the last bits of a computed number differ."""
    kind = type(value)
    if kind in (bytes, bool, type(None)):
        return value
    if kind is str:
        return value if value.isascii() else ascii(value)
    if kind is tuple or kind is list:
        return [kind is list, *map(_outline, value)]
    if kind is dict:
        return [2, *map(_outline, value.items())]
    if is_proxy(value):
        raise TypeError("a student's object")
    if isinstance(value, int | np.integer):
        return [3, hex(value)]
    if isinstance(value, float):
        return [4, f"{value:.13g}"]
    if isinstance(value, np.ndarray) and value.dtype.kind != "O":
        entries = (np.asarray(value).view(np.int64) + 128) >> 8 if value.dtype == float else value
        return [5, value.dtype.str, value.shape, entries.tobytes()]
    if kind in (set, frozenset):
        return [6, *sorted(map(fingerprint, value))]
    if hasattr(kind, "__question__"):
        return _outline(value.__question__())
    if isinstance(value, type | types.FunctionType | np.ufunc | types.BuiltinFunctionType):
        name = getattr(value, "__qualname__", value.__name__)
        if "<" not in name and isinstance(
            getattr(value, "__self__", None), types.ModuleType | None
        ):
            return [7, str(getattr(value, "__module__", "")), name]
    if hasattr(kind, "get_params") and not any(name.endswith("_") for name in vars(value)):
        return [8, value.__repr__(N_CHAR_MAX=10**6)]  # an estimator that is not fitted
    return [9, values.dump(value)]


def oracle(function: Callable[..., Any]) -> Callable[..., Any]:
    """Remember the function's answers. Import scikit-learn inside it: most runs then never do.

    A kit holds these answers in place of the function's body.
    """
    name = function.__qualname__

    @functools.wraps(function)
    def remembering(*args: Any, **kwargs: Any) -> Any:
        args, kwargs = tuple(map(as_drawn, args)), {key: as_drawn(kwargs[key]) for key in kwargs}

        def compute() -> Any:
            return function(*map(_own, args), **{key: _own(kwargs[key]) for key in kwargs})

        if not running.store:
            return compute()
        question = (function.__module__, name, args, sorted(kwargs.items()))
        return _own(running.store.remember(question, compute))

    return remembering


def _own(value: Any) -> Any:
    return value if callable(value) else fresh(value)
