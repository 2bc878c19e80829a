"""Takes away what a worker could misuse, then checks from inside that it is gone (Linux only).

docs/isolation.md explains the layers and which machines have them.
"""

import contextlib
import ctypes
import errno
import os
import pwd
import resource
import signal
import socket
import stat
import sys
import sysconfig
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import landlock
import pyseccomp
from landlock import FSAccess

from grader.worker.usage import own_threads

libc = ctypes.CDLL(None, use_errno=True)

MAX_THREADS = 64  # processes count as threads
MAX_FILE_BYTES = 64 * 2**20
SYSTEM_PATHS = """
    /bin /lib /lib64 /usr/bin /usr/lib /usr/lib64 /usr/local/lib /usr/share /nix/store
    /etc/ld.so.cache /etc/localtime /etc/fonts /var/cache/fontconfig /dev/urandom /dev/zero
    /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu /sys/fs/cgroup
""".split()  # noqa: SIM905
DENIED_CALLS = """
    socket connect bind listen io_uring_setup
    tkill pidfd_open pidfd_send_signal pidfd_getfd rt_sigqueueinfo rt_tgsigqueueinfo
    ptrace process_vm_readv process_vm_writev process_madvise kcmp migrate_pages move_pages
    setpriority ioprio_set sched_setaffinity sched_setscheduler sched_setparam sched_setattr
    setsid setpgid unshare setns setuid setreuid setresuid setfsuid
    chmod fchmod fchmodat chown fchown lchown fchownat truncate utime utimes utimensat futimesat
    setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr
    memfd_create memfd_secret shmget shmat msgget msgsnd msgrcv semget mq_open mq_unlink
    add_key request_key keyctl bpf perf_event_open userfaultfd
    inotify_init inotify_init1 fanotify_init
""".split()  # noqa: SIM905
# Filters cannot inspect the arguments of these, or do not know them yet. Told that they do not
# exist, the C library falls back to older calls.
UNKNOWN_CALLS = ["clone3", "openat2", *range(452, 500)]


class Jail:
    """Prepared once in the warden; each worker then calls `enter`."""

    def __init__(self, secrets: list[str]) -> None:
        self.secrets = [Path(path) for path in secrets]
        places = [*(Path(path) for path in sys.path if path), Path(sys.base_prefix, "lib")]
        self.libraries = [path.resolve() for path in places if _is_library(path)]
        self.user = _unused_user() if os.geteuid() == 0 else None
        try:
            self.has_landlock = landlock.landlock_abi_version() > 0
        except landlock.LandlockError:
            self.has_landlock = False
            ctypes.set_errno(0)
        roots = {Path(path).resolve() for path in SYSTEM_PATHS} | set(self.libraries)
        roots |= {Path(sys.executable).resolve(), Path(sys.prefix, "pyvenv.cfg")}
        # An installed grader keeps the solutions beside NumPy, in this Python or another.
        hidden = self.secrets + [library / "grader" for library in self.libraries]
        self.readable = [path for root in roots for path in _without(root, hidden)]

    def enter(self, scratch: Path, memory_mb: int) -> None:
        # This gives a MemoryError with the student's line; the warden watches the true total.
        limit(resource.RLIMIT_DATA, (memory_mb + 150) * 2**20)
        limit(resource.RLIMIT_FSIZE, MAX_FILE_BYTES)
        limit(resource.RLIMIT_NOFILE, 128)
        limit(resource.RLIMIT_CORE, 0)
        # This limit counts all of a user's threads, so an ordinary user's others come on top.
        limit(resource.RLIMIT_NPROC, MAX_THREADS if self.user else 2 * MAX_THREADS + own_threads())
        if self.has_landlock:
            self._restrict_files(scratch)
        if self.user:
            with contextlib.suppress(OSError):  # a container may have only one user; see breaches
                self._change_user(self.user, scratch)
        _drop_capabilities()
        libc.prctl(1, signal.SIGKILL)  # PR_SET_PDEATHSIG: die with the warden
        _filter_system_calls()

    def breaches(self, outputs: list[str]) -> list[str]:
        """What this process can still do, but must not."""
        attempts: dict[str, Callable[[], object]] = {
            "open a network socket": lambda: socket.socket().close(),
            "signal the grader": lambda: os.kill(os.getppid(), 0),
        }
        attempts |= {f"read {path}": partial(_read, path) for path in self.secrets}
        attempts |= {f"write {path}": partial(_write, Path(path)) for path in outputs}
        found = []
        for action, attempt in attempts.items():
            with contextlib.suppress(OSError):
                attempt()
                found.append(action)
        if not (self.has_landlock or os.geteuid() == self.user):
            found.append("use all the files of the user who runs the grader")
        return found

    def _restrict_files(self, scratch: Path) -> None:
        rules = landlock.Ruleset()
        read = FSAccess.READ_FILE | FSAccess.EXECUTE
        for path, is_folder in self.readable:
            with contextlib.suppress(FileNotFoundError, PermissionError):
                rules.allow(path, rules=read | FSAccess.READ_DIR if is_folder else read)
        rules.allow(*self.libraries, rules=FSAccess.READ_DIR)  # imports list these folders
        rules.allow("/proc/self", rules=FSAccess.READ_FILE | FSAccess.READ_DIR)
        rules.allow(os.devnull, rules=FSAccess.all_file())
        rules.allow(scratch)
        rules.apply()

    def _change_user(self, user: int, scratch: Path) -> None:
        os.chown(scratch, user, user)
        scratch.chmod(0o770)
        os.setgroups([])
        os.setresgid(user, user, user)
        # A Python under root's home is unreadable to others. The worker then keeps root's
        # name for file access, without root's powers, and Landlock has to hold it.
        places = {place for path in [*self.libraries, scratch.parent] for place in _chain(path)}
        reachable = all(place.stat().st_mode & stat.S_IXOTH for place in places)
        owner = user if reachable else 0
        os.setresuid(user, owner, owner)


def limit(kind: int, value: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
    resource.setrlimit(kind, (value, value))


def _chain(path: Path) -> list[Path]:
    return [path, *path.parents]


def _is_library(path: Path) -> bool:
    standard = Path(sysconfig.get_path("stdlib")).parent
    is_ours = path.name.endswith("-packages") or path.is_relative_to(standard)
    return is_ours and path.is_dir()


def _without(root: Path, hidden: list[Path]) -> Iterator[tuple[str, bool]]:
    """Paths, and whether each is a folder, that cover all of `root` but the hidden parts."""
    inside = [path for path in hidden if path.is_relative_to(root) and path.exists()]
    if not inside:
        yield str(root), root.is_dir()
    elif root not in inside:
        on_the_way = {path.relative_to(root).parts[0] for path in inside}
        for entry in os.scandir(root):
            if entry.name in on_the_way:
                yield from _without(Path(entry.path), inside)
            elif not entry.is_symlink():
                yield entry.path, entry.is_dir()


def _unused_user() -> int:
    """A user id of this warden's own, so that workers of two submissions share nothing."""
    user = 20_000 + os.getpid() % 40_000
    with contextlib.suppress(KeyError):
        while pwd.getpwuid(user):
            user += 1
    return user


def _drop_capabilities() -> None:
    header = (ctypes.c_uint32 * 2)(0x20080522, 0)  # version 3, this process
    if libc.capset(header, (ctypes.c_uint32 * 6)()) != 0:
        raise OSError(ctypes.get_errno(), "capset failed")


def _filter_system_calls() -> None:
    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    deny = partial(rules.add_rule, pyseccomp.ERRNO(errno.EPERM))
    argument = pyseccomp.Arg

    def has(index: int, value: int, mask: int = 0xFFFFFFFF) -> object:
        return argument(index, pyseccomp.MASKED_EQ, mask, value)

    for name in DENIED_CALLS:
        if pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name) != -1:
            deny(name)
    for call in UNKNOWN_CALLS:
        rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), call)
    for name in ("kill", "tgkill"):
        deny(name, argument(0, pyseccomp.NE, os.getpid()))
    deny("prlimit64", argument(0, pyseccomp.NE, 0))
    deny("clone", has(0, 0x10000000, 0x10000000))  # CLONE_NEWUSER
    deny("socketpair", has(1, 2, 2))  # datagram sockets can send without connecting
    for command in (8, 15):  # F_SETOWN and F_SETOWN_EX aim SIGIO at another process
        deny("fcntl", has(1, command))
    for command in (0x8901, 0x8902):  # and so do FIOSETOWN and SIOCSPGRP
        deny("ioctl", has(1, command))
    # Ignoring SIGCHLD would drop children's CPU time from the account.
    deny("rt_sigaction", has(0, signal.SIGCHLD), argument(1, pyseccomp.NE, 0))
    # Before Linux 6.2, Landlock lets a file that is opened for reading be truncated.
    deny("open", has(1, os.O_TRUNC, os.O_TRUNC | os.O_ACCMODE))
    deny("openat", has(2, os.O_TRUNC, os.O_TRUNC | os.O_ACCMODE))
    rules.load()


def _read(path: Path) -> None:
    """Succeeds if the file, or a file in the folder, can be opened."""
    for file in path.rglob("*") if path.is_dir() else [path]:
        with contextlib.suppress(OSError):
            return file.open("rb").close()
    raise PermissionError


def _write(path: Path) -> None:
    """Succeeds if the file can be changed or replaced, or a file can be made in the folder."""
    with contextlib.suppress(OSError):
        return os.close(os.open(path, os.O_WRONLY | os.O_NONBLOCK))
    folder = path if path.is_dir() else path.parent
    if folder != path and folder.stat().st_mode & stat.S_ISVTX:
        raise PermissionError  # as in /tmp, where only a file's owner can replace it
    probe = folder / f".probe-{os.getpid()}"
    probe.touch(exist_ok=False)
    return probe.unlink()
