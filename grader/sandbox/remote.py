"""A session whose code runs in a worker, which is replaced when it dies or hits a limit."""

import importlib
import math
import os
import signal
import sys
import sysconfig
import types
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from time import monotonic
from typing import Any

from grader.assignment.settings import Settings, Task
from grader.boundary import ambient, classes, proxy
from grader.boundary.trusted import TrustedPeer
from grader.boundary.wire import Broken
from grader.errors import Blocked, Failure, Stopped, Trace
from grader.sandbox import accidents
from grader.sandbox.imports import Exports, Finder, RemoteModule
from grader.sandbox.line import Line
from grader.sandbox.runner import Runner
from grader.sandbox.session import Conditions, Session
from grader.submission.choose import Code, module_name

LIBRARY_FOLDERS = (sysconfig.get_path("stdlib"), *(p for p in sys.path if p.endswith("-packages")))
ENDED = "Your code ended the process that it runs in."


class Escort:
    """Is told of the traffic with the worker. marking/surroundings.py does the work."""

    carries_files = False  # without this, it hears of no request, and changes no path
    callbacks = 0  # how many of the worker's requests are being answered

    @contextmanager
    def starting(self) -> Iterator[None]:
        yield

    def before(self) -> None:
        """A request is about to go out."""

    def after(self) -> None:
        """Its reply has come."""

    def keeps_files(self) -> bool:
        """Whether a new worker can read what an earlier one wrote."""
        return False

    def discard_files(self) -> None:
        """Remove all that has been written since the checks began."""

    def copy_of(self, file: str) -> str | None:
        """Where a check can read this graded file."""
        return None

    def for_worker(self, text: str) -> str:
        return text

    def for_check(self, value: Any) -> Any:
        return value


class Conversation(TrustedPeer):
    """One generation of a session. Each request is timed, and an accident ends them all."""

    channel: Line

    def __init__(self, session: "RemoteSession", line: Line) -> None:
        super().__init__(line)
        self.session = session
        self.shared = ambient.CheckSide(self)
        self.handlers |= session.handlers  # type: ignore[arg-type]
        self.is_busy = self.is_over = False
        self.raised: BaseException | None = None  # by the worker, in the latest exchange
        self.limit: float | None = None  # in place of that of a call
        if session.escort.carries_files:
            vars(self)["tree"] = self._tree_with_workers_paths

    def request(self, action: str, *arguments: Any) -> Any:
        with self.turn:
            if self.is_over:
                return self.session.successor(arguments).request(action, *arguments)
            try:
                if self.is_busy:
                    return super().request(action, *arguments)
                return self._outermost(action, arguments)
            finally:
                if self.shared.printed or self.shared.warnings or self.shared.records:
                    self.shared.deliver()

    def _outermost(self, action: str, arguments: tuple[Any, ...]) -> Any:
        session = self.session
        carries_files = session.escort.carries_files
        if carries_files and action != "root":
            session.escort.before()
        session.requests += 1
        seconds = self.limit or session.seconds
        self.channel.allow(seconds, session.deadline)
        self.is_busy, self.raised = True, None
        try:
            value = super().request(action, *arguments)
        except Broken as broken:
            raise session.stopped(str(broken.args[0]), seconds) from None
        except BaseException as error:
            if error is not self.raised:  # such as the check's own alarm, in mid-exchange
                session.refresh()
                session.was_interrupted = True
            raise
        finally:
            self.is_busy, self.raised = False, None
            session.longest_call = max(session.longest_call, monotonic() - self.channel.start)
            if carries_files:
                session.escort.after()
        if session.is_collecting:
            session.journal.append((action, arguments, value))
        return session.escort.for_check(value) if carries_files else value

    def _tree_with_workers_paths(self, value: Any) -> Any:
        return super().tree(self.session.escort.for_worker(value) if type(value) is str else value)

    def exception(self, error: BaseException, note: Any) -> BaseException:
        self.raised = error
        vars(error).setdefault("__trace__", note)
        return error

    def perform(self, action: str, arguments: list[Any]) -> Any:
        self.shared.deliver()
        self.session.escort.callbacks += 1
        try:
            return super().perform(action, arguments)
        finally:
            self.session.escort.callbacks -= 1

    def origin(self, module: str) -> str:
        return self.session.origin(module)

    def may_hand_over(self, name: str, is_needed: Callable[[], bool] = lambda: True) -> bool:
        if self.session.is_reference and is_needed():
            self.session.handed_to.add(name)
        return name in self.session.handed_to

    def export(self, value: Any) -> int:
        if self.session.is_reference:
            self.session.lent.append(value)
        return super().export(value)

    def known(self, value: Any) -> Any:
        if type(value) is RemoteModule and value.__name__ in self.session.modules:
            value = self.session.modules[value.__name__]
        return super().known(value)

    def class_for(self, description: classes.Description, local: type | None) -> type:
        """A class keeps its mirror from one generation to the next, since checks hold on to it."""
        earlier = self.session.mirrors.get(description[:2])
        if earlier and earlier[0] == description and proxy.LINKS[id(earlier[1])].peer is not self:
            return earlier[1]
        made = super().class_for(description, local)
        if proxy.is_proxy(made) or type(made) is proxy.Mirror:
            self.session.mirrors[description[:2]] = (description, made)
        return made


class RemoteSession(Session):
    def __init__(self, runner: Runner, code: Code, settings: Settings) -> None:
        super().__init__(code, settings)
        self.runner = runner
        self.peer: Conversation | None = None
        self.pid = os.getpid()
        self.modules: dict[str, Any] = {}  # this generation's proxies
        self.mirrors: dict[tuple[Any, ...], tuple[classes.Description, type]] = {}
        self.exports: dict[str, Exports] = {}
        self.libraries: list[str] = []  # the slow ones that the reference needed in its workers
        self.supplied: set[str] = set()  # the modules that both sides import, each its own copy
        self.hung: dict[str, Blocked] = {}  # the modules whose import stopped a worker
        self.journal: list[tuple[str, tuple[Any, ...], Any]] = []
        self.is_collecting = False
        self.longest_call = 0.0
        self.escort = Escort()
        self.was_interrupted = False  # by the check's own time limit, after which it may go on
        self.finder = Finder(self)
        self.origin = cache(self._origin)

    def use(self, conditions: Conditions) -> None:
        self.accident, self.was_interrupted = None, False
        if conditions.forbidden != self.conditions.forbidden:
            self.refresh()  # a routine is withheld for a worker's whole life
        if not self.peer or conditions != self.conditions:
            self.conditions = conditions
            with suppress(Stopped):  # the run fails for it, since it is the session's accident
                self._begin()

    def refresh(self) -> None:
        self._end_conversation()
        self.runner.stop()

    close = refresh

    def forget(self) -> None:
        self.refresh()
        self.escort.discard_files()

    def load(self, name: str) -> types.ModuleType:
        if self.finder in sys.meta_path and name.partition(".")[0] in self.settings.modules:
            module = importlib.import_module(name)
        else:
            module = RemoteModule(name, self)
        self.proxy_of(name)
        return module

    def proxy_of(self, name: str, again: bool = False) -> Any:
        """The module in the worker. One whose import hangs or crashes is tried only once."""
        if name in self.modules and not again:
            return self.modules[name]
        self.require(name)
        if name in self.hung:
            raise self.hung[name].with_traceback(None)
        self.ready_host()
        if again and self.peer:
            self.peer.remembered.clear()
        try:
            with self._slowly():
                self.modules[name] = self.host.load(name, again)
        except Stopped as failure:
            is_its_own_doing = self.accident is failure and monotonic() < self.deadline
            if is_its_own_doing and not (again or self.conditions.sources):
                message = f"{name}.py cannot be imported. {failure}"
                self.accident = self.hung[name] = Blocked("import", message, None, failure.location)
                raise self.hung[name] from None
            raise
        if self.is_reference and name.partition(".")[0] in self.settings.modules:
            self.exports[name] = Exports(*self.host.exports(self.modules[name]))
        return self.modules[name]

    def lookup(self, module: str, name: str) -> Any:
        """In a notebook this runs the cells that the name needs, so it counts as an import."""
        if self.peer and (module, name) in self.peer.remembered:
            return self.peer.remembered[module, name]
        found, key = self.proxy_of(module), f"{module}:{name}"
        is_unchanged = not (self.conditions.stand_ins or self.conditions.sources)
        if key in self.hung and is_unchanged:
            raise self.hung[key].with_traceback(None)
        assert self.peer
        try:
            with self._slowly():
                return self.peer.lookup(found, (module, name))
        except Stopped as failure:
            if self.accident is failure and monotonic() < self.deadline and is_unchanged:
                message = f"The code that gives {name} its value did not finish. {failure}"
                self.accident = self.hung[key] = Blocked("value", message, None, failure.location)
                raise self.hung[key] from None
            raise

    def library(self, name: str) -> Any:
        """A library in the worker, even if one of the student's files has its name."""
        return self.ready_host().library(name)

    def ready_host(self) -> Any:
        if not self.peer and (self.is_collecting or not self.accident):
            self._begin()
        return self.host

    def successor(self, arguments: tuple[Any, ...]) -> Conversation:
        """The conversation in which to go on, for a check that has timed a call out itself."""
        if self.was_interrupted and not self.accident:
            self.ready_host()
            peers = {proxy.LINKS[id(each)].peer for each in arguments if proxy.is_proxy(each)}
            if self.peer and peers == {self.peer}:
                return self.peer
        raise Stopped("crashed", ENDED)

    def interrupt(self) -> None:
        """End the call that another of the check's threads is still waiting for."""
        if (peer := self.peer) and peer.is_busy:
            accident, timeouts, peer.channel.deadline = self.accident, self.timeouts, 0
            with peer.turn:
                self.accident, self.timeouts, self.was_interrupted = accident, timeouts, True

    def file_of(self, name: str) -> str | None:
        files = (file for file in self.code.chosen if module_name(file) == name)
        return next((self.escort.copy_of(file) for file in files), None)

    def cpu_seconds(self) -> float:
        seconds = self.runner.cpu_seconds()
        return float(self.host.clock()) if seconds is None else seconds

    def settle(self, task: Task | None) -> None:
        """The worker's news has come with its messages."""
        self.interrupt()
        if self.peer:
            self.peer.let_go_of_exceptions()

    def trace_of(self, error: BaseException) -> Trace:
        match vars(error).get("__trace__"):
            case (list(frames), list(unset)):
                return frames, unset
        return [], []

    @contextmanager
    def importing(self) -> Iterator[None]:
        displaced = {name: sys.modules.pop(name) for name in self._students_modules()}
        sys.meta_path.insert(0, self.finder)
        try:
            yield
        finally:
            sys.meta_path.remove(self.finder)
            for name in self._students_modules():
                del sys.modules[name]
            sys.modules.update(displaced)

    @contextmanager
    def watching(self) -> Iterator[None]:
        def look_at_the_clock(*_: object) -> None:
            if monotonic() > self.deadline + 1:
                raise self.stopped("timeout", self.seconds)

        is_timed = sys.platform == "linux" and math.isfinite(self.deadline)
        if is_timed:
            signal.signal(signal.SIGPROF, look_at_the_clock)  # SIGALRM is left to the checks
            signal.setitimer(signal.ITIMER_PROF, 1, 1)
        try:
            yield
        finally:
            if is_timed:
                signal.setitimer(signal.ITIMER_PROF, 0)

    @contextmanager
    def collecting(self) -> Iterator[None]:
        self.is_collecting = True
        try:
            yield
        finally:
            self.is_collecting = False

    def count_pages(self, path: str) -> int | None:
        """Reads the PDF in a worker, since a parser can be made to hang or fill memory."""
        self.refresh()
        self.journal.clear()
        self.use(Conditions())
        try:
            with self._slowly():
                pages = self.host.pages(self.code.files[path])
        except Exception:
            return None
        return pages if type(pages) is int else None

    def stopped(self, reason: str, seconds: float) -> Stopped:
        """End the worker, and say why."""
        self._end_conversation()
        is_late = monotonic() > self.deadline
        limit = "its share of the grading time" if is_late else f"the time limit of {seconds:g} s"
        ending = self.runner.stop(trace=reason == "timeout")
        log = ending.crash_log.replace(ascii(f"{self.runner.folder}{os.sep}")[1:-1], "")
        failure = accidents.stopped(reason, ending._replace(crash_log=log), limit, self.code)
        self.timeouts += failure.kind == "timeout"
        self.accident = failure
        return failure

    def _begin(self) -> None:
        """Start a new generation: in the same worker, if there is one."""
        line = self.peer.channel if self.peer else None
        if self.peer:
            with suppress(Broken):  # then the first request finds out
                self.peer.hang_up("again")
        self._end_conversation()
        was_collecting, self.is_collecting = self.is_collecting, False
        try:
            if line:
                self._converse(line)
            else:
                self._start_worker()
            with self._slowly():
                if line or self.conditions.stand_ins or self.conditions.sources:
                    stand_ins = [tuple(each) for each in self.conditions.stand_ins]
                    self._of_the_host("reload", dict(self.conditions.sources), stand_ins)
                self._replay()
        finally:
            self.is_collecting = was_collecting

    def _start_worker(self) -> None:
        """No student code runs here, so whatever goes wrong is a fault of ours."""
        code, deadline = self.code, self.deadline
        self.knows_secrets &= self.escort.keeps_files()
        self.deadline = monotonic() + 120
        try:
            with self.escort.starting():
                self.runner.start(self.limits.memory_mb, self.libraries)
                self._converse(Line(self.runner))
                with self._slowly(120):
                    self.host.unpack(self.runner.files_to_send(code))
                    self.host.open(list(code.files), code.chosen, code.helpers, code.folder)
                    self.host.withhold(list(self.conditions.forbidden))
        except Exception as error:
            is_ours = isinstance(error, Failure)
            self.fault = RuntimeError(f"a worker could not start: {error}") if is_ours else error
            raise self.fault from error
        finally:
            self.deadline = deadline

    def _converse(self, line: Line) -> None:
        self.peer = Conversation(self, line)
        with self._slowly(120):
            host = self.peer.request("root")
        self.host = _succeed(self.peer, getattr(self, "host", None), host)

    def _of_the_host(self, method: str, *arguments: Any) -> None:
        """Student code may have run by now, so an exception is the submission's."""
        try:
            getattr(self.host, method)(*arguments)
        except Stopped:
            raise
        except Exception as error:
            self.accident = self.failure_from(error)

    def _replay(self) -> None:
        """Do again what the checks' modules did as they were imported, and renew their proxies."""
        assert self.peer
        peer = self.peer
        for position, (action, arguments, before) in enumerate(self.journal):
            if not all(proxy.LINKS[id(a)].peer is peer for a in arguments if proxy.is_proxy(a)):
                continue
            try:
                _succeed(peer, before, peer.request(action, *arguments))
            except Stopped:
                if not self.conditions.sources:
                    del self.journal[position:]
                raise
            except Exception:
                continue

    def _end_conversation(self) -> None:
        if self.peer:
            self.peer.is_over = True
            self.peer.undo()
            self.peer, self.modules = None, {}
            self.generation += 1

    @contextmanager
    def _slowly(self, seconds: float = 0) -> Iterator[None]:
        """With the time limit of an import."""
        peer = self.peer
        if not peer:
            raise Stopped("crashed", ENDED)
        before, peer.limit = peer.limit, seconds or self.limits.import_seconds
        longest = self.longest_call
        try:
            yield
        finally:
            peer.limit, self.longest_call = before, longest

    def _students_modules(self) -> list[str]:
        return [
            name
            for name, module in list(sys.modules.items())
            if name.partition(".")[0] in self.settings.modules or type(module) is RemoteModule
        ]

    def _origin(self, module: str) -> str:
        top = str(module).partition(".")[0]
        if top in self.supplied:
            return "shared"
        if top in classes.FRAMEWORKS or type(sys.modules.get(top)) is RemoteModule:
            return "private"
        if top in sys.stdlib_module_names:
            return "library"
        file = getattr(sys.modules.get(top), "__file__", None) or ""
        is_bundled = Path(file).is_relative_to(Path(__file__).parent.parent)
        return "library" if file.startswith(LIBRARY_FOLDERS) and not is_bundled else "private"


def _succeed(peer: Conversation, old: Any, new: Any) -> Any:
    """Make the proxies in `old` stand for what those in `new` do. Returns the one to keep."""
    if type(old) is type(new) and type(old) in (tuple, list) and len(old) == len(new):
        for pair in zip(old, new, strict=True):
            _succeed(peer, *pair)
    elif old is not new and proxy.is_proxy(old) and proxy.is_proxy(new):
        _, number, hashed = proxy.LINKS[id(new)]
        peer.link(old, number, hashed)
        if type(old) is proxy.Mirror:
            peer.mirrors[number] = old
        return old
    return new
