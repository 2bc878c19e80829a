"""Forks confined workers, watches what they use, and cleans up after them (Linux only).

The warden is a fresh interpreter that never holds the reference, the checks or the seed. It
outlives the grader just long enough to remove the last worker, however the grader ended.
"""

import contextlib
import gc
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
from pathlib import Path
from typing import Any, NoReturn

from grader.boundary.codecs import OPTIONAL
from grader.worker import confine, usage
from grader.worker.read_ahead import ReadAhead
from grader.worker.serve import serve

POLL_SECONDS = 0.02
MAX_PROCESSES = 16
MAX_FILES = 7_000  # the largest upload fits, with room to spare
MAX_DISK_BYTES = 150 * 2**20
SHARED_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm", "/run/lock")


class Worker:
    def __init__(self, jail: confine.Jail, order: dict[str, Any], descriptors: list[int]) -> None:
        self.jail, self.memory_mb = jail, order["memory_mb"]
        self.scratch = Path(tempfile.mkdtemp(prefix="grader-", dir=order["temp"])).resolve()
        self.status: int | None = None
        self.exceeded: str | None = None
        self.next_disk_check = time.monotonic() + 0.1
        self.pid = os.fork()
        if not self.pid:
            self._live(order, *descriptors)
        with contextlib.suppress(OSError):
            os.setpgid(self.pid, self.pid)
        for descriptor in descriptors:
            os.close(descriptor)

    def _live(self, order: dict[str, Any], connection: int, crash_log: int) -> NoReturn:
        try:
            os.setpgid(0, 0)
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # was the line to the grader
            os.environ.update(HOME=str(self.scratch), TMPDIR=str(self.scratch))
            tempfile.tempdir = None
            channel = socket.socket(fileno=connection)
            try:
                self.jail.enter(self.scratch, self.memory_mb)
                breaches = self.jail.breaches(order["outputs"])
            except OSError as error:
                breaches = [f"run unconfined ({error})"]
            channel.sendall(json.dumps([breaches, str(self.scratch)]).encode())
            gc.enable()
            serve(channel, self.scratch, crash_log)
        finally:
            os._exit(1)

    def inspect(self) -> None:
        if self.status is not None:
            return
        pids = usage.members(self.pid)
        if len(pids) > MAX_PROCESSES:
            self.exceeded = "processes"
        elif usage.memory_bytes(pids) > self.memory_mb * 2**20:
            self.exceeded = "memory"
        elif time.monotonic() > self.next_disk_check:
            self.next_disk_check = time.monotonic() + 0.1
            if usage.disk_exceeds(self._files(), MAX_FILES, MAX_DISK_BYTES):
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
                if usage.memory_bytes([self.pid]) > (self.memory_mb + 100) * 2**20:
                    break
        os.killpg(self.pid, signal.SIGKILL)
        self.status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        with contextlib.suppress(ChildProcessError):
            while os.wait():  # its orphans have become our children
                pass

    def remove(self, trace: bool) -> None:
        self.kill(trace)
        for path in self._files():
            try:
                shutil.rmtree(path)
            except (OSError, RecursionError):  # a plain file, or a folder made hard to remove
                script = '[ -L "$0" ] || chmod -R u+rwx "$0"; rm -rf "$0"'
                subprocess.run(["sh", "-c", script, path], stderr=subprocess.DEVNULL)

    def _has_ended(self) -> bool:
        return os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None

    def _files(self) -> list[str]:
        """Its scratch folder and, without Landlock, what it left where anyone may write."""
        paths = {str(self.scratch)}
        for folder in () if self.jail.has_landlock else SHARED_FOLDERS:
            with contextlib.suppress(OSError):
                for entry in os.scandir(folder):
                    with contextlib.suppress(FileNotFoundError):
                        if entry.stat(follow_symlinks=False).st_uid == self.jail.user:
                            paths.add(entry.path)
        return list(paths)


def main() -> NoReturn:
    confine.libc.prctl(36, 1)  # PR_SET_CHILD_SUBREAPER
    control = socket.socket(fileno=sys.stdin.fileno())
    jails: dict[str, confine.Jail] = {}
    worker = None
    ReadAhead(f"grader.boundary.{module}" for module in OPTIONAL.values()).install()
    gc.freeze()  # spares workers the copying of pages that a collection would touch
    try:
        while True:
            if not select.select([control], [], [], POLL_SECONDS if worker else None)[0]:
                assert worker
                worker.inspect()
                continue
            message, descriptors, _, _ = socket.recv_fds(control, 2**16, 2)
            if not message:
                break
            order = json.loads(message)
            if worker:
                worker.remove(order["trace"])
                control.send(json.dumps([worker.status, worker.exceeded]).encode())
                worker = None
            else:
                key = repr(order["secrets"])
                jails = {key: jails.get(key) or confine.Jail(order["secrets"])}
                worker = Worker(jails[key], order, descriptors)
                control.send(json.dumps(worker.pid).encode())
    except ConnectionError:  # the grader was killed
        pass
    finally:
        if worker:
            worker.remove(trace=False)
    os._exit(0)
