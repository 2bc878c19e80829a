"""A course is three folders, each with a subfolder for every assignment."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from grader.assignment.resolve import resolve
from grader.assignment.settings import Settings, Written
from grader.assignment.source import Source, is_code
from grader.assignment.toml_file import read_toml
from grader.errors import UsageError, suggest
from grader.files import files_in

PACKAGE = Path(__file__).resolve().parent.parent
# Holds the bundled assignments and the image's files: inside a wheel, or the checkout itself.
BUNDLED = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent


@dataclass(frozen=True)
class Assignment:
    course: Path
    name: str

    @property
    def checks(self) -> Path:
        return self.course / "tests" / self.name

    @property
    def reference(self) -> Path:
        return self.course / "reference" / self.name

    @property
    def template(self) -> Path:
        return self.course / "student_template" / self.name

    @cached_property
    def settings(self) -> Settings:
        path = self.checks / "assignment.toml"
        written = read_toml(path, Written)
        shared = self._copied_to_template | self._copied_to_suite.keys()
        try:
            settings = resolve(written, self.code, shared, self._suite)
        except UsageError as error:
            raise UsageError(f"{path}: {error}") from None
        if self._copied_to_suite and not settings.files:
            raise UsageError(
                f"Nothing is left to grade, since {next(iter(self._copied_to_suite.values()))} is "
                "a copy of the reference's file. Keep a solution in reference/ only, and a helper "
                "of the checks in tests/ only."
            )
        return settings

    @cached_property
    def code(self) -> dict[str, Source]:
        """The reference's modules and notebooks, by path. The experiments are not among them."""
        files = _paths_in(self.reference)
        return {
            file: Source(self.reference, file)
            for file in files
            if is_code(file) and not file.startswith("experiments/")
        }

    def stubs(self) -> dict[str, bytes]:
        """What students start from, for each graded file that has a stub."""
        paths = {file: self.template / file for file in self.settings.files}
        return {file: path.read_bytes() for file, path in paths.items() if path.exists()}

    def supplied(self) -> dict[str, Path]:
        """The files that students get and need not hand in: data and helper modules."""
        files = {file: self.reference / file for file in self._copied_to_suite}
        for file in self.settings.files:
            for package in PurePosixPath(file).parents[:-1]:
                init = self.code.get(f"{package}/__init__.py")
                if init and init.only_imports:
                    files[init.file] = init.path
        files |= _paths_in(self.template)
        return {file: path for file, path in files.items() if file not in self.settings.files}

    def template_files(self) -> dict[str, bytes]:
        """Everything that students start from. Refuses where that would give the solution away."""
        stubs = self.stubs()
        for file in self.settings.files:
            if stubs.get(file) in (None, (self.reference / file).read_bytes()):
                raise UsageError(f"{self.template / file} must be a stub of the solution.")
        return {file: path.read_bytes() for file, path in self.supplied().items()} | stubs

    def owns(self, path: Path) -> bool:
        """Whether `path` is the instructor's own code, which needs no confinement."""
        return path.resolve() in (self.reference.resolve(), self.template.resolve())

    @cached_property
    def _suite(self) -> list[Source]:
        files = _paths_in(self.checks)
        return [Source(self.checks, file) for file in files if file.endswith(".py")]

    @cached_property
    def _copied_to_template(self) -> set[str]:
        return {file for file, own in self.code.items() if _is_copy(self.template / file, own)}

    @cached_property
    def _copied_to_suite(self) -> dict[str, Path]:
        return {
            file: helper.path
            for file, own in self.code.items()
            for helper in self._suite
            if helper.path.name == own.path.name != "__init__.py" and _is_copy(helper.path, own)
        }


def _is_copy(path: Path, source: Source) -> bool:
    """A file with solution markers is a solution, wherever else it turns up."""
    if not path.is_file():
        return False
    same = path.read_bytes().splitlines() == source.path.read_bytes().splitlines()
    return same and not source.has_markers


def _paths_in(folder: Path) -> dict[str, Path]:
    return {path.relative_to(folder).as_posix(): path for path in files_in(folder)}


def assignments(course: Path | None) -> dict[str, Assignment]:
    root = (course or BUNDLED).resolve()
    names = sorted(path.parent.name for path in root.glob("tests/*/assignment.toml"))
    if not names:
        raise UsageError(f"{root} has no tests/NAME/assignment.toml. Start with 'grader new NAME'.")
    return {name: Assignment(root, name) for name in names}


def find_assignment(course: Path | None, name: str) -> Assignment:
    known = assignments(course)
    if name not in known:
        where = "" if course else " For one of your own, add --course DIR."
        raise UsageError(f"There is no assignment '{name}'. {suggest(name, list(known))}{where}")
    return known[name]


def digest(paths: Iterable[Path]) -> str:
    """A fingerprint of the files' names and contents."""
    state = hashlib.sha256()
    for path in sorted(paths):
        state.update(path.name.encode() + hashlib.sha256(path.read_bytes()).digest())
    return state.hexdigest()[:20]
