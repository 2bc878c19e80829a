"""Imports the suite's modules from the course folder, so that they believe they lie on the desk."""

import ast
import inspect
import os
import sys
import unittest
from collections.abc import Generator, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path, PurePosixPath
from types import CodeType, ModuleType
from typing import Any

import pytest

from grader.boundary.proxy import is_proxy
from grader.marking.desk import GRADESCOPE_ROOT, Desk
from grader.marking.doctests import DoctestFile
from grader.sandbox.imports import RemoteModule

FIXTURES = {"student", "reference", "handed_in", "tmp_path", "capsys", "monkeypatch"}


class SuiteModules:
    """A pytest plugin and an import hook. Only the layout's modules are collected."""

    def __init__(self, desk: Desk, anchor: Path) -> None:
        """The doctests are collected with the `anchor`, which is any file beside the checks."""
        self.desk, self.layout, self.anchor = desk, desk.layout, anchor
        self.extra_globals: dict[str, Any] = {}  # for each of the suite's modules
        paths = [PurePosixPath(file) for file in self.layout.files if file.endswith(".py")]
        self._names = {part for path in paths for part in path.with_suffix("").parts}

    def install(self, config: pytest.Config) -> None:
        """This has to follow pytest's own import hook, in order to stand before it."""
        self.config = config
        sys.meta_path.insert(0, self)
        os.environ["PY_IGNORE_IMPORTMISMATCH"] = "1"  # a conftest.py has the desk's __file__ too
        sys.path[:0] = [str(self.desk.checks / folder) for folder in self.layout.import_from]
        sys.path.append(str(self.desk.source))  # as it is for run_tests.py
        config.add_cleanup(lambda: sys.meta_path.remove(self))

    def pytest_collect_directory(self, path: Path, parent: pytest.Collector) -> pytest.Dir | None:
        """As a package, pytest would import tests/NAME as NAME, which may be the student's."""
        is_ours = path.is_relative_to(self.desk.checks)
        return pytest.Dir.from_parent(parent, path=path) if is_ours else None

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_file(
        self, file_path: Path, parent: pytest.Collector
    ) -> Generator[None, Any, list[Any]]:
        found: list[Any] = yield
        if file_path == self.anchor:
            doctests = DoctestFile.from_parent(parent, path=file_path)
            doctests.tests = self.layout.doctests
            return [doctests]
        if not file_path.is_relative_to(self.desk.checks):
            return found
        name = self.layout.modules.get(file_path.relative_to(self.desk.checks).as_posix())
        if not name:
            return []
        module = _NamedModule.from_parent(parent, path=file_path)
        module.import_name = name
        return [module]

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: pytest.Collector, obj: Any) -> list[Any] | None:
        """Beside test cases, a function `test_model` or a class `TestMixin` is only a helper."""
        if is_proxy(obj) or type(obj) is RemoteModule:
            return []
        cases = collector.test_cases if type(collector) is _NamedModule else []
        if not cases or _is_test_case(obj):
            return None
        parameters = set(inspect.signature(obj).parameters) if inspect.isfunction(obj) else set()
        if hasattr(obj, "__weight__") and "self" not in parameters:
            return None
        is_mixin = any(obj is base for case in cases for base in case.__mro__)
        takes_data = "pytest" not in self.layout.imports and not parameters <= FIXTURES
        return [] if self.layout.has_runner or is_mixin or takes_data else None

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        if self.layout.visibility != "visible" and isinstance(item, pytest.Function):
            vars(item.function).setdefault("__visibility__", self.layout.visibility)

    @pytest.fixture
    def handed_in(self) -> Path:
        """The folder with the files that the student handed in."""
        return self.desk.submission

    def find_spec(
        self, name: str, search: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name == "tests" and name not in self._names and name in self._imported():
            spec = ModuleSpec(name, None, is_package=True)  # only its inside was copied
            spec.submodule_search_locations = [str(self.desk.checks)]
            return spec
        if name.rpartition(".")[2] not in self._names:
            return None
        others = (finder for finder in sys.meta_path if finder is not self)
        found = next(filter(None, (f.find_spec(name, search, target) for f in others)), None)
        return found and self.placed(found)

    def placed(self, spec: ModuleSpec) -> ModuleSpec:
        if spec.origin and Path(spec.origin).is_relative_to(self.desk.checks):
            spec.loader = _DeskLoader(spec, self.desk, self.extra_globals)
        return spec

    def _imported(self) -> set[str]:
        return {
            *self.layout.imports,
            *(name.split(".")[0] for name in self.layout.modules.values()),
        }


def _is_test_case(value: Any) -> bool:
    return issubclass(type(value), type) and issubclass(value, unittest.TestCase)


class _NamedModule(pytest.Module):
    import_name: str

    def collect(self) -> Any:
        self.obj = import_module(self.import_name)
        self.test_cases = list(filter(_is_test_case, vars(self.obj).values()))
        return super().collect()


class _DeskLoader(SourceFileLoader):
    def __init__(self, spec: ModuleSpec, desk: Desk, extra_globals: dict[str, Any]) -> None:
        assert spec.origin and spec.loader
        super().__init__(spec.name, spec.origin)
        self._usual, self._desk, self._extra_globals = spec.loader, desk, extra_globals

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(self._extra_globals)
        module.__file__ = os.fspath(self._desk.place_of(Path(self.path)))
        source = Path(self.path).read_bytes()
        if GRADESCOPE_ROOT.search(source.decode("latin-1")):
            exec(self._with_desk_paths(source), vars(module))
        else:  # with rewritten asserts and cached bytecode
            self._usual.exec_module(module)

    def _with_desk_paths(self, source: bytes) -> CodeType:
        tree = ast.parse(source, self.path)
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        for node in ast.walk(tree):
            is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
            if is_text and node not in docstrings:  # which are the names of checks
                node.value = self._desk.with_desk_paths(node.value)  # type: ignore[attr-defined]
        return compile(tree, self.path, "exec", dont_inherit=True)
