"""Student code may change its arguments. These keep that from changing what is expected."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from grader.checks.trial import running

UNCHANGEABLE = (int, float, str, bool, type(None))


def fresh(value: Any) -> Any:
    """A deep copy."""
    if type(value) is np.ndarray and value.dtype.kind != "O":
        return value.copy("K")
    return value if type(value) in UNCHANGEABLE else copy.deepcopy(value)


def as_drawn(value: Any) -> Any:
    """The generated input that this is, or is a view of, as it was before any change."""
    trial = running.trial
    if not trial or type(value) in UNCHANGEABLE:
        return value
    for name, given in trial.given.items():
        if value is given:
            return trial.example[name]
    for name, given in trial.given.items() if isinstance(value, np.ndarray) else ():
        if isinstance(given, np.ndarray) and np.may_share_memory(value, given):
            return _view_as_drawn(value, given, trial.example[name])
    if type(value) in (list, tuple) and trial.given:
        return type(value)(map(as_drawn, value))
    return value


def _view_as_drawn(view: np.ndarray, given: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    if given.shape != drawn.shape or not given.flags.writeable:
        return view
    changed, given[...] = given.copy(), drawn
    before, given[...] = view.copy(), changed
    return before


def on_copies(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, called on copies of its arguments. Changing one costs only a remark."""

    def call(*args: Any, **kwargs: Any) -> Any:
        given = [*args, *kwargs.values()]
        copies = [*map(fresh, given)]
        named = dict(zip(kwargs, copies[len(args) :], strict=True)) if kwargs else kwargs
        result = function(*copies[: len(args)], **named)
        if running.trial and any(map(has_changed, given, copies)):
            labels: list[int | str] = [*range(1, len(args) + 1), *kwargs]
            for label, before, after in zip(labels, given, copies, strict=True):
                if has_changed(before, after):
                    running.trial.remarks.append(changed_in_place(_name_of(before, label)))
        return result

    return call


def has_changed(before: Any, after: Any) -> bool:
    if isinstance(before, np.ndarray):
        return bool(before.shape != after.shape or before.tobytes() != after.tobytes())
    return type(before) in (list, dict, set) and repr(before) != repr(after)


def changed_in_place(what: str) -> str:
    return f"Your code changes {what} in place, and so its caller's data. Work on a copy."


def _name_of(argument: Any, label: int | str) -> str:
    if isinstance(label, str):
        return f"its argument {label}"
    given = running.trial.given if running.trial else {}
    names = (
        name
        for name, value in given.items()
        if value is argument or (type(value) is np.ndarray and np.may_share_memory(value, argument))
    )
    return " ".join([f"its argument {label}", *(f"({name})" for name in list(names)[:1])])
