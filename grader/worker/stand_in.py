"""Follow-through: replaces a failed method by one that asks the trusted side for its answer."""

import contextlib
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np


def stand_in(own: Any, is_method: bool, imitate: bool, ask: Callable[[list[Any]], Any]) -> Any:
    """Return a replacement for `own` whose results have the layout that its callers expect.

    With `imitate`, the layout is learnt by calling `own` once for each kind of input.
    """
    static = isinstance(own, staticmethod)
    own = own.__func__ if static else own
    samples: dict[Any, Any] = {}

    def replacement(*args: Any, **kwargs: Any) -> Any:
        if kwargs:  # the student's parameter names may differ from ours
            args = tuple(inspect.signature(own).bind(*args, **kwargs).arguments.values())
        inputs = list(args[is_method and not static :])
        answer = ask(inputs)
        kind = tuple((type(item), np.shape(item)) for item in inputs)
        if imitate and kind not in samples:
            samples[kind] = None
            with contextlib.suppress(Exception):
                samples[kind] = own(*args)
        for sample in (samples.get(kind), *inputs[:1]):
            if isinstance(sample, np.ndarray) and _same_but_for_layout(sample, answer):
                if (
                    sample is inputs[0]
                    and np.ndim(answer) > 1
                    and not isinstance(sample, np.matrix)
                ):
                    break
                laid_out = np.reshape(answer, sample.shape)
                return np.asmatrix(laid_out) if isinstance(sample, np.matrix) else laid_out
        return np.float64(answer) if np.ndim(answer) == 0 else answer

    return staticmethod(replacement) if static else replacement


def _same_but_for_layout(sample: np.ndarray, answer: Any) -> bool:
    return np.asarray(sample).squeeze().shape == np.squeeze(answer).shape
