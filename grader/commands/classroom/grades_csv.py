"""The columns of grades.csv."""

from grader.assignment.settings import Settings
from grader.commands.classroom.rows import Row
from grader.reports.gradescope import printable
from grader.spreadsheet import csv_bytes

Cell = str | float | None


def grades_csv(rows: list[Row], settings: Settings) -> bytes:
    tables = [_cells(row, settings) for row in rows]
    return csv_bytes([tables[0], *(map(_shown, table.values()) for table in tables)])


def _cells(row: Row, settings: Settings) -> dict[str, Cell]:
    student, details = row.student, row.submission.details
    first: dict[str, Cell] = {"name": student.name, "id": student.id, "email": student.email}
    first |= {"score": row.score, "status": row.status}
    last: dict[str, Cell] = {}
    if details:
        time = details.time
        last["submitted_at"] = time.isoformat(" ", "seconds") if time else details.created_at
        last |= {"gradescope_score": details.score, "differs": "yes" if row.differs else ""}
    last |= {"submission": row.submission.name, "feedback": f"feedback/{row.page}"}
    last["notes"] = row.notes
    tasks = {
        f"{task} (task)" if task in first or task in last else task: row.tasks.get(task)
        for task in settings.tasks
    }
    return first | tasks | last


def _shown(cell: Cell) -> str:
    if isinstance(cell, str):
        return " ".join(printable(cell, 4000).split())
    return "" if cell is None else f"{cell:.10g}"
