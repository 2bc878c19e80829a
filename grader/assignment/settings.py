"""The contents of assignment.toml. docs/assignment-toml.md describes each key."""

from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

# In the order in which students get to see them, which is also the order of running.
Visibility = Literal["visible", "after_due_date", "after_published", "hidden"]
VISIBILITIES: tuple[Visibility, ...] = get_args(Visibility)

Positive = Annotated[float, Meta(gt=0, lt=1e9, description="above 0 and below a billion")]
Count = Annotated[int, Meta(gt=0, lt=10**9, description="above 0 and below a billion")]
Amount = Annotated[float, Meta(ge=0, lt=1e9, description="zero or more, and below a billion")]


class Table(Struct, frozen=True, forbid_unknown_fields=True):
    """The base of every table in a file that an instructor writes."""


class Task(Table, frozen=True):
    """`file`, `name` and `method_of` are filled in from the reference where they are left out."""

    file: str = ""  # a path in reference/NAME, such as "nn/layers.py" or "lab.ipynb"
    points: Positive | None = None  # None: whatever the weights of its checks add up to
    extra_credit: bool = False
    method_of: str | None = None
    needs: list[str] = []
    forbidden: list[str] = []  # modules and dotted routines, the assignment's own list included
    name: str = ""  # of the function, class, method or variable
    seconds: Positive | None = None  # replaces limits.call_seconds


class Limits(Table, frozen=True):
    call_seconds: Positive = 5
    import_seconds: Positive = 15
    total_seconds: Positive = 330
    memory_mb: Count = 450


class HandIn(Table, frozen=True):
    name: str = "submission"
    files: list[str] = []
    max_pages: Count | None = None


class Late(Table, frozen=True):
    percent_per_day: Amount
    grace_minutes: Amount = 0
    max_percent: Amount = 100


class Attempts(Table, frozen=True):
    per_day: Count


class Written(Table, frozen=True):
    """The keys that an instructor may write."""

    title: str
    seed: str
    tasks: dict[str, Task] = {}
    format: Literal[1] = 1
    total_points: Positive | None = None
    doctest_points: Amount | None = None
    forbidden: list[str] = []
    limits: Limits = Limits()
    hand_in: HandIn = HandIn()
    visibility: dict[str, Visibility] = {}
    late: Late | None = None
    attempts: Attempts | None = None


class Settings(Written, frozen=True):
    """What is written, with everything that follows from the reference filled in."""

    files: list[str] = []  # what students must hand in, as paths in reference/NAME
    modules: list[str] = []  # the top-level names that a check imports from the student
