"""A full temporary disk is the machine's fault, and must never become a low score."""

import shutil
import tempfile

from grader.errors import UsageError

NEARLY_FULL_BYTES = 2**20
MAX_DISK_BYTES = 150 * 2**20  # what a worker may write


def check_room(error: BaseException | None = None) -> None:
    """Raise if lack of room may be why student code failed, with this `error` if it raised one.

    Student code can raise any error it likes, so the disk itself decides.
    """
    folder = tempfile.gettempdir()
    needed = MAX_DISK_BYTES if isinstance(error, OSError) else NEARLY_FULL_BYTES
    if shutil.disk_usage(folder).free < needed:
        raise UsageError(f"The disk that holds {folder} is full. Make room, or set TMPDIR.")
