"""What the two ways of starting a worker have in common."""

import posixpath
import socket
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from grader.submission.choose import Code, home_folder

POLL_SECONDS = 0.05


class Ending(NamedTuple):
    status: int | None = None  # negative for a signal
    exceeded: str | None = None  # "memory", "processes" or "files"
    crash_log: str = ""


class Runner(ABC):
    """Runs one worker at a time, at the far end of `channel`."""

    channel: socket.socket | None = None
    folder: Path  # the worker's own
    shared: Path | None = None  # a folder of the checks' that workers may use too
    private: Path | None = None  # one that they may not. Both go if the grader is killed

    @abstractmethod
    def start(self, memory_mb: int, libraries: Sequence[str] = ()) -> None:
        """The `libraries` may be imported ahead, for this worker and all later ones."""

    @abstractmethod
    def stop(self, trace: bool = False) -> Ending:
        """End the worker. With `trace`, have it write down first which line it is on."""

    def cpu_seconds(self) -> float | None:
        """The worker's so far, where they can be read without its help."""
        return None

    def files_to_send(self, code: Code) -> dict[str, bytes]:
        files = {
            path: data for path, data in code.files.items() if not path.lower().endswith(".pdf")
        }
        for file, path in code.by_name_asked_for().items():
            files[posixpath.join(home_folder(file, path), file)] = code.files[path]
        return files

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
