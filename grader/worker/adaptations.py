"""Lets everyday Python work in a confined worker, by other means than the denied system calls.

Nothing here is a guard: it runs with the worker's own rights. A Python that the worker starts
runs a copy of this file as its `sitecustomize`, so it imports only the standard library.
"""

import _multiprocessing  # type: ignore[import-not-found]
import _posixshmem  # type: ignore[import-not-found]
import ctypes
import mmap
import os
import struct
import sys
import threading
from collections.abc import Callable
from functools import partial
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

SIGNAL_REQUEST = struct.Struct("ii")  # a process and a signal, written to the warden's pipe
SEMAPHORE_BYTES = 64
MAX_CPUS = 4  # a pool of one process for each of a large host's cores would pass the limits
THREAD_STACK_BYTES = 2 * 2**20  # a stack counts as memory, used or not

own = dict(os.environ)  # as the worker began, whatever student code does to it
libc = ctypes.CDLL(None)
libc.mmap.restype = ctypes.c_void_p


def install() -> None:
    """Before any library is imported. They take effect once `own` knows a worker's places."""
    os.kill = partial(_kill, os.kill)
    for name in ("chmod", "fchmod", "utime"):
        setattr(os, name, partial(_if_allowed, getattr(os, name)))
    cpus = min(os.cpu_count() or 1, MAX_CPUS)
    os.cpu_count = lambda: cpus
    os.sched_getaffinity = lambda pid: set(range(cpus))
    threading.stack_size(THREAD_STACK_BYTES)

    # These would live in /dev/shm, which is shared with every other program.
    vars(_multiprocessing).update(SemLock=FileSemaphore, sem_unlink=_remove_shared)
    vars(_posixshmem).update(shm_open=_open_shared, shm_unlink=_remove_shared)

    def exec_module(loader: Any, module: Any, execute: Any = SourceFileLoader.exec_module) -> None:
        execute(loader, module)
        if module.__name__ in AFTER_IMPORT:
            AFTER_IMPORT[module.__name__](module)

    SourceFileLoader.exec_module = exec_module  # type: ignore[method-assign, assignment]
    for name in AFTER_IMPORT.keys() & sys.modules.keys():
        AFTER_IMPORT[name](sys.modules[name])


def _kill(kill: Callable[[int, int], None], pid: int, signal: int) -> None:
    """A filter cannot tell the worker's children from other processes, but the warden can."""
    try:
        kill(pid, signal)
    except PermissionError:
        if pid <= 0 or os.getpgid(pid) != os.getpgrp():
            raise
        Path(own["GRADER_SIGNALS"]).write_bytes(SIGNAL_REQUEST.pack(pid, signal))


def _if_allowed(change: Any, path: Any, *args: Any, **kwargs: Any) -> None:
    """Copying a file also copies its mode and times. For the worker's own files that can wait."""
    try:
        change(path, *args, **kwargs)
    except PermissionError:
        if not isinstance(path, int):
            os.stat(path, dir_fd=kwargs.get("dir_fd"))  # a missing file is still an error
            place = Path(os.fsdecode(path)).resolve()
            if not any(map(place.is_relative_to, own["GRADER_FOLDERS"].split("\n"))):
                raise


def _shared_path(name: str) -> Path:
    return Path(own["GRADER_FOLDERS"].split("\n")[0], name.lstrip("/"))


def _open_shared(name: str, flags: int, mode: int = 0o600) -> int:
    return os.open(_shared_path(name), flags, mode)


def _remove_shared(name: str) -> None:
    _shared_path(name).unlink()


class FileSemaphore:
    """The lock behind multiprocessing's queues and pools, kept in a file of the worker's own."""

    SemLock = _multiprocessing.SemLock  # wrapped, because its `_rebuild` cannot make a subclass
    SEM_VALUE_MAX = SemLock.SEM_VALUE_MAX
    name: str | None  # None once no other process can open it

    def __init__(self, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> None:
        with _shared_path(name).open("xb") as file:
            file.write(bytes(SEMAPHORE_BYTES))
        self._open(kind, maxvalue, name)
        libc.sem_init(ctypes.c_void_p(self.lock.handle), 1, value)
        if unlink:
            _remove_shared(name)
            self.name = None

    @classmethod
    def _rebuild(cls, handle: int, kind: int, maxvalue: int, name: str) -> "FileSemaphore":
        """The same lock, in a process that was spawned."""
        semaphore = cls.__new__(cls)
        semaphore._open(kind, maxvalue, name)
        return semaphore

    def _open(self, kind: int, maxvalue: int, name: str) -> None:
        size, offset = ctypes.c_size_t(SEMAPHORE_BYTES), ctypes.c_long(0)
        with _shared_path(name).open("r+b") as file:
            access = mmap.PROT_READ | mmap.PROT_WRITE
            address = libc.mmap(None, size, access, mmap.MAP_SHARED, file.fileno(), offset)
        self.lock = self.SemLock._rebuild(address, kind, maxvalue, None)
        self.name = name

    def __getattr__(self, name: str) -> Any:
        return getattr(self.lock, name)


def _avoid_the_fork_server(module: Any) -> None:
    """It needs a socket, and from Python 3.14 on it is the default."""
    module._default_context._default_context = module._concrete_contexts["fork"]
    module._concrete_contexts["forkserver"] = module._concrete_contexts["spawn"]


def _keep_arrays_in_the_temporary_folder(module: Any) -> None:
    module.Arena._dir_candidates = []


def _load_batches_in_process(module: Any) -> None:
    """A DataLoader's helper processes need sockets. It gives the same batches without them."""
    start = module._BaseDataLoaderIter.__init__

    def start_alone(iterator: Any, loader: Any) -> None:
        start(iterator, loader)
        iterator._num_workers = iterator._timeout = 0

    module._BaseDataLoaderIter.__init__ = start_alone
    module._MultiProcessingDataLoaderIter = module._SingleProcessDataLoaderIter
    module.DataLoader.__iter__ = lambda loader: loader._get_iterator()


def _leave_proc_alone(module: Any) -> None:
    """Under Landlock, joblib's processes cannot read how much memory they use."""
    module._USE_PSUTIL = False


AFTER_IMPORT = {
    "joblib.externals.loky.process_executor": _leave_proc_alone,
    "multiprocessing.context": _avoid_the_fork_server,
    "multiprocessing.heap": _keep_arrays_in_the_temporary_folder,
    "torch.utils.data.dataloader": _load_batches_in_process,
}

if __name__ == "sitecustomize":
    install()
