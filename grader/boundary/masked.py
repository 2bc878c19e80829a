"""The codec of NumPy's masked arrays."""

from typing import Any

import numpy as np

from grader.boundary import arrays
from grader.boundary.codecs import Codec, register


def _split(array: Any) -> tuple[Any, ...]:
    mask = None if array.mask is np.ma.nomask else arrays.split(np.asarray(array.mask))
    fill = arrays.split(np.asarray(array.fill_value))
    return arrays.split(array.data), mask, fill, array.hardmask


def _join(data: Any, mask: Any, fill: Any, is_hard: bool) -> Any:
    flags = np.ma.nomask if mask is None else arrays.from_parts(mask)
    make: Any = np.ma.MaskedArray
    array = make(arrays.from_parts(data), flags, hard_mask=bool(is_hard))
    if arrays.split(np.asarray(array.fill_value)) != fill:  # setting it would shorten "N/A"
        array.fill_value = arrays.from_parts(fill)[()]
    return array


def _refill(array: Any, *parts: Any) -> None:
    new = _join(*parts)
    np.copyto(array.data, new.data, casting="equiv")
    array.mask, array.fill_value = new.mask, new.fill_value


register(np.ma.MaskedArray, Codec("numpy.ma.array", _split, _join, _refill), subclasses=True)
register(type(np.ma.masked), Codec("numpy.ma.masked", lambda _: (), lambda: np.ma.masked))
