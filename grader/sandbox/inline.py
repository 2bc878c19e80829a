"""Runs a student's own code in their own process, so that prints and debuggers work as usual."""

import bdb
import copy
import ctypes
import os
import sys
import threading
import time
from pathlib import Path
from typing import Any

import pytest

from grader.assignment.kit_folder import CHECKS
from grader.assignment.settings import Settings
from grader.sandbox.runner import WALL_FACTOR, Answer, Ending, Runner
from grader.sandbox.session import Session
from grader.submission.choose import Code, choose
from grader.submission.upload import read_upload
from grader.worker.host import Host, clock


class TookTooLong(BaseException):
    """Thrown into code that has passed its time limit. Needs no signals, so works on Windows."""


class InlineRunner(Runner):
    def __init__(self, root: Path) -> None:
        ways_out = (KeyboardInterrupt, bdb.BdbQuit, pytest.exit.Exception)
        self.host = Host(root.resolve(), lambda *_: None, ways_out)
        self.deadline: float | None = None
        self.debugging = "pydevd" in sys.modules  # the debugger of VS Code and PyCharm
        thread = threading.get_ident()
        threading.Thread(target=self._watch, args=(thread,), daemon=True).start()

    def start(self, memory_mb: int) -> None:
        pass

    def exchange(self, request: Any, seconds: float, deadline: float, answer: Answer) -> Any:
        request = copy.deepcopy(request)
        self.deadline = time.monotonic() + seconds * WALL_FACTOR
        try:
            reply = self.host.respond(*request)
        finally:
            self.deadline = None
        return copy.deepcopy(reply)

    def stop(self, trace: bool = False) -> Ending:
        return Ending()

    def cpu_seconds(self) -> float:
        return clock()

    def files_to_send(self, code: Code) -> dict[str, bytes]:
        return {}

    def _watch(self, thread: int) -> None:
        while True:
            time.sleep(0.2)
            if self.deadline and time.monotonic() > self.deadline and not self.debugging:
                throw = ctypes.pythonapi.PyThreadState_SetAsyncExc
                throw(ctypes.c_ulong(thread), ctypes.py_object(TookTooLong))


def own_session(root: Path, settings: Settings) -> Session:
    """A session on the files in a student's own folder."""
    os.environ.setdefault("MPLBACKEND", "Agg")  # plt.show() must not wait for a window to close
    code = choose(read_upload(root, skip=CHECKS), settings.files, stubs={})
    return Session(InlineRunner(root), code, settings.limits)
