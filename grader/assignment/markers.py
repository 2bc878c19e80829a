"""Takes the solution out of a text, by the markers of otter-grader and nbgrader."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from grader.errors import UsageError

REGION = re.compile(r"(BEGIN|END) (SOLUTION|HIDDEN TESTS|MARK SCHEME)")
PROMPT = re.compile(r"# ?(BEGIN|END) PROMPT\s*$")
REMOVED_LINE = re.compile(r"# ?(SOLUTION NO PROMPT|SEED|IGNORE)\s*$")
SOLUTION_LINE = re.compile(r"^\s*[^\s#].*# ?SOLUTION\b")
TARGET = r"[\w.]+(?:\[.*?\])*"
ASSIGNMENT = re.compile(rf"\s*({TARGET}(?:\s*,\s*{TARGET})*)\s*=(?!=)")
# Both tools would ship the solution under a marker that is spelled in one of these ways.
MISSPELLED = re.compile(
    r"#\s*((begin|end)[\s_-]*(solution|hidden[\s_-]*tests?)\b|solution\W*$)", re.I
)

OTTER_PROMPT = ["..."]
NBGRADER_PROMPT = ["# YOUR CODE HERE", "raise NotImplementedError()"]
TEXT_PROMPT = ["YOUR ANSWER HERE"]


class Line(NamedTuple):
    number: int  # in the solution
    text: str


def is_marked(text: str) -> bool:
    """Whether any part of the text is marked as a solution."""
    return "SOLUTION" in text and any(
        "BEGIN SOLUTION" in line or "END SOLUTION" in line or SOLUTION_LINE.match(line)
        for line in text.split("\n")
    )


def student_lines(text: str, where: str, prompt: list[str] | None = None) -> Iterator[Line]:
    """The lines that students get. Without a `prompt`, each region gets that of its marker."""
    region: tuple[int, str] | None = None  # the line and kind of the marker that is open
    for number, line in enumerate(text.split("\n"), start=1):
        indent = line[: len(line) - len(line.lstrip())]
        is_hidden = region is not None and region[1] != "PROMPT"
        if marker := REGION.search(line):
            edge, kind = marker.groups()
        elif (marker := PROMPT.search(line)) and not is_hidden:
            edge, kind = marker[1], "PROMPT"
        elif is_hidden:
            continue
        else:
            kept = line if prompt is TEXT_PROMPT else _code(line, indent, f"{where}, line {number}")
            if kept is not None:
                yield Line(number, kept)
            continue

        if edge == "END":
            if region is None or region[1] != kind:
                raise UsageError(f"{where}, line {number}: END {kind} has no BEGIN {kind}.")
            region = None
            continue
        if region:
            break  # the open region has no end
        region = (number, kind)
        if kind == "SOLUTION" and "NO PROMPT" not in line:
            is_otter = line.lstrip().startswith("# BEGIN")
            for text in prompt or (OTTER_PROMPT if is_otter else NBGRADER_PROMPT):
                yield Line(number, indent + text)
    if region:
        number, kind = region
        raise UsageError(f"{where}, line {number}: BEGIN {kind} has no END {kind}.")


def _code(line: str, indent: str, where: str) -> str | None:
    """What becomes of one line of code outside any region."""
    if REMOVED_LINE.search(line):
        return None
    if SOLUTION_LINE.match(line):
        assignment = ASSIGNMENT.match(line)
        return f"{indent}{assignment[1]} = ..." if assignment else f"{indent}..."
    if MISSPELLED.search(line):
        raise UsageError(
            f"{where} looks like a marker, but hides nothing: {line.strip()}\n"
            "Write '# BEGIN SOLUTION' and '# END SOLUTION', or end a line with '# SOLUTION'."
        )
    return line
