"""Writes down a check's calls into student code as a program that a student can run."""

import contextlib
import dataclasses
import inspect
import io
import random
import re
import sys
from collections.abc import Iterator, Mapping
from types import FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np

from grader.worker.literals import IMPORTS, NoLiteral, literal
from grader.worker.tracing import Locate, Tracer

MOST_CALLS_SHOWN = 12
MOST_CALLS = 1000
LONGEST_INLINE = 20  # characters; a longer argument gets a line of its own


@dataclasses.dataclass
class Call:
    setup: list[str]  # what the check did since the call before
    arguments: list[str]  # the lines that name its arguments
    text: str
    subject: str | None  # the object whose method it is
    makes: str | None = None  # the name of the object that it gives
    changes: list[str] = dataclasses.field(default_factory=list)  # expressions that it changed
    outcome: str = ""


class Recorder(Tracer):
    """`pristine` holds each module's globals as they were once it had been imported."""

    def __init__(
        self,
        locate: Locate,
        most_steps: int,
        most_seconds: float,
        modules: Mapping[str, ModuleType],
        pristine: Mapping[str, Mapping[str, Any]],
    ) -> None:
        super().__init__(locate, most_steps, most_seconds)
        self.calls: list[Call] = []
        self.is_complete = True  # false once something happens that cannot be written down
        self._locate, self._modules = locate, modules
        self._objects: dict[str, Any] = {}  # by the name that the snippet gives them
        self.imported: set[str] = set()
        self._known = {
            self._prefix(name) + variable: text
            for name in modules.keys() & pristine.keys()
            for variable, text in _literals(pristine[name]).items()
        }
        self._outermost: FrameType | None = None
        self._generators: set[FrameType] = set()

    @property
    def is_for_a_notebook(self) -> bool:
        return not all(map(self._prefix, self._modules))

    def snippet(self) -> str:
        calls, lines = self._needed(), []
        named: dict[str, str] = {}
        for call in calls:
            lines += call.setup
            for line in call.arguments:  # an argument is written again only if it differs
                variable = line.partition(" = ")[0]
                if named.get(variable) != line:
                    lines.append(line)
                named[variable] = line
            for variable in call.changes:
                named.pop(variable, None)
            if call.makes:
                lines.append(f"{call.makes} = {call.text}")
            elif call.outcome in ("None", "self") and (call.changes or call is not calls[-1]):
                lines.append(call.text)
            else:
                lines.append(f"print({call.text})")
        if lines and not lines[-1].startswith("print("):
            lines += [f"print({expression})" for expression in calls[-1].changes]
        body = "\n".join(lines)
        header = [
            line for use, line in IMPORTS.items() if re.search(rf"(?<![\w.]){re.escape(use)}", body)
        ]
        header += [f"import {name}" for name in sorted(self.imported) if self._prefix(name)]
        return "\n".join([*header, body]) if calls and self.is_complete else ""

    def outcomes(self) -> list[str]:
        """What came of each call in the snippet, but for digits that rounding errors can move."""
        return [re.sub(r"-?\d+\.\d+(e.\d+)?", _rounded, call.outcome) for call in self._needed()]

    def run(self, snippet: str) -> None:
        """Record a snippet as it would run in a new Python, or in a new cell of the notebook."""
        notebooks = [module for name, module in self._modules.items() if not self._prefix(name)]
        namespace = vars(notebooks[0]) if notebooks else {}
        _seed_everything(20_240_229)  # any seed but the check's
        with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(BaseException):
            self.start()
            try:
                exec(snippet, namespace)
            finally:
                self.stop()

    def _needed(self) -> list[Call]:
        """Of many calls, only the last and those that made and changed its object."""
        if len(self.calls) <= MOST_CALLS_SHOWN:
            return self.calls
        *earlier, last = self.calls
        if not last.subject:
            return [last]
        related = [call for call in earlier if last.subject in (call.makes, call.subject)]
        return [*(call for call in related if call.makes or call.changes or call.setup), last]

    def _on_call(self, frame: FrameType, event: str, _: Any) -> Any:
        watcher = super()._on_call(frame, event, _)
        if watcher and not self._outermost and frame not in self._generators:
            self._outermost, self._raised, self._call = frame, "", None
            if frame.f_code.co_name != "<module>" and self.is_complete:
                try:
                    self._call = self._write_down(frame)
                    self.calls.append(self._call)
                    self.is_complete = len(self.calls) < MOST_CALLS
                except NoLiteral:
                    self.is_complete = False
        return watcher

    def _on_event(self, frame: FrameType, event: str, argument: Any) -> Any:
        if frame is self._outermost:
            if event == "return":
                self._outermost = None
                if self._call:
                    self._finish(self._call, frame, argument)
            else:
                is_raised = event == "exception"
                self._raised = f"{argument[0].__name__} at {frame.f_lineno}" if is_raised else ""
        return super()._on_event(frame, event, argument)

    def _write_down(self, frame: FrameType) -> Call:
        code, given = frame.f_code, inspect.getargvalues(frame)
        setup = [f"{name} = {text}" for name, text in self._changed_state()]
        self._first = given.locals[given.args[0]] if given.args else None
        function, text, subject, skipped = self._callee(frame, setup)
        call = Call(setup, [], text, subject)
        if code.co_name == "__init__" and skipped:
            call.makes = self._adopt(self._first)
        self._passed: dict[str, tuple[Any, str]] = {}
        parameters = list(inspect.signature(function, follow_wrapped=False).parameters.values())
        arguments = []
        for position, parameter in enumerate(parameters[skipped:]):
            name, value = parameter.name, given.locals[parameter.name]
            if parameter.kind is parameter.VAR_POSITIONAL:
                arguments += [self._argument(f"a{n}", part, call) for n, part in enumerate(value)]
            elif parameter.kind is parameter.VAR_KEYWORD:
                arguments += [f"{k}={self._argument(k, v, call)}" for k, v in value.items()]
            elif value is not parameter.default:
                written = self._argument(name, value, call)
                is_in_turn = position == len(arguments) and "=" not in "".join(arguments)
                is_obvious = written == name or parameter.default is parameter.empty
                if is_in_turn and is_obvious and parameter.kind < parameter.KEYWORD_ONLY:
                    arguments.append(written)
                else:
                    arguments.append(f"{name}={written}")
        if not (subject and isinstance(getattr(type(self._first), code.co_name, None), property)):
            call.text += f"({', '.join(arguments)})"
        if code.co_flags & inspect.CO_GENERATOR:
            call.text = f"list({call.text})"
            self._generators.add(frame)
        self._seedings = _unused_seedings()
        return call

    def _finish(self, call: Call, frame: FrameType, result: Any) -> None:
        still_unused = _unused_seedings()
        call.setup += [seeding for seeding in self._seedings if seeding not in still_unused]
        changed = [name for name, _ in self._changed_state()]
        if call.subject and any(name.startswith(f"{call.subject}.") for name in changed):
            call.changes.append(f"vars({call.subject})")
        call.changes += [n for n, (value, text) in self._passed.items() if _literal(value) != text]
        if self._raised:
            call.outcome = self._raised
        elif call.subject and result is self._objects[call.subject]:
            call.outcome = "self"
        else:
            call.outcome = _literal(result) or type(result).__name__
            if not call.makes and self._is_students_object(result):
                call.makes = self._adopt(result)
                self._changed_state()

    def _callee(
        self, frame: FrameType, setup: list[str]
    ) -> tuple[FunctionType, str, str | None, int]:
        """The function, an expression for it, its object, and how many parameters that fills."""
        code, first = frame.f_code, self._first
        for owner in type(first).__mro__ if self._is_students_object(first) else ():
            for name, function in _functions(owner):
                if function.__code__ is code:
                    if name == "__init__":
                        return function, self._path(type(first)), None, 1
                    subject = self._name(first) or self._rebuild(first, setup)
                    text = subject if name == "__call__" else f"{subject}.{name}"
                    return function, text, subject, 1
        for name, value in self._objects.items():
            if getattr(value, "__code__", None) is code:
                return value, name, None, 0
        for module in self._modules.values():
            for name, function in _functions(module):
                if function.__code__ is code:
                    return function, self._path(vars(module)[name]), None, 0
            for owner in filter(inspect.isclass, vars(module).values()):
                for name, function in _functions(owner):
                    if function.__code__ is code:
                        is_bound = isinstance(vars(owner)[name], classmethod)
                        return function, f"{self._path(owner)}.{name}", None, int(is_bound)
        raise NoLiteral

    def _argument(self, name: str, value: Any, call: Call) -> str:
        if known := self._name(value):
            return known
        if self._is_students_object(value):
            return self._path(value) if callable(value) else self._rebuild(value, call.setup)
        text = literal(value)
        if len(text) <= LONGEST_INLINE and isinstance(value, int | float | str | None | np.generic):
            return text
        for earlier, (passed, _) in self._passed.items():
            if passed is value:
                return earlier
        if name in self._modules or name in self._objects or self.is_for_a_notebook:
            name += "_"  # in a notebook, the student's own variables must survive
        self._passed[name] = (value, text)
        call.arguments.append(f"{name} = {text}")
        return name

    def _rebuild(self, instance: Any, setup: list[str]) -> str:
        """Make an object whose constructor, if it has one, is not the student's own code."""
        fields = dataclasses.fields(instance) if dataclasses.is_dataclass(instance) else ()
        listed = [f"{f.name}={literal(getattr(instance, f.name))}" for f in fields if f.init]
        name = self._adopt(instance)
        setup.append(f"{name} = {self._path(type(instance))}({', '.join(listed)})")
        given = {f"{name}.{field.name}" for field in fields}
        setup += [
            f"{where} = {text}" for where, text in self._changed_state() if where not in given
        ]
        return name

    def _changed_state(self) -> list[tuple[str, str]]:
        """The globals and attributes that differ from when they were last looked at."""
        holders = {self._prefix(name): module for name, module in self._modules.items()}
        holders |= {f"{name}.": instance for name, instance in self._objects.items()}
        state = {
            prefix + name: text
            for prefix, holder in holders.items()
            for name, text in _literals(getattr(holder, "__dict__", {})).items()
        }
        changed = [(name, text) for name, text in state.items() if self._known.get(name) != text]
        self._known = state
        self.imported |= {name.rpartition(".")[0] for name, _ in changed} & self._modules.keys()
        return changed

    def _path(self, definition: Any) -> str:
        """An expression for a function or class, by way of the module that defines it."""
        for name, module in self._modules.items():
            for attribute, value in vars(module).items():
                if value is definition and module.__name__ == getattr(value, "__module__", ""):
                    self.imported.add(name)
                    return self._prefix(name) + attribute
        raise NoLiteral

    def _prefix(self, module: str) -> str:
        """A notebook cannot be imported: its snippet is pasted into a cell, and needs no prefix."""
        place = self._locate(getattr(self._modules[module], "__file__", None) or "", 1)
        return "" if place and place.file.endswith(".ipynb") else f"{module}."

    def _is_students_object(self, value: Any) -> bool:
        home = (value if inspect.isfunction(value) else type(value)).__module__
        return any(module.__name__ == home for module in self._modules.values())

    def _name(self, value: Any) -> str | None:
        return next((name for name, known in self._objects.items() if known is value), None)

    def _adopt(self, value: Any) -> str:
        name = f"made{len(self._objects) + 1}"
        if not inspect.isfunction(value):  # LinearModel gives "model"
            word = re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+", type(value).__name__ or "x") or ["object"]
            name = f"my_{word[-1].lower()}"
            name += str(len(self._objects) + 1) if name in self._objects else ""
        self._objects[name] = value
        return name


def _rounded(number: re.Match[str]) -> str:
    return f"{round(float(number[0]), 9) + 0:.6g}"  # adding 0 drops the sign of -0.0


def _functions(holder: Any) -> Iterator[tuple[str, FunctionType]]:
    for name, member in list(vars(holder).items()):
        function = member.fget if isinstance(member, property) else member
        if callable(function) or isinstance(function, classmethod):
            for candidate in (function, inspect.unwrap(function)):  # type: ignore[arg-type]
                if isinstance(candidate, FunctionType):
                    yield name, candidate


def _literal(value: Any) -> str | None:
    try:
        return literal(value)
    except NoLiteral:
        return None


def _literals(namespace: Mapping[str, Any]) -> dict[str, str]:
    texts = {name: _literal(value) for name, value in namespace.items() if name[:2] != "__"}
    return {name: text for name, text in texts.items() if text}


def _unused_seedings() -> list[str]:
    """For each global generator that has not drawn since it was seeded, the line that seeds it."""
    state: Any = np.random.get_state(legacy=False)
    key, position = state["state"]["key"], state["state"]["pos"]
    seed = int(key[0])  # seeding puts the seed here, and the first draw stirs it away
    lines = []
    if position == len(key):
        lines.append(f"np.random.seed({seed})")
    for guess in {0, seed}:
        if random.getstate() == random.Random(guess).getstate():
            lines.append(f"random.seed({guess})")
    if torch := sys.modules.get("torch"):
        seeded = torch.Generator().manual_seed(torch.initial_seed())
        if torch.equal(seeded.get_state(), torch.get_rng_state()):
            lines.append(f"torch.manual_seed({torch.initial_seed()})")
    return lines


def _seed_everything(seed: int) -> None:
    np.random.seed(seed)
    random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
