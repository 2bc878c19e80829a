"""Reads a folder or zip into memory. Nothing in it is followed, run or unpacked to disk."""

import contextlib
import io
import os
import stat
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from grader.submission import notebook

MB = 2**20
MAX_ARCHIVE_BYTES = 200 * MB  # of one archive, packed and again unpacked
MAX_INNER_BYTES = 100 * MB  # of all archives inside archives, which are held in memory
MAX_ENTRIES = 100_000  # in all archives, ignored ones included
MAX_FILES = 5_000
MAX_ARCHIVE_DEPTH = 3
MAX_FOLDER_DEPTH = 30
MAX_SOURCE_BYTES = 2 * MB
MAX_CELLS_BYTES = 10 * MB  # of a notebook without its outputs; its prose may hold images
MAX_KEPT_BYTES = 40 * MB  # files past this are known by name only

CODE_SUFFIXES = (".py", ".ipynb")
IGNORED_FOLDERS = {"__macosx", "__pycache__", "site-packages", "node_modules"}
IGNORED_FILES = {"thumbs.db", "desktop.ini"}
ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
LINK = "a symbolic link, which is not followed"
NAMES_ARE_UTF8 = 0x800  # a flag of a zip's member


@dataclass
class Upload:
    files: dict[str, bytes] = field(default_factory=dict)  # by path; an archive acts as a folder
    unread: dict[str, str] = field(default_factory=dict)  # path -> why not
    name: str = ""
    # The unread paths that the disk, or the zip around the whole upload, failed to deliver.
    damaged: list[str] = field(default_factory=list)

    @property
    def paths(self) -> list[str]:
        return sorted({*self.files, *self.unread})


class Refused(Exception):
    """An archive or a folder is past a limit, or unsafe."""


@dataclass(frozen=True)
class Node:
    """A file or a folder, on disk or in a zip. A link or a device is neither."""

    name: str
    size: int = 0
    open: Callable[[], IO[bytes]] | None = None  # of a file
    children: Callable[[], list["Node"]] | None = None  # of a folder, sorted by name
    is_link: bool = False
    path: Path | None = None  # if it lies on disk

    def read(self) -> bytes:
        if not self.open:
            raise ValueError("it is not an ordinary file")
        with self.open() as file:
            return file.read(self.size + 1)  # a zip may hold more than it declares


def disk_node(path: Path) -> Node:
    def children() -> list[Node]:
        return [disk_node(child) for child in sorted(path.iterdir())]

    status = path.lstat()
    if stat.S_ISDIR(status.st_mode):
        return Node(path.name, children=children, path=path)
    if stat.S_ISREG(status.st_mode):
        return Node(path.name, status.st_size, lambda: path.open("rb"), path=path)
    return Node(path.name, is_link=stat.S_ISLNK(status.st_mode), path=path)


def zip_node(name: str, file: Path | IO[bytes], left_out: list[str] | None = None) -> Node:
    """A zip as a folder. An unsafe member refuses it, unless `left_out` collects the reasons."""
    try:
        archive = zipfile.ZipFile(file)
    except Exception as error:  # zipfile raises many kinds
        raise Refused(f"it is not a readable zip file ({error})") from None
    members = []
    for info in archive.infolist():
        member = _member_name(info)
        try:
            members.append(_Member(_safe_parts(member), info, member.endswith("/")))
        except Refused as reason:
            if member.endswith("/"):  # such as "./", which holds nothing itself
                continue
            if left_out is None:
                raise
            left_out.append(str(reason))
    return Node(name, children=partial(_zip_children, archive, members))


def read_upload(source: Path, skip: str = "") -> Upload:
    """`skip` is the path of one folder to leave out."""
    node = disk_node(source.resolve())
    if source.suffix.lower() in CODE_SUFFIXES and node.open:
        node = folder_of(source.name, [replace(node, name=source.name)])
    return read_node(node, skip)


def folder_of(name: str, nodes: list[Node]) -> Node:
    return Node(name, children=lambda: nodes)


def read_node(top: Node, skip: str = "") -> Upload:
    """Read a folder, or a file that should be a zip."""
    reader = _Reader(top, skip)
    try:
        files = list(reader.folder(top, "", 0)) if top.children else reader.archive(top, "", 1)
        reader.keep(files)
    except Refused as reason:
        unread = {top.name: f"refused: {reason}"}
        return Upload({}, unread, top.name, [top.name] if "" in reader.upload.damaged else [])
    return reader.upload


def is_ignored(name: str) -> bool:
    return name.startswith(".") or name.lower() in IGNORED_FOLDERS | IGNORED_FILES


class _File(NamedTuple):
    path: str
    node: Node
    depth: int  # how many of the upload's own archives lie around it

    @property
    def is_code(self) -> bool:
        """Any of these may be a notebook, which is large only until its outputs are dropped."""
        return self.path.lower().endswith((*CODE_SUFFIXES, ".ipynb.txt", ".ipynb.json"))


class _Reader:
    def __init__(self, top: Node, skip: str) -> None:
        self.upload, self.root, self.skip = Upload(name=top.name), top.path, skip
        self.files = self.entries = self.inner_bytes = 0

    def keep(self, files: list[_File]) -> None:
        """Read code first and small files next, so that a large file never crowds them out."""
        room = MAX_KEPT_BYTES
        for file in sorted(files, key=lambda file: (not file.is_code, file.node.size)):
            size, limit, content = file.node.size, room, None
            if size <= (notebook.MAX_NOTEBOOK_BYTES if file.is_code else room):
                if (content := self._read(file)) is None:
                    continue
                if file.is_code:
                    content = notebook.without_outputs(content)
                    is_notebook = notebook.is_notebook(content)
                    limit = min(room, MAX_CELLS_BYTES if is_notebook else MAX_SOURCE_BYTES)
            if content is None or len(content) > limit:
                self.upload.unread[file.path] = f"too large ({size / MB:.1f} MB)"
            else:
                room -= len(content)
                self.upload.files[file.path] = content

    def folder(self, folder: Node, prefix: str, depth: int) -> Iterator[_File]:
        assert folder.children
        try:
            children = folder.children()
        except OSError as error:
            self._note_failure(_File(prefix or "./", folder, depth), error)
            return
        is_inner = prefix and folder.name  # the top of an archive has no name
        if is_inner and any(child.name in ENVIRONMENT_MARKS for child in children):
            return
        for child in children:
            path = prefix + child.name
            if is_ignored(child.name) or path == self.skip:
                continue
            self._count(path)
            node = self._followed(child)
            if node.is_link:
                self.upload.unread[path] = LINK
            elif node.children:
                yield from self.folder(node, path + "/", depth)
            elif node.open and path.lower().endswith(".zip"):
                yield from self._inner_archive(_File(path, node, depth))
            elif node.open:
                yield _File(path, node, depth)

    def archive(self, node: Node, path: str, depth: int) -> list[_File]:
        if depth > MAX_ARCHIVE_DEPTH:
            raise Refused(f"archives are nested more than {MAX_ARCHIVE_DEPTH} deep")
        if node.size > MAX_ARCHIVE_BYTES:
            raise Refused(f"it is larger than {MAX_ARCHIVE_BYTES // MB} MB")
        packed = self._read(_File(path, node, depth - 1))
        if packed is None:
            raise Refused(f"it {self.upload.unread[path]}")
        # Counted by signature, because zipfile builds its whole index before it can tell.
        count = packed.count(b"PK\x01\x02")
        if self.entries + count > MAX_ENTRIES:
            raise Refused(f"it has more than {MAX_ENTRIES:,} entries")
        self.entries += count
        files = list(self.folder(zip_node("", io.BytesIO(packed)), path and path + "/", depth))
        if sum(file.node.size for file in files) > MAX_ARCHIVE_BYTES:
            raise Refused(f"it unpacks to more than {MAX_ARCHIVE_BYTES // MB} MB")
        return files

    def _inner_archive(self, file: _File) -> list[_File]:
        """A refused zip costs nothing else."""
        files = self.files
        try:
            limit = MAX_INNER_BYTES if file.depth else MAX_ARCHIVE_BYTES
            if self.inner_bytes + file.node.size > limit:
                raise Refused("the archives in this upload are too large together")
            self.inner_bytes += file.node.size
            return self.archive(file.node, file.path, file.depth + 1)
        except Refused as reason:
            self.files = files
            self.upload.unread[file.path] = f"refused: {reason}"
            return []

    def _followed(self, node: Node) -> Node:
        """A link on disk stands for its target, if that is a file of this upload."""
        if node.is_link and node.path and self.root:
            target = Path(os.path.realpath(node.path))
            if target.is_relative_to(self.root) and target.is_file():
                return disk_node(target)
        return node

    def _read(self, file: _File) -> bytes | None:
        try:
            return file.node.read()
        except Exception as error:  # zipfile and its codecs raise many kinds
            self._note_failure(file, error)
            return None

    def _note_failure(self, file: _File, error: Exception) -> None:
        why = getattr(error, "strerror", None) or error
        self.upload.unread[file.path] = f"could not be read ({why})"
        if not file.depth:
            self.upload.damaged.append(file.path)

    def _count(self, path: str) -> None:
        self.files += 1
        if self.files > MAX_FILES:
            raise Refused(f"it holds more than {MAX_FILES:,} files")
        if path.count("/") > MAX_FOLDER_DEPTH:
            raise Refused(f"its folders are nested more than {MAX_FOLDER_DEPTH} deep")


class _Member(NamedTuple):
    parts: tuple[str, ...]  # of its path, below the folder at hand
    info: zipfile.ZipInfo
    is_folder: bool


def _zip_children(archive: zipfile.ZipFile, members: list[_Member]) -> list[Node]:
    folders, files = defaultdict(list), {}
    for member in members:
        if len(member.parts) == 1 and not member.is_folder:
            files[member.parts[0]] = member.info
        elif member.parts:
            folders[member.parts[0]].append(member._replace(parts=member.parts[1:]))
    nodes = [Node(n, children=partial(_zip_children, archive, folders[n])) for n in folders]
    for name, info in files.items():
        if stat.S_ISLNK(info.external_attr >> 16):
            nodes.append(Node(name, is_link=True))
        else:
            nodes.append(Node(name, info.file_size, partial(_open_member, archive, info)))
    return sorted(nodes, key=lambda node: node.name)


def _open_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    # Only deflate can be made to stop at the declared size; other codecs would fill memory first.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("zip it again with the usual 'deflate' compression")
    return archive.open(info)


def _member_name(info: zipfile.ZipInfo) -> str:
    name = info.filename.replace("\\", "/")  # as some Windows tools write it
    if not info.flag_bits & NAMES_ARE_UTF8:
        with contextlib.suppress(UnicodeError):  # macOS writes UTF-8 without saying so
            return name.encode("cp437").decode()
    return name


def _safe_parts(name: str) -> tuple[str, ...]:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or name[1:2] == ":" or not path.parts:
        raise Refused(f"the path {name[:100]!r} leaves the folder")
    if len(name) > 1000 or len(path.parts) > MAX_FOLDER_DEPTH:
        raise Refused(f"a path is too long, or nested more than {MAX_FOLDER_DEPTH} deep")
    return path.parts
