"""The decorators of checks. Like gradescope-utils' own, they leave notes on the function."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from grader.checks.trial import running

Function = Callable[..., Any]
Decorator = Callable[[Function], Function]


class Mistake(NamedTuple):
    task: str
    label: str
    hint: str
    unset: str | None


def given(inputs: Function | Mapping[str, Function], examples: int = 25) -> Decorator:
    """Run the check on `examples` dicts from `inputs(draw)`, or from `inputs[task](draw)`."""

    def decorate(check: Function) -> Function:
        named = _named_after(check, inputs) if callable(inputs) else inputs
        return _for_each_case(inputs=named, examples=examples)(check)

    return decorate


def accept(**alternatives: Sequence[Any]) -> Decorator:
    """Pass if one combination of these values works on every input.

    The combination that passes the task's values check is then used in its other checks.
    """
    return _for_each_case(alternatives=alternatives)


def after_values(check: Function) -> Function:
    """Give this check's points only if the task's values are right."""
    vars(check)["after_values"] = True
    return check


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


def _named_after(check: Function, inputs: Function) -> Function:
    """Inputs are stored under their function's name, which a lambda has to borrow."""
    if "<" not in getattr(inputs, "__qualname__", "<"):
        return inputs
    named = functools.partial(inputs)
    vars(named).update(__module__=check.__module__, __qualname__=f"inputs of {check.__qualname__}")
    return named


def _for_each_case(**notes: Any) -> Decorator:
    """pytest calls the check once, with its fixtures, and it then runs on each form and example."""

    def decorate(check: Function) -> Function:
        @functools.wraps(check)
        def for_each_case(*args: Any, **fixtures: Any) -> None:
            if not running.each_case:
                raise RuntimeError("Run this check with the grader, or in a kit.")
            running.each_case(functools.partial(check, *args), fixtures)

        decorated = check if vars(check).get("has_cases") else for_each_case
        vars(decorated).update(notes, has_cases=True)
        return decorated

    return decorate
