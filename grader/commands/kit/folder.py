"""Finds the student's work in the folder of a kit."""

from pathlib import Path

from grader.assignment.kit_folder import CHECKS, TOOLS, Kit
from grader.submission.choose import Code, choose
from grader.submission.upload import Upload, read_upload


def work_in(root: Path, kit: Kit) -> tuple[Upload, Code]:
    """The folder as an upload, without the kit's own files and what lies in zips."""
    upload = read_upload(root, skip=CHECKS)

    def is_work(path: str) -> bool:
        return ".zip/" not in path.lower() and path not in TOOLS

    upload.files = {path: content for path, content in upload.files.items() if is_work(path)}
    upload.unread = {path: why for path, why in upload.unread.items() if is_work(path)}
    return upload, choose(upload, kit.settings.files, kit.stubs)
