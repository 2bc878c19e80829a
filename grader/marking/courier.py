"""Carries files between the desk and the worker's folder, so that both sides see one folder."""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from grader.marking.desk import Desk, FileUse, put
from grader.marking.openings import Openings

# What a worker is given, or brings back at one time, stays well inside its own limits.
MAX_FILES, MAX_BYTES, MAX_DEPTH = 5_000, 100 * 2**20, 20
FOLDER = (0, 0)


class Watched:
    """A folder, and what it held when we last looked."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._seen: dict[str, tuple[int, int]] = {}
        self.changes()

    def changes(self) -> list[str]:
        """What was removed, deepest first, and then what was added or written."""
        before, self._seen = self._seen, dict(_scan(str(self.root)))
        if before == self._seen:
            return []
        written = [name for name, state in self._seen.items() if before.get(name) != state]
        for name in written:
            self._note(name)
        return sorted(before.keys() - self._seen.keys(), reverse=True) + written

    def copy(self, name: str, origin: Path) -> None:
        """Make `name` here what it is in `origin`: a file, a folder, or gone."""
        path, given = self.root / name, origin / name
        with suppress(FileNotFoundError, FileExistsError, NotADirectoryError, PermissionError):
            if given.is_dir():
                path.mkdir(parents=True, exist_ok=True)
            elif given.is_file():
                put(path, given.read_bytes())
            else:
                self._seen.pop(name, None)
                with suppress(OSError):  # a folder that holds the course's files stays
                    path.rmdir() if path.is_dir() else path.unlink()
                return
            for made in [Path(name), *Path(name).parents[:-1]]:
                (self.root / made).chmod(0o777)  # the worker may be another user
                self._note(made.as_posix())

    def _note(self, name: str) -> None:
        """Dates the file back, or a second write within one tick of the clock would be missed."""
        path = self.root / name
        with suppress(OSError):
            if path.is_dir():
                self._seen[name] = FOLDER
            else:
                os.utime(path, (path.stat().st_atime, path.stat().st_mtime - 2))
                self._seen[name] = (path.stat().st_mtime_ns, path.stat().st_size)


class Courier:
    def __init__(self, desk: Desk, handed_in: Mapping[str, bytes], shared: Path) -> None:
        self.desk, self._handed_in = desk, handed_in
        self.learned = FileUse(handed_in=set(handed_in))  # complete only in the rehearsal
        self.is_needed = not desk.use or desk.use.moves_files or desk.layout.mentions_files
        self._lent = desk.use.read if desk.use else _smallest(desk.suite)
        self._written: dict[str, None] = {}  # in order, for the next worker
        self._worker: Watched | None = None
        self._openings = Openings() if not desk.use and sys.platform == "linux" else None
        if not desk.use and not self._openings:  # nothing is hidden from a worker there anyway
            self.learned.read |= self._lent
        if self.is_needed:
            self._source, self._submission = Watched(desk.source), Watched(desk.submission)
            self._shared = Watched(shared)
        roots = f"{re.escape(str(desk.root))}|(?<![\\w./~-])/autograder"
        self._desk_path = re.compile(f"(?:{roots})/(?:source|submission)(?![\\w.-])")
        self._sent: dict[str, str] = {}

    @property
    def has_worker(self) -> bool:
        return self._worker is not None

    @property
    def has_carried_files(self) -> bool:
        return bool(self._written)

    def discard(self) -> None:
        """Put the desk back as it was laid out."""
        for name in sorted(self._written, reverse=True):  # a folder after what it holds
            for watched in (self._source, self._submission):
                path = watched.root / name
                if name in self.desk.originals and watched is self._source:
                    put(path, self.desk.originals[name].read_bytes())
                elif name in self._handed_in:
                    put(path, self._handed_in[name])
                else:
                    with suppress(OSError):
                        path.rmdir() if path.is_dir() else path.unlink()
        if self._written:
            self._written.clear()
            self._source.changes()
            self._submission.changes()

    def dismiss(self) -> None:
        self._note_openings()
        self._worker = None

    def serve(self, folder: Path) -> None:
        """Begin with a new worker, whose copy of the upload is in `folder`."""
        # Code may list a folder of data, and open only some of its files.
        closed = [name for name in self.desk.suite if "/" in name and not name.endswith(".py")]
        if not (self.is_needed or self._lent or closed):
            return
        for name in [name for name in closed if name not in self._lent][:MAX_FILES]:
            with suppress(OSError):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).touch(mode=0, exist_ok=False)
        self._worker = Watched(folder)
        for name in [*self.desk.layout.folders, *self._lent, *self._written]:
            self._worker.copy(name, self.desk.source)
        for path in [folder / name for name in [*self._handed_in, *self._lent]]:
            is_script = path.suffix in (".py", ".ipynb", ".sh") and path.is_file()
            if is_script and "/autograder/" in (text := path.read_bytes().decode("latin-1")):
                path.write_bytes(self._desk_path.sub(folder.as_posix(), text).encode("latin-1"))
                self._worker.changes()
        if self._openings:
            for name in self._lent:
                if (folder / name).is_file():
                    self._openings.watch(folder / name, name)

    def send(self) -> None:
        """Before student code runs: give it what the check has written."""
        self._note_openings()
        for name in self._shared.changes():  # tempfile makes what only its owner can use
            with suppress(OSError):
                (self._shared.root / name).chmod(0o777)
        for name in self._submission.changes():
            if self.desk.accepts(name):
                self._source.copy(name, self.desk.submission)
                self._deliver(name)
        for name in self._source.changes():
            if name in self._lent or name not in self.desk.suite:
                self._deliver(name)
                if not (self.desk.source / name).exists() and name not in self._handed_in:
                    self._submission.copy(name, self.desk.source)
        if self._openings:
            self._openings.take()  # those were ours

    def fetch(self) -> None:
        """After student code has run: give the check what it has written."""
        if not (self._worker and self._worker.root.exists()):
            return
        folder, changes = self._worker.root, self._worker.changes()
        fitting = _smallest({name: folder / name for name in changes})
        for name in changes:
            if name in fitting and self.desk.accepts(name):
                self._written[name] = None
                self.learned.written.add(name)
                self.learned.moves_files = True
                self._source.copy(name, folder)
                if self._belongs_in_submission(name, (folder / name).exists()):
                    self._submission.copy(name, folder)

    def finish(self) -> None:
        self._note_openings()
        if self._openings:
            self._openings.close()

    def for_worker(self, text: str) -> str:
        """The text, with paths on the desk changed into paths in the worker's folder."""
        if not self._worker or "/s" not in text:
            return text
        folder = str(self._worker.root)
        changed = self._desk_path.sub(lambda _: folder, text)
        if changed != text:
            self._sent[changed] = text
        return changed

    def for_check(self, text: str) -> str:
        """A path that comes back is the path that was sent."""
        return self._sent.get(text, text)

    def _belongs_in_submission(self, name: str, exists: bool) -> bool:
        """Output goes there only if the check has had student code work in that folder."""
        if name in self._handed_in:
            return exists
        return any("/submission" in path for path in [*self._sent.values(), *sys.path])

    def _deliver(self, name: str) -> None:
        assert self._worker
        self._written[name] = None
        self.learned.moves_files = True
        self._worker.copy(name, self.desk.source)

    def _note_openings(self) -> None:
        if self._openings:
            self.learned.read |= self._openings.take()


def _scan(folder: str, prefix: str = "") -> Iterator[tuple[str, tuple[int, int]]]:
    """Plain files and folders only: a link could lead us to a secret."""
    with suppress(OSError), os.scandir(folder) as entries:  # student code may be at work in it
        for entry in entries:
            name = prefix + entry.name
            if entry.is_file(follow_symlinks=False):
                state = entry.stat(follow_symlinks=False)
                yield name, (state.st_mtime_ns, state.st_size)
            elif entry.is_dir(follow_symlinks=False) and not entry.name.startswith((".", "__pyc")):
                yield name, FOLDER
                if prefix.count("/") < MAX_DEPTH:
                    yield from _scan(entry.path, f"{name}/")


def _smallest(paths: dict[str, Path]) -> set[str]:
    """As many of the names as fit the limits."""
    sizes = dict.fromkeys(paths, 0)
    for name, path in paths.items():
        with suppress(OSError):
            sizes[name] = path.stat().st_size
    names, total = set(), 0
    for name in sorted(sizes, key=sizes.__getitem__)[:MAX_FILES]:
        total += sizes[name]
        if total <= MAX_BYTES:
            names.add(name)
    return names
