"""Runs a function in a process of its own, so that no state passes from one student to the next."""

import ctypes
import faulthandler
import os
import pickle
import select
import signal
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from grader import startup
from grader.assignment.settings import Limits
from grader.errors import UsageError

Outcome = TypeVar("Outcome")


def in_child(function: Callable[[], Outcome], limits: Limits, seconds: float) -> Outcome:
    """After `seconds` on the clock, the process prints where it is stuck, and ends.

    Where there is no safe fork, the function runs here, and only the checks' modules are renewed.
    """
    if sys.platform != "linux":
        return function()
    sys.stdout.flush()
    startup.before_fork_or_exit()
    reading, writing = os.pipe()
    if not (pid := os.fork()):
        try:
            os.close(reading)
            ctypes.CDLL(None).prctl(1, signal.SIGKILL)  # PR_SET_PDEATHSIG
            startup.after_fork()
            _limit(limits)
            faulthandler.enable(2)
            with open(writing, "wb") as pipe:  # noqa: PTH123
                pipe.write(_outcome_of(function))
        finally:
            os._exit(0)
    os.close(writing)
    try:
        with open(reading, "rb") as pipe:  # noqa: PTH123
            if not select.select([pipe], [], [], seconds)[0]:
                os.kill(pid, signal.SIGABRT)
            outcome, error = pickle.load(pipe)  # written by our own child, not by student code
    except (EOFError, pickle.UnpicklingError):
        raise RuntimeError("the process that runs the checks has ended") from None
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
    if error:
        raise error
    result: Outcome = outcome
    return result


def _outcome_of(function: Callable[[], object]) -> bytes:
    try:
        return pickle.dumps((function(), None))
    except UsageError as error:
        return pickle.dumps((None, UsageError(str(error))))
    except BaseException:
        return pickle.dumps((None, RuntimeError(traceback.format_exc())))


def _limit(limits: Limits) -> None:
    """A result such as range(10**12) can make a check itself fill memory, or never end."""
    import resource  # which Windows lacks

    pages_in_use = int(Path("/proc/self/statm").read_text().split()[5])
    room = {
        resource.RLIMIT_DATA: pages_in_use * resource.getpagesize() + 4 * limits.memory_mb * 2**20,
        resource.RLIMIT_CPU: int(2 * limits.total_seconds) + 120,
    }
    for kind, amount in room.items():
        ceiling = resource.getrlimit(kind)[1]
        if ceiling == resource.RLIM_INFINITY or amount < ceiling:
            resource.setrlimit(kind, (amount, ceiling))
