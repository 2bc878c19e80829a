"""The solution on the trusted side: imported apart from the student's code, and recorded.

The fixture `reference` is a `Recorded` module. A question about plain data is answered from the
store if it can be, so a kit needs the answers only, and grading seldom runs the solution at all.

A question that holds a function or an object is *live*: its content cannot identify it. Grading
puts it to the solution each time. A kit gets the answer that it had at the same turn of the same
check in the rehearsal, provided that the submission had no part in that answer.
"""

import builtins
import contextlib
import functools
import operator
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from grader.assignment.folders import Assignment
from grader.boundary import values
from grader.boundary.ambient import GENERATORS, Randomness
from grader.boundary.codecs import codec_for
from grader.boundary.proxy import is_proxy
from grader.checks.inputs import as_drawn, fresh, has_changed
from grader.checks.store import Store, fingerprint
from grader.checks.trial import Trial, running
from grader.submission.choose import module_name

Solution = Callable[[str], ModuleType]  # gives the module of one of the reference's files
# What happened ("value", "object" or "exception"), its data, and the arguments that were changed.
Answer = tuple[str, Any, dict[int, Any]]
BINARY = ("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow", "and", "or")
OTHER_OPERATORS = ("eq", "ne", "lt", "le", "gt", "ge", "neg", "abs", "contains", "setitem")


def solution_of(assignment: Assignment) -> Solution:
    @functools.cache
    def load() -> Callable[[str], ModuleType]:
        from grader.worker.loading import Loader  # slow, and the store usually has the answers

        files = {file: str(assignment.reference / file) for file in assignment.code}
        files |= {file: str(path) for file, path in assignment.supplied().items()}
        course = assignment.course
        paths = {file: Path(path).relative_to(course).as_posix() for file, path in files.items()}
        code = {file: path for file, path in paths.items() if file.endswith((".py", ".ipynb"))}
        made = Loader(course, list(paths.values()), code, {}, prefix="_reference")
        made.install()
        return made.load

    return lambda file: load()(module_name(file))


class _History:
    """What has been done to one of the solution's objects, and has yet to be done for real."""

    def __init__(self, state: Any) -> None:
        self.state = state
        self.pending: list[Callable[[], Any]] = []
        self.is_live = False  # it has met a live question, so all later ones are live too

    def catch_up(self) -> None:
        while self.pending:
            self.pending.pop(0)()


class Recorded:
    """A module of the solution, or an object from it."""

    def __init__(
        self, store: Store, real: Callable[[], Any], path: Any, history: _History, is_static: bool
    ) -> None:
        """A static one (a module, a function or a class) is not changed by being used."""
        vars(self).update(
            _store=store, _real=real, _path=path, _history=history, _is_static=is_static
        )

    @classmethod
    def module(cls, store: Store, solution: Solution, file: str) -> "Recorded":
        return cls(store, lambda: solution(file), file, _History({}), is_static=True)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self._ask(getattr, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if self._is_static:
            self._history.state[self._path, name] = fresh(value)
            self._history.is_live |= isinstance(value, FunctionType)
            self._history.pending.append(lambda: setattr(self._real(), name, value))
        else:
            self._ask(setattr, name, value)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._ask(_call, *args, **kwargs)

    def __getitem__(self, key: Any) -> Any:
        return self._ask(_item, key)

    def __iter__(self) -> Iterator[Any]:
        items = self._ask(list)
        return (items[position] for position in range(len(items)))

    def __question__(self) -> Any:
        return self._path, self._history.state

    def _ask(self, action: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        question = _Question(self, action, args, kwargs)
        kind, answer, changed = question.answer()
        if kind == "exception":
            raise getattr(builtins, answer[0])(answer[1])
        for position, after in changed.items():
            _refill(question.given[position], fresh(after))

        history = self._history
        is_lookup = action is getattr or action is _item
        if not is_lookup:
            if self._is_static:
                history = _History(None)
                history.pending.append(self._history.catch_up)
            history.state = question.state_after()
            history.pending.append(question.real)
            for each in [history, *(other._history for other in question.objects)]:
                each.is_live |= question.is_live
        if kind == "value":
            return fresh(answer)
        path = (self._path, args) if is_lookup else history.state
        return Recorded(self._store, question.real, path, history, self._is_static and is_lookup)


def _forward(name: str, action: Callable[..., Any]) -> None:
    setattr(Recorded, f"__{name}__", lambda self, *others: self._ask(action, *others))


def _reflected(action: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def reflected(target: Any, other: Any) -> Any:
        return action(other, target)

    reflected.__name__ += action.__name__
    return reflected


for _builtin in (len, bool, str, int, float, next):
    _forward(_builtin.__name__, _builtin)
for _name in BINARY + OTHER_OPERATORS:
    _forward(_name, getattr(operator, f"__{_name}__"))
for _name in BINARY:
    _forward(f"r{_name}", _reflected(getattr(operator, f"__{_name}__")))


class _Question:
    """One use of a `Recorded`."""

    def __init__(
        self,
        target: Recorded,
        action: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> None:
        self.target, self.action, self.names = target, action, list(kwargs)
        self.given = [*args, *kwargs.values()]
        self.randomness = Randomness()
        self.outcome: list[Any] = []
        parts = list(_parts(self.given))
        # The solution's own objects among the arguments, which this question may change.
        self.objects = [part for part in parts if type(part) is Recorded and not part._is_static]
        drawn = [as_drawn(value) for value in self.given]
        self.key = _key((target, action.__name__, self.names, drawn))
        has_functions = any(isinstance(part, FunctionType) for part in parts)
        has_objects = bool(self.objects) or not self.key
        self.is_live = has_functions or has_objects or target._history.is_live
        if self.is_live:
            self.key = _key_by_turn((target, action.__name__, self.names, drawn))
            # No copies, since a function may read the very array that is passed beside it.
            pairs = zip(drawn, self.given, strict=True)
            self.arguments = [fresh(old) if has_changed(old, new) else new for old, new in pairs]
        else:
            self.arguments = [value if callable(value) else fresh(value) for value in drawn]

    def answer(self) -> Answer:
        store, session = self.target._store, running.session
        if store.is_sealed or not self.is_live:
            answer: Answer = store.remember(self.key, self._compute)
            return answer
        store.asked += 1
        requests = session.requests if session else 0
        answer = self._compute()
        if session and session.is_reference and session.requests == requests:
            lent = set(map(id, session.lent))
            objects = [part for part in _parts(self.given) if not isinstance(part, FunctionType)]
            if not any(is_proxy(each) or id(each) in lent for each in objects):
                store.put(self.key, answer)
        return answer[0], answer[1], {}  # the arguments themselves have been changed

    def real(self) -> Any:
        """What the solution really gives. It is run once, with the random state of the question."""
        if not self.outcome:
            target, arguments = self.target._real(), [*map(_unwrapped, self.arguments)]
            cut = len(arguments) - len(self.names)
            self.randomness.restore()
            named = dict(zip(self.names, arguments[cut:], strict=True))
            self.outcome.append(self.action(target, *arguments[:cut], **named))
        return self.outcome[0]

    def state_after(self) -> bytes:
        """What tells an object's state after this question from any other state."""
        before = self.randomness.states
        drew = any(GENERATORS[name].fingerprint() != before[name][0] for name in before)
        states = [state for _, state in before.values()] if drew and not self.is_live else None
        return fingerprint((self.key, states))

    def _compute(self) -> Answer:
        self.target._history.catch_up()
        before = [*map(_dumped, self.arguments)]
        try:
            result = self.real()
        except Exception as error:
            kind = next(base for base in type(error).__mro__ if base.__module__ == "builtins")
            return "exception", (kind.__name__, str(error)), {}
        changed = {
            position: values.load(after)
            for position, after in enumerate(map(_dumped, self.arguments))
            if after and after != before[position]
        }
        data = _dumped(result)
        return ("value", values.load(data), changed) if data else ("object", None, changed)


def _key(question: Any) -> bytes:
    try:
        return fingerprint(("reference", question))
    except TypeError:
        return b""


def _key_by_turn(question: Any) -> bytes:
    """Identifies a live question by its check, its input, what can be seen of it, and its turn."""
    trial = running.trial or Trial()
    check = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition("/")[2]
    key = fingerprint((check, [*map(_glimpse, _parts([trial.example, question]))]))
    trial.turns[key] = trial.turns.get(key, 0) + 1
    return fingerprint((key, trial.turns[key]))


def _glimpse(part: Any) -> Any:
    if isinstance(part, FunctionType):
        with contextlib.suppress(ValueError):  # a variable that it reads has no value yet
            return part.__name__, [_key(cell.cell_contents) for cell in part.__closure__ or ()]
    return _key(part) or type(part).__name__


def _parts(value: Any) -> Iterator[Any]:
    """The value, or whatever its lists, tuples and dicts hold, at any depth."""
    if type(value) in (list, tuple, dict):
        for item in value.values() if type(value) is dict else value:
            yield from _parts(item)
    else:
        yield value


def _unwrapped(value: Any) -> Any:
    """The value, with the solution's real objects in place of the recorded ones."""
    if type(value) is Recorded:
        value._history.catch_up()
        return value._real()
    if not any(type(part) is Recorded for part in _parts(value)):
        return value
    if type(value) is dict:
        return {key: _unwrapped(item) for key, item in value.items()}
    return type(value)(map(_unwrapped, value))


def _dumped(value: Any) -> bytes:
    """Empty, unless the value is plain data."""
    try:
        return values.dump(value)
    except TypeError:
        return b""


def _refill(argument: Any, after: Any) -> None:
    """Make the change that the solution made in its copy. A generated input stays as it was."""
    codec, trial = codec_for(type(argument)), running.trial or Trial()
    is_generated = any(argument is value for value in trial.given.values())
    if codec and codec.refill and not is_generated:
        codec.refill(argument, *codec.split(after))


def _call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    return function(*args, **kwargs)


def _item(target: Any, key: Any) -> Any:
    return target[key] if hasattr(type(target), "__getitem__") else getattr(target, key)
