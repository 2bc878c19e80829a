"""The record of one run of one check on one input."""

from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from grader.errors import Failure
from grader.sandbox.proxy import Step
from grader.sandbox.session import Session

Example = dict[str, Any]


class Comparison(NamedTuple):
    actual: np.ndarray
    expected: np.ndarray
    rtol: float
    atol: float


@dataclass
class Trial:
    session: Session
    example: Example
    form: dict[str, Any]
    steps: list[Step] = field(default_factory=list)
    comparison: Comparison | None = None  # the latest
    remarks: list[str] = field(default_factory=list)
    failure: Failure | None = None


current: ContextVar[Trial | None] = ContextVar("trial", default=None)
