"""The one process pool."""

import contextlib
import functools
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from grader.commands.pool import Lost, run_all
from grader.errors import UsageError

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends signals")


@contextlib.contextmanager
def logged(folder):
    with (folder / "log").open("a", buffering=1) as log:
        log.write("open ")
        log.flush()
        yield functools.partial(obey, folder)
        log.write("close ")


def obey(folder, item):
    if item in ("die", "hang"):
        child = subprocess.Popen(["sleep", "100"])
        (folder / "partial").write_text(f"{os.getpid()} {child.pid}")
        (folder / "partial").rename(folder / "pids")
        if item == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        child.wait()
    if item == "misuse":
        raise UsageError("mend this")
    return 6 / item


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def have_ended(folder):
    for pid in map(int, (folder / "pids").read_text().split()):
        with contextlib.suppress(psutil.NoSuchProcess):
            if psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                return False
    return True


def test_a_death_or_an_error_costs_one_item(tmp_path):
    answers = dict(run_all(functools.partial(logged, tmp_path), [1, 2, "die", 3, 0, 6], jobs=1))
    assert answers.pop("die") == Lost("The grading process was ended.")
    assert "ZeroDivisionError" in answers.pop(0).reason
    assert answers == {1: 6, 2: 3, 3: 2, 6: 1}
    assert (tmp_path / "log").read_text() == "open open close open close "
    wait_for(lambda: have_ended(tmp_path))


def test_errors_for_the_user_stop_the_run(tmp_path):
    with pytest.raises(UsageError, match="mend this"):
        list(run_all(functools.partial(logged, tmp_path), ["misuse"]))
    with pytest.raises(FileNotFoundError):
        list(run_all(functools.partial(logged, tmp_path / "absent"), [1]))


@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
def test_busy_processes_end_with_their_parent(tmp_path, how):
    script = (
        "from test_pool import *\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "list(run_all(functools.partial(logged, Path(sys.argv[1])), ['hang']))"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, tmp_path], cwd=Path(__file__).parent
    ) as run:
        wait_for((tmp_path / "pids").exists)
        run.send_signal(getattr(signal, how))
    wait_for(lambda: have_ended(tmp_path))
