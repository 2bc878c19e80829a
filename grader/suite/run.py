"""Collects an assignment's checks once, and runs them on any number of submissions."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import pytest

from grader.assignment.folders import PACKAGE, Assignment, digest
from grader.checks import store as stores
from grader.errors import UsageError
from grader.files import cache_folder, files_in
from grader.sandbox.session import Session
from grader.suite.answers import reference_answers
from grader.suite.judge import Judge
from grader.suite.plugin import ChecksPlugin
from grader.trials.check import Check, Outcome, verify
from grader.trials.library import Library

Result = TypeVar("Result")
UNUSED_PLUGINS = """
    terminal capture cacheprovider logging warnings junitxml doctest faulthandler pastebin stepwise
    tmpdir unittest unraisableexception threadexception legacypath setuponly setupplan debugging
    monkeypatch recwarn subtests
""".split()  # noqa: SIM905


class Suite(ChecksPlugin):
    def __init__(self, assignment: Assignment, body: Callable[["Suite"], Any]) -> None:
        super().__init__(assignment.settings)
        self.assignment, self._body = assignment, body
        self._answers = reference_answers(assignment)
        self.result: Any = None
        self.error: BaseException | None = None

    def use_seed(self, seed: str, store: Path | None) -> None:
        """Draw inputs from this seed from now on, and keep them in this file."""
        self.library = Library(stores.Store(store), seed, self.assignment.checks / "mistakes.py")
        stores.current.set(self.library.store)

    def run(
        self, session: Session, only: Callable[[Check], bool] = bool, explain: bool = True
    ) -> Iterator[list[Outcome]]:
        """Yield the submission's outcomes, all of them: first as pending, then after each check."""
        checks = {item: check for item, check in self.checks.items() if only(check)}
        self.judge = Judge(
            self.settings, [*checks.values()], self.library, session, self._answers, explain
        )
        outcomes = list(self.judge.outcomes.values())
        items: list[Any] = list(checks)
        try:
            yield outcomes
            for item, following in zip(items, [*items[1:], None], strict=False):
                item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
                if self.error:
                    raise self.error
                yield outcomes
        finally:
            session.close()
            self._session._setupstate.teardown_exact(None)  # the caller may have stopped early
            self.library.store.save()

    def pytest_exception_interact(self, call: pytest.CallInfo[Any], report: Any) -> None:
        if call.excinfo and call.excinfo.errisinstance(UsageError):
            self.error = call.excinfo.value
        elif call.when == "collect" and call.excinfo:
            import traceback

            error = call.excinfo.value.__cause__ or call.excinfo.value
            lines = traceback.format_exception(type(error), error, error.__traceback__, limit=-2)
            self.error = UsageError(f"{report.nodeid} cannot be loaded:\n{''.join(lines)}")

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> bool:
        self.error = excinfo.value
        return True

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.error = excinfo.value

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self._session = session
        if not self.error:
            try:
                verify(list(self.checks.values()), self.settings)
                self.result = self._body(self)
            except Exception as error:
                self.error = error
        return True


def with_suite(assignment: Assignment, body: Callable[[Suite], Result]) -> Result:
    """Return `body(suite)`, called inside a pytest session. Use one assignment in a process."""
    suite = Suite(assignment, body)
    sources = files_in(assignment.checks)
    sources += [*(PACKAGE / "checks").glob("*.py"), PACKAGE / "trials" / "library.py"]
    suite.use_seed(
        assignment.settings.seed, cache_folder() / f"{assignment.name}-{digest(sources)}"
    )
    # Nothing in the environment or the working directory may change what pytest does.
    for name in [name for name in os.environ if name.startswith("PYTEST_")]:
        del os.environ[name]
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    folder = str(assignment.checks)
    options = [folder, "--rootdir", folder, "-c", os.devnull, "--noconftest", "--assert=plain"]
    status = pytest.main([*options, *(f"-pno:{name}" for name in UNUSED_PLUGINS)], [suite])
    if suite.error:
        raise suite.error
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        raise RuntimeError(f"pytest ended with {status!r}")
    result: Result = suite.result
    return result
