"""Picks the strongest way of running other people's code that this machine offers."""

import ctypes
import sys
from collections.abc import Iterable
from pathlib import Path

from grader.assignment.folders import BUNDLED, PACKAGE, Assignment
from grader.files import cache_folder
from grader.sandbox.confined import ConfinedRunner, Unconfined
from grader.sandbox.runner import Runner


def open_runner(
    assignment: Assignment, secrets: Iterable[Path], outputs: Iterable[Path], trust: bool
) -> Runner:
    """Start a runner. The course's solutions and checks are always among its secrets."""
    if problem := _missing_support():
        if not trust:
            raise Unconfined(problem)
        from grader.sandbox.plain import PlainRunner  # multiprocessing is slow to import

        return PlainRunner()
    roots = {BUNDLED, assignment.course}
    private = [root / name for root in roots for name in ("reference", "tests", ".git")]
    return ConfinedRunner([*private, PACKAGE / "bundled", cache_folder(), *secrets], outputs, trust)


def _missing_support() -> str | None:
    if sys.platform != "linux":
        return "that needs Linux"
    try:
        ctypes.CDLL("libseccomp.so.2")
    except OSError:
        return "the system library libseccomp is not installed"
    return None
