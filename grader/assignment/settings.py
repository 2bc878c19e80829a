"""The contents of assignment.toml. docs/assignment-toml.md describes each key."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from grader.assignment.schema import positive, suggest
from grader.errors import UsageError

# In the order in which students get to see them, which is also the order of running.
Visibility = Literal["visible", "after_due_date", "after_published", "hidden"]
VISIBILITIES: tuple[Visibility, ...] = get_args(Visibility)


@dataclass(frozen=True)
class Task:
    file: str
    points: float = positive()
    extra_credit: bool = False
    method_of: str | None = None
    needs: list[str] = field(default_factory=list)
    forbidden: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Limits:
    call_seconds: float = positive(5)
    import_seconds: float = positive(15)
    total_seconds: float = positive(330)
    memory_mb: int = positive(450)


@dataclass(frozen=True)
class HandIn:
    name: str = "submission"
    files: list[str] = field(default_factory=list)
    max_pages: int | None = positive(None)


@dataclass(frozen=True)
class Late:
    percent_per_day: float
    grace_minutes: float = 0
    max_percent: float = 100


@dataclass(frozen=True)
class Attempts:
    per_day: int = positive()


@dataclass(frozen=True)
class Settings:
    title: str
    seed: str
    tasks: dict[str, Task]
    format: Literal[1] = 1
    total_points: float | None = positive(None)
    limits: Limits = Limits()
    hand_in: HandIn = HandIn()
    visibility: dict[str, Visibility] = field(default_factory=dict)
    late: Late | None = None
    attempts: Attempts | None = None

    def __post_init__(self) -> None:
        if not self.regular_points:
            raise UsageError("'tasks' needs at least one task that is not extra credit")
        names = list(self.tasks)
        for position, (name, task) in enumerate(self.tasks.items()):
            if not (task.file.endswith(".py") and task.file[:-3].isidentifier()):
                raise UsageError(f"'tasks.{name}.file' must be a module's file, like 'pca.py'")
            for needed in task.needs:
                if needed not in names[:position]:
                    raise UsageError(
                        f"'tasks.{name}.needs' names '{needed}', which is not an earlier task. "
                        + suggest(needed, names[:position])
                    )

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(task.file for task in self.tasks.values()))

    @property
    def regular_points(self) -> float:
        return sum(task.points for task in self.tasks.values() if not task.extra_credit)

    @property
    def scale(self) -> float:
        return self.total_points / self.regular_points if self.total_points else 1

    @property
    def full_marks(self) -> float:
        """The most that can be earned, extra credit included."""
        return self.scale * sum(task.points for task in self.tasks.values())
