"""Remarks on what else was handed in. None of them costs points."""

import re
import unicodedata
from collections.abc import Callable
from pathlib import PurePosixPath

from grader.assignment.settings import Settings
from grader.submission.choose import Code, is_code, plain_name
from grader.submission.notebook import code_text
from grader.submission.upload import Upload

IMPORT = re.compile(
    r"(?:^|[;:])[ \t]*(?:from +([\w.]+) +)?(?:import|%run) +(\([^()]*\)|[^\n#;]*)", re.M
)


def imported_helpers(code: Code) -> list[str]:
    """The student's own modules that the graded files import, directly or through others.

    Read by pattern, since the trusted side does not hand student code to Python's parser.
    """
    by_name: dict[str, list[str]] = {}
    for path in filter(is_code, code.files):
        name = PurePosixPath(_composed(plain_name(path))).stem
        module = PurePosixPath(path).parent.name if name == "__init__" else name
        by_name.setdefault(module, []).append(path)
    for file in code.chosen:  # other versions of a graded file are never imported
        by_name.pop(PurePosixPath(file).stem, None)
    reached = list(code.chosen.values())
    for package in (name for file in code.chosen for name in file.split("/")[:-1]):
        reached += by_name.pop(package, [])
    for path in reached:
        for origin, names in IMPORT.findall(code_text(code.files[path]).replace("\r", "\n")):
            for word in re.findall(r"\w+", _composed(f"{origin} {names}")):
                reached += by_name.pop(word, [])
    not_own = {*code.chosen.values(), *code.supplied}
    return [path for path in reached if path not in not_own]


def find_hand_in(upload: Upload, wanted: str) -> str | None:
    """The path that has the wanted name. ACCOUNT in it stands for any account name."""
    pattern = re.escape(_composed(PurePosixPath(wanted).name)).replace("ACCOUNT", r"[\w.-]+")
    if "." not in wanted:
        pattern += r"(\.txt|\.md)?"
    found = [
        path
        for spell in (lambda path: PurePosixPath(path).name, plain_name)
        for path in upload.paths
        if re.fullmatch(pattern, _composed(spell(path)), re.I)
    ]
    return min(found, key=lambda path: path.count("/"), default=None)


def missing(upload: Upload, settings: Settings) -> list[str]:
    """The files that `[hand_in]` asks for, and that the upload does not hold under that name."""
    return [wanted for wanted in settings.hand_in.files if not find_hand_in(upload, wanted)]


def remarks(
    upload: Upload, code: Code, settings: Settings, count_pages: Callable[[str], int | None]
) -> list[str]:
    notes = [*code.problems.values()]
    expected = {*code.chosen.values(), *imported_helpers(code), *code.supplied}
    for wanted in settings.hand_in.files:
        path = find_hand_in(upload, wanted)
        if not path:
            path = lookalike(upload, wanted, expected)
            notes.append(f"{path} should be named {wanted}." if path else f"{wanted} is missing.")
        if not path:
            continue
        expected.add(path)
        limit = settings.hand_in.max_pages
        if limit and path.lower().endswith(".pdf") and path in upload.files:
            pages = count_pages(path)
            if pages is None:
                notes.append(f"{path} could not be opened as a PDF.")
            elif pages > limit:
                notes.append(f"{path} has {pages} pages; the limit is {limit}.")
    notes += [f"{path} was not read: {why}." for path, why in list(upload.unread.items())[:10]]
    expected = set(map(_composed, expected))
    if extra := [path for path in upload.files if _composed(path) not in expected]:
        more = f" and {len(extra) - 10} more" if len(extra) > 10 else ""
        notes.append(f"Not asked for: {', '.join(sorted(extra)[:10])}{more}.")
    return notes


def lookalike(upload: Upload, wanted: str, taken: set[str]) -> str | None:
    """A file of the wanted type or, where the name has no type, one whose name contains it."""
    suffix = PurePosixPath(wanted).suffix.lower()
    for path in upload.paths:
        name = plain_name(path).lower()
        if path not in taken and (name.endswith(suffix) if suffix else wanted.lower() in name):
            return path
    return None


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)
