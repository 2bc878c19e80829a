"""Decides which uploaded file stands for each file of the assignment."""

import difflib
import posixpath
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from grader.assignment.source import module_name as module_name
from grader.submission import notebook
from grader.submission.upload import CODE_SUFFIXES, Upload

# What browsers, file managers and Colab add to a second copy.
COPY_MARKS = re.compile(
    r"^(copy[ _]of[ _])+|( ?\(\d+\)| ?- ?copy\d*| copy|[ -]\d+)+(?=\.\w+$)", re.I
)
# What Notepad and browsers add to a file of a type that they do not know.
SECOND_SUFFIX = re.compile(r"(?<=\.py)\.txt$|(?<=\.ipynb)\.(txt|json|py)$", re.I)
WORD = re.compile(r"[^\x00-@\[-`{-\x7f]+")  # ASCII letters, and all that is not ASCII


@dataclass
class Code:
    """What a worker needs in order to import a submission."""

    files: dict[str, bytes]
    chosen: dict[str, str] = field(default_factory=dict)  # required file -> its path
    problems: dict[str, str] = field(default_factory=dict)  # required file -> why there is none
    helpers: dict[str, str] = field(default_factory=dict)  # any file's plain name -> its path
    folder: str = ""  # where the code runs
    supplied: set[str] = field(default_factory=set)  # the paths that hold the template's own files

    def by_name_asked_for(self) -> dict[str, str]:
        """The chosen files that a check can open or start, such as "KNN (1).py" for "knn.py"."""
        return {
            file: path
            for file, path in self.chosen.items()
            if not (file.endswith(".py") and _is_ipynb(path))
        }


def plain_name(path: str) -> str:
    return COPY_MARKS.sub("", SECOND_SUFFIX.sub("", posixpath.basename(path)[-255:].strip()))


def is_code(path: str) -> bool:
    return plain_name(path).lower().endswith(CODE_SUFFIXES)


def _is_ipynb(path: str) -> bool:
    return plain_name(path).lower().endswith(".ipynb")


def home_folder(file: str, path: str) -> str:
    """The folder of the upload from which `file`, found at `path`, is imported."""
    folders = path.split("/")[:-1]
    return "/".join(folders[: len(folders) - _shared_packages(file, path)])


def candidates(upload: Upload, file: str) -> list[str]:
    """The paths that may stand for `file`. A script and a notebook stand for each other."""
    stem = _stem(file)
    return [path for path in upload.paths if is_code(path) and _stem(plain_name(path)) == stem]


def choose(
    upload: Upload,
    required: Iterable[str],
    stubs: Mapping[str, bytes],
    supplied: Mapping[str, bytes] = {},
) -> Code:
    """`stubs` and `supplied` are the template's graded and other files, by their paths in it."""
    required = list(required)
    upload = Upload(_with_accents_as_typed(upload.files, supplied), upload.unread, upload.name)
    code = Code(upload.files)
    for file in required:
        found = _versions(upload, file, [*required, *supplied], stubs.get(file, b""))
        if not found:
            code.problems[file] = _why_missing(upload, file)
        elif len({_text(upload.files[path]) for path in found}) > 1:
            code.problems[file] = (
                f"The upload holds differing versions of {file}: {', '.join(found[:10])}. "
                "Upload only the one that you want graded."
            )
        else:
            code.chosen[file] = found[0]
    code.folder = next((home_folder(file, path) for file, path in code.chosen.items()), "")
    _supply(code, {file: content for file, content in supplied.items() if file not in required})
    for path in sorted(filter(is_code, code.files), key=lambda path: _rank(path, plain_name(path))):
        if plain_name(path).endswith(".py"):
            code.helpers.setdefault(plain_name(path), path)
    return code


def _versions(upload: Upload, file: str, known: list[str], stub: bytes) -> list[str]:
    """The uploaded files that have the best claim to be `file`."""
    namesakes = [other for other in known if _stem(other) == _stem(file) and is_code(other)]
    found = [
        path
        for path in candidates(upload, file)
        if path in upload.files
        and all(_fit(other, path) <= _fit(file, path) for other in namesakes)
    ]
    # An untouched stub, as in a copy of the kit, never wins over real work.
    work = [path for path in found if _text(upload.files[path]) not in (_text(stub), ())]
    if not work and [other for other in known if other.endswith(".ipynb")] == [file]:
        # People rename notebooks freely. If just one is unaccounted for, it is the one.
        stems = set(map(_stem, known))
        strangers = [
            path
            for path in upload.files
            if _is_ipynb(path) and _stem(plain_name(path)) not in stems
        ]
        work = strangers if len(strangers) == 1 else []
    best = min((_rank(path, file) for path in work or found), default=None)
    return [path for path in work or found if _rank(path, file) == best]


def _rank(path: str, file: str) -> tuple[int, ...]:
    """The type that was asked for comes first, then the right package, then the top folder.

    Within a folder the order is the exact name, another letter case, and a copy.
    """
    name, wanted = posixpath.basename(path), posixpath.basename(file)
    other_type = PurePosixPath(plain_name(path).lower()).suffix != PurePosixPath(file).suffix
    return (
        other_type,
        -_shared_packages(file, path),
        path.count("/"),
        _stem(name) != _stem(wanted),
        name != wanted,
    )


def _fit(file: str, path: str) -> tuple[int, int]:
    """Tells which of `a/utils.py`, `b/utils.py` and `utils.py` an uploaded file is."""
    shared = _shared_packages(file, path)
    return shared, shared - file.count("/")


def _shared_packages(file: str, path: str) -> int:
    """How many of the packages around `file` are the folders around `path`."""
    packages, folders = (name.lower().split("/")[-2::-1] for name in (file, path))
    return len(posixpath.commonprefix([packages, folders]))


def _stem(path: str) -> str:
    return unicodedata.normalize("NFC", PurePosixPath(path).stem.lower())


def _text(content: bytes) -> tuple[str, ...]:
    """The lines of code, whatever has become of a notebook's outputs and prose."""
    lines = notebook.code_text(content).splitlines()
    return tuple(line for line in lines if line.strip() and not notebook.HEADING.match(line))


def _supply(code: Code, supplied: Mapping[str, bytes]) -> None:
    """Add what the upload lacks. A module of the student's own is never covered up."""
    modules = {
        posixpath.join(posixpath.dirname(path), plain_name(path))
        for path in filter(is_code, code.files)
    }
    for file, content in supplied.items():
        place, name = posixpath.join(code.folder, file), posixpath.basename(file)
        # A package's files may have been uploaded without their folder.
        beside_graded = {
            posixpath.join(posixpath.dirname(path), name)
            for graded, path in code.chosen.items()
            if posixpath.dirname(graded) == posixpath.dirname(file) and name not in supplied
        }
        if not modules & {place, *beside_graded}:
            code.files.setdefault(place, content)
        for path in {place, *beside_graded} & code.files.keys():
            if code.files[path] in (content, notebook.without_outputs(content)):
                code.supplied.add(path)


def _with_accents_as_typed(
    files: dict[str, bytes], supplied: Mapping[str, bytes]
) -> dict[str, bytes]:
    """macOS opens a file whether or not the accents in its name are composed. Linux does not."""
    if all(map(str.isascii, files)):
        return dict(files)
    sources = [*files.items(), *supplied.items()]
    code = "".join(notebook.code_text(content) for path, content in sources if is_code(path))
    typed = set(WORD.findall(code))

    def spell(word: re.Match[str]) -> str:
        apart = unicodedata.normalize("NFD", word[0])
        return apart if apart in typed else unicodedata.normalize("NFC", word[0])

    return {WORD.sub(spell, path): content for path, content in files.items()}


def _why_missing(upload: Upload, file: str) -> str:
    named = candidates(upload, file)
    unread = [
        f"{path} was not read: {why}."
        for path, why in upload.unread.items()
        if path in named or why.startswith("refused")
    ]
    names = {PurePosixPath(path).name: path for path in upload.files if path not in named}
    near = difflib.get_close_matches(posixpath.basename(file), names, n=1, cutoff=0.8)
    guess = [f"If {names[near[0]]} is meant to be it, hand it in as {file}."] if near else []
    return " ".join([f"{file} is missing from the upload.", *(unread[:3] or guess)])
