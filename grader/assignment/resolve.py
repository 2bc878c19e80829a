"""Works out what assignment.toml leaves unsaid: where each task is, and which files are graded."""

import ast
import re
from collections.abc import Collection

from msgspec.structs import asdict, replace

from grader.assignment.settings import Settings, Task, Written
from grader.assignment.source import Source
from grader.errors import UsageError, suggest


def resolve(
    written: Written, code: dict[str, Source], shared: set[str], suite: list[Source]
) -> Settings:
    """`code` is the reference's. Those in `shared` have a copy in the template or the suite."""
    own = [source for file, source in code.items() if file not in shared]
    tasks: dict[str, Task] = {}
    for key, task in written.tasks.items():
        for needed in task.needs:
            if needed not in tasks:
                raise UsageError(
                    f"'tasks.{key}.needs' names '{needed}', which is not an earlier task. "
                    + suggest(needed, list(tasks))
                )
        forbidden = list(dict.fromkeys(written.forbidden + task.forbidden))
        tasks[key] = replace(_located(key, task, code, own), forbidden=forbidden)
    if tasks and all(task.extra_credit for task in tasks.values()):
        raise UsageError("'tasks' needs at least one task that is not extra credit")

    if tasks:
        # The checks' own helper modules keep their names, whatever else the reference holds.
        helpers = {source.module for source in suite}
        own = [source for source in own if source.module not in helpers]
        graded = [code[task.file] for task in tasks.values()]
        graded += [s for s in own if s not in graded and (s.has_markers or is_imported(s, suite))]
    else:
        graded = _graded_without_tasks(own, [code[file] for file in shared], suite)
    files = list(dict.fromkeys(source.file for source in graded))
    modules = sorted({source.module.partition(".")[0] for source in graded + own})
    return Settings(**asdict(replace(written, tasks=tasks)), files=files, modules=modules)


def _located(key: str, task: Task, code: dict[str, Source], own: list[Source]) -> Task:
    """The task, with its file, name and class filled in."""
    if task.file and task.file not in code:
        raise UsageError(
            f"'tasks.{key}.file' must be a module or notebook of the reference, "
            f"not '{task.file}'. {suggest(task.file, list(code))}"
        )
    prefix, _, name = (task.name or key).rpartition(".")
    owner = task.method_of or prefix or None
    sources = [code[task.file]] if task.file else own or list(code.values())
    places = [
        (source.file, found_in)
        for source in sources
        if name in source.text
        for found_in, defined in source.definitions()
        if defined == name
    ]
    exact = [place for place in places if place[1] == owner]
    if owner and places and not exact:  # the class may inherit the method
        exact = [(s.file, owner) for s in sources if (None, owner) in s.definitions()]
    places = exact if exact or owner else places
    if len(places) == 1:
        return replace(task, file=places[0][0], name=name, method_of=places[0][1])
    if task.file:  # a task may be named after no one definition
        return replace(task, name=name, method_of=owner)
    if places:
        where = sorted(f"{found_in} in {file}" if found_in else file for file, found_in in places)
        raise UsageError(
            f"'tasks.{key}' is defined more than once: {', '.join(where)}. "
            f"Give the task a 'file', or name a method like [tasks.\"Class.{name}\"]."
        )
    known = sorted({defined for source in own for _, defined in source.definitions()})
    unknown = owner if owner and owner not in known else name
    raise UsageError(
        f"'tasks.{key}' names nothing that the reference defines. "
        f"{suggest(unknown, known)} For a task with a name of your own, give its 'file'."
    )


def _graded_without_tasks(
    own: list[Source], shared: list[Source], suite: list[Source]
) -> list[Source]:
    """The files with markers or doctests, those that the suite uses, and all that they import."""
    graded = [
        source
        for source in own
        if source.has_markers
        or source.has_doctests
        or is_imported(source, suite + shared)
        or _mentions(suite, source)
    ]
    if not graded and any(map(_uses_student_fixture, suite)):
        graded = own
    graded = with_imported(graded, own)
    return [source for source in own if source in graded and not source.only_imports]


def with_imported(sources: list[Source], among: Collection[Source]) -> list[Source]:
    """The sources, and those others that they import, directly or through each other."""
    found = list(sources)
    for source in found:  # the list grows as we go
        found += [other for other in among if other not in found and is_imported(other, [source])]
    return found


def is_imported(source: Source, importers: list[Source]) -> bool:
    last_name = source.module.rpartition(".")[2]
    return any(last_name in other.text and source.module in other.imports for other in importers)


def _mentions(suite: list[Source], source: Source) -> bool:
    """Whether the suite names the file, or the module in quotes, as importlib and mock need."""
    file, module = re.escape(source.path.name), re.escape(source.module)
    mention = re.compile(rf"""(?<![\w-]){file}\b|["']{module}(\.\w+)*["']""")
    return any(mention.search(other.text) for other in suite)


def _uses_student_fixture(source: Source) -> bool:
    return any(isinstance(node, ast.arg) and node.arg == "student" for node in source.nodes())
