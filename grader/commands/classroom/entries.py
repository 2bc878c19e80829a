"""A file or folder of the export, whether that lies on disk or in a zip."""

import functools
import os
import stat
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from grader.errors import UsageError
from grader.submission import upload as intake
from grader.submission.upload import LINK, Refused, Upload, read_upload

# What intake could read of one submission. Nothing more is unpacked.
MAX_BYTES = {".py": intake.MAX_SOURCE_BYTES, ".zip": intake.MAX_ARCHIVE_BYTES}
MAX_UNPACKED_BYTES = intake.MAX_ARCHIVE_BYTES + intake.MAX_KEPT_BYTES
MAX_UNPACKED_FILES = 4 * intake.MAX_FILES  # leaves room for an environment, which intake skips


class Unreadable(Exception):
    """The export does not yield this submission, which is no reason to give it 0."""


@dataclass(frozen=True)
class DiskEntry:
    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def is_folder(self) -> bool:
        return self.path.is_dir()

    def children(self) -> list["Entry"]:
        if self.path.is_symlink():
            return []
        return [DiskEntry(p) for p in sorted(self.path.iterdir()) if not intake.is_ignored(p.name)]

    def open(self) -> IO[bytes]:
        return self.path.open("rb")

    def read(self, scratch: Path) -> Upload:
        if self.path.is_symlink():
            raise Unreadable(f"{self.name} is {LINK}.")
        if not (self.is_folder or self.path.is_file()) or not os.access(self.path, os.R_OK):
            raise Unreadable(f"{self.name} cannot be opened.")
        return read_upload(self.path)


@dataclass(frozen=True)
class ZipEntry:
    archive: Path
    name: str
    members: list[tuple[PurePosixPath, zipfile.ZipInfo]]  # each with its path below this entry

    @property
    def is_folder(self) -> bool:
        return any(path.parts or info.is_dir() for path, info in self.members)

    def children(self) -> list["Entry"]:
        found: dict[str, ZipEntry] = {}
        for path, info in self.members:
            if path.parts:
                name, *rest = path.parts
                child = found.setdefault(name, ZipEntry(self.archive, name, []))
                child.members.append((PurePosixPath(*rest), info))
        return [found[name] for name in sorted(found)]

    def open(self) -> IO[bytes]:
        return _opened(self.archive, os.getpid()).open(self.members[0][1])

    def read(self, scratch: Path) -> Upload:
        """Unpacks it for a moment, so that it is read exactly as `grader grade` would read it."""
        if len(self.members) > MAX_UNPACKED_FILES:
            why = f"refused: it holds more than {intake.MAX_FILES:,} files"
            return Upload(unread={self.name: why}, name=self.name)
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            unread = self._unpack(Path(folder))
            target = Path(folder, self.name)
            upload = read_upload(target) if target.exists() else Upload(name=self.name)
        upload.unread.update(unread)
        return upload

    def _unpack(self, folder: Path) -> dict[str, str]:
        """Code goes first, so that nothing crowds it out. Returns what was left, and why."""
        files = [(self.name / path, info) for path, info in self.members if not info.is_dir()]
        files.sort(key=lambda file: (file[0].suffix.lower() not in MAX_BYTES, file[1].file_size))
        unread, room = {}, MAX_UNPACKED_BYTES
        for path, info in files:
            shown, suffix = "/".join(path.parts[1:]) or self.name, path.suffix.lower()
            if stat.S_ISLNK(info.external_attr >> 16):
                unread[shown] = LINK
            elif info.file_size > min(room, MAX_BYTES.get(suffix, intake.MAX_KEPT_BYTES)):
                unread[shown] = f"too large ({info.file_size / intake.MB:.1f} MB)"
            else:
                room -= info.file_size
                try:
                    target = folder / intake.safe_path(str(path))
                    target.parent.mkdir(parents=True, exist_ok=True)
                    target.write_bytes(intake.read_member(_opened(self.archive, os.getpid()), info))
                except Exception as error:  # zipfile and its codecs raise many kinds
                    why = error.strerror if isinstance(error, OSError) else error
                    if suffix in MAX_BYTES:
                        raise Unreadable(f"{shown} cannot be unpacked ({why}).") from None
                    unread[shown] = f"could not be read ({why})"
        return unread


Entry = DiskEntry | ZipEntry


def open_export(export: Path, warnings: list[str]) -> Entry:
    if export.is_dir():
        return DiskEntry(export)
    try:
        listed = _opened(export, os.getpid()).infolist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise UsageError(f"{export} is neither a folder nor a readable zip ({error}).") from None
    members = []
    for info in listed:
        info.filename = info.filename.replace("\\", "/")  # as some Windows tools write it
        try:
            path = intake.safe_path(info.filename)
        except Refused as reason:
            warnings += [f"A member of the zip was left out: {reason}."] * (info.filename != "./")
            continue
        if not any(map(intake.is_ignored, path.parts)):
            members.append((path, info))
    return ZipEntry(export, export.name, members)


@functools.cache
def _opened(archive: Path, pid: int) -> zipfile.ZipFile:
    """Once in each process: forked processes would otherwise share one position in the file."""
    return zipfile.ZipFile(archive)
