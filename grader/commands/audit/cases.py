"""What the audit grades."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from grader.assignment.folders import Assignment
from grader.assignment.source import MAGIC, statements_of
from grader.commands.audit.answers import (
    Cell,
    Cells,
    as_files,
    definitions,
    reference_cells,
    returning,
)
from grader.commands.audit.gallery import Entry, Gallery, changed
from grader.commands.audit.mutants import Mutant, mutants
from grader.marking.check import Check
from grader.submission.notebook import code_text

Kind = Literal["reference", "template", "partial", "right", "wrong", "nonsense", "broken", "mutant"]
# Whatever the assignment, these must earn nothing and must not trip up a check.
NONSENSE = ["None", "0", "'text'", "[]", "[[1.0, 2.0], [3.0]]", "float('nan')", "object()"]


@dataclass(frozen=True)
class Case:
    kind: Kind
    name: str
    files: dict[str, bytes]  # in place of the reference's
    task: str = ""  # the one that is changed
    tasks: tuple[str, ...] = ()  # those that the change can touch; by default all
    is_whole_upload: bool = False  # none of the reference's other files is handed in
    answer: Entry | None = None
    excuse: str | None = None  # why this mutant may survive
    seed: str | None = None  # instead of the assignment's
    only: tuple[str, ...] = ()  # the ids of the checks to run, if not all that it can touch

    def touches(self, check: Check) -> bool:
        if self.only:
            return check.id in self.only
        return not (self.tasks and check.task) or check.task in self.tasks


def cases(assignment: Assignment, gallery: Gallery, mutate: bool, seeds: int) -> Iterator[Case]:
    fixed = [
        Case("reference", "the reference", {}),
        Case("template", "the template", assignment.stubs(), is_whole_upload=True),
        *gallery_cases(assignment, gallery),
    ]
    yield from fixed
    # They ask nothing, but give the checks of what is handed in their chance to fail.
    code = as_files(assignment, reference_cells(assignment))
    yield Case("partial", "only the code", code, is_whole_upload=True)
    yield Case("partial", "no files", {}, is_whole_upload=True)
    yield from _nonsense(assignment)
    yield from _mutants(assignment, gallery) if mutate else []
    for number in range(1, seeds + 1):
        for case in fixed:
            yield dataclasses.replace(case, seed=f"{assignment.settings.seed} {number}")


def gallery_cases(assignment: Assignment, gallery: Gallery) -> Iterator[Case]:
    groups: dict[Kind, list[Entry]] = {"right": gallery.right, "wrong": gallery.wrong}
    for kind, answers in groups.items():
        for answer in answers:
            name = f"{answer.task}: {answer.name}" if answer.task else answer.name
            task = answer.task if assignment.settings.tasks else ""
            cells = changed(answer, reference_cells(assignment), assignment.settings)
            case = _case(assignment, kind, name, cells, task)
            yield dataclasses.replace(case, answer=answer)


def _case(assignment: Assignment, kind: Kind, name: str, cells: Cells, task: str) -> Case:
    files = as_files(assignment, cells)
    return Case(kind, name, files, task, _touched(assignment, task, list(files)))


def _touched(assignment: Assignment, task_changed: str, files: list[str]) -> tuple[str, ...]:
    """The tasks in these files or in one that imports them, and those that need such a task."""
    code = assignment.code
    for file in files:
        files += [f for f in code if f not in files and code[file].module in code[f].imports]
    found = [task_changed] if task_changed else []
    for name, task in assignment.settings.tasks.items():
        if task.file in files or set(task.needs) & set(found):
            found.append(name)
    return tuple(dict.fromkeys(found))


def _nonsense(assignment: Assignment) -> Iterator[Case]:
    tasks, cells = assignment.settings.tasks, reference_cells(assignment)
    for name in tasks or [""]:
        for value in NONSENSE:
            edited = returning(cells, value, tasks.get(name), tasks.values(), constructors=True)
            if edited.items() <= cells.items():
                break
            title, files = f"{name or 'everything'} returns {value}", as_files(assignment, edited)
            yield Case("nonsense", title, files, name, (name,) if name else ())
            if value == "None" and len(tasks) > 1:
                # Other tasks may be methods of the same class, and need its constructor.
                edited = returning(cells, value, tasks[name], tasks.values(), constructors=False)
                yield Case("broken", title, as_files(assignment, edited), name)


def _mutants(assignment: Assignment, gallery: Gallery) -> Iterator[Case]:
    """Of the lines that students write."""
    cells, stubs = reference_cells(assignment), assignment.stubs()
    given = {(file, line.strip()) for file in stubs for line in code_text(stubs[file]).splitlines()}
    for cell, text in cells.items():
        plain = MAGIC.sub(r"\1pass", text) if cell.file.endswith(".ipynb") else text
        own = {other: cells[other] for other in cells if other.file == cell.file}
        for mutant in mutants(plain) if statements_of(text) else []:
            if (cell.file, mutant.before) not in given:
                name = f"{cell}, line {mutant.line}\n    - {mutant.before}\n    + {mutant.after}"
                task = _task_at(assignment, cell, mutant.line)
                case = _case(assignment, "mutant", name, {**own, cell: mutant.source}, task)
                yield dataclasses.replace(case, excuse=_excuse(mutant, gallery))


def _task_at(assignment: Assignment, cell: Cell, line: int) -> str:
    """The innermost task that is defined around this line, if any."""
    text = assignment.code[cell.file].cells[cell.number]
    around = {
        node.lineno: name
        for name, task in assignment.settings.tasks.items()
        if task.file == cell.file
        for node in definitions(text, task.name, task.method_of)
        if node.lineno <= line <= (node.end_lineno or 0)
    }
    return around[max(around)] if around else ""


def _excuse(mutant: Mutant, gallery: Gallery) -> str | None:
    def holds(line: str, text: str) -> bool:
        return text.replace(" ", "") in line.replace(" ", "")

    for entry in gallery.equivalent:
        fits = not entry.becomes or any(holds(mutant.after, text) for text in entry.becomes)
        if holds(mutant.before, entry.line) and fits:
            return entry.why
    return None
