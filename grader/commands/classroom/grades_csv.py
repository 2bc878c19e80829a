"""The columns of grades.csv."""

from grader.commands.classroom.concerns import Concern
from grader.commands.classroom.rows import Row
from grader.commands.classroom.students import Source
from grader.reports.gradescope import printable
from grader.spreadsheet import csv_bytes

Cell = str | float | None


def grades_csv(rows: dict[Row, list[Concern]], tasks: list[str], source: Source) -> bytes:
    has_times = source == "Gradescope" or any(row.submission.time for row in rows)
    tables = [_cells(row, concerns, tasks, source, has_times) for row, concerns in rows.items()]
    return csv_bytes([tables[0], *(map(_shown, table.values()) for table in tables)])


def _cells(
    row: Row, concerns: list[Concern], tasks: list[str], source: Source, has_times: bool
) -> dict[str, Cell]:
    person, submission, marks = row.student.person, row.submission, row.marks
    first: dict[str, Cell] = {"name": person.name, "id": person.id, "email": person.email}
    first |= {"score": row.score, "status": row.status}
    last: dict[str, Cell] = {}
    if has_times:
        last["submitted_at"] = submission.time.isoformat(" ", "seconds") if submission.time else ""
    if source == "Gradescope":
        last["gradescope_score"] = submission.gradescope_score
        last["differs"] = "yes" if row.differs else ""
    last |= {"submission": submission.name, "feedback": f"feedback/{row.student.page}"}
    last["notes"] = " ".join(row.notes)
    last["needs_a_person"] = ", ".join(dict.fromkeys(concern.kind for concern in concerns))
    last |= {"days_late": row.lateness.days, "late_percent": row.lateness.percent or None}
    last["staff_marks"] = sum(marks.items.values()) if marks.items else None
    last["overridden"] = "total" if marks.total is not None else ", ".join(marks.tasks)
    last["final"] = row.final
    scores = {
        f"{task} (task)" if task in first or task in last else task: row.tasks.get(task)
        for task in tasks
    }
    return first | scores | last


def _shown(cell: Cell) -> str:
    if isinstance(cell, str):
        return " ".join(printable(cell, 4000).split())
    return "" if cell is None else f"{round(cell, 4):.10g}"
