"""Reads what student code returned as numbers, and compares them."""

import re
import reprlib
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from grader.checks.difference import difference
from grader.checks.trial import Comparison, running
from grader.errors import Failure

LARGEST = 1e100  # anything above has overflowed, and would overflow the check's own arithmetic
MOST_LISTED = 4_000_000  # numbers in a result that is made of lists
_short = reprlib.Repr()
_short.maxother = _short.maxstring = 200


class Mismatch(Failure):
    """Two arrays of one shape differ."""

    def __init__(self, comparison: Comparison, names: tuple[str, str]) -> None:
        super().__init__("values", "")
        self.comparison, self.names = comparison, names

    def __str__(self) -> str:
        actual, expected, *_ = self.comparison
        return difference(actual, expected, within(*self.comparison), self.names)


def matrix(result: Any, shape: tuple[int | None, ...], squeezed_ok: bool = False) -> np.ndarray:
    """The result as a finite float array of this shape, in which None allows any length.

    `squeezed_ok` restores axes of length 1, for checks of something other than the shape.
    """
    array = numbers(result)
    if array.shape == shape and array.size:
        return _finite(array)
    free = array.shape if array.ndim == len(shape) else (1,) * len(shape)
    wanted = tuple(n or max(m, 1) for n, m in zip(shape, free, strict=True))
    if squeezed_ok and array.shape == tuple(n for n in wanted if n > 1):
        array = array.reshape(wanted)
    return _finite(_shaped(array, wanted, str(shape).replace("None", "any")))


def vector(result: Any, length: int, ignore_first: int = 0) -> np.ndarray:
    """The result as a finite 1-D array. It may have been returned as a column or a row.

    The first `ignore_first` entries may hold anything, and become zeros.
    """
    if ignore_first and isinstance(result, list) and len(result) == length:
        result = [0] * ignore_first + result[ignore_first:]
    array = _shaped(numbers(result), (length,))
    return _finite(np.where(np.arange(length) < ignore_first, 0, array) if ignore_first else array)


def scalar(result: Any) -> float:
    """The result as a finite number. It may have been returned as an array of one entry."""
    return float(_finite(_shaped(numbers(result), ())))


def assert_close(
    actual: Any,
    expected: Any,
    *,
    rtol: float = 1e-6,
    atol: float = 1e-7,
    names: tuple[str, str] = ("yours", "expected"),
) -> None:
    """Require the shape of `expected`, and values within atol + rtol·|expected| of it."""
    comparison = Comparison(numbers(actual), np.asarray(expected, float), rtol, atol)
    if (trial := running.trial) and comparison.actual.size <= 1000 + 10 * comparison.expected.size:
        trial.comparison = comparison  # for the diagnosis, unless it is absurdly large
    actual = _finite(_shaped(comparison.actual, comparison.expected.shape))
    if not within(actual, comparison.expected, rtol, atol).all():
        raise Mismatch(comparison._replace(actual=actual), names)


def assert_symmetric(K: np.ndarray) -> None:
    assert_close(K, K.T, names=("your matrix", "its transpose"))


def assert_positive_semidefinite(K: np.ndarray) -> None:
    lowest = np.linalg.eigvalsh((K + K.T) / 2)[0]
    # An error of ε in each entry moves an eigenvalue by at most nε.
    if lowest < -len(K) * (1e-7 + 1e-6 * np.abs(K).max()):
        raise Failure("assertion", f"Your matrix has the negative eigenvalue {lowest:.6g}.")


def remark(text: str) -> None:
    """Tell the student something that costs no points."""
    if trial := running.trial:
        trial.remarks.append(text)


def picture(draw: Callable[[Any], object]) -> None:
    """If the check goes on to fail, show the student what `draw(axes)` draws with matplotlib."""
    if trial := running.trial:
        trial.draw = draw


def within(actual: np.ndarray, expected: np.ndarray, rtol: float, atol: float) -> np.ndarray:
    close: np.ndarray = abs(actual - expected) <= atol + rtol * abs(expected)
    return close


def reshaped(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray | None:
    """The array in this shape, if it has it in any accepted layout."""
    if array.shape == shape:
        return array
    is_vector = array.size == max(array.shape, default=1)
    if len(shape) <= 1 and is_vector and array.size == (shape[0] if shape else 1):
        return array.reshape(shape)
    return None


def numbers(result: Any) -> np.ndarray:
    """The result as a float array of any shape."""
    if result is None:
        raise Failure("nothing", "Your function returned None.")
    if type(result) is np.ndarray and result.dtype.kind == "f":
        return result.astype(float)
    if _count(result, {}) > MOST_LISTED:
        raise Failure("too-large", "Your code gave a result that is far too large.")
    result = _numeric(result, result)
    try:
        return np.array(result, dtype=float)
    except (ValueError, OverflowError):
        pass
    try:  # a list may mix numbers with arrays of one entry
        return np.array([np.asarray(item, float).item() for item in result])
    except (ValueError, OverflowError, TypeError):
        raise Failure("shape", "The parts of your result have different lengths.") from None


def _count(part: Any, counted: dict[int, float], depth: int = 0) -> float:
    """How many numbers it stands for. A range, or a list that repeats another, can be vast."""
    if isinstance(part, range):
        return MOST_LISTED + 1 if part[MOST_LISTED:] else len(part)
    if not isinstance(part, list | tuple) or depth >= 10:
        return 1
    if id(part) not in counted:
        counted[id(part)] = sum(_count(item, counted, depth + 1) for item in part)
    return counted[id(part)]


def _numeric(part: Any, result: Any, depth: int = 0) -> Any:
    """Real numbers and arrays of them, in lists as they were nested."""
    if type(part) in (float, int, bool, Fraction, Decimal):
        return part
    if isinstance(part, list | tuple | range) and depth < 10:
        return [_numeric(item, result, depth + 1) for item in part]
    if hasattr(type(part), "detach"):  # a tensor that records gradients refuses to be an array
        part = part.detach()
    if hasattr(type(part), "toarray"):
        part = part.toarray()
    if isinstance(part, float | int) and not isinstance(part, np.generic):
        return float(part)
    if hasattr(type(part), "__array__") or hasattr(part, "__array__"):
        array = np.asarray(part)
        if array.dtype.kind in "fiub":
            return array
        if array.dtype.kind == "c" and not array.imag.any():
            return array.real
        if array.dtype.kind == "O" and depth < 10:
            return _numeric(array.tolist(), result, depth + 1)
    if type(result) is np.ndarray:
        shown = f"an array of dtype {result.dtype}"
    else:
        shown = re.sub(" at 0x[0-9a-f]+", "", _short.repr(result))[:200]
    raise Failure("type", f"Expected numbers, but your function returned {shown}.")


def _shaped(array: np.ndarray, shape: tuple[int, ...], described: str = "") -> np.ndarray:
    result = reshaped(array, shape)
    if result is None:
        got = f"shape {array.shape}" if array.ndim else "a single number"
        wanted = f"shape {described or shape}" if shape else "a single number"
        raise Failure("shape", f"Expected {wanted}, but got {got}.")
    return result


def _finite(result: np.ndarray) -> np.ndarray:
    # The sum of squares is the quickest way to clear nearly every result.
    if not np.vdot(result, result) < LARGEST and not (usable := abs(result) < LARGEST).all():
        index = np.argwhere(~usable)[0].tolist()
        where = f"Entry {index} of your result" if index else "Your result"
        raise Failure("not-finite", f"{where} is {result[tuple(index)]:g}.")
    return result
