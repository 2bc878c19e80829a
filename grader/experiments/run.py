"""Finds an assignment's experiments, runs them, and saves their figures and tables."""

import importlib
import io
import sys
import textwrap
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from grader.errors import Failure, UsageError, suggest
from grader.experiments.lab import Experiment, Lab, Result
from grader.experiments.page import page
from grader.files import check_replaceable, remove_output, write_output
from grader.spreadsheet import csv_bytes

FOLDER = "experiments"
DATA = "data"
PAGE = "index.html"
SUFFIXES = (".png", ".csv")


def find_experiments(roots: Sequence[Path], only: Sequence[str] = ()) -> list[Experiment]:
    """Those in each root's experiments/*.py, which may import from that folder or any root."""
    folders = [root / FOLDER for root in roots]
    search_path = sys.path.copy()
    sys.path += map(str, [*folders, *roots])
    try:
        found = [e for folder in folders for path in sorted(folder.glob("*.py")) for e in _in(path)]
    finally:
        sys.path[:] = search_path  # an unconfined worker would inherit the way to the solutions
    if not found:
        places = " or ".join(map(str, folders))
        raise UsageError(f"This assignment has no experiments: there is none in {places}.")
    names = [experiment.name for experiment in found]
    for name in [*names, *only]:
        if name not in names:
            raise UsageError(f"There is no experiment '{name}'. {suggest(name, names)}")
        if names.count(name) > 1:
            raise UsageError(f"Two experiments are named '{name}'. Rename one.")
    return [experiment for experiment in found if not only or experiment.name in only]


def run_experiments(
    experiments: Sequence[Experiment], lab: Lab, out: Path, title: str, submission: str
) -> Iterator[Result]:
    """Write NAME.png and NAME.csv for each, and the page. One that fails does not stop the rest."""
    paths = [out / (experiment.name + suffix) for experiment in experiments for suffix in SUFFIXES]
    check_replaceable(out / PAGE, *paths)
    finished = []
    for experiment in experiments:
        result = lab.begin(experiment)
        files = {}
        try:
            with np.errstate(all="ignore"), lab.running():
                experiment.function(lab)
            files = _files(result)
        except UsageError:
            raise
        except Failure as failure:
            result.problems.append(str(failure))
        except Exception:
            result.traceback = traceback.format_exc()
        if not files:
            result.figure, result.table = None, []
        for suffix in SUFFIXES:
            path = out / (experiment.name + suffix)
            if suffix in files:
                write_output(path, files[suffix])
            else:
                remove_output(path)  # an earlier run's must not pass for this one's
        finished.append((result, files))
        # After each one, so that an interrupted run still leaves a true page.
        write_output(out / PAGE, page(title, submission, finished))
        yield result


def summary(result: Result) -> str:
    """The lines that a terminal shows for one experiment."""
    name = result.experiment.name
    kinds = [kind for kind, made in (("png", result.figure), ("csv", result.table)) if made]
    head = f"{name}: {', '.join(f'{name}.{kind}' for kind in kinds) or 'no result'}"
    details = "\n".join([*result.notes, *result.problems, result.traceback or ""])
    # Student text must not be able to send escape codes to the terminal.
    details = "".join(c if c.isprintable() or c == "\n" else " " for c in details)
    return f"{head}\n{textwrap.indent(details, '    ')}".rstrip()


def _in(path: Path) -> list[Experiment]:
    module = importlib.import_module(path.stem)
    if module.__file__ != str(path):
        raise UsageError(f"{path} has the name of another module. Rename it.")
    declared = [value for value in vars(module).values() if isinstance(value, Experiment)]
    return [experiment for experiment in declared if experiment.function.__module__ == path.stem]


def _files(result: Result) -> dict[str, bytes]:
    files = {}
    if result.figure:
        image = io.BytesIO()
        result.figure.savefig(image, format="png", dpi=120)
        files[".png"] = image.getvalue()
    if result.table:
        files[".csv"] = csv_bytes(result.table)
    return files
