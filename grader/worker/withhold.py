"""Withholds the library routines that a task forbids. Importing them stays allowed.

Each routine is replaced by a guard as soon as its library has loaded. The guard looks at who is
calling: a library that is being imported may go on, and so may a helper that only uses the routine
on its way. Any other call on the student's behalf is recorded, and raises.
"""

import gc
import json
import os
import shutil
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from functools import partial
from importlib.machinery import ExtensionFileLoader, SourceFileLoader
from pathlib import Path
from types import FrameType, ModuleType
from typing import TYPE_CHECKING, Any, BinaryIO

from grader.worker.withheld_routines import Guard, Guards, Routine

if TYPE_CHECKING:
    from grader.errors import Location

# These may use a withheld routine inside, because they do not hand its result back.
HELPERS = (
    "matplotlib.", "mpl_toolkits.", "seaborn.", "numpy.testing.",
    "numpy.linalg._linalg.norm", "numpy.linalg._linalg.cond", "numpy.linalg._linalg.pinv",
    "numpy.linalg._linalg.matrix_rank",
    "sklearn.preprocessing._data.", "sklearn.utils.validation.", "sklearn.model_selection._split.",
)  # fmt: skip
HERE = Path(__file__).parent
# Read now, because a confined worker cannot read the grader's files.
SOURCES = {name: (HERE / name).read_bytes() for name in ("withhold.py", "withheld_routines.py")}
OWN_CODE = f"{HERE.parent if __package__ else HERE}{os.sep}"  # the grader, or a new Python's copy
LOADERS: tuple[Any, ...] = (SourceFileLoader, ExtensionFileLoader)
SITECUSTOMIZE = """\
import importlib.machinery, importlib.util, pathlib, sys, withhold
here = pathlib.Path(__file__).parent
rest = [path for path in sys.path if path != str(here)]
if hidden := importlib.machinery.PathFinder.find_spec("sitecustomize", rest):
    hidden.loader.exec_module(importlib.util.module_from_spec(hidden))
withhold.Withholding({names!r}, lambda file, line: None, for_good=True).watch_imports(here)
"""


class Withholding:
    """`locate` gives the place of a file and line in the student's code, or None for other code.

    With `for_good`, the process runs nothing but student code. Without it, the checks run here
    too, and may themselves call anything.
    """

    def __init__(
        self, names: list[str], locate: Callable[[str, int], "Location | None"], for_good: bool
    ) -> None:
        self._names, self._locate, self._for_good = names, locate, for_good
        self._guards = Guards(names, self._admit)
        packages = [path for path in sys.path if path.endswith("-packages")]
        self._libraries = tuple(f"{path}{os.sep}" for path in [Path(os.__file__).parent, *packages])
        self._importing = threading.local()
        self._covered: set[str] = set()
        self._record: BinaryIO | None = None  # a file, so that child processes can write it too

    def install(self) -> None:
        if not self._names:
            return
        # A pool may start a new Python, which then finds a copy of all this as it starts.
        folder = Path(tempfile.mkdtemp(prefix=".withheld-"))
        for name, source in SOURCES.items():
            (folder / name).write_bytes(source.replace(b"from grader.worker.", b"from "))
        (folder / "sitecustomize.py").write_text(SITECUSTOMIZE.format(names=self._names), "utf-8")
        self._search_path = os.environ.get("PYTHONPATH", "")
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(folder), self._search_path]))
        self.watch_imports(folder)

    def watch_imports(self, folder: Path) -> None:
        self._folder, self._record = folder, (folder / "offence").open("a+b", buffering=0)
        self._executors = {loader: loader.exec_module for loader in LOADERS}
        for loader, execute in self._executors.items():
            loader.exec_module = self._then_covering(execute)
        self._cover([])

    def uninstall(self) -> None:
        if self._record and not self._for_good:
            self._record.close()
            self._record = None
            self._guards.restore()
            for loader, execute in self._executors.items():
                loader.exec_module = execute
            os.environ["PYTHONPATH"] = self._search_path
            shutil.rmtree(self._folder, ignore_errors=True)

    @property
    def offence(self) -> "tuple[str, Location | None] | None":
        """The first routine that was called, and the student's line. Set it to None to clear it."""
        if not (self._record and self._record.seek(0, os.SEEK_END)):
            return None
        from grader.errors import Location  # a new Python has no grader, but never asks

        self._record.seek(0)
        name, place = json.loads(self._record.readline())
        return name, place and Location(*place)

    @offence.setter
    def offence(self, _: None) -> None:
        if self._record:
            self._record.truncate(0)

    def examine(self, answer: Any) -> None:
        """Record an offence if a task's function or class simply is the library's.

        Where the checks run in this process, its calls would look like their own.
        """
        parts = [answer.func if isinstance(answer, partial) else answer]
        if isinstance(answer, type):
            parts = [getattr(answer, key, None) for key in dir(answer)]
        for part in parts:
            if isinstance(part, Guard):
                return self._write(part._routine, None)
        return None

    def _then_covering(self, execute: Callable[[Any, ModuleType], None]) -> Any:
        def exec_module(loader: Any, module: ModuleType) -> None:
            # A library is left alone until all of it has loaded, as it may inspect its routines.
            if (loaded := getattr(self._importing, "modules", None)) is not None:
                loaded.append(module)
                return execute(loader, module)
            loaded = [module]
            self._importing.modules = loaded if loader.path.startswith(self._libraries) else None
            try:
                return execute(loader, module)
            finally:
                self._importing.modules = None
                self._cover(loaded)

        return exec_module

    def _cover(self, loaded: list[ModuleType]) -> None:
        libraries = {name.partition(".")[0] for name in self._names}
        if loaded and not any(module.__name__.partition(".")[0] in libraries for module in loaded):
            return
        # A compiled module may have made others, which no loader has seen.
        others = [sys.modules[name] for name in sys.modules.keys() - self._covered]
        self._covered.update(sys.modules)
        modules = {id(m): m for m in [*loaded, *others] if isinstance(m, ModuleType)}
        self._guards.cover(list(modules.values()))
        if self._for_good:
            gc.freeze()  # hides the originals from gc.get_objects()

    def _admit(self, routine: Routine) -> None:
        caller = sys._getframe(2)
        file = caller.f_code.co_filename
        if not self._record:
            return
        if routine.is_plumbing and file.startswith((*self._libraries, "<frozen ")):
            return
        if self._is_for_a_library(caller):
            return
        # A pool's thread has no line of the student's, but the thread that waits for it has.
        main = sys._current_frames().get(threading.main_thread().ident or 0)
        for frame, line in [*traceback.walk_stack(caller), *traceback.walk_stack(main)]:
            if place := self._locate(frame.f_code.co_filename, line):
                break
            if not (self._for_good or self._is_go_between(frame)):
                return  # a check's own call
        if place or self._for_good:
            self._write(routine, place)
            raise RuntimeError(f"{routine.name} may not be used in this task")

    def _is_for_a_library(self, caller: FrameType) -> bool:
        """Whether an import, a helper or the grader led here, through library code alone."""
        for frame, _ in traceback.walk_stack(caller):
            if frame.f_code.co_filename.startswith(OWN_CODE):
                # A peer's `do_` methods call what the student has given them.
                return not frame.f_code.co_name.startswith("do_")
            if not self._is_go_between(frame):
                return False
            is_library = frame.f_code.co_filename.startswith(self._libraries)
            name = f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}"
            if is_library and name.startswith(HELPERS):
                return True
        return False

    def _is_go_between(self, frame: FrameType) -> bool:
        """Library code, or code made from a string. It acts for whoever called it."""
        return frame.f_code.co_filename.startswith((*self._libraries, "<"))

    def _write(self, routine: Routine, place: "Location | None") -> None:
        assert self._record
        self._record.write(json.dumps([routine.name, place]).encode() + b"\n")
