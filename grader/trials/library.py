"""What is the same for every submission: inputs, oracles' answers and known mistakes' outputs."""

import inspect
import math
import runpy
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from grader.checks.store import Store
from grader.checks.trial import Example
from grader.trials.check import Check

DECIMALS = 4
SAMPLES = 6  # examples on which a mistake must match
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

    def examples(self, check: Check) -> list[Example]:
        """The inputs that decide the verdict."""

        def compute() -> list[Example]:
            from grader.checks.generate import generate

            return generate(check.inputs, check.examples, self.seed_of(check), DECIMALS)

        return self._remember("examples", check, compute) if check.inputs else [{}]

    def small_examples(self, check: Check) -> list[Example]:
        """Round inputs, simplest first. Being fixed, they need no oracle at grading time."""

        def compute() -> list[Example]:
            from grader.checks.generate import generate

            found: list[Example] = []
            for decimals, reach, count in SMALL:
                count = math.ceil(count * min(1, check.examples / 25))  # costly checks get fewer
                seed = f"{self.seed_of(check)} {decimals} {reach}"
                found += sorted(generate(check.inputs, count, seed, decimals, reach), key=size)
            return found

        return self._remember("small", check, compute) if check.inputs else []

    def mistakes(self, check: Check) -> list[KnownMistake]:
        """Only their outputs are stored, so a kit can have them without their formulas."""

        def compute() -> list[Any]:
            if not self.mistakes_file.exists():
                return []
            samples = self.examples(check)[:SAMPLES]
            return [
                (label, hint, unset, [] if unset else _versions(formula, samples))
                for formula in runpy.run_path(str(self.mistakes_file)).values()
                if inspect.isfunction(formula)
                for task, label, hint, unset in vars(formula).get("mistakes", [])
                if task == check.task
            ]

        stored = self._remember(f"mistakes of {check.task}", check, compute)
        return [KnownMistake(*entry) for entry in stored]

    def variations(self, check: Check) -> dict[str, list[tuple[int, Example]]]:
        """For each input, some samples (by position) with only that input changed."""
        samples = self.examples(check)[:SAMPLES]
        found: dict[str, list[tuple[int, Example]]] = {}
        for position, sample in enumerate(samples[:3]):
            for name, value in sample.items():
                if isinstance(value, np.ndarray):
                    others = [np.roll(value, 1)]
                else:
                    others = [other[name] for other in samples if name in other]
                others = [other for other in others if not np.array_equal(other, value)]
                found.setdefault(name, []).extend(
                    (position, {**sample, name: o}) for o in others[:1]
                )
        return found

    def seed_of(self, check: Check) -> str:
        # Hidden checks get inputs of their own, which no visible feedback can show.
        return f"{self.seed} {check.inputs.__qualname__} {check.visibility}"

    def _remember(self, what: str, check: Check, compute: Any) -> Any:
        source = check.inputs and (check.inputs.__module__, check.inputs.__qualname__)
        return self.store.remember((what, source, check.visibility, check.examples), compute)


def size(example: Example) -> tuple[int, float]:
    arrays = [value for value in example.values() if isinstance(value, np.ndarray)]
    zeros = sum(not array.any() for array in arrays)  # all zeros show a student little
    return sum(array.size for array in arrays) + zeros, sum(abs(array).sum() for array in arrays)


def _versions(formula: Any, samples: list[Example]) -> list[list[Any]]:
    wanted = inspect.signature(formula).parameters
    takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in wanted.values())
    outputs = []
    for sample in samples:
        with np.errstate(all="ignore"):
            output = formula(**(sample if takes_all else {name: sample[name] for name in wanted}))
            outputs.append(list(output) if inspect.isgenerator(output) else [output])
    return [list(version) for version in zip(*outputs, strict=True)]
