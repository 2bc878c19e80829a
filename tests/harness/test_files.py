"""No command replaces a file that it did not write."""

import json
import re
import shutil
from pathlib import Path

import pytest

from grader import files
from grader.commands.archive import write_zip
from grader.errors import UsageError
from grader.files import cache_folder, check_replaceable, remove_output, write_output

ROOT = Path(__file__).parents[2]
RELEASED_RESULTS = {
    "score": 55.0,
    "output": "Graded linear_kernel.py.",
    "output_format": "text",
    "stdout_visibility": "hidden",
    "extra_data": {},
    "tests": [{"name": "calc_linear_kernel: values", "score": 18.0}],
}


def test_our_own_output_is_replaced_even_in_a_copied_folder(tmp_path):
    write_output(tmp_path / "first/grades.csv", b"one")
    shutil.copytree(tmp_path / "first", tmp_path / "second")
    write_output(tmp_path / "second/grades.csv", b"two")
    assert (tmp_path / "second/grades.csv").read_bytes() == b"two"


@pytest.mark.parametrize("content", [b"PK\x03\x04\xff", b"[]", b'{"score": 3, "tests": []}', b"7"])
@pytest.mark.parametrize("was_ours", [False, True])
def test_a_foreign_or_edited_file_is_neither_replaced_nor_removed(tmp_path, content, was_ours):
    path = tmp_path / "out"
    if was_ours:
        write_output(path, b"ours")
    path.write_bytes(content)
    with pytest.raises(UsageError, match="exists already"):
        write_output(path, b"new")
    with pytest.raises(UsageError, match="exists already"):
        write_zip({"a": b"a"}, path)
    remove_output(path)
    assert path.read_bytes() == content


def test_a_link_does_not_hide_a_foreign_file(tmp_path):
    (tmp_path / "thesis").write_text("mine")
    (tmp_path / "link").symlink_to("thesis")
    with pytest.raises(UsageError):
        check_replaceable(tmp_path / "link")


def test_removing_an_output_leaves_nothing(tmp_path):
    write_output(tmp_path / "figure.png", b"ours")
    remove_output(tmp_path / "figure.png")
    assert list(tmp_path.iterdir()) == []


def test_a_run_stopped_after_the_receipt_leaves_a_replaceable_file(tmp_path, monkeypatch):
    path, write = tmp_path / "results.json", files.write_atomically
    write_output(path, b"one")
    with monkeypatch.context() as patch:
        patch.setattr(files, "write_atomically", lambda to, data: to == path or write(to, data))
        write_output(path, b"two")
    write_output(path, b"three")
    assert path.read_bytes() == b"three"


def test_results_without_a_receipt_are_replaced_but_edited_ones_are_not(tmp_path):
    path = tmp_path / "results.json"
    path.write_text(json.dumps(RELEASED_RESULTS))
    write_output(path, b"new")
    script = (ROOT / "run_autograder").read_text()
    path.write_text(re.search("<<'JSON'\n(.*)\nJSON", script, re.DOTALL)[1])
    write_output(path, json.dumps(RELEASED_RESULTS).encode())
    path.write_text(json.dumps(RELEASED_RESULTS | {"score": 60}))
    with pytest.raises(UsageError):
        write_output(path, b"new")


def test_the_cache_follows_xdg_cache_home(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache_folder() == tmp_path / "ml-autograder"
