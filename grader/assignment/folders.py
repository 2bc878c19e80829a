"""A course is three folders, each with a subfolder for every assignment."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import tomli

from grader.assignment.schema import build, suggest
from grader.assignment.settings import Settings
from grader.errors import UsageError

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
        try:
            settings: Settings = build(Settings, read_toml(path))
        except UsageError as error:
            raise UsageError(f"{path}: {error}") from None
        return settings

    def stubs(self) -> dict[str, bytes]:
        paths = (self.template / file for file in self.settings.files)
        return {path.name: path.read_bytes() for path in paths if path.exists()}

    def owns(self, path: Path) -> bool:
        """Whether `path` is the instructor's own code, which needs no confinement."""
        return path.resolve() in (self.reference.resolve(), self.template.resolve())


def read_toml(path: Path) -> dict[str, object]:
    try:
        return tomli.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise UsageError("the file must be saved as UTF-8") from None
    except tomli.TOMLDecodeError as error:
        line = error.doc.split("\n")[error.lineno - 1].strip()
        raise UsageError(f"{error}: {line}") from None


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
