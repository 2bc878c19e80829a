"""Speed is CPU time, against a yardstick that is timed in the same run."""

import functools
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from grader.checks.trial import running
from grader.errors import Failure
from grader.worker.usage import clock


class TooSlow(Failure):
    def __init__(self, seconds: float, allowed: float) -> None:
        message = (
            f"Your code took {1000 * seconds:.0f} ms of CPU time; the limit on this machine is "
            f"{1000 * allowed:.0f} ms. Let NumPy handle a whole row, or all rows, in each call."
        )
        super().__init__("speed", message, "too-slow")
        self.excess = seconds / allowed


@contextmanager
def as_fast_as(yardstick: Callable[[], object], times: float) -> Iterator[None]:
    """Student code in the block may use `times` the CPU time that `yardstick()` does."""
    session = running.session
    assert session, "as_fast_as belongs in a check"
    allowed = times * _seconds(yardstick)
    start = session.cpu_seconds()
    yield
    used = session.cpu_seconds() - start - _tick()
    if allowed / 4 < used <= allowed:  # it may have passed only because the yardstick was disturbed
        allowed = min(allowed, times * _seconds(yardstick))
    if used > allowed:
        raise TooSlow(used, allowed)


def _seconds(function: Callable[[], object]) -> float:
    """Some CPU clocks tick only every 10 ms, so one call may seem to take no time at all."""
    cpu, wall = clock(), time.perf_counter()
    function()
    cpu, wall = clock() - cpu, time.perf_counter() - wall
    return wall if _tick() else cpu


@functools.cache
def _tick() -> float:
    """The step of the CPU clock, or 0 if it is too fine to matter."""
    start = clock()
    while (now := clock()) == start:
        pass
    return now - start if now - start > 1e-3 else 0
