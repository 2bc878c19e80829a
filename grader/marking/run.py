"""Runs pytest on an assignment's checks for one submission, and hands the marker to a function."""

import contextlib
import io
import os
import sys
from collections.abc import Callable, Generator
from typing import Any, Generic, TypeVar

import pytest

from grader.assignment.folders import Assignment
from grader.boundary import ambient
from grader.files import files_in
from grader.marking import private
from grader.marking.plugin import Marker
from grader.sandbox.imports import modules_in
from grader.sandbox.session import Conditions

Outcome = TypeVar("Outcome")
# Nothing in a configuration file or an installed plugin may change a grade.
OPTIONS = [
    *("-c", os.devnull, "--disable-plugin-autoload", "--capture=sys", "--tb=no", "-qq"),
    *("-o", "python_files=test*.py *_test.py", "--no-header", "--no-summary"),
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


def run_checks(
    assignment: Assignment, marker: Marker, body: Callable[[Marker], Outcome]
) -> Outcome:
    """Return `body(marker)`, called once the checks are collected."""
    session, driver, folder = marker.session, _Driver(marker, body), str(assignment.checks)
    for name in [name for name in os.environ if name.startswith("PYTEST_")]:
        del os.environ[name]
    if any(b"mock" in p.read_bytes() for p in files_in(assignment.checks) if p.suffix == ".py"):
        import unittest.mock  # noqa: F401  # slow to import, but must be watched from the start
    private.watch_patches()
    ambient.fix_randomness()
    session.conditions = Conditions(tuple(session.settings.forbidden))
    search_path, complaints = sys.path.copy(), io.StringIO()
    try:
        with (
            session.importing(),
            driver.collecting,
            contextlib.redirect_stdout(complaints),
            contextlib.redirect_stderr(complaints),
        ):
            ambient.watch_the_usual()
            driver.collecting.enter_context(session.collecting())
            places = [folder, "--rootdir", folder, "--confcutdir", folder]
            pytest.main([*places, *OPTIONS], [marker, driver])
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
