"""Times each command on each assignment of examples/course, in CPU seconds. Linux only.

With `--times 10`, each check is there ten times, and a class has ten times as many students.
"""

import argparse
import importlib.util
import os
import re
import shutil
import tempfile
from pathlib import Path

from against_peer import GRADER, PYTEST, cpu_seconds

from grader.assignment.folders import Assignment, assignments

COURSE = Path(__file__).resolve().parent.parent / "examples" / "course"
CLASS_SIZE = 10
COLUMNS = ["prepare", "grade", "class", "kit", "pytest", "bundle", "audit"]


def times_of(assignment: Assignment, work: Path, times: int) -> list[float]:
    for checks in list(assignment.checks.glob("test_*.py")):
        for copy in range(1, times):
            shutil.copy(checks, checks.with_stem(f"{checks.stem}_{copy}"))
    if (gallery := assignment.checks / "gallery.toml").exists():
        text = re.sub(r"^points = .*", "", gallery.read_text("utf-8"), flags=re.MULTILINE)
        gallery.write_text(text, "utf-8")  # those are for one copy of each check
    for number in range(CLASS_SIZE * times):
        student = shutil.copytree(assignment.reference, work / "class" / str(number))
        (student / "name.txt").write_text(str(number))

    def run(*arguments: object) -> float:
        return cpu_seconds([([GRADER, *arguments, "--course", assignment.course], work)])

    name, which = assignment.name, ["--assignment", assignment.name]
    seconds = [run("prepare", name), run("grade", "class/0", *which)]
    seconds += [run("class", "class", "--out", "out", *which), run("kit", name, "--out", "kit")]
    shutil.copytree(assignment.reference, work / "kit", dirs_exist_ok=True)
    seconds += [cpu_seconds([(PYTEST, work / "kit")]), run("bundle", name)]
    return [*seconds, run("audit", name, "--no-mutants")]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="by default, all that can run here")
    parser.add_argument("--times", type=int, default=1)
    options = parser.parse_args()
    print(f"{'':16}", *(f"{column:>8}" for column in COLUMNS))
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["XDG_CACHE_HOME"] = temporary
        course = Path(shutil.copytree(COURSE, Path(temporary, "course")))
        for name, assignment in assignments(course).items():
            needs = [line.split("=")[0].split(">")[0] for line in assignment.requirements()]
            if name in (options.names or [name]) and all(map(importlib.util.find_spec, needs)):
                row = times_of(assignment, Path(temporary, name), options.times)
                print(f"{name:16}", *(f"{seconds:8.1f}" for seconds in row), flush=True)
