"""Reads the code of a Jupyter notebook, whatever its file is called. Saved outputs are ignored."""

import re
from bisect import bisect_left
from functools import lru_cache

import msgspec

from grader.errors import Location

MAX_NOTEBOOK_BYTES = 100 * 2**20  # with its outputs
MAX_TEXT_BYTES = 2 * 2**20  # of one cell; a longer one is prose with images pasted in, or refused
MAX_UNUSUAL_BYTES = 10 * 2**20  # of a notebook that only nbformat can read
BOM = b"\xef\xbb\xbf"
BEGINNING = re.compile(rb'(%b)?\s*\{\s*"(cells|metadata|nbformat\w*|worksheets)"\s*:' % BOM)
HEADING = re.compile(r"^# %% Cell (\d{1,9})$", re.MULTILINE)


class Unreadable(ValueError):
    """The file begins like a notebook, but is not one."""


class Cell(msgspec.Struct):
    cell_type: str
    source: str


class _SavedCell(msgspec.Struct):
    cell_type: str
    source: msgspec.Raw = msgspec.Raw(b'""')


class _Saved(msgspec.Struct):
    cells: list[_SavedCell]


def is_notebook(content: bytes) -> bool:
    return bool(BEGINNING.match(content))


def cells(content: bytes) -> list[Cell]:
    content = content.removeprefix(BOM)
    try:
        # This steps over the outputs without building them, so 50 MB of images cost nothing.
        return [_with_text(cell) for cell in msgspec.json.decode(content, type=_Saved).cells]
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        if len(content) > MAX_UNUSUAL_BYTES:
            raise Unreadable(_advice(error)) from None
    import nbformat  # slow to import, and needed only for old formats and JSON with NaN in it

    try:
        read = nbformat.reader.reads(content.decode(errors="replace"))  # type: ignore[no-untyped-call]
        converted = nbformat.convert(read, 4)  # type: ignore[no-untyped-call]
        return [Cell(cell.cell_type, _encodable(cell.source)) for cell in converted.cells]
    except Exception as error:  # nbformat raises many kinds
        raise Unreadable(_advice(error.__cause__ or error)) from None


def without_outputs(content: bytes) -> bytes:
    """A notebook with only the text of its cells. Any other file comes back as it is."""
    if not is_notebook(content):
        return content
    try:
        kept = [msgspec.structs.asdict(cell) for cell in cells(content)]
    except Unreadable:
        return content
    for cell in kept:
        cell["metadata"] = {}
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
    return msgspec.json.encode({"cells": kept, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def listing(content: bytes) -> str:
    """The code cells as they were typed, each below a line such as `# %% Cell 3`."""
    parts = []
    for number, cell in enumerate(cells(content), 1):
        if cell.cell_type == "code" and cell.source.strip():
            code = HEADING.sub(r"\g<0> ", re.sub(r"\r\n?", "\n", cell.source))
            parts.append(f"# %% Cell {number}\n{code.rstrip()}\n\n")
    return "".join(parts)


def code_text(content: bytes) -> str:
    """The code of a script or a notebook, to show or to compare. It need not be valid Python."""
    try:
        return listing(content) if is_notebook(content) else content.decode("utf-8-sig", "replace")
    except Unreadable:
        return ""


def locate(path: str, text: str, line: int) -> Location:
    """Where a line of a notebook's listing is. Markdown cells count, as they do in an editor."""
    headings = _headings(text)
    before = bisect_left(headings, (line,))
    if not before:
        return Location(path, line)
    start, cell = headings[before - 1]
    return Location(path, line - start, cell)


def line_in_listing(text: str, location: Location) -> int:
    """The reverse of `locate`."""
    starts = {cell: start for start, cell in _headings(text)}
    return location.line + (starts.get(location.cell, 0) if location.cell else 0)


@lru_cache(maxsize=16)
def _headings(text: str) -> list[tuple[int, int]]:
    matches = enumerate(map(HEADING.match, text.split("\n")), 1)
    return [(line, int(match[1])) for line, match in matches if match]


def _with_text(cell: _SavedCell) -> Cell:
    if len(cell.source) <= MAX_TEXT_BYTES:
        return Cell(cell.cell_type, "".join(msgspec.json.decode(cell.source, type=str | list[str])))
    if cell.cell_type == "code":
        raise Unreadable(f"a code cell is longer than {MAX_TEXT_BYTES // 2**20} MB")
    return Cell(cell.cell_type, "")


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _advice(error: BaseException) -> str:
    return f"this notebook is damaged ({str(error)[:100]}). Open it in Jupyter, and save it again"
