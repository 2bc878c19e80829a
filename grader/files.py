"""Small helpers for the course's files and the grader's own."""

import os
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """No reader ever sees half of the file."""
    if is_stream(path):
        path.write_bytes(content)
        return
    path = path.resolve() if path.is_symlink() else path
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.urandom(6).hex()}")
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
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(home, "ml-autograder")
