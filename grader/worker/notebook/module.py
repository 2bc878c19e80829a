"""A notebook as a module whose names get their values when they are first read."""

import ast
import builtins
import importlib
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from grader.worker.notebook.flow import FindHelper, effects_of
from grader.worker.notebook.running import Run
from grader.worker.notebook.star_import import names_to_import
from grader.worker.notebook.statements import Statement, statements
from grader.worker.rewriting import bound_names

IMPORTED = "__imported__"  # a notebook's list of the names that its import statements bind


class Notebook:
    """All that can be known of a notebook without running it."""

    def __init__(self, tree: ast.Module, filename: str, find_helper: FindHelper) -> None:
        self.statements = statements(tree, filename)
        nodes = [statement.node for statement in self.statements]
        imports = (part for node in nodes for part in ast.walk(node) if isinstance(part, ast.alias))
        self.imported = sorted({name for alias in imports for name in bound_names(alias)} - {"*"})
        self.effects = effects_of(nodes, find_helper)

    def start(
        self,
        module: ModuleType,
        execute: Callable[[CodeType], None],
        add_stand_ins: Callable[[ModuleType], None],
        at_once: bool,
    ) -> None:
        namespace = vars(module)
        namespace["__builtins__"] = vars(builtins)
        if at_once or not self.statements:
            namespace.update(FROM_IPYTHON)
            for statement in self.statements:
                execute(statement.code)
            add_stand_ins(module)
            return

        def execute_quietly(statement: Statement) -> None:
            with redirect_stdout(StringIO()):  # the check may be listening for a function's prints
                execute(statement.code)

        def look_up(name: str) -> Any:
            if name == "__all__" and name not in run.names():
                wanted = names_to_import(dir(module), sys._getframe(1))
                return [each for each in wanted if each[0] != "_" and hasattr(module, each)]
            if not run.is_running:
                run.provide(name)
            if name not in namespace:
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            return namespace[name]

        namespace.update(__getattr__=look_up, __dir__=lambda: {*namespace, *run.names()})
        namespace[IMPORTED] = self.imported
        own_names = set(namespace)
        add_stand_ins(module)  # these must not hide the student's versions, which they replace
        stand_ins = {name: namespace.pop(name) for name in namespace.keys() - own_names}
        fallbacks = FROM_IPYTHON | stand_ins
        run: Run = Run(self.statements, self.effects, namespace, fallbacks, execute_quietly)


class _Shell:
    """What `get_ipython()` gives. No magic or shell command is carried out."""

    def __getattr__(self, name: str) -> Callable[..., None]:
        return _do_nothing

    def write_file(self, name: str, text: str) -> None:
        """For `%%writefile`, by which a notebook may make its own helper module."""
        if not Path(name).exists():
            Path(name).write_text(text, encoding="utf-8")
            importlib.invalidate_caches()


def _do_nothing(*args: Any, **kwargs: Any) -> None:
    pass


FROM_IPYTHON: dict[str, Any] = {"get_ipython": _Shell, "display": _do_nothing}
