"""Spreads work over processes, each of which sets itself up once and dies with its parent."""

import atexit
import contextlib
import itertools
import math
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pebble import ProcessExpired, ProcessPool

from grader.errors import UsageError

Item = TypeVar("Item")
Answer = TypeVar("Answer")
SetUp = Callable[[], AbstractContextManager[Callable[[Item], Answer]]]


class Lost(NamedTuple):
    """Stands for the answer to an item whose work raised, or whose process died."""

    reason: str  # a traceback, or one sentence


def usable_cores() -> int:
    if sys.platform != "linux":
        return os.cpu_count() or 1
    cores = len(os.sched_getaffinity(0))
    with contextlib.suppress(OSError, ValueError):  # a container's quota, if it has one
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(cores, math.ceil(quota / period))
    return cores


def run_all(
    set_up: SetUp[Item, Answer], items: Iterable[Item], jobs: int | None = None
) -> Generator[tuple[Item, Answer | Lost], None, None]:
    """Yield each item with its answer, as they finish. Closing the generator ends the processes.

    Each process enters `set_up()` once, and calls the function that this gives on item after
    item. `set_up`, the items and the answers are pickled. Items are drawn only as they are needed.
    An error in setting up, or a UsageError anywhere, is raised here.
    """
    jobs, waiting = jobs or usable_cores(), iter(items)
    first = list(itertools.islice(waiting, jobs))
    if not first:
        return
    waiting = itertools.chain(first, waiting)
    spawn: Any = multiprocessing.get_context("spawn")
    pool = ProcessPool(len(first), initializer=_begin, initargs=[set_up], context=spawn)
    running: dict[Future[Any], Item] = {}
    try:
        while True:
            # One spare item for each process, so that none waits for us.
            for item in itertools.islice(waiting, 2 * jobs - len(running)):
                running[pool.schedule(_work, [item])] = item
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), _answer(future)
    finally:
        pool.stop()  # type: ignore[no-untyped-call]
        pool.join()


def _answer(future: "Future[Answer]") -> Answer | Lost:
    try:
        return future.result()
    except ProcessExpired as death:
        _kill_family(death.pid)
        return Lost("The grading process was ended.")


class _Process:
    """The state of a process of the pool."""

    set_up: SetUp[Any, Any]
    function: Callable[[Any], Any] | None = None
    opened = ExitStack()


def _begin(set_up: SetUp[Any, Any]) -> None:
    if sys.platform != "win32":
        os.setsid()  # Ctrl-C is for the parent, and whatever we start can be ended with us
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    _Process.set_up = set_up
    atexit.register(_Process.opened.close)


def _work(item: Any) -> Any:
    signal.signal(signal.SIGTERM, _die)
    try:
        # Not in the initializer, whose errors pebble would only log.
        _Process.function = _Process.function or _Process.opened.enter_context(_Process.set_up())
        return _attempt(_Process.function, item)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # an idle process tidies up and leaves


def _attempt(function: Callable[[Item], Answer], item: Item) -> Answer | Lost:
    try:
        return function(item)
    except UsageError:
        raise
    except Exception:
        _Process.function = None  # what it had opened may be in no state for the next item
        _Process.opened.close()
        return Lost(traceback.format_exc())


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    _die()


def _die(*_: object) -> None:
    _kill_family(os.getpid())
    os._exit(1)  # a forked child inherits this handler, but leads no family


def _kill_family(leader: int) -> None:
    """A warden has a session of its own: it survives this, removes its worker and leaves."""
    with contextlib.suppress(OSError):  # they have all ended already
        if sys.platform == "win32":
            os.kill(leader, signal.SIGTERM)
        else:
            os.killpg(leader, signal.SIGKILL)
