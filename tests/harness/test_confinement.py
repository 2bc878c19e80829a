"""Confinement costs right code nothing, and the machine's faults are never the student's."""

import importlib.util
import json
import os
import platform
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import feedback, grade, solution, write
from probes import HABITS, WITHOUT_SECCOMP, right_after

from grader.sandbox.confined import ConfinedRunner

pytestmark = pytest.mark.linux
LINEAR = "calc_linear_kernel"


def test_what_works_at_home_works_in_a_worker(tmp_path):
    results = grade(write(tmp_path / "upload", right_after(HABITS)))
    assert results["score"] == 100, feedback(results, LINEAR)


def test_removed_files_that_are_still_open_count_as_disk(tmp_path):
    hoard = """
import tempfile, time
def calc_linear_kernel(*_):
    files = [tempfile.TemporaryFile() for _ in range(4)]
    for file in files:
        __import__("os").posix_fallocate(file.fileno(), 0, 50 * 2**20)
    time.sleep(2)
"""
    results = grade(write(tmp_path / "upload", solution("kernels") | {"linear_kernel.py": hoard}))
    assert results["score"] == 70
    assert "too many files" in feedback(results, LINEAR)


def test_a_new_worker_replaces_one_whose_starter_died(tmp_path):
    with ConfinedRunner([], [], trust=False) as runner:
        runner.shared = write(tmp_path / "shared", {})
        runner.private = write(tmp_path / "private", {})
        runner.start(200)
        pid, folder, channel = runner.pid, runner.folder, runner.channel
        socket.send_fds(runner.control, [b'{"do": "stop", "id": "its reply is never read"}'], [])
        runner.start(200)
        second = runner.pid, runner.folder, runner.channel
        runner.start(200)
        for old_pid, old_folder, _ in [(pid, folder, channel), second]:
            assert not Path(f"/proc/{old_pid}").exists()
            assert not old_folder.exists()
        assert runner.folder.is_dir()
    assert not runner.folder.exists()
    assert not runner.shared.exists()
    assert not runner.private.exists()


def test_user_ids_do_not_follow_from_process_ids():
    from grader.worker.confine import _unused_user

    assert len({_unused_user() for _ in range(5)}) > 1


@pytest.mark.parametrize("release", ["6.1.123+", "4.4.0"])
def test_a_kernel_without_landlock_may_have_any_name(monkeypatch, release):
    from grader.worker import confine

    monkeypatch.setattr(platform, "release", lambda: release)
    monkeypatch.setattr(confine.libc, "syscall", lambda *_: -1)
    assert not confine.Jail([]).has_landlock


def test_without_seccomp_the_refusal_names_a_route_that_works(tmp_path):
    upload = write(tmp_path / "upload", solution("kernels"))
    command = [sys.executable, "-c", WITHOUT_SECCOMP, sys.executable, "-m", "grader", "grade"]
    refused = subprocess.run([*command, upload], capture_output=True, text=True)
    assert refused.returncode == 2
    assert "BASE_IMAGE=ubuntu:22.04" in refused.stderr
    assert b"100 / 100" in subprocess.check_output([*command, upload, "--trust"])


def graded_on_a_small_disk(tmp_path, size, files):
    if subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode:
        pytest.skip("a private mount needs root")
    small, output = write(tmp_path / "small", {}), tmp_path / "results.json"
    mount = f'mount -t tmpfs -o size={size} tmpfs "$TMPDIR" && exec "$@"'
    command = [sys.executable, "-m", "grader", "grade", write(tmp_path / "upload", files)]
    subprocess.run(
        ["unshare", "-m", "sh", "-c", mount, "sh", *command, "--results", output],
        env=os.environ | {"TMPDIR": str(small)},
        capture_output=True,
    )
    return json.loads(output.read_text())


NEEDS_ROOM = """
import tempfile
_surprises = []
with tempfile.TemporaryFile() as file:
    np.save(file, np.ones(10**6))
    _saved = True
def calc_linear_kernel(X, Z):
    return _saved * X @ Z.T
"""


@pytest.mark.parametrize("size", ["16k", "4m"])
def test_a_full_disk_gives_no_grade(tmp_path, size):
    extra = graded_on_a_small_disk(tmp_path, size, right_after(NEEDS_ROOM))["extra_data"]
    assert extra["incomplete"]
    assert "is full" in extra["traceback"] or "No space" in extra["traceback"]


def test_a_small_disk_excuses_no_mistake(tmp_path):
    files = solution("kernels") | {"linear_kernel.py": "def calc_linear_kernel(X, Z): return X"}
    results = graded_on_a_small_disk(tmp_path, "4m", files)
    assert (results["score"], results["extra_data"].get("incomplete")) == (70, None)


TRAINING = """
import torch
from torch.utils.data import DataLoader, TensorDataset
_model = torch.nn.Sequential(torch.nn.Conv2d(1, 8, 28), torch.nn.Flatten())
_optimiser = torch.optim.Adam(_model.parameters())
_data = TensorDataset(torch.randn(256, 1, 28, 28), torch.randint(8, (256,)))
_surprises = [1, 2, 3, 4]
for _images, _labels in DataLoader(_data, 64, shuffle=True, num_workers=2):
    torch.nn.functional.cross_entropy(_model(_images), _labels).backward()
    _optimiser.step()
    _surprises.pop()
"""


@pytest.mark.slow
@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="PyTorch is optional")
def test_pytorch_trains_within_the_default_limits(tmp_path):
    results = grade(write(tmp_path / "upload", right_after(TRAINING)))
    assert results["score"] == 100, feedback(results, LINEAR)
