"""Reads who handed in what, and when, from an export's submission_metadata.yml."""

import base64
import io
import math
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import yaml

from grader.commands.classroom.entries import Entry
from grader.reports.policy import parse_time

LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # only its parser is used: no tag is obeyed
KEY = re.compile(r"""( *)["']?:?(\w+)["']?:(?:\s|$)""")
BULKY_KEYS = ("results", "history")


@dataclass(frozen=True)
class Student:
    name: str
    id: str
    email: str = ""


@dataclass(frozen=True)
class Details:
    """What Gradescope knows of one submission."""

    students: tuple[Student, ...] = ()
    created_at: str = ""
    score: float | None = None

    @property
    def time(self) -> datetime | None:
        return parse_time(re.sub(r" (?=Z|[+-]\d)", "", self.created_at.replace("UTC", "Z")))


def read_metadata(file: Entry, warnings: list[str]) -> dict[str, Details]:
    """By the submission's folder name. Damage costs only the entries that it touches."""
    found: dict[str, Details] = {}
    anchors: dict[str, Any] = {}
    try:
        with io.TextIOWrapper(file.open(), encoding="utf-8-sig", errors="replace") as lines:
            for number, text in _entries(lines):
                where = f"{file.name}, in the entry from line {number},"
                if "\ufffd" in text:
                    warnings.append(f"{where} is not UTF-8, so a name may be wrong.")
                try:
                    entries = _parse(text, anchors)
                except (yaml.YAMLError, ValueError, RecursionError) as error:
                    why = getattr(error, "problem", None) or str(error).partition("\n")[0]
                    warnings.append(f"{where} is damaged ({why}).")
                    continue
                warnings += [f"{where} lists {name} again." for name in entries if name in found]
                found |= {name: _details(entry) for name, entry in entries.items()}
    except (OSError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        warnings.append(f"{file.name} could not be read to its end ({error}).")
    return found


def _entries(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Each submission's first line number and text, without the keys that are 99% of the file."""
    kept: list[str] = []
    start, skipped_indent = 1, None
    for number, line in enumerate(lines, 1):
        key = KEY.match(line)
        if skipped_indent is not None and not (key and len(key[1]) <= skipped_indent):
            continue
        skipped_indent = len(key[1]) if key and key[2] in BULKY_KEYS else None
        if key and not key[1]:
            yield start, "".join(kept)
            start, kept = number, []
        if skipped_indent is None and line.rstrip() not in ("...", "---"):
            kept.append(line)
    yield start, "".join(kept)


def _parse(text: str, anchors: dict[str, Any]) -> dict[str, dict[str, Any]]:
    events = yaml.parse(text, LOADER)
    nodes = [_node(e, events, anchors) for e in events if isinstance(e, yaml.NodeEvent)]
    entries = nodes[0] if nodes and nodes[0] else {}
    if not (isinstance(entries, dict) and all(isinstance(e, dict) for e in entries.values())):
        raise ValueError("it is not a submission with its details")
    return entries


def _node(event: Any, events: Iterator[Any], anchors: dict[str, Any]) -> Any:
    """Dicts, lists and text. A number stays text, so that an id keeps its leading zeros."""
    if isinstance(event, yaml.AliasEvent):
        return anchors.get(str(event.anchor))
    value: Any
    if isinstance(event, yaml.ScalarEvent):
        value = "" if not event.style and event.value in ("~", "null") else event.value
        if event.tag and event.tag.endswith("binary"):
            value = base64.b64decode(value).decode(errors="replace")
    else:
        value = []
        while not isinstance(inner := next(events), yaml.CollectionEndEvent):
            value.append(_node(inner, events, anchors))
        if isinstance(event, yaml.MappingStartEvent):
            keys = [_text(key).removeprefix(":") for key in value[::2]]  # Ruby's symbols
            value = dict(zip(keys, value[1::2], strict=True))
    if event.anchor:
        anchors[event.anchor] = value
    return value


def _details(entry: dict[str, Any]) -> Details:
    listed, time = entry.get("submitters"), entry.get("created_at")
    students = [
        Student(*(_text(person.get(key)) for key in ("name", "sid", "email")))
        for person in (listed if isinstance(listed, list) else [])
        if isinstance(person, dict)
    ]
    if isinstance(time, dict):  # Rails's TimeWithZone
        time = time.get("utc")
    known = tuple(student for student in students if student != Student("", ""))
    return Details(known, _text(time), _number(_text(entry.get("score"))))


def _text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else ""


def _number(text: str) -> float | None:
    try:
        number = float(text.rpartition(":")[2])  # Ruby writes a BigDecimal as 18:0.95e2
    except ValueError:
        return None
    return number if math.isfinite(number) else None
