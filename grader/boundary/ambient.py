"""What a check and the student's code share without passing it, since it is global.

The random generators go both ways. Patches, NumPy's treatment of errors, the levels of loggers and
the recursion limit go to the worker. Printed text, warnings and log records come from it.
"""

import builtins
import ctypes
import functools
import importlib
import io
import logging
import random
import sys
import types
import warnings
from collections.abc import Callable
from contextvars import Context, copy_context
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any, NamedTuple

import numpy as np
from numpy import geterr, seterr
from numpy.random import bit_generator

from grader.boundary import arrays
from grader.boundary.codecs import require, set_random_state
from grader.boundary.peer import News, Peer
from grader.boundary.proxy import is_proxy

MAX_PRINTED = 2**20  # bytes in one message; the end is kept
MAX_WARNINGS = 100  # in one message
MAX_RECORDS = 5000  # of the log, in one message
LOGGERS = (logging.Logger, logging.RootLogger)
UNSET = object()
# `logging` empties this whenever any level is set, which spares us a look at each logger.
_ROOT_CACHE: dict[Any, bool] = vars(logging.root)["_cache"]
_LEVELS_ARE_KNOWN = object()


class Global(NamedTuple):
    """A piece of global state that both sides see."""

    fingerprint: Callable[[], Any]  # quick to take, and different after any change
    get: Callable[[], Any]
    set: Callable[[Any], object]
    reset: Callable[[], object]


def _memory_of(*objects: Any) -> Callable[[], Any]:
    """Reads the objects' own bytes, which is fifty times as quick as asking for their state."""
    header = object.__basicsize__
    views = [
        (ctypes.c_char * (type(each).__basicsize__ - header)).from_address(id(each) + header)
        for each in objects
    ]
    return functools.partial(b"".join, [memoryview(view) for view in views])


def _python_generator(generator: random.Random) -> Global:
    return Global(
        _memory_of(generator),
        generator.getstate,
        lambda state: set_random_state(generator, *require(tuple, state)),
        lambda: generator.seed(0),
    )


def _numpy_generator(generator: Any) -> Global:
    return Global(
        _memory_of(generator, generator._bit_generator),
        functools.partial(arrays.state_of, generator),
        lambda state: arrays.set_state(generator, *require(tuple, state)),
        lambda: generator.seed(0),
    )


class _Torch:
    """PyTorch's generator and modes. Importing it is slow, so until a program does, they are bytes.

    This is also the import hook that puts them into effect, before anything can be drawn.
    """

    def __init__(self) -> None:
        self.state = b""
        self.tensors: Any = None

    def get(self) -> bytes:
        return self.tensors.global_state() if self.tensors else self.state

    def set(self, state: bytes = b"") -> None:
        self.state = require(bytes, state)
        if self.tensors:
            self.tensors.set_global_state(state)

    def install(self) -> None:
        if "torch" in sys.modules:
            self.tensors = importlib.import_module(f"{__package__}.tensors")
            self.set(self.state)
        elif self not in sys.meta_path:
            sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "torch" else None
        if spec and spec.loader:
            run = spec.loader.exec_module

            def run_and_install(module: types.ModuleType) -> None:
                run(module)
                self.install()

            vars(spec.loader)["exec_module"] = run_and_install
        return spec


_torch = _Torch()
_entropy = random.Random(0)  # what default_rng() is seeded from
_python: Any = random.random.__self__  # type: ignore[attr-defined]
_numpy: Any = np.random.random.__self__  # type: ignore[attr-defined]
GENERATORS = {
    "python": _python_generator(_python),
    "numpy": _numpy_generator(_numpy),
    "entropy": _python_generator(_entropy),
    "torch": Global(_torch.get, _torch.get, _torch.set, _torch.set),
}
_memory_of_all = _memory_of(_python, _numpy, _numpy._bit_generator, _entropy)


def _fingerprint_of_all() -> tuple[bytes, bytes]:
    """Spares a look at each generator, in the usual case that none has moved."""
    return _memory_of_all(), _torch.get()


def fix_randomness() -> None:
    """Put every global generator into its first state, and seed new ones from one of them."""
    bit_generator.randbits = _entropy.getrandbits  # type: ignore[attr-defined]
    _torch.install()
    for generator in GENERATORS.values():
        generator.reset()


class Randomness:
    """The state of the global generators at one moment."""

    def __init__(self) -> None:
        self.fingerprint = _fingerprint_of_all()
        self.states = {name: (each.fingerprint(), each.get()) for name, each in GENERATORS.items()}

    def has_moved(self) -> bool:
        return _fingerprint_of_all() != self.fingerprint

    def restore(self) -> None:
        for name, generator in GENERATORS.items() if self.has_moved() else ():
            if generator.fingerprint() != self.states[name][0]:
                generator.set(self.states[name][1])


class Generators:
    """Keeps the two sides' generators as one."""

    def __init__(self, peer: Peer, knows_ours: bool) -> None:
        self.seen = {name: g.fingerprint() for name, g in GENERATORS.items()} if knows_ours else {}
        self.latest: Any = None  # the fingerprint of all, when nothing was left to tell
        peer.sources.append(self.news)
        peer.handlers["random"] = self.set

    def news(self) -> News:
        news: News = []
        before, self.latest = self.latest, _fingerprint_of_all()
        if self.latest == before:
            return news
        for name, generator in GENERATORS.items():
            if (fingerprint := generator.fingerprint()) != self.seen.get(name):
                self.seen[name] = fingerprint
                news.append(("random", name, generator.get()))
        return news

    def set(self, name: str, state: Any) -> None:
        GENERATORS[name].set(state)
        self.seen[name], self.latest = GENERATORS[name].fingerprint(), None


# Attributes of libraries that a check may replace, with the values that they have otherwise.
WATCHED: dict[tuple[Any, str], Any] = {}


def watch(owner: Any, name: str) -> None:
    if isinstance(owner, types.ModuleType | type) and (owner, name) not in WATCHED:
        WATCHED[owner, name] = vars(owner).get(name, UNSET)


def watch_the_usual() -> None:
    """Call this when no patch is in place."""
    for owner, name in [(builtins, "print"), (builtins, "input"), (sys, "stdin"), (sys, "argv")]:
        WATCHED[owner, name] = vars(owner)[name]


def _levels() -> dict[str, int]:
    loggers: list[Any] = [logging.root, *logging.root.manager.loggerDict.values()]
    return {each.name: each.level for each in loggers if type(each) in LOGGERS and each.level}


class CheckSide:
    def __init__(self, peer: Peer) -> None:
        _ROOT_CACHE.clear()
        Generators(peer, knows_ours=False)
        self.patches: dict[tuple[Any, str], Any] = {}
        self.context: Context | None = None
        self.filters: object = None
        self.depth = 0
        self.levels: dict[str, int] = {}
        self.records: list[logging.LogRecord] = []
        self.printed: list[tuple[bool, str]] = []
        self.warnings: list[tuple[Any, ...]] = []
        peer.sources.append(self.news)
        peer.handlers["print"] = lambda is_error, text: self.printed.append((is_error, "" + text))
        peer.handlers["warn"] = self._take_warning
        peer.handlers["log"] = self._take_record

    def news(self) -> News:
        news: News = []
        for key, usual in WATCHED.items():
            value = key[0].__dict__.get(key[1], UNSET)
            if value is not self.patches.get(key, usual):
                self.patches[key] = value
                news.append(
                    ("patch", *key) if value is usual or value is UNSET else ("patch", *key, value)
                )
        if (context := copy_context()) != self.context:  # where NumPy keeps these settings
            self.context = context
            news.append(("errors", tuple(geterr().items())))
        if warnings.filters is not self.filters:  # each `catch_warnings` has a list of its own
            self.filters = warnings.filters
            news.append(("filters",))
        if (depth := sys.getrecursionlimit()) > self.depth:
            self.depth = depth
            news.append(("depth", depth))
        if _LEVELS_ARE_KNOWN not in _ROOT_CACHE:
            _ROOT_CACHE[_LEVELS_ARE_KNOWN] = True
            self.levels, before = _levels(), self.levels
            changed = {name for name, _ in self.levels.items() ^ before.items()}
            news += [("level", name, self.levels.get(name, logging.NOTSET)) for name in changed]
        return news

    def deliver(self) -> None:
        """Print, log and warn as the worker did. A filter can make this raise."""
        records, self.records = self.records, []
        for record in records:
            logging.getLogger(record.name).handle(record)
        printed, self.printed = self.printed, []
        for is_error, text in printed:
            (sys.stderr if is_error else sys.stdout).write(text)
        issued, self.warnings = self.warnings, []
        for message, file, line in issued:
            warnings.warn_explicit(message, type(message), file, line)

    def _take_record(self, name: str, level: int, text: str) -> None:
        name, level, text = require(str, name)[:200], require(int, level), require(str, text)
        self.records.append(logging.LogRecord(name, level, "", 0, text, (), None))

    def _take_warning(self, message: Any, file: str, line: int) -> None:
        if issubclass(type(message), Warning):
            # Shown under its own name, the warning would quote a line of that file.
            self.warnings.append((message, f"<{file}>", int(line)))


class _Output(io.RawIOBase):
    def __init__(self, descriptor: int) -> None:
        self.descriptor, self.data = descriptor, bytearray()

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self.descriptor

    def write(self, data: Any) -> int:
        self.data += data
        del self.data[:-MAX_PRINTED]
        return len(data)


class _Stream(io.TextIOWrapper):
    def close(self) -> None:
        """Stay open: closing sys.stdout in one function must not break print in another."""


class _Log(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.records: News = []

    def emit(self, record: logging.LogRecord) -> None:
        if len(self.records) < MAX_RECORDS:
            self.records.append(("log", record.name, record.levelno, record.getMessage()))


class StudentSide:
    """One for the worker's whole life."""

    def __init__(self) -> None:
        self.streams = {
            raw: _Stream(io.BufferedWriter(raw), encoding="utf-8", errors="replace", newline="\n")
            for raw in (_Output(1), _Output(2))
        }
        self.warnings: News = []
        self.log = _Log()
        logging.root.addHandler(self.log)
        self.originals: dict[tuple[Any, str], Any] = {}
        sys.stdout, sys.stderr = self.streams.values()
        sys.stdin = io.StringIO()
        self._hear_all_warnings()
        fix_randomness()

    def join(self, peer: Peer) -> None:
        for key in list(self.originals):
            self._patch(*key)
        Generators(peer, knows_ours=True)
        peer.sources.append(self.news)
        peer.handlers["patch"] = self._patch
        peer.handlers["errors"] = lambda items: seterr(**dict(items))
        peer.handlers["filters"] = self._hear_all_warnings
        peer.handlers["depth"] = lambda n: sys.setrecursionlimit(max(n, sys.getrecursionlimit()))
        peer.handlers["level"] = lambda name, level: logging.getLogger(name).setLevel(level)

    def news(self) -> News:
        news: News = []
        if self.warnings:
            news, self.warnings = self.warnings, []
            warnings.simplefilter("default", append=True)  # any change lets a line warn again
        if self.log.records:
            news, self.log.records = news + self.log.records, []
        for output, stream in self.streams.items():
            stream.flush()
            if output.data:
                news.append(("print", output.descriptor == 2, output.data.decode(errors="replace")))
                output.data.clear()
        return news

    def _hear_all_warnings(self) -> None:
        """A filter of the student's lasts as long as it would in the check's own process."""
        warnings.resetwarnings()
        warnings.simplefilter("default")
        warnings.showwarning = self._take_warning  # type: ignore[assignment]

    def _take_warning(self, message: Any, _: Any, file: str, line: int, *rest: Any) -> None:
        if len(self.warnings) < MAX_WARNINGS:
            self.warnings.append(("warn", message, file, line))

    def leave_conversation(self) -> None:
        """A forked child cannot reach the checks' objects, such as pytest's `sys.stdin`."""
        for owner, name in list(self.originals):
            if is_proxy(vars(owner).get(name)):
                self._patch(owner, name)

    def _patch(self, owner: Any, name: str, *replacement: Any) -> None:
        original = self.originals.setdefault((owner, name), vars(owner).get(name, UNSET))
        if replacement or original is not UNSET:
            setattr(owner, name, replacement[0] if replacement else original)
        elif name in vars(owner):
            delattr(owner, name)
