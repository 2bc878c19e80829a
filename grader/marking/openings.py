"""Notices which files get opened, by any process and in any way (Linux only)."""

import ctypes
import os
import struct
from contextlib import suppress
from pathlib import Path

IN_OPEN = 0x20
EVENT = struct.Struct("iIII")  # see inotify(7); the watch comes first


class Openings:
    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._events = self._checked(self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))
        self._names: dict[int, str] = {}

    def watch(self, path: Path, name: str) -> None:
        watch = self._libc.inotify_add_watch(self._events, os.fsencode(path), IN_OPEN)
        self._names[self._checked(watch)] = name

    def take(self) -> set[str]:
        """The names of the files that were opened since the last call."""
        names = set()
        with suppress(BlockingIOError):
            while True:
                for watch, kind, *_ in EVENT.iter_unpack(os.read(self._events, 2**16)):
                    if kind & IN_OPEN:
                        names.add(self._names[watch])
        return names

    def close(self) -> None:
        os.close(self._events)

    def _checked(self, result: int) -> int:
        if result < 0:
            raise OSError(ctypes.get_errno(), "inotify cannot watch the suite's files")
        return result
