"""Turns submissions into records. The same bytes are graded once, in this run or an earlier one."""

import contextlib
import hashlib
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import click

from grader.assignment.folders import PACKAGE, Assignment, digest
from grader.commands import pool
from grader.commands.classroom.listings import listings_of
from grader.commands.classroom.output import Output, Record
from grader.commands.classroom.students import Submission
from grader.errors import UsageError
from grader.files import files_in
from grader.reports.result import Result
from grader.sandbox.launch import open_runner
from grader.submission.choose import Code
from grader.submission.upload import CODE_SUFFIXES, LINK, Upload, read_node


class Work(NamedTuple):
    key: str
    upload: Upload


@dataclass(frozen=True)
class Job:
    assignment: Assignment
    secrets: list[Path]
    output: Output
    trust: bool

    @contextlib.contextmanager
    def set_up(self) -> Iterator[Callable[[Work], Record]]:
        """Runs in each grading process."""
        secrets = [*self.secrets, *self.output.secrets]
        with open_runner(self.assignment, secrets, [self.output.folder], self.trust) as runner:
            # Slow to import, and a run that only changes marks never needs it.
            from grader.commands.grading import grade_upload, prepare

            suite = prepare(self.assignment, runner)
            yield lambda work: _record(
                grade_upload(suite, runner, work.upload, draw=True), suite.code_of(work.upload)
            )

    def rehearse(self) -> None:
        """Fills the cache, so that the grading processes need not each do so."""
        try:
            with self.set_up():
                pass
        except RuntimeError as error:  # such as a full disk
            raise UsageError(f"Grading cannot start: {_last_line(str(error))}") from None


@dataclass
class Graded:
    """Finds each submission's record. They are large, so they stay on disk until asked for."""

    output: Output
    keys: dict[Submission, str] = field(default_factory=dict)
    unreadable: dict[Submission, str] = field(default_factory=dict)  # -> why
    unchanged: int = 0  # submissions that an earlier run graded
    failures: list[str] = field(default_factory=list)  # of the autograder, in this run

    def record(self, submission: Submission) -> Record:
        if submission in self.keys:
            return self.output.load(self.keys[submission])
        if submission in self.unreadable:
            return Record("unreadable", self.unreadable[submission])
        return Record("missing", f"The metadata lists {submission.name}, but the export lacks it.")


def grade_all(job: Job, submissions: list[Submission], processes: int | None) -> Graded:
    graded, suite = Graded(job.output), _suite_fingerprint(job.assignment)
    started: set[str] = set()

    def new_work(waiting: Iterable[Submission]) -> Iterator[Work]:
        for submission in waiting:
            upload = read_submission(submission)
            if isinstance(upload, str):
                graded.unreadable[submission] = upload
                continue
            key = graded.keys[submission] = f"{suite}-{_upload_fingerprint(upload)}"
            if key in started:
                continue
            if job.output.load(key).score is not None:
                graded.unchanged += 1
            else:
                if not started:
                    job.rehearse()
                started.add(key)
                yield Work(key, upload)

    present = [submission for submission in submissions if submission.node]
    title = job.assignment.settings.title
    with (
        click.progressbar(present, label=title, show_pos=True, file=sys.stderr) as bar,
        contextlib.closing(pool.run_all(job.set_up, new_work(bar), processes)) as answers,
    ):
        for work, answer in answers:
            if isinstance(answer, pool.Lost):
                answer = _our_fault(answer)
                graded.failures.append(answer.note)
            job.output.save(work.key, answer)
    job.output.remove_records_but(suite)
    return graded


def read_submission(submission: Submission) -> Upload | str:
    """The upload, or why the download does not yield it, which is no reason to give it 0."""
    node = submission.node
    assert node
    if node.is_link:
        return f"{node.name} is {LINK}."
    upload = read_node(node)
    for path in upload.damaged:
        if path == node.name or path.lower().endswith((*CODE_SUFFIXES, ".zip", "/")):
            return f"The download is damaged at {path}: {upload.unread[path]}."
    return upload


def _record(result: Result, code: Code) -> Record:
    if not result.is_a_grade:
        raise RuntimeError(result.traceback)  # the pool then sets this process up afresh
    problems = list(code.problems.values())
    if problems and not code.chosen and not result.score:
        return Record("no code", problems[0], result)
    return Record("graded", " ".join(problems), result, listings_of(code))


def _our_fault(lost: pool.Lost) -> Record:
    note = f"The autograder failed: {_last_line(lost.reason)}"
    return Record("incomplete", note, Result(traceback=lost.reason))


def _last_line(traceback: str) -> str:
    return traceback.strip().rpartition("\n")[2]


def _suite_fingerprint(assignment: Assignment) -> str:
    """Of all that decides a grade, besides the submission."""
    folders = (assignment.checks, assignment.reference, assignment.template)
    return digest([*PACKAGE.rglob("*.py"), *(path for f in folders for path in files_in(f))])


def _upload_fingerprint(upload: Upload) -> str:
    contents = {path: hashlib.sha256(data).hexdigest() for path, data in upload.files.items()}
    listed = ascii(sorted((contents | upload.unread).items()))
    return hashlib.sha256(listed.encode()).hexdigest()[:32]
