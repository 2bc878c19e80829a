"""`check("NAME")` in a notebook. Each call runs the kit's pytest afresh, and so sees every edit."""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from grader.assignment.kit_folder import Kit
from grader.commands.kit.folder import work_in
from grader.commands.kit.record import run_kit
from grader.commands.kit.start import IN_A_RUN
from grader.submission.notebook import code_text

DEFINED = re.compile(r"^(?:def +|class +|(?=\w+ *=))(\w+)", re.MULTILINE)


def check(root: Path, name: str) -> None:
    if IN_A_RUN in os.environ:  # the checks have imported a file that calls this
        return
    ipython = sys.modules.get("IPython")
    shell = ipython and ipython.get_ipython()
    with _running_notebook(root, shell) as notebook:
        record = run_kit(root, *([f"--task={name}"] if name else []), notebook=notebook)
    print(record.output.strip())
    if ipython and shell:
        for path in record.pictures:
            ipython.display.display(ipython.display.Image(filename=path))


@contextmanager
def _running_notebook(root: Path, shell: Any) -> Iterator[str]:
    """If the cells that have run are those of a graded notebook, they stand in for its file.

    That file may not have been saved, and in Colab it is not on the disk at all.
    """
    cells = shell.history_manager.input_hist_raw[1:] if shell else []
    defined, kit = set(DEFINED.findall("\n".join(cells))), Kit.read(root)
    chosen = work_in(root, kit)[1].chosen
    shared = {
        file: len(defined.intersection(DEFINED.findall(code_text(stub))))
        for file, stub in kit.stubs.items()
        if file.endswith(".ipynb") or chosen.get(file, "").endswith(".ipynb")
    }
    if not any(shared.values()):
        yield ""
        return
    file = max(shared, key=shared.__getitem__)
    path = root / f"{file.rpartition('.')[0]} (as run).ipynb"
    with path.open("w", encoding="utf-8") as notebook:
        json.dump({"cells": [{"cell_type": "code", "source": cell} for cell in cells]}, notebook)
    try:
        yield f"{file}\n{path.relative_to(root).as_posix()}"
    finally:
        path.unlink()
