"""The codecs of NumPy's values."""

import functools
import math
from typing import Any

import numpy as np

# Bound early, since a check may patch these names to see whether the student's code uses them.
from numpy import dtype, frombuffer, matrix, ndarray, recarray
from numpy.lib.array_utils import byte_bounds
from numpy.lib.format import descr_to_dtype, dtype_to_descr
from numpy.random import Generator, RandomState

from grader.boundary.codecs import Codec, register
from grader.boundary.wire import LARGE, MAX_BYTES

KINDS: list[type[ndarray]] = [ndarray, matrix, recarray]
BIT_GENERATORS = {
    name: getattr(np.random, name) for name in ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")
}


def describe(kind: dtype) -> Any:
    return kind.str if kind.names is None and kind.kind != "T" else _long_description(kind)


def _long_description(kind: dtype) -> Any:
    return "T" if kind.kind == "T" else dtype_to_descr(kind)


@functools.lru_cache(100)
def _named_dtype(name: str) -> dtype:
    return dtype(name)


def dtype_from(description: Any) -> dtype:
    if type(description) is str:
        return _named_dtype(description)
    found: dtype = descr_to_dtype(list(description))
    return found


def split(array: ndarray) -> tuple[Any, ...]:
    """The description of the dtype, the shape, the layout and the entries."""
    flags, kind = array.flags, array.dtype
    order: Any = "F" if flags.fnc else "C"
    plain = type(array) is ndarray
    entries = ndarray.view(array, ndarray) if not plain else array
    data = tuple(entries.ravel(order).tolist()) if kind.hasobject else entries.tobytes(order)
    return describe(kind), array.shape, order, flags.writeable, 0 if plain else _kind(array), data


def _kind(array: ndarray) -> int:
    return max(number for number, kind in enumerate(KINDS) if isinstance(array, kind))


def _entries(description: Any, shape: Any, order: Any, data: Any) -> ndarray:
    kind = dtype_from(description)
    if kind.hasobject:  # never from bytes, which would be taken for addresses
        return np.fromiter(tuple(data), kind).reshape(shape, order=order)
    if not kind.itemsize:
        return ndarray(shape, kind)
    return frombuffer(data, kind).reshape(shape, order=order)


def join(description: Any, shape: Any, order: Any, writeable: bool, kind: int, data: Any) -> Any:
    entries = _entries(description, shape, order, data)
    array = (entries.view(KINDS[kind]) if kind else entries).copy(order)
    if not writeable:
        array.flags.writeable = False
    return array


def refill(array: ndarray, *parts: Any) -> None:
    description, shape, order, writeable, _, data = parts
    entries = _entries(description, shape, order, data)
    if array.shape != entries.shape:
        array.resize(entries.shape) if array.size != entries.size else _reshape(array, shape)
    if array.flags.writeable:
        ndarray.view(array, ndarray)[...] = entries
    if not writeable:
        array.flags.writeable = False


def _reshape(array: ndarray, shape: tuple[int, ...]) -> None:
    array.shape = shape


def is_unchanged(array: ndarray, parts: Any) -> bool:
    data = parts[5]
    if array.shape != parts[1]:
        return False
    if type(data) is not bytes:
        now = split(array)[5]
        return all(a is b or (type(a) is str and a == b) for a, b in zip(now, data, strict=True))
    if len(data) < LARGE:
        return ndarray.tobytes(array, parts[2]) == data
    return data.startswith(ndarray.view(array, ndarray).ravel(parts[2]).view("B").data)  # no copy


def owner_of(array: ndarray) -> ndarray:
    """The array whose memory this one uses."""
    while isinstance(array.base, ndarray):
        array = array.base
    return array


def place_in(whole: ndarray, part: ndarray) -> tuple[Any, ...] | None:
    """What `view_of` needs to find `part` in a copy of `whole`, if it lies within it."""
    if not (whole.flags.forc and part.size) or part.dtype.hasobject or whole.dtype.hasobject:
        return None
    (start, end), (low, high) = byte_bounds(whole), byte_bounds(part)
    if low < start or high > end:
        return None
    offset = part.__array_interface__["data"][0] - start
    return describe(part.dtype), part.shape, part.strides, offset, part.flags.writeable, _kind(part)


def view_of(whole: ndarray, *place: Any) -> ndarray:
    description, shape, strides, offset, writeable, kind = place
    entry, size = dtype_from(description), math.prod(shape)
    reach = [(length - 1) * stride for length, stride in zip(shape, strides, strict=True)]
    low = offset + sum(step for step in reach if step < 0)
    high = offset + sum(step for step in reach if step > 0) + entry.itemsize
    if entry.hasobject or not (0 < size <= MAX_BYTES and 0 <= low <= high <= whole.nbytes):
        raise ValueError("not a view")
    memory = ndarray.view(whole, ndarray).ravel("K").view("B")
    view = ndarray(shape, entry, memory, offset, strides).view(KINDS[kind])
    if not writeable:
        view.flags.writeable = False
    return view


def _scalar_from(description: Any, data: bytes) -> Any:
    return _entries(description, (), "C", data)[()]


def _state_of(generator: Generator | RandomState) -> tuple[Any]:
    if isinstance(generator, RandomState):
        return (generator.get_state(legacy=False),)
    return (generator.bit_generator.state,)


def set_state(generator: Generator | RandomState, state: dict[str, Any]) -> None:
    # NumPy does not check these positions, and reads its memory at them.
    if not (0 <= state["state"].get("pos", 0) <= 624 and 0 <= state.get("buffer_pos", 0) <= 4):
        raise ValueError("not a generator's state")
    if isinstance(generator, RandomState):
        generator.set_state(state)
    else:
        generator.bit_generator.state = state


def _generator_codec(kind: Any) -> Codec:
    def generator_from(state: dict[str, Any]) -> Any:
        generator = kind(BIT_GENERATORS[state["bit_generator"]](0))
        set_state(generator, state)
        return generator

    def snapshot(generator: Any) -> Any:
        return _comparable(_state_of(generator)[0])

    return Codec(
        kind.__name__,
        _state_of,
        generator_from,
        set_state,
        snapshot,
        lambda generator, before: bool(snapshot(generator) == before),
    )


def _comparable(state: Any) -> Any:
    if isinstance(state, dict):
        return [_comparable(part) for part in state.values()]
    return state.tobytes() if isinstance(state, ndarray) else state


ARRAY = Codec("ndarray", split, join, refill, split, is_unchanged)
register(ndarray, ARRAY, subclasses=True)
register(KINDS, ARRAY)
register(
    np.float64, Codec("float64", lambda value: (float(value),), lambda x: np.float64(float(x)))
)
register(np.str_, Codec("str_", lambda value: (str(value),), lambda text: np.str_(str(text))))
register(np.bytes_, Codec("bytes_", lambda value: (bytes(value),), lambda b: np.bytes_(b"" + b)))
register(
    np.generic,
    Codec("generic", lambda value: (describe(value.dtype), value.tobytes()), _scalar_from),
    subclasses=True,
)
register(dtype, Codec("dtype", lambda value: (describe(value),), dtype_from), subclasses=True)
for _generator in (Generator, RandomState):
    register(_generator, _generator_codec(_generator))
