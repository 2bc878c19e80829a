"""Runs pytest on an assignment's checks for one submission, and hands the marker to a function."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import TypeVar

import pytest

from grader.assignment.folders import Assignment
from grader.boundary import ambient
from grader.errors import UsageError
from grader.marking import private
from grader.marking.desk import Desk, open_desk, record_layout, recorded_layout, replaced
from grader.marking.layout import read_layout
from grader.marking.marker import Marker
from grader.marking.suite_modules import SuiteModules
from grader.marking.surroundings import Surroundings, threads_if_needed
from grader.sandbox.imports import modules_in
from grader.sandbox.remote import RemoteSession
from grader.sandbox.session import Conditions

Outcome = TypeVar("Outcome")


@contextlib.contextmanager
def _surrounded(assignment: Assignment, marker: Marker, desk: Desk) -> Iterator[SuiteModules]:
    """In the rehearsal, this ends by storing what the reference has done with files."""
    session, modules = marker.session, SuiteModules(desk, assignment.checks / "assignment.toml")
    if not isinstance(session, RemoteSession):
        with threads_if_needed(desk, lambda: None):  # a pool's process may start no others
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
    session = marker.session
    layout, use = recorded_layout(marker.library.store) or (read_layout(assignment), None)
    if layout.mentions_mock:
        import unittest.mock  # noqa: F401  # slow to import, but must be watched from the start
    private.watch_patches()
    ambient.fix_randomness()
    session.conditions = Conditions(tuple(session.settings.forbidden))
    search_path = sys.path.copy()
    try:
        with (
            private.pytest_session(assignment.checks) as pytest_session,
            open_desk(assignment.checks, layout, assignment.supplied(), use, session.code) as desk,
            _surrounded(assignment, marker, desk) as modules,
            session.importing(),
        ):
            config = pytest_session.config
            modules.install(config)
            for plugin in (marker, modules):
                config.pluginmanager.register(plugin)
            files = [modules.anchor, *(assignment.checks / file for file in layout.modules)]
            config.args = [str(file) for file in files]
            ambient.watch_the_usual()
            with session.collecting():
                _collect(pytest_session, marker)
            if session.fault:
                raise session.fault
            try:
                return body(marker)
            finally:
                marker.finish()
    finally:
        sys.path[:] = search_path
        for name in modules_in(assignment.checks):
            del sys.modules[name]
        session.close()


def _collect(pytest_session: pytest.Session, marker: Marker) -> None:
    try:
        # Without its cache, pytest would rewrite the checks' asserts for every student.
        with replaced(sys, "dont_write_bytecode", False):
            pytest_session.config.hook.pytest_collection(session=pytest_session)
    except pytest.UsageError:  # it finds no checks if a conftest.py cannot import student code
        if not marker.uncollected:
            raise
