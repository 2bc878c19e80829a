"""Makes checks of the doctests in the reference's docstrings and in the suite's text files.

The examples are always the instructor's. They run here, like any check, on the student's names.
"""

import ast
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np
import pytest
from msgspec import Struct

from grader.assignment.folders import Assignment, paths_in
from grader.assignment.settings import Settings
from grader.assignment.source import Definition, Import, Source, bound_name, names_in

TEXT_FILES = (".txt", ".rst", ".md", ".doctest")
MAX_TEXT_BYTES = 2**20  # a larger file is data
PROMPT = re.compile(r"^\s*>>> ", re.MULTILINE)


class Doctest(Struct, kw_only=True):
    name: str  # such as "knn.Model.predict", or a text file's path
    place: str  # for the instructor
    examples: str  # without the prose around them, which may explain the solution
    module: str | None = None
    task: str | None = None  # whose docstring this is
    names: list[str] = []  # what the examples take from the module
    setup: list[str] = []  # the reference's statements that they depend on


def find_doctests(assignment: Assignment) -> list[Doctest]:
    found: list[Doctest] = []
    graded = [code for file, code in assignment.code.items() if file in assignment.settings.files]
    if any(source.has_doctests for source in graded):
        stubs = {f: Source(assignment.reference, f, stub) for f, stub in assignment.stubs().items()}
        written = _written(graded, stubs)
        for source in graded:
            found += _in_docstrings(source, stubs.get(source.file), written, assignment.settings)
    for name, path in paths_in(assignment.checks).items():
        if path.suffix in TEXT_FILES and path.stat().st_size <= MAX_TEXT_BYTES:
            text = re.sub(r"(?m)^\s*```.*", "", path.read_text("utf-8-sig", "replace"))
            found.append(Doctest(name=name, place=name, examples=_examples(text)))
    return [test for test in found if test.examples]


class DoctestFile(pytest.File):
    """Has pytest see the doctests as the functions of some file."""

    tests: list[Doctest]

    def collect(self) -> Iterator[pytest.Function]:
        for test in self.tests:
            yield pytest.Function.from_parent(self, name=test.name, callobj=_as_check(test))


def _as_check(test: Doctest) -> Callable[[], None]:
    def check() -> None:
        with np.printoptions():  # examples often change them
            run(test)

    check.__name__, check.__doc__ = test.name, f"The examples in {test.name}"
    vars(check).update(is_doctest=True, place=test.place, __tags__=[test.task] if test.task else [])
    return check


def run(test: Doctest) -> None:
    """Raises what the first failing example raised, or an AssertionError that shows it."""
    import doctest  # slow to load, and most suites have none

    names: dict[str, Any] = {"__name__": "__main__"}
    for statement in test.setup:
        exec(statement, names)
    if test.module:
        module = import_module(test.module)
        for name in test.names:
            with suppress(AttributeError):  # the examples may define it themselves
                names[name] = getattr(module, name)
    examples = doctest.DocTestParser().get_doctest(test.examples, names, test.name, None, 0)
    try:
        doctest.DebugRunner(verbose=False, optionflags=doctest.ELLIPSIS).run(examples)
    except doctest.UnexpectedException as failure:
        raise failure.exc_info[1] from None
    except doctest.DocTestFailure as failure:
        wanted, got = (text.rstrip() or "nothing" for text in (failure.example.want, failure.got))
        message = f">>> {failure.example.source}Expected:\n{wanted}\nGot:\n{got}"
        raise AssertionError(message) from None


def _in_docstrings(
    source: Source, stub: Source | None, written: set[str], settings: Settings
) -> Iterator[Doctest]:
    """Students need not have the solution's own helpers, and earn nothing for what is given."""
    asked_for = {name for name, _ in _definitions((stub or source).statements)}
    defined = {name for owner, name in source.definitions() if owner is None}
    module: Any = ast.Module(source.statements, [])
    for name, node in [("", module), *_definitions(source.statements)]:
        examples = _examples(ast.get_docstring(node) or "")
        words = set(re.findall(r"\w+", examples))
        can_fail = not stub or words & written or name.rpartition(".")[2] in written
        if examples and can_fail and (name in asked_for or not name):
            setup, borrowed = _imports(source, words)
            where = source.where(node if name else source.statements[0])
            yield Doctest(
                name=f"{source.module}.{name}".removesuffix("."),
                place=source.file + where.removeprefix(str(source.path)),
                examples=examples,
                module=source.module,
                task=_task_of(source.file, name, settings),
                names=sorted(words & defined | borrowed),
                setup=setup,
            )


def _written(sources: list[Source], stubs: dict[str, Source]) -> set[str]:
    """The names of what students write, and of all that uses it."""
    words: list[tuple[set[str], set[str]]] = []  # what a statement binds, and what it mentions
    written: set[str] = set()
    for source in sources:
        stub = stubs.get(source.file)
        given = {ast.dump(node) for node in stub.nodes()} if stub else set()
        for bound, node in _bindings(source):
            words.append((bound, set(re.findall(r"\w+", ast.unparse(node)))))
            if ast.dump(node) not in given:
                written |= bound
    while more := {name for bound, used in words if used & written for name in bound} - written:
        written |= more
    return written


def _bindings(source: Source) -> Iterator[tuple[set[str], ast.stmt]]:
    """Each statement and method, after the names by which it is used."""
    for node in source.statements:
        if not isinstance(node, ast.ClassDef):  # a class is as given as its methods are
            yield {node.name} if isinstance(node, Definition) else names_in(node, ast.Store), node
    for name, node in _definitions(source.statements):
        owner, _, method = name.rpartition(".")
        if owner:
            yield {owner if method.startswith("__") else method}, node


def _task_of(file: str, definition: str, settings: Settings) -> str | None:
    """The task of that name, or else that of its class."""
    tasks = {
        ".".join(filter(None, [task.method_of, task.name])): key
        for key, task in settings.tasks.items()
        if task.file == file
    }
    return tasks.get(definition) or tasks.get(definition.partition(".")[0])


def _definitions(body: list[ast.stmt], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for node in body:
        if isinstance(node, Definition):
            yield prefix + node.name, node
        if isinstance(node, ast.ClassDef):
            yield from _definitions(node.body, f"{prefix}{node.name}.")


def _imports(source: Source, words: set[str]) -> tuple[list[str], set[str]]:
    """The statements that give examples their libraries, and the names of relative imports.

    The student's `np` will not do: it may be gone, or have an `allclose` that always agrees.
    """
    setup, borrowed = [], set()
    for node in source.statements:
        if isinstance(node, Import):
            bound = set(map(bound_name, node.names))
            if isinstance(node, ast.ImportFrom) and node.level:
                borrowed |= words if "*" in bound else words & bound
            elif bound & (words | {"*"}):
                setup.append(ast.unparse(node))
        elif isinstance(node, ast.Expr) and re.match(r"(np|numpy)\.set_printo", ast.unparse(node)):
            setup.append(f"import numpy, numpy as np; {ast.unparse(node)}")
    return setup, borrowed


def _examples(text: str) -> str:
    if not PROMPT.search(text):
        return ""
    import doctest

    try:
        examples = doctest.DocTestParser().get_examples(text)
    except ValueError:  # prompts that Python's own doctest could not run either
        return ""
    return "\n".join(
        ">>> " + example.source.rstrip("\n").replace("\n", "\n... ") + "\n" + example.want
        for example in examples
    )
