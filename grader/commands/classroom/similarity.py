"""Finds submissions that share code which the rest of the class does not have.

copydetect drops names, comments and spacing, and fingerprints every run of what is left.
"""

import functools
import importlib
import importlib.util
import itertools
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

RUN = 20  # characters in a fingerprinted run, where a name counts as one
# A pair is a lead if it shares this many unusual runs, and they are most of either's,
FEW_RUNS, MOST = 30, 0.8
# or if it shares this many, whatever else the two have written.
MANY_RUNS = 250
MAX_LINE = 250
DOCSTRING = re.compile(r"""^[ \t]*[rRuU]?("{3}|'{3}).*?(?:\1|\Z)""", re.M | re.S)

Fingerprints = NDArray[np.int64]
Member = TypeVar("Member")


@dataclass(eq=False)
class Lead(Generic[Member]):
    members: list[Member]
    shared: set[int]  # the fingerprints of the unusual runs that they have in common


def is_installed() -> bool:
    return importlib.util.find_spec("copydetect") is not None


def fingerprints(sources: Iterable[str]) -> Fingerprints:
    runs = map(_runs_of_source, sources)
    return np.asarray(np.unique(np.concatenate([np.empty(0, np.int64), *runs])))


def most_holders(class_size: int) -> int:
    """Code that is in more submissions than this is simply how the task is done."""
    return min(max(3, class_size // 8), 10)


def find_leads(
    submissions: Mapping[Member, Fingerprints], template: Fingerprints
) -> list[Lead[Member]]:
    """Pairs, the closest first. Only unusual runs are followed up, so no time goes on all pairs."""
    names, prints = list(submissions), list(submissions.values())
    if len(names) < 2:
        return []
    runs = np.concatenate(prints)
    order = np.argsort(runs, kind="stable")
    holders = np.repeat(np.arange(len(names)), list(map(len, prints)))[order]
    runs, starts, counts = np.unique(runs[order], return_index=True, return_counts=True)
    is_unusual = (counts <= most_holders(len(names))) & ~np.isin(runs, template)
    unusual_of = np.bincount(holders[np.repeat(is_unusual, counts)], minlength=len(names))
    by_group = defaultdict(list)
    for at in np.flatnonzero(is_unusual & (counts > 1)):
        its_holders = holders[starts[at] : starts[at] + counts[at]]
        by_group[tuple(its_holders.tolist())].append(int(runs[at]))
    by_pair = defaultdict(list)
    for group, its_runs in by_group.items():
        for pair in itertools.combinations(group, 2):
            by_pair[pair].append(its_runs)
    ranked = []
    for (one, other), parts in by_pair.items():
        count = sum(map(len, parts))
        share = count / max(unusual_of[one], unusual_of[other])
        if count >= MANY_RUNS or (count >= FEW_RUNS and share >= MOST):
            ranked.append((-share, -count, one, other))
    return [
        Lead([names[one], names[other]], set(itertools.chain(*by_pair[one, other])))
        for _, _, one, other in sorted(ranked)
    ]


def joined(pairs: list[Lead[Member]]) -> list[Lead[Member]]:
    """Pairs with a member in common become one group, in the place of its closest pair."""
    groups: list[Lead[Member]] = []
    for pair in pairs:
        touched = [group for group in groups if not set(pair.members).isdisjoint(group.members)]
        if not touched:
            groups.append(Lead(pair.members.copy(), pair.shared.copy()))
            continue
        first, *others = touched
        for lead in [pair, *others]:
            first.members += [member for member in lead.members if member not in first.members]
            first.shared |= lead.shared
        groups = [group for group in groups if group not in others]
    return groups


def marked_lines(source: str, shared: set[int]) -> set[int]:
    """The numbers of the lines that have part of a shared run."""
    tidy, numbers = _tidy(source)
    reduced, removed = _reduced(tidy)
    starts = np.flatnonzero(np.isin(_runs(reduced), list(shared)))
    if not starts.size:
        return set()
    covered = np.unique(starts[:, np.newaxis] + np.arange(RUN))
    # Each row of `removed` is a place in the reduced text, and how much was dropped up to there.
    rows = np.searchsorted(removed[:, 0], covered).clip(max=len(removed) - 1)
    places = covered + np.maximum.accumulate(removed[:, 1])[rows]
    line_ends = [match.start() for match in re.finditer("\n", tidy)]
    return {numbers[at] for at in np.unique(np.searchsorted(line_ends, places))} - {0}


@functools.lru_cache(maxsize=500)  # untouched files and cells recur all through a class
def _runs_of_source(source: str) -> Fingerprints:
    return _runs(_reduced(_tidy(source)[0])[0])


def _tidy(source: str) -> tuple[str, list[int]]:
    """Without the long lines and blanks that would stall the lexer, and each line's old number."""
    lines, numbers = ["#"], [0]  # it would drop empty lines at the top, which shifts every position
    for number, line in enumerate(source.split("\n"), start=1):
        line = re.sub(r"(?<=\S)\s{5,}", "  ", line)
        for at in range(0, len(line) or 1, MAX_LINE):
            lines.append(line[at : at + MAX_LINE].rstrip())
            numbers.append(number)
    return "\n".join(lines), numbers


def _reduced(tidy: str) -> tuple[str, NDArray[np.int64]]:
    # To copydetect a docstring is code. Make it a comment of the same length.
    code = DOCSTRING.sub(lambda match: re.sub(".", "#", match[0]), tidy)
    reduced, removed = _copydetect().filter_code(code, "", language="python")
    return reduced, removed


def _runs(reduced: str) -> Fingerprints:
    return np.asarray(_copydetect().hashed_kgrams(reduced, RUN), dtype=np.int64)


@functools.cache
def _copydetect() -> Any:
    """Its utilities, without its __init__, which spends half a second on importing matplotlib."""
    spec = importlib.util.find_spec("copydetect")
    assert spec
    placeholder = importlib.util.module_from_spec(spec)
    sys.modules.setdefault("copydetect", placeholder)
    try:
        return importlib.import_module("copydetect.utils")
    finally:
        if sys.modules["copydetect"] is placeholder:
            del sys.modules["copydetect"]
