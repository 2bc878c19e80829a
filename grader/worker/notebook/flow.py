"""Follows a notebook's code, without running it, to learn what each statement may do.

The student's functions and helper modules are followed too. Within a statement the order of
events is ignored: it is gone through again and again, until nothing new turns up.
"""

import ast
import builtins
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib.util import resolve_name

from grader.worker.notebook import libraries as known
from grader.worker.notebook.heap import CannotFollow, Heap, parameters
from grader.worker.notebook.library_calls import ANY_FILE, UNNAMED_FILE, LibraryCalls
from grader.worker.notebook.things import (
    ANY_ATTRIBUTE,
    ITEMS,
    Arguments,
    Class,
    Constant,
    Container,
    Effects,
    Function,
    Instance,
    Library,
    Method,
    Scope,
    Thing,
    Value,
    can_be_remade,
    is_data,
    is_library,
    items,
    reach,
    union,
    within,
)
from grader.worker.rewriting import bound_names

# A helper module's code and its package, by the name in an import statement. None for a library.
FindHelper = Callable[[str], tuple[ast.Module, str] | None]
CALLABLE = (Function, Method, Class)
RETURNED, YIELDED = "return", "yield"  # keys among a scope's variables


def effects_of(statements: list[ast.stmt], find_helper: FindHelper) -> list[Effects]:
    flow = _Flow(find_helper)
    return [flow.effects_of(number, node) for number, node in enumerate(statements)]


class _Flow:
    def __init__(self, find_helper: FindHelper) -> None:
        self.heap, self.find_helper = Heap(), find_helper
        self.libraries = LibraryCalls(self.heap, self.call, self.methods)
        # A name may keep an earlier value, since the statement that rebinds it may raise.
        self.globals: dict[str, Value] = defaultdict(set)
        self.stars: set[str] = set()  # the libraries from which everything was imported
        self.helpers: dict[str, Scope | None] = {}
        self.helper_code: dict[Scope, ast.Module] = {}
        self.surely_bound: set[str] = set()  # by the current statement, so far
        self.followed: Value = set()  # the scopes entered in this round
        self.bound_from_afar: set[str] = set()  # by any code so far
        self.in_function = False

    def effects_of(self, number: int, node: ast.stmt) -> Effects:
        self.heap.begin(number)
        effects, self.in_function = self.heap.effects, False
        self.bound_from_afar |= _bound_from_afar(node)
        try:
            self.follow(node)
        except (CannotFollow, RecursionError):
            self.assume_the_worst(node)
        effects.changes = {thing for thing in effects.changes if thing.born != number}
        effects.changes |= {module for name in effects.imports if (module := self.helpers[name])}
        for name, value in effects.binds.items():
            self.globals[name] |= value
        return effects

    def assume_the_worst(self, node: ast.stmt) -> None:
        heap, effects = self.heap, self.heap.effects
        own_code = Scope(heap.number, home=heap.number)
        files = {heap.files[ANY_FILE], heap.files[UNNAMED_FILE]}
        effects.touches = reach(union(self.globals.values()))
        effects.reads |= {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
        effects.reads |= {"eval", *self.globals}
        effects.uses |= {own_code, *files}
        data = {thing for thing in effects.touches if is_data(thing) and can_be_remade(thing)}
        effects.changes |= data | files
        effects.changes |= {t for t in effects.touches if type(t) is Scope or _has_fields(t)}
        effects.may_draw = True
        made = Thing(heap.number, watches={own_code})
        made.parts[ITEMS] = data
        for thing in data:  # anything may have been stored in it
            thing.parts[ITEMS].add(made)
        for name in bound_names(node) | self.bound_from_afar:
            effects.binds[name] |= {made, *effects.touches}

    def follow(self, node: ast.stmt) -> None:
        heap = self.heap
        effects, heap.has_grown = heap.effects, True
        has_loop = any(isinstance(part, ast.For | ast.While) for part in ast.walk(node))
        while heap.has_grown:
            heap.has_grown, heap.may_change_settings = False, not has_loop
            self.surely_bound, self.followed = set(), set()
            self.run(node)
            touched = reach(effects.touches)
            data = {thing for thing in effects.touches if is_data(thing)}
            for thing in touched:
                if thing.callbacks:
                    given = data if isinstance(thing, Instance) else within({thing})
                    returned = self.call(thing.callbacks, Arguments([], {}, given), node)
                    heap.add(thing.parts[ITEMS], returned)
        effects.touches = touched
        effects.may_draw |= any(thing.is_random for thing in touched)
        effects.seeds = self.generator_seeded_by(node)

    def generator_seeded_by(self, node: ast.stmt) -> str | None:
        match node:
            case ast.Expr(ast.Call(callee, [ast.Constant() | ast.Name()])):
                match list(self.value(callee)):
                    case [Library(name=name)] if name.rpartition(".")[2] in known.SEEDS:
                        return known.GLOBAL_GENERATORS.get(name.rpartition(".")[0])
        return None

    # Statements

    def run(self, node: ast.AST) -> None:
        heap = self.heap
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if _pair_up(targets, values):
                for target, value in zip(targets, list(map(self.value, values)), strict=True):
                    self.assign(target, value)
            case ast.Assign():
                value = self.value(node.value)
                for target in node.targets:
                    self.assign(target, value)
            case ast.AnnAssign():
                self.value(node.annotation)
                if node.value:
                    self.assign(node.target, self.value(node.value))
            case ast.AugAssign():
                old, operand = self.value(node.target), self.value(node.value)
                heap.change(old, _shared_items(node.op, operand))
                if isinstance(node.op, ast.Add):  # a list takes the rows of an array
                    heap.change({t for t in old if isinstance(t, Container)}, items(operand))
                for thing in filter(is_data, old):
                    heap.add(thing.sources, operand)
                self.assign(node.target, old | self.computed(node, old | operand))
            case ast.Delete():
                for target in node.targets:
                    self.value(target)
                    self.assign(target, set())
            case ast.Return(value=ast.expr() as returned) if heap.scope:
                heap.add(heap.scope.parts[RETURNED], self.value(returned))
            case ast.For() | ast.AsyncFor():
                each = items(self.value(node.iter))
                with self.branch():
                    self.assign(node.target, each)
                    self.run_all(node.body)
                self.run_branch(node.orelse)
            case ast.withitem():
                manager = self.value(node.context_expr)
                if node.optional_vars:
                    self.assign(node.optional_vars, manager | items(manager))
            case ast.ExceptHandler(name=str(name)):
                self.read(name)  # which Python deletes afterwards
                self.bind(name, {heap.new(Thing, node)})
                self.run_all([*filter(None, [node.type]), *node.body])
            case ast.Match():
                subject = within(self.value(node.subject))
                for case in node.cases:
                    with self.branch():
                        for name in bound_names(case.pattern):
                            self.bind(name, subject)
                        self.run(case)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self.bind(node.name, self.decorated(node, self.function(node)))
            case ast.ClassDef():
                self.bind(node.name, self.decorated(node, self.define_class(node)))
            case ast.Import():
                for alias in node.names:
                    module = self.import_(alias.name)
                    top = alias.name.partition(".")[0]
                    self.bind(alias.asname or top, {module if alias.asname else self.import_(top)})
            case ast.ImportFrom():
                self.import_from(node)
            case ast.expr():
                self.value(node)
            case _:  # such as `if`, `while`, `try` and `with`, any of whose blocks may not finish
                with self.branch():
                    for name, child in ast.iter_fields(node):
                        nodes = child if isinstance(child, list) else [child]
                        nodes = [each for each in nodes if isinstance(each, ast.AST)]
                        if name == "handlers":
                            for handler in nodes:
                                self.run_branch([handler])
                        elif name == "items":  # what `with` binds is there for its body
                            self.run_all(nodes)
                        else:
                            self.run_branch(nodes)

    def run_all(self, nodes: Iterable[ast.AST]) -> None:
        for node in nodes:
            self.run(node)

    def run_branch(self, nodes: Iterable[ast.AST]) -> None:
        with self.branch():
            self.run_all(nodes)

    @contextmanager
    def branch(self) -> Iterator[None]:
        before = set(self.surely_bound)
        yield
        self.surely_bound = before

    @contextmanager
    def inside(self, scope: Scope, is_function: bool) -> Iterator[None]:
        heap = self.heap
        before = heap.scope, self.in_function, heap.may_change_settings
        heap.scope, self.in_function = scope, self.in_function or is_function
        heap.may_change_settings &= not is_function or scope.names is None
        with self.branch():
            yield
        heap.scope, self.in_function, heap.may_change_settings = before

    def assign(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name():
                self.bind(target.id, value)
            case ast.Tuple() | ast.List():
                for part in target.elts:
                    self.assign(part, items(value))
            case ast.Starred():
                self.assign(target.value, self.heap.container(target, value))
            case ast.Attribute() | ast.Subscript():
                owner = self.value(target.value)
                if isinstance(target, ast.Attribute):
                    self.heap.change(owner, value, target.attr)
                else:
                    self.value(target.slice)
                    spreads = isinstance(target.slice, ast.Slice)
                    self.heap.change(owner, items(value) if spreads else value)
                libraries = [thing for thing in owner if isinstance(thing, Library)]
                if len(libraries) == len(owner):
                    for library in libraries:
                        self.heap.change_setting(library)

    # Names

    def owner(self, name: str, scope: Scope | None) -> Scope | None:
        """The scope in which a name lives. None is the notebook."""
        is_global = False
        while scope and scope.names is not None:
            is_global |= name in scope.declared_global
            if name in scope.names and not is_global:
                break
            scope = scope.outer
        return scope

    def bind(self, name: str, value: Value) -> None:
        if scope := self.owner(name, self.heap.scope):
            self.heap.change({scope}, value, name)
        else:
            self.heap.add(self.heap.effects.binds[name], value)
            self.surely_bound.add(name)

    def read(self, name: str) -> Value:
        effects, scope = self.heap.effects, self.owner(name, self.heap.scope)
        value: Value = set()
        if isinstance(scope, Class):  # whose body may read a name before it binds it
            value, scope = set(scope.parts[name]), self.owner(name, scope.outer)
        if scope:
            value |= scope.parts[name]
        else:
            value |= effects.binds.get(name, set())
            if self.in_function or name not in self.surely_bound:
                value |= self.globals[name]
                if not hasattr(builtins, name):
                    value |= self.globals["*"]
                if not self.in_function:
                    effects.reads.add(name)
        if not scope or scope.names is None:
            if hasattr(builtins, name) or name in ("display", "get_ipython"):
                value.add(self.heap.library(f"builtins.{name}"))
            elif not value:
                value |= {self.heap.library(f"{star}.{name}") for star in self.stars}
        self.heap.add(effects.touches, value)
        return value

    # Imports

    def import_(self, name: str) -> Thing:
        heap = self.heap
        if name not in self.helpers:
            self.helpers[name] = None
            if found := self.find_helper(name):
                self.helpers[name] = helper = Scope(heap.number, module=found[1])
                self.helper_code[helper] = found[0]
                heap.effects.imports.add(name)
        module = self.helpers[name]
        package, _, last = name.rpartition(".")
        if not module:
            if package and not self.in_function:  # which adds an attribute to the package
                heap.effects.changes.add(heap.library(name.partition(".")[0]))
            if ".experimental." in name:  # such an import switches a feature on
                heap.change_setting(heap.library(name))
            heap.effects.uses.add(heap.library(name))
            return heap.library(name)
        heap.effects.uses.add(module)
        if module.born == heap.number and module not in self.followed:
            self.followed.add(module)
            with self.inside(module, is_function=True):
                self.run_all(self.helper_code[module].body)
        if package and isinstance(parent := self.import_(package), Scope):
            heap.change({parent}, {module}, last)
        return module

    def import_from(self, node: ast.ImportFrom) -> None:
        name = "." * node.level + (node.module or "")
        if node.level:
            helper = self.owner("", self.heap.scope)
            try:
                name = resolve_name(name, helper.module if helper else None)
            except ImportError:
                return  # as it will when it runs
        module = self.import_(name)
        for alias in node.names:
            member = f"{name}.{alias.name}"
            if alias.name == "*":
                self.bind("*", set())
                if isinstance(module, Library):
                    self.stars.add(name)
                for each, value in list(module.parts.items()):
                    self.bind(each, value)
            elif isinstance(module, Library):
                self.bind(alias.asname or alias.name, {self.import_(member)})
            else:
                if self.find_helper(member):
                    self.import_(member)
                self.bind(alias.asname or alias.name, module.parts[alias.name])

    # Definitions

    def function(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.GeneratorExp
    ) -> Function:
        heap = self.heap
        outer = heap.scope
        while isinstance(outer, Class):
            outer = outer.outer
        function = heap.new(Function, node, node=node, outer=outer, home=heap.home)
        if outer:
            function.watches.add(outer)
        if not isinstance(node, ast.GeneratorExp):
            signature = node.args
            positional = [*signature.posonlyargs, *signature.args]
            for parameter, default in [
                *zip(positional[::-1], signature.defaults[::-1], strict=False),
                *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
            ]:
                heap.add(function.parts[f"={parameter.arg}"], self.value(default))
            for parameter in parameters(signature):
                self.value(parameter.annotation)
            self.value(getattr(node, "returns", None))
        return function

    def define_class(self, node: ast.ClassDef) -> Class:
        heap = self.heap
        names = {name for statement in node.body for name in bound_names(statement)}
        made = heap.new(Class, node, outer=heap.scope, names=names, home=heap.home)
        heap.add(made.bases, union(map(self.value, [*node.bases, *node.keywords])))
        heap.add(made.watches, made.bases)
        heap.classes.add(made)
        with self.inside(made, is_function=False):
            self.run_all(node.body)
        return made

    def decorated(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, definition: Thing
    ) -> Value:
        """A library's decorator is taken to leave the meaning alone, as caches and compilers do."""
        value = {definition}
        for decorator in reversed(node.decorator_list):
            callee = decorator.func if isinstance(decorator, ast.Call) else decorator
            owners = self.value(callee.value) if isinstance(callee, ast.Attribute) else set()
            functions: Value = {thing for thing in owners if isinstance(thing, Function)}
            own: Value = {t for t in self.value(decorator) if isinstance(t, CALLABLE)}
            if own and not functions:
                value = self.call(own, Arguments([value], {}, set()), decorator)
            elif isinstance(definition, Function):
                definition.decorators.add(ast.unparse(callee).rpartition(".")[2])
            for function in functions:  # as with `@f.register`
                self.heap.change({function}, value, ANY_ATTRIBUTE)
                self.heap.add(function.callbacks, value)
        return value

    # Expressions

    def value(self, node: ast.AST | None) -> Value:
        heap = self.heap
        match node:
            case None:
                return set()
            case ast.Name():
                return self.read(node.id)
            case ast.Constant():
                return {heap.new(Constant, node, text=str(node.value))}
            case ast.Attribute():
                found, unknown = self.attribute(self.value(node.value), node.attr)
                if unknown and node.attr in known.NUMBERS:
                    return found | {heap.new(Thing, node, is_array=True)}
                return found | within(unknown)
            case ast.Subscript():
                owner = self.value(node.value)
                self.value(node.slice)
                if isinstance(node.slice, ast.Slice):
                    arrays = {thing for thing in owner if not isinstance(thing, Container)}
                    return items(arrays) | heap.container(node, items(owner - arrays))
                others = {t for t in owner if not is_data(t) and not is_library(t, "figure")}
                made = {heap.new(Thing, node)} if others else set()  # as by `np.c_[a, b]`
                return items(owner - others) | made
            case ast.Call():
                return self.call_expression(node)
            case ast.BinOp():
                return self.computed(node, self.value(node.left) | self.value(node.right))
            case ast.Compare(ast.Constant(str(name)), _, [ast.Call(ast.Name(function), [])]) if (
                function in ("globals", "locals", "vars", "dir")
            ):
                return self.computed(node, self.read(name))
            case ast.UnaryOp() | ast.Compare() | ast.JoinedStr() | ast.Slice():
                return self.computed(node, self.values_in(node))
            case ast.Tuple(elts=[]):
                return {heap.new(Constant, node)}
            case ast.List() | ast.Tuple() | ast.Set():
                return heap.container(node, self.values_in(node))
            case ast.Dict():
                spread = [v for key, v in zip(node.keys, node.values, strict=True) if key is None]
                held = self.values_in(node) | items(union(map(self.value, spread)))
                return heap.container(node, held)
            case ast.Starred():
                return items(self.value(node.value))
            case ast.NamedExpr():
                value = self.value(node.value)
                self.bind(node.target.id, value)
                return value
            case ast.Lambda():
                return {self.function(node)}
            case ast.ListComp() | ast.SetComp() | ast.DictComp():
                return heap.container(node, self.comprehension(node))
            case ast.GeneratorExp():
                iterated = self.value(node.generators[0].iter)
                body = self.function(node)
                return self.generator(node, body, self.comprehension(node) | iterated)
            case ast.Yield() | ast.YieldFrom() if heap.scope:
                yielded = within(self.value(node.value)) | {heap.new(Thing, node)}
                heap.add(heap.scope.parts[YIELDED], yielded)
                return yielded
        with self.branch():  # such as `a or b`, which is one of its operands
            return self.values_in(node)

    def values_in(self, node: ast.AST) -> Value:
        value: Value = set()
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                with self.branch():
                    value |= self.value(child)
        return value

    def computed(self, node: ast.AST, operands: Value) -> Value:
        heap = self.heap
        result = heap.new(Thing, node, is_array=True)
        heap.add(result.sources, operands)
        heap.add(result.parts[ITEMS], _shared_items(getattr(node, "op", None), operands))
        result.is_array &= not result.parts[ITEMS] and Container not in map(type, operands)
        return {result} | items({thing for thing in operands if isinstance(thing, Instance)})

    def comprehension(
        self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
    ) -> Value:
        heap = self.heap
        names = {name for loop in node.generators for name in bound_names(loop.target)}
        first = self.value(node.generators[0].iter)
        scope = heap.new(Scope, node, outer=heap.scope, names=names, home=heap.home)
        with self.inside(scope, is_function=False):
            for loop in node.generators:
                iterated = first if loop is node.generators[0] else self.value(loop.iter)
                self.assign(loop.target, items(iterated))
                self.run_all(loop.ifs)
            return self.values_in(node)

    def generator(self, place: object, function: Function, held: Value) -> Value:
        made = self.heap.new(Thing, place, is_used_up=True, callbacks={function})
        self.heap.add(made.parts[ITEMS], held)
        return {made}

    def attribute(self, owners: Value, name: str) -> tuple[Value, Value]:
        """What the attribute is known to be, and the owners of which it is an unknown part."""
        heap = self.heap
        found: Value = set()
        unknown: Value = set()
        for owner in list(owners):
            if isinstance(owner, Library):
                found.add(heap.library(f"{owner.name}.{name}"))
                continue
            own = set(owner.parts.get(name, ()))
            found |= owner.parts.get(ANY_ATTRIBUTE, set())
            kind = owner.of if isinstance(owner, Instance) else owner
            for each in kind.lineage() if isinstance(kind, Class) else []:
                for member in list(each.parts.get(name, ())):
                    own |= self.bound(member, owner)
                for member in list(each.parts.get(ANY_ATTRIBUTE, ())):
                    found |= self.bound(member, owner)
            if isinstance(kind, Class) and own:
                found |= own | owner.parts[ITEMS] | ({kind} if name == "__class__" else set())
            elif name in known.PLOTTING_ATTRIBUTES and is_data(owner) and not own:
                found.add(heap.library("figure.plot"))
            else:
                found |= own
                if not (own and isinstance(owner, Scope | Function)):
                    unknown.add(owner)
        return found, unknown

    def bound(self, member: Thing, owner: Thing) -> Value:
        """A member of a class, as it is when taken from that owner."""
        if not isinstance(member, Function) or "staticmethod" in member.decorators:
            return {member}
        if "classmethod" in member.decorators:
            owner = (owner.of or owner) if isinstance(owner, Instance) else owner
        elif isinstance(owner, Class):
            return {member}
        method = self.heap.method(member, owner)
        if member.decorators & {"property", "cached_property"}:
            return self.call({method}, Arguments([], {}, set()), method)
        return {method}

    def methods(self, value: Value) -> Value:
        """Those of the student's own objects."""
        return {
            self.heap.method(member, thing)
            for thing in value
            if isinstance(thing, Instance) and thing.of
            for each in thing.of.lineage()
            for name, members in each.parts.items()
            for member in members
            if isinstance(member, Function) and name != "__init__"
        }

    # Calls

    def call_expression(self, node: ast.Call) -> Value:
        match node:
            case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(name))]):
                self.read("getattr")
                found, unknown = self.attribute(self.value(owner), name)
                return found | within(unknown)
        arguments = Arguments([], {}, set())
        for argument in node.args:
            if isinstance(argument, ast.Starred) or arguments.anywhere:
                arguments.anywhere.update(self.value(argument) or {self.heap.new(Thing, argument)})
            else:
                arguments.positional.append(self.value(argument))
        for keyword in node.keywords:
            if keyword.arg:
                arguments.named[keyword.arg] = self.value(keyword.value)
            else:
                arguments.anywhere.update(items(self.value(keyword.value)))
        if not isinstance(node.func, ast.Attribute):
            return self.call(self.value(node.func), arguments, node)
        found, unknown = self.attribute(self.value(node.func.value), node.func.attr)
        result = self.call(found, arguments, node)
        if unknown:
            result |= self.libraries.method(unknown, node.func.attr, arguments, node)
        return result

    def call(self, callees: Value, arguments: Arguments, place: object) -> Value:
        result: Value = set()
        for callee in list(callees):
            match callee:
                case Function():
                    result |= self.call_function(callee, arguments)
                case Method(function=Function() as function, receiver=Thing() as receiver):
                    result |= self.call_function(function, arguments.after({receiver}))
                case Class():
                    result.add(self.instantiate(callee, arguments, place))
                case Library():
                    result |= self.call_library(callee, arguments, place)
                case Instance():
                    found, unknown = self.attribute({callee}, "__call__")
                    result |= self.call({t for t in found if not is_data(t)}, arguments, place)
                    if unknown:
                        result |= self.libraries.method(unknown, "call", arguments, place)
                case Thing() if callee.callbacks:  # a wrapper, such as `np.vectorize(f)`
                    given = Arguments([], {}, arguments.all | within({callee}))
                    result |= self.call(callee.callbacks, given, place)
                    result.add(self.heap.new(Thing, place))
                case _ if is_data(callee):
                    result |= self.libraries.method({callee}, "call", arguments, place)
        return result

    def call_library(self, library: Library, arguments: Arguments, place: object) -> Value:
        name = library.name.removeprefix("builtins.")
        lists_names = name in ("locals", "vars") and not arguments.all
        if name in ("eval", "exec", "globals") or (lists_names and not self.in_function):
            raise CannotFollow
        if scope := self.heap.scope:
            if lists_names:
                return self.heap.container(place, union(scope.parts.values()))
            if name == "super":
                return self.super_(scope, place)
        return self.libraries.function(library, arguments, place)

    def super_(self, scope: Scope, place: object) -> Value:
        """The object itself, which has every version of a method, and the part from a library."""
        heap, value = self.heap, union(scope.parts.values())
        value = {thing for thing in value if isinstance(thing, Instance | Class)}
        for thing in list(value):
            if isinstance(thing, Instance) and thing.of and thing.of.extends_library:
                inherited = heap.new(Thing, place)
                heap.add(inherited.parts[ITEMS], {thing})
                heap.add(thing.watches, {inherited})
                value.add(inherited)
        return value

    def instantiate(self, kind: Class, arguments: Arguments, place: object) -> Instance:
        heap = self.heap
        made = heap.new(Instance, (place, kind), of=kind, watches={kind})
        made.is_random = kind.extends_library
        found, unknown = self.attribute({made}, "__init__")
        self.call({thing for thing in found if isinstance(thing, Method)}, arguments, place)
        heap.add(made.parts[ITEMS], arguments.all if unknown else set())
        for method in self.methods({made}):  # those that are called without being named
            assert isinstance(method, Method) and method.function
            name = getattr(method.function.node, "name", "__")
            is_special = name.startswith("__") or "setter" in method.function.decorators
            if name != "__call__" and (is_special or kind.extends_library):
                heap.add(made.callbacks, {method})
        return made

    def call_function(self, function: Function, arguments: Arguments) -> Value:
        heap, node = self.heap, function.node
        assert node
        if function.born == heap.number:  # so that the globals that it reads are there
            heap.effects.uses.add(function)
        scope = heap.scope_of(function)
        if not isinstance(node, ast.GeneratorExp):
            self.pass_arguments(function, node.args, scope, arguments)
        if scope not in self.followed:
            self.followed.add(scope)
            with self.inside(scope, is_function=True):
                if isinstance(node, ast.GeneratorExp):
                    heap.add(scope.parts[RETURNED], self.comprehension(node))
                elif isinstance(node, ast.Lambda):
                    heap.add(scope.parts[RETURNED], self.value(node.body))
                else:
                    self.run_all(node.body)
        if scope.parts[YIELDED]:
            return self.generator(function, function, scope.parts[YIELDED] | arguments.all)
        return set(scope.parts[RETURNED])

    def pass_arguments(
        self, function: Function, signature: ast.arguments, scope: Scope, arguments: Arguments
    ) -> None:
        heap = self.heap
        positional = [parameter.arg for parameter in [*signature.posonlyargs, *signature.args]]
        given = dict(zip(positional, arguments.positional, strict=False)) | arguments.named
        for parameter in parameters(signature):
            name = parameter.arg
            if parameter in (signature.vararg, signature.kwarg):
                value = heap.container(parameter, arguments.all)
            else:
                value = given.get(name) or arguments.anywhere | function.parts[f"={name}"]
            heap.add(scope.parts[name], value)


def _bound_from_afar(statement: ast.stmt) -> set[str]:
    """The globals that this code may bind other than by a plain assignment. "*" is any name."""
    names: set[str] = set()
    only_read = []
    for node in ast.walk(statement):
        match node:
            case ast.Global():
                names.update(node.names)
            case ast.Subscript(call, ctx=ast.Load()) | ast.Compare(comparators=[call]):
                only_read.append(call)
            case ast.Call(ast.Name("exec")) | ast.Call(ast.Name("globals" | "locals" | "vars"), []):
                if node not in only_read:
                    names.add("*")
    return names


def _has_fields(thing: Thing) -> bool:
    """Whether this is a class with more than methods in it."""
    members = union(thing.parts.values())
    return isinstance(thing, Class) and not all(isinstance(each, Function) for each in members)


def _pair_up(targets: list[ast.expr], values: list[ast.expr]) -> bool:
    has_star = any(isinstance(node, ast.Starred) for node in targets + values)
    return len(targets) == len(values) and not has_star


def _shared_items(operator: ast.AST | None, operands: Value) -> Value:
    """What the result may have in common with the operands, as when lists are added."""
    if not isinstance(operator, ast.Add | ast.Mult | ast.BitOr):
        return set()
    return items({thing for thing in operands if not thing.is_array})
