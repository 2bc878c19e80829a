"""Puts one submission's desk, courier and guard in place around a run of the checks."""

import os
import pkgutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from grader.assignment.folders import Assignment
from grader.boundary import ambient
from grader.errors import Stopped
from grader.marking import private
from grader.marking.courier import Courier
from grader.marking.desk import Desk, FileUse, handed_in, replaced
from grader.marking.guard import Guard
from grader.marking.handover.modules import Modules
from grader.marking.handover.pickles import Pickles
from grader.marking.handover.processes import Processes
from grader.marking.handover.texts import Texts
from grader.marking.suite_modules import SuiteModules
from grader.sandbox.remote import Escort, RemoteSession

STARTS_THREADS = {"multiprocessing", "timeout_decorator", "concurrent", "threading"}
OWN_STREAMS = ("sys.stdout", "sys.stderr", "sys.path")


class Surroundings(Escort):
    def __init__(self, assignment: Assignment, session: RemoteSession, modules: SuiteModules):
        self.assignment, self.session, self.modules = assignment, session, modules
        self.desk: Desk = modules.desk
        self.temp = tempfile.gettempdir()
        self._told = self._at_first = (
            str(self.desk.source),
            private.variables(),
            sys.getrecursionlimit(),
        )

    @contextmanager
    def in_place(self) -> Iterator[None]:
        session, desk = self.session, self.desk
        with ExitStack() as stack:
            enter = stack.enter_context
            self._temporary = tempfile.TemporaryDirectory(
                prefix="grader-", ignore_cleanup_errors=True
            )
            self.shared = Path(enter(self._temporary)).resolve()
            self.courier = Courier(desk, handed_in(session.code), self.shared)
            self.guard = Guard(desk, [self.assignment.reference, self.assignment.template], self)
            self.carries_files = self.courier.is_needed
            self.guard.publish(self.shared)
            self.processes, texts = Processes(session, self.guard), Texts(session, self.guard)
            self.modules.extra_globals |= {"exec": texts.exec, "eval": texts.eval}
            self.by_path = by_path = Modules(texts, self.modules)
            for routes in (self.processes, Pickles(session, self.guard), texts, by_path):
                enter(routes.in_place())
            enter(threads_if_needed(desk, session.interrupt))
            sys.meta_path.append(by_path)
            stack.callback(sys.meta_path.remove, by_path)
            self._watch_assignments()
            enter(replaced(session.runner, "shared", self.shared))
            enter(replaced(session.runner, "private", desk.root))
            enter(replaced(tempfile, "tempdir", str(self.shared)))
            enter(replaced(session, "escort", self))
            stack.callback(session.close)
            stack.callback(self.courier.finish)
            if sys.platform != "win32":
                os.register_at_fork(after_in_child=self._cut_off)
            enter(self.guard.watching())
            yield

    def learned(self) -> FileUse:
        """After the rehearsal: what the reference did with files."""
        use = self.courier.learned
        use.imported = self.by_path.imported
        use.harmless_sites = {site for site, is_harmless in self.guard.sites.items() if is_harmless}
        return use

    # The session calls the rest.

    @contextmanager
    def starting(self) -> Iterator[None]:
        with self.guard.excused(), replaced(tempfile, "tempdir", self.temp):
            self.courier.dismiss()
            yield
            self.guard.publish(self.session.runner.folder)
            self.courier.serve(self.session.runner.folder / self.session.code.folder)
            self._told = self._at_first

    def before(self) -> None:
        if self.courier.has_worker:
            with self.guard.excused():
                self.courier.send()
            with suppress(FileNotFoundError):  # the check has removed the folder that it is in
                self._follow()

    def after(self) -> None:
        with self.guard.excused():
            self.courier.fetch()
            self.processes.deliver_output()

    def keeps_files(self) -> bool:
        with self.guard.excused():
            return self.courier.has_carried_files or any(self.shared.iterdir())

    def discard_files(self) -> None:
        with self.guard.excused():
            self.courier.discard()
            self._temporary.cleanup()
            self.shared.mkdir(0o700, exist_ok=True)
        private.renew_temporary_folders(self.modules.config)

    def copy_of(self, file: str) -> str:
        return str(self.desk.source / file)

    def for_worker(self, text: str) -> str:
        return self.courier.for_worker(text)

    def for_check(self, value: Any) -> Any:
        kind = type(value)
        is_path = kind in (str, type(self.shared))
        return kind(self.courier.for_check(str(value))) if is_path else value

    def _cut_off(self) -> None:
        """A forked copy of this process must not join in the talk with the worker."""
        if self.session.escort is self and self.session.peer:
            self.session.peer.is_over = True
            self.session.accident = Stopped("crashed", "A forked check cannot call student code.")

    def _follow(self) -> None:
        """Give the worker the check's working directory, variables and recursion limit."""
        now = (os.getcwd(), private.variables(), sys.getrecursionlimit())  # noqa: PTH109
        if now != self._told:
            before, self._told = self._told[1], now
            names = {os.fsdecode(name) for name, _ in before.items() ^ now[1].items()}
            changed = tuple((name, os.environ.get(name)) for name in names)
            self.session.host.follow(now[0], changed, now[2])

    def _watch_assignments(self) -> None:
        """So that `time.sleep = fake` in a check reaches the worker, as a patch does."""
        for dotted in self.desk.layout.assigned:
            owner, _, name = dotted.rpartition(".")
            is_students = owner.partition(".")[0] in self.session.settings.modules
            if dotted not in OWN_STREAMS and not is_students and "pyplot" not in owner:
                with suppress(ImportError, AttributeError, ValueError):  # one of the suite's own
                    ambient.watch(pkgutil.resolve_name(owner), name)


def threads_if_needed(desk: Desk, interrupt: Callable[[], None]) -> AbstractContextManager[None]:
    if STARTS_THREADS.isdisjoint(desk.layout.imports):
        return nullcontext()
    from grader.marking.handover.threads import threads_for_processes  # slow to load

    return threads_for_processes(interrupt)
