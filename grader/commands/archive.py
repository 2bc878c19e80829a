"""Sets of files, by path: read from a folder, and written to a folder or a zip."""

import io
import os
import zipfile
from pathlib import Path

from grader.assignment.folders import paths_in
from grader.errors import UsageError
from grader.files import write_atomically, write_output

Files = dict[str, bytes]


def read_tree(folder: Path, prefix: str = "") -> Files:
    return {prefix + file: path.read_bytes() for file, path in paths_in(folder).items()}


def write_zip(files: Files, out: Path, prefix: str = "") -> None:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            info = zipfile.ZipInfo(prefix + name, date_time=(2020, 1, 1, 0, 0, 0))
            info.external_attr = (0o100755 if content.startswith(b"#!") else 0o100644) << 16
            archive.writestr(info, content, zipfile.ZIP_DEFLATED)
    write_output(out, packed.getvalue())


def write_tree(files: Files, out: Path) -> None:
    for name in files:
        if os.path.lexists(out / name):
            raise UsageError(f"{out / name} exists already. Nothing was written.")
    for name, content in files.items():
        write_atomically(out / name, content)
