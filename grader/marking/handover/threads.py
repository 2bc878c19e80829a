"""Where the suite starts a process in order to time student code out, it gets a thread.

A forked copy of the suite could not talk to the worker, and the worker is a process already.
"""

import concurrent.futures
import multiprocessing
import multiprocessing.pool
import queue
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock


class Queue(queue.Queue[Any]):
    def close(self) -> None:
        """There is no pipe to close, and no thread that feeds one."""

    join_thread = cancel_join_thread = close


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
        mock.patch.multiple(multiprocessing, Process=Process, Queue=Queue, Pool=Pool),
        mock.patch.object(concurrent.futures, "ProcessPoolExecutor", threads),
    ):
        yield
