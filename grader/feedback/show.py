"""What a check did, as lines that a student can paste into Python."""

import textwrap
from typing import Any

import numpy as np

from grader.checks.trial import Trial
from grader.sandbox.proxy import Remote, Step

MAX_PASTED_NUMBERS = 200
MAX_STEPS = 6


def reproduction(trial: Trial) -> str:
    """Lines that repeat what the check did."""
    steps = trial.steps if len(trial.steps) <= MAX_STEPS else _needed_for_last(trial.steps)
    modules: set[str] = set()
    variables: dict[str, str] = {}
    objects: dict[int, str] = {}

    def expression(value: Any) -> str:
        if isinstance(value, Remote):
            if value.owner_:
                return f"{expression(value.owner_)}.{value.name_}"
            modules.update([value.name_] if value.name_ else [])
            return value.name_ or objects.get(id(value), "model")
        if not isinstance(value, np.ndarray):
            return repr(value.item() if isinstance(value, np.generic) else value)
        same = [
            name
            for name, given in trial.example.items()
            if isinstance(given, np.ndarray) and np.array_equal(given.ravel(), np.ravel(value))
        ]
        for name in sorted(same, key=lambda name: trial.example[name] is not value):
            text = _literal(value, len(name) + 3)
            if variables.setdefault(name, text) == text:
                return name
        return " ".join(_literal(value, 0).split())

    lines = []
    for step in steps:
        target = expression(step.target)
        arguments = [*map(expression, step.args)]
        arguments += [f"{name}={expression(value)}" for name, value in step.kwargs.items()]
        call = f"{target}({', '.join(arguments)})"
        if step.assigns:
            lines.append(f"{target}.{step.assigns} = {arguments[0]}")
        elif isinstance(step.result, Remote) and step.target.name_[:1].isupper():
            name = objects[id(step.result)] = f"model{len(objects) + 1 if objects else ''}"
            lines.append(f"{name} = {call}")
        else:
            shows = step is steps[-1] or not isinstance(step.result, Remote | None)
            lines.append(f"print({call})" if shows else call)
    header = ["import numpy as np", *(f"import {module}" for module in sorted(modules))]
    header += [f"{name} = {text}" for name, text in variables.items()]
    return textwrap.indent("\n".join(header + lines), "    ") if lines else ""


def _needed_for_last(steps: list[Step]) -> list[Step]:
    """The last call, with the steps that made and changed the object that it is called on."""
    subject = steps[-1].target.owner_
    return [
        step
        for step in steps
        if step is steps[-1]
        or step.assigns
        or step.result is subject is not None
        or (subject and not subject.name_ and step.target.owner_ is subject)
    ]


def _literal(array: np.ndarray, indent: int) -> str:
    if array.size > MAX_PASTED_NUMBERS:
        return f"np.random.uniform({array.min():.2g}, {array.max():.2g}, {array.shape})"
    maker = "np.matrix(" if isinstance(array, np.matrix) else "np.array("
    numbers = np.asarray(array)
    text = np.array2string(
        numbers,
        separator=", ",
        prefix=" " * (indent + len(maker)),
        max_line_width=96,
        formatter={"float_kind": lambda value: repr(round(float(value), 12) + 0)},
    )
    if numbers.ndim == 2 and numbers.shape[1] == 1:  # a column need not take a line for each row
        text = " ".join(text.split())
    return f"{maker}{text})"
