"""Follow-through: replaces a failed method by one that asks the trusted side for its answer."""

import contextlib
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np


def stand_in(own: Any, is_method: bool, layout: str, ask: Callable[[list[Any]], Any]) -> Any:
    """Return a replacement for `own` whose results have the layout that its callers expect.

    The layout is "own" (learnt by calling `own` once for each kind of input), "input" (that of
    the first argument) or "plain" (that of the reference).
    """
    static = isinstance(own, staticmethod)
    own = own.__func__ if static else own
    samples: dict[Any, Any] = {}

    def replacement(*args: Any, **kwargs: Any) -> Any:
        if kwargs:  # the student's parameter names may differ from ours
            args = tuple(inspect.signature(own).bind(*args, **kwargs).arguments.values())
        inputs = list(args[is_method and not static :])
        answer = ask(inputs)
        kind = (np.shape(answer), *((type(item), np.shape(item)) for item in inputs))
        if layout == "own" and kind not in samples:
            samples[kind] = None
            with contextlib.suppress(Exception):
                samples[kind] = own(*args)
        first_input = inputs[0] if inputs and layout != "plain" else None
        return _laid_out(np.asarray(answer), samples.get(kind), first_input)

    return staticmethod(replacement) if static else replacement


def _laid_out(answer: np.ndarray, own_result: Any, first_input: Any) -> Any:
    """The answer in the container that the student's own result has, even if its size is wrong."""
    if isinstance(own_result, list) and own_result and answer.ndim:
        with contextlib.suppress(ValueError):  # a ragged list shows no layout
            answer = _shaped_like(answer, np.array(own_result), None)
        return answer.tolist() if isinstance(own_result[0], list) else list(answer)
    shaped = _shaped_like(answer, own_result, first_input)
    return np.asmatrix(shaped) if isinstance(own_result, np.matrix) else shaped[()]


def _shaped_like(answer: np.ndarray, own_result: Any, first_input: Any) -> np.ndarray:
    """A vector is made 1-D, a column or a matrix, like the student's result or else its input."""
    for model in (own_result, first_input):
        if isinstance(model, np.ndarray) and model.size == answer.size:
            both_vectors = answer.ndim < 2 and model.size == max(model.shape, default=1)
            flat_column = model is own_result and (*model.shape, 1) == answer.shape
            if both_vectors or flat_column or model.shape == answer.shape:
                shaped = answer.reshape(model.shape)
                return np.asmatrix(shaped) if isinstance(model, np.matrix) else shaped
    return answer
