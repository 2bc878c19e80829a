"""Notices a call into a forbidden library, by whatever name the code reached it."""

import sys
import threading
from collections.abc import Container
from types import FrameType
from typing import Any

# Lazy imports, and a type test that scikit-learn makes on every input.
HARMLESS = ("__getattr__", "__dir__", "issparse")


class Watch:
    """While entered, records the first offence as (function, student's file, line, caller)."""

    def __init__(self, forbidden: list[str], student_files: Container[str]) -> None:
        self.prefixes = tuple(f"{module}." for module in forbidden)
        self.student_files = student_files
        self.importing: FrameType | None = None
        self.offence: tuple[str, str, int, str] | None = None

    def __enter__(self) -> None:
        if self.prefixes:
            self.previous = sys.getprofile()
            threading.setprofile(self._see)
            sys.setprofile(self._see)

    def __exit__(self, *_: object) -> None:
        if self.prefixes:
            sys.setprofile(self.previous)
            threading.setprofile(None)

    def _see(self, frame: FrameType, event: str, function: Any) -> None:
        if self.importing:  # a library calls itself as it loads, and importing is allowed
            if event == "return" and frame is self.importing:
                self.importing = None
        elif event == "call":
            name = frame.f_code.co_name
            if name == "_find_and_load":
                self.importing = frame
            elif f"{frame.f_globals.get('__name__')}.".startswith(self.prefixes):
                self._record(name, frame)
        elif event == "c_call" and f"{function.__module__}.".startswith(self.prefixes):
            self._record(function.__name__, frame)

    def _record(self, name: str, frame: FrameType | None) -> None:
        while frame and not self.offence:
            code = frame.f_code
            if code.co_name in HARMLESS:
                return
            if code.co_filename in self.student_files:
                self.offence = (name, code.co_filename, frame.f_lineno, code.co_name)
                return
            if not code.co_name.startswith(("_", "wrapper")):
                name = code.co_name  # the outermost name is the one that the student wrote
            frame = frame.f_back
