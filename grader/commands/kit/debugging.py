"""Makes `--pdb` stop in the student's code, whether that raised or returned a wrong answer."""

import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType, TracebackType
from typing import Any


class LastCall:
    """Keeps the frame, and so the variables, of the latest call from a check to student code."""

    def __init__(self, is_students: Callable[[FrameType], bool]) -> None:
        self.is_students = is_students
        self.frame: FrameType | None = None

    @contextmanager
    def watching(self) -> Iterator[None]:
        before, self.frame = sys.getprofile(), None
        sys.setprofile(self._note)
        try:
            yield
        finally:
            sys.setprofile(before)

    def _note(self, frame: FrameType, event: str, _: Any) -> None:
        if event == "return" and self.is_students(frame):
            self.frame = frame  # the outermost is the last to return

    def where_to_stop(self, error: BaseException) -> TracebackType | None:
        """The traceback down to the student's deepest line, or else on to their last return."""
        frames = list(traceback.walk_tb(error.__traceback__))
        own = [depth for depth, (frame, _) in enumerate(frames) if self.is_students(frame)]
        if own:
            frames = frames[: own[-1] + 1]
        elif self.frame:
            frames.append((self.frame, self.frame.f_lineno))
        stop = None
        for frame, line in reversed(frames):
            stop = TracebackType(stop, frame, frame.f_lasti, line)
        return stop
