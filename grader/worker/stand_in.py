"""Follow-through: the reference's function or class takes the place of one that has failed.

The reference stays on the trusted side. This gives it the student's calls in its own terms, and
gives its answers the layout that the student's other code expects.
"""

import contextlib
import copy
import inspect
import sys
from collections.abc import Callable
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from grader.worker.loading import Loader


class StandIn(NamedTuple):
    module: str
    owner: str | None  # the class, for a method
    name: str
    # Of a function's results: "own" (learnt by calling the student's version once for each kind
    # of input), "input" (that of its first argument) or "plain" (that of the reference).
    # With None, `right` is a class or a value, and is used as it is.
    layout: str | None
    right: Any  # for a function: right(instance, arguments by their position or name)


class StandIns:
    """Puts each stand-in in place as its module runs, before other code can take the original."""

    def __init__(self, stand_ins: list[StandIn], loader: "Loader") -> None:
        self.stand_ins = stand_ins
        self.in_place: list[tuple[StandIn, Any]] = []
        self.made_up: list[str] = []
        loader.after_statement = self._install
        for name in dict.fromkeys(stand_in.module for stand_in in stand_ins):
            try:
                loader.load(name)
            except (SyntaxError, ImportError):  # other files can still build on the stand-ins
                sys.modules[name] = ModuleType(name)
                self.made_up.append(name)
                self._install(sys.modules[name])

    def remove(self) -> None:
        for name in self.made_up:
            sys.modules.pop(name, None)

    def _install(self, module: ModuleType) -> None:
        for stand_in in self.stand_ins:
            if not f".{module.__name__}".endswith(f".{stand_in.module}"):
                continue
            owner = vars(module).get(stand_in.owner) if stand_in.owner else module
            if not isinstance(owner, type | ModuleType):
                continue
            if any(owner is other.right for other in self.stand_ins):
                continue  # the reference's class has the right method, and must not be changed
            own = inspect.getattr_static(owner, stand_in.name, None)
            if not any(own is new and each is stand_in for each, new in self.in_place):
                new = _adapted(stand_in, own) if stand_in.layout else stand_in.right
                self.in_place.append((stand_in, new))
                setattr(owner, stand_in.name, new)


def _adapted(stand_in: StandIn, member: Any) -> Any:
    kind = type(member) if isinstance(member, staticmethod | classmethod | property) else None
    own = member.fget if kind is property else member.__func__ if kind else member
    takes_self = bool(stand_in.owner) and kind is not staticmethod
    samples: dict[Any, Any] = {}

    def replacement(*args: Any, **kwargs: Any) -> Any:
        inputs = _by_position(own, args, kwargs, first=takes_self)
        plain = {key: np.asarray(x) if isinstance(x, np.matrix) else x for key, x in inputs.items()}
        answer = stand_in.right(args[0] if takes_self else None, plain)
        situation = (_outline(answer), *map(_outline, inputs.values()))
        if stand_in.layout == "own" and situation not in samples:
            samples[situation] = None
            if _holds_numbers(answer):
                with contextlib.suppress(Exception):
                    samples[situation] = own(*copy.deepcopy(args), **copy.deepcopy(kwargs))
        first_input = inputs.get(0) if stand_in.layout != "plain" else None
        return _laid_out(answer, samples.get(situation), first_input)

    return kind(replacement) if kind else replacement


def _by_position(
    own: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], first: int
) -> dict[int | str, Any]:
    """The student's parameters may have other names than the reference's."""
    inputs: dict[int | str, Any] = dict(enumerate(args[first:]))
    names = list(inspect.signature(own).parameters)[first:] if kwargs and callable(own) else []
    for name, value in kwargs.items():
        inputs[f"{names.index(name)} {name}" if name in names else f"- {name}"] = value
    return inputs


def _outline(value: Any) -> tuple[Any, ...]:
    return type(value), value.shape if isinstance(value, np.ndarray) else None


def _holds_numbers(answer: Any) -> bool:
    if type(answer) is tuple:
        return any(map(_holds_numbers, answer))
    return isinstance(answer, np.ndarray | np.number | float)


def _laid_out(answer: Any, own_result: Any, first_input: Any) -> Any:
    """The answer in the container that the student's own result has, even if its size is wrong."""
    if type(answer) is tuple:
        fits = isinstance(own_result, tuple | list) and len(own_result) == len(answer)
        models = own_result if fits else [None] * len(answer)
        return tuple(_laid_out(*pair, None) for pair in zip(answer, models, strict=True))
    if not _holds_numbers(answer):
        return answer
    answer = np.asarray(answer)
    if isinstance(own_result, list) and own_result and answer.ndim:
        with contextlib.suppress(ValueError):  # a ragged list shows no layout
            answer = _shaped_like(answer, np.array(own_result), None)
        return answer.tolist() if isinstance(own_result[0], list) else list(answer)
    shaped = _shaped_like(answer, own_result, first_input)
    if isinstance(own_result, np.matrix):
        return np.asmatrix(shaped)
    return shaped if shaped.ndim else shaped[()]


def _shaped_like(answer: np.ndarray, own_result: Any, first_input: Any) -> np.ndarray:
    """A vector is made 1-D, a column or a matrix, like the student's result or else its input."""
    for model in (own_result, first_input):
        if isinstance(model, np.ndarray) and model.size == answer.size:
            both_vectors = answer.ndim < 2 and model.size == max(model.shape, default=1)
            flat_column = model is own_result and (*model.shape, 1) == answer.shape
            if both_vectors or flat_column or model.shape == answer.shape:
                shaped = answer if model.shape == answer.shape else answer.reshape(model.shape)
                return np.asmatrix(shaped) if isinstance(model, np.matrix) else shaped
    return answer
