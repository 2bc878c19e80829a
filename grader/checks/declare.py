"""Decorators that, like gradescope-utils' own, only leave a note on the function."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

Function = Callable[..., Any]
Decorator = Callable[[Function], Function]


class Mistake(NamedTuple):
    task: str
    label: str
    hint: str
    unset: str | None


def given(inputs: Function | Mapping[str, Function], examples: int = 25) -> Decorator:
    """Run the check on `examples` dicts from `inputs(draw)`, or from `inputs[task](draw)`."""
    return _noting(inputs=inputs, examples=examples)


def accept(**alternatives: Sequence[Any]) -> Decorator:
    """Pass if one combination of these values works on every input.

    The combination that passes the task's values check is then used in its other checks.
    """
    return _noting(alternatives=alternatives)


def after_values(check: Function) -> Function:
    """Give this check's points only if the task's values are right."""
    return _noting(after_values=True)(check)


def mistake(task: str, label: str, hint: str, unset: str | None = None) -> Decorator:
    """Declare a known mistake, as a function of the inputs of the task's values check.

    It returns the wrong answer, or yields each version of it; a tuple is a wrong shape. With
    `unset`, the mistake is instead to crash on reading that attribute of self before it is set.
    """

    def note(formula: Function) -> Function:
        vars(formula).setdefault("mistakes", []).append(Mistake(task, label, hint, unset))
        return formula

    return note


def flat(values: np.ndarray) -> np.ndarray:
    return values.ravel()


def column(values: np.ndarray) -> np.ndarray:
    return values.reshape(-1, 1)


def column_matrix(values: np.ndarray) -> np.ndarray:
    return np.asmatrix(column(values))


def _noting(**notes: Any) -> Decorator:
    def note(function: Function) -> Function:
        vars(function).update(notes)
        return function

    return note
