"""A course is three folders, each with a subfolder for every assignment."""

import contextlib
import hashlib
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from grader.assignment.libraries import library_name, providers, requirements_in
from grader.assignment.resolve import is_imported, resolve, with_imported
from grader.assignment.settings import Settings, Written
from grader.assignment.source import Source, is_code, module_name
from grader.assignment.stubs import make_stub, refuse_unchanged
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
        given, helpers = self._copied_to_template, self._copied_to_suite
        try:
            settings = resolve(written, self.code, given | helpers, self._suite)
            if helpers and not settings.files:  # they are no helpers, but the solution itself
                settings = resolve(written, self.code, given, self._suite)
        except UsageError as error:
            raise UsageError(f"{path}: {error}") from None
        if given and not settings.files:
            raise UsageError(
                f"Nothing is left to grade, since {self.template / min(given)} is a copy of the "
                "reference's file. Keep a solution in reference/ only, and a helper out of it."
            )
        return settings

    @cached_property
    def code(self) -> dict[str, Source]:
        """The reference's modules and notebooks, by path. The experiments are not among them."""
        return {
            file: Source(self.reference, file)
            for file in paths_in(self.reference)
            if is_code(file) and not file.startswith("experiments/")
        }

    def stubs(self) -> dict[str, bytes]:
        """What students start from, for each graded file of which a stub can be had."""
        stubs = {}
        for file in self.settings.files:
            with contextlib.suppress(UsageError):  # only a kit or a bundle needs them all
                stubs[file] = self._stub(file).content
        return stubs

    def supplied(self) -> dict[str, Path]:
        """The files that students get and need not hand in: data and helper modules."""
        helpers = [self.code[file] for file in self._copied_to_suite]
        importers = list(self.code.values())
        files = {each.file: each.path for each in helpers if is_imported(each, importers)}
        for file in self.settings.files:
            for package in PurePosixPath(file).parents[:-1]:
                init = self.code.get(f"{package}/__init__.py")
                if init and init.only_imports:
                    files[init.file] = init.path
        files |= paths_in(self.template)
        graded = set(map(module_name, self.settings.files))
        return {
            file: path
            for file, path in files.items()
            if not (is_code(file) and module_name(file) in graded)
        }

    def template_files(self) -> dict[str, bytes]:
        """Everything that students start from. Refuses where that would give the solution away."""
        files = {file: path.read_bytes() for file, path in self.supplied().items()}
        solutions = [self.code[file] for file in self.settings.files]
        for solution in solutions:
            stub = self._stub(solution.file)
            is_made = not stub.path.exists()
            if is_made and not solution.has_markers and any(s.has_markers for s in solutions):
                raise UsageError(
                    f"{solution.path}, line 1: this file has no markers, though others do. Mark "
                    f"what students write in it. If they are given it, move it to {self.template}."
                )
            tasks = [task for task in self.settings.tasks.values() if task.file == solution.file]
            refuse_unchanged(solution, stub, tasks if is_made else [])
            files[stub.file] = stub.content
        return files

    def requirements(self) -> list[str]:
        """The extra libraries of the checks, which the image gets too, and of the template."""
        lines = requirements_in(self.checks) + requirements_in(self.template)
        listed = set(map(library_name, lines))
        return [*dict.fromkeys(lines), *(n for n in self.unlisted_libraries if n not in listed)]

    def listed_libraries(self) -> set[str]:
        """Those that are built into the image, and those that the checks' folder lists for it."""
        return set(map(library_name, requirements_in(BUNDLED) + requirements_in(self.checks)))

    @cached_property
    def unlisted_libraries(self) -> list[str]:
        """Those that the assignment imports and the image would lack. Slow, so for building only.

        They get no version: the one here may be for another Python, or a build like 2.13.0+cpu.
        """
        supplied = [
            Source(self.template, file, path.read_bytes())
            for file, path in self.supplied().items()
            if file.endswith(".py")
        ]
        sources = [*(self.code[file] for file in self.settings.files), *supplied, *self._suite]
        sources = with_imported(sources, self.code.values())
        own = {PACKAGE.name, *(source.module.partition(".")[0] for source in sources)}
        own |= {source.path.stem for source in self._suite}
        imports = {name for source in sources for name in source.imports}
        listed = self.listed_libraries()
        choices = [providers().get(name, set()) for name in imports - own - sys.stdlib_module_names]
        return sorted({name for names in choices if listed.isdisjoint(names) for name in names})

    def owns(self, path: Path) -> bool:
        """Whether `path` is the instructor's own code, which needs no confinement."""
        return path.resolve() in (self.reference.resolve(), self.template.resolve())

    def _stub(self, file: str) -> Source:
        """The template's own module or notebook of that name, or else one that we make."""
        stem = file.rpartition(".")[0]
        for name in (file, f"{stem}.py", f"{stem}.ipynb"):
            if (self.template / name).exists():
                return Source(self.template, name)
        return Source(self.template, file, make_stub(self.code[file]))

    @cached_property
    def _suite(self) -> list[Source]:
        return [Source(self.checks, file) for file in paths_in(self.checks) if file.endswith(".py")]

    @cached_property
    def _copied_to_template(self) -> set[str]:
        return {file for file, own in self.code.items() if _is_copy(self.template / file, own)}

    @cached_property
    def _copied_to_suite(self) -> set[str]:
        """The helper modules of both sides. A copy deeper in the suite is a stray solution."""
        return {
            file
            for file, own in self.code.items()
            for folder in (self.checks, self.checks / "tests")
            if own.path.name != "__init__.py" and _is_copy(folder / file, own)
        }


def _is_copy(path: Path, source: Source) -> bool:
    """A file with solution markers is a solution, wherever else it turns up."""
    if not path.is_file():
        return False
    same = path.read_bytes().splitlines() == source.content.splitlines()
    return same and not source.has_markers


def paths_in(folder: Path) -> dict[str, Path]:
    """The files at any depth, by their paths from the folder."""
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
