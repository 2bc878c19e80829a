"""The students' kit: the template, the visible checks, and enough of the grader to run them."""

import re
import tempfile
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

import msgspec

from grader.assignment.folders import Assignment
from grader.assignment.kit_folder import CHECKS, MANIFEST, STORE, TOOLS, Kit, digest_of
from grader.assignment.libraries import added_note
from grader.assignment.source import Source, is_code
from grader.checks.store import Store
from grader.commands.archive import Files, write_tree, write_zip
from grader.commands.kit import leaks, tools, verify
from grader.commands.kit.prune import Name
from grader.commands.kit.record import Record, run_kit
from grader.commands.kit.runtime import runtime_for
from grader.commands.kit.selection import Selection
from grader.errors import UsageError
from grader.files import check_replaceable
from grader.marking.check import Check
from grader.marking.suite import prepare, reference_upload
from grader.reports.assemble import scale_of
from grader.sandbox.launch import open_runner
from grader.sandbox.runner import Runner

# No newer than Colab's, so that installing them upgrades nothing there.
REQUIREMENTS = [
    *("gradescope-utils>=0.5", "matplotlib>=3.9", "msgspec>=0.19", "numpy>=2.1"),
    *("pytest>=8.4,<10", "scikit-learn>=1.6", "scipy>=1.14"),
]


def write_kit(assignment: Assignment, out: Path) -> list[str]:
    """Returns what the instructor should know about the kit."""
    if out.suffix == ".zip":
        check_replaceable(out)
    elif out.exists() and (out.is_file() or any(out.iterdir())):
        raise UsageError(f"{out} is not empty. Choose a new folder, so that nothing is lost.")
    with open_runner(assignment, [], [], trust=True) as runner:
        builder = _Builder(assignment, runner)
        files = builder.build()
    if out.suffix == ".zip":
        write_zip(files, out, prefix=f"{out.stem}/")
    else:
        write_tree(files, out)
    return builder.notes


class _Builder:
    def __init__(self, assignment: Assignment, runner: Runner) -> None:
        self.assignment, self.runner = assignment, runner
        self.template = assignment.template_files()
        for file in tools.SCRIPTS:
            if file in self.template and file != "check.py":
                raise UsageError(f"The kit has a {file} of its own. Rename the template's.")
        self.suite = prepare(assignment, runner)
        self.seed = f"the students' own inputs for {assignment.name}"
        self.notes: list[str] = []
        upload = reference_upload(assignment).files
        given = {*assignment.supplied(), *TOOLS}
        self.solution = {file: content for file, content in upload.items() if file not in given}

    def build(self) -> Files:
        checks, solutions = self._without_solutions()
        selection = Selection(self.suite, self._public(checks), solutions)
        with selection.rehearsed(self.runner, self.seed) as rehearsed:
            verify.require_every_answer(rehearsed)
        files, on_reference = self._with_data(selection, rehearsed.store)
        on_template = _run(files)
        skipped = {check.title for check in selection.checks if check.skip_reason}
        for record in (on_reference, on_template):
            if fault := verify.fault_in(record, skipped, is_reference=record is on_reference):
                raise UsageError(fault)
        if unlisted := self.assignment.unlisted_libraries:
            self.notes.append(added_note(unlisted))
        self.notes.append(
            f"In a clean folder, the kit gives the reference {on_reference.score:g} points "
            f"and the template {on_template.score:g}."
        )
        return files

    def _without_solutions(self) -> tuple[list[Check], list[Name]]:
        """The visible checks that need no class that solves a task, and the functions that do."""
        checks = [check for check in self.suite.checks if check.visibility == "visible"]
        solutions = dict(leaks.solutions_in(Selection(self.suite, checks)))
        for name, is_class in solutions.items():
            fate = "the kit has only its answers"
            if is_class:
                sources = {check: Selection(self.suite, [check]).sources for check in checks}
                definition = re.compile(rf"^class {name.qualified}\b", re.MULTILINE)
                checks = [c for c in checks if not definition.search(sources[c].get(name.path, ""))]
                fate = "the checks that use it stay out of the kit. They could use 'reference'"
            self.notes.append(f"{name.qualified} in {name.path} solves a task, so {fate}.")
        return checks, [name for name, is_class in solutions.items() if not is_class]

    def _public(self, checks: list[Check]) -> list[Check]:
        """Those that are no part of a contest."""

        def run(checks: list[Check]) -> tuple[Record, set[str]]:
            some = Selection(self.suite, checks)
            with some.rehearsed(self.runner, self.seed) as rehearsed:
                record = _run(self._files(some, rehearsed.store, some.data) | self.solution)
            return record, _data_read(record, some)

        whole, unranked = Selection(self.suite, checks), [c for c in checks if not c.leaderboard]
        handed_in = {file for file in self.solution if not is_code(file)}
        has_scores = unranked != checks or "partial_credit" in "".join(whole.sources.values())
        if not (whole.data and (handed_in or has_scores)):
            return unranked
        public = leaks.without_answer_keys(checks, handed_in, run)
        self.notes += dict.fromkeys(
            f"{check.name} ({check.place}) stays out of the kit, since it reads data that may be "
            f"hidden labels. Data in student_template/{self.assignment.name} count as public."
            for check in unranked
            if check not in public
        )
        return public

    def _with_data(self, selection: Selection, store: Store) -> tuple[Files, Record]:
        """The kit with the data that its checks open, and its run on the reference."""
        files = self._files(selection, store, selection.data)
        with_all = _run(files | self.solution)
        data = _data_read(with_all, selection)
        # A library in C, or another process, opens files unseen. Then the source has to name them.
        text = "".join(selection.sources.values())
        named = {file for file in selection.data if file.rpartition("/")[2] in text}
        for chosen in (data, data | named):
            files = self._files(selection, store, chosen)
            record = _run(files | self.solution) if chosen != selection.data else with_all
            if record.score >= with_all.score or named <= data:
                break
        if chosen:
            self.notes.append(
                f"Students get these data of the checks: {', '.join(sorted(chosen))}."
            )
        return files, record

    def _files(self, selection: Selection, store: Store, data: Iterable[str]) -> Files:
        assignment, checks = self.assignment, selection.checks
        suite = {path: text.encode() for path, text in selection.sources.items()}
        suite |= {path: (assignment.checks / path).read_bytes() for path in sorted(data)}
        selection.describe(store, list(suite))
        scripts = [Source(Path(), f, content) for f, content in self.template.items() if is_code(f)]
        runtime = runtime_for(
            [*tools.SCRIPTS.values(), *selection.sources.values(), *(s.text for s in scripts)]
        )
        modules = [check.id.partition("::")[0] for check in checks if not check.is_doctest]
        # The template may have a check.py of its own.
        texts = {file: text for file, text in tools.SCRIPTS.items() if file not in self.template}
        texts |= {
            "pytest.ini": tools.pytest_ini(modules),
            "requirements.txt": "".join(f"{line}\n" for line in self._requirements(selection)),
        }
        texts |= {f"{CHECKS}/{path}": text for path, text in runtime.items()}
        files = self.template | {path: text.encode() for path, text in texts.items()}
        files |= {f"{CHECKS}/{path}": content for path, content in suite.items()}
        return files | {STORE: store.content(), MANIFEST: msgspec.json.encode(self._kit(checks))}

    def _kit(self, checks: list[Check]) -> Kit:
        assignment = self.assignment
        scale = scale_of(assignment.settings, self.suite.checks)
        hidden = [check.points * scale for check in self.suite.checks if check not in checks]
        return Kit(
            msgspec.structs.replace(assignment.settings, seed=self.seed, visibility={}),
            scale,
            round(sum(hidden), 4) if any(hidden) else None,
            assignment.stubs(),
            {file: digest_of(self.template[file]) for file in assignment.supplied()},
            sorted({*assignment.listed_libraries(), *assignment.unlisted_libraries} - {""}),
        )

    def _requirements(self, selection: Selection) -> list[str]:
        lines = [*REQUIREMENTS]
        if any(re.search(r"\bhypothesis\b", source) for source in selection.sources.values()):
            lines.append(f"hypothesis=={metadata.version('hypothesis')}")  # to draw the same inputs
        if any(file.endswith(".ipynb") for file in self.assignment.settings.files):
            lines += ["ipython", "nbformat"]
        return lines + self.assignment.requirements()


def _data_read(record: Record, selection: Selection) -> set[str]:
    return {file for file in selection.data if f"{CHECKS}/{file}" in record.all_opened}


def _run(files: Files) -> Record:
    with tempfile.TemporaryDirectory() as folder:
        write_tree(files, Path(folder))
        return run_kit(Path(folder).resolve(), "-q")
