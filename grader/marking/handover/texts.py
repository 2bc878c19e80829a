"""`exec`, `eval`, `runpy` and `inspect`, on all but the suite's own text, work in the worker."""

import builtins
import marshal
import sys
from collections.abc import Iterable, Iterator
from types import CodeType, FrameType, ModuleType
from typing import Any

from grader.boundary.proxy import is_proxy
from grader.marking.handover.switch import Call, Route, Routes
from grader.sandbox.imports import RemoteModule


class Texts(Routes):
    def routes(self) -> list[Route]:
        return [
            Route("runpy", "run_path run_module", self.in_worker),
            Route("inspect", "getsource getsourcelines getsourcefile getfile", self._inspect),
        ]

    def _inspect(self, call: Call, object: Any) -> Any:
        if type(object) is RemoteModule:
            object = self.session.proxy_of(object.__name__)
        return (call.there if is_proxy(object) else call.here)(object)

    def exec(self, source: Any, globals: Any = None, locals: Any = None) -> None:
        self._run("exec", source, globals, locals, sys._getframe(1))

    def eval(self, source: Any, globals: Any = None, locals: Any = None) -> Any:
        return self._run("eval", source, globals, locals, sys._getframe(1))

    def _run(self, how: str, source: Any, names: Any, local: Any, frame: FrameType) -> Any:
        if names is None:
            names, local = frame.f_globals, frame.f_locals if local is None else local
        local = names if local is None else local
        if self._is_own_text(source):
            return getattr(builtins, how)(source, names, local)
        given = {**names, **local}
        is_the_checks = names is frame.f_globals or local is frame.f_locals
        if is_the_checks:  # whose variables may hold the expected values
            given = {k: v for k, v in given.items() if k == "__name__" or _is_no_secret(v)}
        value, bound = self.run_in_worker(how, source, given)
        if is_the_checks:  # whose own functions must stay what they are
            taken = {*names, *local, *vars(builtins)} - {k for k in given if is_proxy(given[k])}
            bound = {name: each for name, each in bound.items() if name not in taken}
        local.update(bound)
        return value

    def run_in_worker(self, how: str, source: Any, names: dict[str, Any]) -> tuple[Any, Any]:
        """The value, and the names that were bound."""
        is_compiled = type(source) is CodeType
        given = tuple(
            (name, self.session.proxy_of(value.__name__) if type(value) is RemoteModule else value)
            for name, value in names.items()
            if name in ("__name__", "__file__") or not name.startswith("__")
        )
        text = marshal.dumps(source) if is_compiled else source
        value, bound = self.session.ready_host().run_text(how, text, is_compiled, given)
        return value, {str(name): each for name, each in bound if not name.startswith("__")}

    def _is_own_text(self, source: Any) -> bool:
        """A literal of the suite's, and not just equal to one: a student could return "wanted"."""
        if type(source) is not str or len(source) < 2:
            return False
        is_literal = any(source is each for each in _constants(self.guard.modules))
        return is_literal or self.guard.is_own_content(source.encode(errors="replace"))


def _constants(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        yield value
        if isinstance(value, CodeType | tuple | frozenset):
            yield from _constants(value.co_consts if isinstance(value, CodeType) else value)


def _is_no_secret(value: Any) -> bool:
    """Student code's own things, and the libraries that it could import."""
    if type(value) is ModuleType:
        return value.__name__.partition(".")[0] in ("math", "numpy", "pandas", "torch")
    return is_proxy(value) or type(value) is RemoteModule
