"""Tells whose a file is that lies in no student's folder: `ada_pca.py` is Ada's pca.py."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from grader.commands.classroom.students import composed
from grader.submission.upload import CODE_SUFFIXES, Node


class GradedName(NamedTuple):
    owner: str  # empty if the name is just the graded file's
    module: str
    file: str


def is_code(node: Node) -> bool:
    return not node.children and node.name.lower().endswith(CODE_SUFFIXES)


def graded_name(node: Node, modules: Collection[str]) -> GradedName | None:
    """The graded file that this is named after, with a student's name before or behind."""
    if not is_code(node):
        return None
    path = PurePosixPath(composed(node.name))
    for module in sorted(modules, key=len, reverse=True):
        before = re.fullmatch(rf"(?:(.+?)[\W_]+)?{re.escape(module)}", path.stem, re.I)
        behind = re.fullmatch(rf"{re.escape(module)}[\W_]+(.+)", path.stem, re.I)
        if match := before or behind:
            return GradedName(match[1] or "", module, module + path.suffix)
    return None


def by_owner(nodes: list[Node], modules: Collection[str]) -> dict[str | None, list[Node]]:
    """Under "" are graded files that name nobody, and under None, files that are nobody's work."""
    found: dict[str | None, list[Node]] = defaultdict(list)
    others = []
    for node in nodes:
        if graded := graded_name(node, modules):
            found[graded.owner].append(replace(node, name=graded.file))
        else:
            others.append(node)
    owners = sorted(filter(None, found), key=len, reverse=True)
    for node in others:
        name = composed(node.name)
        starts = [name[:at] for at, letter in enumerate(name) if letter in "_- "]
        if owner := next((owner for owner in owners if owner in starts), None):
            found[owner].append(replace(node, name=name[len(owner) :].lstrip("_- ")))
        elif is_code(node):  # `ada.py` is her pca.py, if nothing else is graded
            path = PurePosixPath(name)
            stem = next(iter(modules)) if len(modules) == 1 else path.stem
            found[path.stem].append(replace(node, name=stem + path.suffix))
        else:
            found[None].append(node)
    return found
