"""Where the suite starts a process in order to time student code out, it gets a thread.

A forked copy of the suite could not talk to the worker, and the worker is a process already.
"""

import concurrent.futures
import multiprocessing
import multiprocessing.pool
import queue
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any
from unittest import mock

from grader.errors import Failure


class Queue(queue.Queue[Any]):
    def close(self) -> None:
        """There is no pipe to close, and no thread that feeds one."""

    join_thread = cancel_join_thread = close


@contextmanager
def no_waiting_in_vain() -> Iterator[None]:
    """Fail a check that waits for a thread's result, when student code has ended that thread."""
    main, is_over = threading.get_ident(), threading.Event()

    def give_up(_: int, frame: Any) -> None:
        if _waits_alone(frame):
            raise Failure("nothing", "The check waited for a result that your code never gave.")

    def watch() -> None:
        while not is_over.wait(0.2):
            if _waits_alone(sys._current_frames()[main]):
                signal.pthread_kill(main, signal.SIGUSR1)

    signal.signal(signal.SIGUSR1, give_up)
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        is_over.set()


def _waits_alone(frame: Any) -> bool:
    is_waiting = frame.f_code is threading.Condition.wait.__code__
    return is_waiting and frame.f_locals["timeout"] is None and threading.active_count() <= 2


@contextmanager
def threads_for_processes(interrupt: Callable[[], None]) -> Iterator[None]:
    """`interrupt` ends the call of student code that is under way."""

    class Process(threading.Thread):
        exitcode: int | None = None

        def start(self) -> None:
            run = self.run  # which a subclass may have defined

            def run_and_note() -> None:
                try:
                    run()
                except BaseException:
                    self.exitcode = self.exitcode or 1
                else:
                    self.exitcode = self.exitcode or 0

            self.run, self.daemon = run_and_note, True  # type: ignore[method-assign]
            super().start()

        def terminate(self) -> None:
            if self.is_alive():
                self.exitcode = -15
                interrupt()

        kill = terminate

        def close(self) -> None:
            """A thread holds nothing."""

    class Pool(multiprocessing.pool.ThreadPool):
        def terminate(self) -> None:
            interrupt()
            super().terminate()

    threads = concurrent.futures.ThreadPoolExecutor
    with (
        no_waiting_in_vain() if sys.platform == "linux" else nullcontext(),  # there we are forked
        mock.patch.multiple(multiprocessing, Process=Process, Queue=Queue, Pool=Pool),
        mock.patch.object(concurrent.futures, "ProcessPoolExecutor", threads),
    ):
        yield
