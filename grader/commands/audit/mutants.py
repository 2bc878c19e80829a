"""Small automatic changes to the reference: the edits that feedback tries, used as slips."""

import ast
from typing import NamedTuple

from grader.worker import operators
from grader.worker.edits import Source
from grader.worker.operators import Change, Changes
from grader.worker.scope import Scope
from grader.worker.slips import Slip


def unlikely_slips(node: ast.AST, scope: Scope) -> Changes:
    """Students seldom make these, so feedback does not try them. The checks should still notice."""
    match node:
        case ast.BinOp(left, _, right):
            for symbol in ("+", "-", "*", "/", "//", "**"):
                text = f"{scope.operand(left)} {symbol} {scope.operand(right)}"
                yield Change(Slip.OPERATOR, text, symbol)
        case ast.Constant(float(value)):
            yield from (Change(Slip.NUMBER, str(value + step), "") for step in (1, -1))
        case ast.Break():
            yield Change(Slip.STATEMENT, "continue", "")


# The other operators often give code that means what it meant before, such as (b - a) ** 2.
OPERATORS = [
    operators.drop_operand,
    operators.drop_sign,
    operators.drop_view,
    operators.like_function,
    operators.swap_operator,
    operators.off_by_one,
    operators.other_axis,
    unlikely_slips,
]


class Mutant(NamedTuple):
    source: str
    line: int
    before: str
    after: str


def mutants(text: str) -> list[Mutant]:
    """Mutants that each change one expression or statement of `text`, outside any signature."""
    source = Source(text)
    patches = [
        source.patch(node, change)
        for scope in source.scopes()
        for node in scope.nodes
        for operator in OPERATORS
        for change in operator(node, scope)
    ]
    found: dict[str, Mutant] = {}
    for patch in patches:
        mutated = source.tidy([patch])
        line = text.count("\n", 0, patch.start) + 1
        before, after = (whole.split("\n")[line - 1].strip() for whole in (text, mutated))
        found.setdefault(ast.dump(ast.parse(mutated)), Mutant(mutated, line, before, after))
    found.pop(ast.dump(source.tree), None)
    return list(found.values())
