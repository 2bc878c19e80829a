"""A submission's pickles are loaded in the worker, and the course's own are loaded here."""

import io
import os
import pickle
from pathlib import Path
from typing import Any

from grader.boundary.proxy import is_proxy
from grader.marking.guard import Guard
from grader.marking.handover.switch import Call, Route, Routes
from grader.sandbox.remote import RemoteSession


class Pickles(Routes):
    def __init__(self, session: RemoteSession, guard: Guard) -> None:
        super().__init__(session, guard)
        self._own_pickles: list[bytes] = []  # which the suite has made

    def routes(self) -> list[Route]:
        return [
            *(Route(name, "load loads", self._unpickle) for name in ("pickle", "_pickle", "dill")),
            *(Route(name, "load", self._unpickle) for name in ("numpy", "joblib", "torch")),
            Route("pandas", "read_pickle", self._unpickle),
            Route("pickle", "dump dumps", self._pickle),
            Route("joblib", "dump", self._save),
            Route("torch", "save", self._save),
        ]

    def _unpickle(self, call: Call, *args: Any, **kwargs: Any) -> Any:
        given = args[0] if args else kwargs.pop(next(iter(kwargs)))
        is_numpy = call.here.__module__.startswith("numpy")
        if is_numpy and not (kwargs.get("allow_pickle") or any(args[2:3])):
            return call.here(given, *args[1:], **kwargs)
        if self._is_own_pickle(given):
            with self.guard.excused():
                return call.here(given, *args[1:], **kwargs)
        if is_proxy(given) or not hasattr(given, "read"):
            return call.there(given, *args[1:], **kwargs)
        start = given.tell()
        stream = self.session.library("io").BytesIO(given.read())
        value = call.there(stream, *args[1:], **kwargs)
        given.seek(start + stream.tell())  # another pickle may follow
        return value

    def _is_own_pickle(self, given: Any) -> bool:
        if is_proxy(given) or self.guard.callbacks:
            return False
        if isinstance(given, bytes | bytearray):
            return given in self._own_pickles or self.guard.is_own_content(bytes(given))
        path = given if isinstance(given, str | os.PathLike) else getattr(given, "name", None)
        if isinstance(path, str | os.PathLike) and self.desk.original_of(Path(path)):
            return True
        if not hasattr(given, "read") or (path and not self._own_pickles):
            return False
        start, rest = given.tell(), given.read()
        given.seek(start)
        return rest.startswith(tuple(self._own_pickles)) or self.guard.is_own_content(rest)

    def _pickle(self, call: Call, obj: Any, *args: Any, **kwargs: Any) -> Any:
        file = None
        if call.here.__name__ == "dump":
            file, args = (args[0], args[1:]) if args else (kwargs.pop("file"), ())
        if is_proxy(obj):
            data = self.session.library("pickle").dumps(obj, *args, **kwargs)
        else:
            buffer = io.BytesIO()
            pickle.Pickler(buffer, *args, **kwargs).dump(obj)
            self._own_pickles.append(data := buffer.getvalue())
        if file is None:
            return data
        file.write(data)
        return None

    def _save(self, call: Call, obj: Any, *args: Any, **kwargs: Any) -> Any:
        return (call.there if is_proxy(obj) else call.here)(obj, *args, **kwargs)
