"""A full temporary disk is the machine's fault, and must never become a low score."""

import shutil
import tempfile

from grader.errors import UsageError

NEARLY_FULL_BYTES = 2**20
MAX_DISK_BYTES = 150 * 2**20  # what a worker may write


def check_room(after_os_error: bool = False) -> None:
    """Raise if lack of room could make right code fail.

    A failed write may have been cleared away since. But student code can raise any error that it
    likes, so even then the disk itself decides.
    """
    folder = tempfile.gettempdir()
    needed = MAX_DISK_BYTES if after_os_error else NEARLY_FULL_BYTES
    if shutil.disk_usage(folder).free < needed:
        raise UsageError(f"The disk that holds {folder} is full. Make room, or set TMPDIR.")
