"""Watches student code run: which lines, with what kinds of value, and for how many steps."""

import inspect
import linecache
import numbers
import sys
import time
from collections.abc import Callable
from functools import cache
from types import CodeType, FrameType
from typing import Any

import numpy as np

from grader.errors import Location
from grader.worker.scope import Kind

Locate = Callable[[str, int], Location | None]
GRACE_STEPS = 1000  # in which to reach the head of a loop
LONG_RUN = 2000  # steps
MOST_CONSTANTS = 6  # with more numeric globals than this, they are a script's variables


class OutOfSteps(BaseException):
    """Ends student code that runs on. Being no Exception, it passes through `except Exception`."""


class Tracer:
    """Counts the lines of student code that run, and stops the code after `most_steps` of them.

    `most_seconds` is only a last resort, for lines that each take longer than the one before.
    """

    def __init__(self, locate: Locate, most_steps: int, most_seconds: float) -> None:
        self.steps = 0
        self.was_stopped = False
        self._is_students = cache(lambda filename: locate(filename, 1) is not None)
        self._most_steps, self._most_seconds = most_steps, most_seconds

    def start(self) -> None:
        self._clock_end = time.perf_counter() + self._most_seconds
        self._cpu_end = time.process_time() + self._most_seconds
        self._debugger, self._on_errors = sys.gettrace(), np.geterr()
        sys.settrace(self._on_call)

    def stop(self) -> None:
        sys.settrace(self._debugger)
        np.seterr(**self._on_errors)

    def _on_call(self, frame: FrameType, event: str, _: Any) -> Any:
        return self._on_event if self._is_students(frame.f_code.co_filename) else None

    def _on_event(self, frame: FrameType, event: str, argument: Any) -> Any:
        if event == "line":
            self.steps += 1
            # Reading the CPU time is a system call, so the cheap clock goes first.
            if time.perf_counter() > self._clock_end and time.process_time() > self._cpu_end:
                self._most_steps = min(self._most_steps, self.steps - GRACE_STEPS - 1)
            if self.steps > self._most_steps:
                self._interrupt(frame)
        return self._on_event

    def _interrupt(self, frame: FrameType) -> None:
        """Python drops a tracer that raises, so aim where no bare `except:` in a loop can catch."""
        line = linecache.getline(frame.f_code.co_filename, frame.f_lineno)
        is_loop_head = line.lstrip().startswith(("while", "for "))
        if is_loop_head or self.steps > self._most_steps + GRACE_STEPS:
            self.was_stopped = True
            raise OutOfSteps


class Impatient(Tracer):
    """Also ends a long run once its numbers overflow, which spares waiting for the last step."""

    def _on_event(self, frame: FrameType, event: str, argument: Any) -> Any:
        if self.steps == LONG_RUN:
            np.seterr(over="raise", invalid="raise")
        return Tracer._on_event(self, frame, event, argument)


class Surveyor(Tracer):
    """Also notes the lines that run, and what each function's variables hold when it ends."""

    def __init__(self, locate: Locate, most_steps: int, most_seconds: float) -> None:
        super().__init__(locate, most_steps, most_seconds)
        self.ran: dict[str, set[int]] = {}  # by filename
        self.kinds: dict[CodeType, dict[str, Kind]] = {}

    def _on_event(self, frame: FrameType, event: str, argument: Any) -> Any:
        code = frame.f_code
        if event == "line":
            self.ran.setdefault(code.co_filename, set()).add(frame.f_lineno)
        elif event == "return" and code not in self.kinds:
            self.kinds[code] = self._variables(frame)
        return super()._on_event(frame, event, argument)

    def _interrupt(self, frame: FrameType) -> None:
        caller: FrameType | None = frame
        while caller:  # these functions will not be seen to end
            if self._is_students(caller.f_code.co_filename) and caller.f_code not in self.kinds:
                self.kinds[caller.f_code] = self._variables(caller)
            caller = caller.f_back
        super()._interrupt(frame)

    def _variables(self, frame: FrameType) -> dict[str, Kind]:
        kinds = {name: _kind(value) for name, value in frame.f_locals.items()}
        if (owner := frame.f_locals.get("self")) is not None:
            members = {**vars(type(owner)), **getattr(owner, "__dict__", {})}
            kinds |= {f"self.{name}": _kind(v) for name, v in members.items() if name[:2] != "__"}
        shared = {name: _kind(v) for name, v in frame.f_globals.items() if name[:2] != "__"}
        constants = [name for name, kind in shared.items() if kind <= Kind.NUMBER]
        for name, kind in shared.items():
            is_own = kind == Kind.FUNCTION and (
                getattr(frame.f_globals[name], "__module__", None) == frame.f_globals["__name__"]
            )
            is_constant = name in constants and len(constants) <= MOST_CONSTANTS
            if is_own or is_constant or (name in frame.f_code.co_names and kind <= Kind.ARRAY):
                kinds.setdefault(name, kind)
        return {name: kind for name, kind in kinds.items() if name.replace(".", "_").isidentifier()}


def _kind(value: Any) -> Kind:
    if isinstance(value, bool | str) or inspect.ismodule(value):
        return Kind.OTHER
    if isinstance(value, numbers.Real):
        return Kind.INTEGER if isinstance(value, numbers.Integral) else Kind.NUMBER
    if inspect.isroutine(value) or inspect.isclass(value):
        return Kind.FUNCTION
    return Kind.ARRAY if hasattr(type(value), "__len__") else Kind.OTHER
