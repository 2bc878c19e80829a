"""The codecs of pandas' values.

A frame's columns and indexes travel within its own parts, and never as twins: category codes
could otherwise be changed after they are checked. No text reaches pandas as the name of a dtype
or a time zone, since such a name can make it open a file.
"""

import contextlib
import datetime
import warnings
import zoneinfo
from collections.abc import Callable
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray, ExtensionDtype
from pandas.tseries.frequencies import to_offset

from grader.boundary import arrays
from grader.boundary.codecs import Codec, NotPlain, Split, register, require, same

INTEGERS = [f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)]
NULLABLE = [getattr(pd, f"{name}Dtype") for name in ["Boolean", "Float32", "Float64", *INTEGERS]]


def _zone_parts(zone: Any) -> Any:
    """The zone itself, or its name if it is one of pytz's."""
    if zone is None or type(zone) in (datetime.timezone, zoneinfo.ZoneInfo):
        return zone
    if name := getattr(zone, "zone", None):
        return name
    if zone.utcoffset(None) is None:
        raise NotPlain("a time zone of dateutil is not plain data")
    return datetime.timezone(zone.utcoffset(None))


def _zone_from(part: Any) -> Any:
    if type(part) is str:
        import pytz  # only pandas 2 needs it

        return pytz.timezone(part)
    return part if type(part) is zoneinfo.ZoneInfo else require(datetime.timezone, part)


def _dtype_from(part: Any) -> Any:
    return part if issubclass(type(part), np.dtype) else require(ExtensionDtype, part)


def _column_parts(column: Any) -> tuple[Any, ...]:
    """The dtype of a Series, an Index or an extension array, and the NumPy arrays that it holds."""
    kind = column.dtype
    if isinstance(kind, np.dtype) or type(column) is pd.arrays.NumpyExtensionArray:
        return None, arrays.split(np.asarray(column))
    array = getattr(column, "array", column)
    if isinstance(kind, pd.IntervalDtype):
        return kind, _column_parts(array.left), _column_parts(array.right)
    if isinstance(kind, pd.CategoricalDtype):
        held = [array.codes]
    elif isinstance(kind, pd.DatetimeTZDtype | pd.PeriodDtype):
        held = [array.asi8]
    elif isinstance(kind, pd.StringDtype | pd.SparseDtype):
        held = [np.asarray(array)]
    elif type(kind) in NULLABLE:
        held = [array.to_numpy(kind.numpy_dtype, na_value=False), array.isna()]
    else:
        raise NotPlain(f"a column of type {kind} is not plain data")
    return kind, *map(arrays.split, held)


def _column_from(parts: Any) -> Any:
    kind, *rest = require(tuple, parts)
    if type(kind) is pd.IntervalDtype:
        left, right = map(_column_from, rest)
        return pd.arrays.IntervalArray.from_arrays(left, right, kind.closed)
    values, *mask = map(arrays.from_parts, rest)
    if values.ndim != 1:
        raise ValueError("not a column")
    if kind is None:
        return values
    if type(kind) is pd.CategoricalDtype:
        return pd.Categorical.from_codes(values, dtype=kind, validate=True)
    if type(kind) is pd.DatetimeTZDtype:
        instants = pd.DatetimeIndex(_integers(values).view(f"M8[{kind.unit}]"))
        return instants.tz_localize("UTC").tz_convert(kind.tz).array
    if type(kind) is pd.PeriodDtype:
        return pd.arrays.PeriodArray(_integers(values), dtype=kind)
    if type(kind) is pd.StringDtype:
        texts = [text if type(text) is str else None for text in values.tolist()]
        return pd.array(texts, dtype=kind)
    if type(kind) is pd.SparseDtype:
        return pd.arrays.SparseArray(values, fill_value=kind.fill_value)
    return require(ExtensionDtype, kind).construct_array_type()(values, *mask)


def _integers(values: np.ndarray) -> np.ndarray:
    return values.astype(np.int64, casting="same_kind", copy=False)


def _labels_from(parts: Any) -> Any:
    column = _column_from(parts)
    return pd.Index(column, dtype=column.dtype, copy=False, tupleize_cols=False)


def _index_parts(index: Any) -> tuple[Any, ...]:
    names = tuple(index.names)
    if isinstance(index, pd.RangeIndex):
        return "range", names, range(index.start, index.stop, index.step)
    if isinstance(index, pd.MultiIndex):
        levels, codes = map(_column_parts, index.levels), map(arrays.split, index.codes)
        return "levels", names, tuple(levels), tuple(codes)
    is_timed = isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex)
    return "labels", names, _column_parts(index), index.freqstr if is_timed else None


def _index_from(parts: Any) -> Any:
    form, names, contents, *rest = require(tuple, parts)
    if form == "range":
        index = pd.RangeIndex.from_range(require(range, contents))
    elif form == "levels":
        levels = [_labels_from(level) for level in require(tuple, contents)]
        codes = [_integers(arrays.from_parts(each)) for each in require(tuple, rest[0])]
        if any(each.ndim != 1 for each in codes):
            raise ValueError("not an index")
        index = pd.MultiIndex(levels, codes, verify_integrity=True)
    else:
        index = _labels_from(contents)
        if rest[0] is not None:
            with contextlib.suppress(ValueError):  # such as business days with their own holidays
                index.freq = require(str, rest[0])
    index.names = require(tuple, names)
    return index


def _series_parts(series: Any) -> tuple[Any, ...]:
    return _column_parts(series), _index_parts(series.index), series.name, series.attrs or None


def _series_from(column: Any, index: Any, name: Any, attrs: Any) -> Any:
    values = _column_from(column)
    series = pd.Series(values, _index_from(index), values.dtype, name, copy=False)
    return _with_attrs(series, attrs)


def _with_attrs(value: Any, attrs: Any) -> Any:
    value.attrs = {} if attrs is None else require(dict, attrs)
    return value


def _refill_series(series: Any, *parts: Any) -> None:
    new = _series_from(*parts)
    if same((series.dtype, _index_parts(series.index)), (new.dtype, parts[1])):
        # In place, as it was there, since it may be a column of a frame.
        with warnings.catch_warnings(), contextlib.suppress(TypeError):  # if it is sparse
            warnings.simplefilter("ignore")
            series.iloc[:] = new.array
    if not same(_series_parts(series), parts):
        series._update_inplace(new)
        series.name, series.attrs = new.name, new.attrs


def _frame_parts(frame: Any) -> tuple[Any, ...]:
    """The frame keeps its blocks, which decide whether `to_numpy` gives a view of it."""
    blocks: list[tuple[Any, ...]] = []
    for block in frame._mgr.blocks:
        places = tuple(block.mgr_locs.as_array.tolist())
        if type(block.values) is np.ndarray:
            blocks.append((places, arrays.split(block.values.T)))
        else:
            blocks += [(place, _column_parts(frame.iloc[:, place])) for place in places]
    return _index_parts(frame.index), _index_parts(frame.columns), frame.attrs or None, *blocks


def _frame_from(index: Any, columns: Any, attrs: Any, *blocks: Any) -> Any:
    rows = _index_from(index)
    pieces, order = [], []
    for places, parts in blocks:
        is_block = type(places) is tuple
        values = arrays.from_parts(parts) if is_block else _column_from(parts)
        order += [require(int, place) for place in (places if is_block else [places])]
        shape = (len(rows), len(places)) if is_block else (len(rows),)
        if values.shape != shape:
            raise ValueError("not a block")
        pieces.append(pd.DataFrame(values, dtype=values.dtype, copy=False))
    frame = _side_by_side(pieces) if pieces else pd.DataFrame(index=rows)
    if order != sorted(order):
        frame = frame.take(np.argsort(order), axis=1)
    frame.index, frame.columns = rows, _index_from(columns)
    return _with_attrs(frame, attrs)


def _side_by_side(pieces: list[Any]) -> Any:
    # From version 3 on, pandas copies only when it must, and warns of the argument.
    options = {"copy": False} if pd.__version__.startswith("2.") else {}
    return pd.concat(pieces, axis=1, ignore_index=True, **options)


def _refill_frame(frame: Any, *parts: Any) -> None:
    new = _frame_from(*parts)
    frame._update_inplace(new)
    frame.attrs = new.attrs


def _array_from(*parts: Any) -> Any:
    column = _column_from(parts)
    return pd.array(column, dtype=column.dtype, copy=False)


def _refill_array(array: Any, *parts: Any) -> None:
    array[:] = _array_from(*parts)


def _timestamp_from(instant: Any, zone: Any) -> Any:
    time = pd.Timestamp(require(np.datetime64, instant))
    return time if zone is None else time.tz_localize("UTC").tz_convert(_zone_from(zone))


def _offset_parts(offset: Any) -> tuple[str]:
    with contextlib.suppress(ValueError):
        if to_offset(offset.freqstr) == offset:
            return (offset.freqstr,)
    raise NotPlain("an offset with no name is not plain data")


def _categories_from(categories: Any, is_ordered: Any) -> Any:
    labels = None if categories is None else _labels_from(categories)
    return pd.CategoricalDtype(labels, bool(is_ordered))


def _string_dtype_from(storage: Any, has_nan: Any) -> Any:
    return pd.StringDtype(require(str, storage), **({"na_value": np.nan} if has_nan else {}))


IMMUTABLE: dict[type, tuple[Split, Callable[..., Any]]] = {
    pd.Index: (_index_parts, lambda *parts: _index_from(parts)),
    type(pd.NA): (lambda _: (), lambda: pd.NA),
    type(pd.NaT): (lambda _: (), lambda: pd.NaT),
    pd.Timestamp: (lambda time: (time.asm8, _zone_parts(time.tz)), _timestamp_from),
    pd.Timedelta: (lambda span: (span.asm8,), lambda s: pd.Timedelta(require(np.timedelta64, s))),
    pd.Period: (
        lambda period: (period.ordinal, period.freqstr),
        lambda ordinal, freq: pd.Period(ordinal=require(int, ordinal), freq=require(str, freq)),
    ),
    pd.Interval: (
        attrgetter("left", "right", "closed"),
        lambda left, right, closed: pd.Interval(left, right, require(str, closed)),
    ),
    pd.offsets.BaseOffset: (_offset_parts, lambda name: to_offset(require(str, name))),
    pd.CategoricalDtype: (
        lambda kind: (
            None if kind.categories is None else _column_parts(kind.categories),
            kind.ordered,
        ),
        _categories_from,
    ),
    pd.DatetimeTZDtype: (
        lambda kind: (kind.unit, _zone_parts(kind.tz)),
        lambda unit, zone: pd.DatetimeTZDtype(require(str, unit)[:2], _zone_from(zone)),
    ),
    pd.PeriodDtype: (lambda kind: (kind.name,), lambda name: pd.PeriodDtype(require(str, name))),
    pd.IntervalDtype: (
        attrgetter("subtype", "closed"),
        lambda subtype, closed: pd.IntervalDtype(_dtype_from(subtype), require(str, closed)),
    ),
    pd.SparseDtype: (
        attrgetter("subtype", "fill_value"),
        lambda subtype, fill: pd.SparseDtype(require(np.dtype, subtype), fill),
    ),
    pd.StringDtype: (lambda kind: (kind.storage, kind.na_value is not pd.NA), _string_dtype_from),
}
for _kind in NULLABLE:
    IMMUTABLE[_kind] = (lambda _: (), _kind)
for _kind, _functions in IMMUTABLE.items():
    register(_kind, Codec(f"pandas.{_kind.__name__}", *_functions), subclasses=True)
for _kind, _codec in {
    pd.DataFrame: Codec("pandas.DataFrame", _frame_parts, _frame_from, _refill_frame),
    pd.Series: Codec("pandas.Series", _series_parts, _series_from, _refill_series),
    ExtensionArray: Codec("pandas.array", _column_parts, _array_from, _refill_array),
}.items():
    register(_kind, _codec, subclasses=True)
