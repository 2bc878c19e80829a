"""Turns whatever student code returns into plain data, or into a handle."""

import contextlib
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from grader.worker.wire import MAX_NUMBERS, Handle

MAX_ITEMS = 10_000  # in lists, tuples and dicts, and characters of text
MAX_DEPTH = 10
LONG_LIST = 64  # longer lists of numbers travel as arrays


class _TooLarge(Exception):
    pass


def plain(value: Any, keep: Callable[[Any, str], Handle]) -> Any:
    """`keep` is called with each object that cannot travel, and words that describe it."""
    numbers_left, items_left = MAX_NUMBERS, MAX_ITEMS

    def convert(item: Any, depth: int) -> Any:
        nonlocal numbers_left, items_left
        items_left -= len(item) + 1 if type(item) is str else 1
        if items_left < 0 or depth > MAX_DEPTH:
            raise _TooLarge
        if isinstance(item, np.generic):
            item = item.item()
        if item is None or type(item) in (bool, float, str):
            return item
        if type(item) is int and item.bit_length() < 64:
            return item
        if isinstance(item, list | tuple) and len(item) > MAX_NUMBERS:
            raise _TooLarge
        if isinstance(item, list | tuple) and len(item) > LONG_LIST:
            with contextlib.suppress(ValueError):  # ragged
                item = np.asarray(item)
        if isinstance(item, np.ndarray):
            numbers_left -= item.size
            if numbers_left < 0:
                raise _TooLarge
            array = _real(np.asarray(item))
            return keep(item, f"an array of dtype {item.dtype}") if array is None else array
        if isinstance(item, list | tuple):
            parts = [convert(part, depth + 1) for part in item]
            return parts if isinstance(item, list) else tuple(parts)
        if type(item) is dict and all(type(key) is str and len(key) < 100 for key in item):
            return {key: convert(part, depth + 1) for key, part in item.items()}
        if isinstance(item, numbers.Real):
            with contextlib.suppress(OverflowError):
                return float(item)
        return keep(item, f"an object of type {type(item).__name__[:50]}")

    try:
        return convert(value, 0)
    except _TooLarge:
        return keep(value, f"a {type(value).__name__[:50]} that is far too large")


def _real(array: np.ndarray) -> np.ndarray | None:
    if array.dtype.kind in "fiub":
        return array
    if array.dtype.kind == "c" and not array.imag.any():
        return array.real
    if array.dtype.kind == "O" and all(isinstance(item, numbers.Real) for item in array.flat):
        return array.astype(float)
    return None
