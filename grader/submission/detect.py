"""Tells from its file names which assignment an upload is for."""

from pathlib import Path

from grader.assignment.folders import Assignment, assignments
from grader.errors import UsageError
from grader.submission.choose import candidates
from grader.submission.upload import Upload


def detect_assignment(course: Path | None, uploads: list[Upload]) -> Assignment:
    """The assignment that the file names point to."""
    known = list(assignments(course).values())
    matching = [
        assignment
        for assignment in known
        if any(candidates(upload, file) for upload in uploads for file in assignment.settings.files)
    ]
    possible = matching or known
    if len(possible) != 1:
        names = ", ".join(assignment.name for assignment in possible)
        raise UsageError(f"The file names do not decide the assignment. Add --assignment: {names}.")
    return possible[0]
