"""Makes the file that students start from out of the solution, and refuses one that leaks."""

import ast
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from grader.assignment import markers
from grader.assignment.outline import Outline, is_script
from grader.assignment.settings import Task
from grader.assignment.source import Definition, Source, is_answer_cell, parse, statements_of
from grader.errors import UsageError

Cell = dict[str, Any]
HOW_TO_MARK = "Put what students write between '# BEGIN SOLUTION' and '# END SOLUTION'"
# otter-grader brackets whole cells with cells of their own.
BRACKET = re.compile(
    r"(?:```otter\s*)?# ?(?:(BEGIN|END) (QUESTION|SOLUTION|TESTS|PROMPT)|ASSIGNMENT CONFIG)"
)
WITHHELD = re.compile(r"\A\s*#+ ?(HIDDEN( TESTS?)?|IGNORE)\W*$", re.M)
HIDDEN_TEST = re.compile(r"\A\s*#+ ?hidden|^hidden: *true", re.M | re.I)
WRITTEN_ANSWER = re.compile(r"^\s*(\*\*|<strong>)SOLUTION\b.*", re.M | re.S)
# Other metadata can hold outputs, such as the state of widgets, or the author's name.
KEPT_METADATA = ("kernelspec", "language_info", "tags", "nbgrader", "deletable", "editable")


def make_stub(solution: Source) -> bytes:
    where = str(solution.path)
    if is_script(solution) and not solution.has_markers:
        raise UsageError(
            f"{where}, line 1: this script would ship unchanged. {HOW_TO_MARK}, or write a stub "
            "of it in student_template/."
        )
    if solution.is_notebook:
        cells = _marked_cells(solution) if solution.has_markers else _outlined_cells(solution)
        notebook = _with_safe_metadata(solution.notebook) | {"cells": list(cells)}
        return json.dumps(notebook, indent=1, ensure_ascii=False).encode() + b"\n"
    if solution.has_markers:
        return _code(solution.text, where).encode()
    return Outline(solution).of(solution.text).encode() + b"\n"


def refuse_unchanged(solution: Source, stub: Source, tasks: Iterable[Task]) -> None:
    """Stop the build if the stub holds all of the solution's code, or all of one task's."""
    if solution.statements and _dump(stub.statements) == _dump(solution.statements):
        raise UsageError(
            f"{solution.path}, line 1: this file would ship unchanged. {HOW_TO_MARK}, and keep no "
            "copy of it in student_template/."
        )
    shipped = {ast.dump(node) for node in stub.nodes() if isinstance(node, Definition)}
    for task in tasks:
        scope = _named(solution.statements, task.method_of) if task.method_of else None
        node = _named(scope.body if scope else solution.statements, task.name)
        if node and ast.dump(node) in shipped:
            raise UsageError(
                f"{solution.where(node)}: the task {task.name} would ship solved. {HOW_TO_MARK}."
            )


def _named(statements: list[ast.stmt], name: str) -> Definition | None:
    found = [node for node in statements if isinstance(node, Definition) and node.name == name]
    return found[-1] if found else None


def _dump(statements: list[ast.stmt]) -> list[str]:
    return [ast.dump(node) for node in statements]


def _code(text: str, where: str, prompt: list[str] | None = None) -> str:
    lines = list(markers.student_lines(text, where, prompt))
    code = "\n".join(line.text for line in lines)
    try:
        parse(code)
    except SyntaxError as error:
        line = lines[min(error.lineno or 1, len(lines)) - 1]
        if statements_of(text):  # a cell that never was Python is not our doing
            raise UsageError(
                f"{where}, line {line.number}: the stub would not compile ({error.msg}). "
                "Mark whole statements, and leave each block at least a prompt."
            ) from None
    return code


def _marked_cells(solution: Source) -> Iterator[Cell]:
    open_brackets: dict[str, str] = {}  # where each was opened
    for number, cell in enumerate(solution.notebook["cells"], start=1):
        where, text = f"{solution.path}, cell {number}", cell["source"]
        is_hidden_test = "TESTS" in open_brackets and HIDDEN_TEST.search(text)
        bracket = BRACKET.match(text.strip())
        if bracket and cell["cell_type"] != "code" and len(markers.REGION.findall(text)) < 2:
            edge, kind = bracket.groups()
            if edge == "BEGIN" and kind in open_brackets:
                break
            if edge == "BEGIN":
                open_brackets[kind] = where
            elif edge == "END" and not open_brackets.pop(kind, None):
                raise UsageError(f"{where}, line 1: END {kind} has no BEGIN {kind}.")
        elif not (WITHHELD.match(text) or is_hidden_test):
            is_answer = "SOLUTION" in open_brackets or is_answer_cell(cell)
            yield _cleared(cell, _student_text(cell, where, is_answer))
    if open_brackets:
        kind, where = open_brackets.popitem()
        raise UsageError(f"{where}, line 1: BEGIN {kind} has no END {kind}.")


def _student_text(cell: Cell, where: str, is_answer: bool) -> str:
    text = cell["source"]
    if cell["cell_type"] == "code":
        prompt = markers.NBGRADER_PROMPT if "nbgrader" in cell.get("metadata", {}) else None
        kept = _code(text, where, prompt)
    else:
        prompt = markers.TEXT_PROMPT
        kept = "\n".join(line.text for line in markers.student_lines(text, where, prompt))
        kept = WRITTEN_ANSWER.sub(prompt[0], kept)
    if is_answer and not markers.is_marked(text):
        return "\n".join(prompt or markers.OTTER_PROMPT)
    return kept


def _outlined_cells(solution: Source) -> Iterator[Cell]:
    """Unmarked prose may be an answer, so only the headings are kept."""
    outline = Outline(solution)
    for cell in solution.notebook["cells"]:
        if cell["cell_type"] == "code":
            text = outline.of(cell["source"])
        else:
            text = "\n".join(re.findall(r"\A#+ .*", cell["source"]))
        if text:
            yield _cleared(cell, text)


def _cleared(cell: Cell, text: str) -> Cell:
    cleared = _with_safe_metadata(cell) | {"source": text.splitlines(keepends=True)}
    if cell["cell_type"] == "code":
        cleared |= {"outputs": [], "execution_count": None}
    if "attachments" in cell:
        pictures = cell["attachments"].items()
        cleared["attachments"] = {name: data for name, data in pictures if name in text}
    return cleared


def _with_safe_metadata(part: dict[str, Any]) -> dict[str, Any]:
    metadata = part.get("metadata", {})
    return part | {"metadata": {key: metadata[key] for key in KEPT_METADATA if key in metadata}}
