"""Imports student code as Python would at home, but skips a top-level statement that raises."""

import ast
import bdb
import builtins
import io
import linecache
import re
import sys
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import decode_source
from pathlib import Path
from types import CodeType, ModuleType, TracebackType
from typing import Any, NamedTuple

from grader.errors import Location
from grader.submission import notebook
from grader.worker.finding import Index
from grader.worker.notebook.cells import EXPORTED, Broken, as_python
from grader.worker.notebook.module import Notebook
from grader.worker.rewriting import GUARD, Redirect, bound_names, guarded, names_taken

# The package that holds those of the student's modules whose names belong to a library.
PRIVATE = "_student"
DEFINES = re.compile(r"^(def|class) ", re.MULTILINE)


class Skipped(NamedTuple):
    """A top-level statement that raised."""

    location: Location
    error: BaseException
    names: tuple[str, ...]  # what it would have bound


class _File(NamedTuple):
    source: str
    broken: list[Broken]
    is_notebook: bool


class StudentModule(ModuleType):
    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)


class Loader:
    """The import hook for one submission, whose files are under `root`.

    With a `prefix`, the modules are known only as `prefix.NAME`, and nothing is skipped.
    """

    def __init__(
        self,
        root: Path,
        paths: list[str],
        chosen: dict[str, str],
        helpers: dict[str, str],
        prefix: str = "",
    ) -> None:
        self.sources: dict[str, str] = {}  # by path: text to use in place of the file
        self.after_statement: Callable[[ModuleType], None] = lambda module: None
        self.skipped: list[Skipped] = []
        self.modules: dict[str, ModuleType] = {}  # by dotted name, without any prefix

        self._root, self._prefix, self._package = root.resolve(), prefix, prefix or PRIVATE
        self._index = Index(paths, chosen, helpers)
        self._paths = {self.filename(path): path for path in paths}
        self._folders = [self.filename(folder) for folder in self._index.folders]
        self._added_folders: list[str] = []
        self._imported_before = self._index.graded & sys.modules.keys()
        self._console = (builtins.input, sys.stdin)
        self._asked_as_notebook = {path for file, path in chosen.items() if file.endswith(".ipynb")}
        self._listings: dict[str, str] = {}  # the source of each notebook that has been read
        self._compile = cache(self._compile_afresh)
        self._notebook = cache(self._notebook_afresh)

    def install(self) -> None:
        self._console = (builtins.input, sys.stdin)
        sys.meta_path.insert(0, self)
        if not self._prefix:  # for the processes that multiprocessing spawns
            self._added_folders = [folder for folder in self._folders if folder not in sys.path]
            sys.path += self._added_folders

    def uninstall(self) -> None:
        self.forget()
        sys.meta_path.remove(self)
        sys.path[:] = [folder for folder in sys.path if folder not in self._added_folders]

    def load(self, name: str) -> ModuleType:
        top = name.partition(".")[0]
        is_private = self._prefix or self._name_is_taken(top)
        return import_module(f"{self._package}.{name}" if is_private else name)

    def forget(self) -> None:
        """Drop the student's modules, so that the next `load` runs them again."""
        for name in self.modules:
            if isinstance(sys.modules.get(name), StudentModule) and not self._prefix:
                del sys.modules[name]
            sys.modules.pop(f"{self._package}.{name}", None)
        sys.modules.pop(self._package, None)
        self.modules.clear()
        self.skipped.clear()

    def source(self, path: str) -> str:
        """The file as plain Python, with the line numbers of tracebacks."""
        return self.sources[path] if path in self.sources else self._read(path).source

    def filename(self, path: str) -> str:
        """The `co_filename` of the code in that file."""
        if not path.isascii() and not (self._root / path).exists():
            path = unicodedata.normalize("NFD", path)
        return str(self._root / path)

    def locate(self, filename: str, line: int) -> Location | None:
        path = self._paths.get(filename)
        if path and path in self._listings:
            return notebook.locate(path, self.sources.get(path, self._listings[path]), line)
        return None if path is None else Location(path, line)

    # Python's import system calls the next three methods.

    def find_spec(
        self, name: str, search: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name == self._package:
            return ModuleSpec(name, None, is_package=True)
        if name.startswith(f"{self._package}."):
            return self._indexed_spec(name)
        if self._prefix:
            return None
        top = name.partition(".")[0]
        if name in self._index.graded and not self._name_is_taken(top):
            return self._indexed_spec(name)
        if top in self._index.nearby and self._is_library(top):
            # A student's folder may stand first on the path, as under `python -m pytest`.
            return PathFinder.find_spec(name, search or self._library_folders())
        found = PathFinder.find_spec(name, search)
        if found and found.origin:  # the student's code may have added a folder to the path
            path = self._paths.get(str(Path(found.origin).resolve()))
            return self._spec(name, path) if path else None
        if top in self._index.anywhere and not self._is_library(top):
            return self._indexed_spec(name)
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return StudentModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        name, path = self._plain(module.__name__), module.__spec__.loader_state
        self.modules[name] = module
        try:
            if path:
                self._run(module, path)
            else:
                self.after_statement(module)
        except BaseException:
            self.modules.pop(name, None)
            raise

    def get_code(self, name: str) -> CodeType:
        """For `runpy.run_module`, which runs a script as plain Python does."""
        path = self._index.anywhere[self._plain(name)]
        return self._compile(path, self.source(path), False)

    def _read(self, path: str) -> _File:
        content = Path(self.filename(path)).read_bytes()
        if notebook.is_notebook(content):
            try:
                self._listings[path], broken = as_python(notebook.listing(content))
            except notebook.Unreadable as error:
                raise SyntaxError(str(error), (self.filename(path), 1, 1, "")) from None
            return _File(self._listings[path], broken, is_notebook=True)
        try:
            text = decode_source(content)
        except (SyntaxError, UnicodeError):  # most often an accent in a comment
            text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace").read()
        if "\0" in text:
            message = "this is not plain text. Save the file as UTF-8"
            raise SyntaxError(message, (self.filename(path), 1, 1, ""))
        if path in self._asked_as_notebook or EXPORTED.search(text):
            return _File(*as_python(text), is_notebook=True)
        return _File(text, [], is_notebook=False)

    def _run(self, module: ModuleType, path: str) -> None:
        file, filename = self._read(path), self.filename(path)
        source = self.sources.get(path, file.source)
        linecache.cache[filename] = (len(source), None, io.StringIO(source).readlines(), filename)
        self.skipped[:] = [skip for skip in self.skipped if skip.location.file != path]
        # A check that supplies input runs the file as a script, and wants to see how it ends.
        is_fed = self._console != (builtins.input, sys.stdin)
        is_script = path not in self._asked_as_notebook and (is_fed or not DEFINES.search(source))
        skipping = not self._prefix and not (is_fed and is_script)
        execute = partial(self._execute, module, skipping)
        if not file.is_notebook:
            execute(self._compile(path, source, True))
            self.after_statement(module)
            return
        for line, message, names in file.broken:
            error = SyntaxError(message, (filename, line, 1, ""))
            self.skipped.append(Skipped(notebook.locate(path, file.source, line), error, names))
        self._notebook(path, source).start(module, execute, self.after_statement, is_script)

    def _execute(self, module: ModuleType, skipping: bool, code: CodeType) -> None:
        vars(module)[GUARD] = partial(_Guard, self, module, skipping)
        try:
            with self._no_waiting_for_input():
                exec(code, vars(module))
        finally:
            vars(module).pop(GUARD, None)

    def _compile_afresh(self, path: str, source: str, with_guards: bool) -> CodeType:
        tree = self._parse(path, source)
        if with_guards:
            tree.body = guarded(tree.body)
        return compile(tree, self.filename(path), "exec", dont_inherit=True)

    def _notebook_afresh(self, path: str, source: str) -> Notebook:
        return Notebook(self._parse(path, source), self.filename(path), self._find_helper)

    def _parse(self, path: str, source: str) -> ast.Module:
        tree = ast.parse(source, self.filename(path))
        Redirect(self._package, self._private_imports(tree, path)).visit(tree)
        return tree

    def _find_helper(self, name: str) -> tuple[ast.Module, str] | None:
        """The code and the package of the student's module that `import name` would run."""
        path, top = self._index.anywhere.get(self._plain(name)), name.partition(".")[0]
        if path is None or (
            top not in (self._package, *self._index.graded) and self._is_library(top)
        ):
            return None
        try:
            tree = self._parse(path, self.source(path) if path else "")
        except SyntaxError:
            tree = ast.parse("")
        return tree, self._spec(name, path).parent or ""

    def _private_imports(self, tree: ast.Module, path: str) -> set[str]:
        """The top-level names in this file's imports that a plain import would get wrong."""
        imported = set()
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module:
                imported.add(node.module.partition(".")[0])
        private = set()
        for name in imported & self._index.anywhere.keys():
            if name in self._index.graded:
                is_private = bool(self._prefix) or self._name_is_taken(name)
            elif self._is_library(name):
                is_private = self._helper_is_meant(name, tree, path)
            else:
                is_private = bool(self._prefix)
            if is_private:
                private.add(name)
        return private

    def _helper_is_meant(self, name: str, tree: ast.Module, importer: str) -> bool:
        """Tell a helper `statistics.py` from a stray `numpy.py`, by what the code asks of it."""
        path = self._index.nearby.get(name)
        if not path or path == importer or name in sys.builtin_module_names:
            return False
        try:
            helper = ast.parse(self.source(path))
        except (SyntaxError, ValueError):
            return False
        offered = (bound_names(helper) | self._index.members(name)) - {name}
        defined = {
            part.name for part in helper.body if isinstance(part, ast.FunctionDef | ast.ClassDef)
        }
        taken = names_taken(tree, name)
        if not taken:
            return bool(defined)
        return "*" in offered or 2 * len(taken & (offered | defined)) >= len(taken)

    def _name_is_taken(self, name: str) -> bool:
        """Whether a plain import of this name would not give the student's module."""
        if name in self._index.graded:  # the instructor chose the name, and checks import it
            return name in self._imported_before
        return name in self._index.nearby and self._is_library(name)

    def _is_library(self, name: str) -> bool:
        if name in sys.stdlib_module_names:
            return True
        found = PathFinder.find_spec(name, self._library_folders())
        return bool(found and found.origin and str(Path(found.origin).resolve()) not in self._paths)

    def _library_folders(self) -> list[str]:
        return [folder for folder in sys.path if str(Path(folder).resolve()) not in self._folders]

    def _plain(self, name: str) -> str:
        return name.removeprefix(f"{self._package}.")

    def _indexed_spec(self, name: str) -> ModuleSpec | None:
        path = self._index.anywhere.get(self._plain(name))
        return None if path is None else self._spec(name, path)

    def _spec(self, name: str, path: str) -> ModuleSpec:
        spec = ModuleSpec(name, self, loader_state=path)  # type: ignore[arg-type]
        if path:
            spec.origin, spec.has_location = self.filename(path), True
        if Path(path).stem == "__init__":
            spec.submodule_search_locations = [str(Path(self.filename(path)).parent)]
        elif not path:
            places = (Path(folder, *self._plain(name).split(".")) for folder in self._folders)
            spec.submodule_search_locations = [str(place) for place in places if place.is_dir()]
        return spec

    @contextmanager
    def _no_waiting_for_input(self) -> Iterator[None]:
        """Nobody is there to answer the student's `input()`, but a debugger's must still work."""
        ask = builtins.input

        def refuse(prompt: object = "") -> str:
            if sys._getframe(1).f_code.co_filename in self._paths:
                raise EOFError("there is nobody to answer input() while the file is imported")
            return ask(prompt)

        console = self._console
        if console == (ask, sys.stdin) and sys.stdin is sys.__stdin__:
            builtins.input = refuse
            self._console = (refuse, sys.stdin)
        try:
            yield
        finally:
            self._console = console
            if builtins.input is refuse:
                builtins.input = ask


class _Guard(NamedTuple):
    """The context in which one top-level statement runs."""

    loader: Loader
    module: ModuleType
    skipping: bool
    line: int
    names: tuple[str, ...]

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> bool:
        if error is not None:
            if not self.skipping or not may_be_skipped(error):
                return False
            assert self.module.__spec__ and self.module.__spec__.origin
            location = self.loader.locate(self.module.__spec__.origin, self.line)
            assert location
            skipped = self.loader.skipped  # a notebook's statement may be run more than once
            skipped[:] = [s for s in skipped if (s.location, s.names) != (location, self.names)]
            skipped.append(Skipped(location, error, self.names))
        self.loader.after_statement(self.module)
        return True


def may_be_skipped(error: BaseException) -> bool:
    stops_everything = isinstance(error, MemoryError | bdb.BdbQuit)
    return isinstance(error, Exception | SystemExit) and not stops_everything
