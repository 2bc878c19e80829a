"""CSV as spreadsheets save it, and as they open it properly: no cell is run as a formula."""

import csv
import io
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from grader.errors import UsageError

HARMLESS = re.compile(r"-|-\d+[.,]?\d*(e[+-]?\d+)?")
# Where the list separator is a semicolon, Excel starts a new cell after each one.
FORMULA_START = re.compile(r'(^|;)(?=[\s"]*[=+\-@])')
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?", re.I | re.A)
THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
DELIMITERS = ",;\t|"
MAX_BYTES = 50 * 2**20
MAX_TITLE_LINES = 20


class Table(NamedTuple):
    header: list[str]
    rows: dict[int, list[str]]  # by line number; each is as long as the header
    delimiter: str


def csv_bytes(rows: Iterable[Iterable[str]], delimiter: str = ",") -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(map(inert, row) for row in rows)
    return text.getvalue().encode("utf-8-sig", "replace")  # without the mark, accents are garbled


def inert(cell: str) -> str:
    return cell if HARMLESS.fullmatch(cell) else FORMULA_START.sub(r"\1'", cell)


def read_table(path: Path, is_header: Callable[[list[str]], bool], wanted: str) -> Table:
    """The rows below the first line that `is_header` accepts, which `wanted` describes."""
    if path.stat().st_size > MAX_BYTES:
        raise UsageError(f"{path} is larger than {MAX_BYTES // 2**20} MB.")
    try:
        lines = io.StringIO(path.read_text(encoding="utf-8-sig")).readlines()
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    try:
        for start, line in enumerate(lines[:MAX_TITLE_LINES]):
            for delimiter in sorted(DELIMITERS, key=line.count, reverse=True):
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                header = [" ".join(cell.split()) for cell in cells]
                if is_header(header):
                    # Strictly, or a quote that is never closed would swallow the rows after it.
                    reader = csv.reader(
                        lines[start + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True
                    )
                    rows = [(start + 1 + reader.line_num, row) for row in reader]
                    return Table(header, _squared(path, header, dict(rows)), delimiter)
    except csv.Error as error:
        raise UsageError(f"{path} cannot be read as CSV: {error}.") from None
    raise UsageError(f"{path} has no header line with {wanted}.")


def parse_number(cell: str) -> float:
    """With a decimal point or a decimal comma. Raises ValueError, with words for the user."""
    text = cell.replace("\N{MINUS SIGN}", "-")
    if THOUSANDS_OR_DECIMALS.fullmatch(text):
        raise ValueError(f"the comma in '{cell}' may mark thousands or decimals. Use a point")
    if not NUMBER.fullmatch(text):
        raise ValueError(f"'{cell[:80]}' is not a number")
    return float(text.replace(",", "."))


def _squared(path: Path, header: list[str], rows: dict[int, list[str]]) -> dict[int, list[str]]:
    """Without empty rows, repeats of the header, and spaces around cells."""
    kept, width = {}, len(header)
    for number, row in rows.items():
        cells = [cell.strip() for cell in row] + [""] * (width - len(row))
        if any(cells[width:]):
            raise UsageError(f"{path}, line {number}, has more cells than the header.")
        if any(cells) and cells[:width] != header:
            kept[number] = cells[:width]
    return kept
