"""What an experiment works with: the student's code, the data, and a place for its results."""

import inspect
import itertools
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from grader.errors import Blocked, Failure, Stopped
from grader.experiments.data import read_rows
from grader.sandbox.session import Conditions, Session
from grader.submission.hand_in import find_hand_in
from grader.submission.upload import Upload

PATIENCE = 5  # times the limits of grading, whose inputs are far smaller than real data
BLOCK_NUMBERS = 250_000  # in one reply: about a second's work for a loop over pairs

Cell = str | float | None


@dataclass(frozen=True)
class Experiment:
    function: Callable[["Lab"], None]

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def title(self) -> str:
        return (inspect.getdoc(self.function) or self.name).partition("\n")[0].rstrip(".")

    @property
    def description(self) -> str:
        return (inspect.getdoc(self.function) or "").partition("\n")[2].strip()


def experiment(function: Callable[["Lab"], None]) -> Experiment:
    """Declare an experiment. Its name names its files, and its docstring is its caption."""
    return Experiment(function)


@dataclass
class Result:
    experiment: Experiment
    figure: Figure | None = None
    table: list[list[str]] = field(default_factory=list)  # the first row is the header
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # with the submission
    traceback: str | None = None  # a fault of the experiment itself


class Lab:
    result: Result

    def __init__(
        self, session: Session, upload: Upload, data_folder: Path, is_reference: bool = False
    ) -> None:
        self._is_reference = is_reference
        self._session, self._upload, self._data_folder = session, upload, data_folder
        self._grading_limits = session.limits

    def begin(self, experiment: Experiment) -> Result:
        """Start afresh, so that a hang in one experiment costs the next one nothing."""
        self._allow(PATIENCE)
        self._session.deadline = time.monotonic() + PATIENCE * self._grading_limits.total_seconds
        self.result = Result(experiment)
        return self.result

    def module(self, file: str) -> ModuleType:
        """The student's file."""
        self._session.use(Conditions())
        return self._session.module(file)

    def failure_from(self, error: BaseException) -> Failure | None:
        """What is wrong with the submission, or None if the fault is the experiment's."""
        failure = self._session.failure_from(error)
        # A wrong signature or a missing method raises before any line of the student's runs.
        is_misfit = isinstance(error, TypeError | AttributeError) or failure.kind == "undefined"
        if failure is error or failure.location or (is_misfit and not self._is_reference):
            return failure
        return None

    @contextmanager
    def running(self) -> Iterator[None]:
        """Within this, whatever student code raises becomes a `Failure`."""
        try:
            yield
        except (KeyboardInterrupt, GeneratorExit):
            raise
        except BaseException as error:
            if not (failure := self.failure_from(error)):
                raise
            raise failure from None

    def hand_in(self, name: str) -> str:
        """The text of a file that was handed in with the code."""
        path = find_hand_in(self._upload, name)
        if path is None or path not in self._upload.files:
            raise Failure("missing", f"{name} is missing from the upload, or could not be read.")
        return self._upload.files[path].decode("utf-8-sig", "replace")

    def data(self, name: str, columns: int, labels: Collection[int] = ()) -> np.ndarray:
        return read_rows(self._data_folder / name, columns, labels)

    def form(self, error: Callable[..., float], **alternatives: Sequence[Any]) -> dict[str, Any]:
        """The combination of alternatives that the student's code was written for.

        A wrong layout can broadcast silently, so `error(**form)` tries each on a small problem
        with a known answer. The smallest error wins, which gives wrong code its figures too.
        """
        scored: list[tuple[float, dict[str, Any]]] = []
        failures: list[Failure] = []
        self._allow(1)
        for choice in itertools.product(*alternatives.values()):
            form = dict(zip(alternatives, choice, strict=True))
            try:
                with self.running():
                    scored.append((error(**form), form))
            except Blocked:
                raise
            except Failure as failure:
                failures.append(failure)
            if sum(isinstance(failure, Stopped) for failure in failures) == 2:
                break
        self._allow(PATIENCE)
        if not scored:
            # The form that got furthest into the code is most likely the intended one.
            raise max(failures, key=lambda failure: getattr(failure, "line", np.inf))
        return min(scored, key=lambda pair: pair[0])[1]

    def figure(
        self,
        rows: int = 1,
        columns: int = 1,
        size: tuple[float, float] = (7, 4.5),
        shared: bool = True,
    ) -> Any:
        """Start the experiment's figure, of `size` inches. Returns axes as `plt.subplots` does."""
        self.result.figure = Figure(figsize=size, layout="constrained")
        self.result.figure.suptitle(self.result.experiment.title, fontweight="bold")
        return self.result.figure.subplots(rows, columns, sharex=shared, sharey=shared)

    @contextmanager
    def panel(self, axes: Axes, title: str) -> Iterator[None]:
        """An exception or a bad result from student code in the block spoils only these axes."""
        axes.set_title(title, fontsize="medium")
        try:
            with self.running():
                yield
        except (Blocked, Stopped):
            raise
        except Failure as failure:
            self.problem(f"{title}: {failure}")
            axes.text(0.5, 0.5, "no result", transform=axes.transAxes, ha="center")

    def table(self, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
        self.result.table = [list(header), *([_shown(cell) for cell in row] for row in rows)]

    def note(self, text: str) -> None:
        if text not in self.result.notes:
            self.result.notes.append(text)

    def problem(self, text: str) -> None:
        """Report a fault of the submission, and carry on."""
        self.result.problems.append(text)

    def _allow(self, times: float) -> None:
        self._session.call_seconds = times * self._grading_limits.call_seconds
        self._session.timeouts = 0


def in_blocks(
    function: Callable[[np.ndarray], np.ndarray], X: np.ndarray, width: int
) -> np.ndarray:
    """`function(X)`, which gives `width` numbers a row, in calls that stay within the limits."""
    blocks = min(len(X), 1 + len(X) * width // BLOCK_NUMBERS)
    return np.concatenate([function(block) for block in np.array_split(X, blocks)])


def _shown(cell: Cell) -> str:
    if cell is None:
        return ""
    return cell if isinstance(cell, str) else f"{cell:.6g}"
