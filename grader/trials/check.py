"""One check on one task: what its decorators declare, and how to run it once."""

import inspect
import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from grader.assignment.settings import VISIBILITIES, Settings, Visibility
from grader.checks import trial as trials
from grader.checks.trial import Example, Trial
from grader.errors import Failure, UsageError, suggest
from grader.sandbox.proxy import Remote, student_module
from grader.sandbox.session import Session

DATA = "some plain data"


class Check:
    def __init__(
        self, function: Callable[..., None], settings: Settings, parameters: dict[str, Any]
    ) -> None:
        notes = vars(function)
        self.function, self.name = function, function.__name__
        self.task: str = parameters["task"]
        self.file = settings.tasks[self.task].file
        self.description = inspect.getdoc(function) or self.name
        self.weight: float = notes.get("__weight__", 0)
        self.number: str | None = notes.get("__number__")
        self.tags = [self.task, *(tag for tag in notes["__tags__"] if tag not in settings.tasks)]
        self.visibility = visibility_of(function, settings)
        self.is_values, self.is_speed = "values" in self.tags, "speed" in self.tags
        self.after_values: bool = self.is_speed or notes.get("after_values", False)
        self.examples: int = notes.get("examples", 1)
        inputs = notes.get("inputs")
        self.inputs: Any = inputs[self.task] if isinstance(inputs, Mapping) else inputs
        if self.inputs and "<" in getattr(self.inputs, "__qualname__", "<"):
            raise UsageError(f"{self.name}: give @given a function defined at the top of a file.")
        self.alternatives: dict[str, Any] = notes.get("alternatives", {})
        self.parameters = {k: v for k, v in parameters.items() if k in notes["parameter_names"]}
        self.title = self.description.splitlines()[0].rstrip(".")
        if others := [str(value) for name, value in parameters.items() if name != "task"]:
            self.title += f" ({', '.join(others)})"

    def forms(self, fixed: dict[str, Any]) -> list[dict[str, Any]]:
        """Each combination of the accepted alternatives that agrees with `fixed`."""
        options = [[fixed[k]] if k in fixed else v for k, v in self.alternatives.items()]
        return [dict(zip(self.alternatives, c, strict=True)) for c in itertools.product(*options)]

    def run(self, session: Session, form: dict[str, Any], example: Example) -> Trial:
        trial = Trial(session, example, form)
        token = trials.current.set(trial)
        try:
            student = student_module(session, self.file, trial.steps)
            with np.errstate(all="ignore"):
                self.function(student, **self.parameters, **form, **example)
        except Failure as failure:
            trial.failure, failure.__context__ = failure.with_traceback(None), None
        except AssertionError as error:
            trial.failure = Failure("assertion", str(error) or "The result is not as required.")
        except (TypeError, AttributeError) as error:
            if not _misses_an_object(error, trial):
                raise
            message = f"The check needs a function or class of the template here, but {error}."
            trial.failure = Failure("undefined", message)
        finally:
            trials.current.reset(token)
            for step in trial.steps:  # trials are kept, and huge results must not be
                step.result = step.result if isinstance(step.result, Remote | None) else DATA
        return trial


@dataclass
class Outcome:
    check: Check
    status: str = "pending"  # then "passed", "failed", "unwritten", or "error" for a fault of ours
    output: str = ""
    mistake: str | None = None
    repeats: bool = False  # the output only points to an earlier explanation
    traceback: str | None = None

    @property
    def points(self) -> float:
        return self.check.weight if self.status == "passed" else 0


def visibility_of(function: Callable[..., None], settings: Settings) -> Visibility:
    declared = getattr(function, "__visibility__", "visible")
    if declared not in VISIBILITIES:
        raise UsageError(f"{function.__name__}: {suggest(declared, list(VISIBILITIES))}")
    return settings.visibility.get(function.__name__, declared)


def verify(checks: list[Check], settings: Settings) -> None:
    """Catch the slips that would silently change an assignment's points or show a hidden check."""
    for name, task in settings.tasks.items():
        total = sum(check.weight for check in checks if check.task == name)
        if task.points and not math.isclose(total, task.points):
            raise UsageError(
                f"The checks weigh {total:g}, but 'tasks.{name}.points' is {task.points:g}."
            )
    names = [check.name for check in checks]
    for name in settings.visibility:
        if name not in names:
            raise UsageError(f"'visibility.{name}' names no check. {suggest(name, names)}")


def _misses_an_object(error: Exception, trial: Trial) -> bool:
    """Whether the student's code gave plain data where the check needs something to call."""
    if isinstance(error, AttributeError):
        return error.name is not None and any(step.result is error.obj for step in trial.steps)
    return str(error).endswith("object is not callable")
