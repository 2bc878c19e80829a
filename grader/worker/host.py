"""Imports student code and carries out requests on it. Each public method is one request."""

import importlib
import importlib.util
import inspect
import os
import sys
import time
import traceback
from collections.abc import Callable
from functools import partial
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from random import seed as seed_python
from typing import Any

import numpy as np
from numpy.random import seed as seed_numpy

from grader.worker import strictness
from grader.worker.stand_in import stand_in
from grader.worker.values import plain
from grader.worker.watch import Watch
from grader.worker.wire import Handle

# Windows counts CPU time in steps of 16 ms, too coarse for the speed checks.
clock = time.perf_counter if sys.platform == "win32" else time.thread_time


class _Finder:
    """Imports a module from the file that was chosen for it, whatever that file is called."""

    def __init__(self, root: Path, paths: dict[str, str]) -> None:
        self.paths = {file[:-3]: str(root / path) for file, path in paths.items()}

    def find_spec(self, name: str, *_: Any, **__: Any) -> ModuleSpec | None:
        if name not in self.paths:
            return None
        loader = SourceFileLoader(name, self.paths[name])
        return importlib.util.spec_from_file_location(name, self.paths[name], loader=loader)


class Host:
    def __init__(
        self,
        root: Path,
        ask: Callable[[str, list[Any]], Any],
        let_through: tuple[type[BaseException], ...] = (),
    ) -> None:
        self._root, self._ask, self._let_through = root, ask, let_through
        self._objects: list[Any] = []
        self._paths: dict[str, str] = {}  # the student's files: full path -> path in the upload
        self._replaced: list[tuple[Any, str, Any]] = []
        strictness.install()

    def respond(self, action: str, arguments: tuple[Any, ...], forbidden: list[str]) -> Any:
        watch = Watch(forbidden, self._paths)
        strictness.refuse_arrays_as_scalars()
        try:
            with watch:
                value = getattr(self, action)(*arguments)
            reply: Any = ("value", plain(value, self._keep))
        except self._let_through:
            raise
        except BaseException as error:
            reply = ("raised", *self._describe(error))
        if watch.offence:
            helper, file, line, caller = watch.offence
            return ("forbidden", helper, (self._paths[file], line, caller))
        return reply

    def unpack(self, files: dict[str, bytes]) -> None:
        for name, content in files.items():
            try:
                (self._root / name).parent.mkdir(parents=True, exist_ok=True)
                (self._root / name).write_bytes(content)
            except OSError:  # a name that this system refuses must not cost the other files
                continue

    def locate(self, paths: list[str], chosen: dict[str, str], helpers: dict[str, str]) -> None:
        self._paths.update({str(self._root / path): path for path in paths})
        sys.meta_path.insert(0, _Finder(self._root, chosen))
        sys.meta_path.append(_Finder(self._root, helpers))

    def load(self, file: str, path: str) -> Any:
        folder = (self._root / path).parent
        # Last on the path, so that a file named like a library does not replace it.
        sys.path += [str(place) for place in (folder, self._root) if str(place) not in sys.path]
        if folder != self._root:
            os.chdir(folder)
        _seed()
        return importlib.import_module(file.removesuffix(".py"))

    def get(self, target: Handle, name: str) -> Any:
        value = getattr(self._objects[target.number], name)
        return (callable(value), value)

    def set(self, target: Handle, name: str, value: Any) -> None:
        setattr(self._objects[target.number], name, self._local(value))

    def call(self, target: Handle, args: list[Any], kwargs: dict[str, Any]) -> Any:
        _seed()
        named = {name: self._local(value) for name, value in kwargs.items()}
        return self._objects[target.number](*map(self._local, args), **named)

    def replace(self, methods: list[tuple[str, str | None, str, str]]) -> None:
        """Have these (file, class, name, layout) answered from outside, and restore the rest."""
        while self._replaced:
            setattr(*self._replaced.pop())
        for file, class_name, name, layout in methods:
            module = importlib.import_module(file.removesuffix(".py"))
            owner = getattr(module, class_name, None) if class_name else module
            if owner is not None:
                own = inspect.getattr_static(owner, name, None)
                self._replaced.append((owner, name, own))
                ask = partial(self._ask_plainly, name)
                setattr(owner, name, stand_in(own, bool(class_name), layout, ask))

    def pages(self, pdf: bytes) -> int:
        import io

        import pypdf

        return len(pypdf.PdfReader(io.BytesIO(pdf)).pages)

    def clock(self) -> float:
        return clock()

    def _ask_plainly(self, name: str, inputs: list[Any]) -> Any:
        answer = self._ask(name, plain(inputs, self._keep))
        if answer is None:
            raise ValueError(f"a correct {name} cannot work with these arguments")
        return answer

    def _keep(self, value: Any, description: str) -> Handle:
        self._objects.append(value)
        return Handle(len(self._objects) - 1, description)

    def _local(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return value.copy()  # one array passed twice must not arrive as one object
        return self._objects[value.number] if isinstance(value, Handle) else value

    def _describe(self, error: BaseException) -> tuple[str, str, list[Any], list[str]]:
        """The error's type, its text, the student's frames, and unset attributes of self."""
        frames, unset = [], set()
        for frame, line in traceback.walk_tb(error.__traceback__):
            code = frame.f_code
            if code.co_filename in self._paths:
                frames.append((self._paths[code.co_filename], line or 0, code.co_name))
                state = getattr(frame.f_locals.get("self"), "__dict__", None)
                if isinstance(state, dict):
                    unset |= {name for name in code.co_names if _is_empty(state.get(name))}
        try:
            text = str(error)
            if isinstance(error, SyntaxError) and error.filename in self._paths:
                frames.append((self._paths[error.filename], error.lineno or 0, "<module>"))
                text = error.msg
            elif error.__cause__ and "scalar" in str(error.__cause__):
                text = str(error.__cause__)  # clearer than "setting an element with a sequence"
        except Exception:
            text = "(its message cannot be printed)"
        text = text[:1000].replace(f"{self._root}{os.sep}", "")
        name = "MemoryError" if isinstance(error, MemoryError) else type(error).__name__[:100]
        return name, text, frames[:3] + frames[3:][-3:], sorted(unset)[:200]


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, list | np.ndarray) and np.shape(value) == (0,))


def _seed() -> None:
    """Every call starts from the same random state, whatever ran before it."""
    seed_numpy(0)  # bound early, since "np.random.seed = 0" is a common slip
    seed_python(0)
