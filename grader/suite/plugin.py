"""Teaches pytest what a check is. Grading and the students' kit both build on this."""

import inspect
from collections.abc import Generator
from typing import Any

import pytest

from grader.assignment.settings import VISIBILITIES, Settings
from grader.errors import UsageError
from grader.suite.judge import Judge
from grader.trials.check import Check


class ChecksPlugin:
    judge: Judge  # of the submission at hand

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.checks: dict[pytest.Item, Check] = {}  # in the order of running

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, obj: Any) -> None:
        """Hide a check's inputs from pytest, which would look for fixtures of those names."""
        if (
            inspect.isfunction(obj)
            and hasattr(obj, "__tags__")
            and "__signature__" not in vars(obj)
        ):
            notes = vars(obj)
            notes["parameter_names"] = set(inspect.signature(obj).parameters)
            names = ["task"]
            for mark in notes.get("pytestmark", []):
                if mark.name == "parametrize":
                    given = mark.args[0]
                    names += given.replace(",", " ").split() if isinstance(given, str) else given
            kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
            notes["__signature__"] = inspect.Signature([inspect.Parameter(n, kind) for n in names])

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        """A check runs once for each task among its tags."""
        tags = getattr(metafunc.function, "__tags__", ())
        if tags or hasattr(metafunc.function, "__weight__"):
            tasks = [tag for tag in tags if tag in self.settings.tasks]
            if not tasks:
                raise UsageError(f"{metafunc.function.__name__} has no task among its @tags.")
            metafunc.parametrize("task", tasks)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        for item in items:
            if isinstance(item, pytest.Function) and hasattr(item.function, "__tags__"):
                check = Check(item.function, self.settings, dict(item.callspec.params))
                self.checks[item] = check
                item.extra_keyword_matches.update([*check.tags, check.file])
        # Hidden checks run last, so that no visible output can depend on them.
        tasks = list(self.settings.tasks)
        order = {
            item: (
                VISIBILITIES.index(c.visibility),
                tasks.index(c.task),
                not c.is_values,
                c.is_speed,
            )
            for item, c in self.checks.items()
        }
        items.sort(key=lambda item: order.get(item, (len(VISIBILITIES),)))
        self.checks = {item: self.checks[item] for item in items if item in self.checks}
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool | None:
        if pyfuncitem not in self.checks:
            return None
        outcome = self.judge.judge(self.checks[pyfuncitem])
        if outcome.status != "passed":
            pytest.fail(outcome.traceback or outcome.output, pytrace=False)
        return True
