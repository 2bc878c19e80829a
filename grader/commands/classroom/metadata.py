"""Reads who handed in what, and when, from Gradescope's submission_metadata.yml."""

import base64
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

import yaml

from grader.commands.classroom.students import Person
from grader.reports.policy import finite_number, parse_time
from grader.submission.upload import Node

KEY = re.compile(r"""( *)["']?:?(\w+)["']?:(?:\s|$)""")
BULKY_KEYS = ("results", "history")


class Details(NamedTuple):
    """What Gradescope knows of one submission."""

    authors: list[Person]
    time: datetime | None
    score: float | None


class _Loader(yaml.BaseLoader):
    """Gives dicts, lists and text, whatever Ruby's tags say. An id keeps its leading zeros."""


def _binary(_: _Loader, node: yaml.Node) -> str:
    return base64.b64decode(node.value).decode(errors="replace")


_Loader.add_implicit_resolver("!null", re.compile("(~|null)$"), list("~n"))
_Loader.add_constructor("!null", lambda *_: "")
_Loader.add_constructor("!binary", _binary)
_Loader.add_constructor("tag:yaml.org,2002:binary", _binary)


def read_metadata(file: Node, warnings: list[str]) -> dict[str, Details]:
    """By the submission's folder name. Damage costs only the entries that it touches."""
    found: dict[str, Details] = {}
    anchors: dict[Any, yaml.Node] = {}
    try:
        if not file.open:
            raise OSError("it is not an ordinary file")
        with io.TextIOWrapper(file.open(), encoding="utf-8-sig", errors="replace") as lines:
            for number, text in _entries(lines):
                where = f"{file.name}, in the entry from line {number},"
                if "\ufffd" in text:
                    warnings.append(f"{where} is not UTF-8, so a name may be wrong.")
                try:
                    entries = _parse(text, anchors)
                except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
                    why = getattr(error, "problem", None) or str(error).partition("\n")[0]
                    warnings.append(f"{where} is damaged ({why}).")
                    continue
                warnings += [f"{where} lists {name} again." for name in entries if name in found]
                found |= {name: _details(entry) for name, entry in entries.items()}
    except (OSError, ValueError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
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


def _parse(text: str, anchors: dict[Any, yaml.Node]) -> dict[str, dict[str, Any]]:
    """An alias may lead to an earlier entry, or to a part that was skipped and so is empty."""
    for alias in re.findall(r"\*(\w+)", text):
        anchors.setdefault(alias, yaml.ScalarNode("!null", ""))
    for anchor in re.findall(r" &(\w+)", text):
        anchors.pop(anchor, None)
    loader = _Loader(text)
    loader.anchors = anchors
    entries = loader.get_single_data() or {}
    if not (isinstance(entries, dict) and all(isinstance(e, dict) for e in entries.values())):
        raise ValueError("it is not a submission with its details")
    return entries


def _details(entry: dict[str, Any]) -> Details:
    listed, time = _get(entry, "submitters"), _get(entry, "created_at")
    people = [
        Person(*(_text(_get(person, key)) for key in ("name", "sid", "email")))
        for person in (listed if isinstance(listed, list) else [])
    ]
    written = _text(_get(time, "utc") or time)  # the former is Rails's TimeWithZone
    score = _text(_get(entry, "score"))
    return Details(
        [person for person in people if any(person)],
        parse_time(re.sub(r" (?=Z|[+-]\d)", "", written.replace("UTC", "Z"))),
        finite_number(score.rpartition(":")[2]),  # Ruby writes a BigDecimal as 18:0.95e2
    )


def _get(mapping: Any, key: str) -> Any:
    """A key is text, or one of Ruby's symbols."""
    return mapping.get(f":{key}", mapping.get(key)) if isinstance(mapping, dict) else None


def _text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else ""
