"""Lets a confined worker, which cannot read our files, import the modules that we load late."""

import importlib.util
import sys
from collections.abc import Iterable
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType
from typing import Any


class ReadAhead:
    """An import hook that holds the modules' code, and runs it only when they are imported."""

    def __init__(self, names: Iterable[str]) -> None:
        self.code: dict[str, Any] = {}
        for name in names:
            spec = importlib.util.find_spec(name)
            assert spec and isinstance(spec.loader, SourceFileLoader)
            self.code[name] = spec.loader.get_code(name)

    def install(self) -> None:
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, *_: Any, **__: Any) -> ModuleSpec | None:
        if name not in self.code:
            return None
        return ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Python makes an ordinary one."""

    def exec_module(self, module: ModuleType) -> None:
        exec(self.code[module.__name__], vars(module))
