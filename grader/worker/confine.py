"""Takes away what a worker could misuse, then checks from inside that it is gone (Linux only).

docs/isolation.md explains the layers and which machines have them.
"""

import contextlib
import ctypes
import errno
import os
import pwd
import random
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

MAX_THREADS = 128  # processes count as threads
MAX_FILE_BYTES = 64 * 2**20
CAP_DAC_OVERRIDE = 1
SYSTEM_PATHS = """
    /bin /lib /lib64 /usr/bin /usr/lib /usr/lib64 /usr/local/lib /usr/share /nix/store
    /etc/ld.so.cache /etc/localtime /etc/fonts /var/cache/fontconfig /etc/mime.types /etc/os-release
    /dev/random /dev/urandom /dev/zero /proc/cpuinfo /proc/meminfo /proc/stat
    /sys/devices/system/cpu /sys/fs/cgroup
""".split()  # noqa: SIM905
DENIED_CALLS = """
    socket connect bind listen io_uring_setup
    tkill pidfd_open pidfd_send_signal pidfd_getfd rt_sigqueueinfo rt_tgsigqueueinfo
    ptrace process_vm_readv process_vm_writev process_madvise kcmp migrate_pages move_pages
    setpriority ioprio_set sched_setaffinity sched_setscheduler sched_setparam sched_setattr
    setsid setpgid unshare setns setuid setreuid setresuid setfsuid
    chown fchown lchown fchownat symlink symlinkat link linkat mknod mknodat
    setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr
    memfd_create memfd_secret shmget shmat msgget msgsnd msgrcv semget mq_open mq_unlink
    add_key request_key keyctl bpf perf_event_open userfaultfd
    inotify_init inotify_init1 fanotify_init
""".split()  # noqa: SIM905
# Landlock does not govern these, so they are safe only for a user who owns nothing else.
OWNERS_CALLS = "chmod fchmod fchmodat truncate utime utimes utimensat futimesat".split()  # noqa: SIM905
# Filters cannot inspect the arguments of these, or do not know them yet. Told that they do not
# exist, the C library falls back to older calls.
UNKNOWN_CALLS = ["clone3", "openat2", *range(452, 500)]
NO_FILTER = (
    "make any system call, because seccomp does not work here. That happens when an amd64 image is "
    "emulated: on Apple silicon, build it with --build-arg BASE_IMAGE=ubuntu:22.04"
)


class Jail:
    """Prepared once in the warden; each worker then calls `enter`."""

    def __init__(self, secrets: list[str]) -> None:
        self.secrets = [Path(path) for path in secrets]
        places = [*(Path(path) for path in sys.path if path), Path(sys.base_prefix, "lib")]
        self.libraries = [path.resolve() for path in places if _is_library(path)]
        self.user = _unused_user() if os.geteuid() == 0 else None
        # Asked directly: on a failure the library parses the kernel's name, and may choke on it.
        self.has_landlock = libc.syscall(444, None, 0, 1) > 0  # landlock_create_ruleset's version
        self.has_filter = self.is_stranger = False
        # Libraries reserve memory that they never touch, and those built for a GPU far more.
        self.unused_mb = 650 if any((path / "nvidia").is_dir() for path in self.libraries) else 150
        roots = {Path(path).resolve() for path in SYSTEM_PATHS} | set(self.libraries)
        roots |= {Path(sys.executable).resolve(), Path(sys.prefix, "pyvenv.cfg")}
        roots.add(Path(sys.executable).parent.resolve())
        # An installed grader keeps the solutions beside NumPy, in this Python or another.
        hidden = self.secrets + [library / "grader" for library in self.libraries]
        self.readable = [path for root in roots for path in _without(root, hidden)]

    def enter(self, base: Path, writable: list[Path], memory_mb: int) -> None:
        """From now on this process can read the libraries and `base`, and write in `writable`."""
        with contextlib.suppress(OSError):  # if the machine runs out first, it should end this one
            Path("/proc/self/oom_score_adj").write_text("1000")
        # This gives a MemoryError with the student's line; the warden watches the true total.
        limit(resource.RLIMIT_DATA, (memory_mb + self.unused_mb) * 2**20)
        limit(resource.RLIMIT_FSIZE, MAX_FILE_BYTES)
        limit(resource.RLIMIT_NOFILE, 256)
        limit(resource.RLIMIT_CORE, 0)
        # This limit counts all of a user's threads, so an ordinary user's others come on top.
        limit(resource.RLIMIT_NPROC, MAX_THREADS if self.user else 2 * MAX_THREADS + own_threads())
        if self.has_landlock:
            self._restrict_files(base, writable)
        kept = 0
        if self.user:
            with contextlib.suppress(OSError):  # a container may have only one user; see breaches
                # A Python under root's home is closed to others. The worker then keeps the right
                # to pass any file's mode, and Landlock has to hold it.
                is_open = self._is_open_to_all([base, *writable])
                self._change_user(self.user, base, writable)
                self.is_stranger, kept = is_open, 0 if is_open else 1 << CAP_DAC_OVERRIDE
        _keep_only_capabilities(kept)
        libc.prctl(1, signal.SIGKILL)  # PR_SET_PDEATHSIG: die with the warden
        libc.prctl(4, 1)  # PR_SET_DUMPABLE: let the warden see what this process uses
        libc.prctl(38, 1, 0, 0, 0)  # PR_SET_NO_NEW_PRIVS
        with contextlib.suppress(OSError):  # see breaches
            _filter_system_calls(DENIED_CALLS + ([] if self.is_stranger else OWNERS_CALLS))
            self.has_filter = True

    def breaches(self, outputs: list[str]) -> list[str]:
        """What this process can still do, but must not."""
        attempts: dict[str, Callable[[], object]] = {
            "open a network socket": lambda: socket.socket().close(),
            "signal the grader": lambda: os.kill(os.getppid(), 0),
        }
        attempts |= {f"read {path}": partial(_read, path) for path in self.secrets}
        attempts |= {f"write {path}": partial(_write, Path(path)) for path in outputs}
        found = [] if self.has_filter else [NO_FILTER]
        for action, attempt in attempts.items():
            with contextlib.suppress(OSError):
                attempt()
                found.append(action)
        if not (self.has_landlock or self.is_stranger):
            found.append("use all the files of the user who runs the grader")
        return found

    def _restrict_files(self, base: Path, writable: list[Path]) -> None:
        ctypes.set_errno(0)  # the library takes any earlier error for its own
        rules = landlock.Ruleset()
        read = FSAccess.READ_FILE | FSAccess.EXECUTE
        read_folder = read | FSAccess.READ_DIR
        for path, is_folder in self.readable:
            with contextlib.suppress(FileNotFoundError, PermissionError):
                rules.allow(path, rules=read_folder if is_folder else read)
        rules.allow(base, rules=read_folder)
        rules.allow(*self.libraries, rules=FSAccess.READ_DIR)  # imports list these folders
        rules.allow("/proc/self", rules=FSAccess.READ_FILE | FSAccess.READ_DIR)
        rules.allow(os.devnull, rules=FSAccess.all_file())
        for own in writable:
            rules.allow(own, rules=FSAccess.all() if own.is_dir() else FSAccess.all_file())
        rules.apply()

    def _change_user(self, user: int, base: Path, writable: list[Path]) -> None:
        for path in [base, *writable]:
            os.chown(path, 0, user)
            path.chmod(0o750 if path == base else 0o770)
        os.setgroups([])
        os.setresgid(user, user, user)
        os.setresuid(user, user, user)

    def _is_open_to_all(self, own: list[Path]) -> bool:
        """Whether any user can reach the libraries, and the folders around the worker's own."""
        around = [path.parent for path in own if path.parent not in own]
        places = {place for path in [*self.libraries, *around] for place in [path, *path.parents]}
        return all(place.stat().st_mode & stat.S_IXOTH for place in places)


def become_warden() -> None:
    os.umask(0o022)  # workers may be another user, who has to read what is made for them
    libc.prctl(36, 1)  # PR_SET_CHILD_SUBREAPER: a worker's orphans become our children
    # A change of user leaves the capabilities alone, so that `Jail.enter` decides which stay.
    libc.prctl(8, 1)  # PR_SET_KEEPCAPS
    libc.prctl(28, 0b10100)  # PR_SET_SECUREBITS


def limit(kind: int, value: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
    resource.setrlimit(kind, (value, value))


def use_files_as(user: int, group: int) -> None:
    """Only root can do this. For anyone else nothing changes."""
    libc.setfsuid(user)
    libc.setfsgid(group)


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
    """A user id of this warden's own, so that workers of two submissions share nothing.

    It is random, since the containers on a host have the same process ids but share user ids.
    """
    lines = [line.split() for line in Path("/proc/self/uid_map").read_text().splitlines()]
    count, first = max((int(count), int(first)) for first, _, count in lines)
    count = min(count, 2**31)  # some programs take larger ids for negative
    user = first + random.randrange(count // 3, count) if count > 2 else 20_000
    with contextlib.suppress(KeyError):
        while pwd.getpwuid(user):
            user += 1
    return user


def _keep_only_capabilities(kept: int) -> None:
    header = (ctypes.c_uint32 * 2)(0x20080522, 0)  # version 3, this process
    if libc.capset(header, (ctypes.c_uint32 * 6)(kept, kept, kept)) != 0:
        raise OSError(ctypes.get_errno(), "capset failed")
    if kept:
        libc.prctl(
            47, 2, CAP_DAC_OVERRIDE, 0, 0
        )  # PR_CAP_AMBIENT: programs that it runs have it too


def _filter_system_calls(denied: list[str]) -> None:
    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    deny = partial(rules.add_rule, pyseccomp.ERRNO(errno.EPERM))
    argument = pyseccomp.Arg

    def has(index: int, value: int, mask: int = 0xFFFFFFFF) -> object:
        return argument(index, pyseccomp.MASKED_EQ, mask, value)

    for name in denied:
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
