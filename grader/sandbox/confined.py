"""Runs student code in confined workers, which a warden process forks for us (Linux only)."""

import json
import os
import site
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from grader.errors import UsageError
from grader.files import cache_folder, is_stream
from grader.sandbox.room import MAX_DISK_BYTES, check_room
from grader.sandbox.runner import Ending, Runner
from grader.submission.choose import Code
from grader.worker import usage

PACKAGE = Path(__file__).resolve().parent.parent
LAUNCH = """
import sys
sys.path[0] = sys.argv[1]
from grader import startup
startup.before_imports()
del sys.path[0]
sys.path += sys.argv[2:]
from grader.worker.warden import main
main()
"""
PASSED_ON = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
ENVIRONMENT = {
    "LC_ALL": "C.UTF-8",
    "USER": "student",
    "LOGNAME": "student",
    "PYTHONHASHSEED": "0",
    "MPLBACKEND": "Agg",
    "MALLOC_ARENA_MAX": "2",
    # Reusing freed memory, not mapping it anew, keeps page faults out of the speed checks.
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(64 * 2**20),
}


class Unconfined(UsageError):
    """This machine cannot confine student code."""

    def __init__(self, reason: str) -> None:
        super().__init__(
            f"Student code cannot be confined on this machine: {reason}. Grade inside a "
            "container (docs/gradescope.md), or pass --trust for code that you would run yourself."
        )


class ConfinedRunner(Runner):
    def __init__(self, secrets: Iterable[Path], outputs: Iterable[Path], trust: bool) -> None:
        """Workers must be unable to read the `secrets` or write the `outputs`."""
        self.secrets = [str(path.resolve()) for path in secrets]
        self.outputs = [str(path.resolve()) for path in outputs if not is_stream(path)]
        self.trust = trust
        self.control, far_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
        environment = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
        environment["PATH"] = search_path()
        libraries = [path for path in sys.path if path not in site.getsitepackages()]
        libraries = [path for path in libraries if path.endswith("-packages")]
        with far_end:
            self.warden = subprocess.Popen(
                [sys.executable, "-s", "-c", LAUNCH, str(PACKAGE.parent), *libraries],
                stdin=far_end.fileno(),
                stdout=subprocess.DEVNULL,
                env=environment | ENVIRONMENT,
                cwd="/",
                start_new_session=True,  # survives Ctrl-C, and so can clean up
            )

    def start(self, memory_mb: int, libraries: Sequence[str] = ()) -> None:
        check_room()
        self.channel, far_end = socket.socketpair()
        self.crash_log = tempfile.TemporaryFile()  # noqa: SIM115
        order = {
            "do": "start",
            "secrets": self.secrets,
            "outputs": self.outputs,
            "temp": tempfile.gettempdir(),
            "shared": self.shared and str(self.shared.resolve()),
            "private": self.private and str(self.private),
            "memory_mb": memory_mb,
            "libraries": libraries,
            "disk_bytes": MAX_DISK_BYTES,
        }
        with far_end:
            self.pid, folder = self._tell(order, [far_end.fileno(), self.crash_log.fileno()])
        self.folder = Path(folder)
        self.channel.settimeout(60)
        with self.channel.makefile("rb") as greeting:  # one line, and then the worker waits
            line = greeting.readline()
        if not line:
            raise RuntimeError(f"a worker ended as it started: {self.stop()}")
        breaches = json.loads(line)
        if breaches and not self.trust:
            self.stop()
            raise Unconfined(f"it could {breaches[0]}")

    def stop(self, trace: bool = False) -> Ending:
        if not self.channel:
            return Ending()
        channel, self.channel = self.channel, None
        with channel, self.crash_log:
            status, exceeded = self._tell({"do": "stop", "trace": trace}, [])
            log = os.pread(self.crash_log.fileno(), 2**14, 0)
        return Ending(status, exceeded, log.decode(errors="replace"))

    def files_to_send(self, code: Code) -> dict[str, bytes]:
        # Without this list, every worker that imports pyplot spends half a second on making it.
        lists = cache_folder().parent.glob("matplotlib/fontlist-*.json")
        fonts = {f".cache/matplotlib/{path.name}": path.read_bytes() for path in lists}
        return super().files_to_send(code) | fonts

    def cpu_seconds(self) -> float:
        return usage.cpu_seconds(self.pid)

    def __exit__(self, *_: object) -> None:
        self.control.close()  # the warden removes its worker, and exits
        self.warden.wait()

    def _tell(self, order: dict[str, Any], descriptors: list[int]) -> Any:
        order_id = os.urandom(8).hex()
        socket.send_fds(self.control, [json.dumps(order | {"id": order_id}).encode()], descriptors)
        while message := self.control.recv(2**14):
            answered, reply = json.loads(message)
            if answered == order_id:  # a process that died may have left its reply unread
                return reply
        raise RuntimeError("the process that supervises student code has ended")


def search_path() -> str:
    """A worker's PATH, on which `python` is the grader's own, with its libraries."""
    return os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
