"""Small edits of Python source, the plainest first. No edit changes the number of lines.

Feedback tries them on a student's code, to find where it goes wrong. The audit makes some of
them to the reference, to find out whether the checks notice.
"""

import ast
import itertools
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from grader.worker import operators
from grader.worker.operators import Operator
from grader.worker.scope import Kinds, Scope
from grader.worker.slips import Slip

# First come the edits that seldom apply, and so are seldom right by luck. After them, to take
# something away is plainer than to change it, and to change it is plainer than to add.
PLAIN: list[Operator] = [
    operators.leftover_raise,
    operators.keep_result,
    operators.attribute_or_local,
    operators.respell,
    operators.array_function,
    operators.other_type,
    operators.unshare,
    operators.use_unread,
    operators.pass_on,
    operators.drop_operand,
    operators.drop_sign,
    operators.swap_operator,
    operators.like_function,
    operators.off_by_one,
    operators.shift_range,
    operators.drop_view,
    operators.other_axis,
    operators.add_axis,
    operators.other_update,
    operators.other_number,
    operators.drop_call,
    operators.move_bracket,
    operators.swap_order,
    operators.square,
    operators.negate,
    operators.scale_by_unread,
    operators.constant_factor,
]
BOLD: list[Operator] = [
    operators.other_variable,
    operators.transpose,
    operators.drop_statement,
    operators.fix_condition,
    operators.use_variable,
    operators.missing_slice,
    operators.missing_call,
    operators.reshape,
    operators.on_diagonal,
    operators.missing_operand,
]
RANK_OF_MOVES = PLAIN.index(operators.drop_sign)
LONGEST_FRAGMENT = 60


class Patch(NamedTuple):
    """New text for one stretch of the source."""

    start: int
    end: int
    text: str
    line: int  # the one to point at
    fragment: str  # the part of that line to point at, or nothing for all of it


class Edit(NamedTuple):
    """One slip mended, at one place or at several like places."""

    slip: Slip
    patches: tuple[Patch, ...]
    rank: int  # the lower, the plainer

    @property
    def is_plain(self) -> bool:
        return self.rank < len(PLAIN)


class Source:
    def __init__(self, text: str) -> None:
        self.text, self.tree = text, ast.parse(text)
        self.lines = text.split("\n")
        self._starts = [0, *itertools.accumulate(len(line) + 1 for line in self.lines)]

    def scopes(self, kinds: Mapping[int, Kinds] | None = None) -> list[Scope]:
        """The module's constants and the functions: with `kinds`, those that it has by line."""
        functions = [node for node in ast.walk(self.tree) if isinstance(node, ast.FunctionDef)]
        scopes = [Scope(self.tree, self.tree, {})]
        for function in sorted(functions, key=first_line):
            seen = {} if kinds is None else kinds.get(first_line(function))
            if seen is not None:
                scopes.append(Scope(self.tree, function, seen))
        return scopes

    def edits(self, scopes: Sequence[Scope], ran: Collection[int]) -> list[Edit]:
        """Every edit of the statements that ran, each made alone and at its like places."""
        places = [
            (node, scope)
            for scope in scopes
            for node in scope.nodes
            if _has_run(scope.statement(node), ran)
        ]
        found = [Edit(Slip.PLACE, (patch,), RANK_OF_MOVES) for patch in self._moves(places)]
        for rank, operator in enumerate(PLAIN + BOLD):
            alike: dict[str, list[tuple[Edit, Scope]]] = {}
            for node, scope in places:
                for change in operator(node, scope):
                    edit = Edit(change.slip, (self.patch(node, change),), rank)
                    alike.setdefault(change.like, []).append((edit, scope))
                    found.append(edit)
            for group in alike.values():
                found += _repeated(group)
        unique: dict[tuple[object, ...], Edit] = {}
        for edit in sorted(found, key=lambda edit: (edit.rank, len(edit.patches))):
            unique.setdefault(tuple(patch[:3] for patch in edit.patches), edit)
        return list(unique.values())

    def patch(self, node: ast.AST, change: operators.Change) -> Patch:
        start, end = self._span(node)
        focus_start, focus_end = self._span(change.focus or node)
        if isinstance(node, ast.BinOp) and change.focus:  # an operand is shown with its operator
            between = self.text[self._span(node.left)[1] : self._span(node.right)[0]]
            if change.focus is node.right:
                focus_start, focus_end = focus_start - len(between.lstrip(") ")), end
            else:
                focus_start, focus_end = start, focus_end + len(between.rstrip("( "))
        fragment = self.text[focus_start:focus_end]
        if "\n" in fragment or len(fragment) > LONGEST_FRAGMENT or isinstance(node, ast.stmt):
            fragment = ""
        line = getattr(change.focus or node, "lineno", 0)
        text = change.text + "\n" * self.text.count("\n", start, end)
        if isinstance(node, ast.expr):
            text = f"({text})"
        return Patch(start, end, text, line, fragment)

    def edited(self, patches: Sequence[Patch]) -> str:
        text = self.text
        for patch in sorted(patches, reverse=True):
            text = text[: patch.start] + patch.text + text[patch.end :]
        return text

    def tidy(self, patches: Sequence[Patch]) -> str:
        """The same program as `edited` gives, without needless brackets. It is slower."""
        meaning, tidied = _meaning(self.edited(patches)), list(patches)
        for position, patch in enumerate(patches):
            if "\n" not in patch.text and _meaning(patch.text):
                bare = ast.unparse(ast.parse(patch.text)).replace("\n", "; ")
                for text in (bare.removeprefix("(").removesuffix(")"), bare, f"({bare})"):
                    trial = [*tidied[:position], patch._replace(text=text), *tidied[position + 1 :]]
                    if _meaning(self.edited(trial)) == meaning:
                        tidied = trial
                        break
        return self.edited(tidied)

    def _moves(self, places: list[tuple[ast.AST, Scope]]) -> Iterator[Patch]:
        """Move a statement into or out of the block beside it, or past its neighbour."""
        for node, scope in places:
            if not isinstance(node, ast.stmt) or isinstance(scope.owner, ast.Module):
                continue
            block, parent = scope.block(node), scope.parents[node]
            position, own = block.index(node), self._lines(node, node)
            before = block[position - 1] if position else None
            after = block[position + 1] if node is not block[-1] else None
            moves = []
            if isinstance(parent, ast.For | ast.While | ast.If):
                outside = self._indented(node, parent)
                if not after:
                    moves.append((node, outside))
                if not before and block is parent.body and not isinstance(parent, ast.If):
                    moves.append((parent, outside + self._header(parent)))
            while isinstance(before, ast.For | ast.While | ast.If):
                before = (before.orelse or before.body)[-1]
                moves.append((node, self._indented(node, before)))
            if isinstance(after, ast.For | ast.While) and isinstance(node, ast.Assign):
                inside = self._header(after) + self._indented(node, after.body[0])
                gap = self.lines[node.end_lineno : after.lineno - 1]
                moves.append((node, gap + inside))
            if after and _depend(node, after):
                moves.append((node, self._lines(node, after)[len(own) :] + own))
            match node:  # a loop that counts, whose counter may stand still
                case ast.While(ast.Compare(ast.Name(name), [ast.Lt()], [stop])):
                    header = f"for {name} in range({name}, {scope.text(stop)}):"
                    moves.append((node, [own[0].partition("while")[0] + header]))
            for first, lines in moves:
                start = self._starts[first.lineno - 1]
                end = self._starts[first.lineno - 1 + len(lines)] - 1
                yield Patch(start, end, "\n".join(lines), node.lineno, "")

    def _lines(self, first: ast.stmt, last: ast.stmt) -> list[str]:
        return self.lines[first.lineno - 1 : last.end_lineno]

    def _header(self, loop: ast.For | ast.While) -> list[str]:
        return self.lines[loop.lineno - 1 : loop.body[0].lineno - 1]

    def _indented(self, statement: ast.stmt, like: ast.stmt) -> list[str]:
        old, new = (re.match(r"\s*", self.lines[s.lineno - 1]) for s in (statement, like))
        assert old and new
        return [new[0] + line.removeprefix(old[0]) for line in self._lines(statement, statement)]

    def _span(self, node: ast.AST) -> tuple[int, int]:
        assert isinstance(node, ast.expr | ast.stmt) and node.end_lineno and node.end_col_offset
        start = self._offset(node.lineno, node.col_offset)
        return start, self._offset(node.end_lineno, node.end_col_offset)

    def _offset(self, line: int, column: int) -> int:
        """`ast` counts columns in bytes."""
        return self._starts[line - 1] + len(self.lines[line - 1].encode()[:column].decode())


def first_line(definition: ast.FunctionDef | ast.ClassDef) -> int:
    """As the function's code object counts it: from the first decorator."""
    return min(node.lineno for node in [definition, *definition.decorator_list])


def _has_run(statement: ast.stmt, ran: Collection[int]) -> bool:
    return any(line in ran for line in range(statement.lineno, (statement.end_lineno or 0) + 1))


def _repeated(group: list[tuple[Edit, Scope]]) -> Iterator[Edit]:
    """One edit for all of these like places, for those of each function and line, and in twos."""
    subsets = [group, *map(list, itertools.pairwise(group))]
    subsets += [list(same) for _, same in itertools.groupby(group, lambda place: place[1])]
    lines = itertools.groupby(group, lambda place: place[0].patches[0].line)
    subsets += [list(same) for _, same in lines]
    for subset in subsets:
        patches: list[Patch] = []
        for patch in sorted(edit.patches[0] for edit, _ in subset):
            if not patches or patches[-1].end <= patch.start:
                patches.append(patch)
        if len(patches) > 1:
            yield subset[0][0]._replace(patches=tuple(patches))


def _depend(first: ast.stmt, second: ast.stmt) -> bool:
    """Whether one of the two statements sets a variable that the other uses."""

    def names(statement: ast.stmt, context: type[ast.AST]) -> set[str]:
        parts = [n for n in ast.walk(statement) if isinstance(n, ast.Name | ast.Attribute)]
        return {
            getattr(n, "id", getattr(n, "attr", "")) for n in parts if isinstance(n.ctx, context)
        }

    pairs = ((first, second), (second, first))
    return any(names(a, ast.Store) & names(b, ast.expr_context) for a, b in pairs)


def _meaning(text: str) -> str | None:
    try:
        return ast.dump(ast.parse(text))
    except SyntaxError:
        return None
