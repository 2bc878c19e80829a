"""Generates inputs with Hypothesis.

Hypothesis's own source of choices favours zeros and repeats, which hide mistakes, and depends on
its version and on which modules are loaded, which would move grades. So it gets ours instead.
"""

import math
import os
import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

os.environ.setdefault("HYPOTHESIS_NO_PLUGINS", "1")

import hypothesis  # noqa: E402
from hypothesis import strategies as st  # noqa: E402
from hypothesis.internal.conjecture import providers  # noqa: E402

from grader.checks.trial import Example  # noqa: E402


class Draw:
    """What an inputs function receives. Call it with any Hypothesis strategy, or use a method.

    Put the simplest choice first, and the smallest size that makes sense as the lower bound.
    """

    def __init__(self, draw: st.DrawFn, decimals: int) -> None:
        self._draw, self._decimals = draw, decimals

    def __call__(self, strategy: st.SearchStrategy[Any]) -> Any:
        return self._draw(strategy)

    def integer(self, low: int, high: int) -> int:
        return self._draw(st.integers(low, high))

    def choice(self, *options: Any) -> Any:
        return options[self.integer(0, len(options) - 1)]

    def number(self, low: float, high: float) -> float:
        first, last, scale = self._grid(low, high, at_least=1)
        return self.integer(first, last) / scale

    def array(self, shape: int | Sequence[int], low: float, high: float) -> np.ndarray:
        """Dense, independent entries. Drawing one seed is far quicker than drawing each."""
        first, last, scale = self._grid(low, high, at_least=3)
        return self._generator().randint(first, last + 1, shape, np.int64) / scale

    def shuffled(self, values: Any) -> np.ndarray:
        return self._generator().permutation(np.asarray(values))

    def _generator(self) -> np.random.RandomState:
        seed = int.from_bytes(self._draw(st.binary(min_size=4, max_size=4)), "little")
        return np.random.RandomState(seed)  # unlike Generator, the same in every NumPy version

    def _grid(self, low: float, high: float, at_least: int) -> tuple[int, int, int]:
        for decimals in range(self._decimals, 16):
            scale = 10**decimals
            first, last = math.ceil(low * scale), math.floor(high * scale)
            if last - first + 1 >= at_least:
                return first, last, scale
        raise ValueError(f"there are too few numbers between {low} and {high}")


Inputs = Callable[[Draw], Example]


def generate(
    inputs: Inputs, count: int, seed: str, decimals: int, reach: float = math.inf
) -> list[Example]:
    """`count` examples, in which no integer choice is more than `reach` above its lowest."""
    found: list[Example] = []
    collect = hypothesis.given(_strategy(inputs, decimals))(lambda example: found.append(example))
    _settings(count, seed, reach)(collect)()
    return found[-count:]


def _strategy(inputs: Inputs, decimals: int) -> st.SearchStrategy[Example]:
    @st.composite
    def examples(draw: st.DrawFn) -> Example:
        return inputs(Draw(draw, decimals))

    return examples()


def _settings(count: int, seed: str, reach: float) -> hypothesis.settings:
    source = random.Random(seed)
    decks: dict[tuple[int, int, int], list[int]] = {}

    class Even(providers.PrimitiveProvider):
        lifetime = "test_case"
        position = 0

        def draw_integer(self, min_value: Any = None, max_value: Any = None, **_: Any) -> int:
            low = min(-100, max_value or 0) if min_value is None else min_value
            high = max(100, low) if max_value is None else max_value
            high = int(min(high, low + reach))
            self.position += 1
            if high - low >= count:
                return source.randint(low, high)
            # Dealt like cards, so that every option comes up whatever the seed.
            deck = decks.setdefault((self.position, low, high), [])
            deck += [] if deck else source.sample(range(low, high + 1), high - low + 1)
            return deck.pop()

        def draw_float(self, **limits: Any) -> float:
            low, high = limits["min_value"], limits["max_value"]
            return source.uniform(max(low, min(high, 0) - 100), min(high, max(low, 0) + 100))

        def draw_boolean(self, p: float = 0.5) -> bool:
            return source.random() < p

        def draw_bytes(self, min_size: int = 0, max_size: int = 8) -> bytes:
            return source.randbytes(source.randint(min_size, min(max_size, min_size + 8)))

        def draw_string(self, intervals: Any, *, min_size: int = 0, max_size: int = 8) -> str:
            length = source.randint(min_size, min(max_size, min_size + 8))
            return "".join(chr(source.choice(intervals)) for _ in range(length))

    providers.AVAILABLE_PROVIDERS["grader"] = Even
    return hypothesis.settings(
        backend="grader",
        max_examples=count + 1,  # Hypothesis begins with an all-zero example of its own
        phases=[hypothesis.Phase.generate],
        database=None,
        deadline=None,
        derandomize=False,
        verbosity=hypothesis.Verbosity.quiet,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
