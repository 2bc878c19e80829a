"""Small changes to one node of a function. Each operator undoes one kind of slip.

An operator's text may have more brackets than it needs: `Source.tidy` takes them out.
"""

import ast
import difflib
import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from grader.worker.scope import Kind, Scope, is_print
from grader.worker.slips import Slip


class Change(NamedTuple):
    slip: Slip
    text: str  # in place of the node
    like: str  # changes by one operator that agree in this are the same slip, made again
    focus: ast.AST | None = None  # the part to show, if it is not the whole node


Changes = Iterator[Change]
Operator = Callable[[ast.AST, Scope], Changes]

SYMBOLS: dict[type[ast.AST], str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//"},
    **{ast.Mod: "%", ast.Pow: "**", ast.MatMult: "@", ast.BitXor: "^"},
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
    **{ast.Is: "is", ast.IsNot: "is not", ast.And: "and", ast.Or: "or"},
}
CONFUSED_SYMBOLS = {
    **{"+": "- *", "-": "+ /", "*": "/ @ +", "/": "* //", "//": "/", "%": "//", "**": "*"},
    **{"@": "*", "^": "**", "and": "or", "or": "and"},
    **{"<": "<= > >=", "<=": "< >= >", ">": ">= < <=", ">=": "> <= <"},
    **{"==": "!= <= >=", "!=": "== >"},
}
# Any name in one of these groups can be written for another.
CONFUSED_NAMES = [
    group.split()
    for group in [
        *("sum mean", "sum max", "sum prod", "sum cumsum", "mean median", "std var", "min max"),
        *("argmin argmax", "argmax max", "argmin min", "sort argsort", "any all", "floor ceil"),
        *("minimum maximum", "max maximum", "min minimum", "sin cos", "tan tanh", "pi e"),
        *("exp exp2 expm1", "exp log", "log log2 log10 log1p", "sqrt square abs", "rand randn"),
        *("ones zeros", "ones_like zeros_like", "empty zeros", "eye tri", "append extend"),
        *("vstack hstack column_stack", "c_ r_", "dot multiply outer", "matmul multiply"),
        *("add subtract", "multiply divide", "inv pinv"),
        *("negative positive", "logaddexp maximum"),
    ]
]
REDUCTIONS = {"sum", "mean", "std", "var", "min", "max", "argmin", "argmax"}
REDUCTIONS |= {"norm", "prod", "median"}
AXIS_TAKERS = REDUCTIONS | {"concatenate", "append", "stack", "sort", "argsort", "cumsum"}
NUMERIC = (Kind.INTEGER, Kind.NUMBER)


def leftover_raise(node: ast.AST, scope: Scope) -> Changes:
    is_stub = isinstance(node, ast.Raise) and "NotImplementedError" in scope.text(node)
    if is_stub or (isinstance(node, ast.Return) and node is not scope.block(node)[-1]):
        yield Change(Slip.LEFTOVER, "pass", "")


def keep_result(node: ast.AST, scope: Scope) -> Changes:
    is_last = node is scope.owner.body[-1]
    match node:
        case ast.Expr(ast.Call(_, [*_, shown])) if is_print(node):
            if is_last:
                yield Change(Slip.UNUSED, f"return {scope.text(shown)}", "return")
        case ast.Expr(value) if not isinstance(value, ast.Constant):
            if is_last:
                yield Change(Slip.UNUSED, f"return {scope.text(value)}", "return")
            read = {scope.text(part) for part in ast.walk(value) if _is_variable(part, scope)}
            for name in sorted(read):
                yield Change(Slip.UNUSED, f"{name} = {scope.text(value)}", "keep")
        case ast.Assign([ast.Name(name)]) | ast.AugAssign(ast.Name(name)):
            if is_last:
                yield Change(Slip.UNUSED, f"{scope.text(node)}; return {name}", "return")
            is_in_method = "self" in scope.parameters and isinstance(node, ast.Assign)
            if is_in_method and f"self.{name}" in scope.attributes_read:
                yield Change(Slip.UNUSED, f"self.{name} = {scope.text(node)}", "store")


def attribute_or_local(node: ast.AST, scope: Scope) -> Changes:
    match node:
        case ast.Attribute(ast.Name("self"), name, ast.Load()) if name in scope.kinds:
            yield Change(Slip.VARIABLE, name, "local")
        case ast.Name(name, ast.Load()) if f"self.{name}" in scope.kinds:
            yield Change(Slip.VARIABLE, f"self.{name}", "attribute")


def respell(node: ast.AST, scope: Scope) -> Changes:
    match node:
        case ast.Name(_, ast.Load()) | ast.Attribute(ast.Name("self"), _, ast.Load()):
            written = scope.text(node)
            if scope.kinds and written not in scope.kinds:
                for name in difflib.get_close_matches(written, scope.kinds, 2, cutoff=0.75):
                    yield Change(Slip.NAME, name, f"{written} {name}")


def array_function(node: ast.AST, scope: Scope) -> Changes:
    """NumPy's function for one that takes a single number, or that was never imported."""
    match node:
        case ast.Attribute(ast.Name("math"), name) if scope.numpy:
            yield Change(Slip.FUNCTION, f"{scope.numpy}.{name.replace('pow', 'power')}", "math")
        case ast.Name(name) if scope.numpy and not scope.is_value(node):
            if name in {"sum", "min", "max", "round", "dot"} or hasattr(math, name):
                yield Change(Slip.FUNCTION, f"{scope.numpy}.{name}", name)
        case ast.Compare(left, [ast.Eq() | ast.NotEq() as operator], [ast.Constant(None)]):
            test = "is" if isinstance(operator, ast.Eq) else "is not"
            yield Change(Slip.OPERATOR, f"{scope.operand(left)} {test} None", "None")


def drop_operand(node: ast.AST, scope: Scope) -> Changes:
    if isinstance(node, ast.BinOp):
        is_power = isinstance(node.op, ast.Pow)
        slip = Slip.POWER if is_power else Slip.SURPLUS
        if scope.is_position(node):
            slip = Slip.BOUNDS
        yield Change(slip, scope.text(node.left), scope.text(node.right), node.right)
        if not is_power:
            is_negative = isinstance(node.op, ast.Sub) or scope.text(node.left).startswith("-")
            for sign in ["-", ""] if is_negative else [""]:
                text = sign + scope.operand(node.right)
                yield Change(slip, text, scope.text(node.left), node.left)


def drop_sign(node: ast.AST, scope: Scope) -> Changes:
    if isinstance(node, ast.UnaryOp):
        slip = Slip.CONDITION if isinstance(node.op, ast.Not) else Slip.SIGN
        yield Change(slip, scope.text(node.operand), "")


def like_function(node: ast.AST, scope: Scope) -> Changes:
    match node:
        case ast.Attribute(owner, name, ast.Load()) if scope.text(owner) != "self":
            prefix = f"{scope.operand(owner)}."
        case ast.Name(name) if _is_called(node, scope):
            prefix = ""
        case ast.Call(ast.Attribute(owner, "ones"), [ast.Tuple([rows, _]) | ast.List([rows, _])]):
            yield Change(Slip.FUNCTION, f"{scope.text(owner)}.eye({scope.text(rows)})", "eye")
            return
        case _:
            return
    for other in [other for group in CONFUSED_NAMES if name in group for other in group]:
        if other not in (name, "empty"):  # what an empty array holds is a matter of luck
            yield Change(Slip.FUNCTION, prefix + other, f"{name} {other}")


def swap_operator(node: ast.AST, scope: Scope) -> Changes:
    match node:
        case ast.BinOp(left, operator, right):
            slip, form = Slip.OPERATOR, "{} {} {}"
        case ast.Compare(left, [operator], [right]) | ast.BoolOp(operator, [left, right]):
            slip, form = Slip.CONDITION, "{} {} {}"
        case ast.AugAssign(left, operator, right):
            slip, form = Slip.OPERATOR, "{} {}= {}"
        case _:
            return
    symbol = SYMBOLS.get(type(operator), "")
    others = CONFUSED_SYMBOLS.get(symbol, "").split()
    if symbol == "*" and (scope.text(right) == "2" or scope.kind(left) > scope.kind(right)):
        others.append("**")  # a power of any two integers could take for ever
    if min(scope.kind(left), scope.kind(right)) < Kind.ARRAY and "@" in others:
        others.remove("@")
    for other in others:
        text = form.format(scope.operand(left), other, scope.operand(right))
        yield Change(slip, text, f"{symbol} {other}")


def off_by_one(node: ast.AST, scope: Scope) -> Changes:
    if not scope.is_value(node) or scope.kind(node) != Kind.INTEGER:
        return
    parent = scope.parents[node]
    is_in_power = _is_in_power(node, scope)
    if scope.is_position(node):
        slip = Slip.BOUNDS
    elif isinstance(node, ast.Constant) or is_in_power or isinstance(parent, ast.Compare):
        slip = Slip.POWER if is_in_power else Slip.NUMBER
    elif isinstance(parent, ast.Call | ast.Tuple | ast.List | ast.Assign):
        slip = Slip.NUMBER
    else:
        return
    for step in (1, -1):
        text = f"{scope.operand(node)} {'+' if step > 0 else '-'} 1"
        if isinstance(node, ast.Constant) and isinstance(node.value, int):
            text = str(node.value + step)
        yield Change(slip, text, f"{scope.text(node)} {step}")


def shift_range(node: ast.AST, scope: Scope) -> Changes:
    match node:
        case ast.Call(ast.Name("range") | ast.Attribute(_, "arange") as function, [*start, stop]):
            if len(start) < 2:
                first, last = scope.operand(start[0]) if start else "0", scope.operand(stop)
                for shifted in ("{} + 1, {}", "{} + 1, {} + 1", "{} - 1, {} - 1"):
                    bounds = shifted.format(first, last)
                    yield Change(Slip.BOUNDS, f"{scope.text(function)}({bounds})", bounds)


def drop_view(node: ast.AST, scope: Scope) -> Changes:
    match node:
        case ast.Attribute(value, "T"):
            yield Change(Slip.SHAPE, scope.text(value), "T")
        case ast.Subscript(value, ast.Slice() as index, ast.Load()):
            yield Change(Slip.BOUNDS, scope.text(value), scope.text(index))


def drop_call(node: ast.AST, scope: Scope) -> Changes:
    if not scope.is_value(node):
        return
    match node:
        case ast.Call(ast.Attribute(owner, name)) if _is_method_call(node, scope):
            yield Change(Slip.SURPLUS, scope.text(owner), name)
        case ast.Call(function, [first, *_]) if scope.kind(node) != Kind.INTEGER:
            if not isinstance(first, ast.Starred | ast.Tuple | ast.List):
                yield Change(Slip.SURPLUS, scope.text(first), scope.text(function))


def other_axis(node: ast.AST, scope: Scope) -> Changes:
    if isinstance(node, ast.Call) and (written := _axis(node, scope)):
        for axis in ("0", "1", "None"):
            if axis != written:
                text = _with_keyword(node, "axis", axis, scope)
                yield Change(Slip.SHAPE, text, f"{written} {axis}")


def add_axis(node: ast.AST, scope: Scope) -> Changes:
    if isinstance(node, ast.Call) and _name_called(node) in AXIS_TAKERS:
        if not _axis(node, scope):
            for axis in ("0", "1", "-1"):
                yield Change(Slip.SHAPE, _with_keyword(node, "axis", axis, scope), axis)
        elif _name_called(node) in REDUCTIONS:
            yield Change(Slip.SHAPE, _with_keyword(node, "keepdims", "True", scope), "keepdims")


def other_type(node: ast.AST, scope: Scope) -> Changes:
    if not isinstance(node, ast.Call):
        return
    makes_array = _name_called(node).removesuffix("_like") in {"array", "zeros", "empty", "full"}
    if makes_array or any(keyword.arg == "dtype" for keyword in node.keywords):
        yield Change(Slip.TYPE, _with_keyword(node, "dtype", "float", scope), "")
    elif _name_called(node) in {"matrix", "asmatrix"} and scope.numpy:
        yield Change(Slip.TYPE, f"{scope.numpy}.asarray({scope.text(node)})", "matrix")


def unshare(node: ast.AST, scope: Scope) -> Changes:
    match node:
        case ast.AugAssign(target, operator, value) if scope.kind(target) == Kind.ARRAY:
            if not isinstance(target, ast.Subscript) and type(operator) in SYMBOLS:
                name, symbol = scope.text(target), SYMBOLS[type(operator)]
                yield Change(Slip.SHARED, f"{name} = {name} {symbol} {scope.operand(value)}", "")
        case ast.Name() | ast.Attribute() | ast.Subscript() if _is_array(node, scope):
            if isinstance(scope.parents[node], ast.Assign):
                yield Change(Slip.SHARED, f"{scope.text(node)}.copy()", "copy")
        case ast.Assign([ast.Subscript(ast.Name(name))]) if name in scope.parameters:
            yield Change(Slip.SHARED, f"{name} = {name}.copy(); {scope.text(node)}", "first")


def other_update(node: ast.AST, scope: Scope) -> Changes:
    match node:
        case ast.AugAssign(target, _, value):
            yield Change(Slip.UPDATE, f"{scope.text(target)} = {scope.text(value)}", "=")
        case ast.Assign([target], value) if scope.parents[node] is not scope.owner:
            for symbol in ("+=", "-="):
                text = f"{scope.text(target)} {symbol} {scope.text(value)}"
                yield Change(Slip.UPDATE, text, symbol)


def move_bracket(node: ast.AST, scope: Scope) -> Changes:
    for text in _regrouped(node, scope):
        shape = [type(part).__name__ for part in ast.iter_child_nodes(node)]
        yield Change(Slip.BRACKETS, text, f"{shape} {text[:4]}")


def _regrouped(node: ast.AST, scope: Scope) -> Iterator[str]:
    part = scope.operand
    if isinstance(node, ast.BinOp) and (outer := SYMBOLS.get(type(node.op))):
        match node.left:
            case ast.BinOp(a, operator, b) if inner := SYMBOLS.get(type(operator)):
                yield f"{part(a)} {inner} ({part(b)} {outer} {part(node.right)})"
                if inner == "**":
                    yield f"({part(a)} {outer} {part(node.right)}) ** {part(b)}"
            case ast.UnaryOp(ast.USub(), a):
                yield f"-({part(a)} {outer} {part(node.right)})"
            case ast.Call() as call if subject := _subject(call, scope):
                yield _applied(call, f"{part(subject)} {outer} {part(node.right)}", scope)
        match node.right:
            case ast.BinOp(b, operator, c) if inner := SYMBOLS.get(type(operator)):
                yield f"({part(node.left)} {outer} {part(b)}) {inner} {part(c)}"
            case ast.Call() as call if subject := _subject(call, scope):
                yield _applied(call, f"{part(node.left)} {outer} {part(subject)}", scope)
    if isinstance(node, ast.Call):
        match _subject(node, scope):
            case ast.BinOp(a, operator, b) if symbol := SYMBOLS.get(type(operator)):
                yield f"{_applied(node, part(a), scope)} {symbol} {part(b)}"
                yield f"{part(a)} {symbol} {_applied(node, part(b), scope)}"
            case ast.UnaryOp(ast.USub(), a):
                yield f"-{_applied(node, part(a), scope)}"
            case ast.Call() as call if subject := _subject(call, scope):
                yield _applied(call, _applied(node, part(subject), scope), scope)
    match node:
        case ast.UnaryOp(ast.USub(), ast.BinOp(a, ast.Add() | ast.Sub() as sign, b)):
            yield f"-{part(a)} {SYMBOLS[type(sign)]} {part(b)}"
        case ast.UnaryOp(ast.USub(), ast.Call() as call) if subject := _subject(call, scope):
            yield _applied(call, f"-{part(subject)}", scope)


def swap_order(node: ast.AST, scope: Scope) -> Changes:
    match node:
        case ast.BinOp(left, ast.Sub() | ast.Div() | ast.MatMult() as operator, right):
            symbol = SYMBOLS[type(operator)]
            text = f"{scope.operand(right)} {symbol} {scope.operand(left)}"
            yield Change(Slip.BRACKETS, text, symbol)
        case ast.Call(function, arguments, keywords):
            for order, swapped in _swaps([scope.text(argument) for argument in arguments]):
                listed = ", ".join([*swapped, *map(scope.text, keywords)])
                name = scope.text(function)
                yield Change(Slip.ARGUMENTS, f"{name}({listed})", f"{name} {order}")
        case ast.Tuple(parts) | ast.List(parts) if len(parts) <= 3:
            if not any(isinstance(part, ast.Slice) for part in parts):
                for order, swapped in _swaps([scope.text(part) for part in parts]):
                    listed = ", ".join(swapped)
                    text = f"[{listed}]" if isinstance(node, ast.List) else listed
                    yield Change(Slip.ARGUMENTS, text, str(order))
        case ast.Subscript(value, ast.Tuple([first, second]), ast.Load() | ast.Store()):
            if isinstance(first, ast.Slice) or isinstance(second, ast.Slice):
                text = f"{scope.operand(value)}[{scope.text(second)}, {scope.text(first)}]"
                yield Change(Slip.SHAPE, text, "axes")


def use_unread(node: ast.AST, scope: Scope) -> Changes:
    """Put a parameter that is never read in the place of a number, a variable or a size."""
    if scope.is_value(node) and (_is_variable(node, scope) or scope.kind(node) in NUMERIC):
        for name in scope.unread:
            if _are_alike(scope.kind(node), scope.kinds[name]):
                slip = Slip.VARIABLE if _is_variable(node, scope) else Slip.NUMBER
                yield Change(slip, name, f"{scope.text(node)} {name}")


def square(node: ast.AST, scope: Scope) -> Changes:
    if scope.is_value(node) and not isinstance(node, ast.Constant) and not scope.is_position(node):
        is_counted = scope.kind(node) == Kind.INTEGER and _feeds_itself(node, scope)
        if scope.kind(node) <= Kind.ARRAY and not is_counted and _is_in_formula(node, scope):
            yield Change(Slip.POWER, f"{scope.operand(node)} ** 2", scope.text(node))


def negate(node: ast.AST, scope: Scope) -> Changes:
    is_whole = scope.is_term(node) or _is_in_power(node, scope) or _is_only_argument(node, scope)
    if is_whole and scope.is_value(node) and scope.kind(node) <= Kind.ARRAY:
        yield Change(Slip.SIGN, f"-{scope.operand(node)}", scope.text(node))


def transpose(node: ast.AST, scope: Scope) -> Changes:
    if _is_array(node, scope) and not scope.is_position(node) and scope.text(node)[-2:] != ".T":
        yield Change(Slip.SHAPE, f"{scope.operand(node)}.T", scope.text(node))


def other_number(node: ast.AST, scope: Scope) -> Changes:
    match node:
        case ast.Constant(bool(value)):
            yield Change(Slip.NUMBER, str(not value), str(value))
        case ast.Constant(int(value) | float(value)) if not scope.is_position(node):
            others: list[float] = [0, 1, 2, 0.5]
            others += [known for known in (math.pi, math.e) if abs(value - known) < 0.05]
            for other in others:
                is_tried = isinstance(value, int) and abs(other - value) == 1  # by off_by_one
                if other != value and not is_tried:
                    yield Change(Slip.NUMBER, str(other), f"{value} {other}")
        case ast.UnaryOp(ast.USub(), ast.Constant(1)):
            yield Change(Slip.NUMBER, "0", "-1")


def other_variable(node: ast.AST, scope: Scope) -> Changes:
    if scope.is_value(node) and _is_variable(node, scope):
        written = scope.text(node)
        alike = [kind for kind in Kind if _are_alike(kind, scope.kind(node))]
        others = [name for name in scope.variables(node, *alike) if name != written]
        for name in others:
            if not _would_double(name, node, scope):
                # Two parts that are cut out by the same slice are confused together.
                like = _slice_between(written, name, scope) or f"{written} {name}"
                yield Change(Slip.VARIABLE, name, like)


def drop_statement(node: ast.AST, scope: Scope) -> Changes:
    match node:
        case ast.Assign() | ast.AugAssign() | ast.Break() | ast.Continue() | ast.Expr(ast.Call()):
            if not is_print(node) and not isinstance(scope.owner, ast.Module):
                yield Change(Slip.STATEMENT, "pass", "")


def fix_condition(node: ast.AST, scope: Scope) -> Changes:
    parent = scope.parents[node]
    if isinstance(parent, ast.If | ast.IfExp) and parent.test is node:
        for text in ("True", "False", f"not {scope.operand(node)}"):
            yield Change(Slip.CONDITION, text, text[:3])


def scale_by_unread(node: ast.AST, scope: Scope) -> Changes:
    if scope.is_term(node) or (scope.is_value(node) and _is_only_argument(node, scope)):
        for name in (name for name in scope.unread if scope.kinds[name] in NUMERIC):
            for step in (f"* {name}", f"/ {name}", f"/ {name} ** 2"):
                yield Change(Slip.MISSING, f"{scope.operand(node)} {step}", step)


def constant_factor(node: ast.AST, scope: Scope) -> Changes:
    if scope.is_term(node) and not isinstance(node, ast.Constant):
        for factor in ("* 2", "/ 2"):
            yield Change(Slip.MISSING, f"{scope.operand(node)} {factor}", factor)


def use_variable(node: ast.AST, scope: Scope) -> Changes:
    """Put a variable in the place of a number, or of a result that was stored earlier."""
    if not scope.is_value(node) or _is_variable(node, scope):
        return
    if scope.kind(node) in NUMERIC and not isinstance(node, ast.BinOp):
        is_whole = scope.is_position(node)
        for name in scope.variables(node, *([Kind.INTEGER] if is_whole else NUMERIC)):
            yield Change(Slip.NUMBER, name, f"{scope.text(node)} {name}")
    elif isinstance(node, ast.Call):
        for name in _stored_results(_name_called(node), scope):
            yield Change(Slip.VARIABLE, name, "stored")


def pass_on(node: ast.AST, scope: Scope) -> Changes:
    """Pass a parameter that is never read to one of the student's own functions."""
    if isinstance(node, ast.Call) and scope.kind(node.func) == Kind.FUNCTION:
        for name in filter(str.isidentifier, scope.unread):
            yield Change(Slip.ARGUMENTS, _with_keyword(node, name, name, scope), name)


def missing_call(node: ast.AST, scope: Scope) -> Changes:
    parent = scope.parents[node]
    is_compared = isinstance(parent, ast.Compare) and scope.is_value(node)
    if (scope.is_term(node) or is_compared) and scope.kind(node) in (Kind.NUMBER, Kind.ARRAY):
        names = [f"{scope.numpy}.{name}" for name in ("sqrt", "exp", "log", "abs", "sum", "mean")]
        own = [name for name in scope.variables(node, Kind.FUNCTION) if name[-1] != "_"]
        for name in own + (names if scope.numpy else []):
            yield Change(Slip.MISSING, f"{name}({scope.text(node)})", name)


def missing_slice(node: ast.AST, scope: Scope) -> Changes:
    if not _is_array(node, scope):
        return
    if _is_variable(node, scope):
        slices = [n.slice for n in scope.nodes if isinstance(n, ast.Subscript)]
        indexes = ["1:", *(scope.text(index) for index in slices if isinstance(index, ast.Slice))]
        for index in dict.fromkeys(indexes + scope.counters):
            yield Change(Slip.BOUNDS, f"{scope.text(node)}[{index}]", index)
    if scope.is_term(node) and scope.numpy and isinstance(node, ast.BinOp | ast.Call):
        value = scope.operand(node)
        text = f"{scope.numpy}.concatenate([0 * {value}[:1], {value}[1:]])"
        yield Change(Slip.BOUNDS, text, "all but the first")


def reshape(node: ast.AST, scope: Scope) -> Changes:
    is_used = isinstance(scope.parents[node], ast.BinOp | ast.Return)
    if is_used and _is_array(node, scope) and scope.numpy:
        array = f"{scope.numpy}.asarray({scope.text(node)})"
        for step in (".ravel()", "[:, None]", ""):
            yield Change(Slip.SHAPE if step else Slip.TYPE, array + step, step)


def missing_operand(node: ast.AST, scope: Scope) -> Changes:
    if not scope.is_value(node) or scope.kind(node) > Kind.ARRAY:
        return
    value, is_in_power = scope.operand(node), _is_in_power(node, scope)
    if scope.kind(node) == Kind.INTEGER and (scope.is_position(node) or is_in_power):
        for name, symbol in itertools.product(scope.counters, "-+"):
            slip = Slip.POWER if is_in_power else Slip.BOUNDS
            yield Change(slip, f"{value} {symbol} {name}", f"{symbol} {name}")
    elif scope.is_term(node) or _is_only_argument(node, scope):
        arrays = [name for name in scope.parameters if scope.kinds.get(name) == Kind.ARRAY]
        factors = scope.variables(node, *NUMERIC) + [f"len({name})" for name in arrays[-2:]]
        steps = [f"{symbol} {name}" for name in factors for symbol in "*/"]
        if scope.kind(node) < Kind.ARRAY:  # perhaps it should scale an array, or an entry of one
            entries = ["", *(f"[{counter}]" for counter in scope.counters)]
            steps += [f"* {name}{entry}" for name in arrays for entry in entries]
        for step in ["+ 1", "- 1", *steps]:
            if not _would_double(step[2:], node, scope):
                yield Change(Slip.MISSING, f"{value} {step}", step)


def on_diagonal(node: ast.AST, scope: Scope) -> Changes:
    """Add a number to a matrix's diagonal, rather than to every entry."""
    match node:
        case ast.BinOp(left, ast.Add(), right) if scope.kind(left) == Kind.ARRAY and scope.numpy:
            if scope.kind(right) in NUMERIC and _is_variable(right, scope):
                identity = f"{scope.numpy}.eye(len({scope.text(left)}))"
                text = f"{scope.operand(left)} + {scope.text(right)} * {identity}"
                yield Change(Slip.SHAPE, text, "", right)


def _is_variable(node: ast.AST, scope: Scope) -> bool:
    if not isinstance(node, ast.Name | ast.Attribute):
        return False
    return scope.kinds.get(scope.text(node), Kind.OTHER) <= Kind.ARRAY


def _is_array(node: ast.AST, scope: Scope) -> bool:
    return scope.is_value(node) and scope.kind(node) == Kind.ARRAY


def _is_called(node: ast.AST, scope: Scope) -> bool:
    parent = scope.parents[node]
    return isinstance(parent, ast.Call) and parent.func is node


def _is_in_power(node: ast.AST, scope: Scope) -> bool:
    parent = scope.parents[node]
    return isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Pow)


def _are_alike(one: Kind, other: Kind) -> bool:
    return one == other or (one in NUMERIC and other in NUMERIC)


def _is_only_argument(node: ast.AST, scope: Scope) -> bool:
    parent = scope.parents[node]
    is_argument = isinstance(parent, ast.Call) and parent.args == [node]
    return is_argument and scope.kind(parent) > Kind.INTEGER and not scope.is_position(node)


def _is_in_formula(node: ast.AST, scope: Scope) -> bool:
    parent = scope.parents[node]
    if isinstance(parent, ast.Call):
        return parent.args[:1] == [node] and scope.kind(parent) > Kind.INTEGER
    return scope.is_term(node) or isinstance(parent, ast.BinOp | ast.UnaryOp)


def _targets(node: ast.AST, scope: Scope) -> list[str]:
    match scope.statement(node):
        case ast.Assign(targets):
            return [scope.text(target) for target in targets]
        case ast.AugAssign(target):
            return [scope.text(target)]
    return []


def _feeds_itself(node: ast.AST, scope: Scope) -> bool:
    return any(_would_double(name, node, scope) for name in _targets(node, scope))


def _would_double(name: str, node: ast.AST, scope: Scope) -> bool:
    """Whether the statement builds `name` from itself: a second use could grow without bound."""
    statement = scope.statement(node)
    if name not in _targets(node, scope):
        return False
    assert isinstance(statement, ast.Assign | ast.AugAssign)
    read = (scope.text(part) for part in ast.walk(statement.value) if _is_variable(part, scope))
    return isinstance(statement, ast.AugAssign) or name in read


def _slice_between(one: str, other: str, scope: Scope) -> str | None:
    """The slice by which one of the two variables is cut out of the other, if it is."""
    for node in scope.nodes:
        if isinstance(node, ast.Assign):
            pairs = [(node.targets[0], node.value)]
            if isinstance(node.targets[0], ast.Tuple) and isinstance(node.value, ast.Tuple):
                pairs = list(zip(node.targets[0].elts, node.value.elts, strict=False))
            for part, cut in pairs:
                if not isinstance(cut, ast.Subscript):
                    continue
                if {scope.text(part), scope.text(cut.value)} == {one, other}:
                    return f"{scope.text(cut.slice)} {scope.text(part) == one}"
    return None


def _stored_results(function: str, scope: Scope) -> Iterator[str]:
    """The attributes that are set, anywhere in the file, from a call of this function."""
    for node in scope.whole_file:
        match node:
            case ast.Assign([ast.Attribute(ast.Name("self"), name)], ast.Call() as call):
                if _name_called(call) == function and node not in scope.parents:
                    yield f"self.{name}"


def _axis(call: ast.Call, scope: Scope) -> str | None:
    return next((scope.text(word.value) for word in call.keywords if word.arg == "axis"), None)


def _name_called(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", getattr(call.func, "id", "")))


def _is_method_call(call: ast.Call, scope: Scope) -> bool:
    """Whether this is `value.f(...)`, rather than `module.f(value)` or `self.f(value)`."""
    return isinstance(call.func, ast.Attribute) and scope.is_value(call.func.value)


def _subject(call: ast.Call, scope: Scope) -> ast.expr | None:
    """What the function is applied to: x in both `np.sum(x, 0)` and `x.sum(0)`."""
    if isinstance(call.func, ast.Attribute) and _is_method_call(call, scope):
        return call.func.value
    return call.args[0] if call.args and scope.kind(call) > Kind.INTEGER else None


def _applied(call: ast.Call, subject: str, scope: Scope) -> str:
    arguments = [scope.text(argument) for argument in [*call.args, *call.keywords]]
    if _is_method_call(call, scope):
        return f"({subject}).{_name_called(call)}({', '.join(arguments)})"
    return f"{scope.text(call.func)}({', '.join([subject, *arguments[1:]])})"


def _with_keyword(call: ast.Call, name: str, value: str, scope: Scope) -> str:
    kept = [*call.args, *(keyword for keyword in call.keywords if keyword.arg != name)]
    return f"{scope.text(call.func)}({', '.join([*map(scope.text, kept), f'{name}={value}'])})"


def _swaps(parts: list[str]) -> Iterator[tuple[tuple[int, int], list[str]]]:
    for i, j in itertools.combinations(range(len(parts)), 2):
        if parts[i] != parts[j]:
            swapped = list(parts)
            swapped[i], swapped[j] = parts[j], parts[i]
            yield (i, j), swapped
