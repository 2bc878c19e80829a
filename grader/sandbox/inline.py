"""Runs one's own code in this very process, as plain pytest does, so that debuggers work."""

import ctypes
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic, process_time, sleep
from types import FrameType, ModuleType
from typing import Any

from grader.assignment.settings import Settings, Task
from grader.errors import Trace
from grader.sandbox.imports import modules_in
from grader.sandbox.line import WALL_FACTOR
from grader.sandbox.session import Conditions, Session
from grader.submission.choose import Code, module_name
from grader.worker.host import Host
from grader.worker.usage import clock

# Ends a wait in the operating system, so that the exception arrives. Windows has no such signal.
WAKE = getattr(signal, "SIGUSR1", None)


class TookTooLong(BaseException):
    """Thrown into code that has passed its time limit. Needs no signals, so works on Windows."""


class InlineSession(Session):
    host: Host
    has_a_worker = False

    def __init__(self, root: Path, code: Code, settings: Settings, checks: Path) -> None:
        """The code's files are under `root`, and the checks' under `checks`."""
        super().__init__(code, settings)
        os.environ.setdefault("MPLBACKEND", "Agg")  # plt.show() must not wait for a window to close
        self.checks = checks.resolve()
        self.debugging = "pydevd" in sys.modules  # the debugger of VS Code and PyCharm
        self.is_open, self.is_stale = True, False
        self._withheld: list[str] = []
        self.host = Host(root.resolve(), is_worker=False)
        self.host.open(list(code.files), code.chosen, code.helpers, code.folder)
        self._is_running = False
        if WAKE:
            signal.signal(WAKE, lambda *_: None)
        threading.Thread(target=self._watch, args=(threading.get_ident(),), daemon=True).start()

    @property
    def knows_secrets(self) -> bool:
        """Whoever runs the checks here has their inputs anyway."""
        return False

    @knows_secrets.setter
    def knows_secrets(self, _: bool) -> None:
        pass

    def is_students(self, frame: FrameType) -> bool:
        return bool(self.host.loader.locate(frame.f_code.co_filename, frame.f_lineno or 0))

    def use(self, conditions: Conditions) -> None:
        self.accident = None
        is_new = conditions != self.conditions or list(conditions.forbidden) != self._withheld
        if is_new or self.is_stale:
            before = dict(self.host.loader.modules)
            if list(conditions.forbidden) != self._withheld:
                self._withheld = list(conditions.forbidden)
                self.host.withhold(self._withheld)
            self.conditions, self.is_stale = conditions, False
            self.generation += 1
            self.host.reload(dict(conditions.sources), list(conditions.stand_ins))
            self._rebind(before)

    def refresh(self) -> None:
        self.is_stale = True

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            self.host.close()

    def load(self, name: str) -> ModuleType:
        return self.host.load(name)

    def cpu_seconds(self) -> float:
        return clock()

    def trace_of(self, error: BaseException) -> Trace:
        return self.host.trace(error)

    def settle(self, task: Task | None) -> None:
        module = task and self.host.loader.modules.get(module_name(task.file))
        if task and module and self.host.withholding:
            self.host.withholding.examine(vars(module).get(task.name))
        for name, *arguments in self.host.news():
            self.handlers[name](*arguments)  # type: ignore[operator]

    def _rebind(self, before: dict[str, ModuleType]) -> None:
        """Point what the checks' modules have imported at the new versions."""
        origins: dict[int, tuple[str, str | None]] = {}
        for name, module in before.items():
            origins |= {id(v): (name, key) for key, v in vars(module).items() if callable(v)}
            origins[id(module)] = (name, None)
        for module in modules_in(self.checks).values() if origins else []:
            for key, value in list(vars(module).items()):
                if id(value) in origins:
                    vars(module)[key] = self._renewed(value, *origins[id(value)])

    def _renewed(self, old: Any, module: str, attribute: str | None) -> Any:
        try:
            return getattr(self.load(module), attribute) if attribute else self.load(module)
        except Exception:
            return old

    @contextmanager
    def watching(self) -> Iterator[None]:
        self._is_running = True
        try:
            yield
        finally:
            self._is_running = False

    def _watch(self, thread: int) -> None:
        """Time each call of student code. A check may also wait for ever, as for its process."""
        call, since, used = None, 0.0, 0.0
        while self.is_open:
            sleep(0.2)
            innermost = sys._current_frames().get(thread)
            students = self._outermost_call(innermost)
            latest = students or (innermost if self._is_running else None)
            if latest is not call or not latest or self.debugging:
                call, since, used = latest, monotonic(), process_time()
                continue
            is_import = latest.f_code.co_name == "<module>"
            limit = self.limits.import_seconds if is_import else self.seconds
            if process_time() - used > limit or monotonic() - since > limit * WALL_FACTOR:
                throw = ctypes.pythonapi.PyThreadState_SetAsyncExc
                throw(ctypes.c_ulong(thread), ctypes.py_object(TookTooLong))
                if WAKE:
                    signal.pthread_kill(thread, WAKE)

    def _outermost_call(self, frame: FrameType | None) -> FrameType | None:
        found = None
        while frame:
            if self.is_students(frame):
                found = frame
            frame = frame.f_back
        return found
