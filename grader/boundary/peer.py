"""One side of a conversation. The two sides take turns, so one of them is always waiting.

A message is a request or its reply. With it travel the changes to twins, and news of whatever
else the two sides share (see ambient.py). To answer a request, a side may make requests itself.
"""

import contextlib
import copy
import inspect
import math
import threading
from collections.abc import Callable
from typing import Any, Protocol

from grader.boundary import wire
from grader.boundary.objects import Objects
from grader.boundary.proxy import SPECIAL_METHODS
from grader.boundary.wire import Broken

News = list[tuple[Any, ...]]  # each item is the name of a handler, and its arguments
WRAPPERS = {"property": property, "staticmethod": staticmethod, "classmethod": classmethod}


class Channel(Protocol):
    def write(self, data: bytes) -> None: ...

    @property
    def read(self) -> Callable[[int], bytes]: ...


class Peer(Objects):
    """Each method whose name begins with `do_` is an action that the other side can ask for."""

    max_received: float = math.inf
    max_sent: float = math.inf

    def __init__(self, channel: Channel, step: int) -> None:
        super().__init__(step)
        self.channel = channel
        self.turn = threading.RLock()
        self.is_in_a_message = False  # building or reading one, when no other can be sent
        self.sources: list[Callable[[], News]] = []
        self.handlers: dict[str, Callable[..., object]] = {}

    def request(self, action: str, *arguments: Any) -> Any:
        with self.turn:
            if self.is_in_a_message:
                raise AttributeError("a proxy cannot be used while it is crossing")
            self.send(action, [arguments])
            while True:
                kind, body = self.receive()
                if kind == "return":
                    return body[0]
                if kind == "raise":
                    raise self.exception(*body)
                self.answer(kind, body)

    def answer(self, action: str, arguments: list[Any]) -> None:
        try:
            kind, reply = "return", [(self.perform(action, arguments),)]
        except Broken:
            raise
        except BaseException as error:
            kind, reply = "raise", [(error, self.note_on(error))]
        arguments.clear()
        self.send(kind, reply)

    def perform(self, action: str, arguments: list[Any]) -> Any:
        return getattr(self, f"do_{action}")(*arguments)

    def note_on(self, error: BaseException) -> Any:
        """What to send along with an exception. The other side's `exception` is given it."""

    def exception(self, error: BaseException, note: Any) -> BaseException:
        return error

    def send(self, kind: str, holder: list[tuple[Any, ...]]) -> None:
        """The body is taken out of its `holder`, so that what nothing else holds is released."""
        self.blocks, self.is_in_a_message = [], True
        try:
            changes = self.changes() if self.twins else []
            news: list[Any] = []
            for source in self.sources:
                if items := source():
                    news += map(self.trees, items)
            body = [*map(self.tree, holder.pop())]
            dropped = []
            while self.dropped:
                dropped.append(self.dropped.pop())
            message = [kind, changes, news, body, self.release(), dropped]
            pieces = wire.frames(message, self.blocks, self.max_sent)
        except (RecursionError, MemoryError):
            raise Broken("too large") from None
        except Broken:
            raise
        except Exception as error:
            raise Broken("unsendable") from error
        finally:
            self.is_in_a_message = False
        self.blocks = []
        for piece in pieces:
            self.channel.write(piece)

    def receive(self) -> tuple[str, list[Any]]:
        message, self.blocks = wire.read_message(self.channel.read, self.max_received)
        if type(message) is str:
            raise Broken(message)
        self.is_in_a_message = True
        try:
            kind, changes, news, body, released, dropped = message
            if changes:
                self.apply(changes)
            for item in news:
                name, *arguments = self.values(item)
                self.handlers[name](*arguments)
            body = [*map(self.value, body)]
            if released:
                self.forget(released)
            for number in dropped:
                self.export_numbers.pop(id(self.exported.pop(number, None)), None)
            self.check(kind, body)
        except Broken:
            raise
        except Exception as error:
            raise Broken("garbled") from error
        finally:
            self.is_in_a_message = False
        self.blocks = []
        return kind, body

    def check(self, kind: str, body: list[Any]) -> None:
        if kind == "raise":
            is_sound = len(body) == 2 and issubclass(type(body[0]), BaseException)
        else:
            is_sound = len(body) == 1 if kind == "return" else hasattr(self, f"do_{kind}")
        if not is_sound:
            raise Broken("garbled")

    def hang_up(self, reason: str) -> None:
        """End the conversation, in place of a message. The other side gets Broken(reason)."""
        self.channel.write(wire.frames(reason, [])[0])

    def attribute(self, proxy: Any, name: str) -> Any:
        if name != "__signature__":
            return self.request("getattr", proxy, name)
        parameters, returns = self.request("signature", proxy)
        return inspect.Signature(
            [inspect.Parameter(name, kind, **dict(details)) for name, kind, details in parameters],
            **dict(returns),
        )

    def special(self, proxy: Any, name: str, arguments: tuple[Any, ...]) -> Any:
        return self.request("special", proxy, name, *arguments)

    def do_call(self, target: Any, keywords: tuple[str, ...], *values: Any) -> Any:
        """The last of the values belong to the keywords."""
        if not keywords:
            return target(*values)
        cut = len(values) - len(keywords)
        return target(*values[:cut], **dict(zip(keywords, values[cut:], strict=True)))

    def do_getattr(self, target: Any, name: str) -> Any:
        return getattr(target, name)

    def do_setattr(self, target: Any, name: str, value: Any) -> None:
        setattr(target, name, value)

    def do_delattr(self, target: Any, name: str) -> None:
        delattr(target, name)

    def do_dir(self, target: Any) -> list[str]:
        return dir(target)

    def do_special(self, target: Any, name: str, *arguments: Any) -> Any:
        if name not in SPECIAL_METHODS or not hasattr(type(target), name):
            raise TypeError(f"'{type(target).__name__}' object has no {name}")
        method = inspect.getattr_static(type(target), name)  # a mock's is no function
        bind = getattr(type(method), "__get__", None)
        return (bind(method, target, type(target)) if bind else method)(*arguments)

    def do_copy(self, target: Any) -> Any:
        return copy.copy(target)

    def do_deepcopy(self, target: Any) -> Any:
        return copy.deepcopy(target)

    do_pickled = do_deepcopy

    def do_signature(self, target: Any) -> Any:
        with contextlib.suppress(TypeError, ValueError):
            signature = inspect.signature(target)
            parameters = [
                (p.name, int(p.kind), self.details(default=p.default, annotation=p.annotation))
                for p in signature.parameters.values()
            ]
            return parameters, self.details(return_annotation=signature.return_annotation)
        raise AttributeError("__signature__")

    def details(self, **details: Any) -> tuple[Any, ...]:
        return tuple(item for item in details.items() if item[1] is not inspect.Parameter.empty)
