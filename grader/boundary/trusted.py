"""The grader's side of the conversation, and all that it refuses the worker.

- The course's own objects stay here, and offer only calls and their public attributes.
- A library's object, such as an estimator, *moves* to the worker, and a proxy takes its place.
  Here its methods would let student code read our files.
- Expected values are not handed to a student's object that could then claim to equal them.
"""

import contextlib
import enum
import functools
import importlib
import io
import pickle
import types
from collections.abc import Callable
from typing import Any

from grader.boundary import classes, offers, proxy, wire
from grader.boundary.codecs import Codec, codec_for, require
from grader.boundary.offers import CALL_ONLY
from grader.boundary.peer import Channel, Peer
from grader.boundary.proxy import COMPARISONS, OPERATORS, Proxy, is_proxy
from grader.boundary.values import Twin

# The methods of plain values with which checks compare. See `may_hand_over`.
COMPARING_METHODS = frozenset(
    """
    equals equal allclose isclose compare eq ne lt le gt ge sub subtract dist isin issubset
    issuperset isdisjoint difference symmetric_difference intersection startswith endswith count
    add mul multiply div divide truediv dot corr cov index find union merge where
    """.split()  # noqa: SIM905
)
INTERNALS = (types.FrameType, types.CodeType, types.TracebackType, types.CellType)
TEXT_METHODS = ("__repr__", "__str__", "__format__")
# The parts of a library's object that a check may hold too: estimators, layers and artists.
MARKS_OF_A_PART = ("get_params", "state_dict", "get_figure")
set_class = vars(object)["__class__"].__set__


class TrustedPeer(Peer):
    max_received = wire.MAX_BYTES

    def __init__(self, channel: Channel) -> None:
        super().__init__(channel, step=1)
        self.originals: dict[int, Callable[[], object]] = {}  # undo what the worker has changed
        self.remembered: dict[tuple[str, str], Any] = {}  # by the names of module and function
        self.annexed: dict[tuple[int, str], Any] = {}  # attributes that only the worker sees
        self.leaving: dict[int, Any] = {}
        self.readers["yours"] = self._read_ours
        self.handlers |= {"moved": self._moved, "rebound": self.remembered.clear}

    def origin(self, module: str) -> str:
        """Whose the module is: a "library", "shared" with the worker, or else "private"."""
        raise NotImplementedError

    def may_hand_over(self, name: str, is_needed: Callable[[], bool] = lambda: True) -> bool:
        """Whether the check is meant to give its data to this method of a student's object.

        It is if it did so with the reference, and `is_needed()` was true then. Where it is not,
        the check expects plain data, and the object is read as that.
        """
        raise NotImplementedError

    def undo(self) -> None:
        """Put back all of ours that the worker has changed or taken."""
        while self.originals:
            with contextlib.suppress(Exception):
                self.originals.popitem()[1]()

    def before_change(self, twin: Twin) -> None:
        if twin.number > 0 and id(twin.value) not in self.originals:
            assert twin.codec and twin.codec.refill
            parts = twin.codec.split(twin.value)
            self.originals[id(twin.value)] = functools.partial(
                twin.codec.refill, twin.value, *parts
            )

    def is_shared(self, kind: type) -> bool:
        return self.origin(kind.__module__) == "shared"

    def shows_members(self, kind: type) -> bool:
        return False

    def may_raise(self, kind: type) -> bool:
        """The worker learns of such classes as pytest's Skipped if a callback raises one."""
        return issubclass(kind, Exception | SystemExit) and not classes.is_a_frameworks(kind)

    # What leaves

    def inherited_codec(self, kind: type) -> Codec | None:
        codec = codec_for(kind)
        if codec and self.origin(kind.__module__) != "library":
            raise TypeError(f"a copy would lose what {kind.__name__} overrides")
        return codec

    def other(self, value: Any) -> Any:
        kind = type(value)
        if self._stays(value):
            if isinstance(value, INTERNALS) or issubclass(kind, types.ModuleType):
                return None
            if isinstance(value, CALL_ONLY):
                return self.reference(value, types.FunctionType)
            return super().other(value)
        pickler = _Pickler(self, value)
        try:
            data = pickler.pickled()
        except (pickle.PicklingError, TypeError, AttributeError):
            return super().other(value)
        others, number = self.trees(pickler.others), self.add(value).number
        moved = [number if each is value else self.add(each).number for each in pickler.moved]
        self.leaving.update(zip(moved, pickler.moved, strict=True))
        return ["pickle", number, self.tree(data), moved, *others]

    def _stays(self, value: Any) -> bool:
        if issubclass(type(value), types.ModuleType):
            return self.origin(value.__name__) == "private"
        if isinstance(value, types.BuiltinMethodType):
            return not isinstance(value.__self__, types.ModuleType | type | None)
        if isinstance(value, type | types.FunctionType):
            return self.origin(value.__module__) == "private" or "<" in value.__qualname__
        streams = (io.IOBase, types.GeneratorType, types.MethodWrapperType, BaseException)
        if isinstance(value, (*INTERNALS, *CALL_ONLY, *streams)) or hasattr(
            type(value), "__next__"
        ):
            return True
        wrapped = getattr(value, "__dict__", {}).get("__wrapped__")  # as by functools.cache
        is_a_wrapper = wrapped is not None and self._stays(wrapped)
        return is_a_wrapper or self.origin(type(value).__module__) == "private"

    def _moved(self, twin_number: int, number: int, mirror: type) -> None:
        value = self.leaving.pop(twin_number)
        self.forget([twin_number])
        kind = type(value)
        if not issubclass(mirror, Proxy):
            raise TypeError("not a mirror")
        set_class(value, mirror)
        self.link(value, number, object.__hash__(value))

        def come_back() -> None:
            set_class(value, kind)
            del proxy.LINKS[id(value)]

        self.originals[id(value)] = come_back

    # What the worker may ask

    def _read_ours(self, number: int) -> Any:
        """A class that was only described, such as a file's, must not be had for a callback."""
        value = self.exported[number]
        is_class = issubclass(type(value), type)
        if is_class and not (self._is_the_courses(value) or classes.is_harmless(value)):
            return Exception if issubclass(value, BaseException) else object
        return value

    def perform(self, action: str, arguments: list[Any]) -> Any:
        target: Any = arguments[0]
        is_class = issubclass(type(target), type)
        if id(target) not in self.export_numbers or (is_class and not self._is_the_courses(target)):
            raise AttributeError("the check does not offer that")
        asks_for_text = action == "special" and arguments[1] in TEXT_METHODS
        if asks_for_text and isinstance(target, CALL_ONLY):
            return "<function of the check>"  # its own text would show the arguments that it holds
        return super().perform(action, arguments)

    def _is_the_courses(self, kind: type) -> bool:
        is_framework = kind.__module__.partition(".")[0] in classes.FRAMEWORKS
        return self.origin(kind.__module__) != "library" and not is_framework

    def do_getattr(self, target: Any, name: str) -> Any:
        if (id(target), require(str, name)) in self.annexed:
            return self.annexed[id(target), name][1]
        if not offers.may_read(target, name):
            raise AttributeError(f"the check's {type(target).__name__} does not offer {name}")
        return offers.read(target, name)

    def do_setattr(self, target: Any, name: str, value: Any) -> None:
        if offers.may_change(target, require(str, name)):
            setattr(target, name, value)
        else:
            self.annexed[id(target), name] = target, value  # which keeps its id from being reused

    def do_delattr(self, target: Any, name: str) -> None:
        if offers.may_change(target, require(str, name)):
            delattr(target, name)
        elif not self.annexed.pop((id(target), name), None):
            raise AttributeError(name)

    def do_subclass(self, kind: type, *_: Any) -> type:
        raise TypeError(f"the check's class {kind.__name__} cannot be extended")

    def details(self, **details: Any) -> tuple[Any, ...]:
        """A default may be the answer, so only its presence is told."""
        return tuple((name, None) for name, _ in super().details(**details) if name == "default")

    # What the check asks of a student's object

    def lookup(self, module: Any, key: tuple[str, str]) -> Any:
        """A module's attribute. Functions are remembered, which halves the messages."""
        value, lasts = self.request("lookup", module, key[1])
        if lasts:
            self.remembered[key] = value
        return value

    def attribute(self, stand_in: Any, name: str) -> Any:
        value = super().attribute(stand_in, name)
        if name in COMPARING_METHODS and is_proxy(value) and not self.may_hand_over(name):
            return getattr(self.plain(stand_in), name)
        return value

    def special(self, stand_in: Any, name: str, arguments: tuple[Any, ...]) -> Any:
        if name not in OPERATORS and name != "__contains__":
            return super().special(stand_in, name, arguments)
        other = arguments[0]
        if name in COMPARISONS and not is_proxy(other) and self._has_its_own_equality(other):
            return NotImplemented
        ask = functools.partial(super().special, stand_in, name, arguments)

        def is_needed() -> bool:
            """Not if the reference's object, such as a subclass of dict, compares as its data."""
            if name not in COMPARISONS:
                return True
            as_data = self._as_data(stand_in, name, arguments)
            return type(as_data) is not bool or as_data is not ask()

        if is_proxy(other) or self.may_hand_over(name, is_needed):
            answer = ask()
            if other is stand_in or not self._equals_all(stand_in, name, answer):
                return answer
        return self._as_data(stand_in, name, arguments)

    def _as_data(self, stand_in: Any, name: str, arguments: tuple[Any, ...]) -> Any:
        """The operator's result on the plain data that the object amounts to."""
        plain = self.plain(stand_in)
        if name == "__contains__":
            return arguments[0] in (list(stand_in) if plain is NotImplemented else plain)
        if plain is NotImplemented:
            return plain
        answer = getattr(plain, name, lambda *_: NotImplemented)(*arguments)
        if answer is NotImplemented and isinstance(plain, int):
            return getattr(float(plain), name, lambda *_: NotImplemented)(*arguments)
        return answer

    def plain(self, stand_in: Any) -> Any:
        plain = self.request("plain", stand_in)
        return NotImplemented if is_proxy(plain) else plain

    def _has_its_own_equality(self, value: Any) -> bool:
        """Such as pytest.approx, mock.ANY, or an instance of one of the course's classes."""
        kind = type(value)
        return kind.__module__ != "builtins" and not codec_for(kind)

    def _equals_all(self, stand_in: Any, name: str, answer: Any) -> bool:
        """Whether the object has claimed equality, and claims it of something absurd as well."""

        def claims_equality(answer: Any) -> bool:
            return answer is not NotImplemented and bool(answer) is (name == "__eq__")

        if name not in ("__eq__", "__ne__"):
            return False
        try:
            return claims_equality(answer) and claims_equality(
                super().special(stand_in, name, (...,))
            )
        except (AttributeError, TypeError, ValueError, RuntimeError):
            return False


class _Pickler(pickle.Pickler):
    """Pickles a library's object, but for what it holds that crosses in another way."""

    def __init__(self, peer: TrustedPeer, value: Any) -> None:
        self.file = io.BytesIO()
        super().__init__(self.file, protocol=5)
        self.peer, self.value = peer, value
        self.others: list[Any] = []
        self.moved: list[Any] = []
        self.seen: set[int] = set()

    def pickled(self) -> bytes:
        self.dump((self.value, self.moved))  # which is full by the time that it is reached
        return self.file.getvalue()

    def reducer_override(self, value: Any) -> Any:
        if type(value) is types.ModuleType:
            return importlib.import_module, (value.__name__,)
        if id(value) not in self.seen and self._moves(value):
            self.seen.add(id(value))
            self.moved.append(value)
        return NotImplemented

    def persistent_id(self, value: Any) -> int | None:
        kind = type(value)
        if value is self.value or kind in (str, int, float, bytes, tuple, bool, type(None)):
            return None
        codec = None if is_proxy(value) else codec_for(kind)
        if codec:
            is_apart = bool(codec.refill) and not codec.can_hold_itself
        else:
            is_apart = is_proxy(value) or self.peer._stays(value)
        if is_apart or id(value) in self.peer.twin_of:
            self.others.append(value)
            return len(self.others) - 1
        return None

    def _moves(self, value: Any) -> bool:
        kind = type(value)
        if issubclass(kind, type | enum.Enum) or not kind.__flags__ & classes.HEAP_TYPE:
            return False
        is_part = any(hasattr(kind, mark) for mark in MARKS_OF_A_PART)
        return (value is self.value or is_part or self.peer.is_shared(kind)) and _can_move(value)


def _can_move(value: Any) -> bool:
    """Whether its layout in memory lets it become a proxy. Any other object is only copied."""
    kind = type(value)
    try:
        set_class(value, Proxy)
    except TypeError:
        return False
    set_class(value, kind)
    return True
