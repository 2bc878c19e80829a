"""Keeps uploaded bytes from running on the trusted side, whatever the suite does.

handover/ gives the usual ways of running them to the worker. This is what stands behind it: an
audit hook and an import hook that refuse all the others. The reference meets each refusal first,
so the instructor hears of it, with the suite's line, when the assignment is built.
"""

import os
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, NoReturn

from grader.assignment.folders import PACKAGE
from grader.marking.desk import Desk
from grader.sandbox.remote import LIBRARY_FOLDERS, Escort

PROCESSES = (
    *("subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn"),
    *("os.fork", "os.forkpty", "os.startfile"),
)
FILE_CHANGES = (
    *("os.listdir", "os.scandir", "os.remove", "os.rename", "os.mkdir", "os.rmdir"),
    *("os.link", "os.symlink", "os.chmod", "os.chdir", "os.truncate"),
)
# These run whatever text they are given. Other libraries run text only that they made themselves.
INTERPRETERS = (
    *("doctest", "code", "bdb", "cProfile", "profile", "trace", "imp", "zipimport"),
    *("IPython", "sympy.parsing", "import_ipynb", "ipynb", "importnb"),
)
# These start whatever command they are given.
LAUNCHERS = ("subprocess", "os", "pty", "asyncio", "grader.marking.handover")
SHELLS = ("pexpect", "ptyprocess", "jupyter_client", "sh", "plumbum", "nbclient", "papermill")
# These call whatever function they are given, so what they call, the suite calls.
MESSENGERS = ("unittest", "threading", "concurrent.futures", "multiprocessing.pool")
# These unpickle only what they pickled themselves. handover/ has seen each call of `numpy.load`.
OWN_PICKLES = ("multiprocessing", "numpy.lib", "sklearn.datasets", "torchvision", "nltk")
IMPORTING = ("importlib._bootstrap", "_frozen_importlib")
LIBRARIES = (*LIBRARY_FOLDERS, *(path for path in sys.path if path.endswith("lib-dynload")))
ABOUT_THE_MACHINE = (os.devnull, "/proc/self/maps", "/proc/cpuinfo", "/proc/meminfo")


class Refused(PermissionError):
    """The trusted side will not do this."""


class Guard:
    def __init__(self, desk: Desk, course: Iterable[Path], escort: Escort) -> None:
        """Code in the `course` folders is trusted."""
        self.desk, self.public = desk, _prefixes([desk.root])
        # An upload may lie in the folder from which Python was started, which comes first.
        installed = [path for path in sys.path[1:] if path and not desk.root.is_relative_to(path)]
        self._libraries = _prefixes([*LIBRARIES, "/usr/share", "/sys"])
        self._trusted = self._libraries + _prefixes([*installed, PACKAGE, desk.checks, *course])
        # A supplied module that the checks import is one of their helpers.
        helpers = (str(path) for path in desk.originals.values() if path.suffix == ".py")
        self._suite = (f"{desk.checks}{os.sep}", *helpers)
        self.modules: list[CodeType] = []  # the suite's
        self._escort = escort
        self.refusals: list[str] = []
        self.sites: dict[str, bool] = {}  # in the rehearsal: whether each one is harmless
        self._is_on = False
        self._thread = threading.local()
        self._checks = dict.fromkeys(PROCESSES, self._process)
        self._checks |= dict.fromkeys(FILE_CHANGES, self._file_change)
        self._checks |= {"open": self._open, "exec": self._exec, "ctypes.dlopen": self._library}
        self._checks |= {"pickle.find_class": self._unpickle, "import": self._extension}
        self._checks |= {"marshal.load": self._bytecode, "marshal.loads": self._bytecode}

    @property
    def callbacks(self) -> int:
        return self._escort.callbacks

    @contextmanager
    def watching(self) -> Iterator[None]:
        checks = self._checks

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event in checks and self._is_on and not getattr(self._thread, "is_excused", False):
                with self.excused():  # from our own questions to the file system
                    checks[event](sys._getframe(1), *arguments)

        sys.addaudithook(hook)  # which cannot be removed
        sys.path_hooks.insert(0, self._folder_finder)
        for folder in [f for f in sys.path_importer_cache if not f.startswith(LIBRARIES)]:
            del sys.path_importer_cache[folder]
        self._is_on = True
        try:
            yield
        finally:
            self._is_on = False
            sys.path_hooks.remove(self._folder_finder)
            sys.path_importer_cache.clear()

    @contextmanager
    def excused(self) -> Iterator[None]:
        """For work on bytes that are known to be the course's own."""
        before, self._thread.is_excused = getattr(self._thread, "is_excused", False), True
        try:
            yield
        finally:
            self._thread.is_excused = before

    def publish(self, folder: Path) -> None:
        """Student code can read and write this folder."""
        self.public += _prefixes([folder])

    def is_suites(self, frame: FrameType) -> bool:
        """Cached bytecode may name the folder where a course once lay, so `__file__` counts too."""
        is_on_desk = str(frame.f_globals.get("__file__")).startswith(str(self.desk.source))
        return is_on_desk or frame.f_code.co_filename.startswith(self._suite)

    def acts_for_suite(self, frame: FrameType) -> bool:
        return self.is_suites(frame) or _is_among(_module_of(frame), MESSENGERS)

    def is_trusted(self, path: str) -> bool:
        real = f"{os.path.realpath(path)}{os.sep}"
        return real.startswith(self._trusted) and not real.startswith(self.public)

    def is_own_content(self, content: bytes) -> bool:
        fitting = (p for p in self.desk.originals.values() if p.stat().st_size == len(content))
        with self.excused():
            return any(path.read_bytes() == content for path in fitting)

    def refuse(self, frame: FrameType, what: str) -> NoReturn:
        place = next((f for f in _stack(frame) if self.is_suites(f)), None)
        where = f"{place.f_code.co_filename}, line {place.f_lineno}: " if place else ""
        self.refusals.append(f"{where}{what}")
        raise Refused(what)

    def _folder_finder(self, folder: str) -> "OwnModules":
        if folder.endswith(".py") or (Path(folder).is_absolute() and self.is_trusted(folder)):
            raise ImportError  # which leaves it to Python
        return OwnModules(folder, self.desk)

    def _exec(self, frame: FrameType, code: CodeType) -> None:
        file, caller = code.co_filename, _module_of(frame)
        if caller.startswith(IMPORTING):
            loader = frame.f_back and frame.f_back.f_locals.get("self")
            file = getattr(loader, "path", file)  # compiled code can claim any file's name
            is_own = file.startswith("<frozen ") or self.is_trusted(file)
        elif caller == "runpy":
            is_own = self.is_trusted(file)
        elif caller == "doctest":
            is_own = self._called_by_suite(frame) is None  # then these are doctests.py's examples
        elif self.is_suites(frame) or _is_among(caller, INTERPRETERS):
            is_own = False
        elif self.callbacks and not (_is_librarys(frame) or caller.startswith("grader.")):
            raise Refused("a callback cannot run text.")  # such as the reference, standing in
        else:
            is_own = not os.path.isfile(file) or self.is_trusted(file)  # noqa: PTH113
        if not is_own:
            self.refuse(frame, "this could run a submission's code outside the sandbox.")
        if file.startswith(self._suite):
            self.modules.append(code)

    def _bytecode(self, frame: FrameType, *_: Any) -> None:
        is_own = _module_of(frame).startswith("_pytest") or _is_housekeeping(frame)
        if not is_own and self._called_by_suite(frame) is not None:
            self.refuse(frame, "this could load a submission's code outside the sandbox.")

    def _extension(self, frame: FrameType, name: str, file: str | None, *_: Any) -> None:
        if file:
            self._library(frame, file)

    def _library(self, frame: FrameType, file: Any) -> None:
        if os.sep in str(file) and os.path.realpath(file).startswith(self.public):
            self.refuse(frame, "this would load compiled code outside the sandbox.")

    def _process(self, frame: FrameType, *_: Any) -> None:
        caller = next(f for f in _stack(frame) if not _is_among(_module_of(f), LAUNCHERS))
        if self.acts_for_suite(caller) or _is_among(_module_of(caller), SHELLS):
            self.refuse(frame, "this would start a process outside the sandbox. Use subprocess.")
        if self.callbacks and not _is_housekeeping(frame):
            raise Refused("a callback cannot start a process.")

    def _unpickle(self, frame: FrameType, *_: Any) -> None:
        between = self._called_by_suite(frame)
        if _is_housekeeping(frame):
            return
        if between is not None and not any(_is_among(name, OWN_PICKLES) for name in between):
            self.refuse(frame, "this would unpickle outside the sandbox. Use pickle.load.")
        if self.callbacks:
            raise Refused("a callback cannot unpickle.")

    def _open(self, frame: FrameType, path: Any, mode: Any, flags: int) -> None:
        if isinstance(path, int) or _module_of(frame).startswith("_pytest"):
            return
        path, writes = os.fsdecode(path), flags & (os.O_WRONLY | os.O_RDWR)
        if path in ABOUT_THE_MACHINE:
            return
        path = os.path.realpath(path)
        if (path.startswith(self._libraries) and not writes) or _is_housekeeping(frame):
            return
        is_public = self._is_public(path)
        if self.callbacks and not is_public:
            raise Refused("a callback cannot open the suite's files.")
        if writes and self.is_trusted(path) and self._called_by_suite(frame) is not None:
            self.refuse(frame, "this would write into the course's folder, or into Python's.")
        # Where the reference named a file of its own, a submission may not name one of ours.
        suites = filter(self.is_suites, _stack(frame))
        site = " ".join(f"{f.f_code.co_name}:{f.f_lineno}:{f.f_lasti}" for f in suites)
        if site and not self.desk.use:
            self.sites[site] = is_public and self.sites.get(site, True)
        elif self.desk.use and site in self.desk.use.harmless_sites and not is_public:
            raise Refused(f"{Path(path).name} is not one of your files.")

    def _file_change(self, frame: FrameType, path: Any = ".", *_: Any) -> None:
        if self.callbacks and not _is_housekeeping(frame):
            real = os.path.realpath(os.fsdecode(path or ".")) if type(path) is not int else ""
            if not (real.startswith(self._libraries) or self._is_public(real)):
                raise Refused("a callback cannot use the suite's files.")

    def _is_public(self, path: str) -> bool:
        """Whether student code can read this file, or has a copy of it."""
        if path.startswith(source := f"{self.desk.source}{os.sep}"):
            name = path.removeprefix(source).replace(os.sep, "/")
            return name not in self.desk.suite or bool(self.desk.use and name in self.desk.use.read)
        return f"{path}{os.sep}".startswith(self.public)

    def _called_by_suite(self, frame: FrameType) -> list[str] | None:
        """The modules of the frames from this one out to the suite's, if the suite is there."""
        between: list[str] = []
        for outer in _stack(frame):
            if self.is_suites(outer):
                return between
            between.append(_module_of(outer))
        return None


class OwnModules:
    """Stands for a folder on sys.path that may hold uploads. It offers only the course's files."""

    def __init__(self, folder: str, desk: Desk) -> None:
        self.folder, self.desk = folder, desk

    def find_spec(self, name: str, target: Any = None) -> ModuleSpec | None:
        path = Path(self.folder, name.rpartition(".")[2]).resolve()
        for file in (path / "__init__.py", path.with_name(f"{path.name}.py")):
            if original := self.desk.original_at(file):
                home = original.parents[file.name == "__init__.py"]
                return PathFinder.find_spec(name, [str(home)])
        return None


def _stack(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def _is_housekeeping(frame: FrameType) -> bool:
    """Whether a library acts for an import, or for the code that starts and watches workers."""
    for outer in _stack(frame):
        module = _module_of(outer)
        if module.startswith((*IMPORTING, "grader.sandbox.", "grader.worker.")):
            return True
        if module.startswith("grader.") or not _is_librarys(outer):
            return False
    return False


def _is_librarys(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith((*LIBRARIES, "<"))  # or frozen, or generated


def _module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def _is_among(module: str, packages: Iterable[str]) -> bool:
    return any(f"{module}.".startswith(f"{package}.") for package in packages)


def _prefixes(folders: Iterable[str | Path]) -> tuple[str, ...]:
    return tuple(f"{os.path.realpath(folder)}{os.sep}" for folder in folders)
