"""An assignment's checks, as a rehearsal on the reference has found them.

The rehearsal lists the checks, proves that the reference passes each, and stores all that a
submission could need. It is repeated when any of the assignment's files, or the grader, changes.
"""

import contextlib
import importlib
import itertools
import math
import pkgutil
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from grader.assignment.folders import PACKAGE, Assignment, digest, paths_in
from grader.assignment.kit_folder import REHEARSAL
from grader.assignment.settings import Settings
from grader.checks.store import Store
from grader.errors import UsageError
from grader.files import cache_folder, files_in
from grader.marking import private
from grader.marking.check import Check
from grader.marking.child import Outcome, in_child
from grader.marking.desk import recorded_layout
from grader.marking.follow_through import FollowThrough
from grader.marking.judge import Judge, Verdict
from grader.marking.library import Library
from grader.marking.marker import Marker
from grader.marking.reference import solution_of
from grader.marking.run import run_checks
from grader.sandbox.imports import Exports
from grader.sandbox.remote import RemoteSession
from grader.sandbox.runner import Runner
from grader.sandbox.session import Session
from grader.submission.choose import Code, choose, module_name
from grader.submission.upload import Upload

SPARE_SECONDS = 180  # beyond `total_seconds`: for feedback, and for starting and stopping workers


@dataclass
class Suite:
    assignment: Assignment
    store: Store
    seed: str

    @cached_property
    def found(self) -> dict[str, Any]:
        return self.store.get(REHEARSAL) or {}

    @cached_property
    def checks(self) -> list[Check]:
        return [Check(**record) for record in self.found["checks"]]

    @cached_property
    def _given(self) -> tuple[dict[str, bytes], dict[str, bytes]]:
        supplied = {file: path.read_bytes() for file, path in self.assignment.supplied().items()}
        return self.assignment.stubs(), supplied

    def code_of(self, upload: Upload) -> Code:
        return choose(upload, self.assignment.settings.files, *self._given)

    def unexpected(self, upload: Upload) -> Upload:
        """Where assignment.toml lists no files to hand in, the reference's are expected."""
        recorded = recorded_layout(self.store)
        if not (recorded and recorded[1]) or self.assignment.settings.hand_in.files:
            return upload
        names = {Path(file).name for file in recorded[1].handed_in}
        files = {path: data for path, data in upload.files.items() if Path(path).name not in names}
        return Upload(files, upload.unread, upload.name)

    def session(self, runner: Runner, upload: Upload) -> RemoteSession:
        session = RemoteSession(runner, self.code_of(upload), self.assignment.settings)
        session.exports = {k: Exports(*v) for k, v in self.found.get("exports", {}).items()}
        session.libraries = self.found.get("workers_libraries", [])
        modules = (module_name(file) for file in self._given[1] if file.endswith(".py"))
        session.supplied = {name.partition(".")[0] for name in modules}
        return session

    def marker(self, session: Session) -> Marker:
        library = Library(self.store, self.seed, self.assignment.checks / "mistakes.py")
        return Marker(session, library, solution_of(self.assignment))

    def apart(self, function: Callable[[], Outcome]) -> Outcome:
        """Run one submission in a process of its own, after doing here what all of them need."""
        import_ahead(self.found["libraries"])
        self.code_of(Upload())
        private.start_pytest(self.assignment.checks)
        limits = self.assignment.settings.limits
        return in_child(function, limits, limits.total_seconds + SPARE_SECONDS)

    def judge(self, marker: Marker) -> Judge:
        recorded = recorded_layout(self.store)
        assert recorded
        follow_through = FollowThrough(marker.settings, marker.solution)
        return Judge(marker, follow_through, recorded[0].longest_timeout)


def import_ahead(libraries: list[str]) -> None:
    """Or each process that is forked from this one would import them anew."""
    for name in libraries:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)


def prepare(assignment: Assignment, runner: Runner) -> Suite:
    """The suite, from the cache if it can be."""
    folders = (assignment.checks, assignment.reference, assignment.template)
    sources = [path for folder in folders for path in files_in(folder)]
    for part in ("assignment", "boundary", "checks", "marking", "sandbox", "submission", "worker"):
        sources += (PACKAGE / part).rglob("*.py")
    version = "{}.{}".format(*sys.version_info)
    store = Store(cache_folder() / f"{assignment.name}-{version}-{digest(sources)}")
    suite = Suite(assignment, store, assignment.settings.seed)
    if not store.get(REHEARSAL):
        rehearse(suite, runner)
        store.save()
    return suite


def rehearse(suite: Suite, runner: Runner) -> None:
    """Fill the suite's store."""

    def run() -> bytes:
        session = suite.session(runner, reference_upload(suite.assignment))
        session.is_reference = True
        loaded = set(sys.modules)
        found = run_checks(
            suite.assignment,
            suite.marker(session),
            lambda marker: _observe(marker, session, loaded),
        )
        suite.store.put(REHEARSAL, found)
        return suite.store.content()

    limits = suite.assignment.settings.limits
    suite.store.take(in_child(run, limits, 10 * (limits.total_seconds + SPARE_SECONDS)))
    for name in ("found", "checks"):
        vars(suite).pop(name, None)


def reference_upload(assignment: Assignment) -> Upload:
    files = {file: path.read_bytes() for file, path in paths_in(assignment.reference).items()}
    return Upload(files, name=assignment.name)


def _observe(marker: Marker, session: RemoteSession, loaded: set[str]) -> dict[str, Any]:
    for place, error in marker.uncollected.items():
        if isinstance(error, UsageError):
            raise error
        lines = traceback.format_exception(type(error), error, error.__traceback__, limit=-2)
        raise UsageError(f"{place or 'conftest.py'} cannot be loaded:\n{''.join(lines)}")
    judge = Judge(marker, None, least_call_seconds=marker.settings.limits.total_seconds)
    judge.end = math.inf
    checks = marker.checks
    workers_libraries: list[str] = []
    for check in checks:
        _require_a_pass(judge.judge(check), marker)
        workers_libraries += session.host.slow_libraries() if session.peer else []
        check.handed_to = sorted(session.handed_to)
    longest_call = session.longest_call
    imported = set(sys.modules) - loaded - marker.library.store.imported
    libraries = sorted(name for name in imported if _is_a_library(name, session))
    _require_routines(marker.settings)
    for location, statement in session.skipped.items():
        raise UsageError(
            f"The reference's {location.file}, line {location.line}, raises {statement.why}"
        )
    for check in checks:
        if check.is_values:
            _require_mistakes(marker, check)
        if check.inputs and not check.skip_reason:
            _ask_everything(marker, judge.verdicts[check])
    return {
        "checks": [check.record() for check in checks],
        "exports": {name: tuple(exports) for name, exports in session.exports.items()},
        "libraries": libraries,
        "workers_libraries": list(dict.fromkeys(workers_libraries)),
        "handed_in_setup": sorted(marker.handed_in_setup),
        "longest_call": longest_call,
    }


def _require_mistakes(marker: Marker, check: Check) -> None:
    try:
        marker.library.mistakes(check)
    except Exception:
        raise UsageError(f"mistakes.py fails:\n{traceback.format_exc(limit=-2)}") from None


def _require_routines(settings: Settings) -> None:
    by_task = [name for task in settings.tasks.values() for name in task.forbidden]
    for name in dict.fromkeys([*settings.forbidden, *by_task]):
        try:
            pkgutil.resolve_name(name)
        except (ImportError, AttributeError, ValueError):
            message = f"'forbidden' names {name}, which is no module or routine here."
            raise UsageError(message) from None


def _is_a_library(name: str, session: RemoteSession) -> bool:
    """Or a main part of one, which it may import only when it is used."""
    module = sys.modules[name]
    if type(module) is not type(sys) or name.count(".") > 1:
        return False
    is_part = "__path__" in vars(module) or not name.rpartition(".")[2].startswith("_")
    return is_part and session.origin(name) == "library"


def _require_a_pass(verdict: Verdict, marker: Marker) -> None:
    check, failure = verdict.check, verdict.failure
    if not failure or failure.kind == "speed":  # a busy machine must not stop all grading
        return
    if failure.kind == "skipped":
        check.skip_reason = str(failure)
    elif check.is_doctest and not check.points:
        check.skip_reason = "Skipped: the solution does not pass this example."
    else:
        frames = traceback.extract_tb(marker.errors[0].__traceback__) if marker.errors else []
        root = check.item.config.rootpath if check.item else Path()
        own = [frame for frame in frames if Path(frame.filename).is_relative_to(root)]
        on_task = f" on {check.task}" if check.task else ""
        raise UsageError(
            f"The reference fails {check.name}{on_task} ({check.place}):\n"
            f"{''.join(traceback.format_list(own))}{failure}"
        )


def _ask_everything(marker: Marker, verdict: Verdict) -> None:
    """Meet each input that feedback could, so that the oracles' answers to it are stored."""
    check, library, store = verdict.check, marker.library, marker.library.store
    examples = library.spare(check) + library.small(check)
    if check.is_values:
        examples += [
            example for found in library.variations(check).values() for _, example in found
        ]

    def asks_anew(form: dict[str, Any], examples: list[dict[str, Any]]) -> bool:
        misses = store.misses
        while examples:  # a run ends at its first failure
            cases = [(form, example) for example in examples]
            examples = examples[len(marker.run(check, cases, verdict.conditions, False)) :]
        return store.misses > misses

    usual, asked = verdict.trial.form, store.asked
    asks_anew(usual, examples[:2])
    if store.asked == asked:
        return
    asks_anew(usual, examples)
    examples = library.graded(check) + examples
    # Layouts seldom change the questions, but readings do. Only those are tried in combination.
    readings = {
        name: [usual[name], *(v for v in values if asks_anew(usual | {name: v}, examples[:3]))]
        for name, values in check.alternatives.items()
    }
    for combination in list(itertools.product(*readings.values()))[1:]:
        asks_anew(dict(zip(readings, combination, strict=True)), examples)
