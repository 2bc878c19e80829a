"""What every way of running student code has in common."""

import pickle
import socket
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

from grader.submission.choose import Code

Answer = Callable[[str, list[Any]], Any]  # gives a stand-in's result
POLL_SECONDS = 0.05
WALL_FACTOR = 2.5  # half a CPU doubles the time on the clock; a sleeper uses no CPU at all


class Ending(NamedTuple):
    status: int | None = None  # negative for a signal
    exceeded: str | None = None  # "memory", "processes" or "files"
    crash_log: str = ""


class Interrupted(Exception):
    """No reply came. The argument is "timeout", "closed" or "garbled"."""


class Runner(ABC):
    """Runs one worker at a time."""

    @abstractmethod
    def start(self, memory_mb: int) -> None: ...

    @abstractmethod
    def exchange(self, request: Any, seconds: float, deadline: float, answer: Answer) -> Any:
        """Return the reply, allowing `seconds` of CPU, and no time past the `deadline`."""

    @abstractmethod
    def stop(self, trace: bool = False) -> Ending:
        """End the worker. With `trace`, have it write down first which line it is on."""

    @abstractmethod
    def cpu_seconds(self) -> float: ...

    def files_to_send(self, code: Code) -> dict[str, bytes]:
        return {
            path: content
            for path, content in code.files.items()
            if not path.lower().endswith((".pdf", ".ipynb"))
        }

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


class SocketRunner(Runner):
    """A runner whose worker is another process, at the far end of `channel`."""

    channel: socket.socket | None = None

    def exchange(self, request: Any, seconds: float, deadline: float, answer: Answer) -> Any:
        check_time = self._timer(seconds, deadline)
        while True:
            self._send(request, check_time)
            match reply := self._receive(check_time):
                case ("ask", str(name), list(inputs)):
                    request = answer(name, inputs)
                case _:
                    return reply

    def _busy_seconds(self) -> float:
        """CPU time so far, where it can be read without the worker's help."""
        return 0

    def _timer(self, seconds: float, deadline: float) -> Callable[[], None]:
        now = time.monotonic()
        deadline, next_look = min(deadline, now + seconds * WALL_FACTOR), now + POLL_SECONDS
        first_reading = None  # taken late, so that quick calls never pay for it

        def check_time() -> None:
            nonlocal next_look, first_reading
            if time.monotonic() >= next_look:
                next_look, used = time.monotonic() + POLL_SECONDS, self._busy_seconds()
                first_reading = used if first_reading is None else first_reading
                if used - first_reading > seconds or time.monotonic() > deadline:
                    raise Interrupted("timeout")

        return check_time

    def _send(self, request: Any, check_time: Callable[[], None]) -> None:
        assert self.channel
        rest = memoryview(pickle.dumps(request, protocol=4))
        while rest:
            rest = rest[_patiently(self.channel.send, rest, check_time) :]

    def _receive(self, check_time: Callable[[], None]) -> Any:
        from grader.worker import wire  # loads NumPy, which must not delay the worker's start

        assert self.channel
        message, size = bytearray(), wire.SIZES.size
        try:
            while len(message) < size:
                message += _patiently(self.channel.recv, 2**16, check_time)
                if len(message) >= wire.SIZES.size:
                    size = wire.message_size(message)
            match reply := wire.decode(message):
                case (str(), *_):
                    return reply
        except wire.Garbled:
            pass
        raise Interrupted("garbled")


def _patiently(transfer: Callable[[Any], Any], what: Any, check_time: Callable[[], None]) -> Any:
    while True:
        check_time()
        try:
            if done := transfer(what):
                return done
        except TimeoutError:
            continue
        except ConnectionError:
            pass
        raise Interrupted("closed")
