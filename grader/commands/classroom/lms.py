"""Reads whose a file is from the name that Canvas, Moodle, Blackboard or Brightspace gave it."""

import os
import re
from collections import defaultdict
from dataclasses import replace

from grader.commands.classroom.dates import date_or_none
from grader.commands.classroom.students import Person, Source, Submission, composed
from grader.errors import UsageError
from grader.submission.upload import CODE_SUFFIXES, Node, folder_of

Named = list[tuple[re.Match[str], Node]]

# In each, `whose` is the same for all files of one submission. The most specific comes first.
PATTERNS: dict[Source, re.Pattern[str]] = {
    "Moodle": re.compile(
        r"(?P<whose>(?P<name>.+?)(?:_(?P<id>\d+))?)_assignsubmission_[a-z]+(?:_(?P<file>.*))?"
    ),
    "Blackboard": re.compile(
        r"(?P<whose>(?P<stem>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5}))(?:\.txt|_(?P<file>.+))"
    ),
    "Brightspace": re.compile(
        r"(?P<whose>(?P<id>\d+)-\d+ - (?P<name>.+?) - "
        r"(?P<day>(?:(?! - ).)*?\d{4}),? (?P<hour>\d\d?)(?P<minute>\d\d(?:\s?[APap][Mm])?))"
        r"(?: - (?P<file>.+))?"
    ),
    "Canvas": re.compile(
        r"(?P<whose>(?P<anonymous>(?:LATE_)?anon(?=_))?(?P<name>(?(anonymous)|[^\sA-Z]*?))"
        r"(?:_LATE|_late)?_(?P<id>(?(anonymous)[A-Za-z0-9]+|[1-9]\d*)))"
        r"_(?:(?P<attachment>[1-9]\d*)_|(?=(?:text|link)\.html$))(?P<file>.+)"
    ),
}
CANVAS_LATE = re.compile(r"^LATE_|_(LATE|late)(?=_\d+$)")
CANVAS_COPY = re.compile(r"-([1-7]|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=(\.\w+)*$)")
RECEIPT_NAME = re.compile(r"[^:\n]+: *(.*) \((.+)\)\s*$", re.M)
RECEIPT_FILES = re.compile(r"^\t[^:\n]+: *(.+?)\r?\n\t[^:\n]+: *(.+?)\r?$", re.M)
MAX_RECEIPT_BYTES = 2**20


def source_of(node: Node) -> Source | None:
    return next((source for source in PATTERNS if _match(source, node)), None)


def submissions_from(source: Source, nodes: list[Node]) -> list[Submission]:
    """`nodes` all have names of that source."""
    by_owner: dict[str, Named] = defaultdict(list)
    for node in nodes:
        match = _match(source, node)
        assert match
        by_owner[match["whose"]].append((match, node))
    groups = list(by_owner.values())
    if source == "Blackboard":
        return _blackboard(groups)
    read = {"Canvas": _canvas, "Moodle": _moodle, "Brightspace": _brightspace}[source]
    return [read(named) for named in groups]


def _canvas(named: Named) -> Submission:
    match, files, notes = named[0][0], dict[str, Node](), []
    for own, node in sorted(named, key=lambda pair: int(pair[0]["attachment"] or 0)):
        name, plain = own["file"], CANVAS_COPY.sub("", own["file"], count=1)
        if plain.lower().endswith(CODE_SUFFIXES):  # no module has a hyphen in its name
            if plain in files:
                notes.append(f"Of two files named {plain}, the later one counts.")
            files[plain] = node
        else:
            files[name if name not in files else f"{own['attachment']}-{name}"] = node
            if not name.lower().endswith(".zip"):  # the code may open data by either name
                files.setdefault(plain, node)
    person = Person(match["name"] or f"anon {match['id']}", match["id"])
    folder = folder_of(match["whose"], [replace(files[name], name=name) for name in sorted(files)])
    is_late = bool(CANVAS_LATE.search(match["whose"]))
    return Submission(match["whose"], folder, [person], is_marked_late=is_late, notes=notes)


def _moodle(named: Named) -> Submission:
    match = named[0][0]
    person = Person(match["name"], match["id"] or match["name"])
    return Submission(match["whose"], _folder(named), [person])


def _brightspace(named: Named) -> Submission:
    match = named[0][0]
    time = date_or_none(f"{match['day']} {match['hour']}:{match['minute']}")
    return Submission(match["whose"], _folder(named), [Person(match["name"], match["id"])], time)


def _blackboard(groups: list[Named]) -> list[Submission]:
    """An assignment's title and a username may both hold underscores, so receipts come first."""
    stems = [named[0][0]["stem"] for named in groups]
    shared_title = os.path.commonprefix(stems).rpartition("_")[0]
    submissions, titles = [], set()
    for stem, named in zip(stems, groups, strict=True):
        match = named[0][0]
        receipt = "".join(_receipt(node) for own, node in named if not own["file"])
        stated = RECEIPT_NAME.match(receipt)
        if stated and stem.endswith(f"_{stated[2]}"):
            person = Person(stated[1], stated[2])
            titles.add(stem.removesuffix(f"_{stated[2]}"))
        else:
            username = stem.removeprefix(f"{shared_title}_")
            person = Person(username, username)
        originals = {mangled: original for original, mangled in RECEIPT_FILES.findall(receipt)}
        files = [
            replace(node, name=re.split(r"[/\\]", originals.get(node.name) or own["file"])[-1])
            for own, node in named
            if own["file"]
        ]
        time = date_or_none("{}-{}-{} {}:{}:{}".format(*match["time"].split("-")))
        folder = folder_of(match["whose"], files)
        submissions.append(Submission(match["whose"], folder, [person], time))
    if len(titles) > 1 or not shared_title:
        raise UsageError("These files are from several Blackboard assignments. Keep them apart.")
    return submissions


def _receipt(node: Node) -> str:
    if node.size > MAX_RECEIPT_BYTES:
        return ""
    try:
        return node.read().decode("utf-8-sig", errors="replace")
    except Exception:  # zipfile raises many kinds; the files' own names then have to do
        return ""


def _folder(named: Named) -> Node:
    """A file takes its original name. A folder that has no such name gives up what it holds."""

    def children() -> list[Node]:
        nodes = []
        for match, node in named:
            if node.children and not match["file"]:
                nodes += node.children()
            else:
                nodes.append(replace(node, name=match["file"] or node.name))
        return nodes

    return Node(named[0][0]["whose"], children=children)


def _match(source: Source, node: Node) -> re.Match[str] | None:
    return PATTERNS[source].fullmatch(composed(node.name))
