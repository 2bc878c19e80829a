"""Everything that an assignment's checks import. docs/writing-checks.md is the guide."""

from grader.checks.compare import (
    assert_close,
    assert_positive_semidefinite,
    assert_symmetric,
    matrix,
    numbers,
    picture,
    remark,
    scalar,
    vector,
)
from grader.checks.declare import accept, after_values, column, column_matrix, flat, given, mistake
from grader.checks.inputs import on_copies
from grader.checks.speed import as_fast_as
from grader.checks.store import oracle

__all__ = [
    "accept",
    "after_values",
    "as_fast_as",
    "assert_close",
    "assert_positive_semidefinite",
    "assert_symmetric",
    "column",
    "column_matrix",
    "flat",
    "given",
    "matrix",
    "mistake",
    "numbers",
    "on_copies",
    "oracle",
    "picture",
    "remark",
    "scalar",
    "vector",
]
