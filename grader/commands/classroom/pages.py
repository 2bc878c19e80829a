"""Fills the HTML templates. Whatever goes into them is escaped."""

import functools
from pathlib import Path
from typing import Any

import jinja2

from grader.reports.gradescope import UNPRINTABLE

MARK = b'<meta name="generator" content="ml-autograder">'


def render(template: str, **values: Any) -> bytes:
    page = _environment().get_template(template).render(values)
    return UNPRINTABLE.sub("\ufffd", page).encode()


def is_ours(page: Path) -> bool:
    return MARK in page.read_bytes()


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["points"] = lambda number: "" if number is None else f"{round(number, 2):g}"
    return environment
