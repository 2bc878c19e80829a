"""The page on which staff see what a submission's code really gives."""

from collections.abc import Sequence
from pathlib import Path

import jinja2

from grader.experiments.lab import Result
from grader.files import write_atomically


def write_page(path: Path, title: str, submission: str, results: Sequence[Result]) -> None:
    source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    page = template.render(title=title, submission=submission, results=results)
    write_atomically(path, page.encode(errors="replace"))
