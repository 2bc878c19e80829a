"""The record of one run of one check on one input."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from grader.errors import Failure

if TYPE_CHECKING:
    from grader.checks.store import Store
    from grader.sandbox.session import Session

Example = dict[str, Any]  # generated inputs, by name
Form = dict[str, Any]  # one of each of the alternatives that a check accepts


class Comparison(NamedTuple):
    actual: np.ndarray
    expected: np.ndarray
    rtol: float
    atol: float


@dataclass
class Trial:
    form: Form = field(default_factory=dict)
    example: Example = field(default_factory=dict)  # as it was drawn
    given: Example = field(default_factory=dict)  # the copy that the check got
    failure: Failure | None = None
    comparison: Comparison | None = None  # the latest
    remarks: list[str] = field(default_factory=list)
    draw: Callable[[Any], object] | None = None  # see `picture`
    printed: str = ""
    score: float | None = None  # from @partial_credit
    ranking: float | str | None = None  # from @leaderboard
    is_secret: bool = False  # text that student code made here may hold graded inputs
    turns: dict[bytes, int] = field(default_factory=dict)  # of the live questions to `reference`


class Running:
    """What the functions of `grader.checks` work on. Outside the grader, all of it is None."""

    session: "Session | None" = None
    store: "Store | None" = None
    trial: Trial | None = None
    each_case: Callable[[Callable[..., object], dict[str, Any]], None] | None = None


running = Running()
