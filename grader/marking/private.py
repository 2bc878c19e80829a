"""All that we use of pytest, Hypothesis and os.environ beyond their documented interfaces.

pyproject.toml caps both versions, and tests/harness/test_marking.py fails if any of this changes.
"""

import builtins
import contextlib
import functools
import io
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest
from _pytest.config import ConftestImportFailure as ConftestImportFailure
from _pytest.config import _prepareconfig
from _pytest.runner import runtestprotocol

from grader.boundary import ambient
from grader.checks.trial import running

# Nothing in a configuration file or an installed plugin may change a grade.
OPTIONS = ["-c", os.devnull, "--disable-plugin-autoload", "--noconftest"]
OPTIONS += ["--capture=sys", "--color=no", "-qq"]
NEEDLESS_PLUGINS = """
    cacheprovider stepwise faulthandler junitxml doctest pastebin setuponly
    unraisableexception threadexception setupplan
"""
OF_PYTEST = [os.environ.encodekey(n) for n in ("PYTEST_CURRENT_TEST", "PY_IGNORE_IMPORTMISMATCH")]


@functools.cache
def start_pytest(folder: Path) -> pytest.Session:
    """The steps of `pytest.main` that come before collection.

    They load nothing of the course's, so one process can take them for all that are forked from it.
    """
    for name in [name for name in os.environ if name.startswith("PYTEST_")]:
        del os.environ[name]
    places = ["--rootdir", str(folder), "--confcutdir", str(folder)]
    plugins = [f"-pno:{name}" for name in NEEDLESS_PLUGINS.split()]
    streams = sys.stdin, sys.stdout, sys.stderr
    sys.stdout = sys.stderr = io.StringIO()
    try:
        config = _prepareconfig([*places, *OPTIONS, *plugins])
        config.pluginmanager._noconftest = False  # collection will load the suite's own
        session = pytest.Session.from_config(config)
        config._do_configure()
        config.hook.pytest_sessionstart(session=session)
    finally:
        sys.stdin, sys.stdout, sys.stderr = streams
    return session


@contextlib.contextmanager
def pytest_session(folder: Path) -> Iterator[pytest.Session]:
    """A session that is used once, and prints nothing."""
    session, streams = start_pytest(folder), (sys.stdin, sys.stdout, sys.stderr)
    start_pytest.cache_clear()
    sys.stdin, sys.stdout, sys.stderr = io.StringIO(), io.StringIO(), io.StringIO()
    try:
        yield session
    finally:
        session.config._ensure_unconfigure()
        sys.stdin, sys.stdout, sys.stderr = streams


def renew_temporary_folders(config: pytest.Config) -> None:
    """Have `tmp_path` make its parent folders again."""
    config._tmp_path_factory._basetemp = None  # type: ignore[attr-defined]


def run_item(item: pytest.Item) -> str:
    """Set up, call and tear down an item, any number of times. Returns what it printed."""
    item._report_sections.clear()
    vars(item).pop("_excinfo", None)
    parent: Any = item.parent  # whose fixtures stay, for the next item
    runtestprotocol(item, log=False, nextitem=parent)
    return "".join(text for _, key, text in item._report_sections if key.startswith("std"))


def spare_fixtures(item: pytest.Item, value: object) -> None:
    """Pass the parameters that have this value as they are. Each would be made a fixture."""
    if isinstance(item, pytest.Function) and hasattr(item, "callspec"):
        item.funcargs |= {
            name: each for name, each in item.callspec.params.items() if each is value
        }


def tear_down(session: pytest.Session, keep: pytest.Item | None) -> None:
    """End the fixtures that `keep` does not share."""
    session._setupstate.teardown_exact(keep)


def variables() -> dict[Any, Any]:
    """The environment as the system holds it, which is far quicker to read than `os.environ`."""
    held: dict[Any, Any] = vars(os.environ)["_data"].copy()
    for name in OF_PYTEST:
        held.pop(name, None)
    return held


def watch_patches() -> None:
    """Have `mock.patch` and `monkeypatch` tell us what they replace, so that the worker can too."""

    def noting(change: Callable[..., None]) -> Callable[..., None]:
        def note(target: Any, name: str, *value: Any) -> None:
            module = target.__module__ if type(target) is type else getattr(target, "__name__", "")
            if type(target) in (type, type(sys)) and _is_a_library(module, name):
                ambient.watch(target, name)
            change(target, name, *value)

        return note

    for name in ("unittest.mock", "mock.mock", "_pytest.monkeypatch"):
        if module := sys.modules.get(name):
            vars(module).update(setattr=noting(builtins.setattr), delattr=noting(builtins.delattr))


def _is_a_library(module: str, name: str) -> bool:
    """The check's own streams get what the worker prints, so those need no patch there."""
    origin = getattr(running.session, "origin", None)
    is_stream = module == "sys" and name in ("stdout", "stderr")
    return bool(origin) and origin(module) != "private" and not is_stream  # type: ignore[misc]


def steady_hypothesis(test: Any, seed: str, may_shrink: bool) -> None:
    """Make a test of Hypothesis's own draw the same inputs on every machine, and never flake."""
    import hypothesis
    from hypothesis import core
    from hypothesis.internal.conjecture import providers

    # Hypothesis favours the constants of whichever modules are loaded, the student's included.
    providers._get_local_constants = lambda: providers.Constants()  # type: ignore[attr-defined]
    core.global_force_seed = seed  # type: ignore[assignment]
    own = vars(test).setdefault("own_settings", test._hypothesis_internal_use_settings)
    unwanted = [hypothesis.Phase.explain, *([] if may_shrink else [hypothesis.Phase.shrink])]
    test._hypothesis_internal_use_settings = hypothesis.settings(
        own,
        phases=[phase for phase in own.phases if phase not in unwanted],
        database=None,
        deadline=None,
        derandomize=False,
        print_blob=False,
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
