"""One submission's conversation with its workers."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from grader.assignment.settings import Limits
from grader.errors import Blocked, Failure, Stopped
from grader.sandbox import accidents
from grader.sandbox.runner import Interrupted, Runner
from grader.submission.choose import Code
from grader.worker.wire import Handle

AFTER_A_TIMEOUT = 0.2  # the share of the time limit that is left once it has been used up


class StandIn(NamedTuple):
    file: str
    class_name: str | None
    layout: str  # of its results; see grader.worker.stand_in
    answer: Callable[[list[Any]], Any]


class Session:
    """Each file gets a worker of its own, which is replaced when it dies or hits a limit."""

    def __init__(self, runner: Runner, code: Code, limits: Limits) -> None:
        self.runner, self.code, self.limits = runner, code, limits
        self.deadline = math.inf
        self.timeouts = 0
        self.forbidden: list[str] = []
        self.functions: dict[tuple[int, str], Handle] = {}  # looked up already in this worker
        self.asked: set[str] = set()  # the stand-ins that student code has called
        self._alive = False
        self._module: tuple[str, Handle] | None = None
        self._blocked = {file: Blocked("missing", why) for file, why in code.problems.items()}
        self._stand_ins: Mapping[str, StandIn] = {}
        self._installed: Mapping[str, StandIn] = {}

    def module(self, file: str) -> Handle:
        """The imported file. A file that cannot be imported is tried only once."""
        if file in self._blocked:
            raise self._blocked[file].with_traceback(None)
        if not self._module or self._module[0] != file:
            try:
                self._restart()
                module = self._import_request("load", file, self.code.chosen[file])
                if not isinstance(module, Handle):
                    raise Failure("import", "It replaces its own module.")
            except Failure as failure:
                self.close()
                if time.monotonic() > self.deadline:  # the file's other tasks have their own time
                    raise
                message = f"{file} cannot be imported. {failure}"
                self._blocked[file] = Blocked("import", message, failure.mistake)
                raise self._blocked[file] from None
            self._module = (file, module)
        module = self._module[1]
        if self._installed != self._stand_ins:
            self._installed = self._stand_ins
            methods = [
                (s.file, s.class_name, name, s.layout) for name, s in self._installed.items()
            ]
            self.request("replace", methods)
        return module

    def request(self, action: str, *arguments: Any) -> Any:
        seconds = self.limits.call_seconds * (AFTER_A_TIMEOUT if self.timeouts else 1)
        try:
            return self._exchange((action, arguments, self.forbidden), seconds)
        except Stopped as failure:
            self.timeouts += failure.kind == "timeout"
            raise

    def count_pages(self, path: str) -> int | None:
        """Reads the PDF in a worker, since a parser can be made to hang or fill memory."""
        try:
            self._restart()
            pages = self._import_request("pages", self.code.files[path])
        except Failure:
            return None
        finally:
            self.close()
        return pages if isinstance(pages, int) else None

    @contextmanager
    def standing_in(self, stand_ins: Mapping[str, StandIn]) -> Iterator[None]:
        self._stand_ins = stand_ins
        try:
            yield
        finally:
            self._stand_ins = {}

    def close(self) -> None:
        self._forget_worker()
        self.runner.stop()

    def _forget_worker(self) -> None:
        self._alive, self._module, self._installed, self.functions = False, None, {}, {}

    def _restart(self) -> None:
        self.close()
        self.runner.start(self.limits.memory_mb)
        self._alive = True
        self._import_request("unpack", self.runner.files_to_send(self.code))
        self._import_request("locate", list(self.code.files), self.code.chosen, self.code.helpers)

    def _import_request(self, action: str, *arguments: Any) -> Any:
        return self._exchange((action, arguments, []), self.limits.import_seconds)

    def _exchange(self, request: Any, seconds: float) -> Any:
        if not self._alive:
            raise Stopped("ended", "Your code ended the process that it runs in.")
        files = self.code.files
        try:
            if time.monotonic() > self.deadline:
                raise Interrupted("timeout")
            match self.runner.exchange(request, seconds, self.deadline, self._answer):
                case ("value", value):
                    return value
                case ("raised", str(name), str(text), list(frames), list(unset)):
                    failure = accidents.raised(name, text, frames, unset, files)
                    if name not in ("MemoryError", "BlockingIOError"):
                        raise failure
                    self.close()  # what it hoards must not cost other checks
                    raise Stopped(name, str(failure))
                case ("forbidden", str(helper), frame) if accidents.is_frame(frame, files):
                    message = f"This task must be done without {' or '.join(self.forbidden)}, "
                    message += f"but your code calls {helper[:100]} from there:"
                    message += accidents.quote([frame], files)
                    raise Blocked("forbidden", message, "forbidden-helper")
            raise Interrupted("garbled")
        except Interrupted as interruption:
            reason = interruption.args[0]
        self._forget_worker()
        late = time.monotonic() > self.deadline
        limit = "its share of the grading time" if late else f"the time limit of {seconds:g} s"
        raise accidents.stopped(reason, self.runner.stop(reason == "timeout"), limit, files)

    def _answer(self, name: str, inputs: list[Any]) -> Any:
        if name not in self._installed:
            return None
        self.asked.add(name)
        return self._installed[name].answer(inputs)
