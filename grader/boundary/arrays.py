"""The codecs of NumPy's values."""

import functools
import math
import re
from typing import Any

import numpy as np

# Bound early, since a check may patch these names to see whether the student's code uses them.
from numpy import dtype, frombuffer, matrix, ndarray, recarray
from numpy.lib.array_utils import byte_bounds
from numpy.random import Generator, RandomState

from grader.boundary.codecs import Codec, NotPlain, register, require, require_variety, same
from grader.boundary.wire import LARGE, MAX_BYTES

KINDS: list[type[ndarray]] = [ndarray, matrix, recarray]
BIT_GENERATORS = {
    name: getattr(np.random, name) for name in ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")
}
# NumPy reads many more names than it writes, and some of the others crash it.
DTYPE_NAME = re.compile(r"[<>|]([biufcSUVO]\d*|[mM]8(\[([1-9]\d{0,3})?[a-zA-Z]{1,2}\])?)|T")


def describe(kind: dtype) -> Any:
    """A name, or a tuple: two parts for a field that is an array, and five for a record."""
    if kind.subdtype:
        return describe(kind.base), kind.shape
    if kind.fields is None:
        return "T" if kind.kind == "T" else kind.str
    if kind.hasobject:
        raise NotPlain("a record that holds objects is not plain data")
    fields = [kind.fields[name] for name in kind.names or ()]
    kinds, offsets = tuple(describe(f[0]) for f in fields), tuple(f[1] for f in fields)
    return kind.names, kinds, offsets, kind.itemsize, kind.isalignedstruct


@functools.lru_cache(100)
def _named_dtype(name: str) -> dtype:
    if not DTYPE_NAME.fullmatch(name):
        raise ValueError("not a dtype")
    return dtype(name)


def dtype_from(description: Any) -> dtype:
    if type(description) is str:
        return _named_dtype(description)
    if len(require(tuple, description)) == 2:
        kind = dtype((dtype_from(description[0]), _shape(description[1])))
    else:
        names, kinds, offsets = (list(require(tuple, part)) for part in description[:3])
        fields: Any = {"names": names, "formats": list(map(dtype_from, kinds)), "offsets": offsets}
        kind = dtype(fields | {"itemsize": description[3], "aligned": description[4]})
    if kind.hasobject:
        raise ValueError("not a plain dtype")
    return kind


def _shape(lengths: Any) -> tuple[int, ...]:
    return tuple(require(int, length) for length in require(tuple, lengths))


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
        items = require(tuple, data)
        entries = np.fromiter((require(str, i) for i in items) if kind.kind == "T" else items, kind)
    else:
        entries = frombuffer(require(bytes, data), kind)
    return entries.reshape(_shape(shape), order=order)


def join(description: Any, shape: Any, order: Any, writeable: bool, kind: int, data: Any) -> Any:
    entries = _entries(description, shape, order, data)
    array = (entries.view(KINDS[kind]) if kind else entries).copy(order)
    if not writeable:
        array.flags.writeable = False
    return array


def from_parts(parts: Any) -> ndarray:
    """A plain array for another codec to build on."""
    description, shape, order, _, _, data = require(tuple, parts)
    return _entries(description, shape, order, data).copy(order)


def refill(array: ndarray, *parts: Any) -> None:
    description, shape, order, writeable, _, data = parts
    entries = _entries(description, shape, order, data)
    if array.shape != entries.shape:
        array.shape = entries.shape
    if array.flags.writeable:
        np.copyto(ndarray.view(array, ndarray), entries, casting="equiv")
    if not writeable:
        array.flags.writeable = False


def is_unchanged(array: ndarray, parts: Any) -> bool:
    _, shape, order, _, _, data = parts
    if array.shape != shape:
        return False
    if type(data) is not bytes:
        return same(split(array)[5], data)
    if len(data) < LARGE:
        return ndarray.tobytes(array, order) == data
    return data.startswith(ndarray.view(array, ndarray).ravel(order).view("B").data)  # no copy


def owner_of(array: ndarray) -> ndarray:
    """The array whose memory this one uses."""
    base = array.base
    while base is not None:  # `as_strided` puts an object that is no array between the two
        array = base if isinstance(base, ndarray) else array
        base = getattr(base, "base", None)
    return array


def place_in(whole: ndarray, part: ndarray) -> tuple[Any, ...] | None:
    """What `view_of` needs to find `part` in a copy of `whole`, if it lies within it."""
    if not 0 < part.nbytes <= MAX_BYTES or part.dtype.hasobject or whole.dtype.hasobject:
        return None
    (start, end), (low, high) = byte_bounds(whole), byte_bounds(part)
    if low < start or high > end:
        return None
    offset = part.__array_interface__["data"][0] - start
    return describe(part.dtype), part.shape, part.strides, offset, part.flags.writeable, _kind(part)


def view_of(whole: ndarray, *place: Any) -> ndarray:
    description, shape, strides, offset, writeable, kind = place
    entry, shape, strides = dtype_from(description), _shape(shape), _shape(strides)
    size = math.prod(shape) * entry.itemsize
    reach = [(length - 1) * stride for length, stride in zip(shape, strides, strict=True)]
    low = offset + sum(step for step in reach if step < 0)
    high = offset + sum(step for step in reach if step > 0) + entry.itemsize
    is_within = 0 < size <= MAX_BYTES and 0 <= low <= high <= whole.nbytes
    if entry.hasobject or whole.dtype.hasobject or not (whole.flags.forc and is_within):
        raise ValueError("not a view")
    memory = ndarray.view(whole, ndarray).ravel("K").view("B")
    view: ndarray = ndarray(shape, entry, memory, offset, strides).view(KINDS[kind])
    if not writeable:
        view.flags.writeable = False
    return view


def _scalar_from(description: Any, data: bytes) -> Any:
    return _entries(description, (), "C", data).copy()[()]


def _flattened(state: Any) -> Any:
    """A generator's state in immutable parts, with each dict as a tuple of its items."""
    if isinstance(state, dict):
        return tuple((name, _flattened(part)) for name, part in state.items())
    return state.astype(np.uint64).tobytes() if isinstance(state, ndarray) else state


def _unflattened(part: Any) -> Any:
    if type(part) is tuple:
        return {name: _unflattened(each) for name, each in part}
    if type(part) not in (bytes, str, int, float):
        raise TypeError("not a generator's state")
    return frombuffer(part, np.uint64) if type(part) is bytes else part


def state_of(generator: Generator | RandomState) -> Any:
    if isinstance(generator, RandomState):
        return _flattened(generator.get_state(legacy=False))
    return _flattened(generator.bit_generator.state)


def set_state(generator: Generator | RandomState, *items: Any) -> None:
    state = _unflattened(items)
    inner = state["state"]
    # NumPy reads its memory at these positions unchecked, and an even increment can stall it.
    is_within = 0 <= inner.get("pos", 0) <= 624 and 0 <= state.get("buffer_pos", 0) <= 4
    if not is_within or require(int, inner.get("inc", 1)) % 2 == 0:
        raise ValueError("not a generator's state")
    if state["bit_generator"] == "MT19937":
        require_variety(inner["key"].tolist())
        inner["key"] = inner["key"].astype(np.uint32)
    if isinstance(generator, RandomState):
        generator.set_state(state)
    else:
        generator.bit_generator.state = state


def _generator_from(kind: Any, *items: Any) -> Any:
    generator = kind(BIT_GENERATORS[_unflattened(items)["bit_generator"]](0))
    set_state(generator, *items)
    return generator


ARRAY = Codec("ndarray", split, join, refill, is_same=is_unchanged)
register(ndarray, ARRAY, subclasses=True)
register(KINDS, ARRAY)
register(np.float64, Codec("float64", lambda x: (float(x),), lambda x: np.float64(float(x))))
register(np.str_, Codec("str_", lambda text: (str(text),), lambda t: np.str_(require(str, t))))
register(np.bytes_, Codec("bytes_", lambda b: (bytes(b),), lambda b: np.bytes_(require(bytes, b))))
register(
    np.generic,
    Codec("generic", lambda value: (describe(value.dtype), value.tobytes()), _scalar_from),
    subclasses=True,
)
register(dtype, Codec("dtype", lambda value: (describe(value),), dtype_from), subclasses=True)
for _generator in (Generator, RandomState):
    _join = functools.partial(_generator_from, _generator)
    register(_generator, Codec(_generator.__name__, state_of, _join, set_state))
