"""Lets a check use the student's functions, objects and globals as if they were local."""

from dataclasses import dataclass
from typing import Any

from grader.errors import Failure, Raised
from grader.sandbox.session import Session
from grader.worker.wire import Handle


@dataclass
class Step:
    """One thing that a check did, kept so that the student can be shown how to repeat it."""

    target: "Remote"
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    assigns: str | None = None  # the attribute that is set to args[0]; otherwise it is a call
    result: Any = None


class Remote:
    """An object in the worker. Its own attributes end in an underscore, to stay out of the way."""

    session_: Session
    handle_: Handle
    steps_: list[Step]
    owner_: "Remote | None"  # whose attribute it is; None for a module or a call's result
    name_: str

    def __init__(
        self,
        session: Session,
        handle: Handle,
        steps: list[Step],
        name: str = "",
        owner: "Remote | None" = None,
    ) -> None:
        vars(self).update(session_=session, handle_=handle, steps_=steps, name_=name, owner_=owner)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # NumPy and others probing for a protocol
            raise AttributeError(name)
        key = (self.handle_.number, name)
        if key in self.session_.functions:
            return self._wrap(self.session_.functions[key], name, self)
        try:
            reply = self.session_.request("get", self.handle_, name)
        except Raised as failure:
            if failure.line:
                raise
            reply = None
        match reply:
            case (True, Handle() as function):
                self.session_.functions[key] = function
                return self._wrap(function, name, self)
            case (False, value):
                return self._wrap(value, name, self)
        where = f"{self.name_}.py" if self.name_ and not self.owner_ else "Your class"
        raise Failure("undefined", f"{where} defines no {name}. Keep the template's names.")

    __getitem__ = __getattr__
    __iter__ = None

    def __setattr__(self, name: str, value: Any) -> None:
        self.steps_.append(Step(self, (value,), {}, assigns=name))
        self.session_.functions.pop((self.handle_.number, name), None)
        self.session_.request("set", self.handle_, name, _unwrap(value))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        step = Step(self, args, kwargs)
        self.steps_.append(step)
        named = {name: _unwrap(value) for name, value in kwargs.items()}
        reply = self.session_.request("call", self.handle_, [*map(_unwrap, args)], named)
        step.result = self._wrap(reply)
        return step.result

    def __repr__(self) -> str:
        return self.handle_.description

    def _wrap(self, value: Any, name: str = "", owner: "Remote | None" = None) -> Any:
        if isinstance(value, Handle):
            return Remote(self.session_, value, self.steps_, name, owner)
        return value


def student_module(session: Session, file: str, steps: list[Step] | None = None) -> Remote:
    """The student's `file`, imported in a worker. What is done with it is added to `steps`."""
    return Remote(session, session.module(file), [] if steps is None else steps, file[:-3])


def _unwrap(value: Any) -> Any:
    return value.handle_ if isinstance(value, Remote) else value
