"""The codecs of SciPy's sparse matrices and arrays.

SciPy's compiled code trusts a matrix's indices, so each one is checked here. They travel within
the matrix's own parts, and never as twins, which could be changed after the check.
"""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from grader.boundary import arrays
from grader.boundary.codecs import Codec, register, require

# The two layouts that are made of Python objects travel as another.
TRAVELS_AS = {"lil": "csr", "dok": "coo"}
LAYOUTS = ("csr", "csc", "bsr", "coo", "dia", *TRAVELS_AS)
MAX_SIDE = 2**40


def _split(matrix: Any) -> tuple[Any, ...]:
    matrix = matrix.asformat(TRAVELS_AS.get(matrix.format, matrix.format))
    if matrix.format == "coo":
        indices = matrix.coords
    else:
        indices = [matrix.offsets] if matrix.format == "dia" else [matrix.indices, matrix.indptr]
    return tuple(map(int, matrix.shape)), *map(arrays.split, [matrix.data, *indices])


def _join(layout: str, flavour: str, shape: Any, *parts: Any) -> Any:
    data, *indices = map(arrays.from_parts, parts)
    _insist(all(0 <= require(int, side) <= MAX_SIDE for side in require(tuple, shape)))
    _insist(data.dtype.kind in "biufc" and data.dtype.isnative)
    _insist(all(each.dtype in (np.int32, np.int64) and each.ndim == 1 for each in indices))
    travelled = TRAVELS_AS.get(layout, layout)
    contents = (data, tuple(indices)) if travelled == "coo" else (data, *indices)
    matrix = getattr(sparse, f"{travelled}_{flavour}")(contents, shape=shape)
    if travelled == "dia":
        _insist(len(indices) == 1 and _all_within(indices[0], -(2**30), 2**30))
    elif travelled != "coo":  # whose constructor checks it
        _check_compressed(matrix, *indices)
    return matrix.asformat(layout)


def _check_compressed(matrix: Any, indices: np.ndarray, starts: np.ndarray) -> None:
    """SciPy's own check overlooks the starts of a matrix that claims to be empty."""
    width = matrix.shape[0 if matrix.format == "csc" else -1]
    if matrix.format == "bsr":
        _insist(not any(np.remainder(matrix.shape, matrix.blocksize)))
        width //= matrix.blocksize[1]
    _insist(_all_within(starts, 0, len(indices) + 1) and (np.diff(starts) >= 0).all())
    _insist(_all_within(indices[: starts[-1]], 0, width))


def _all_within(indices: np.ndarray, low: int, end: int) -> bool:
    return not indices.size or low <= int(indices.min()) <= int(indices.max()) < end


def _insist(is_sound: Any) -> None:
    if not is_sound:
        raise ValueError("not a sparse matrix")


def _refill(layout: str, flavour: str, matrix: Any, *parts: Any) -> None:
    matrix.__dict__ = vars(_join(layout, flavour, *parts))


for _layout in LAYOUTS:
    for _flavour in ("matrix", "array"):
        _name = f"{_layout}_{_flavour}"
        _makers = partial(_join, _layout, _flavour), partial(_refill, _layout, _flavour)
        _codec = Codec(f"scipy.sparse.{_name}", _split, *_makers)
        register(getattr(sparse, _name), _codec, subclasses=True)
