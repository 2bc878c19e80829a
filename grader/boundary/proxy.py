"""Proxies for the objects that stay on the other side, and mirrors for their classes.

A proxy is an instance of the mirror of its object's class. So it has just the special methods
that the object has, and `type`, `isinstance`, `callable` and NumPy see what they would there.
"""

import contextlib
import types
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

ARITHMETIC = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and or xor"
COMPARISONS = frozenset(f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge"))
OPERATORS = COMPARISONS | {
    f"__{side}{name}__" for name in ARITHMETIC.split() for side in ("", "r", "i")
}
OTHERS = """
    call len iter next reversed contains getitem setitem delitem bool hash neg pos abs invert
    int float complex index round trunc floor ceil str repr format bytes enter exit get fspath
"""
SPECIAL_METHODS = OPERATORS | {f"__{name}__" for name in OTHERS.split()}
# Through these a library would read memory at an address, or hand over the expected values.
NEVER_FORWARDED = frozenset(
    """
    __array_interface__ __array_struct__ __array_function__ __array_ufunc__ __array_wrap__
    __array_prepare__ __array_namespace__ __cuda_array_interface__ __dlpack__ __torch_function__
    __torch_dispatch__ __arrow_c_array__ __arrow_c_stream__ __buffer__ _as_parameter_ _typ
    __pandas_priority__ __reduce__ __tracebackhide__
    """.split()  # noqa: SIM905
)
ANSWERED_HERE = frozenset({"__copy__", "__deepcopy__", "__reduce_ex__"})
OF_THE_MIRROR = frozenset(
    """
    __name__ __qualname__ __module__ __class__ __mro__ __bases__ __base__ __flags__
    __new__ __subclasses__ __basicsize__ __itemsize__ __dictoffset__ __weakrefoffset__ mro
    """.split()  # noqa: SIM905
)


class Owner(Protocol):
    """The conversation through which a proxy reaches its object."""

    is_in_a_message: bool

    def request(self, action: str, *arguments: Any) -> Any: ...
    def attribute(self, proxy: Any, name: str) -> Any: ...
    def special(self, proxy: Any, name: str, arguments: tuple[Any, ...]) -> Any: ...
    def drop(self, number: int, dying: Any) -> None: ...


class Link(NamedTuple):
    peer: Owner
    number: int
    hash: int | None = None


# By the proxy's id. A proxy has no room of its own, since all of its attributes are the object's.
LINKS: dict[int, Link] = {}
NAMESAKES: dict[int, type] = {}  # by a mirror's id: the class of the same name on this side
SHOWN_AS: dict[int, type] = {}  # by a mirror's id: what its proxies give as their __class__
PICKLED: list[Any] = []


def request(proxy: Any, action: str, *arguments: Any) -> Any:
    return LINKS[id(proxy)].peer.request(action, proxy, *arguments)


def is_proxy(value: Any) -> bool:
    return id(value) in LINKS


class Proxy:
    def __getattribute__(self, name: str) -> Any:
        if name == "__class__":
            return SHOWN_AS.get(id(type(self)), type(self))
        if name in ANSWERED_HERE:
            return types.MethodType(vars(Proxy)[name], self)
        raise AttributeError

    def __getattr__(self, name: str) -> Any:
        """Forwarding is left to this, or a namesake's own would run after each failure."""
        return _attribute(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        request(self, "setattr", name, value)

    def __delattr__(self, name: str) -> None:
        request(self, "delattr", name)

    def __dir__(self) -> list[str]:
        return list(request(self, "dir"))

    def __repr__(self) -> str:
        return str(request(self, "special", "__repr__"))

    def __copy__(self) -> Any:
        return request(self, "copy")

    def __deepcopy__(self, memo: Any) -> Any:
        return request(self, "deepcopy")

    def __reduce_ex__(self, protocol: Any) -> Any:
        """The pickle holds a number, since bytes from the other side must never be unpickled."""
        PICKLED.append(request(self, "pickled"))
        return unpickled, (len(PICKLED) - 1,)

    def __del__(self, links: dict[int, Link] = LINKS) -> None:
        if link := links.pop(id(self), None):
            link.peer.drop(link.number, self)

    def __init_subclass__(cls) -> None:
        """Keeps the hooks of the namesakes from running."""


def unpickled(position: int) -> Any:
    return request(PICKLED[position], "deepcopy")


def _attribute(proxy: Any, name: str) -> Any:
    link = LINKS.get(id(proxy))
    if name in NEVER_FORWARDED or not link:
        raise AttributeError(name)
    return link.peer.attribute(proxy, name)


class Mirror(type):
    """The type of every mirror. Calling a mirror, or using its attributes, uses the real class."""

    def __new__(cls, name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> Any:
        """A class statement that extends a mirror makes the new class on the other side."""
        base = next(base for base in bases if is_proxy(base))
        cell = namespace.pop("__classcell__", None)
        members = {key: _unwrapped(value) for key, value in namespace.items()}
        made = request(base, "subclass", name, bases, members)
        if cell:
            cell.cell_contents = made  # for super()
        return made

    def mro(cls) -> list[type]:
        ancestors = vars(cls).get("__ancestors__")
        return [cls, *ancestors] if ancestors else super().mro()

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        return request(cls, "call", tuple(kwargs), *args, *kwargs.values())

    def __getattribute__(cls, name: str) -> Any:
        if name in OF_THE_MIRROR or not is_proxy(cls):
            return type.__getattribute__(cls, name)
        if name == "__copy__":  # which `copy` looks for on the class
            return vars(Proxy)[name]
        if name == "__dict__":  # from which a patch takes what it will put back
            with contextlib.suppress(AttributeError):
                return _attribute(cls, name)
            return type.__getattribute__(cls, name)
        return _attribute(cls, name)

    __setattr__, __delattr__, __dir__ = Proxy.__setattr__, Proxy.__delattr__, Proxy.__dir__

    def __eq__(cls, other: object) -> bool:
        return cls is other or NAMESAKES.get(id(cls), cls) is other

    __hash__ = type.__hash__

    def __bool__(cls) -> bool:
        return True

    # The class of an enumeration is a container.
    def __iter__(cls) -> Any:
        return request(cls, "special", "__iter__")

    def __getitem__(cls, key: Any) -> Any:
        return request(cls, "special", "__getitem__", key)


def _unwrapped(member: Any) -> tuple[str, Any]:
    if isinstance(member, property):
        return "property", (member.fget, member.fset)
    if isinstance(member, staticmethod | classmethod):
        return type(member).__name__, (member.__func__,)
    return "", member


class Member:
    """Stands in a mirror for what the real class defines, which is where super() looks."""

    def __set_name__(self, mirror: type, name: str) -> None:
        self.mirror, self.name = mirror, name

    def __get__(self, instance: Any, owner: type) -> Any:
        return request(self.mirror, "member", self.name, instance, owner)


def forwarder(name: str) -> Callable[..., Any]:
    def call(proxy: Any, /, *args: Any, **kwargs: Any) -> Any:
        return LINKS[id(proxy)].peer.request("call", proxy, tuple(kwargs), *args, *kwargs.values())

    def hash_of(proxy: Any) -> int:
        """It came with the proxy, since a dict that holds one is built in mid-message."""
        if (known := LINKS[id(proxy)].hash) is None:
            raise TypeError(f"unhashable type: '{type(proxy).__name__}'")
        return known

    def special(proxy: Any, *arguments: Any) -> Any:
        peer = LINKS[id(proxy)].peer
        if name == "__eq__" and peer.is_in_a_message:  # two keys of a dict have one hash
            return proxy is arguments[0]
        return peer.special(proxy, name, arguments)

    return call if name == "__call__" else hash_of if name == "__hash__" else special
