"""Small automatic changes to the reference: cosmic-ray's, and slips particular to NumPy."""

import ast
import copy
from collections.abc import Iterator
from typing import NamedTuple

from grader.errors import UsageError

LOOKALIKES = {
    "sum": ["mean", "max"],
    "mean": ["sum", "max"],
    "std": ["var"],
    "sin": ["cos"],
    "exp": ["exp2", "expm1"],
    "log": ["log2"],
    "sqrt": ["abs"],
    "ones": ["zeros"],
    "zeros": ["ones"],
    "eye": ["tri"],
    "vstack": ["hstack"],
    "column_stack": ["vstack"],
    "negative": ["positive"],
    "logaddexp": ["maximum"],
    "pi": ["e"],
}
# Students do not write these, and an array rejects them, so they would only flatter the count.
UNLIKELY = ("Shift", "Bit", "_Is", "_Invert")


class Mutant(NamedTuple):
    source: str
    line: int
    before: str
    after: str


def mutants(source: str) -> list[Mutant]:
    """Mutants that each change one line of `source`, outside any signature."""
    lines = source.split("\n")
    given = {  # the template fixes signatures and their defaults
        line
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.FunctionDef)
        for line in range(node.lineno, node.body[0].lineno)
    }
    found = []
    for mutated in dict.fromkeys([*_by_cosmic_ray(source), *_numpy_slips(source)]):
        pairs = enumerate(zip(lines, mutated.split("\n"), strict=False), start=1)
        changed = next(((n, old, new) for n, (old, new) in pairs if old != new), None)
        if changed and changed[0] not in given:
            found.append(Mutant(mutated, changed[0], changed[1].strip(), changed[2].strip()))
    return found


def _by_cosmic_ray(source: str) -> Iterator[str]:
    try:
        from cosmic_ray.ast import ast_nodes, get_ast
        from cosmic_ray.mutating import mutate_code
        from cosmic_ray.operators.provider import OperatorProvider
    except ImportError:
        raise UsageError(
            "Mutants need the extra 'audit': install with [all], or pass --no-mutants."
        ) from None

    provider, nodes = OperatorProvider(), list(ast_nodes(get_ast(source)))
    for name in provider:
        if not provider[name].arguments() and not any(word in name for word in UNLIKELY):
            operator = provider[name]()
            count = sum(1 for node in nodes for _ in operator.mutation_positions(node))
            yield from filter(None, (mutate_code(source, operator, n) for n in range(count)))


def _numpy_slips(source: str) -> Iterator[str]:
    lines = [line.encode() for line in source.split("\n")]  # ast counts columns in bytes
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.expr) and node.lineno == node.end_lineno:
            at, line = node.lineno - 1, lines[node.lineno - 1]
            for slip in _slips(node):
                text = (
                    f"({ast.unparse(slip)})" if isinstance(slip, ast.BinOp) else ast.unparse(slip)
                )
                changed = line[: node.col_offset] + text.encode() + line[node.end_col_offset :]
                yield b"\n".join([*lines[:at], changed, *lines[at + 1 :]]).decode()


def _slips(node: ast.expr) -> Iterator[ast.expr]:
    match node:
        case ast.Attribute(value, "T"):
            yield value
        case ast.Attribute(value, name) if name in LOOKALIKES:
            yield from (ast.Attribute(value, other) for other in LOOKALIKES[name])
        case ast.BinOp(left, ast.MatMult(), right):
            yield ast.BinOp(left, ast.Mult(), right)
            yield ast.BinOp(right, ast.MatMult(), left)
        case ast.BinOp(left, operator, right):  # a forgotten term, factor or power
            yield left
            if not isinstance(operator, ast.Pow):
                yield right
        case ast.Subscript(value, ast.Slice()):
            yield value
        case ast.Call(keywords=keywords) if any(word.arg == "axis" for word in keywords):
            for axis in (0, 1, None):
                call = copy.deepcopy(node)
                keyword = next(word for word in call.keywords if word.arg == "axis")
                keyword.value = ast.Constant(axis)
                yield call
