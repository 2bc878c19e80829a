"""What a worker and its children use, as Linux reports it to an outside observer.

psutil would add its import to the start of every grade, and reads CPU time only in whole ticks.
"""

import contextlib
import os
import sys
import time
from pathlib import Path

# Of a process's own work. Windows counts CPU time in steps of 16 ms, too coarse for speed checks.
clock = time.perf_counter if sys.platform == "win32" else time.thread_time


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


def memory_exceeds(pids: list[int], max_bytes: int) -> bool:
    """Resident memory counts, less the pages of library files, which all the processes share."""
    if sum(map(_resident, pids)) <= max_bytes:
        return False
    # Shares are slower to read, and too high if processes end meanwhile. So they are read twice.
    return len(pids) == 1 or all(sum(map(_share, pids)) > max_bytes for _ in range(2))


def _resident(pid: int) -> int:
    return _sum_of(f"/proc/{pid}/status", b"RssAnon:", b"RssShmem:")


def _share(pid: int) -> int:
    """A page that a pool's processes share with their parent is divided among them."""
    return _sum_of(f"/proc/{pid}/smaps_rollup", b"Pss_Anon:", b"Pss_Shmem:") or _resident(pid)


def _sum_of(path: str, *labels: bytes) -> int:
    try:
        lines = Path(path).read_bytes().splitlines()
    except OSError:
        return 0
    return sum(int(line.split()[1]) * 1024 for line in lines if line.startswith(labels))


def nameless_bytes(pids: list[int]) -> int:
    """The size of the files that were removed, but are still open."""
    sizes = {}
    for pid in pids:
        with contextlib.suppress(OSError), os.scandir(f"/proc/{pid}/fd") as descriptors:
            for descriptor in descriptors:
                if (status := descriptor.stat()).st_nlink == 0:
                    sizes[status.st_dev, status.st_ino] = status.st_blocks * 512
    return sum(sizes.values())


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
