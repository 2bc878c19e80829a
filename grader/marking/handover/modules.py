"""A module that the suite loads by its path, or under another name, is loaded in the worker."""

import os
import sys
import traceback
from collections.abc import Sequence
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from grader.marking.guard import OwnModules
from grader.marking.handover.switch import Call, Route, Routes
from grader.marking.handover.texts import Texts
from grader.marking.suite_modules import SuiteModules
from grader.sandbox.imports import RemoteModule
from grader.submission.choose import module_name

FINDERS = ("importlib", "grader.marking.suite_modules")


class Modules(Routes):
    """Also an import hook, which belongs at the end of sys.meta_path."""

    def __init__(self, texts: Texts, suite: SuiteModules) -> None:
        super().__init__(texts.session, texts.guard)
        self.texts, self.suite = texts, suite
        self.imported: set[str] = set()

    def routes(self) -> list[Route]:
        return [
            Route("importlib.util", "spec_from_file_location", self._spec),
            Route("importlib.machinery", "SourceFileLoader", self._loader),
        ]

    def _spec(self, call: Call, name: str, location: Any = None, **options: Any) -> Any:
        if original := self.desk.original_of(location):
            return self.suite.placed(call.here(name, original, **options))
        return ModuleSpec(name, self._loader(call, name, location), origin=os.fspath(location))

    def _loader(self, call: Call, fullname: str, path: Any) -> Any:
        if original := self.desk.original_of(path):
            return call.here(fullname, os.fspath(original))
        return _InWorker(self, fullname, Path(path).absolute())

    def graded_module(self, path: Path) -> str | None:
        """The student's module of which this file is a copy."""
        code, content = self.session.code, path.read_bytes() if path.is_file() else None
        copies = [file for file, chosen in code.chosen.items() if code.files[chosen] == content]
        copies.sort(key=lambda file: not path.match(file))
        return module_name(copies[0]) if copies else None

    def find_spec(
        self, name: str, search: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """The last resort of the suite's imports: an upload, by a name of the suite's own."""
        frames = (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))
        importer = next(
            f for f in frames if not str(f.f_globals.get("__name__")).startswith(FINDERS)
        )
        if not self.guard.is_suites(importer):
            return None
        folders = [Path(folder).resolve() for folder in search or sys.path]
        folders = [folder for folder in folders if not self.guard.is_trusted(str(folder))]
        folders += [self.desk.source] if search else [self.desk.root]
        paths = [folder / name.rpartition(".")[2] for folder in folders]
        for folder in folders:
            if own := OwnModules(str(folder), self.desk).find_spec(name):
                return own
        # An upload must not stand in for an optional library that the suite tries to import.
        if self.desk.use and name not in self.desk.use.imported:
            return None
        spec = next(filter(None, (self._uploaded(name, path) for path in paths)), None)
        self.imported |= {name} if spec else set()
        return spec

    def _uploaded(self, name: str, path: Path) -> ModuleSpec | None:
        if (file := path.with_suffix(".py")).is_file():
            return ModuleSpec(name, _InWorker(self, name, file), origin=str(file))
        if not (path.is_dir() and path.is_relative_to(self.desk.root)):
            return None
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [str(path)]
        return spec


class _InWorker(Loader):
    def __init__(self, modules: Modules, name: str, path: Path) -> None:
        self._modules, self.name, self.path = modules, name, path

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        """A graded file keeps its own name, under which it outlasts the worker."""
        graded = self.name != "__main__" and self._modules.graded_module(self.path)
        return RemoteModule(graded, self._modules.session) if graded else None

    def exec_module(self, module: ModuleType) -> None:
        if type(module) is RemoteModule:
            self._modules.session.proxy_of(module.__name__, again=True)
        else:
            module.__file__ = str(self.path)
            _, bound = self._modules.texts.run_in_worker(
                "exec", self.path.read_bytes(), vars(module)
            )
            vars(module).update(bound)

    def load_module(self, fullname: str | None = None) -> ModuleType:
        module = module_from_spec(ModuleSpec(self.name, self, origin=str(self.path)))
        self.exec_module(module)
        return module
