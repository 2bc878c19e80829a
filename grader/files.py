"""Small helpers for the files that the grader itself writes."""

import os
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """No reader ever sees half of the file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_char_device() or path.is_fifo():  # /dev/null must not be replaced
        path.write_bytes(content)
        return
    partial = path.with_name(f".{path.name}.{os.urandom(6).hex()}")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def cache_folder() -> Path:
    """Where generated inputs and scikit-learn's answers are kept between runs."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(home, "ml-autograder")
