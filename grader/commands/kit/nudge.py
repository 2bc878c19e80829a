"""Makes the reference give slightly other results, as any student's code would."""

import ast
import functools
import numbers
import random
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from grader.assignment.folders import Assignment
from grader.assignment.source import statements_of
from grader.boundary.ambient import Randomness
from grader.commands.audit.answers import Cells, as_files, reference_cells
from grader.sandbox.imports import modules_in

# The first keeps a right answer right, so that a check goes on to its end. Answers that are whole
# numbers or text change only with the second.
SIZES = (1e-10, 1.0)
THIS_MODULE = f"__import__('importlib').import_module({__name__!r})"


def nudged_reference(assignment: Assignment, size: float) -> dict[str, bytes]:
    cells: Cells = {}
    decorator = ast.parse(f"{THIS_MODULE}.nudging({size})", mode="eval").body
    for cell, text in reference_cells(assignment).items():
        tree = ast.Module(statements_of(text), type_ignores=[])
        classes = [node for node in tree.body if isinstance(node, ast.ClassDef)]
        for node in [*tree.body, *(member for each in classes for member in each.body)]:
            if isinstance(node, ast.FunctionDef):
                node.decorator_list.append(decorator)
        cells[cell] = ast.unparse(tree)
    for task in assignment.settings.tasks.values():
        last = [cell for cell in cells if cell.file == task.file][-1]
        if (None, task.name) in assignment.code[task.file].definitions():  # it may be a variable
            cells[last] += f"\n{task.name} = {THIS_MODULE}.nudged({task.name}, {size})"
    return as_files(assignment, cells)


class Calls:
    depth = 0
    borrowed = 0


def nudging(size: float) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Only what reaches a check is changed, so the reference's own loops end as they did."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            if Calls.depth:
                return function(*args, **kwargs)
            before, Calls.depth = Randomness(), 1
            try:
                result = function(*args, **kwargs)
            finally:
                Calls.depth = 0
            if before.has_moved():  # other code draws more numbers, or fewer
                np.random.random(), random.random()
            if "." in function.__qualname__ and args and size < 1:
                _nudge_arrays_of(args[0], size)
            return nudged(result, size)

        return call

    return decorate


def _nudge_arrays_of(instance: object, size: float) -> None:
    state = getattr(instance, "__dict__", None)
    if type(state) is dict:  # that of a class is read-only
        state.update({k: nudged(v, size) for k, v in state.items() if type(v) is np.ndarray})


def nudged(value: Any, size: float) -> Any:
    if type(value) in (list, tuple):
        return type(value)(nudged(item, size) for item in value)
    if type(value) is dict:
        return {key: nudged(item, size) for key, item in value.items()}
    if isinstance(value, str):
        return value + "?" * int(size)
    if hasattr(value, "select_dtypes"):  # a DataFrame
        return value.apply(nudged, size=size)
    kind = str(getattr(value, "dtype", type(value).__name__))
    if "float" in kind:
        return value * (1 + size) + size
    if "int" in kind and (isinstance(value, numbers.Integral) or hasattr(value, "dtype")):
        return value + int(size)
    return value


def borrowing(path: str, name: str, instead_of: str) -> str:
    """A statement that puts a function or class of the suite in place of the reference's."""
    return f"\n{instead_of} = {THIS_MODULE}.borrowed({path!r}, {name!r})\n"


def borrowed(path: str, name: str) -> Callable[..., Any]:
    """The suite's module may not be imported yet, so it is looked up at the first call."""

    @functools.cache
    def lender() -> ModuleType:
        modules = modules_in(Path(path).parent).values()
        return next(each for each in modules if each.__spec__ and each.__spec__.origin == path)

    def call(*args: Any, **kwargs: Any) -> Any:
        Calls.borrowed += 1
        return getattr(lender(), name)(*args, **kwargs)

    return call
