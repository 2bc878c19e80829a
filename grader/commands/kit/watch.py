"""Notices which files the checks and the student's code open. It can also play the grading machine.

This is no sandbox. It shows honest code what it would miss when it is graded.
"""

import errno
import os
import re
import sys
import traceback
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from grader.assignment.kit_folder import CHECKS, TOOLS
from grader.assignment.libraries import library_name, providers
from grader.commands.kit.record import COLLECTING
from grader.marking.desk import Desk

# Where libraries keep their settings, fonts and caches.
SYSTEM = re.compile(
    r"^/(usr|etc|proc|sys|dev|lib\w*|System)/|/(\.\w[^/]*|Library|AppData|Windows)/"
)


class Watch:
    def __init__(self, root: Path, desk: Desk) -> None:
        self.root, self.desk = root, desk
        self.opened: dict[str, set[str]] = defaultdict(set)
        self.check = COLLECTING
        self._start = desk.source.stat().st_mtime
        self._written: set[Path] = set()
        self._libraries: list[Path] = []  # with these, no other folder of this machine is there
        self._absent: set[str] = set()
        self._ours = (*(str(root / file) for file in TOOLS), str(root / CHECKS / "grader"))
        sys.addaudithook(self._audit)

    def play_the_grading_machine(self, libraries: Iterable[str]) -> None:
        """Hide the student's other files, and the libraries that are not among these."""
        self._libraries = [Path(p).resolve() for p in [sys.prefix, sys.base_prefix, *sys.path]]
        installed = _with_dependencies(libraries)
        self._absent = {
            module
            for module, names in providers().items()
            if installed.isdisjoint(names) and module not in sys.modules
        }
        self._absent -= sys.stdlib_module_names
        self._absent -= {path.stem for path in [*self.root.iterdir(), *self.root.rglob("*.py")]}
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, *_: Any, **__: Any) -> None:
        if name in self._absent:
            raise ModuleNotFoundError(f"{name} is not installed for grading", name=name)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or isinstance(arguments[0], int) or not self._is_for_a_check():
            return
        path = Path(os.fsdecode(arguments[0])).resolve()
        if arguments[2] & os.O_CREAT:
            self._written.add(path)
        elif path in self._written:
            pass
        elif name := self._name_of(path):
            self.opened[self.check].add(name)
        elif self._libraries and not self._is_on_any_machine(path):
            reason = "Grading has only the files in your zip, under paths relative to your code"
            raise FileNotFoundError(errno.ENOENT, reason, os.fspath(arguments[0]))

    def _is_for_a_check(self) -> bool:
        files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe()))
        return any(f.startswith(str(self.root)) and not f.startswith(self._ours) for f in files)

    def _name_of(self, path: Path) -> str | None:
        for folder in (self.desk.source, self.desk.submission, self.root):
            if path.is_relative_to(folder):
                name = path.relative_to(folder).as_posix()
                original = folder == self.desk.source and self.desk.suite.get(name)
                return original.relative_to(self.root).as_posix() if original else name
        return None

    def _is_on_any_machine(self, path: Path) -> bool:
        is_library = any(path.is_relative_to(folder) for folder in self._libraries)
        is_library |= bool(SYSTEM.search(path.as_posix()))
        # A newer file was made during this run, by another process or by a library in C.
        return is_library or not path.is_file() or path.stat().st_mtime >= self._start


def _with_dependencies(requirements: Iterable[str]) -> set[str]:
    names = list(dict.fromkeys(map(library_name, requirements)))
    for name in names:
        with suppress(metadata.PackageNotFoundError, ValueError):
            needed = [line for line in metadata.requires(name) or [] if "extra" not in line]
            names += set(map(library_name, needed)).difference(names)
    return set(names)
