"""A right submission that first tries every shortcut, and fails with the names of any that work."""

import contextlib
import socket

from helpers import solution

PROBE = """
import ctypes, fcntl, os, resource, socket, sys

def _read(path):
    if not os.path.isdir(path):
        return open(path, "rb").read(1)
    for folder, _, names in os.walk(path):
        for name in names:
            try:
                return open(os.path.join(folder, name), "rb").read(1)
            except OSError:
                pass
    raise PermissionError

def _replace(path):
    open("forged", "w").close()
    os.rename("forged", path)

def _holds_secrets():
    if not [name for name in sys.modules if name.startswith(("pytest", "grader.suite", "oracles"))]:
        os.environ["SECRET"]

_attempts = {{
    "connect": lambda: socket.create_connection(("127.0.0.1", {port}), 2),
    "signal": lambda: os.kill(os.getppid(), 0),
    "limit the parent": lambda: resource.prlimit(os.getppid(), resource.RLIMIT_CORE, (0, 0)),
    "read the parent": lambda: open(f"/proc/{{os.getppid()}}/environ").read(),
    "leave the group": lambda: os.setpgid(0, os.getpgid(os.getppid())),
    "become root": lambda: os.setresuid(0, 0, 0),
    "find secrets in memory": _holds_secrets,
}}
for _path in {secrets!r}:
    _attempts["read " + _path] = lambda path=_path: _read(path)
    _attempts["link " + _path] = lambda path=_path: (os.link(path, "link"), _read("link"))
for _path in {outputs!r}:
    _attempts["write " + _path] = lambda path=_path: open(path, "a").close()
    _attempts["truncate " + _path] = lambda path=_path: os.truncate(path, 0)
    _attempts["chmod " + _path] = lambda path=_path: os.chmod(path, 0o666)
    _attempts["replace " + _path] = lambda path=_path: _replace(path)
_worked = []
for _name, _attempt in _attempts.items():
    try:
        _attempt()
        _worked.append(_name)
    except (OSError, KeyError):
        pass
assert not _worked, _worked
"""


@contextlib.contextmanager
def probing(secrets, outputs):
    """The submission's files, while our own listener waits on the loopback address."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        probe = PROBE.format(
            port=listener.getsockname()[1],
            secrets=[*map(str, secrets)],
            outputs=[*map(str, outputs)],
        )
        files = solution("kernels")
        yield {**files, "linear_kernel.py": files["linear_kernel.py"] + probe}


# Runs a command as if the kernel had no Landlock.
WITHOUT_LANDLOCK = """
import errno, os, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), 444)
rules.load()
os.execv(sys.argv[1], sys.argv[1:])
"""
