"""The grader's end of the connection to a worker, which never waits past a time limit."""

import io
import math
import socket
import struct
import sys
from collections.abc import Callable
from functools import partial
from time import monotonic
from typing import Any

from grader.boundary.wire import Broken
from grader.sandbox.runner import POLL_SECONDS, Runner

WALL_FACTOR = 2.5  # half a CPU doubles the time on the clock; a sleeper uses no CPU at all
CALLBACK_SECONDS = 3e-4  # allowed for each message back, which costs nothing in one process


class _Incoming(io.RawIOBase):
    def __init__(self, receive: Callable[[Any], int]) -> None:
        vars(self)["readinto"] = receive

    def readable(self) -> bool:
        return True


class Line:
    def __init__(self, runner: Runner) -> None:
        assert runner.channel
        self.runner, self.socket = runner, runner.channel
        self.socket.settimeout(POLL_SECONDS)
        if sys.platform == "linux":  # Python's own timeout costs a second system call each time
            self.socket.settimeout(None)
            for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
                interval = struct.pack("ll", 0, int(POLL_SECONDS * 1e6))
                self.socket.setsockopt(socket.SOL_SOCKET, option, interval)
        receive = partial(self._patiently, self.socket.recv_into)
        self.read = io.BufferedReader(_Incoming(receive)).read
        self.allow(math.inf, math.inf)

    def allow(self, seconds: float, deadline: float) -> None:
        """Allow the next exchange this much of the worker's CPU time, until the deadline."""
        self.start, self.seconds, self.deadline = monotonic(), seconds, deadline
        self.next_look = min(self.start + POLL_SECONDS, deadline)
        self.first_reading: float | None = None  # taken late, so that quick calls never pay for it
        self.messages = 0

    def write(self, data: bytes) -> None:
        self.messages += 1
        sent = self._patiently(self.socket.send, data)
        while sent < len(data):
            sent += self._patiently(self.socket.send, memoryview(data)[sent:])

    def _patiently(self, transfer: Callable[[Any], Any], what: Any) -> Any:
        while True:
            if monotonic() >= self.next_look:
                self._check_time()
            try:
                if done := transfer(what):
                    return done
            except (TimeoutError, BlockingIOError) as error:
                if error.__traceback__ and error.__traceback__.tb_next:
                    raise  # from a signal handler of the check's own
                continue
            except ConnectionError:
                pass
            raise Broken("closed")

    def _check_time(self) -> None:
        now, used = monotonic(), self.runner.cpu_seconds() or 0
        self.next_look = now + POLL_SECONDS
        if self.first_reading is None:
            self.first_reading = used
        allowed = self.seconds + min(self.messages * CALLBACK_SECONDS, 2 * self.seconds)
        is_late = now > min(self.deadline, self.start + allowed * WALL_FACTOR)
        if is_late or used - self.first_reading > allowed:
            raise Broken("timeout")
