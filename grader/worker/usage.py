"""What a worker and its children use, as Linux reports it to an outside observer."""

import contextlib
import os
import time
from collections.abc import Iterable
from pathlib import Path


def members(group: int) -> list[int]:
    """The processes in a worker's process group, which they are not allowed to leave."""
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
        try:
            if os.getpgid(int(name)) == group:
                found.append(int(name))
        except OSError:
            continue
    return found


def own_threads() -> int:
    """How many threads this user is running."""
    count = 0
    for tasks in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            status = (tasks / "task").stat()
            count += status.st_nlink - 2 if status.st_uid == os.getuid() else 0
    return count


def cpu_seconds(group: int) -> float:
    total = 0.0
    for pid in members(group):
        with contextlib.suppress(OSError):
            fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
            ended_children = int(fields[13]) + int(fields[14])
            total += ended_children / os.sysconf("SC_CLK_TCK")
            total += time.clock_gettime(~pid << 3 | 2)  # clock_getcpuclockid(pid), in nanoseconds
    return total


def memory_bytes(pids: Iterable[int]) -> int:
    """Resident memory, less the pages of library files, which all the processes share."""
    total = 0
    for pid in pids:
        with contextlib.suppress(OSError):
            for line in Path(f"/proc/{pid}/status").read_bytes().splitlines():
                if line.startswith((b"RssAnon:", b"RssShmem:")):
                    total += int(line.split()[1]) * 1024
    return total


def disk_exceeds(paths: list[str], max_files: int, max_bytes: int) -> bool:
    size = 0
    for count, path in enumerate(paths):  # the list grows as folders are opened
        try:
            status = os.lstat(path)
            size += status.st_blocks * 512
            if status.st_mode & 0o170000 == 0o040000:
                with os.scandir(path) as entries:
                    paths += (
                        entry.path for entry, _ in zip(entries, range(max_files), strict=False)
                    )
        except FileNotFoundError:
            continue
        except OSError:  # made unreadable, or too deep to measure
            return True
        if max(count, len(paths)) > max_files or size > max_bytes:
            return True
    return False
