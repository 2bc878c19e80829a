"""A student's kit, as the copy of the runtime inside it finds it."""

import hashlib
from pathlib import Path

import msgspec

from grader.assignment.settings import Settings

CHECKS = "checks"  # the kit's folder for everything that students need not open
MANIFEST = f"{CHECKS}/assignment.json"
STORE = f"{CHECKS}/stored.bin"
REHEARSAL = "what the rehearsal found"  # the store's entry that lists the checks
TOOLS = ("conftest.py", "pytest.ini", "pack.py", "check.py", "requirements.txt")


class Kit(msgspec.Struct):
    settings: Settings
    scale: float | None = None  # by which `total_points` multiplies every weight
    hidden_points: float | None = None  # of the checks that are not in the kit, if there are any
    stubs: dict[str, bytes] = {}
    supplied: dict[str, str] = {}  # the template's other files, and their digests
    libraries: list[str] = []  # the distributions that are installed for grading

    @classmethod
    def read(cls, root: Path) -> "Kit":
        return msgspec.json.decode((root / MANIFEST).read_bytes(), type=cls)

    def untouched(self, root: Path) -> dict[str, Path]:
        """The supplied files that are still as the student got them."""
        paths = {file: root / file for file in self.supplied if (root / file).is_file()}
        return {f: p for f, p in paths.items() if digest_of(p.read_bytes()) == self.supplied[f]}


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]
