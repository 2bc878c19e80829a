"""Decides which uploaded file stands for each file of the assignment."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from grader.submission.upload import Upload

# What browsers and file managers add to a second copy, and Notepad to a script.
COPY_SUFFIX = re.compile(r"( ?\(\d+\)| ?- ?copy| copy|[ -]\d+)+(?=\.\w+$)|(?<=\.py)\.txt$", re.I)


@dataclass
class Code:
    """What a worker needs in order to import a submission."""

    files: dict[str, bytes]
    chosen: dict[str, str] = field(default_factory=dict)  # required file -> its path
    problems: dict[str, str] = field(default_factory=dict)  # required file -> why there is none
    helpers: dict[str, str] = field(default_factory=dict)  # any file's plain name -> its path


def plain_name(path: str) -> str:
    return COPY_SUFFIX.sub("", path.rpartition("/")[2][-255:].strip())


def module_name(file: str) -> str:
    """The name by which a file is imported: "cs231n/layers.py" is "cs231n.layers"."""
    return ".".join(PurePosixPath(file).with_suffix("").parts).removesuffix(".__init__")


def home_folder(file: str, path: str) -> str:
    """The folder of the upload from which `file`, found at `path`, is imported."""
    folders = path.split("/")[:-1]
    for package in reversed(file.split("/")[:-1]):
        if folders and plain_name(folders[-1]).lower() == package.lower():
            folders.pop()
    return "/".join(folders)


def candidates(upload: Upload, file: str) -> list[str]:
    return [path for path in upload.paths if plain_name(path).lower() == file.lower()]


def choose(upload: Upload, required: Iterable[str], stubs: Mapping[str, bytes]) -> Code:
    code = Code(upload.files)
    for path in sorted(upload.files, key=lambda path: _rank(path, plain_name(path))):
        if plain_name(path).endswith(".py"):
            code.helpers.setdefault(plain_name(path), path)
    for file in required:
        found = [path for path in candidates(upload, file) if path in upload.files]
        texts = {path: _text(upload.files[path]) for path in found}
        # An untouched stub, as in a copy of the kit, never wins over real work.
        found = [path for path in found if texts[path] != _text(stubs.get(file, b""))] or found
        best = min((_rank(path, file) for path in found), default=None)
        found = [path for path in found if _rank(path, file) == best]
        if not found:
            code.problems[file] = _why_missing(upload, file)
        elif len({texts[path] for path in found}) > 1:
            code.problems[file] = (
                f"The upload holds differing versions of {file}: {', '.join(found[:10])}. "
                "Upload only the one that you want graded."
            )
        else:
            code.chosen[file] = found[0]
    return code


def _rank(path: str, file: str) -> tuple[int, bool, bool]:
    """Nearest the top first; then the exact name, another letter case, and a copy."""
    name = PurePosixPath(path).name
    return path.count("/"), name.lower() != file.lower(), name != file


def _text(source: bytes) -> tuple[bytes, ...]:
    return tuple(source.removeprefix(b"\xef\xbb\xbf").rstrip().splitlines())


def _why_missing(upload: Upload, file: str) -> str:
    import difflib

    named = candidates(upload, file)
    unread = [
        f"{path} was not read: {why}."
        for path, why in upload.unread.items()
        if path in named or why.startswith("refused")
    ]
    names = {PurePosixPath(path).name: path for path in upload.files}
    near = difflib.get_close_matches(file, names, n=1, cutoff=0.8)
    guess = [f"If {names[near[0]]} is meant to be it, hand it in as {file}."] if near else []
    return " ".join([f"{file} is missing from the upload.", *(unread[:3] or guess)])
