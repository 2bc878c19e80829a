"""What an edit may want to know about the function that it is made in."""

import ast
from collections.abc import Iterator, Mapping
from enum import IntEnum
from functools import cached_property, lru_cache


class Kind(IntEnum):
    """What a variable held. Arithmetic on two kinds gives the greater."""

    INTEGER = 1
    NUMBER = 2
    ARRAY = 3  # or any other collection; also whatever is not known
    FUNCTION = 4
    OTHER = 5


Kinds = Mapping[str, Kind]  # by a variable's name, such as "n" or "self.rate"


class Scope:
    """One function's body, or a module's constants, with the kinds seen in a run of it."""

    def __init__(self, tree: ast.Module, owner: ast.Module | ast.FunctionDef, kinds: Kinds) -> None:
        self.tree, self.owner, self.kinds = tree, owner, kinds
        self.parents: dict[ast.AST, ast.AST] = {}
        self.nodes = list(self._walk(owner))
        self._texts: dict[ast.AST, str] = {}

    def text(self, node: ast.AST) -> str:
        if node not in self._texts:
            self._texts[node] = ast.unparse(node)
        return self._texts[node]

    def operand(self, node: ast.AST) -> str:
        return f"({self.text(node)})"

    def kind(self, node: ast.AST) -> Kind:
        match node:
            case ast.Constant(bool() | str() | None):
                return Kind.OTHER
            case ast.Constant(int()) | ast.Call(ast.Name("len" | "int")):
                return Kind.INTEGER
            case ast.Subscript(ast.Attribute(_, "shape")) | ast.Attribute(_, "size"):
                return Kind.INTEGER
            case ast.Constant() | ast.Call(ast.Name("float")) | ast.Attribute(_, "pi" | "e"):
                return Kind.NUMBER
            case ast.UnaryOp(_, operand):
                return self.kind(operand)
            case ast.BinOp(left, operator, right):
                least = Kind.NUMBER if isinstance(operator, ast.Div) else Kind.INTEGER
                return max(self.kind(left), self.kind(right), least)
            case ast.Name() | ast.Attribute():
                return self.kinds.get(self.text(node), Kind.ARRAY)
            case ast.Tuple() | ast.List() | ast.Dict() | ast.Compare() | ast.BoolOp():
                return Kind.OTHER
        return Kind.ARRAY

    def statement(self, node: ast.AST) -> ast.stmt:
        while not isinstance(node, ast.stmt):
            node = self.parents[node]
        return node

    def block(self, statement: ast.stmt) -> list[ast.stmt]:
        """The statements among which this one stands."""
        fields = (value for _, value in ast.iter_fields(self.parents[statement]))
        return next(value for value in fields if isinstance(value, list) and statement in value)

    def is_value(self, node: ast.AST) -> bool:
        """Whether this is an expression that is read, and no mere part of a name or a call."""
        if not isinstance(node, ast.expr) or isinstance(node, ast.Slice | ast.Starred):
            return False
        if not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            return False
        match self.parents[node]:
            case ast.Call(function) if function is node:
                return False
            case ast.Attribute():
                return not self._is_namespace(node)
            case ast.Expr():
                return False
        return True

    def is_position(self, node: ast.AST) -> bool:
        """Whether this is a whole index, bound of a slice or argument of `range`."""
        match parent := self.parents[node]:
            case ast.Slice():
                return True
            case ast.Subscript(_, index):
                return index is node and not isinstance(node, ast.Slice | ast.Tuple)
            case ast.Tuple() if isinstance(subscript := self.parents[parent], ast.Subscript):
                return subscript.slice is parent and not isinstance(node, ast.Slice)
            case ast.Call(ast.Name("range") | ast.Attribute(_, "arange"), arguments):
                return node in arguments
        return False

    def is_term(self, node: ast.AST) -> bool:
        """Whether this is a whole product: one place at which a factor could be missing."""
        if not self.is_value(node) or self.kind(node) > Kind.ARRAY or self.is_position(node):
            return False
        match self.parents[node]:
            case ast.BinOp(_, ast.Add() | ast.Sub()) | ast.AugAssign() | ast.Return():
                return True
            case ast.Assign() | ast.AnnAssign() | ast.ListComp() | ast.GeneratorExp():
                return True
            case ast.Tuple() as parent:
                return isinstance(self.parents[parent], ast.Return)
            case ast.Call():
                return isinstance(node, ast.BinOp | ast.UnaryOp)
        return False

    def variables(self, node: ast.AST, *kinds: Kind) -> list[str]:
        """The variables of these kinds that have a value by the time `node` is reached."""
        line = self.statement(node).lineno
        return [
            name
            for name, kind in self.kinds.items()
            if kind in kinds and self._first_set.get(name, 0) < line
        ]

    @cached_property
    def parameters(self) -> list[str]:
        if isinstance(self.owner, ast.Module):
            return []
        return [node.arg for node in ast.walk(self.owner.args) if isinstance(node, ast.arg)]

    @cached_property
    def counters(self) -> list[str]:
        loops = [node for node in self.nodes if isinstance(node, ast.For | ast.comprehension)]
        return [loop.target.id for loop in loops if isinstance(loop.target, ast.Name)]

    @cached_property
    def unread(self) -> list[str]:
        """The parameters and numeric globals that the function never reads, and the attributes
        that nothing does."""
        read = {n.id for n in self.nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
        read |= self.attributes_read
        given = [name for name in self.kinds if name not in self._first_set]
        return [name for name in given if name not in read and self.kinds[name] <= Kind.ARRAY]

    @cached_property
    def attributes_read(self) -> set[str]:
        attributes = [node for node in self.whole_file if isinstance(node, ast.Attribute)]
        return {f"self.{node.attr}" for node in attributes if isinstance(node.ctx, ast.Load)}

    @cached_property
    def whole_file(self) -> list[ast.AST]:
        return _all_nodes(self.tree)

    @cached_property
    def numpy(self) -> str | None:
        """The name under which the file imports NumPy."""
        return next((name for name, module in self._imports.items() if module == "numpy"), None)

    @cached_property
    def _imports(self) -> dict[str, str]:
        imports = [node for node in self.tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
        return {alias.asname or alias.name: alias.name for node in imports for alias in node.names}

    def _is_namespace(self, node: ast.AST) -> bool:
        """Whether this is a module, `self` or another object that is only looked into."""
        name = self.text(node)
        if isinstance(node, ast.Attribute) and name.partition(".")[0] in self._imports:
            return True
        return name in ("self", *self._imports) or self.kinds.get(name, Kind.ARRAY) > Kind.ARRAY

    @cached_property
    def _first_set(self) -> dict[str, int]:
        """The line on which each local variable gets its first value."""
        lines: dict[str, int] = {}
        for node in self.nodes:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                is_counter = isinstance(self.parents[node], ast.comprehension)
                lines.setdefault(node.id, self.statement(node).lineno - is_counter)
        return {name: line for name, line in lines.items() if name not in self.parameters}

    def _walk(self, parent: ast.AST) -> Iterator[ast.AST]:
        """In reading order, and without what cannot change a result or has a scope of its own."""
        children = self.owner.body if parent is self.owner else ast.iter_child_nodes(parent)
        for node in children:
            self.parents[node] = parent
            if isinstance(parent, ast.Module) and not _is_constant(node):
                continue
            if isinstance(parent, ast.AnnAssign) and node is parent.annotation:
                continue
            if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.JoinedStr):
                continue
            if isinstance(node, ast.expr | ast.stmt | ast.keyword | ast.comprehension):
                yield node
            if not isinstance(node, ast.Raise | ast.Assert) and not is_print(node):
                yield from self._walk(node)


@lru_cache(maxsize=4)
def _all_nodes(tree: ast.Module) -> list[ast.AST]:
    return list(ast.walk(tree))


def is_print(node: ast.AST) -> bool:
    match node:
        case ast.Expr(ast.Call(ast.Name("print"))):
            return True
    return False


def _is_constant(node: ast.AST) -> bool:
    match node:
        case ast.Assign([ast.Name()], ast.Constant(int() | float())):
            return True
    return False
