"""The table of the types whose values travel by copy.

A codec's `join` and `refill` run on the trusted side on parts that student code chose. They must
build inert data, and never evaluate, unpickle or look up anything by a name among the parts.
What they build must be no larger than the message, so they `require` a part's type before they
iterate over it: it could be a vast range, or a list that the message names many times.
"""

import array
import dataclasses
import datetime
import decimal
import fractions
import functools
import importlib
import operator
import pathlib
import random
import types
import zoneinfo
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any, TypeVar

T = TypeVar("T")
Split = Callable[[Any], Sequence[Any]]

# The modules of this package that hold the codecs of other libraries, by the library's name.
# Their tags begin with that name and a dot.
OPTIONAL = {
    "numpy.ma": "masked",
    "pandas": "frames",
    "scipy.sparse": "sparse",
    "torch": "tensors",
}


class NotPlain(TypeError):
    """Raised by `split` for a value that cannot be copied, although others of its type can."""


@dataclasses.dataclass(frozen=True)
class Codec:
    tag: str
    split: Split  # into parts, which travel as any other values do
    join: Callable[..., Any]  # from those parts
    # Only for a mutable type, whose two copies are kept in step:
    refill: Callable[..., object] | None = None  # takes the value, and then new parts
    summary: Split | None = None  # to be watched for changes in place of the parts
    is_same: Callable[[Any, Any], bool] | None = None  # a quick test of a value and its snapshot
    is_held: Callable[[Any], bool] | None = None  # by something that Python does not count
    can_hold_itself: bool = False  # then `join` is given no parts, and `refill` follows

    def snapshot(self, value: Any) -> Sequence[Any]:
        return (self.summary or self.split)(value)

    @functools.cached_property
    def is_unchanged(self) -> Callable[[Any, Any], bool]:
        return self.is_same or (lambda value, snapshot: same(self.snapshot(value), snapshot))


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
    for library, module in OPTIONAL.items():
        if f"{dotted_name}.".startswith(f"{library}."):
            importlib.import_module(f"{__package__}.{module}")


def same(a: Any, b: Any) -> bool:
    """Whether these are one object, or immutable values that no program can tell apart."""
    kind = type(a)
    if a is b or kind is not type(b):
        return a is b
    if kind is tuple:
        return len(a) == len(b) and (all(map(operator.is_, a, b)) or all(map(same, a, b)))
    if kind in (bytes, str, int):
        return bool(a == b)
    if kind is float:
        return bool(a.hex() == b.hex())
    codec = BY_TYPE.get(kind)
    return bool(codec and not codec.refill and same(codec.split(a), codec.split(b)))


def require(kind: type[T], part: Any) -> T:
    if not issubclass(type(part), kind):  # a proxy can deceive isinstance
        raise TypeError(f"not a {kind.__name__}")
    checked: T = part
    return checked


def _container(kind: type, split: Split, refill: Callable[..., object]) -> None:
    register(kind, Codec(kind.__name__, split, kind, refill, can_hold_itself=True))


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


def _array_from(code: str, data: bytes) -> array.array:
    return array.array(code, require(bytes, data))


def _refill_array(value: array.array, code: str, data: bytes) -> None:
    value[:] = _array_from(code, data)


def require_variety(words: Iterable[int]) -> None:
    """A Mersenne Twister of zeros would make a check's inputs zeros, or its sampling endless."""
    if len(set(words)) < 600:
        raise ValueError("not a generator's state")


def set_random_state(generator: random.Random, version: int, words: Any, spare: Any) -> None:
    require_variety(require(tuple, words))
    generator.setstate((version, words, None if spare is None else require(float, spare)))


def _random_from(*state: Any) -> random.Random:
    generator = random.Random(0)
    set_random_state(generator, *state)
    return generator


def _time_parts(time: Any) -> tuple[Any, ...]:
    zone = time.tzinfo
    if zone and type(zone) not in BY_TYPE:  # another library's, of which the offset is enough
        offset = time.utcoffset()
        zone = None if offset is None else datetime.timezone(offset, time.tzname() or "")
    return time.hour, time.minute, time.second, time.microsecond, zone, time.fold


# `dataclasses` knows a field's kind, and the lack of a default, by the identity of these.
FIELD_KINDS = [vars(dataclasses)[name] for name in ("_FIELD", "_FIELD_CLASSVAR", "_FIELD_INITVAR")]
FIELD_OPTIONS = ("default", "default_factory", "init", "repr", "compare", "kw_only")


def _field_parts(field: Any) -> tuple[Any, ...]:
    kind = FIELD_KINDS.index(field._field_type)
    return field.name, field.type, kind, *operator.attrgetter(*FIELD_OPTIONS)(field)


def _field_from(name: str, annotation: Any, kind: int, *options: Any) -> Any:
    field = dataclasses.field(**dict(zip(FIELD_OPTIONS, options, strict=True)))
    field.name, field.type, field._field_type = require(str, name), annotation, FIELD_KINDS[kind]
    return field


_container(list, tuple, _refill_list)
_container(set, tuple, _refill_set)
_container(dict, _items, _refill_dict)
_container(OrderedDict, _items, _refill_dict)
_container(Counter, _items, _refill_dict)
_container(defaultdict, lambda value: (value.default_factory, *_items(value)), _refill_defaultdict)
_container(deque, lambda value: (value.maxlen, *value), _refill_deque)
_container(
    types.SimpleNamespace,
    lambda value: _items(vars(value)),
    lambda value, *items: _refill_dict(vars(value), *items),
)
register(
    bytearray,
    Codec(
        "bytearray",
        lambda value: (bytes(value),),
        lambda data: bytearray(require(bytes, data)),
        lambda value, data: bytearray.__init__(value, require(bytes, data)),
    ),
)
register(
    array.array,
    Codec("array.array", lambda value: (value.typecode, bytes(value)), _array_from, _refill_array),
)
register(random.Random, Codec("Random", random.Random.getstate, _random_from, set_random_state))

IMMUTABLE: dict[type, tuple[Split, Callable[..., Any]]] = {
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
    type(dataclasses.MISSING): (lambda value: (), lambda: dataclasses.MISSING),
    dataclasses.Field: (_field_parts, _field_from),
    types.MappingProxyType: (lambda value: (dict(value),), types.MappingProxyType),
    type({}.keys()): (tuple, lambda *keys: dict.fromkeys(keys).keys()),
    type({}.values()): (tuple, lambda *values: dict(enumerate(values)).values()),
    type({}.items()): (tuple, lambda *items: dict(require(tuple, i) for i in items).items()),
    decimal.Decimal: (lambda value: (str(value),), decimal.Decimal),
    fractions.Fraction: (
        operator.attrgetter("numerator", "denominator"),
        lambda above, below: fractions.Fraction(above, require(int, below)),
    ),
    datetime.date: (operator.attrgetter("year", "month", "day"), datetime.date),
    datetime.time: (_time_parts, lambda *parts: datetime.time(*parts[:5], fold=parts[5])),
    datetime.datetime: (
        lambda value: (value.year, value.month, value.day, *_time_parts(value)),
        lambda *parts: datetime.datetime(*parts[:8], fold=parts[8]),
    ),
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
