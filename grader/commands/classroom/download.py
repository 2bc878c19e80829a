"""Finds the submissions in a download. Where it could be read two ways, it stops."""

import io
import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from grader.commands.classroom import lms
from grader.commands.classroom.loose_files import by_owner, graded_name, is_code
from grader.commands.classroom.metadata import read_metadata
from grader.commands.classroom.output import RECORDS
from grader.commands.classroom.students import Download, Person, Source, Submission, composed
from grader.errors import UsageError
from grader.submission import upload
from grader.submission.choose import plain_name
from grader.submission.upload import CODE_SUFFIXES, Node, Refused

Layout = Literal["students", "sections"]

METADATA = "submission_metadata.yml"
EXPORT_NAME = re.compile(r"assignment_\d+_export")
SECTION_NAME = re.compile(r"section(?!s$)[\W_]*\w{1,4}|sec([\W_]+\w{1,4}|\d)", re.I)
# Only zips can be read, but a student who sends another kind must not vanish from the grades.
ARCHIVE = re.compile(r"\.(zip|tar|tar\.\w+|tgz|rar|7z)$", re.I)
MAX_SECTIONS = 40  # more folders than this are students
MAX_DEPTH = 8  # to which folders are searched, to tell a section from a student
MAX_SEARCHED_BYTES = 5 * upload.MB  # of a zip that is opened for that


@dataclass
class Finder:
    modules: Collection[str]  # the graded files' names, without folder or suffix
    out: Path
    layout: Layout | None = None
    warnings: list[str] = field(default_factory=list)

    def find(self, export: Path) -> Download:
        if self.out == export:
            raise UsageError("--out must be another folder than the one with the submissions.")
        download = self._in_folder(self._open(export), self.layout)
        if not any(submission.node for submission in download.submissions):
            raise UsageError(
                f"{export} holds no folder or zip for each student. "
                "For one submission, use 'grader grade'."
            )
        return download

    def _open(self, export: Path) -> Node:
        if export.is_dir():
            return upload.disk_node(export)
        left_out: list[str] = []
        try:
            folder = upload.zip_node(export.name, export, left_out)
        except Refused as reason:
            raise UsageError(f"{export} is no folder, and {reason}.") from None
        self.warnings += [f"A member of the zip was left out: {why}." for why in left_out]
        return folder

    def _in_folder(self, folder: Node, layout: Layout | None) -> Download:
        nodes = [node for node in _children(folder) if not self._is_output(node)]
        if metadata := next((node for node in nodes if node.name == METADATA), None):
            return self._gradescope(metadata, [node for node in nodes if node is not metadata])
        if not layout and (source := _source(nodes)):
            return self._from_lms(source, nodes)
        holders = list(filter(_is_holder, nodes))
        exports = [node for node in holders if EXPORT_NAME.match(node.name)]
        if exports and len(holders) > 1:
            raise UsageError(f"{folder.name} holds {exports[0].name} and more. Name one export.")
        if len(holders) == 1 and (exports or self._is_class(holders[0], MAX_DEPTH)):
            self._leave_out([node for node in nodes if node is not holders[0]])
            is_section = layout == "sections" and SECTION_NAME.fullmatch(_stem(holders[0]))
            return self._in_folder(holders[0], None if is_section else layout)
        if layout == "sections" or (not layout and self._are_sections(holders)):
            self._leave_out([node for node in nodes if not _is_holder(node)])
            return self._sections(holders)
        if any(re.fullmatch(r"submission_\d+", node.name) for node in holders):
            self.warnings.append(f"There is no {METADATA}, so students go by their folders' names.")
        return Download("folders", self._plain(nodes))

    def _gradescope(self, metadata: Node, nodes: list[Node]) -> Download:
        known = read_metadata(metadata, self.warnings)
        submissions = self._plain(nodes)
        absent = sorted(known.keys() - {s.authors[0].id for s in submissions})
        submissions += [Submission(name, None, [Person(name, name)]) for name in absent]
        for submission in submissions:
            details = known.get(submission.authors[0].id)
            if details:
                submission.time, submission.gradescope_score = details.time, details.score
            if details and details.authors:
                submission.authors = details.authors
            else:
                submission.notes.append("The metadata does not say whose this is.")
        return Download("Gradescope", submissions)

    def _from_lms(self, source: Source, nodes: list[Node]) -> Download:
        named = [node for node in nodes if lms.source_of(node) == source]
        others = [node for node in nodes if lms.source_of(node) != source]
        added = self._plain([node for node in others if node.name != "index.html"])
        for submission in added:
            submission.notes.append(f"Its name is not one that {source} gives.")
        return Download(source, lms.submissions_from(source, named) + added)

    def _plain(self, nodes: list[Node]) -> list[Submission]:
        """A folder or a zip for each student, or loose files that begin with a student's name."""
        holders = filter(_is_holder, nodes)
        found = [Submission(one.name, one, [Person(_stem(one), _stem(one))]) for one in holders]
        loose = by_owner([node for node in nodes if not _is_holder(node)], self.modules)
        self._leave_out(loose.pop(None, []))
        if ownerless := loose.get(""):
            if not found:
                return []
            raise UsageError(
                f"{ownerless[0].name} lies loose beside the students' folders, and its name does "
                "not say whose it is. Move it into a folder with that student's name, or away."
            )
        for owner in filter(None, loose):
            folder = upload.folder_of(owner, loose[owner])
            found.append(Submission(owner, folder, [Person(owner, owner)]))
        return found

    def _are_sections(self, holders: list[Node]) -> bool:
        if len(holders) > MAX_SECTIONS:
            return False
        certain = list(filter(self._is_section, holders))
        doubtful = [node for node in holders if node in certain or self._holds_copies(node)]
        if holders and certain == holders:
            return True
        if certain or (doubtful and 2 * len(doubtful) >= len(holders)):
            node = (certain or doubtful)[0]
            inside = ", ".join(child.name for child in _inside(node)[:3])
            raise UsageError(
                f"{node.name} holds {inside}, so it may be a section and not one student. If each "
                "folder here is a section, add '--layout sections'. If each is one student, add "
                "'--layout students'."
            )
        return False

    def _sections(self, holders: list[Node]) -> Download:
        found = {node.name: self._section(node) for node in holders}
        sources = {download.source for download in found.values() if download.submissions}
        if len(sources) > 1:
            raise UsageError(f"The sections are of different kinds: {', '.join(sorted(sources))}.")
        source = sources.pop() if sources else "folders"
        sections_with = Counter(
            name for one in found.values() for name in {s.authors[0].id for s in one.submissions}
        )
        for section, download in found.items():
            for submission in download.submissions:
                submission.name = f"{section}/{submission.name}"
                person = submission.authors[0]
                if source == "folders" and sections_with[person.id] > 1:  # they may be namesakes
                    submission.authors = [person._replace(id=f"{section}/{person.id}")]
        return Download(source, [s for download in found.values() for s in download.submissions])

    def _section(self, node: Node) -> Download:
        download = self._in_folder(node, None)
        if not download.submissions and _inside(node):
            raise UsageError(f"{node.name} was taken for a section, but it holds no students.")
        return download

    def _is_section(self, node: Node) -> bool:
        inside = _inside(node)
        is_named_so = SECTION_NAME.fullmatch(_stem(node))
        sources = [lms.source_of(child) for child in inside]
        # A student's own file may be named like one of Canvas's, but hardly all of several.
        is_download = any(source not in (None, "Canvas") for source in sources) or (
            sources.count("Canvas") > max(1, len(inside) / 2)
        )
        return bool((is_named_so or is_download) and not any(map(self._is_graded, inside)))

    def _is_class(self, node: Node, depth: int) -> bool:
        """As opposed to the only student's folder."""
        inside = _inside(node)
        if any(child.name == METADATA or EXPORT_NAME.match(child.name) for child in inside):
            return True
        if not depth or any(map(self._is_graded, inside)):
            return False
        if self._is_section(node) or (inside and all(map(lms.source_of, inside))):
            return True
        holders = list(filter(_is_holder, inside))
        if len(holders) == 1:
            return self._is_class(holders[0], depth - 1)
        # Where one file is graded and none has its name, each is a student's.
        has_loose_files = len(self.modules) == 1 and sum(map(is_code, inside)) > 1
        return len(holders) > 1 or has_loose_files or self._holds_copies(node)

    def _holds_copies(self, node: Node) -> bool:
        """Whether two things in it, and not the folder itself, each hold the same graded file."""
        inside = _inside(node)
        if any(map(self._is_graded, inside)):
            return False
        counts = Counter(name for child in inside for name in self._modules_in(child, MAX_DEPTH))
        return any(count > 1 for count in counts.values())

    def _modules_in(self, node: Node, depth: int) -> set[str]:
        if is_code(node):
            graded = graded_name(node, self.modules)
            return {graded.module} if graded else set()
        if ARCHIVE.search(node.name) and (node.size > MAX_SEARCHED_BYTES or depth < MAX_DEPTH):
            return set(self.modules)  # it is not opened for this, and could hold any
        inside = _inside(node) if depth else []
        return {name for child in inside for name in self._modules_in(child, depth - 1)}

    def _is_graded(self, node: Node) -> bool:
        graded = graded_name(replace(node, name=plain_name(node.name)), self.modules)
        return bool(graded and not graded.owner)

    def _is_output(self, node: Node) -> bool:
        """Whether it holds this run's output or an earlier one's, and nobody's work."""
        if not (node.path and node.children):
            return False
        holds_out = self.out.is_relative_to(node.path)
        if not (holds_out or next(node.path.glob(RECORDS), None)):
            return False
        work = (p for p in node.path.rglob("*") if p.suffix.lower() in (*CODE_SUFFIXES, ".zip"))
        if not any(RECORDS not in path.parts for path in work):
            return True
        if holds_out and not self._is_class(node, MAX_DEPTH):
            raise UsageError(f"--out lies in the submission {node.name}. Choose another folder.")
        return False

    def _leave_out(self, nodes: list[Node]) -> None:
        self.warnings += [f"{node.name} was left out: it is no folder or zip." for node in nodes]


def _source(nodes: list[Node]) -> Source | None:
    """The LMS that named these files, if one did."""
    by_source: dict[Source | None, list[Node]] = defaultdict(list)
    for node in nodes:
        by_source[lms.source_of(node)].append(node)
    others = [node for node in by_source.pop(None, []) if _is_holder(node) or is_code(node)]
    if not _are_from_canvas(by_source["Canvas"], others):
        del by_source["Canvas"]
    if len(by_source) > 1:
        examples = " and ".join(f"{found[0].name} ({name})" for name, found in by_source.items())
        raise UsageError(f"The files come from different systems: {examples}. Keep them apart.")
    return next(iter(by_source), None)


def _are_from_canvas(named: list[Node], others: list[Node]) -> bool:
    """People also give names like `ada_2025_11_hw.zip`, which have Canvas's form."""
    if len(named) < len(others) or all(node.children for node in named):
        return False
    people = {submission.authors[0] for submission in lms.submissions_from("Canvas", named)}
    if len(people) == 1 and sum(map(_is_holder, named)) > 1:
        raise UsageError(
            f"{named[0].name} and {named[1].name} are named as Canvas names one student's files. "
            "If each is another student's, add '--layout students'."
        )
    return len(people) == 1 or len({person.id for person in people}) > 1


def _children(node: Node) -> list[Node]:
    if node.open and node.name.lower().endswith(".zip"):
        node = _unzipped(node)
    children = node.children() if node.children else []
    return [child for child in children if not upload.is_ignored(child.name)]


def _unzipped(node: Node) -> Node:
    try:
        if not node.path and node.size > upload.MAX_ARCHIVE_BYTES:
            raise Refused("it is too large to be read inside another zip")
        return upload.zip_node(node.name, node.path or io.BytesIO(node.read()))
    except Exception as error:  # zipfile and its codecs raise many kinds
        raise UsageError(f"{node.name} cannot be opened: {error}.") from None


def _inside(node: Node) -> list[Node]:
    """For a look at what may be a student's work, whose damage must not stop the run."""
    try:
        return _children(node)
    except (UsageError, OSError):
        return []


def _is_holder(node: Node) -> bool:
    """Whether it can hold files: a folder, an archive, or a link that may lead to a folder."""
    is_linked = node.is_link and not is_code(node)
    return bool(node.children or is_linked or ARCHIVE.search(node.name))


def _stem(node: Node) -> str:
    return composed(node.name if node.children else ARCHIVE.sub("", node.name))
