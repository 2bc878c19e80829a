"""Remarks on what else was handed in. None of them costs points."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath

from grader.assignment.settings import Settings
from grader.submission.choose import Code, plain_name
from grader.submission.upload import Upload

IMPORT = re.compile(rb"(?:^|[;:])[ \t]*(?:from +([\w.]+) +)?import +(\([^()]*\)|[^\n#;]*)", re.M)


def imported_helpers(code: Code) -> list[str]:
    """The uploaded modules that the graded files import, directly or through each other.

    Read by pattern, since the trusted side does not hand student code to Python's parser.
    """
    by_name: dict[str, list[str]] = {}
    for path in code.files:
        name = PurePosixPath(plain_name(path))
        if name.suffix == ".py":
            module = PurePosixPath(path).parent.name if name.stem == "__init__" else name.stem
            by_name.setdefault(module, []).append(path)
    for file in code.chosen:
        by_name.pop(file.removesuffix(".py"), None)
    reached = list(code.chosen.values())
    for path in reached:
        source = code.files[path].removeprefix(b"\xef\xbb\xbf").replace(b"\r", b"\n")
        for origin, names in IMPORT.findall(source):
            for word in re.findall(r"\w+", (origin + b" " + names).decode("latin-1")):
                reached += by_name.pop(word, [])
    return reached[len(code.chosen) :]


def find_hand_in(upload: Upload, wanted: str) -> str | None:
    """The path that has the wanted name. ACCOUNT in it stands for any account name."""
    pattern = re.escape(wanted).replace("ACCOUNT", r"[\w.-]+")
    if "." not in wanted:
        pattern += r"(\.txt|\.md)?"
    found = [path for path in upload.paths if re.fullmatch(pattern, plain_name(path), re.I)]
    return min(found, key=lambda path: path.count("/"), default=None)


def remarks(
    upload: Upload, code: Code, settings: Settings, count_pages: Callable[[str], int | None]
) -> list[str]:
    notes = [*code.problems.values()]
    expected = {*code.chosen.values(), *imported_helpers(code)}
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
    if extra := [path for path in upload.files if path not in expected]:
        more = f" and {len(extra) - 10} more" if len(extra) > 10 else ""
        notes.append(f"Not asked for: {', '.join(sorted(extra)[:10])}{more}.")
    return notes


def lookalike(upload: Upload, wanted: str, taken: set[str]) -> str | None:
    """A file of the wanted type or, where the name has no type, one that begins with the name."""
    suffix = PurePosixPath(wanted).suffix.lower()
    for path in upload.paths:
        name = plain_name(path).lower()
        if path not in taken and (name.endswith(suffix) if suffix else wanted.lower() in name):
            return path
    return None
