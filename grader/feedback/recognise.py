"""Names a mistake from how the code behaves. A wrong hint is worse than none, so a pattern
must hold on every sample, and must differ from the right answer on several."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from grader.checks.compare import reshaped, within
from grader.checks.trial import Comparison
from grader.errors import Failure, Raised
from grader.marking.library import KnownMistake

Samples = dict[int, Comparison]  # by the example's position
ENOUGH = 2
READING_ERRORS = ("AttributeError", "TypeError", "ValueError", "IndexError")


class Diagnosis(NamedTuple):
    label: str
    hint: str


BY_KIND = {
    "nothing": Diagnosis("nothing-returned", "Nothing is returned. Is a return statement missing?"),
    "not-finite": Diagnosis(
        "not-finite",
        "Your result holds NaN or has overflowed. Look for a division by zero, the root or "
        "logarithm of a number that is too small, or a value that keeps growing.",
    ),
    "constant": Diagnosis(
        "constant-answer", "Your answer was the same on every input that was tried."
    ),
}


def from_failure(failure: Failure, known: list[KnownMistake]) -> Diagnosis | None:
    if isinstance(failure, Raised) and not failure.mistake:
        for mistake in known:
            if mistake.unset in failure.unset and failure.name in READING_ERRORS:
                return Diagnosis(mistake.label, mistake.hint)
    return BY_KIND.get(failure.kind)


def is_alike(one: Failure, other: Failure) -> bool:
    return (one.kind, one.location) == (other.kind, other.location)


def known_mistake(samples: Samples, known: list[KnownMistake]) -> Diagnosis | None:
    matches = {
        Diagnosis(mistake.label, mistake.hint)
        for mistake in known
        for version in mistake.versions
        if _explains(samples, lambda position, _, version=version: version[position])  # type: ignore[misc]
    }
    return matches.pop() if len(matches) == 1 else None


def general_mistake(samples: Samples) -> Diagnosis | None:
    for diagnosis, predict in _patterns(samples):
        if _explains(samples, lambda _, sample, predict=predict: predict(sample)):  # type: ignore[misc]
            return diagnosis
    return None


def _patterns(samples: Samples) -> Iterator[tuple[Diagnosis, Callable[[Comparison], Any]]]:
    hint = "Your result is the transpose of the right one: rows and columns are swapped."
    yield Diagnosis("transposed", hint), lambda sample: sample.expected.T
    hint = "Your values have the right size but the opposite sign."
    yield Diagnosis("sign-flipped", hint), lambda sample: -sample.expected
    hint = "Your values are right, but a matrix must stay 2-D even with one row or column."
    yield Diagnosis("squeezed", hint), lambda sample: sample.expected.squeeze()
    hint = "Your values are right, but flattened. Keep the rows and columns."
    yield Diagnosis("flattened", hint), lambda sample: sample.expected.ravel()

    pairs = [(reshaped(s.actual, s.expected.shape), s.expected) for s in samples.values()]
    if not pairs or any(actual is None for actual, _ in pairs):
        return
    actual = np.concatenate([np.ravel(pair[0]) for pair in pairs])  # type: ignore[arg-type]
    expected = np.concatenate([pair[1].ravel() for pair in pairs])
    if len(np.unique(expected)) < 3 or not np.isfinite(actual).all():
        return  # labels can be matched by too many patterns
    for places in range(7):
        if np.array_equal(actual, actual.round(places)) and len(np.unique(actual)) > 2:
            hint = f"Your values are rounded to {places} decimal places. Return them unrounded."
            yield Diagnosis("rounded", hint), lambda s, n=places: s.expected.round(n)  # type: ignore[misc]
    hint = "Your values are cut to whole numbers. Is your result an array of integers?"
    yield Diagnosis("truncated", hint), lambda sample: np.trunc(sample.expected.round(9))
    factor, offset = actual @ expected / (expected @ expected), np.mean(actual - expected)
    if actual.any():
        hint = f"Your values are {factor:.6g} times the right ones: look for a constant factor."
        yield Diagnosis("constant-factor", hint), lambda sample: factor * sample.expected
    hint = f"Your values differ from the right ones by {offset:+.6g}: look for a constant term."
    yield Diagnosis("constant-offset", hint), lambda sample: sample.expected + offset
    if all(pair[1].ndim == 2 for pair in pairs):
        extra = actual[0] - expected[0]
        hint = f"Your values are right, except that {extra:.3g} is added on the diagonal."
        yield (
            Diagnosis("diagonal-offset", hint),
            lambda sample: sample.expected + extra * np.eye(*sample.expected.shape),
        )


def agrees(sample: Comparison, values: Any) -> bool:
    if isinstance(values, tuple):
        return bool(sample.actual.shape == values)
    values = np.asarray(values, float)
    is_vector = sample.expected.ndim < 2
    actual = reshaped(sample.actual, values.shape) if is_vector else sample.actual
    if actual is None or actual.shape != values.shape:
        return False
    return bool(within(actual, values, sample.rtol, sample.atol).all())


def _explains(samples: Samples, predict: Callable[[int, Comparison], Any]) -> bool:
    with np.errstate(all="ignore"):
        if not all(agrees(sample, predict(at, sample)) for at, sample in samples.items()):
            return False
        return sum(not agrees(sample, sample.expected) for sample in samples.values()) >= ENOUGH
