"""Spreads submissions over grading processes, and replaces any that fails."""

import contextlib
import gc
import math
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterable
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from grader.commands.classroom.entries import Entry
from grader.commands.classroom.job import Grade, Job
from grader.commands.classroom.output import Record
from grader.errors import UsageError


def usable_cores() -> int:
    if sys.platform != "linux":
        return os.cpu_count() or 1
    cores = len(os.sched_getaffinity(0))
    with contextlib.suppress(OSError, ValueError):  # a container's quota, if it has one
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(cores, math.ceil(quota / period))
    return cores


class _Grader:
    """The near end of one grading process."""

    def __init__(self, job: Job) -> None:
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self.line, far_end = context.Pipe()
        self.process = context.Process(target=_work, args=(job, far_end))
        self.entry: Entry | None = None  # the submission at hand
        with far_end:
            self.process.start()

    def receive(self) -> str:
        """One of "ready", "died", and the status of the submission at hand."""
        try:
            reply: str | UsageError = self.line.recv()
        except (EOFError, OSError):
            reply = "died"
        if isinstance(reply, UsageError):
            raise reply
        return reply

    def give(self, entry: Entry | None) -> None:
        """None tells it to finish."""
        self.entry = entry
        with contextlib.suppress(OSError):  # its death shows at the next receive
            self.line.send(entry)


def grade_all(job: Job, entries: Iterable[Entry], processes: int) -> Generator[str, None, None]:
    """Save a record for each submission, and yield its status when it is done."""
    waiting = deque(entries)
    gc.freeze()  # spares forked processes the copying of pages that a collection would touch
    graders = [_Grader(job) for _ in range(min(processes, len(waiting)))]
    busy = {grader.line: grader for grader in graders}
    try:
        while busy:
            for line in wait(list(busy)):
                grader = busy[line]
                status, entry = grader.receive(), grader.entry
                if status == "died":
                    if not entry:
                        raise UsageError("A grading process ended before it could grade anything.")
                    status = "incomplete"
                    job.output.save(entry.name, Record(status, "The grading process was ended."))
                # After a fault of ours, the process may be in no state to grade anyone else.
                grader.give(waiting.popleft() if waiting and status != "incomplete" else None)
                if not grader.entry:
                    busy.pop(line).line.close()
                    if waiting:
                        graders = [g for g in graders if g.process.is_alive()] + [_Grader(job)]
                        busy[graders[-1].line] = graders[-1]
                if entry:
                    yield status
    finally:
        for grader in busy.values():
            grader.process.terminate()
        for grader in graders:
            grader.process.join()


def _work(job: Job, line: Any) -> None:
    def serve(grade: Grade) -> None:
        line.send("ready")
        while entry := line.recv():
            line.send(grade(entry))

    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the parent, which ends us
    signal.signal(signal.SIGTERM, _quit)
    threading.Thread(target=_quit_with_parent, daemon=True).start()
    try:
        job.run(serve)
    except (EOFError, ConnectionError):  # the parent is gone
        _quit()
    except (UsageError, OSError) as error:
        line.send(UsageError(str(error)))


def _quit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    _quit()


def _quit(*_: object) -> None:
    """A warden removes its own worker, but unconfined workers have none."""
    for worker in multiprocessing.active_children():
        worker.kill()
    os._exit(1)
