"""What the grader asks of the process in which student code runs.

In a kit these methods are called directly. In the sandbox they are called through a proxy.
"""

import contextlib
import errno
import importlib
import io
import marshal
import os
import re
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from grader.errors import Location, Trace
from grader.worker.loading import Loader, Skipped
from grader.worker.notebook.module import IMPORTED
from grader.worker.stand_in import StandIn, StandIns
from grader.worker.usage import clock
from grader.worker.withhold import Withholding
from grader.worker.workshop import Workshop

OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT) if sys.platform != "win32" else (errno.ENOSPC,)
# These are known to work in a worker that was forked after they were imported.
SLOW_LIBRARY = re.compile(r"(pandas|scipy|sklearn|torch)(\.[a-z]\w*|\._dynamo)?")


class Host:
    loader: Loader

    def __init__(self, root: Path, is_worker: bool) -> None:
        self.root, self.is_worker = root, is_worker
        self.withholding: Withholding | None = None
        self.stand_ins: StandIns | None = None
        self.reported: set[Location] = set()
        self.skipped: list[Skipped] = []

    def unpack(self, files: dict[str, bytes]) -> None:
        for name, content in files.items():
            try:
                (self.root / name).parent.mkdir(parents=True, exist_ok=True)
                (self.root / name).write_bytes(content)
            except OSError as error:
                if error.errno in OUT_OF_ROOM:
                    raise
                # A name that this system refuses must not cost the other files.

    def open(
        self, paths: list[str], chosen: dict[str, str], helpers: dict[str, str], folder: str
    ) -> None:
        """The arguments are those of a `Code`."""
        self.loader = Loader(self.root, paths, chosen, helpers)
        self.loader.install()
        self.skipped = self.loader.skipped
        if self.is_worker and (self.root / folder).is_dir():
            os.chdir(self.root / folder)

    def close(self) -> None:
        self.withhold([])
        self.loader.uninstall()

    def withhold(self, names: list[str]) -> None:
        """A worker does this once, before it imports any student code."""
        if self.withholding:
            self.withholding.uninstall()
        self.withholding = Withholding(names, self.loader.locate, self.is_worker) if names else None
        if self.withholding:
            self.withholding.install()

    def reload(self, sources: dict[str, str], stand_ins: list[tuple[Any, ...]]) -> None:
        """From now on, import the student's files anew: with this text, and these stand-ins."""
        if self.stand_ins:
            self.stand_ins.remove()
        self.loader.forget()
        self.loader.sources = dict(sources)
        self.stand_ins = StandIns([StandIn(*each) for each in stand_ins], self.loader)
        self._pardon()

    def load(self, name: str, again: bool = False) -> ModuleType:
        """A module of the student's, or any other that is installed."""
        if again and name in self.loader.modules:
            del sys.modules[self.loader.modules[name].__name__]
        try:
            return self.loader.load(name)
        finally:
            self._pardon()

    def _pardon(self) -> None:
        """Scratch code at the top of a file may try a withheld routine. It gets no answer."""
        if self.withholding:
            self.withholding.offence = None

    def library(self, name: str) -> ModuleType:
        return importlib.import_module(name)

    def slow_libraries(self) -> list[str]:
        """Those that are loaded, and their public parts."""
        return [name for name in sys.modules if SLOW_LIBRARY.fullmatch(name)]

    def follow(
        self, folder: str, variables: tuple[tuple[str, str | None], ...], depth: int
    ) -> None:
        """Take on the working directory, variables and recursion limit that the check has set."""
        sys.setrecursionlimit(max(depth, sys.getrecursionlimit()))
        with contextlib.suppress(OSError):  # a folder that is not for student code
            os.chdir(folder)
        for name, value in variables:
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})

    def run_text(self, how: str, text: Any, is_compiled: bool, given: Any) -> tuple[Any, Any]:
        """The value of `exec` or `eval` with the given pairs as globals, and the pairs it binds."""
        before, names = dict(given), dict(given)
        value = {"exec": exec, "eval": eval}[how](
            marshal.loads(text) if is_compiled else text, names
        )
        del names["__builtins__"]
        return value, tuple(
            pair for pair in names.items() if before.get(pair[0], names) is not pair[1]
        )

    def exports(self, module: ModuleType) -> tuple[list[str], dict[str, str]]:
        """The names that `import *` takes, and those that stand for a library's module."""
        names = vars(module).get("__all__") or [n for n in dir(module) if not n.startswith("_")]
        skipped = list(self.loader.skipped)
        for name in vars(module).get(IMPORTED, ()):  # a notebook imports nothing until it is asked
            hasattr(module, name)
        self.loader.skipped[:] = skipped
        own = self.loader.modules.values()
        libraries = {
            name: value.__name__
            for name, value in vars(module).items()
            if isinstance(value, ModuleType) and value not in own
        }
        return list(names), libraries

    def news(self) -> list[tuple[Any, ...]]:
        """What has happened since the last time that this was asked."""
        news: list[tuple[Any, ...]] = []
        for skipped in self.skipped:
            if skipped.location not in self.reported:
                self.reported.add(skipped.location)
                name, text = self.describe(skipped.error)
                news.append(("skipped", tuple(skipped.location), name, text, skipped.names))
                self._pardon()
        if self.withholding and (offence := self.withholding.offence):
            self.withholding.offence = None
            news.append(("forbidden", offence[0], tuple(offence[1] or ())))
        return news

    def describe(self, error: BaseException) -> tuple[str, str]:
        try:
            text = error.msg if isinstance(error, SyntaxError) else str(error)
        except Exception:
            text = "(its message cannot be printed)"
        return type(error).__name__, str(text)[:1000].replace(f"{self.root}{os.sep}", "")

    def trace(self, error: BaseException) -> Trace:
        """The student's frames, outermost first, and the attributes of self that hold nothing."""
        frames: list[tuple[tuple[Any, ...], str]] = []
        unset: set[str] = set()
        if not hasattr(self, "loader"):
            return frames, []
        for frame, line in traceback.walk_tb(error.__traceback__):
            code = frame.f_code
            if location := self.loader.locate(code.co_filename, line or 0):
                frames.append((tuple(location), code.co_name))
                state = getattr(frame.f_locals.get("self"), "__dict__", None)
                if type(state) is dict:
                    unset |= {name for name in code.co_names if _is_empty(state.get(name))}
        if isinstance(error, SyntaxError) and error.filename:
            location = self.loader.locate(error.filename, error.lineno or 0)
            frames += [(tuple(location), "<module>")] if location else []
        return frames[:3] + frames[3:][-3:], sorted(unset)[:200]

    def workshop(self) -> Workshop:
        return Workshop(self.loader)

    def pages(self, pdf: bytes) -> int:
        import pypdf  # slow, and few uploads hold a PDF

        return len(pypdf.PdfReader(io.BytesIO(pdf)).pages)

    def clock(self) -> float:
        return clock()


def _is_empty(value: Any) -> bool:
    if type(value) is np.ndarray:
        return value.size == 0
    return value is None or (type(value) is list and not value)
