"""Replaces a library's routine with one that takes another route when the suite calls it."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

from grader.marking.guard import Guard
from grader.sandbox.remote import RemoteSession

Routine = Callable[..., Any]


class Call(NamedTuple):
    here: Routine  # the library's own routine
    there: Routine  # the worker's


class Route(NamedTuple):
    library: str
    names: str  # of its routines, with spaces between them
    take: Routine  # is given a Call, and then the suite's arguments


class Routes:
    def __init__(self, session: RemoteSession, guard: Guard) -> None:
        self.session, self.guard, self.desk = session, guard, guard.desk

    def routes(self) -> list[Route]:
        raise NotImplementedError

    @contextmanager
    def in_place(self) -> Iterator[None]:
        with ExitStack() as undo:
            for library, names, take in self.routes():
                top = library.partition(".")[0]
                if top in self.desk.layout.imports and find_spec(top):
                    module = import_module(library)
                    for name in names.split():
                        usual = getattr(module, name)
                        undo.callback(setattr, module, name, usual)
                        setattr(module, name, self._switch(library, name, usual, take))
            yield

    def in_worker(self, call: Call, *args: Any, **kwargs: Any) -> Any:
        return call.there(*args, **kwargs)

    def _switch(self, library: str, name: str, usual: Any, take: Routine) -> Any:
        def there(*args: Any, **kwargs: Any) -> Any:
            return getattr(self.session.library(library), name)(*args, **kwargs)

        def create(kind: type, *args: Any, **kwargs: Any) -> Any:
            if kind is switch and self.guard.acts_for_suite(sys._getframe(1)):
                return take(Call(usual, there), *args, **kwargs)
            return object.__new__(kind)

        def function(*args: Any, **kwargs: Any) -> Any:
            if self.guard.acts_for_suite(sys._getframe(1)):
                return take(Call(usual, there), *args, **kwargs)
            return usual(*args, **kwargs)

        if isinstance(usual, type):
            switch: Any = type(name, (usual,), {"__new__": create, "__module__": library})
        else:
            switch = functools.wraps(usual)(function)
        return switch
