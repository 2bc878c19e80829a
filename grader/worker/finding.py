"""Says which of the student's files each module name stands for."""

import posixpath
import unicodedata
from collections.abc import Iterator

from grader.submission.choose import home_folder, is_code, module_name, plain_name


class Index:
    """The student's modules by dotted name. A folder without `__init__.py` has the path ""."""

    def __init__(self, paths: list[str], chosen: dict[str, str], helpers: dict[str, str]) -> None:
        homes = [home_folder(file, path) for file, path in chosen.items()]
        self.folders = list(dict.fromkeys([*homes, ""]))
        graded = {_normal_name(file): path for file, path in chosen.items()}
        self.graded = {*graded, *(package for name in graded for package in _packages(name))}

        # What Python would find at home, then the files that were uploaded without their package.
        self.nearby = dict(graded)
        for folder in self.folders:
            self._add(paths, folder, package="")
        for file, path in chosen.items():
            if package := posixpath.dirname(file):
                self._add(paths, posixpath.dirname(path), package)
        for name in list(self.nearby):
            for package in _packages(name):
                self.nearby.setdefault(package, "")

        self.anywhere = {_normal_name(file): path for file, path in helpers.items()} | self.nearby

    def members(self, package: str) -> set[str]:
        return {name.split(".")[1] for name in self.nearby if name.startswith(f"{package}.")}

    def _add(self, paths: list[str], folder: str, package: str) -> None:
        start = f"{folder}/" if folder else ""
        for path in sorted(paths, key=_preference):
            if path.startswith(start) and is_code(path):
                inner = posixpath.dirname(path.removeprefix(start))
                file = posixpath.join(package, inner, plain_name(path))
                self.nearby.setdefault(_normal_name(file), path)


def _preference(path: str) -> tuple[bool, bool, bool]:
    """A script before a notebook, an original before a copy, and a package before a module."""
    name = posixpath.basename(path)
    return name.lower().endswith(".ipynb"), name != plain_name(path), name != "__init__.py"


def _normal_name(file: str) -> str:
    """Python composes the accents in an import statement, and macOS takes them apart."""
    return unicodedata.normalize("NFKC", module_name(file))


def _packages(name: str) -> Iterator[str]:
    while name := name.rpartition(".")[0]:
        yield name
