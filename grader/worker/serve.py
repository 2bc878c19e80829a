"""A worker's life: answer the grader's requests, and leave a trace if it dies."""

import faulthandler
import os
import socket
import struct
import sys
from pathlib import Path
from typing import NoReturn

from grader.boundary.ambient import StudentSide
from grader.boundary.untrusted import WorkerPeer
from grader.boundary.wire import CONNECTION_LOST, Broken
from grader.worker.host import Host


class _Channel:
    def __init__(self, connection: socket.socket) -> None:
        # Kept here, so that student code which patches a library does not break the conversation.
        self.send = connection.sendall
        if sys.platform == "win32":
            self.read = connection.makefile("rb").read
        else:  # which is quicker
            self.read = os.fdopen(connection.fileno(), "rb", closefd=False).read
        self.getpid, self.pid, self.exit = os.getpid, os.getpid(), os._exit

    def write(self, data: bytes) -> None:
        if self.getpid() != self.pid:  # a process that student code forked has returned to us
            self.exit(0)
        self.send(data)


def serve(connection: socket.socket, folder: Path, crash_log: int) -> NoReturn:
    channel = _Channel(connection)

    def exit_with_trace(status: int) -> NoReturn:
        if channel.getpid() == channel.pid:
            faulthandler.dump_traceback(crash_log, all_threads=False)
        channel.exit(status)

    try:
        os.chdir(folder)
        nothing = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(nothing, descriptor)
        faulthandler.enable(crash_log, all_threads=False)
        os._exit = exit_with_trace
        sys.argv, sys.dont_write_bytecode = [""], True
        sys.breakpointhook = lambda *args, **kwargs: None  # a forgotten breakpoint() is harmless
        host, shared = Host(folder, is_worker=True), StudentSide()
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=shared.leave_conversation)
        while True:
            peer = WorkerPeer(channel, host, host.trace)
            shared.join(peer)
            peer.sources.append(host.news)
            try:
                peer.serve()
            except Broken as broken:
                if broken.args[0] != "again":  # which asks for a new conversation
                    peer.hang_up(broken.args[0])
                    break
    except (OSError, struct.error):
        pass
    finally:
        channel.exit(CONNECTION_LOST)
