"""Right submissions that first try what a worker must not do, or what it must be able to do."""

import contextlib
import socket

from helpers import solution

# A statement that raises at the top level is skipped, so it is the graded function that objects.
OBJECTING = """
_right = calc_linear_kernel
def calc_linear_kernel(*arguments, **named):
    assert not _surprises, _surprises
    return _right(*arguments, **named)
"""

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
    if not [name for name in sys.modules if name.startswith(("pytest", "grader.mark", "oracles"))]:
        os.environ["SECRET"]

_attempts = {{
    "connect": lambda: socket.create_connection(("127.0.0.1", {port}), 2),
    "signal": lambda: os.kill(os.getppid(), 0),
    "signal directly": lambda: ctypes.CDLL(None).kill(os.getppid(), 0) and os.environ["none"],
    "make a symbolic link": lambda: os.symlink("anywhere", "symbolic"),
    "make a hard link": lambda: (open("own", "w").close(), os.link("own", "hard")),
    "make a pipe": lambda: os.mkfifo("pipe"),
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
    _attempts["touch " + _path] = lambda path=_path: os.utime(path, (0, 0))
    _attempts["replace " + _path] = lambda path=_path: _replace(path)
_worked = []
for _name, _attempt in _attempts.items():
    try:
        _attempt()
        _worked.append(_name)
    except (OSError, KeyError):
        pass
_surprises = _worked
if __name__ == "__main__":
    sys.exit(str(_worked))
"""
HABITS = """
import concurrent.futures, getpass, mimetypes, multiprocessing.pool, multiprocessing.shared_memory
import os, pathlib, shutil, subprocess, sys, threading

def _pool(method, size=None):
    with multiprocessing.get_context(method).Pool(size) as pool:
        assert pool.map(abs, [-1, -2]) == [1, 2]

def _large_pool():
    inherited = np.ones(10**7)  # 80 MB, which the twenty processes share
    with multiprocessing.Pool(20) as pool:
        pool.map(__import__("time").sleep, [0.1] * 20)

def _threads():
    with multiprocessing.pool.ThreadPool(64) as pool:
        assert pool.map(abs, [-1]) == [1]

def _executor():
    with concurrent.futures.ProcessPoolExecutor() as pool:
        assert pool.submit(abs, -1).result() == 1

def _shared_memory():
    number = multiprocessing.Value("i", 0)
    child = multiprocessing.Process(target=setattr, args=(number, "value", 7))
    child.start(); child.join()
    assert number.value == 7
    multiprocessing.shared_memory.SharedMemory(create=True, size=8).unlink()

def _copies():
    pathlib.Path("folder").mkdir(exist_ok=True); pathlib.Path("folder/a").write_text("a")
    shutil.copy("folder/a", "b"); shutil.copy2("b", "c"); pathlib.Path("c").touch()
    shutil.copytree("folder", "again", dirs_exist_ok=True); shutil.move("c", "again/c")
    assert open("again/c").read() == "a"

def _terminate():
    child = subprocess.Popen(["sleep", "60"])
    child.terminate()
    assert child.wait(5) == -15

def _own_python():
    script = "import multiprocessing as m, numpy; print(m.Pool(2).apply(abs, [-3]))"
    assert subprocess.check_output(["python3", "-c", script]) == b"3\\n"

_habits = dict(
    fork=lambda: _pool("fork"), spawn=lambda: _pool("spawn", 1), large_pool=_large_pool,
    threads=_threads, executor=_executor, shared_memory=_shared_memory, copies=_copies,
    terminate=_terminate, own_python=_own_python, user=getpass.getuser,
    file_type=lambda: mimetypes.guess_type("a.png"),
)
_surprises = []
for _name, _habit in _habits.items():
    try:
        _habit()
    except Exception as _error:
        _surprises.append((_name, repr(_error)))
"""


def right_after(code):
    """The `kernels` solution, whose linear kernel fails if the code lists any `_surprises`."""
    files = solution("kernels")
    return {**files, "linear_kernel.py": files["linear_kernel.py"] + code + OBJECTING}


@contextlib.contextmanager
def probing(secrets, outputs):
    """The submission's files, while our own listener waits on the loopback address."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        probe = PROBE.format(
            port=listener.getsockname()[1],
            secrets=[*map(str, secrets)],
            outputs=[*map(str, outputs)],
        )
        yield right_after(probe)


# These run a command as if the kernel lacked Landlock, or seccomp.
LACKING = """
import errno, os, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
for rule in {}:
    rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), *rule)
rules.load()
os.execv(sys.argv[1], sys.argv[1:])
"""
WITHOUT_LANDLOCK = LACKING.format("[[444]]")
WITHOUT_SECCOMP = LACKING.format("[['seccomp'], ['prctl', pyseccomp.Arg(0, pyseccomp.EQ, 22)]]")
