"""A worker's life: read a request, answer it, and leave a trace if it dies."""

import faulthandler
import io
import os
import pickle
import socket
import sys
import warnings
from pathlib import Path
from typing import Any, NoReturn

from grader.worker.host import Host
from grader.worker.wire import CONNECTION_LOST, encode


def serve(channel: socket.socket, folder: Path, crash_log: int) -> NoReturn:
    exit_now, pid = os._exit, os.getpid()
    incoming = channel.makefile("rb")
    # Kept as locals, so that student code which patches a library does not break the loop.
    load, send, getpid = pickle.load, channel.sendall, os.getpid

    def ask(name: str, inputs: list[Any]) -> Any:
        send(encode(("ask", name, inputs)))
        return load(incoming)

    def exit_with_trace(status: int) -> NoReturn:
        if getpid() == pid:
            faulthandler.dump_traceback(crash_log, all_threads=False)
        exit_now(status)

    try:
        os.chdir(folder)
        _silence()
        faulthandler.enable(crash_log, all_threads=False)
        os._exit = exit_with_trace
        sys.argv, sys.dont_write_bytecode = [""], True
        host = Host(folder, ask)
        while True:
            # Pickle is safe in this direction: only the trusted side writes requests.
            reply = host.respond(*load(incoming))
            if getpid() != pid:  # a process that student code forked has returned to us
                exit_now(0)
            send(encode(reply))
    finally:
        exit_now(CONNECTION_LOST)


class _Sink(io.TextIOWrapper):
    def close(self) -> None:
        """Stay open: closing sys.stdout in one function must not break print in another."""


def _silence() -> None:
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nothing, descriptor)
    raw = io.BufferedWriter(io.FileIO(nothing, "w"))
    sys.stdout = sys.stderr = _Sink(raw, encoding="utf-8", errors="replace")
    sys.stdin = io.StringIO()
    sys.breakpointhook = lambda *args, **kwargs: None  # a forgotten breakpoint() is harmless
    warnings.simplefilter("ignore")
