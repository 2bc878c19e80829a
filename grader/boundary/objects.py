"""Trees for what has no codec: objects and classes that stay where they are, and exceptions."""

import contextlib
import enum
import weakref
from typing import Any

from grader.boundary import classes, proxy
from grader.boundary.codecs import require
from grader.boundary.proxy import LINKS, Link, Proxy
from grader.boundary.values import Values
from grader.boundary.wire import Broken


class Objects(Values):
    def __init__(self, step: int) -> None:
        super().__init__(step)
        self.exported: dict[int, Any] = {}  # our objects that the other side has proxies of
        self.export_numbers: dict[int, int] = {}  # by the object's id
        self.proxies: dict[int, weakref.ref[Any]] = {}
        self.mirrors: dict[int, type] = {}
        self.dropped: set[int] = set()
        self.readers |= {
            "yours": self.exported.__getitem__,
            "mine": self._read_object,
            "class": self._read_class,
            "named tuple": self._read_named_tuple,
            "exception": self._read_exception,
        }

    def is_shared(self, kind: type) -> bool:
        """Whether both sides have this class from one file of the course's."""
        raise NotImplementedError

    def shows_members(self, kind: type) -> bool:
        raise NotImplementedError

    def may_raise(self, kind: type) -> bool:
        return True

    def known(self, value: Any) -> Any:
        key = id(value)
        if link := LINKS.get(key):
            if link.peer is not self:  # type: ignore[comparison-overlap]
                raise Broken("ended")
            return ["yours", link.number]
        twin = self.twin_of.get(key)
        return twin and ["twin", twin.number]

    def other(self, value: Any) -> Any:
        kind = type(value)
        if issubclass(kind, type):
            return self.class_tree(value)
        if issubclass(kind, BaseException):
            return self._exception_tree(value)
        if classes.is_named_tuple(kind):
            return ["named tuple", self.tree(kind), *self.trees(value)]
        return self.reference(value, kind)

    def reference(self, value: Any, kind: type) -> list[Any]:
        hashed = None
        if kind.__hash__ is not vars(object)["__hash__"]:
            with contextlib.suppress(Exception):
                hashed = hash(value)
        member = value.name if issubclass(kind, enum.Enum) else None
        return ["mine", self.export(value), self.class_tree(kind), hashed, member]

    def export(self, value: Any) -> int:
        number = self.export_numbers.get(id(value))
        if number is None:
            number = self.last_number = self.last_number + self.step
            self.exported[number], self.export_numbers[id(value)] = value, number
        return number

    def class_tree(self, kind: type) -> list[Any]:
        if proxy.is_proxy(kind):
            tree: list[Any] = self.known(kind)
            return tree
        if id(kind) in self.export_numbers:
            return ["class", self.export_numbers[id(kind)]]
        module, qualname, ancestors, bases, *rest = classes.describe(kind, self.shows_members(kind))
        lineage = [["tuple", *map(self.class_tree, group)] for group in (ancestors, bases)]
        return [
            "class",
            self.export(kind),
            *self.trees([module, qualname]),
            *lineage,
            *self.trees(rest),
        ]

    def drop(self, number: int, dying: Any) -> None:
        """The other side need not keep its object for us, unless it has another proxy by now."""
        reference = self.proxies.get(number)
        if reference and (reference() is dying or reference() is None):
            del self.proxies[number]
            self.dropped.add(number)

    def let_go_of_exceptions(self) -> None:
        """Those that came here. Its own traceback refers to each, so none would be released."""
        for twin in self.twins.values():
            if issubclass(type(twin.value), BaseException) and not twin.is_pinned:
                self.twin_of.pop(id(twin.value), None)
                twin.value = object()

    def link(self, stand_in: Any, number: int, hashed: int | None) -> None:
        LINKS[id(stand_in)] = Link(self, number, hashed)  # type: ignore[arg-type]
        self.proxies[number] = weakref.ref(stand_in)
        self.dropped.discard(number)

    def _read_object(self, number: int, kind: Any, hashed: int | None, member: str | None) -> Any:
        kind = self.value(kind)
        reference = self.proxies.get(number)
        if reference and (found := reference()) is not None:
            return found
        local = proxy.NAMESAKES.get(id(kind))
        if member and isinstance(local, enum.EnumMeta) and member in local.__members__:
            return local[member]
        found = object.__new__(kind if issubclass(kind, Proxy) else Proxy)
        self.link(found, number, hashed if hashed is None else int(hashed))
        return found

    def _read_class(self, number: int, *parts: Any) -> type:
        if parts:
            description = classes.Description(*self.values(parts))
            for names in (description.special_methods, description.members, description.fields):
                require(tuple, () if names is None else names)
            local = classes.namesake(description.module, description.qualname)
            self.mirrors[number] = self.class_for(description, local)
            if type(self.mirrors[number]) is proxy.Mirror:
                self.link(self.mirrors[number], number, None)
        return self.mirrors[number]

    def class_for(self, description: classes.Description, local: type | None) -> type:
        if local and classes.is_harmless(local):
            return local
        is_shared = bool(local and self.is_shared(local))
        if local and is_shared and classes.is_named_tuple(local):
            return local
        return classes.mirror(description, local, is_shared)

    def _read_named_tuple(self, kind: Any, *items: Any) -> Any:
        return tuple.__new__(self.value(kind), self.values(items))

    def _exception_tree(self, error: BaseException) -> list[Any]:
        twin = self.add(error)
        twin.is_pinned = True  # so that it comes back as itself, if it is raised again there
        try:
            text = str(error)
        except Exception:
            text = "(its message cannot be printed)"
        arguments = error.args
        if isinstance(error, OSError) and error.filename and len(arguments) == 2:
            arguments = (*arguments, error.filename)
        state = tuple(item for item in vars(error).items() if not item[0].startswith("_"))
        kind = self.class_tree(type(error))
        return [
            "exception",
            twin.number,
            kind,
            *self.trees([arguments, state, text, error.__cause__]),
        ]

    def _read_exception(self, number: int, kind: Any, arguments: Any, *rest: Any) -> BaseException:
        kind, arguments = self.value(kind), require(tuple, self.value(arguments))
        if not issubclass(kind, BaseException):
            raise TypeError("not an exception")
        if not self.may_raise(kind):
            kind = Exception
        # Only a built-in constructor is called, since any other is code that we do not know.
        built_in: Any = next(
            base for base in kind.__mro__ if base.__module__ == "builtins" and type(base) is type
        )
        try:
            error: BaseException = built_in.__new__(kind, *arguments)
        except (TypeError, ValueError):  # such as a group of exceptions with other arguments
            error = Exception(*arguments)
        self.add(error, number=number)
        state, text, error.__cause__ = self.values(rest)
        with contextlib.suppress(Exception):
            built_in.__init__(error, *arguments)
        vars(error).update(
            (name, value) for name, value in require(tuple, state) if not name.startswith("_")
        )
        if type(kind) is proxy.Mirror:
            vars(error)["__text__"] = require(str, text)
        return error
