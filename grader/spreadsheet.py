"""CSV that Excel opens properly: accents survive, and no cell is run as a formula."""

import csv
import io
import re
from collections.abc import Iterable

NEGATIVE_NUMBER = re.compile(r"-\d+\.?\d*(e[+-]?\d+)?")
# Where the list separator is a semicolon, Excel starts a new cell after each one.
FORMULA_START = re.compile(r'(^|;)(?=[\s"]*[=+\-@])')


def csv_bytes(rows: Iterable[Iterable[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, row) for row in rows)
    return text.getvalue().encode("utf-8-sig", "replace")  # without the mark, accents are garbled


def _inert(cell: str) -> str:
    return cell if NEGATIVE_NUMBER.fullmatch(cell) else FORMULA_START.sub(r"\1'", cell)
