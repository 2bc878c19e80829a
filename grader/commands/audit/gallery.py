"""An assignment's gallery.toml: right and wrong answers, written as edits of the reference."""

import textwrap

from grader.assignment.folders import Assignment
from grader.assignment.settings import Settings, Table, Task
from grader.assignment.toml_file import read_toml
from grader.commands.audit.answers import Cell, Cells, redefined
from grader.errors import UsageError, suggest


class Entry(Table, frozen=True):
    name: str
    task: str = ""  # a wrong answer must lose marks here, and only here
    file: str = ""  # the one that is edited; by default the task's, or else any
    code: str = ""  # definitions that replace those of the same name, and anything new
    edit: list[tuple[str, str]] = []  # old and new text
    mistake: str | None = None  # the label that the feedback should give
    points: float | None = None  # exactly what the task should earn


class Equivalent(Table, frozen=True):
    line: str  # a mutant is excused if the line that it changes holds this text
    why: str
    becomes: list[str] = []  # and, if given, the new line one of these


class Gallery(Table, frozen=True):
    right: list[Entry] = []
    wrong: list[Entry] = []
    equivalent: list[Equivalent] = []


def read_gallery(assignment: Assignment) -> Gallery:
    path = assignment.checks / "gallery.toml"
    return read_toml(path, Gallery) if path.exists() else Gallery()


def reference_sources(assignment: Assignment) -> dict[str, str]:
    return {file: assignment.code[file].text for file in assignment.settings.files}


def apply(answer: Entry, sources: dict[str, str], settings: Settings) -> dict[str, str]:
    """The text of each module, with the answer's changes made."""
    cells = changed(answer, {Cell(file, 1): text for file, text in sources.items()}, settings)
    return sources | {cell.file: text for cell, text in cells.items()}


def changed(answer: Entry, cells: Cells, settings: Settings) -> Cells:
    """The cells of the file that the answer changes, with its changes made."""
    where = f"gallery.toml, '{answer.name}'"
    if answer.task and settings.tasks and answer.task not in settings.tasks:
        raise UsageError(f"{where}: no such task. {suggest(answer.task, [*settings.tasks])}")
    task = settings.tasks.get(answer.task, Task())
    file = answer.file or task.file
    if file and file not in settings.files:
        raise UsageError(f"{where}: no such graded file. {suggest(file, settings.files)}")
    cells = {c: text for c, text in cells.items() if file in ("", c.file)}
    try:
        cells = redefined(cells, textwrap.dedent(answer.code), task.method_of)
    except SyntaxError as error:
        raise UsageError(f"{where}: line {error.lineno} of its code: {error.msg}.") from None
    for old, new in answer.edit:
        if sum(text.count(old) for text in cells.values()) != 1:
            raise UsageError(f"{where}: {old!r} must occur once in {file or 'the reference'}.")
        cells = {cell: text.replace(old, new) for cell, text in cells.items()}
    return cells
