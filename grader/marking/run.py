"""Runs pytest on an assignment's checks for one submission, and hands the marker to a function."""

import contextlib
import io
import os
import sys
from collections.abc import Callable, Generator, Iterator
from typing import Any, Generic, TypeVar

import pytest

from grader.assignment.folders import Assignment
from grader.boundary import ambient
from grader.errors import UsageError
from grader.marking import private
from grader.marking.desk import Desk, open_desk, record_layout, recorded_layout
from grader.marking.layout import read_layout
from grader.marking.plugin import Marker
from grader.marking.suite_modules import SuiteModules
from grader.marking.surroundings import Surroundings
from grader.sandbox.imports import modules_in
from grader.sandbox.remote import RemoteSession
from grader.sandbox.session import Conditions

Outcome = TypeVar("Outcome")
# Nothing in a configuration file or an installed plugin may change a grade.
OPTIONS = [
    *("-c", os.devnull, "--disable-plugin-autoload", "--capture=sys", "--tb=no", "-qq"),
    *("--no-header", "--no-summary"),
    *(f"-pno:{name}" for name in ("cacheprovider", "stepwise", "faulthandler", "junitxml")),
    *(f"-pno:{name}" for name in ("doctest", "pastebin", "unraisableexception", "threadexception")),
]


class _Driver(Generic[Outcome]):
    """Calls `body` in place of pytest's loop over the items."""

    def __init__(self, marker: Marker, body: Callable[[Marker], Outcome]) -> None:
        self.marker, self.body = marker, body
        self.collecting = contextlib.ExitStack()
        self.outcome: list[Outcome] = []
        self.error: BaseException | None = None

    @pytest.hookimpl(wrapper=True)
    def pytest_load_initial_conftests(self) -> Generator[None]:
        try:
            return (yield)
        except Exception as error:  # a conftest.py may import the student's code
            self.marker.uncollected[""] = error.__cause__ or error
            raise

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection(self) -> Generator[None, Any, Any]:
        try:
            return (yield)
        except Exception as error:
            self.error = error
            raise

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self) -> bool:
        self.collecting.close()
        try:
            self.outcome.append(self.body(self.marker))
        except BaseException as error:
            self.error = error
        self.marker.finish()
        return True


@contextlib.contextmanager
def _surrounded(assignment: Assignment, marker: Marker, desk: Desk) -> Iterator[SuiteModules]:
    """In the rehearsal, this ends by storing what the reference has done with files."""
    session, modules = marker.session, SuiteModules(desk, assignment.checks / "assignment.toml")
    if not isinstance(session, RemoteSession):
        yield modules
        return
    surroundings = Surroundings(assignment, session, modules)
    try:
        with surroundings.in_place():
            yield modules
    except UsageError:
        if desk.use or not surroundings.guard.refusals:
            raise
    if not desk.use:
        if surroundings.guard.refusals:  # even if the suite has caught the exception
            raise UsageError(surroundings.guard.refusals[0])
        record_layout(marker.library.store, desk.layout, surroundings.learned())


def run_checks(
    assignment: Assignment, marker: Marker, body: Callable[[Marker], Outcome]
) -> Outcome:
    """Return `body(marker)`, called once the checks are collected."""
    session, driver, folder = marker.session, _Driver(marker, body), str(assignment.checks)
    layout, use = recorded_layout(marker.library.store) or (read_layout(assignment), None)
    for name in [name for name in os.environ if name.startswith("PYTEST_")]:
        del os.environ[name]
    if layout.mentions_mock:
        import unittest.mock  # noqa: F401  # slow to import, but must be watched from the start
    private.watch_patches()
    ambient.fix_randomness()
    session.conditions = Conditions(tuple(session.settings.forbidden))
    search_path, complaints = sys.path.copy(), io.StringIO()
    try:
        with (
            open_desk(assignment.checks, layout, assignment.supplied(), use, session.code) as desk,
            _surrounded(assignment, marker, desk) as modules,
            session.importing(),
            driver.collecting,
            contextlib.redirect_stdout(complaints),
            contextlib.redirect_stderr(complaints),
        ):
            ambient.watch_the_usual()
            driver.collecting.enter_context(session.collecting())
            files = [modules.anchor, *(assignment.checks / file for file in layout.modules)]
            places = [*map(str, files), "--rootdir", folder, "--confcutdir", folder]
            pytest.main([*places, *OPTIONS], [marker, driver, modules])
            if error := session.fault or driver.error:
                raise error
            if not (driver.outcome or marker.uncollected):
                raise RuntimeError(f"pytest ran no check:\n{complaints.getvalue()}")
            return driver.outcome[0] if driver.outcome else body(marker)
    finally:
        sys.path[:] = search_path
        for name in modules_in(assignment.checks):
            del sys.modules[name]
        session.close()
