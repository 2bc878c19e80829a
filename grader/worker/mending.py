"""Puts edits into the student's functions while they are loaded, and takes them out again.

Only a function's code is replaced. No top-level statement runs again, however slow it is.
"""

import ast
import gc
import warnings
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from grader.worker.edits import Source, first_line


class LoadedFile:
    """The functions that one of the student's files has defined."""

    def __init__(self, filename: str, text: str) -> None:
        self.filename, self.original = filename, Source(text)
        self._definitions = list(_outermost_functions(self.original.tree, "if True:"))
        self._functions = [
            (function, function.__code__)
            for function in gc.get_objects()
            if type(function) is FunctionType and function.__code__.co_filename == filename
        ]
        self.constants: dict[str, Any] = {}  # the globals that the edit gives another value
        self._text = text

    def become(self, text: str) -> None:
        """Behave as this text would. It differs from the original only within lines."""
        if text == self._text:
            return
        lines, original = text.split("\n"), self.original.lines
        changed = {n for n, line in enumerate(lines, start=1) if line != original[n - 1]}
        codes: dict[tuple[str, int], CodeType] = {}
        for opening, first, last in self._definitions:
            if own := {line for line in changed if first <= line <= last}:
                changed -= own
                above = [opening if lines[first - 1][0].isspace() else "", *[""] * first]
                module = self._compile("\n".join(above[: first - 1] + lines[first - 1 : last]))
                codes |= {(code.co_name, code.co_firstlineno): code for code in _nested(module)}
        self.constants = {}
        for line in changed:
            exec(self._compile(lines[line - 1]), {}, self.constants)
        self._text = text
        for function, code in self._functions:
            new = codes.get((code.co_name, code.co_firstlineno), code)
            function.__code__ = new if new.co_freevars == code.co_freevars else code

    def _compile(self, text: str) -> CodeType:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return compile(text, self.filename, "exec", dont_inherit=True)


def _outermost_functions(parent: ast.AST, opening: str) -> Iterator[tuple[str, int, int]]:
    """Each one's lines, and a line under which it compiles alone: `super()` needs its class."""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.FunctionDef):
            yield opening, first_line(node), node.end_lineno or node.lineno
        elif isinstance(node, ast.ClassDef):
            yield from _outermost_functions(node, f"class {node.name}:")
        elif isinstance(node, ast.stmt):
            yield from _outermost_functions(node, opening)


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)
