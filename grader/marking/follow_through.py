"""Follow-through's trusted half: the reference answers for a prerequisite that has failed."""

import contextlib
import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from grader.assignment.settings import Settings, Task
from grader.marking.reference import Solution
from grader.submission.choose import module_name
from grader.worker.stand_in import StandIn


class FollowThrough:
    def __init__(self, settings: Settings, solution: Solution) -> None:
        self.tasks, self.solution = settings.tasks, solution
        self.asked: set[str] = set()  # the stand-ins that student code has called
        self._right = functools.cache(self._make)

    def stand_in(self, name: str, layout: str) -> StandIn:
        task, right = self.tasks[name], self._right(name)
        is_function = inspect.isfunction(right)
        if not is_function:
            self.asked.add(name)  # we cannot see it being used
        place = module_name(task.file), task.method_of, task.name
        return StandIn(*place, layout if is_function else None, right)

    def _make(self, name: str) -> Any:
        task = self.tasks[name]
        member = getattr(self.solution(task.file), task.method_of or task.name)
        if not task.method_of and (isinstance(member, type) or not callable(member)):
            return member

        def right(instance: Any, inputs: dict[int | str, Any]) -> Any:
            self.asked.add(name)
            function = _method(member, task, instance) if task.method_of else member
            with np.errstate(all="ignore"):
                try:
                    return _call(function, inputs)
                except (TypeError, AttributeError):  # the student's version may take lists
                    return _call(function, {key: _as_array(inputs[key]) for key in inputs})

        return right


def _method(kind: type, task: Task, instance: Any) -> Callable[..., Any]:
    """The reference's method, on an object whose attributes are those of the student's."""
    borrower: Any = object.__new__(_borrowing(kind))
    vars(borrower)["__lender__"] = instance
    if isinstance(inspect.getattr_static(kind, task.name), property):
        return lambda: getattr(borrower, task.name)
    method: Callable[..., Any] = getattr(borrower, task.name)
    return method


@functools.cache
def _borrowing(kind: Any) -> type:
    class Borrowing(kind):  # type: ignore[misc]
        def __getattr__(self, name: str) -> Any:
            with contextlib.suppress(AttributeError):
                return getattr(self.__lender__, name)
            try:
                return getattr(kind(), name)  # the student has given it another name
            except TypeError:
                raise AttributeError(name) from None

        def __setattr__(self, name: str, value: Any) -> None:
            setattr(self.__lender__, name, value)

    return Borrowing


def _call(function: Callable[..., Any], inputs: dict[int | str, Any]) -> Any:
    """A keyword comes as "POSITION NAME", with its position in the student's version."""
    args = [value for key, value in inputs.items() if isinstance(key, int)]
    kwargs = {}
    for key, value in inputs.items():
        if isinstance(key, str):
            position, name = key.split()
            names = list(inspect.signature(function).parameters)
            is_renamed = name not in names and position.isdigit() and int(position) < len(names)
            kwargs[names[int(position)] if is_renamed else name] = value
    return function(*args, **kwargs)


def _as_array(value: Any) -> Any:
    return np.array(value, dtype=float) if isinstance(value, list | tuple) else value
