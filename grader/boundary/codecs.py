"""The table of the types whose values travel by copy.

A codec's `join` and `refill` run on the trusted side on parts that student code chose. They must
build inert data, and never evaluate, unpickle or look up anything by a name among the parts.
"""

import array
import datetime
import decimal
import fractions
import importlib
import operator
import pathlib
import random
import types
import zoneinfo
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

# The modules of this package that hold the codecs of optional libraries, by the library's name.
# Their tags begin with that name and a dot.
OPTIONAL: dict[str, str] = {}


@dataclass(frozen=True, slots=True)
class Codec:
    tag: str
    split: Callable[[Any], Sequence[Any]]  # into parts, which travel as any other values do
    join: Callable[..., Any]  # from those parts
    # Only for a mutable type, whose two copies are kept in step:
    refill: Callable[..., object] | None = None  # takes the value, and then new parts
    snapshot: Callable[[Any], Any] | None = None
    is_unchanged: Callable[[Any, Any], bool] | None = None  # takes the value and its snapshot
    can_hold_itself: bool = False  # then `join` is given no parts, and `refill` follows
    may_be_a_view: bool = False  # then it can change although nothing refers to it


BY_TYPE: dict[type, Codec] = {}
BY_TAG: dict[str, Codec] = {}
INHERITED: dict[type, Codec] = {}  # these also serve subclasses, which arrive as the base class


def register(kinds: type | Iterable[type], codec: Codec, subclasses: bool = False) -> None:
    for kind in [kinds] if isinstance(kinds, type) else kinds:
        BY_TYPE[kind] = codec
        if subclasses:
            INHERITED[kind] = codec
    BY_TAG[codec.tag] = codec


def codec_for(kind: type) -> Codec | None:
    if kind not in BY_TYPE:
        for base in kind.__mro__:
            _load(str(base.__module__))
        inherited = (INHERITED[base] for base in kind.__mro__ if base in INHERITED)
        return BY_TYPE.get(kind) or next(inherited, None)
    return BY_TYPE[kind]


def codec_named(tag: str) -> Codec:
    if tag not in BY_TAG:
        _load(tag)
    return BY_TAG[tag]


def _load(dotted_name: str) -> None:
    if module := OPTIONAL.get(dotted_name.partition(".")[0]):
        importlib.import_module(f"{__package__}.{module}")


def container(
    kind: type, split: Callable[[Any], Sequence[Any]], refill: Callable[..., object]
) -> None:
    """Register a mutable type that is unchanged for as long as it holds the same objects."""

    def is_unchanged(value: Any, before: Sequence[Any]) -> bool:
        now = split(value)
        return len(now) == len(before) and all(map(operator.is_, now, before))

    register(kind, Codec(kind.__name__, split, kind, refill, split, is_unchanged, True))


def with_state(
    tag: str, split: Callable[[Any], Sequence[Any]], join: Any, refill: Callable[..., object]
) -> Codec:
    """The codec of a mutable type whose parts can be compared with ==."""
    return Codec(tag, split, join, refill, split, lambda value, before: split(value) == before)


def _items(mapping: Any) -> tuple[Any, ...]:
    return tuple(chain.from_iterable(mapping.items()))


def _refill_list(value: list[Any], *items: Any) -> None:
    value[:] = items


def _refill_set(value: set[Any], *items: Any) -> None:
    value.clear()
    value.update(items)


def _refill_dict(value: dict[Any, Any], *items: Any) -> None:
    value.clear()
    value.update(dict(zip(items[::2], items[1::2], strict=True)))


def _refill_defaultdict(value: defaultdict[Any, Any], factory: Any, *items: Any) -> None:
    value.default_factory = factory
    _refill_dict(value, *items)


def _refill_deque(value: deque[Any], maxlen: int | None, *items: Any) -> None:
    deque.__init__(value, items, maxlen)


def _refill_array(value: array.array, code: str, data: bytes) -> None:
    value[:] = array.array(code, bytes(memoryview(data)))


def _random_from(*state: Any) -> random.Random:
    generator = random.Random(0)
    generator.setstate(state)
    return generator


def _time_parts(time: Any) -> tuple[Any, ...]:
    return time.hour, time.minute, time.second, time.microsecond, time.tzinfo, time.fold


container(list, tuple, _refill_list)
container(set, tuple, _refill_set)
for _kind in (dict, OrderedDict, Counter):
    container(_kind, _items, _refill_dict)
container(defaultdict, lambda value: (value.default_factory, *_items(value)), _refill_defaultdict)
container(deque, lambda value: (value.maxlen, *value), _refill_deque)
container(
    types.SimpleNamespace,
    lambda value: _items(vars(value)),
    lambda value, *items: _refill_dict(vars(value), *items),
)
register(
    bytearray,
    with_state(
        "bytearray",
        lambda value: (bytes(value),),
        lambda data: bytearray(memoryview(data)),
        lambda value, data: bytearray.__init__(value, memoryview(data)),
    ),
)
register(
    array.array,
    with_state("array", lambda value: (value.typecode, bytes(value)), array.array, _refill_array),
)
register(
    random.Random,
    with_state(
        "Random", random.Random.getstate, _random_from, lambda value, *state: value.setstate(state)
    ),
)

IMMUTABLE: dict[type, tuple[Callable[[Any], Sequence[Any]], Callable[..., Any]]] = {
    tuple: (tuple, lambda *items: items),
    frozenset: (tuple, lambda *items: frozenset(items)),
    int: (lambda value: (hex(value),), lambda digits: int(digits, 16)),
    str: (
        lambda value: (value.encode(errors="surrogatepass"),),
        lambda data: bytes.decode(data, errors="surrogatepass"),
    ),
    complex: (operator.attrgetter("real", "imag"), complex),
    range: (operator.attrgetter("start", "stop", "step"), range),
    slice: (operator.attrgetter("start", "stop", "step"), slice),
    types.EllipsisType: (lambda value: (), lambda: ...),
    types.NotImplementedType: (lambda value: (), lambda: NotImplemented),
    types.MappingProxyType: (lambda value: (dict(value),), types.MappingProxyType),
    type({}.keys()): (tuple, lambda *keys: dict.fromkeys(keys).keys()),
    type({}.values()): (tuple, lambda *values: dict(enumerate(values)).values()),
    type({}.items()): (tuple, lambda *items: dict(items).items()),
    decimal.Decimal: (lambda value: (str(value),), decimal.Decimal),
    fractions.Fraction: (operator.attrgetter("numerator", "denominator"), fractions.Fraction),
    datetime.date: (operator.attrgetter("year", "month", "day"), datetime.date),
    datetime.time: (_time_parts, lambda *parts: datetime.time(*parts[:5], fold=parts[5])),
    datetime.datetime: (lambda value: (value.date(), value.timetz()), datetime.datetime.combine),
    datetime.timedelta: (
        operator.attrgetter("days", "seconds", "microseconds"),
        datetime.timedelta,
    ),
    datetime.timezone: (lambda value: value.__getinitargs__(), datetime.timezone),
    zoneinfo.ZoneInfo: (lambda value: (value.key,), zoneinfo.ZoneInfo),
    type(pathlib.Path()): (lambda value: (str(value),), pathlib.Path),
    pathlib.PurePosixPath: (lambda value: (str(value),), pathlib.PurePosixPath),
}
for _kind, (_split, _join) in IMMUTABLE.items():
    register(_kind, Codec(_kind.__name__, _split, _join))
