"""A student's kit, as the copy of the runtime inside it finds it."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from grader.assignment.settings import Settings

CHECKS = "checks"  # the kit's folder for everything that students need not open
MANIFEST = f"{CHECKS}/assignment.json"
STORE = f"{CHECKS}/stored.bin"
REHEARSAL = "what the rehearsal found"  # the store's entry that lists the checks


@dataclass(frozen=True)
class Kit:
    root: Path

    @cached_property
    def _manifest(self) -> Any:
        return json.loads((self.root / MANIFEST).read_bytes())

    @cached_property
    def settings(self) -> Settings:
        return msgspec.convert(self._manifest["settings"], Settings)

    @property
    def scale(self) -> float:
        """By which `total_points` multiplies every weight."""
        return float(self._manifest["scale"])

    @property
    def hidden_points(self) -> float | None:
        """What the checks that are not in the kit are worth, or None if there are none."""
        points: float | None = self._manifest["hidden_points"]
        return points
