"""An assignment's gallery.toml: right and wrong answers, written as edits of the reference."""

import ast
import textwrap

from grader.assignment.folders import Assignment
from grader.assignment.settings import Settings, Table
from grader.assignment.toml_file import read_toml
from grader.errors import UsageError, suggest


class Entry(Table, frozen=True):
    task: str  # whose file is edited; a wrong answer must lose marks here, and only here
    name: str
    code: str = ""  # definitions that replace those of the same name, and anything new
    edit: list[list[str]] = []  # pairs of old and new text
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
    files = assignment.settings.files
    return {file: (assignment.reference / file).read_text(encoding="utf-8-sig") for file in files}


def apply(entry: Entry, sources: dict[str, str], settings: Settings) -> dict[str, str]:
    """The sources, by file, with the entry's changes made."""
    if entry.task not in settings.tasks:
        raise UsageError(f"gallery.toml, '{entry.name}': {suggest(entry.task, [*settings.tasks])}")
    file = settings.tasks[entry.task].file
    source = _redefined(sources[file], textwrap.dedent(entry.code))
    for edit in entry.edit:
        if len(edit) != 2 or source.count(edit[0]) != 1:
            raise UsageError(f"gallery.toml, '{entry.name}': {edit[:1]} must occur once in {file}.")
        source = source.replace(edit[0], edit[1])
    return {**sources, file: source}


def _redefined(source: str, code: str) -> str:
    """Put each function or method of `code` in place of its namesake, and the rest at the end."""
    code_lines = code.split("\n")
    for new in ast.parse(code).body:
        text = "\n".join(code_lines[_first_line(new) : new.end_lineno])
        lines, name = source.rstrip().split("\n"), getattr(new, "name", None)
        for old in ast.walk(ast.parse(source)):
            if isinstance(old, ast.FunctionDef | ast.ClassDef) and old.name == name:
                lines[_first_line(old) : old.end_lineno] = [
                    textwrap.indent(text, " " * old.col_offset)
                ]
                break
        else:
            lines += ["", text]
        source = "\n".join(lines) + "\n"
    return source


def _first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])]) - 1
