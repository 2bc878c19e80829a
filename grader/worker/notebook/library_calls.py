"""What a call may do when its code is not the student's. libraries.py has the facts."""

import re
from collections.abc import Callable

import numpy as np

from grader.worker.notebook import libraries as known
from grader.worker.notebook.heap import Heap
from grader.worker.notebook.things import (
    ANY_ATTRIBUTE,
    ITEMS,
    Arguments,
    Class,
    Constant,
    Container,
    Function,
    Library,
    Method,
    Thing,
    Value,
    is_data,
    items,
    union,
    within,
)

ANY_FILE, UNNAMED_FILE = "<any>", "<unnamed>"


class LibraryCalls:
    def __init__(
        self,
        heap: Heap,
        call: Callable[[Value, Arguments, object], Value],
        methods: Callable[[Value], Value],
    ) -> None:
        self.heap, self._call, self._methods = heap, call, methods

    def function(self, library: Library, arguments: Arguments, place: object) -> Value:
        heap, name, given = self.heap, library.name, arguments.all
        root, last = _ends(name)
        self._note_randomness(name)
        self._note_files(name, arguments, place)
        self._note_changed_arguments(name, arguments)
        if re.fullmatch(known.PLOTS, name):
            heap.change_setting(heap.library("figure"))
            self._result(place, given, self._callbacks(given, with_methods=False))
            return {heap.library("figure")}
        if re.fullmatch(known.SETTINGS, last) and not (root == "numpy" and "_" not in last):
            heap.change_setting(library)
        if last in known.GENERATOR_MAKERS:  # its methods are like the functions of numpy.random
            generator = heap.new(Library, place, name="generator", is_used_up=True)
            return {generator, *(thing for thing in given if thing.is_used_up)}

        if name in ("builtins.isinstance", "builtins.issubclass"):
            return {heap.new(Thing, place)}
        if re.fullmatch(known.STATELESS, name) and not self._callbacks(given, with_methods=True):
            return {heap.library(f"{root}.stateless")}
        calls_methods = root not in known.NEVER_RANDOM or name == "builtins.getattr"
        callbacks = self._callbacks(given, calls_methods)
        result = self._result(place, given, callbacks)
        result.is_array &= bool(re.fullmatch(known.ARRAY_MAKERS, name))
        if root == "builtins" and last in known.FRESH_BUILTINS:
            return {result}
        if root in ("builtins", "copy") and last in known.SHALLOW_COPIES:
            heap.add(result.parts[ITEMS], items(given) | items(items(given)))
            heap.add(result.parts[ITEMS], union(arguments.named.values()))
            return {result, *(thing for thing in given if self._methods({thing}))}
        if name == "copy.deepcopy":  # the student's objects keep their methods
            return {result, *(thing for thing in within(given) if self._methods({thing}))}
        if last == "load" and root != "json":  # a pickle may hold the student's objects
            heap.add(result.watches, heap.classes)
            heap.effects.uses |= heap.classes
        is_fresh = re.match(known.FRESH_MODULES, name) and not re.fullmatch(known.NUMPY_VIEWS, last)
        if is_fresh and not self._works_in_place(arguments):
            return {result, *arguments.named.get("out", ()), *self._out(name, arguments)}

        heap.add(result.callbacks, callbacks)  # it may call them later, as `map` and `partial` do
        if re.fullmatch(known.USED_UP, name):
            result.is_used_up = True
            heap.add(result.parts[ITEMS], {heap.new(Thing, (place, "item")), *given})
            return {result}
        if last[:1].isupper() or root not in known.CAREFUL:  # an object may keep what it is given
            heap.add(result.parts[ITEMS], given)
            result.is_random |= root not in known.NEVER_RANDOM
            result.works_in_place |= self._works_in_place(arguments)
            if root in known.CAREFUL and last not in known.WRAPPERS:
                return {result}
        return self._view(result, given)

    def method(self, receivers: Value, name: str, arguments: Arguments, place: object) -> Value:
        heap, given = self.heap, arguments.all
        if name != "call" and not any(hasattr(kind, name) for kind in (list, dict, set)):
            receivers = {thing for thing in receivers if not isinstance(thing, Container)}
        self._note_files(f"method.{name}", arguments.after(receivers), place)
        self._note_changed_arguments(f"method.{name}", arguments)
        callbacks = self._callbacks(given, with_methods=False)
        if name not in known.SHALLOW_METHODS:  # a pipeline calls the student's steps
            callbacks |= self._methods(within(given | receivers))
        elif name != "sort":
            callbacks = set()
        result = self._result(place, given | receivers, callbacks)
        result.is_array &= name not in known.LIST_METHODS and all(t.is_array for t in receivers)
        if self._works_in_place(arguments):
            heap.change_within(receivers)
            heap.change(receivers, given)
            return self._view(result, receivers)
        if any(thing.works_in_place for thing in within(receivers)):
            heap.change_within(given)
            heap.add(result.parts[ITEMS], given)
        heap.effects.may_draw |= name == "sample" or name not in known.COMMON_METHODS

        if name in known.FRESH_METHODS or re.fullmatch(known.WRITES_FILES, name):
            return {result, *arguments.named.get("out", ())}
        held = items(receivers)
        if name == "copy":
            heap.add(result.parts[ITEMS], held)
            return {result}
        if name in known.SHALLOW_METHODS:
            stored = within(given) if name in ("extend", "update") else given
            heap.change(receivers, None if name in ("pop", "remove") else stored)
        elif name == "backward":
            heap.change_within(_sources(receivers))
        elif name not in known.VIEW_METHODS:
            heap.change_within(receivers)
            for thing in receivers:  # a module keeps its layers, but a model only reads its data
                keeps = isinstance(thing, Container) or name.startswith(("add", "put", "set", "__"))
                heap.add(thing.parts[ITEMS] if keeps else thing.watches, given)
                heap.add(thing.callbacks, self._callbacks(given, with_methods=False))
            if name in known.FITTING_METHODS:
                return self._view(result, result.parts[ITEMS])
            return self._view(result, held)
        functions = {thing for thing in held if isinstance(thing, Function | Class | Library)}
        return self._view(result, held | given) | functions

    def _result(self, place: object, given: Value, callbacks: Value) -> Thing:
        """A new thing, which may hold whatever the callbacks return."""
        heap, result = self.heap, self.heap.new(Thing, place, is_array=True)
        heap.add(result.sources, given)
        if callbacks:
            data = Arguments([], {}, set(filter(is_data, within(given))))
            heap.add(result.parts[ITEMS], self._call(callbacks, data, place))
        return result

    def _callbacks(self, given: Value, with_methods: bool) -> Value:
        """What a library may call, among the things that it is given."""
        inside = within(given)
        found: Value = {thing for thing in inside if isinstance(thing, Function | Method)}
        found |= {thing for thing in given if isinstance(thing, Class) or _acts(thing)}
        return found | self._methods(inside) if with_methods else found

    def _view(self, result: Thing, shared: Value) -> Value:
        """The result may be any of the shared things, or hold them."""
        data = {thing for thing in within(shared) if is_data(thing) and not thing.is_used_up}
        inside_used_up = within({thing for thing in shared if thing.is_used_up})
        self.heap.add(result.parts[ITEMS], data & (shared | inside_used_up))
        return {result, *data}

    def _note_changed_arguments(self, name: str, arguments: Arguments) -> None:
        heap = self.heap
        root, last = _ends(name)
        heap.change(arguments.named.get("out", set()) | self._out(name, arguments))
        first = union(arguments.positional[:1]) or arguments.all
        if root not in known.CAREFUL and root != "method":
            heap.change(arguments.all, arguments.all)
            heap.change_within(arguments.all)
        elif last in known.CHANGES_FIRST_ARGUMENT:
            key = ANY_ATTRIBUTE if last == "setattr" else ITEMS
            heap.change(first, union(arguments.positional[1:]), key)
        elif root != "method" and (last.endswith("_") or self._works_in_place(arguments)):
            heap.change_within(arguments.all)

    def _out(self, name: str, arguments: Arguments) -> Value:
        """The arguments that NumPy writes its result to, by their position."""
        root, _, last = name.partition(".")
        if root != "numpy":
            return set()
        position = known.OUT_POSITIONS.get(last) or getattr(vars(np).get(last), "nin", None)
        return union(arguments.positional[position:]) if position else set()

    def _works_in_place(self, arguments: Arguments) -> bool:
        return any(
            _texts(value) != ["True" if name == "copy" else "False"]
            for name, value in arguments.named.items()
            if re.fullmatch(known.IN_PLACE_KEYWORDS, name)
        )

    def _note_randomness(self, name: str) -> None:
        effects, root = self.heap.effects, name.partition(".")[0]
        module, _, last = name.rpartition(".")
        generator = known.GLOBAL_GENERATORS.get(module)
        if re.fullmatch(known.RANDOM_STATE, last):  # which might leave the state just as it was
            effects.draws |= {generator} if generator else {*known.GLOBAL_GENERATORS.values()}
        elif generator and generator != "torch" and last not in known.GENERATOR_MAKERS:
            effects.draws.add(generator)
        effects.may_draw |= bool(generator or effects.draws) or root not in known.NEVER_RANDOM
        effects.may_draw |= name.startswith("numpy.") and "rand" in name

    def _note_files(self, name: str, arguments: Arguments, place: object) -> None:
        """Files are told apart by the first part of their names, where the code spells it out."""
        heap = self.heap
        root, last = _ends(name)
        if last in ("dump", "load") and root in ("json", "pickle"):
            return  # they use a file that `open` has told of
        modes = _texts(arguments.named.get("mode") or union(arguments.positional[1:2]))
        opens = last in ("open", "ZipFile", "File")
        writes = opens and (modes is None or any(set(mode) & set("wax+") for mode in modes))
        writes = writes or bool(re.fullmatch(known.WRITES_FILES, last))
        stems = set()
        for value in arguments.positional:
            matches = [re.fullmatch(known.FILE_NAME, text) for text in _texts(value) or []]
            if all(matches):
                stems |= {match[1].lower() for match in matches if match}
        if last == "write_file":
            heap.effects.changes.add(heap.process)  # any import may need it
        if re.fullmatch(known.CHANGES_FOLDERS, name):
            writes, stems = True, set()
        if writes:
            written = {heap.files[key] for key in [*(stems or [UNNAMED_FILE]), ANY_FILE]}
            heap.effects.changes |= written
            for file in written if opens else ():  # later statements may write to the handle
                heap.add(file.watches, {heap.new(Thing, place)})
        if re.fullmatch(known.READS_FILES, last) or (
            root not in known.CAREFUL and root != "method"
        ):
            keys = [*stems, UNNAMED_FILE] if stems else [ANY_FILE]
            heap.effects.uses |= {heap.files[key] for key in keys}


def _ends(name: str) -> tuple[str, str]:
    """The first and last parts of a dotted name."""
    return name.partition(".")[0], name.rpartition(".")[2]


def _texts(value: Value) -> list[str] | None:
    """The constants that an argument may be, or None if it may be something else."""
    texts = [thing.text for thing in value if isinstance(thing, Constant)]
    return texts if len(texts) == len(value) else None


def _acts(thing: Thing) -> bool:
    """Whether this is a library's function that does more than compute, as in `map(shuffle, x)`."""
    return isinstance(thing, Library) and (
        "rand" in thing.name or thing.name.rpartition(".")[2] in known.CHANGES_FIRST_ARGUMENT
    )


def _sources(value: Value) -> Value:
    found = within(value)
    while new := within(union(thing.sources for thing in found)) - found:
        found |= new
    return found
