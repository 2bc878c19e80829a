"""Finds the submissions in an export, and whose they are."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from grader.commands.classroom.entries import DiskEntry, Entry, open_export
from grader.commands.classroom.metadata import Details, Student, read_metadata
from grader.commands.classroom.output import RECORDS
from grader.errors import UsageError

METADATA = "submission_metadata.yml"
EXPORT_NAME = re.compile(r"assignment_\d+_export")
# Only zips can be read, but a student who sends another kind must not vanish from the grades.
ARCHIVE = re.compile(r"\.(zip|tar|tar\.\w+|tgz|rar|7z)$", re.I)


@dataclass(frozen=True)
class Submission:
    name: str
    entry: Entry | None  # None if only the metadata has it
    students: tuple[Student, ...]
    details: Details | None  # None outside a Gradescope export


def find_submissions(export: Path, out: Path, warnings: list[str]) -> list[Submission]:
    if out == export:
        raise UsageError("--out must be another folder than the one with the submissions.")
    entries = _class_entries(open_export(export, warnings), out)
    uploads = [entry for entry in entries if _is_submission(entry)]
    if not uploads:
        raise UsageError(
            f"{export} holds no folder or zip for each student. "
            "For one submission, use 'grader grade'."
        )
    others = [entry for entry in entries if not _is_submission(entry)]
    metadata = next((entry for entry in others if entry.name == METADATA), None)
    warnings += [f"{e.name} was left out: it is no folder or zip." for e in others if e != metadata]
    if not metadata and any(re.fullmatch(r"submission_\d+", entry.name) for entry in uploads):
        warnings.append(f"There is no {METADATA}, so students go by their folders' names.")
    known = read_metadata(metadata, warnings) if metadata else {}
    pairs: list[tuple[str, Entry | None]] = [(_stem(entry), entry) for entry in uploads]
    pairs += [(stem, None) for stem in sorted(known.keys() - dict(pairs))]
    submissions = []
    for stem, entry in pairs:
        details = known.get(stem, Details()) if metadata else None
        students = details.students if details and details.students else (Student(stem, stem),)
        submissions.append(Submission(entry.name if entry else stem, entry, students, details))
    return submissions


def _class_entries(folder: Entry, out: Path) -> list[Entry]:
    """What lies side by side at the students' level, below any wrapping folders."""
    entries = [entry for entry in folder.children() if not _is_output(entry, out)]
    folders = [entry for entry in entries if entry.is_folder]
    if any(entry.name == METADATA for entry in entries):
        return entries
    exports = [entry for entry in folders if EXPORT_NAME.match(entry.name)]
    if exports and len(folders) > 1:
        raise UsageError(f"{folder.name} holds {exports[0].name} and more. Name one export.")
    is_alone = len(folders) == sum(map(_is_submission, entries)) == 1
    if exports or (is_alone and _looks_like_a_class(folders[0])):
        return _class_entries(folders[0], out)
    return entries


def _looks_like_a_class(folder: Entry) -> bool:
    """As opposed to the only student's folder."""
    children = folder.children()
    if any(child.name == METADATA or EXPORT_NAME.match(child.name) for child in children):
        return True
    has_code = any(child.name.endswith(".py") for child in children)
    return not has_code and sum(map(_is_submission, children)) > 1


def _is_output(entry: Entry, out: Path) -> bool:
    """Whether it holds this run's output or an earlier one's, and nobody's work."""
    if not (isinstance(entry, DiskEntry) and entry.is_folder):
        return False
    if not (out.is_relative_to(entry.path) or next(entry.path.glob(RECORDS), None)):
        return False
    work = (p for p in entry.path.rglob("*") if p.suffix.lower() in (".py", ".zip"))
    if not any(RECORDS not in path.parts for path in work):
        return True
    if out.is_relative_to(entry.path) and not _looks_like_a_class(entry):
        raise UsageError(f"--out lies in the submission {entry.name}. Choose another folder.")
    return False


def _is_submission(entry: Entry) -> bool:
    return entry.is_folder or bool(ARCHIVE.search(entry.name))


def _stem(entry: Entry) -> str:
    name = entry.name if entry.is_folder else ARCHIVE.sub("", entry.name)
    return unicodedata.normalize("NFC", name)  # macOS keeps a letter and its accent apart
