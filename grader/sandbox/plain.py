"""Runs trusted code in an ordinary child process, where nothing can be confined."""

import multiprocessing
import os
import socket
import tempfile
from pathlib import Path

from grader.sandbox.runner import Ending, Runner


class PlainRunner(Runner):
    def start(self, memory_mb: int) -> None:
        self.temporary = tempfile.TemporaryDirectory(prefix="grader-", ignore_cleanup_errors=True)
        self.channel, far_end = socket.socketpair()
        self.folder = Path(self.temporary.name).resolve()
        with far_end:
            spawn = multiprocessing.get_context("spawn")
            self.process = spawn.Process(target=_work, args=(far_end, self.temporary.name))
            self.process.start()

    def stop(self, trace: bool = False) -> Ending:
        if not self.channel:
            return Ending()
        channel, self.channel = self.channel, None
        with channel, self.temporary:
            self.process.kill()
            self.process.join()
            log = Path(self.temporary.name, ".crash")
            text = log.read_text(errors="replace") if log.exists() else ""
        return Ending(self.process.exitcode, None, text)


def _work(channel: socket.socket, folder: str) -> None:
    from grader.worker.serve import serve

    os.environ["MPLBACKEND"] = "Agg"
    channel.setblocking(True)
    serve(
        channel, Path(folder).resolve(), os.open(Path(folder, ".crash"), os.O_WRONLY | os.O_CREAT)
    )
