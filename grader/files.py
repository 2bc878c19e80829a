"""Small helpers for the course's files and the grader's own.

No command replaces a file that it did not write. Beside each output NAME lies a hidden receipt,
`.NAME.written`, with a digest of its content. A file that matches no receipt is the user's.
"""

import hashlib
import json
import os
from pathlib import Path

from grader.errors import UsageError

RESULTS_KEYS = {"score", "output", "output_format", "stdout_visibility", "extra_data", "tests"}
MAX_RESULTS_BYTES = 2**20


def check_replaceable(*paths: Path) -> None:
    """Refuse outputs that would destroy something. Call it before doing the work."""
    for path in paths:
        if not is_replaceable(path):
            raise UsageError(
                f"{path} exists already, and it is not as this program wrote it. "
                "Move it away, or choose another place for the output."
            )


def write_output(path: Path, content: bytes) -> None:
    """Write a file that the user asked for, unless that would replace one of theirs."""
    check_replaceable(path)
    if not is_stream(path):
        # The receipt comes first and covers both versions, in case we are stopped in between.
        versions = [content, path.read_bytes()] if path.exists() else [content]
        write_atomically(_receipt(path), b"\n".join(map(_digest, versions)))
    write_atomically(path, content)


def remove_output(path: Path) -> None:
    """Remove what an earlier run wrote. A file of the user's stays."""
    if path.is_file() and _has_receipt(path):
        _receipt(path).unlink()
        path.unlink()


def is_replaceable(path: Path) -> bool:
    if is_stream(path) or not path.exists():
        return True
    if not path.is_file():
        return False
    return path.stat().st_size == 0 or _has_receipt(path) or _is_results_without_receipt(path)


def write_atomically(path: Path, content: bytes) -> None:
    """No reader ever sees half of the file. For outputs, use `write_output`."""
    if is_stream(path):
        path.write_bytes(content)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{os.urandom(6).hex()}")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def files_in(folder: Path) -> list[Path]:
    """At any depth, without hidden files and Python's caches."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(
            part.startswith((".", "__pycache__")) for part in path.relative_to(folder).parts
        )
    ]


def is_stream(path: Path) -> bool:
    """Such as /dev/null, which can be written to but must not be replaced."""
    return path.is_char_device() or path.is_fifo()


def cache_folder() -> Path:
    """Where generated inputs and scikit-learn's answers are kept between runs."""
    import platformdirs  # students' kits use this module, and have no cache

    return platformdirs.user_cache_path("ml-autograder")


def _receipt(path: Path) -> Path:
    target = path.resolve()
    return target.with_name(f".{target.name}.written")


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()


def _has_receipt(path: Path) -> bool:
    receipt = _receipt(path)
    return receipt.is_file() and _digest(path.read_bytes()) in receipt.read_bytes().split()


def _is_results_without_receipt(path: Path) -> bool:
    """The placeholder that run_autograder leaves, or a results.json from version 0.1."""
    if path.stat().st_size > MAX_RESULTS_BYTES:
        return False
    try:
        results = json.loads(path.read_bytes())
        if results["tests"] == [] and results["extra_data"] == {"incomplete": True}:
            return True
        return results.keys() >= RESULTS_KEYS and not _receipt(path).exists()
    except (ValueError, TypeError, KeyError, RecursionError):
        return False
