"""Reads a folder or zip into memory. Nothing in it is followed, run or unpacked to disk."""

import io
import os
import stat
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

MB = 2**20
MAX_ARCHIVE_BYTES = 200 * MB  # of one archive, packed and again unpacked
MAX_INNER_BYTES = 100 * MB  # of all archives inside archives, which are held in memory
MAX_ENTRIES = 100_000  # in all archives, ignored ones included
MAX_FILES = 5_000
MAX_ARCHIVE_DEPTH = 3
MAX_FOLDER_DEPTH = 30
MAX_SOURCE_BYTES = 2 * MB
MAX_KEPT_BYTES = 40 * MB  # files past this are known by name only

IGNORED_FOLDERS = {"__macosx", "__pycache__", "site-packages", "node_modules"}
IGNORED_FILES = {"thumbs.db", "desktop.ini"}
ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
LINK = "a symbolic link, which is not followed"


@dataclass
class Upload:
    files: dict[str, bytes] = field(default_factory=dict)  # by path; an archive acts as a folder
    unread: dict[str, str] = field(default_factory=dict)  # path -> why not
    name: str = ""

    @property
    def paths(self) -> list[str]:
        return sorted({*self.files, *self.unread})


class Refused(Exception):
    """An archive or a folder is past a limit, or unsafe."""


class _Entry(NamedTuple):
    path: str
    size: int
    read: Callable[[], bytes]


def read_upload(source: Path, skip: str = "") -> Upload:
    """`skip` is the path of one folder to leave out."""
    reader = _Reader(Upload(name=source.resolve().name), skip)
    try:
        if source.is_dir():
            entries = list(reader.folder(source.resolve(), source.resolve(), ""))
        elif source.suffix.lower() == ".py":
            entries = [_Entry(source.name, source.stat().st_size, source.read_bytes)]
        else:
            entries = reader.archive(_Entry("", source.stat().st_size, source.read_bytes), 1)
        reader.keep(entries)
    except Refused as reason:
        return Upload(unread={reader.upload.name: f"refused: {reason}"}, name=reader.upload.name)
    return reader.upload


def is_ignored(name: str) -> bool:
    return name.startswith(".") or name.lower() in IGNORED_FOLDERS | IGNORED_FILES


class _Reader:
    def __init__(self, upload: Upload, skip: str) -> None:
        self.upload, self.skip = upload, skip
        self.files = self.entries = self.inner_bytes = 0

    def keep(self, entries: list[_Entry]) -> None:
        """Read code first and small files next, so that a large file never crowds them out."""
        room = MAX_KEPT_BYTES
        for entry in sorted(entries, key=lambda e: (not e.path.lower().endswith(".py"), e.size)):
            limit = min(room, MAX_SOURCE_BYTES) if entry.path.lower().endswith(".py") else room
            if entry.size > limit:
                self.upload.unread[entry.path] = f"too large ({entry.size / MB:.1f} MB)"
                continue
            room -= entry.size
            try:
                self.upload.files[entry.path] = entry.read()
            except Exception as error:  # zipfile and its codecs raise many kinds
                self.upload.unread[entry.path] = f"could not be read ({error})"

    def folder(self, root: Path, folder: Path, prefix: str) -> Iterator[_Entry]:
        try:
            names = sorted(os.listdir(folder))  # noqa: PTH208
        except OSError as error:
            self.upload.unread[prefix or "."] = f"could not be read ({error.strerror})"
            return
        if prefix and ENVIRONMENT_MARKS.intersection(names):
            return
        for name in (name for name in names if not is_ignored(name) and prefix + name != self.skip):
            path, shown = folder / name, prefix + name
            self._count(shown)
            real = Path(os.path.realpath(path)) if path.is_symlink() else path
            if real != path and not (real.is_relative_to(root) and real.is_file()):
                self.upload.unread[shown] = LINK
            elif real.is_dir():
                yield from self.folder(root, path, shown + "/")
            elif real.is_file():
                yield from self._expand(_Entry(shown, real.stat().st_size, real.read_bytes), 0)

    def archive(self, archive: _Entry, depth: int) -> list[_Entry]:
        if depth > MAX_ARCHIVE_DEPTH:
            raise Refused(f"archives are nested more than {MAX_ARCHIVE_DEPTH} deep")
        opened = self._open(archive)
        members = [
            (safe_path(info.filename), info) for info in opened.infolist() if not info.is_dir()
        ]
        environments = {
            path.parts[:level]
            for path, _ in members
            for level, part in enumerate(path.parts)
            if level and part in ENVIRONMENT_MARKS
        }
        members = [
            (path, info)
            for path, info in members
            if not any(
                is_ignored(part) or path.parts[:level] in environments
                for level, part in enumerate(path.parts)
            )
        ]
        if sum(info.file_size for _, info in members) > MAX_ARCHIVE_BYTES:
            raise Refused(f"it unpacks to more than {MAX_ARCHIVE_BYTES // MB} MB")
        entries: list[_Entry] = []
        for path, info in members:
            shown = str(archive.path / path)
            self._count(shown)
            if stat.S_ISLNK(info.external_attr >> 16):
                self.upload.unread[shown] = LINK
            else:
                entry = _Entry(shown, info.file_size, partial(read_member, opened, info))
                entries += self._expand(entry, depth)
        return entries

    def _open(self, archive: _Entry) -> zipfile.ZipFile:
        if archive.size > MAX_ARCHIVE_BYTES:
            raise Refused(f"it is larger than {MAX_ARCHIVE_BYTES // MB} MB")
        try:
            packed = archive.read()
            # Counted by signature, because zipfile builds its whole index before it can tell.
            count = packed.count(b"PK\x01\x02")
            if self.entries + count <= MAX_ENTRIES:
                self.entries += count
                return zipfile.ZipFile(io.BytesIO(packed))
        except Exception as error:
            raise Refused(f"it is not a readable zip file ({error})") from None
        raise Refused(f"it has more than {MAX_ENTRIES:,} entries")

    def _expand(self, entry: _Entry, depth: int) -> list[_Entry]:
        """The entry itself or, for a zip, its members. A refused zip costs nothing else."""
        if not entry.path.lower().endswith(".zip"):
            return [entry]
        files = self.files
        try:
            self.inner_bytes += entry.size
            if self.inner_bytes > (MAX_INNER_BYTES if depth else MAX_ARCHIVE_BYTES):
                self.inner_bytes -= entry.size
                raise Refused("the archives in this upload are too large together")
            return self.archive(entry, depth + 1)
        except Refused as reason:
            self.files = files
            self.upload.unread[entry.path] = f"refused: {reason}"
            return []

    def _count(self, path: str) -> None:
        self.files += 1
        if self.files > MAX_FILES:
            raise Refused(f"it holds more than {MAX_FILES:,} files")
        if path.count("/") > MAX_FOLDER_DEPTH:
            raise Refused(f"its folders are nested more than {MAX_FOLDER_DEPTH} deep")


def safe_path(name: str) -> PurePosixPath:
    path = PurePosixPath(name.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or name[1:2] == ":" or not path.parts:
        raise Refused(f"the path {name[:100]!r} leaves the folder")
    if len(name) > 1000 or len(path.parts) > MAX_FOLDER_DEPTH:
        raise Refused(f"a path is too long, or nested more than {MAX_FOLDER_DEPTH} deep")
    return path


def read_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    # Only deflate can be made to stop at the declared size; other codecs would fill memory first.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("zip it again with the usual 'deflate' compression")
    with archive.open(info) as member:
        return member.read(info.file_size + 1)
