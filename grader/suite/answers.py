"""Follow-through's trusted half: the reference answers for a prerequisite that failed."""

import functools
import runpy
from collections.abc import Callable
from typing import Any

import numpy as np

from grader.assignment.folders import Assignment

# The arguments come from student code, so they must not make the reference fill our memory.
MAX_NUMBERS = 5_000
MAX_SCALAR = 200


def reference_answers(assignment: Assignment) -> dict[str, Callable[[list[Any]], Any]]:
    tasks = assignment.settings.tasks

    @functools.cache
    def load(name: str) -> Any:
        module = runpy.run_path(str(assignment.reference / tasks[name].file))
        owner = tasks[name].method_of
        return getattr(module[owner](), name) if owner else module[name]

    def answer(name: str, inputs: list[Any]) -> Any:
        function = load(name)
        try:
            with np.errstate(all="ignore"):
                return function(*map(_bounded, inputs))
        except Exception:  # the student's call makes no sense; the worker says so
            return None

    return {
        name: functools.partial(answer, name)
        for task in tasks.values()
        for name in task.needs
        if not name[0].isupper()  # a class has state, and cannot be answered call by call
    }


def _bounded(value: Any) -> Any:
    array = np.array(value, dtype=float)
    could_be_a_size = array.size == 1 and abs(array.item()) > MAX_SCALAR
    if could_be_a_size or array.ndim > 2 or max(array.size, *array.shape, 0) > MAX_NUMBERS:
        raise ValueError("too large")
    return value if isinstance(value, int | float) else array
