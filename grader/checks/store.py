"""Keeps what is slow to compute and the same for every student, such as scikit-learn's answers."""

import contextlib
import functools
import hashlib
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from grader.files import write_atomically
from grader.worker.wire import Garbled, decode, encode

MAX_ENTRIES = 10_000


class Store:
    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.entries: dict[str, Any] = {}
        if path:
            with contextlib.suppress(OSError, Garbled):  # then it is simply computed again
                self.entries = dict(decode(path.read_bytes()))
        self.saved = len(self.entries)

    def remember(self, key: Any, compute: Callable[[], Any]) -> Any:
        """Return `compute()`, which must be plain data. Its arrays are read-only."""
        name = hashlib.sha256(encode(key)).hexdigest()[:24]
        if name in self.entries:
            return self.entries[name]
        value = decode(encode(compute()))  # as it will be when it is read back
        if len(self.entries) < MAX_ENTRIES:
            self.entries[name] = value
        return value

    def save(self) -> None:
        if self.path and len(self.entries) > self.saved:
            self.saved = len(self.entries)
            with contextlib.suppress(OSError):  # a read-only home costs only time
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                write_atomically(self.path, encode(self.entries))


current: ContextVar[Store | None] = ContextVar("store", default=None)


def oracle(function: Callable[..., Any]) -> Callable[..., Any]:
    """Remember the function's answers. Import scikit-learn inside it: most runs then never do."""

    @functools.wraps(function)
    def remembering(*args: Any, **kwargs: Any) -> Any:
        compute = functools.partial(function, *args, **kwargs)
        store = current.get()
        key = (function.__module__, function.__qualname__, args, kwargs)
        return store.remember(key, compute) if store else compute()

    return remembering
