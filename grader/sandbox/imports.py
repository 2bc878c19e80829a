"""Makes a check's plain `import` reach the student's modules in the worker."""

import importlib
import os
import sys
from collections.abc import Iterator, Mapping
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from grader.worker.notebook.star_import import names_to_import

if TYPE_CHECKING:
    from grader.sandbox.remote import RemoteSession

# Its figures are global state, so the check has to use the one that the student's code does.
WORKERS_LIBRARIES = ("matplotlib.pyplot",)
OF_THE_IMPORT_SYSTEM = frozenset(
    """
    __name__ __spec__ __loader__ __package__ __path__ __file__ __cached__ __class__ __dict__
    __warningregistry__ __wrapped__ __test__
    """.split()  # noqa: SIM905
)


class Exports(NamedTuple):
    """What one of the reference's modules offers. A student's module can offer no more."""

    names: list[str]  # for `import *`, with which it could otherwise redefine the check's `abs`
    libraries: dict[str, str]  # such as "np", for which the check must get its own NumPy


class RemoteModule(ModuleType):
    """Stands for the module of this name in whichever worker is running."""

    __slots__ = ("_session",)

    def __init__(self, name: str, session: "RemoteSession") -> None:
        super().__init__(name)
        _SESSION.__set__(self, session)

    def __getattribute__(self, name: str) -> Any:
        if name in OF_THE_IMPORT_SYSTEM:
            return _Namespace(self) if name == "__dict__" else super().__getattribute__(name)
        session, module = _SESSION.__get__(self), ModuleType.__getattribute__(self, "__name__")
        if (member := sys.modules.get(f"{module}.{name}")) and type(member) is RemoteModule:
            return member
        exports = session.exports.get(module)
        if exports and name == "__all__":
            wanted = exports.names
            if any(file.endswith(".ipynb") for file in session.settings.files):
                wanted = names_to_import(wanted, sys._getframe(1))
            return [each for each in wanted if hasattr(self, each)]
        value = session.lookup(module, name)
        if exports and name in exports.libraries:
            return importlib.import_module(exports.libraries[name])
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        if name in OF_THE_IMPORT_SYSTEM:
            super().__setattr__(name, value)
        elif type(value) is not RemoteModule:
            setattr(_SESSION.__get__(self).proxy_of(self.__name__), name, value)

    def __delattr__(self, name: str) -> None:
        delattr(_SESSION.__get__(self).proxy_of(self.__name__), name)

    def __dir__(self) -> list[str]:
        return dir(_SESSION.__get__(self).proxy_of(self.__name__))

    __getitem__ = __getattribute__


_SESSION = vars(RemoteModule)["_session"]


class _Namespace(Mapping[str, Any]):
    """A module's `__dict__`, fetched only as far as it is used."""

    def __init__(self, module: RemoteModule) -> None:
        self.module = module

    def __getitem__(self, name: str) -> Any:
        try:
            return getattr(self.module, name)
        except AttributeError:
            raise KeyError(name) from None

    def __iter__(self) -> Iterator[str]:
        return (name for name in dir(self.module) if not name.startswith("__"))

    def __len__(self) -> int:
        return len(list(iter(self)))

    def copy(self) -> dict[str, Any]:
        return {"__name__": self.module.__name__, **self}


class Finder:
    """The import hook. Python's import system calls its three methods."""

    def __init__(self, session: "RemoteSession") -> None:
        self.session = session
        self.imported: set[str] = set()

    def find_spec(self, name: str, *_: Any, **__: Any) -> ModuleSpec | None:
        is_students = name.partition(".")[0] in self.session.settings.modules
        if not (is_students or name in WORKERS_LIBRARIES):
            return None
        spec = ModuleSpec(name, self)  # type: ignore[arg-type]
        if is_students:
            spec.submodule_search_locations = []  # the worker knows whether it is a package
            # Chosen here, since a check may open it, and the worker could name any file.
            spec.origin = self.session.file_of(name)
            spec.has_location = bool(spec.origin)
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return RemoteModule(spec.name, self.session)

    def exec_module(self, module: ModuleType) -> None:
        """A second import, as after `sys.modules.pop`, runs the file again."""
        name = module.__name__
        try:
            self.session.proxy_of(name, again=name in self.imported)
        except ModuleNotFoundError as error:
            if f"'{name}'" in str(error):
                error.name = name  # by which `from a import b` knows that b is no module either
            raise
        self.imported.add(name)


def modules_in(folder: Path) -> dict[str, ModuleType]:
    """The loaded modules whose files are in this folder."""
    prefix = f"{folder}{os.sep}"
    return {
        name: module
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType
        and str(getattr(vars(module).get("__spec__"), "origin", "")).startswith(prefix)
    }
