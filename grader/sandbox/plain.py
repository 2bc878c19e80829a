"""Runs trusted code in an ordinary child process, where nothing can be confined."""

import multiprocessing
import os
import socket
import tempfile
from collections.abc import Sequence
from pathlib import Path

from grader.sandbox.confined import search_path
from grader.sandbox.room import check_room
from grader.sandbox.runner import Ending, Runner


class PlainRunner(Runner):
    def start(self, memory_mb: int, libraries: Sequence[str] = ()) -> None:
        self.stop()
        check_room()
        self.temporary = tempfile.TemporaryDirectory(prefix="grader-", ignore_cleanup_errors=True)
        self.channel, far_end = socket.socketpair()
        self.folder = Path(self.temporary.name).resolve()
        with far_end:
            spawn = multiprocessing.get_context("spawn")
            self.process = spawn.Process(target=_work, args=(far_end, self.folder))
            self.process.start()

    def stop(self, trace: bool = False) -> Ending:
        if not self.channel:
            return Ending()
        channel, self.channel = self.channel, None
        with channel, self.temporary:
            self.process.kill()
            self.process.join()
            log = self.folder / ".crash"
            text = log.read_text(errors="replace") if log.exists() else ""
        return Ending(self.process.exitcode, None, text)


def _work(channel: socket.socket, folder: Path) -> None:
    from grader.worker.serve import serve

    os.environ.update(MPLBACKEND="Agg", PATH=search_path())
    channel.setblocking(True)
    serve(channel, folder, os.open(folder / ".crash", os.O_WRONLY | os.O_CREAT))
