"""The suite's commands run in the worker, and its clocks count the worker's time."""

import os
import sys
import tempfile
from typing import IO, Any

from grader.boundary.proxy import is_proxy
from grader.marking.guard import Guard
from grader.marking.handover.switch import Call, Route, Routes
from grader.sandbox.remote import RemoteSession


class Processes(Routes):
    def __init__(self, session: RemoteSession, guard: Guard) -> None:
        super().__init__(session, guard)
        self._environment = dict(os.environ)
        self._spools: list[tuple[IO[bytes], IO[Any]]] = []

    def routes(self) -> list[Route]:
        return [
            Route("subprocess", "run call check_call check_output Popen", self._start),
            Route("subprocess", "getoutput getstatusoutput", self.in_worker),
            Route("os", "system popen kill", self.in_worker),  # the worker chose that process id
            Route("time", "process_time thread_time", self._cpu_time),
            Route("time", "process_time_ns thread_time_ns", self._cpu_time_ns),
        ]

    def _cpu_time(self, call: Call) -> float:
        """The check's own, and that of student code."""
        self.session.ready_host()
        return float(call.here() + self.session.cpu_seconds())

    def _cpu_time_ns(self, call: Call) -> int:
        return int(1e9 * self._cpu_time(call._replace(here=lambda: call.here() / 1e9)))

    def _start(self, call: Call, *args: Any, **kwargs: Any) -> Any:
        if (given := kwargs.get("env")) is not None:  # ours may hold secrets, and the wrong PATH
            changed = {k: v for k, v in given.items() if self._environment.get(k) != v}
            kwargs["env"] = dict(self.session.library("os").environ.copy()) | changed
        for stream in ("stdin", "stdout", "stderr"):
            if hasattr(file := kwargs.get(stream), "read") and not is_proxy(file):
                kwargs[stream] = self._spooled(file, stream)
        return call.there(*args, **kwargs)

    def _spooled(self, file: Any, stream: str) -> Any:
        """A file in the worker that stands for an open file of the check's."""
        descriptor, path = tempfile.mkstemp()
        os.fchmod(descriptor, 0o666)
        spool = os.fdopen(descriptor, "r+b", buffering=0)
        if stream != "stdin":
            self._spools.append((spool, file))
        else:
            with spool:
                spool.write(b"" if file is sys.stdin else getattr(file, "buffer", file).read())
        return self.session.library("io").open(path, "rb" if stream == "stdin" else "ab")

    def deliver_output(self) -> None:
        """Write what processes have printed into the files that the check gave them."""
        for spool, file in self._spools:
            if not file.closed and (data := spool.read()):
                file.write(data.decode(errors="replace") if hasattr(file, "encoding") else data)
                file.flush()
