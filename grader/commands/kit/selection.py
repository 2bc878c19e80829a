"""The part of a suite that goes into a kit: some checks, their source, and their answers."""

import keyword
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from grader.assignment.folders import Assignment
from grader.assignment.kit_folder import REHEARSAL
from grader.assignment.settings import Settings
from grader.assignment.source import Source
from grader.checks.store import Store
from grader.commands.kit.prune import Name, Sources, Wanted, prune
from grader.errors import UsageError
from grader.marking.check import Check
from grader.marking.desk import FileUse, record_layout, recorded_layout
from grader.marking.layout import Layout
from grader.marking.suite import Suite, rehearse
from grader.sandbox.runner import Runner

MISTAKES = "mistakes.py"


@dataclass
class Selection:
    suite: Suite  # the whole one
    checks: list[Check]
    solutions: list[Name] = field(default_factory=list)  # functions to treat as oracles

    @cached_property
    def _recorded(self) -> tuple[Layout, FileUse]:
        recorded = recorded_layout(self.suite.store)
        assert recorded and recorded[1]
        return recorded[0], recorded[1]

    @cached_property
    def modules(self) -> dict[str, Source]:
        files = (file for file in self._recorded[0].files if file.endswith(".py"))
        return {file: Source(self.suite.assignment.checks, file) for file in files}

    @cached_property
    def data(self) -> set[str]:
        return set(self._recorded[0].files) - {*self.modules, "gallery.toml", "requirements.txt"}

    @cached_property
    def sources(self) -> Sources:
        """As they go into the kit."""
        sources = self._pruned(with_oracles=False)
        if MISTAKES in sources:
            raise UsageError(f"A check imports {MISTAKES}, which students must not get.")
        return sources

    def _pruned(self, with_oracles: bool) -> Sources:
        assignment = self.suite.assignment
        solution = [assignment.code[file] for file in assignment.settings.files]
        words = {word for source in solution for word in re.findall(r"\w+", source.text)}
        words -= set(keyword.kwlist)
        imported = {name.rpartition(".")[2] for source in solution for name in source.imports}
        extra = [  # of the helper modules that the solution imports too
            Name(file, name)
            for file, source in self.modules.items()
            if source.path.stem in imported and source.module not in assignment.settings.modules
            for name in ["", *words]
        ]
        if with_oracles and MISTAKES in self.modules:
            extra += [Name(MISTAKES, name) for _, name in self.modules[MISTAKES].definitions()]
        visible = list(map(name_of, self.checks))
        wanted = Wanted(
            visible=visible,
            hidden=set(map(name_of, self.suite.checks)).difference(visible),
            extra=extra,
            inputs=[
                Name(file, check.inputs_name[1])
                for check in self.suite.checks
                for file, source in self.modules.items()
                if check.inputs_name and check.inputs_name[0].rpartition(".")[2] == source.path.stem
            ],
            oracles=self.solutions,
            attributes=words,
            outside=assignment.settings.modules,
        )
        return prune({file: m.text for file, m in self.modules.items()}, wanted, with_oracles)

    @cached_property
    def _found(self) -> dict[str, Any]:
        positions: Counter[str] = Counter()
        records = []
        for check in self.checks:  # hidden cases of a check are cut, so the others move up
            function = check.id.rpartition("[")[0]
            records.append(check.record() | {"id": f"{function}[{positions[function]}]"})
            positions[function] += 1
        # The rest, such as what the reference defines and imports, would hint at the solution.
        public = {key: self.suite.found[key] for key in ("handed_in_setup", "longest_call")}
        return public | {"checks": records}

    @cached_property
    def _layout(self) -> Layout:
        layout, names = self._recorded[0], {check.name for check in self.checks}
        return replace(
            layout,
            modules={file: name for file, name in layout.modules.items() if file in self.sources},
            doctests=[doctest for doctest in layout.doctests if doctest.name in names],
        )

    def describe(self, store: Store, files: list[str]) -> None:
        """Make the store tell of these checks and these files, and of no others."""
        text, use = "".join(self.sources.values()), self._recorded[1]
        imports = [name for name in self._layout.imports if name in text]
        folders = [folder for folder in self._layout.folders if folder.rpartition("/")[2] in text]
        layout = replace(self._layout, files=files, folders=folders, imports=imports, assigned=[])
        store.put(REHEARSAL, self._found)
        record_layout(store, layout, FileUse(written=use.written, handed_in=use.handed_in))

    @contextmanager
    def rehearsed(self, runner: Runner, seed: str) -> Iterator[Suite]:
        """A copy of the suite that has the oracles' bodies, but nothing hidden.

        So its store gets no answer that a hidden check's statements ask for at import.
        """
        whole, sources = self.suite.assignment, self._pruned(with_oracles=True)
        with tempfile.TemporaryDirectory() as temporary:
            folder = shutil.copytree(whole.checks, Path(temporary, whole.name).resolve())
            for file in self.modules:
                (folder / file).write_text(sources.get(file, ""), encoding="utf-8")
            suite = Suite(_Copy(whole.course, whole.name, folder), Store(None), seed)
            suite.store.put(REHEARSAL, self._found)
            record_layout(suite.store, self._layout, None)
            rehearse(suite, runner)
            yield suite


@dataclass(frozen=True)
class _Copy(Assignment):
    """An assignment whose checks lie elsewhere."""

    folder: Path

    @property
    def checks(self) -> Path:
        return self.folder

    @cached_property
    def settings(self) -> Settings:
        return Assignment(self.course, self.name).settings

    def supplied(self) -> dict[str, Path]:
        return Assignment(self.course, self.name).supplied()


def name_of(check: Check) -> Name:
    file, *names = check.id.rpartition("[")[0].split("::")
    return Name(file, ".".join(names))
