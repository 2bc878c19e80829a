"""Drafts an assignment around a solution: its settings, a handout, and a place for each check."""

import ast
import keyword
import re
import sys
import textwrap
from pathlib import Path

from grader.assignment.source import Definition, Source, is_code
from grader.assignment.stubs import make_stub, refuse_unchanged
from grader.commands.archive import Files
from grader.commands.new.data import data_of
from grader.errors import UsageError

SETTINGS = """\
title = "NEW_NAME"
seed = "NEW_SEED"  # decides the graded inputs: keep it from students
doctest_points = 1  # for each docstring that has examples
"""
HANDOUT = """\
# NEW_NAME

Complete `{file}`.

    pip install -r requirements.txt
    pytest            # check your work
    python pack.py    # make the zip that you upload
"""
CHECKS = '''\
"""The checks of {file}. To turn one on, uncomment it and put inputs in place of each "...".

An input is a value, or one that is drawn, such as draw.integer(1, 5) or draw.array((6, 3), -2, 2).
"""

from gradescope_utils.autograder_utils.decorators import weight

from grader.checks import assert_close, given
'''


def draft(path: Path) -> tuple[Files, list[str]]:
    """The assignment's files, and what the instructor should know about them."""
    solution, file = _read(path), _importable_name(path)
    stub = Source(path.parent, path.name, make_stub(solution))
    refuse_unchanged(solution, stub, tasks=[])
    places = _places(solution, stub)
    checks = CHECKS.format(file=file)
    for name, check in places.items():
        checks += f"\n# TODO: a check of {name}\n" + textwrap.indent(check, "# ")
    files = {
        f"reference/{file}": solution.content,
        "student_template/HANDOUT.md": HANDOUT.format(file=file).encode(),
        "tests/assignment.toml": SETTINGS.encode(),
        "tests/test_checks.py": checks.encode(),
    }
    notes = _notes(solution, list(places))
    if data := data_of(solution):
        notes.append(
            f"The solution names {', '.join(data)}, now copied to the template's folder. "
            "Students get all that is there."
        )
    copies = {f"student_template/{file}": path.read_bytes() for file, path in data.items()}
    return copies | files, notes


def _read(path: Path) -> Source:
    if not is_code(path.name):
        raise UsageError(f"{path} must be a .py file or a notebook (.ipynb).")
    solution = Source(path.parent, path.name)
    if not solution.is_notebook:
        try:
            ast.parse(solution.text)
        except (SyntaxError, ValueError) as error:
            raise UsageError(f"{path} does not compile: {error}") from None
    if solution.only_imports:
        raise UsageError(f"{path} holds no code to grade.")
    return solution


def _importable_name(path: Path) -> str:
    stem = re.sub(r"\W+", "_", path.stem).strip("_")
    if not stem.isidentifier() or keyword.iskeyword(stem) or stem in sys.stdlib_module_names:
        stem = f"hw_{stem}"
    return stem + path.suffix


def _places(solution: Source, stub: Source) -> dict[str, str]:
    """A check that lacks only its inputs, for each thing that students have to write."""
    given_away = {ast.dump(node) for node in stub.statements}
    shown = {name for owner, name in stub.definitions() if not owner and name[0] != "_"}
    places = {}
    for node in solution.statements:
        if ast.dump(node) in given_away:
            continue
        if isinstance(node, Definition) and node.name in shown:
            places[node.name] = _check(node.name, *_use(node))
        elif isinstance(node, ast.Assign) and (name := ast.unparse(node.targets[0])) in shown:
            places[name] = _check(name, [], [f"module.{name}"])
    return places


def _use(node: Definition) -> tuple[list[str], list[str]]:
    """The inputs that a use of the function or class takes, and its statements."""
    if not isinstance(node, ast.ClassDef):
        inputs, arguments = _arguments(node.args)
        return inputs, [f"module.{node.name}({arguments})"]
    methods = {m.name: m for m in node.body if isinstance(m, ast.FunctionDef)}
    inputs, arguments = _arguments(methods["__init__"].args) if "__init__" in methods else ([], "")
    statements = [f"model = module.{node.name}({arguments})"]
    for name, method in methods.items():
        if not name.startswith("_") and not method.decorator_list:
            more, arguments = _arguments(method.args)
            inputs += [name for name in more if name not in inputs]
            statements.append(f"model.{name}({arguments})")
    return inputs, statements if len(statements) > 1 else [*statements, "vars(model)"]


def _arguments(signature: ast.arguments) -> tuple[list[str], str]:
    """The names of the parameters, and how a call passes them."""
    positional = [p.arg for p in signature.posonlyargs + signature.args if p.arg != "self"]
    keywords = [parameter.arg for parameter in signature.kwonlyargs]
    return positional + keywords, ", ".join(positional + [f"{name}={name}" for name in keywords])


def _check(name: str, inputs: list[str], statements: list[str]) -> str:
    drawn = ", ".join(f'"{parameter}": ...' for parameter in inputs)
    lines = ["@weight(1)", f"@given(lambda draw: {{{drawn}}})"] if inputs else ["@weight(1)"]
    lines.append(f"def test_{name}({', '.join(['student', 'reference', *inputs])}):")
    lines.append(f'    """{name} agrees with the solution."""')
    *steps, result = statements
    if steps:
        lines += ["    def use(module):", *(f"        {step}" for step in steps)]
        lines.append(f"        return {result}")
        theirs, ours = "use(student)", "use(reference)"
    else:
        theirs, ours = (who + result.removeprefix("module") for who in ("student", "reference"))
    lines.append(f"    assert_close({theirs}, {ours})  # for numbers and arrays")
    lines.append(f"    # For text, a dict or a set, use instead: assert {theirs} == {ours}")
    return "\n".join(lines) + "\n"


def _notes(solution: Source, to_write: list[str]) -> list[str]:
    notes = []
    if not solution.has_markers:
        notes.append(
            "The solution has no markers, so students get only its signatures and docstrings. "
            "To give them the rest, put '# BEGIN SOLUTION' and '# END SOLUTION' around their part."
        )
    helpers = [
        path.name for path in solution.path.parent.glob("*.py") if path.stem in solution.imports
    ]
    if helpers:
        notes.append(
            f"It imports {', '.join(sorted(helpers))}. Copy a module that students are given to "
            "the template's folder, and one that they write to the reference's."
        )
    examples = "\n".join(re.findall(r">>> .*", solution.text))
    unchecked = [name for name in to_write if not re.search(rf"\b{name}\b", examples)]
    if not solution.has_doctests:
        notes.append("There is nothing to check yet: the solution has no doctests.")
    if unchecked:
        notes.append(f"No check yet for {', '.join(unchecked)}: see the TODOs in test_checks.py.")
    return notes
