"""One check: what its decorators declare. The list of them is settled on the reference."""

import dataclasses
import inspect
import itertools
import math
import unittest
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pytest

from grader.assignment.settings import VISIBILITIES, Settings, Visibility
from grader.checks.trial import Form
from grader.errors import UsageError, suggest


@dataclass(eq=False)
class Check:
    id: str  # pytest's, with a position in place of any parameters
    name: str  # of the function
    title: str  # as students see it
    description: str
    place: str  # its file and line, for the instructor
    task: str | None
    file: str | None  # what the fixtures `student` and `reference` stand for
    weight: float | None
    number: str | None
    tags: list[str]
    visibility: Visibility
    after_values: bool = False
    examples: int = 1
    seconds: float | None = None  # its own limit for a call
    hide_errors: str | None = None
    leaderboard: tuple[str, str] | None = None  # the column, and its order
    is_unittest: bool = False
    is_doctest: bool = False
    is_generated: bool = False  # its inputs depend on the seed
    inputs_name: tuple[str, str] | None = None  # the module and name of @given's function
    # Learnt from the reference:
    handed_to: list[str] = field(default_factory=list)  # see Session.handed_to
    skip_reason: str | None = None  # nobody can pass it
    # Of this run alone. Without an item, the check's module could not be imported.
    item: pytest.Item | None = None
    inputs: Any = None
    alternatives: Mapping[str, Sequence[Any]] = field(default_factory=dict)

    @property
    def is_values(self) -> bool:
        return bool(self.task) and "values" in self.tags

    @property
    def is_speed(self) -> bool:
        return bool(self.task) and "speed" in self.tags

    @property
    def group(self) -> str:
        """A check that belongs to no task stands alone."""
        return self.task or self.id

    @property
    def points(self) -> float:
        return 0 if self.leaderboard or self.skip_reason else self.weight or 0

    def forms(self, fixed: Form) -> list[Form]:
        """Each combination of the accepted alternatives that agrees with `fixed`."""
        options = [[fixed[k]] if k in fixed else v for k, v in self.alternatives.items()]
        return [dict(zip(self.alternatives, c, strict=True)) for c in itertools.product(*options)]

    def record(self) -> dict[str, Any]:
        """Plain data from which `Check(**record)` makes it again."""
        lasting = (each.name for each in dataclasses.fields(self))
        return {name: getattr(self, name) for name in lasting if name not in OF_THIS_RUN}


OF_THIS_RUN = ("item", "inputs", "alternatives")


def tasks_of(function: Any, settings: Settings) -> list[str]:
    return [tag for tag in getattr(function, "__tags__", ()) if tag in settings.tasks]


def visibility_of(function: Any, name: str, settings: Settings) -> Visibility:
    declared: Any = getattr(function, "__visibility__", None) or "visible"
    if declared not in VISIBILITIES:
        raise UsageError(f"{name}: {suggest(declared, list(VISIBILITIES))}")
    return settings.visibility.get(name, declared)


def _visibility_of_case(item: pytest.Item) -> Visibility | None:
    """From `pytest.param(..., marks=pytest.mark.visibility("hidden"))`."""
    mark = item.get_closest_marker("visibility")
    if mark and mark.args[0] not in VISIBILITIES:
        raise UsageError(f"{item.name}: {suggest(mark.args[0], list(VISIBILITIES))}")
    return mark.args[0] if mark else None


def inputs_of(function: Any, task: str | None) -> Any:
    inputs = getattr(function, "inputs", None) if getattr(function, "has_cases", False) else None
    inputs = inputs[task] if isinstance(inputs, Mapping) else inputs
    if inputs and "<" in getattr(inputs, "__qualname__", "<"):
        raise UsageError(
            f"{function.__name__}: give @given a function defined at the top of a file."
        )
    return inputs


def describe(item: pytest.Item, parent: str, position: int, settings: Settings) -> Check:
    """`parent` is the id of its module or class. `position` counts the function's items."""
    function: Any = getattr(item, "function", item)
    name = getattr(item, "originalname", item.name)
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    tasks = tasks_of(function, settings)
    task = next(iter(tasks), None)
    if len(tasks) > 1:
        task = parameters.get("task", task)
    tags = [str(tag) for tag in getattr(function, "__tags__", ()) if tag not in tasks]
    instance = getattr(item, "instance", None)
    is_unittest = isinstance(instance, unittest.TestCase)
    if is_unittest and len(tasks) > 1:
        raise UsageError(f"{name}: a method of a TestCase can be tagged with only one task.")
    is_doctest = getattr(function, "is_doctest", False)
    description = inspect.getdoc(function) or name
    only_file = settings.files[0] if len(settings.files) == 1 else None
    column = getattr(function, "__leaderboard_column__", None)
    timeout = item.get_closest_marker("timeout")
    inputs = inputs_of(function, task)
    return Check(
        id=f"{parent}::{name}[{position}]",
        name=name,
        title=_title(item, description, task, instance if is_unittest else None),
        description=description,
        place=function.place if is_doctest else _place_of(function, item),
        task=task,
        file=settings.tasks[task].file if task else only_file,
        weight=_weight(function, name),
        number=getattr(function, "__number__", None),
        tags=[task, *tags] if task else tags,
        visibility=_visibility_of_case(item) or visibility_of(function, name, settings),
        after_values=bool(task) and ("speed" in tags or getattr(function, "after_values", False)),
        examples=getattr(function, "examples", 1) if inputs else 1,
        seconds=timeout and (*timeout.args, *timeout.kwargs.values())[0],
        hide_errors=_hidden_text(getattr(function, "__hide_errors__", None)),
        leaderboard=column and (column, function.__leaderboard_sort_order__),
        is_unittest=is_unittest,
        is_doctest=is_doctest,
        is_generated=bool(inputs) or getattr(function, "is_hypothesis_test", False),
        inputs_name=inputs and (inputs.__module__, inputs.__qualname__),
        item=item,
        inputs=inputs,
        alternatives=getattr(function, "alternatives", {}),
    )


def _title(item: pytest.Item, description: str, task: str | None, test: Any) -> str:
    if test:
        return str(test.shortDescription() or test)
    title = description.splitlines()[0].rstrip(".")
    if hasattr(item, "callspec"):
        given = (v for k, v in item.callspec.params.items() if k != "task" and v is not PLACEHOLDER)
        if shown := [str(v) if isinstance(v, str | int | float | None) else "" for v in given]:
            title += f" ({', '.join(shown) if all(shown) else item.callspec.id})"[:200]
    return f"{task}: {title}" if task else title


PLACEHOLDER = object()  # what pytest passes for a generated input, until the real one replaces it


def _place_of(function: Any, item: pytest.Item) -> str:
    code = getattr(inspect.unwrap(function), "__code__", None)
    line = code.co_firstlineno if code else (item.location[1] or 0) + 1
    return f"{item.path.name}, line {line}"


def _weight(function: Any, name: str) -> float | None:
    weight = getattr(function, "__weight__", None)
    if weight is not None and not (isinstance(weight, int | float) and math.isfinite(weight)):
        raise UsageError(f"{name}: its weight must be a number, not {weight!r}.")
    return weight


def _hidden_text(message: Any) -> str | None:
    return str(message) if message else None


def in_order(checks: list[Check], settings: Settings) -> list[Check]:
    """Hidden checks run last, so that no visible output can depend on them."""
    tasks = list(settings.tasks)
    files = list(dict.fromkeys(check.id.partition("::")[0] for check in checks))

    def key(check: Check) -> tuple[Any, ...]:
        file, _, rest = check.id.partition("::")
        return (
            VISIBILITIES.index(check.visibility),
            tasks.index(check.task) if check.task else len(tasks),
            not check.is_values,
            check.is_speed,
            files.index(file),
            rest.partition("::")[0] if check.is_unittest else "",  # unittest goes by class name
        )

    return sorted(checks, key=key)


def settle(checks: list[Check], settings: Settings) -> None:
    """Fill in the default weights, and catch the slips that would silently change the points."""
    scored = [check for check in checks if not check.leaderboard]
    if not scored:
        raise UsageError("There are no checks yet. They go in files named test_*.py.")
    has_weights = any(check.weight is not None for check in scored)
    for check in scored:
        if check.is_doctest and settings.doctest_points is not None:
            check.weight = settings.doctest_points
        elif not has_weights:
            check.weight = 1
    for name, task in settings.tasks.items():
        own = [check for check in scored if check.task == name]
        total = sum(check.weight or 0 for check in own)
        if not own:
            raise UsageError(f"No check has @tags('{name}'), so 'tasks.{name}' is never graded.")
        if task.points and not has_weights:
            for check in own:
                check.weight = task.points / len(own)
        elif task.points and not math.isclose(total, task.points):
            raise UsageError(
                f"The checks weigh {total:g}, but 'tasks.{name}.points' is {task.points:g}."
            )
    names = [check.name for check in checks]
    for name in settings.visibility:
        if name not in names:
            raise UsageError(f"'visibility.{name}' names no check. {suggest(name, names)}")
