"""The solution on the trusted side: imported apart from the student's code, and recorded.

The fixture `reference` is a `Recorded` module. Whatever is asked of it is answered from the store
if it can be, so a kit needs the answers only, and grading seldom runs the solution at all.
"""

import builtins
import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from grader.assignment.folders import Assignment
from grader.boundary import values
from grader.boundary.ambient import GENERATORS, Randomness
from grader.checks.inputs import as_drawn, fresh
from grader.checks.store import Store, fingerprint
from grader.submission.choose import module_name
from grader.worker.loading import Loader

Solution = Callable[[str], ModuleType]  # gives the module of one of the reference's files


def solution_of(assignment: Assignment) -> Solution:
    @functools.cache
    def loader() -> Loader:
        files = {file: str(assignment.reference / file) for file in assignment.code}
        files |= {file: str(path) for file, path in assignment.supplied().items()}
        course = assignment.course
        paths = {file: Path(path).relative_to(course).as_posix() for file, path in files.items()}
        code = {file: path for file, path in paths.items() if file.endswith((".py", ".ipynb"))}
        made = Loader(course, list(paths.values()), code, {}, prefix="_reference")
        made.install()
        return made

    return lambda file: loader().load(module_name(file))


class _History:
    """What has been done to one of the solution's objects, and has yet to be done for real."""

    def __init__(self, state: Any) -> None:
        self.state = state
        self.pending: list[Callable[[], Any]] = []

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
            self._history.pending.append(lambda: setattr(self._real(), name, value))
        else:
            self._ask(setattr, name, value)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._ask(_call, *args, **kwargs)

    def __getitem__(self, key: Any) -> Any:
        return self._ask(_item, key)

    def __len__(self) -> int:
        return int(self._ask(len))

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Any]:
        items = self._ask(list)
        return (items[position] for position in range(len(items)))

    def __question__(self) -> Any:
        return self._path, self._history.state

    def _ask(self, action: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        args = tuple(_kept(value) for value in args)
        kwargs = {name: _kept(value) for name, value in kwargs.items()}
        question = ("reference", self, action.__name__, args, sorted(kwargs.items()))
        randomness, history, outcome = Randomness(), self._history, []

        def real() -> Any:
            if not outcome:
                target, named = self._real(), {k: _real(v) for k, v in kwargs.items()}
                randomness.restore()
                outcome.append(action(target, *map(_real, args), **named))
            return outcome[0]

        def compute() -> tuple[str, Any]:
            history.catch_up()
            try:
                return "value", values.load(values.dump(real()))
            except Exception as error:
                if outcome:
                    return "object", None
                kind = next(base for base in type(error).__mro__ if base.__module__ == "builtins")
                return "exception", (kind.__name__, str(error))

        kind, answer = self._store.remember(question, compute)
        if kind == "exception":
            raise getattr(builtins, answer[0])(answer[1])
        is_lookup = action is getattr or action is _item
        if not is_lookup:
            state = _state_after(question, randomness, real)
            if self._is_static:
                history = _History(state)
                history.pending.append(self._history.catch_up)
            history.state = state
            history.pending.append(real)
        if kind == "value":
            return fresh(answer)
        path = (self._path, args) if is_lookup else history.state
        return Recorded(self._store, real, path, history, self._is_static and is_lookup)


def _state_after(question: Any, randomness: Randomness, real: Callable[[], Any]) -> Any:
    """What tells an object's state after this question from any other state."""
    try:
        before = randomness.states
        drew = any(GENERATORS[name].fingerprint() != before[name][0] for name in before)
        return fingerprint((question, [state for _, state in before.values()] if drew else None))
    except TypeError:
        return real  # which no question can hold, so nothing later is taken from the store


def _call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    return function(*args, **kwargs)


def _item(target: Any, key: Any) -> Any:
    return target[key] if hasattr(type(target), "__getitem__") else getattr(target, key)


def _kept(value: Any) -> Any:
    return value if callable(value) else fresh(as_drawn(value))


def _real(value: Any) -> Any:
    if type(value) is not Recorded:
        return value
    value._history.catch_up()
    return value._real()
