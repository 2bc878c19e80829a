"""What the audit grades, and what each case must get."""

import ast
import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass

from grader.assignment.folders import Assignment
from grader.assignment.settings import Settings
from grader.commands.audit.gallery import Entry, Gallery, apply, reference_sources
from grader.commands.audit.mutants import Mutant, mutants

# Whatever the assignment, these must earn nothing and must not trip up a check.
NONSENSE = ["None", "0", "'text'", "[]", "[[1.0, 2.0], [3.0]]", "float('nan')", "object()"]


@dataclass(frozen=True)
class Case:
    kind: str  # "reference", "template", "right", "wrong", "nonsense" or "mutant"
    name: str
    sources: dict[str, str]
    tasks: list[str]  # those that the change can touch, the changed one first
    entry: Entry | None = None
    excuse: str | None = None  # why this mutant may survive
    seed: str | None = None  # instead of the assignment's


def cases(assignment: Assignment, gallery: Gallery, mutate: bool, seeds: int) -> Iterator[Case]:
    settings, sources = assignment.settings, reference_sources(assignment)
    stubs = {file: text.decode("utf-8-sig") for file, text in assignment.stubs().items()}
    fixed = [
        Case("reference", "the reference", sources, list(settings.tasks)),
        Case("template", "the template", stubs, list(settings.tasks)),
    ]
    for kind, entries in (("right", gallery.right), ("wrong", gallery.wrong)):
        for entry in entries:
            edited, name = apply(entry, sources, settings), f"{entry.task}: {entry.name}"
            fixed.append(Case(kind, name, edited, _touched(entry.task, settings), entry))
    yield from fixed

    for name, task in settings.tasks.items():
        for value in NONSENSE:
            source = _returning(sources[task.file], name, value)
            yield Case(
                "nonsense", f"{name} returns {value}", {**sources, task.file: source}, [name]
            )

    for file in settings.files if mutate else []:
        for mutant in mutants(sources[file]):
            diff = f"{file}, line {mutant.line}\n    - {mutant.before}\n    + {mutant.after}"
            tasks = _touched(_task_at(mutant.line, sources[file], file, settings), settings)
            edited = {**sources, file: mutant.source}
            yield Case("mutant", diff, edited, tasks, excuse=_excuse(mutant, gallery))

    for number in range(1, seeds + 1):
        for case in fixed:
            yield dataclasses.replace(case, seed=f"{settings.seed} {number}")


def _touched(changed: str, settings: Settings) -> list[str]:
    """Each file has a worker of its own, so only its tasks and their dependants can change."""
    found = [changed]
    for name, task in settings.tasks.items():
        if task.file == settings.tasks[changed].file or set(task.needs) & set(found):
            found.append(name)
    return list(dict.fromkeys(found))


def _definition(tree: ast.Module, name: str) -> ast.stmt | None:
    definitions = (n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef | ast.ClassDef))
    return next((node for node in definitions if node.name == name), None)


def _task_at(line: int, source: str, file: str, settings: Settings) -> str:
    """The innermost task that is defined around this line, or else the file's first."""
    names = [name for name, task in settings.tasks.items() if task.file == file]
    tree = ast.parse(source)
    around = {
        node.lineno: name
        for name in names
        if (node := _definition(tree, name)) and node.lineno <= line <= (node.end_lineno or 0)
    }
    return around[max(around)] if around else names[0]


def _returning(source: str, name: str, value: str) -> str:
    """The source, with the task's function, or each method of its class, returning `value`."""
    tree = ast.parse(source)
    for node in ast.walk(_definition(tree, name) or tree):
        if isinstance(node, ast.FunctionDef) and node.name != "__init__":
            node.body = ast.parse(f"return {value}").body
    return ast.unparse(tree)


def _excuse(mutant: Mutant, gallery: Gallery) -> str | None:
    for entry in gallery.equivalent:
        fits = not entry.becomes or any(text in mutant.after for text in entry.becomes)
        if entry.line in mutant.before and fits:
            return entry.why
    return None
