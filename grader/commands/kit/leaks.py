"""Finds what would give answers away in a kit, although visible checks need it."""

import ast
from collections.abc import Callable, Iterator

from grader.assignment.source import Definition, Import, statements_of
from grader.commands.audit.answers import as_files, reference_cells
from grader.commands.audit.cases import Case
from grader.commands.audit.grade import with_judge
from grader.commands.kit import nudge
from grader.commands.kit.prune import Name
from grader.commands.kit.prune.take import STORED
from grader.commands.kit.prune.uses import bound_by, parameters, uses
from grader.commands.kit.record import Record
from grader.commands.kit.selection import Selection, name_of
from grader.marking.check import Check
from grader.marking.judge import Judge
from grader.submission.notebook import code_text

Try = Callable[[list[Check]], tuple[Record, set[str]]]  # gives a run, and the suite's data it read


def without_answer_keys(checks: list[Check], handed_in: set[str], run: Try) -> list[Check]:
    """Leave out the checks that need hidden labels.

    Those are the data that a leaderboard reads, or a check that also reads a `handed_in` file,
    such as predictions. So are the data that only checks with partial credit read.
    """
    functions = set(map(name_of, checks))
    ranked = {name_of(check) for check in checks if check.leaderboard}
    record, data = run(checks)
    if not data:
        return [check for check in checks if not check.leaderboard]

    def data_of(names: set[Name]) -> set[str]:
        return run([c for c in checks if name_of(c) in names])[1] if names else set()

    marked = [check for check in checks if check.id in record.marks]
    graders = {name_of(c) for c in marked if handed_in & record.opened.get(c.id, set())}
    scaled = {name_of(c) for c in marked if record.marks[c.id].has_partial_credit}
    secret = data_of(ranked | graders)
    if scaled:
        secret |= data_of(scaled) - data_of(functions - scaled - ranked)
    kept = functions - ranked
    if secret and secret & data_of(kept):
        kept = {name for name in kept if not secret & data_of({name})}
    return [check for check in checks if name_of(check) in kept]


def solutions_in(selection: Selection) -> Iterator[tuple[Name, bool]]:
    """What the kit would hold that passes in place of what students write, and if it is a class."""
    assignment, cells = selection.suite.assignment, reference_cells(selection.suite.assignment)
    checks = set(map(name_of, selection.suite.checks))
    shown = {check.id for check in selection.checks if not check.is_speed}

    students = set(assignment.settings.modules)
    for file in assignment.settings.files:
        students |= {name for owner, name in assignment.code[file].definitions() if not owner}

    def passes(judge: Judge) -> bool:
        """Whether some checks use the loan, and all of those pass."""
        start = nudge.Calls.borrowed
        for check in (check for check in judge.marker.checks if check.id in shown):
            before = nudge.Calls.borrowed
            verdict = judge.judge(check)
            if verdict.failure and not check.skip_reason and nudge.Calls.borrowed > before:
                return False
        return nudge.Calls.borrowed > start

    helpers = {
        path: [h for h in _self_reliant(source, students) if Name(path, h.name) not in checks]
        for path, source in selection.sources.items()
    }
    for file, stub in assignment.stubs().items():
        given = set(map(ast.dump, statements_of(code_text(stub))))
        own = {cell: text for cell, text in cells.items() if cell.file == file}
        last = list(own)[-1]
        asked = [node for node in assignment.code[file].statements if ast.dump(node) not in given]
        for path in helpers:
            for helper, wanted in _alike(helpers[path], asked):
                loan = nudge.borrowing(str(assignment.checks / path), helper.name, wanted.name)
                files = as_files(assignment, {**own, last: own[last] + loan})
                if with_judge(selection.suite, None, Case("right", "", files), passes):
                    yield Name(path, helper.name), isinstance(helper, ast.ClassDef)


def _self_reliant(source: str, students: set[str]) -> Iterator[Definition]:
    """The functions and classes that give a result without using any of the student's names."""
    statements = statements_of(source)
    students = students - bound_by(s for s in statements if not isinstance(s, Import)).keys()
    for node in statements:
        if isinstance(node, Definition) and STORED not in ast.unparse(node):
            is_reliant = any(use.chain[0] in students for use in uses(node))
            is_reliant |= hasattr(node, "args") and "student" in parameters(node.args)
            if not is_reliant and any(isinstance(inner, ast.Return) for inner in ast.walk(node)):
                yield node


def _alike(helpers: list[Definition], asked: list[ast.stmt]) -> list[tuple[Definition, Definition]]:
    """The pairs that could be called in the same way."""

    def fits(helper: Definition, wanted: Definition) -> bool:
        if isinstance(helper, ast.ClassDef) or isinstance(wanted, ast.ClassDef):
            return type(helper) is type(wanted) and _methods(wanted) <= _methods(helper)
        required = [len(f.args.args) - len(f.args.defaults) for f in (helper, wanted)]
        return max(required) <= min(len(helper.args.args), len(wanted.args.args))

    return [(h, w) for h in helpers for w in asked if isinstance(w, Definition) and fits(h, w)]


def _methods(node: Definition) -> set[str]:
    return {each.name for each in node.body if isinstance(each, Definition) and each.name[0] != "_"}
