"""What a grading process does: set up once, then turn submissions into records."""

import hashlib
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from grader.assignment.folders import PACKAGE, Assignment, digest
from grader.commands.classroom.entries import Entry, Unreadable
from grader.commands.classroom.output import Output, Record
from grader.commands.grading import grade_upload
from grader.errors import UsageError
from grader.files import files_in
from grader.reports import gradescope as report
from grader.sandbox.launch import open_runner
from grader.sandbox.runner import Runner
from grader.submission.choose import Code, choose
from grader.submission.hand_in import imported_helpers
from grader.submission.upload import Upload

# Imported before the grading processes are forked, so that all of them together pay once.
from grader.suite.run import Suite, with_suite

MAX_COMPARED_BYTES = 60_000  # of one submission's code

Grade = Callable[[Entry], str]  # returns the record's status, or "unchanged"


@dataclass(frozen=True)
class Job:
    assignment: Assignment
    export: Path
    output: Output
    trust: bool
    suite_fingerprint: str

    def run(self, serve: Callable[[Grade], None]) -> None:
        """Call `serve` with a function that grades one submission and saves its record."""
        secrets = [self.export, *self.output.secrets]
        with open_runner(self.assignment, secrets, [self.output.folder], self.trust) as runner:
            with_suite(
                self.assignment, lambda suite: serve(lambda e: self._grade(suite, runner, e))
            )

    def _grade(self, suite: Suite, runner: Runner, entry: Entry) -> str:
        try:
            upload = entry.read(self.output.scratch)
            fingerprint = f"{self.suite_fingerprint} {_upload_fingerprint(upload)}"
            if self.output.load(entry.name).fingerprint == fingerprint:
                return "unchanged"
            record = self._record(upload, grade_upload(suite, runner, upload), fingerprint)
        except Unreadable as reason:
            record = Record("unreadable", str(reason))
        except UsageError:
            raise
        except Exception:
            record = _our_fault(report.as_our_fault(report.provisional(), traceback.format_exc()))
        self.output.save(entry.name, record)
        return record.status

    def _record(self, upload: Upload, results: report.Results, fingerprint: str) -> Record:
        if results["extra_data"].get("incomplete"):
            return _our_fault(results)
        code = choose(upload, self.assignment.settings.files, self.assignment.stubs())
        problems = list(code.problems.values())
        status, note = ("graded", " ".join(problems)) if code.chosen else ("no code", problems[0])
        return Record(status, note, results, fingerprint, _sources(code))


def suite_fingerprint(assignment: Assignment) -> str:
    """Of all that decides a grade, besides the submission."""
    folders = (assignment.checks, assignment.reference, assignment.template)
    return digest([*PACKAGE.rglob("*.py"), *(path for f in folders for path in files_in(f))])


def _upload_fingerprint(upload: Upload) -> str:
    contents = {path: hashlib.sha256(data).hexdigest() for path, data in upload.files.items()}
    return hashlib.sha256(ascii(sorted((contents | upload.unread).items())).encode()).hexdigest()


def _our_fault(results: report.Results) -> Record:
    cause = results["extra_data"].get("traceback", "").strip().rpartition("\n")[2]
    return Record("incomplete", f"The autograder failed: {cause}", results)


def _sources(code: Code) -> dict[str, str]:
    sources, room = {}, MAX_COMPARED_BYTES
    for path in [*code.chosen.values(), *imported_helpers(code)]:
        if content := code.files[path][:room]:
            sources[path] = content.decode("utf-8-sig", errors="replace")
            room -= len(content)
    return sources
