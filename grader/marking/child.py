"""Runs a function in a process of its own, so that no state passes from one student to the next."""

import ctypes
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable
from typing import TypeVar

from grader.errors import UsageError

Outcome = TypeVar("Outcome")


def in_child(function: Callable[[], Outcome]) -> Outcome:
    """Where there is no safe fork, it runs here, and only the checks' modules are renewed."""
    if sys.platform != "linux":
        return function()
    sys.stdout.flush()
    reading, writing = os.pipe()
    if not (pid := os.fork()):
        try:
            os.close(reading)
            _die_with_parent()
            with open(writing, "wb") as pipe:  # noqa: PTH123
                pipe.write(_outcome_of(function))
        finally:
            os._exit(0)
    os.close(writing)
    try:
        with open(reading, "rb") as pipe:  # noqa: PTH123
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


def _die_with_parent() -> None:
    ctypes.CDLL(None).prctl(1, signal.SIGKILL)  # PR_SET_PDEATHSIG
