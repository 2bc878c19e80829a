"""Forks confined workers, watches what they use, and cleans up after them (Linux only).

The warden is a fresh interpreter that never holds the reference, the checks or the seed. It
outlives the grader just long enough to remove the last worker, however the grader ended.
"""

import contextlib
import importlib
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

from grader import startup
from grader.boundary.codecs import OPTIONAL
from grader.worker import adaptations, confine, usage
from grader.worker.read_ahead import ReadAhead
from grader.worker.serve import serve

POLL_SECONDS = 0.02
MAX_PROCESSES = 40
MAX_FILES = 7_000  # the largest upload fits, with room to spare
PUBLIC_FOLDERS = ("/tmp", "/var/tmp", "/var/crash", "/dev/shm", "/dev/mqueue", "/run/lock")
SITECUSTOMIZE = Path(adaptations.__file__).read_bytes()


class Worker:
    def __init__(self, jail: confine.Jail, order: dict[str, Any], descriptors: list[int]) -> None:
        self.jail, self.order = jail, order
        self.max_memory = order["memory_mb"] * 2**20
        self.base = Path(tempfile.mkdtemp(prefix="grader-", dir=order["temp"])).resolve()
        self.folder, self.temp, self.pipe = (
            self.base / name for name in ("work", "tmp", "signals")
        )
        self.shared = [Path(order["shared"])] if order["shared"] else []
        self.shared_before = {path for folder in self.shared for path in folder.iterdir()}
        self.folder.mkdir()
        self.temp.mkdir()
        (self.base / "sitecustomize.py").write_bytes(SITECUSTOMIZE)
        os.mkfifo(self.pipe)
        self.signals = os.open(self.pipe, os.O_RDWR | os.O_NONBLOCK)
        self.status: int | None = None
        self.exceeded: str | None = None
        self.next_disk_check = time.monotonic() + 0.1
        self.pid = os.fork()
        if not self.pid:
            self._live(*descriptors)
        with contextlib.suppress(OSError):
            os.setpgid(self.pid, self.pid)
        for descriptor in descriptors:
            os.close(descriptor)

    def _live(self, connection: int, crash_log: int) -> NoReturn:
        try:
            os.setpgid(0, 0)
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # was the line to the grader
            os.close(self.signals)
            folders = [self.temp, self.folder, *self.shared]
            os.environ.update(
                HOME=str(self.folder),
                TMPDIR=str(self.temp),
                JOBLIB_TEMP_FOLDER=str(self.temp),
                PYTHONPATH=str(self.base),
                GRADER_FOLDERS="\n".join(map(str, folders)),
                GRADER_SIGNALS=str(self.pipe),
            )
            adaptations.own.update(os.environ)
            tempfile.tempdir = None
            channel = socket.socket(fileno=connection)
            try:
                self.jail.enter(self.base, [*folders, self.pipe], self.order["memory_mb"])
                breaches = self.jail.breaches(self.order["outputs"])
            except OSError as error:
                breaches = [f"run unconfined ({error})"]
            # Believable, since no student code has run yet.
            channel.sendall(json.dumps(breaches).encode() + b"\n")
            startup.after_fork()
            serve(channel, self.folder, crash_log)
        finally:
            os._exit(1)

    def pass_on_signals(self) -> None:
        """The worker may signal its own processes, and no others."""
        size = adaptations.SIGNAL_REQUEST.size
        with contextlib.suppress(BlockingIOError):
            requests = os.read(self.signals, 64 * size)
            whole = requests[: len(requests) // size * size]
            for pid, number in adaptations.SIGNAL_REQUEST.iter_unpack(whole):
                with contextlib.suppress(OSError):
                    if pid > 0 and self.status is None and os.getpgid(pid) == self.pid:
                        os.kill(pid, number)

    def inspect(self) -> None:
        if self.status is not None:
            return
        pids = usage.members(self.pid)
        with self._as_its_user():
            is_too_large = usage.memory_exceeds(pids[:MAX_PROCESSES], self.max_memory)
        if len(pids) > MAX_PROCESSES:
            self.exceeded = "processes"
        elif is_too_large:
            self.exceeded = "memory"
        elif time.monotonic() > self.next_disk_check:
            self.next_disk_check = time.monotonic() + 0.1
            with self._as_its_user():
                room = self.order["disk_bytes"] - usage.nameless_bytes(pids)
            if usage.disk_exceeds([*self._files(), *map(str, self.shared)], MAX_FILES, room):
                self.exceeded = "files"
        if self.exceeded or self._has_ended():
            self.kill(trace=bool(self.exceeded))

    def kill(self, trace: bool) -> None:
        if self.status is not None:
            return
        if trace:  # freeze the children, and let the worker write down where it is
            os.killpg(self.pid, signal.SIGSTOP)
            os.kill(self.pid, signal.SIGABRT)
            os.kill(self.pid, signal.SIGCONT)
            deadline = time.monotonic() + 0.3
            while not self._has_ended() and time.monotonic() < deadline:
                time.sleep(0.002)
                if usage.memory_exceeds([self.pid], self.max_memory + 100 * 2**20):
                    break
        os.killpg(self.pid, signal.SIGKILL)
        self.status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-self.pid, 0):  # its orphans have become our children
                pass

    def remove(self, trace: bool) -> None:
        self.kill(trace)
        os.close(self.signals)
        _remove(self._files())
        if self.exceeded == "files":  # or the next worker would be stopped for them too
            for folder in self.shared:
                _remove([str(path) for path in set(folder.glob("*")) - self.shared_before])

    @contextlib.contextmanager
    def _as_its_user(self) -> Iterator[None]:
        """In a container, even root may not look into another user's processes."""
        owner = Path(f"/proc/{self.pid}").stat()
        confine.use_files_as(owner.st_uid, owner.st_gid)
        try:
            yield
        finally:
            confine.use_files_as(os.getuid(), os.getgid())

    def _has_ended(self) -> bool:
        return os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None

    def _files(self) -> list[str]:
        """Its own folders and, without Landlock, what it left where anyone may write."""
        paths = {str(self.base)}
        for folder in () if self.jail.has_landlock else {*PUBLIC_FOLDERS, self.order["temp"]}:
            with contextlib.suppress(OSError):
                for entry in os.scandir(folder):
                    with contextlib.suppress(FileNotFoundError):
                        if entry.stat(follow_symlinks=False).st_uid == self.jail.user:
                            paths.add(entry.path)
        return list(paths)


def _remove(paths: list[str]) -> None:
    for path in paths:
        try:
            shutil.rmtree(path)
        except FileNotFoundError:
            continue
        except (OSError, RecursionError):  # a plain file, or a folder made hard to remove
            script = '[ -L "$0" ] || chmod -R u+rwx "$0"; rm -rf "$0"'
            subprocess.run(["sh", "-c", script, path], stderr=subprocess.DEVNULL)


def _import_for_workers(libraries: list[str], temp: str) -> None:
    """Once, and not in every worker. It takes longer than grading most submissions does."""
    for name in libraries:
        if name not in sys.modules:
            with tempfile.TemporaryDirectory(dir=temp) as folder, contextlib.suppress(Exception):
                adaptations.own["GRADER_FOLDERS"] = folder  # joblib makes a lock, to try it
                importlib.import_module(name)


class Warden:
    def __init__(self, control: socket.socket) -> None:
        self.control = control
        self.jail: confine.Jail | None = None
        self.worker: Worker | None = None
        self.leftovers: set[str] = set()  # to remove at the end, in case the grader was killed

    def run(self) -> None:
        while True:
            self._watch_until_an_order_comes()
            message, descriptors, _, _ = socket.recv_fds(self.control, 2**16, 2)
            if not message:
                return
            order = json.loads(message)
            # Any order ends the last worker, since whoever started it may have died.
            reply = self.stop(order.get("trace", False))
            if order["do"] == "start":
                reply = self._start(order, descriptors)
            self.control.send(json.dumps([order["id"], reply]).encode())

    def stop(self, trace: bool) -> list[Any]:
        worker, self.worker = self.worker, None
        if not worker:
            return [None, None]
        worker.remove(trace)
        return [worker.status, worker.exceeded]

    def _start(self, order: dict[str, Any], descriptors: list[int]) -> list[Any]:
        if not self.jail or self.jail.secrets != [*map(Path, order["secrets"])]:
            self.jail = confine.Jail(order["secrets"])
        self.leftovers.update(filter(None, [order["shared"], order["private"]]))
        _import_for_workers(order["libraries"], order["temp"])
        startup.before_fork_or_exit()
        self.worker = Worker(self.jail, order, descriptors)
        return [self.worker.pid, str(self.worker.folder)]

    def _watch_until_an_order_comes(self) -> None:
        next_look = time.monotonic() + POLL_SECONDS
        while worker := self.worker:
            wait = max(next_look - time.monotonic(), 0)
            ready = select.select([self.control.fileno(), worker.signals], [], [], wait)[0]
            if self.control.fileno() in ready:
                return
            if ready:
                worker.pass_on_signals()
            if time.monotonic() >= next_look:
                worker.inspect()
                next_look = time.monotonic() + POLL_SECONDS


def main() -> NoReturn:
    confine.become_warden()
    adaptations.install()
    ReadAhead(f"grader.boundary.{module}" for module in OPTIONAL.values()).install()
    warden = Warden(socket.socket(fileno=sys.stdin.fileno()))
    try:
        with contextlib.suppress(ConnectionError):  # the grader was killed
            warden.run()
    finally:
        warden.stop(trace=False)
        _remove(list(warden.leftovers))
    os._exit(0)
