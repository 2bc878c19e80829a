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
from grader.worker.notebook.heap import CannotFollow
from grader.worker.notebook.running import Run
from grader.worker.notebook.statements import Statement, statements


class Notebook:
    """All that can be known of a notebook without running it."""

    def __init__(self, tree: ast.Module, filename: str, find_helper: FindHelper) -> None:
        self.statements = statements(tree, filename)
        nodes = [statement.node for statement in self.statements]
        try:
            self.effects = effects_of(nodes, find_helper)
        except CannotFollow:
            self.effects = []

    def start(self, module: ModuleType, execute: Callable[[CodeType], None], at_once: bool) -> None:
        namespace = vars(module)
        namespace.update(__builtins__=vars(builtins), get_ipython=_Shell, display=_do_nothing)
        if at_once or not self.effects:
            for statement in self.statements:
                execute(statement.code)
            return

        def execute_quietly(statement: Statement) -> None:
            with redirect_stdout(StringIO()):  # the check may be listening for a function's prints
                execute(statement.code)

        def look_up(name: str) -> Any:
            if name == "__all__" and name not in run.names():
                return _names_for_star_import(module, run, sys._getframe(1).f_code)
            if not run.is_running:
                run.provide(name)
            if name not in namespace:
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            return namespace[name]

        namespace.update(__getattr__=look_up, __dir__=lambda: {*namespace, *run.names()})
        run: Run = Run(self.statements, self.effects, namespace, execute_quietly)


def _names_for_star_import(module: ModuleType, run: Run, importer: CodeType) -> list[str]:
    """Only those that the importing file mentions, since any other may cost a training loop."""
    mentioned: set[str] = set()
    codes = [importer]
    for code in codes:
        mentioned.update(code.co_names)
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    is_import = importer.co_name == "<module>"  # the only place for a star import
    names = sorted(mentioned if is_import else run.names())
    return [name for name in names if not name.startswith("_") and hasattr(module, name)]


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
