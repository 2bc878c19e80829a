"""Where feedback watches student code and tries edits on it. The trusted side judges each try.

It is made once the student's modules are imported, and lasts until they are imported again.
"""

import ast
import contextlib
import copy
import io
import os
import sys
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any

from grader.worker.edits import Edit, Source, first_line
from grader.worker.literals import NoLiteral, literal
from grader.worker.loading import Loader
from grader.worker.mending import LoadedFile
from grader.worker.snippets import Recorder
from grader.worker.tracing import Impatient, Surveyor, Tracer

# Code that nobody wrote must not change the student's files, or start anything.
BARRED_EVENTS = (
    *("os.remove", "os.rename", "os.rmdir", "os.truncate", "shutil.", "socket.connect"),
    *("os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.kill", "subprocess."),
)
MOST_OFFERS = 3000
_editing: set["Workshop"] = set()

Place = tuple[tuple[Any, ...], str]  # a Location as a plain tuple, and a fragment of that line


class Workshop:
    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        self._pristine = {
            name: _plain_data(vars(module)) for name, module in loader.modules.items()
        }
        self._files: dict[str, LoadedFile] = {}  # by filename
        self._kept: dict[str, Source] = {}  # by filename: the text that further edits start from
        self._offers: list[list[tuple[str, Source, Edit]]] = []
        self._tracer = Tracer(loader.locate, 0, 0)

    # Each of the next three starts to watch a run, unless the code does not compile.

    def survey(self, most_steps: int, most_seconds: float) -> bool:
        """Learn what `offer` and `reached` need."""
        self._surveyor = Surveyor(self._loader.locate, most_steps, most_seconds)
        return self._start(self._surveyor, {})

    def record(self, most_steps: int, most_seconds: float) -> bool:
        """Learn what `snippet` needs."""
        self._recorder = self._new_recorder(most_steps, most_seconds)
        return self._start(self._recorder, {})

    def attempt(
        self, edit: tuple[int, int] | None, is_quick: bool, most_steps: int, most_seconds: float
    ) -> bool:
        """Run with one of the offered edits."""
        texts = {}
        if edit:
            filename, source, offered = self._offers[edit[0]][edit[1]]
            texts[filename] = source.edited(offered.patches)
        kind = Impatient if is_quick else Tracer
        return self._start(kind(self._loader.locate, most_steps, most_seconds), texts)

    def finish(self) -> tuple[int, bool]:
        """How many steps the run took, and whether it had to be stopped."""
        self._tracer.stop()
        _editing.discard(self)
        return self._tracer.steps, self._tracer.was_stopped

    def reached(self, names: list[str]) -> list[str]:
        """Those of these functions and classes of which a line ran in the survey."""
        surveyed = self._surveyor.ran.items()
        return [
            name
            for name in names
            if any(ran & _lines_of(self._source(filename), [name]) for filename, ran in surveyed)
        ]

    def offer(self, spared: Collection[str]) -> tuple[int, list[tuple[bool, int, int, str]]]:
        """List the edits of what ran in the survey, outside the definitions named `spared`.

        Gives its number, and for each edit whether it is plain, its cell and line, and a name.
        """
        offers = []
        for filename, ran in self._surveyor.ran.items():
            source = self._source(filename)
            seen = self._surveyor.kinds.items()
            kinds = {code.co_firstlineno: k for code, k in seen if code.co_filename == filename}
            scopes = source.scopes(kinds)
            read = {name for code, _ in seen for name in code.co_names}
            ran = (ran | _constants(source, read)) - _lines_of(source, spared)
            offers += [(filename, source, edit) for edit in source.edits(scopes, ran)]
        offers = sorted(offers, key=lambda offer: offer[2].rank)[:MOST_OFFERS]
        self._offers.append(offers)
        listed = []
        for filename, _, edit in offers:
            _, line, cell = self._loader.locate(filename, edit.patches[0].line) or ("", 0, 0)
            listed.append((edit.is_plain, cell or 0, line, str([p[2:] for p in edit.patches])))
        return len(self._offers) - 1, listed

    def keep(self, edit: tuple[int, int] | None) -> bool:
        """Start from this edit from now on, or else from the student's own text."""
        self._kept = {}
        if edit:
            filename, source, offered = self._offers[edit[0]][edit[1]]
            self._kept[filename] = Source(source.tidy(offered.patches))
        return self._install({})

    def describe(
        self, edit: tuple[int, int]
    ) -> tuple[str, list[Place], list[tuple[str, int, str]]]:
        """The kind of slip, its places, and each changed line's file, number and new text."""
        filename, source, offered = self._offers[edit[0]][edit[1]]
        places = [
            (tuple(self._loader.locate(filename, patch.line) or ()), patch.fragment)
            for patch in offered.patches
        ]
        pairs = zip(source.lines, source.tidy(offered.patches).split("\n"), strict=True)
        lines = [(filename, at, new) for at, (old, new) in enumerate(pairs, 1) if old != new]
        return offered.slip.name, places, lines

    def snippet(self) -> tuple[str, list[str], bool]:
        """The recorded run as a program, what came of its calls, and whether it has them all."""
        outcomes = self._recorder.outcomes()
        return self._recorder.snippet(), outcomes, len(outcomes) == len(self._recorder.calls)

    def replay(self, snippet: str, most_steps: int, most_seconds: float) -> list[str]:
        """What comes of the snippet's calls."""
        self._install({})
        if self._recorder.is_for_a_notebook:
            recorder = self._new_recorder(most_steps, most_seconds)
            recorder.run(snippet)
            return recorder.outcomes()
        with self._imported_anew(self._recorder.imported):
            recorder = self._new_recorder(most_steps, most_seconds)
            recorder.run(snippet)
            # Plain Python would stop at a statement that we skip.
            return [] if self._loader.skipped else recorder.outcomes()

    @contextlib.contextmanager
    def _imported_anew(self, names: Collection[str]) -> Iterator[None]:
        """Within this, the modules bear no trace of any check."""
        loader = self._loader
        modules, skipped = dict(loader.modules), list(loader.skipped)
        loader.forget()
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                for name in names:
                    loader.load(name)
            yield
        finally:
            loader.forget()
            loader.modules.update(modules)
            loader.skipped[:] = skipped
            sys.modules.update({module.__name__: module for module in modules.values()})

    def _new_recorder(self, most_steps: int, most_seconds: float) -> Recorder:
        loader = self._loader
        return Recorder(loader.locate, most_steps, most_seconds, loader.modules, self._pristine)

    def _start(self, tracer: Tracer, texts: dict[str, str]) -> bool:
        if not self._install(texts):
            return False
        if texts or self._kept:
            _add_guard()
            _editing.add(self)
        self._tracer = tracer
        tracer.start()
        return True

    def _install(self, texts: dict[str, str]) -> bool:
        """Also undoes what earlier runs did to the modules' plain globals."""
        try:
            for filename, file in self._files.items():
                file.become(texts.get(filename) or self._source(filename).text)
        except SyntaxError:
            return False
        for name, module in self._loader.modules.items():
            vars(module).update(copy.deepcopy(self._pristine.get(name, {})))
            if edited := self._files.get(vars(module).get("__file__", "")):
                vars(module).update(edited.constants)
        return True

    def _source(self, filename: str) -> Source:
        if filename not in self._files:
            location = self._loader.locate(filename, 1)
            assert location
            self._files[filename] = LoadedFile(filename, self._loader.source(location.file))
        return self._kept.get(filename, self._files[filename].original)


def _plain_data(namespace: dict[str, Any]) -> dict[str, Any]:
    found = {}
    for name, value in namespace.items():
        try:
            literal(value)
        except NoLiteral:
            continue
        if not name.startswith("__"):
            found[name] = copy.deepcopy(value)
    return found


def _constants(source: Source, names: Collection[str]) -> set[int]:
    """The top-level lines that set these names."""
    assignments = [node for node in source.tree.body if isinstance(node, ast.Assign)]
    return {node.lineno for node in assignments if ast.unparse(node.targets[0]) in names}


def _lines_of(source: Source, names: Collection[str]) -> set[int]:
    return {
        line
        for node in ast.walk(source.tree)
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name in names
        for line in range(first_line(node), (node.end_lineno or 0) + 1)
    }


@cache
def _add_guard() -> None:
    sys.addaudithook(_guard)


def _guard(event: str, arguments: tuple[Any, ...]) -> None:
    if not _editing:
        return
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if (writes or event.startswith(BARRED_EVENTS)) and _is_called_by_student():
        raise PermissionError("edited code may not do this")


def _is_called_by_student() -> bool:
    frame: Any = sys._getframe()
    loaders = [workshop._loader for workshop in _editing]
    while frame and not any(loader.locate(frame.f_code.co_filename, 1) for loader in loaders):
        frame = frame.f_back
    return frame is not None
