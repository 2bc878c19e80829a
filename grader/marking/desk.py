"""The private folder that stands for /autograder while one submission is marked.

    source/      where the checks run: the suite, the supplied files, and the upload
    submission/  the upload alone
    results/

Where names clash in source/, the course's file stays, so no upload can replace expected values.
"""

import filecmp
import os
import posixpath
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from gradescope_utils.autograder_utils import files as gradescope_files
from msgspec import Struct, msgpack

from grader.checks.store import Store
from grader.marking.layout import Layout
from grader.submission.choose import Code

RECORD = "how the suite is laid out, and what the reference did with files"
SETTINGS = (".json", ".yaml", ".yml", ".toml", ".ini", ".cfg")  # which may hold paths
GRADESCOPE_ROOT = re.compile(r"(?<![\w./~-])/autograder(?![\w.-])")


class FileUse(Struct):
    """What the reference did with files in the rehearsal. Paths start from source/."""

    read: set[str] = set()  # the suite's files that it opened, and so student code may
    written: set[str] = set()  # by its code
    handed_in: set[str] = set()
    imported: set[str] = set()  # the names of its own by which the suite imported it
    moves_files: bool = False  # a file was written, by the reference or by a check
    # The places in the checks that opened no file but those that student code can read as well.
    harmless_sites: set[str] = set()


class Desk:
    def __init__(
        self,
        root: Path,
        checks: Path,
        layout: Layout,
        supplied: Mapping[str, Path],
        use: FileUse | None,
    ) -> None:
        """`root` is an empty folder. There is no `use` in the rehearsal, which finds it out."""
        self.root, self.checks, self.layout, self.use = root.resolve(), checks, layout, use
        self.source, self.submission = self.root / "source", self.root / "submission"
        self.suite = {file: checks / file for file in layout.files}  # by their names in source/
        if layout.copy_in_tests:
            self.suite |= {f"tests/{file}": checks / file for file in layout.files}
        self.originals = {**supplied, **self.suite}
        # Some file systems take Labels.csv for labels.csv.
        self._taken = {name.casefold() for name in self.originals}
        self._closed_folders = {posixpath.dirname(name).casefold() for name in self.suite} - {""}
        if use:
            self._taken -= {name.casefold() for name in use.written}
            self._taken -= {name.casefold() for name in use.handed_in - self.suite.keys()}
            new = use.written | (use.handed_in - self.suite.keys())
            self._closed_folders -= {posixpath.dirname(name).casefold() for name in new}

    def lay_out(self, handed_in: Mapping[str, bytes]) -> None:
        for folder in (self.source, self.submission, self.root / "results"):
            folder.mkdir()
        for name in self.layout.folders:  # even an empty one, which may be waiting for output
            (self.source / name).mkdir(parents=True, exist_ok=True)
        for name, original in self.originals.items():
            (self.source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(original, self.source / name)
            if original.suffix in SETTINGS and b"/autograder" in (data := original.read_bytes()):
                text = self.with_desk_paths(data.decode("latin-1"))
                (self.source / name).write_bytes(text.encode("latin-1"))
        for name, content in handed_in.items():
            put(self.submission / name, content)
            if self.accepts(name) and name not in self.suite:
                put(self.source / name, content)

    def accepts(self, name: str) -> bool:
        """Whether a submission may put this file in source/.

        It may not add cases to the suite's folders of data either, unless the reference does.
        """
        name = name.casefold()
        is_closed = name in self._taken or posixpath.dirname(name) in self._closed_folders
        return not self.use or not is_closed

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Work in source/, with gradescope-utils looking in submission/."""
        base, before = str(self.submission), Path.cwd()
        with (
            replaced(gradescope_files, "SUBMISSION_BASE", base),
            replaced(gradescope_files.check_submitted_files, "__defaults__", (base,)),
        ):
            os.chdir(self.source)
            try:
                yield
            finally:
                os.chdir(before)

    def place_of(self, original: Path) -> Path:
        """Where a file of the suite lies on the desk."""
        folder = self.source / "tests" if self.layout.lies_in_tests else self.source
        return folder / original.relative_to(self.checks)

    def original_at(self, path: Path) -> Path | None:
        """The course's file that was laid at this place, whatever is there now."""
        is_inside = path.is_relative_to(self.source)
        return self.originals.get(path.relative_to(self.source).as_posix()) if is_inside else None

    def original_of(self, path: str | Path) -> Path | None:
        """The course's file of which `path` is an unchanged copy."""
        path = Path(path).resolve()
        if path.is_relative_to(self.checks):
            return path
        original = self.original_at(path) if path.is_file() else None
        filecmp.clear_cache()
        return original if original and filecmp.cmp(path, original, shallow=False) else None

    def with_desk_paths(self, text: str) -> str:
        return GRADESCOPE_ROOT.sub(lambda _: self.root.as_posix(), text)


@contextmanager
def open_desk(
    checks: Path, layout: Layout, supplied: Mapping[str, Path], use: FileUse | None, code: Code
) -> Iterator[Desk]:
    with tempfile.TemporaryDirectory(prefix="grader-", ignore_cleanup_errors=True) as root:
        desk = Desk(Path(root), checks, layout, supplied, use)
        desk.lay_out(handed_in(code))
        with desk.in_use():
            yield desk


def record_layout(store: Store, layout: Layout, use: FileUse | None) -> None:
    store.put(RECORD, msgpack.encode((layout, use)))


def recorded_layout(store: Store) -> tuple[Layout, FileUse | None] | None:
    record = store.get(RECORD)
    return msgpack.decode(record, type=tuple[Layout, FileUse | None]) if record else None


def handed_in(code: Code) -> dict[str, bytes]:
    """The student's own files, from the folder of their code, and by the names asked for."""
    start = f"{code.folder}/" if code.folder else ""
    own = {path: data for path, data in code.files.items() if path not in code.supplied}
    if not start and len(tops := {path.partition("/")[0] for path in own}) == 1 and not code.chosen:
        start = f"{tops.pop()}/"  # a zip of a folder that holds no code
    inside = sorted(own, key=lambda path: path.startswith(start))  # which come last, and so win
    files = {path.removeprefix(start): own[path] for path in inside}
    return files | {file: code.files[path] for file, path in code.by_name_asked_for().items()}


@contextmanager
def replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    """As `mock.patch.object` does, which takes long to import."""
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


def put(path: Path, content: bytes) -> None:
    """Write a submission's file, unless its name cannot be that of a file here."""
    with suppress(FileExistsError, IsADirectoryError, NotADirectoryError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
