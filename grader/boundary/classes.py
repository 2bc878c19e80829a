"""Describes a class for the other side, and makes a mirror from such a description."""

import builtins
import sys
import types
from collections import namedtuple
from typing import Any, NamedTuple

import numpy as np

from grader.boundary import proxy
from grader.boundary.codecs import BY_TYPE, codec_for
from grader.boundary.proxy import SPECIAL_METHODS, Member, Mirror, Proxy

HEAP_TYPE = 1 << 9  # the flag of a class that was not written in C
# Their exceptions steer the run of a check, and their objects lead to the verdict.
TEST_TOOLS = ("_pytest", "pytest", "pluggy", "unittest", "mock", "hypothesis", "doctest", "bdb")
FRAMEWORKS = (*TEST_TOOLS, "grader")
# Python and NumPy look for these on a proxy's class, so it must not inherit a namesake's.
HOOKS = frozenset(
    """
    __set__ __delete__ __set_name__ __await__ __aiter__ __anext__ __aenter__ __aexit__ __buffer__
    __length_hint__ __instancecheck__ __subclasscheck__ __array_ufunc__ __array_function__
    """.split()  # noqa: SIM905
)
# A proxy may give these as its __class__. Whoever calls one of them can do no harm.
INERT = {
    kind.__name__: kind
    for kind in [
        *(dict, list, set, frozenset, tuple, str, bytes, int, float, property),
        *(types.FunctionType, types.MethodType, types.ModuleType, types.GeneratorType),
        types.CodeType,
    ]
}


class Description(NamedTuple):
    module: str
    qualname: str
    ancestors: tuple[type, ...]  # without the class itself, and without object
    bases: tuple[type, ...]
    special_methods: tuple[str, ...]
    members: tuple[str, ...]
    fields: tuple[str, ...] | None  # of a named tuple


def describe(kind: type, with_members: bool) -> Description:
    ancestors = tuple(base for base in kind.__mro__[1:] if base is not object)
    defined = {
        name: value for base in [*ancestors[::-1], kind] for name, value in vars(base).items()
    }
    return Description(
        str(kind.__module__),
        kind.__qualname__,
        ancestors,
        tuple(base for base in kind.__bases__ if base is not object),
        tuple(name for name in SPECIAL_METHODS.intersection(defined) if defined[name]),
        tuple(name for name in vars(kind) if with_members and _is_member(name)),
        tuple(kind._fields) if is_named_tuple(kind) else None,  # type: ignore[attr-defined]
    )


def _is_member(name: Any) -> bool:
    return isinstance(name, str) and (name == "__init__" or not name.startswith("__"))


def is_named_tuple(kind: type) -> bool:
    return issubclass(kind, tuple) and isinstance(getattr(kind, "_fields", None), tuple)


def namesake(module: str, qualname: str) -> type | None:
    """The class of this name, if it is loaded here already. Looking for it runs no code."""
    found: Any = sys.modules.get(module)
    if type(found) is not types.ModuleType or module.partition(".")[0] in FRAMEWORKS:
        return None
    for name in qualname.split("."):
        found = vars(found).get(name)
        if not issubclass(type(found), type) or proxy.is_proxy(found):
            return None
    kind: type = found
    return None if is_a_frameworks(kind) else kind


def is_a_frameworks(kind: type) -> bool:
    """Whether the class, or one that it extends, belongs to what runs the checks."""
    bases = (base for base in kind.__mro__ if type(base) is not Mirror and base is not Proxy)
    return any(str(base.__module__).partition(".")[0] in FRAMEWORKS for base in bases)


def is_harmless(kind: type) -> bool:
    """Whether the other side may name this very class: it makes only data, or is an exception."""
    if issubclass(kind, Exception | SystemExit | np.generic):
        return True
    return kind in (object, bool, bytes, float, np.ndarray) or (
        kind in BY_TYPE and kind.__module__ in ("builtins", "collections")
    )


def mirror(description: Description, local: type | None, is_shared: bool) -> type:
    """`local` is the namesake. `is_shared` says that it is the course's own, not a library's."""
    name = description.qualname.rpartition(".")[2]
    namespace: dict[str, Any] = {"__module__": description.module}
    namespace["__qualname__"] = description.qualname
    namespace |= {member: Member() for member in filter(_is_member, description.members)}
    errors = tuple(base for base in description.bases if issubclass(base, BaseException))
    if errors or (description.module, name) == ("builtins", "BaseException"):
        # Whatever it was there, here it cannot end more than the check.
        namespace["__str__"] = lambda error: vars(error).get("__text__", "")
        for used_by_pytest in ("__init__", "args", "with_traceback", "add_note"):
            namespace.pop(used_by_pytest, None)
        return type.__new__(Mirror, name, errors or (Exception,), namespace)
    if description.fields is not None:
        plain = namedtuple(name, description.fields, rename=True)  # type: ignore[misc]
        namespace = {key: value for key, value in namespace.items() if key not in dir(plain)}
        namespace |= {"__module__": description.module, "__qualname__": description.qualname}
        named = tuple(b for b in description.bases if proxy.is_proxy(b) and issubclass(b, tuple))
        return type.__new__(Mirror, name, named or (plain,), namespace)
    return _mirror_for_proxies(name, namespace, description, local, is_shared)


def _mirror_for_proxies(
    name: str, namespace: dict[str, Any], description: Description, local: Any, is_shared: bool
) -> type:
    mirrors = [base for base in description.ancestors if issubclass(base, Proxy)]
    found = [local, *(proxy.NAMESAKES.get(id(base)) for base in mirrors)]
    namesakes = [kind for kind in dict.fromkeys(found) if kind and _fits_a_proxy(kind)]
    # The namesakes are there for isinstance alone: none of their methods may run on a proxy.
    inherited = {key for kind in namesakes for key in vars(kind)}
    for method in SPECIAL_METHODS.intersection([*description.special_methods, *inherited]):
        namespace[method] = proxy.forwarder(method)
    namespace["__ancestors__"] = (*mirrors, Proxy, *namesakes, object)
    bases = tuple(base for base in description.bases if issubclass(base, Proxy))
    made = type.__new__(Mirror, name, bases or (Proxy,), namespace)
    if local:
        proxy.NAMESAKES[id(made)] = local
    built_in = [
        INERT.get(kind.__name__)
        for kind in [made, *description.ancestors]
        if kind.__module__ == builtins.__name__
    ]
    if shown := local if is_shared else next(filter(None, built_in), None):
        proxy.SHOWN_AS[id(made)] = shown
    return made


def _fits_a_proxy(kind: type) -> bool:
    """A class with a codec is left out, since its real instances never become proxies."""
    in_python = all(base.__flags__ & HEAP_TYPE for base in kind.__mro__[:-1])
    has_slots = any(vars(base).get("__slots__") for base in kind.__mro__)
    is_plain = in_python and not has_slots and kind.__basicsize__ <= Proxy.__basicsize__
    return is_plain and HOOKS.isdisjoint(vars(kind)) and not codec_for(kind)
