"""A generated check's inputs, and the outputs of the known mistakes. All of it is stored.

The *graded* examples decide the verdict, and are never shown. Feedback uses the others.
"""

import inspect
import math
import runpy
from collections.abc import Callable, Sized
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from grader.boundary.ambient import Randomness
from grader.checks.inputs import fresh
from grader.checks.store import Store
from grader.checks.trial import Example
from grader.marking.check import Check

DECIMALS = 4
SAMPLES = 6  # spare examples on which a mistake must match
# Rounds of small candidates for the failing input: (decimals, reach, count).
SMALL = [(0, 0, 6), (0, 1, 10), (0, 2, 6), (1, 1, 6), (2, 1, 4)]


class KnownMistake(NamedTuple):
    label: str
    hint: str
    unset: str | None
    versions: list[list[Any]]  # for each version of the mistake, its output on each sample


class Library:
    def __init__(self, store: Store, seed: str, mistakes_file: Path) -> None:
        self.store, self.seed, self.mistakes_file = store, seed, mistakes_file

    def graded(self, check: Check) -> list[Example]:
        return self.draw(check.inputs, check.examples, check.visibility) if check.inputs else [{}]

    def spare(self, check: Check) -> list[Example]:
        """Drawn like the graded examples."""
        count = check.examples if check.is_speed else max(check.examples, SAMPLES)
        return self.draw(check.inputs, count, "spare") if check.inputs else [{}]

    def samples(self, check: Check) -> list[Example]:
        return self.spare(check)[:SAMPLES]

    def small(self, check: Check) -> list[Example]:
        """Round inputs, simplest first."""
        found: list[Example] = []
        for decimals, reach, count in SMALL if check.inputs and not check.is_speed else []:
            count = math.ceil(count * min(1, check.examples / 25))  # costly checks get fewer
            examples = self.draw(check.inputs, count, f"small {decimals} {reach}", decimals, reach)
            found += sorted(examples, key=size)
        return found

    def draw(
        self,
        inputs: Callable[..., Example],
        count: int,
        purpose: str,
        decimals: int = DECIMALS,
        reach: float = math.inf,
    ) -> list[Example]:
        """Each purpose gets examples of its own. So does each visibility, for graded ones."""

        def compute() -> list[Example]:
            from grader.checks.generate import generate

            seed, randomness = f"{self.seed} {inputs.__qualname__} {purpose}", Randomness()
            try:
                return generate(inputs, count, seed, decimals, reach)
            finally:
                randomness.restore()  # which Hypothesis reseeds

        question = ("examples", inputs.__module__, inputs.__qualname__, count, purpose)
        examples: list[Example] = self.store.remember(question, compute)
        return examples

    def mistakes(self, check: Check) -> list[KnownMistake]:
        """Only their outputs are stored, so a kit can have them without their formulas."""

        def compute() -> list[Any]:
            if not self.mistakes_file.exists():
                return []
            return [
                (label, hint, unset, [] if unset else _versions(formula, self.samples(check)))
                for formula in runpy.run_path(str(self.mistakes_file)).values()
                if inspect.isfunction(formula)
                for task, label, hint, unset in vars(formula).get("mistakes", [])
                if task == check.task
            ]

        stored = self.store.remember(("mistakes", check.task, check.name), compute)
        return [KnownMistake(*entry) for entry in stored]

    def variations(self, check: Check) -> dict[str, list[tuple[int, Example]]]:
        """For each input, some samples (by position) with only that input changed."""
        samples = self.samples(check)
        found: dict[str, list[tuple[int, Example]]] = {}
        for position, sample in enumerate(samples[:3]):
            for name, value in sample.items():
                others = [other[name] for other in samples if name in other]
                if isinstance(value, np.ndarray):
                    others = [_disturbed(value) if position == 0 else np.roll(value, 1)]
                others = [other for other in others if repr(other) != repr(value)]
                found.setdefault(name, []).extend(
                    (position, {**sample, name: other}) for other in others[:1]
                )
        return found


def _disturbed(array: np.ndarray) -> np.ndarray:
    is_data = array.dtype.kind == "f" and not np.isin(array, (-1, 0, 1)).all()
    return 0.37 - 0.81 * array if is_data else np.roll(array, 1)  # labels must stay labels


def size(example: Example) -> tuple[int, float]:
    """By which the input that shows a student the most is the least."""
    count, total = 0, 0.0
    for value in example.values():
        if isinstance(value, np.ndarray) and value.dtype.kind in "fiub":
            count += value.size + (not value.any())  # all zeros show little
            total += float(np.abs(value, dtype=float).sum())
        elif isinstance(value, Sized) and np.iterable(value):
            count += len(value)
    return count, total


def _versions(formula: Any, samples: list[Example]) -> list[list[Any]]:
    wanted = inspect.signature(formula).parameters
    takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in wanted.values())
    outputs = []
    for sample in samples:
        with np.errstate(all="ignore"):
            output = formula(
                **{name: fresh(sample[name]) for name in (sample if takes_all else wanted)}
            )
            outputs.append(list(output) if inspect.isgenerator(output) else [output])
    return [list(version) for version in zip(*outputs, strict=True)]
