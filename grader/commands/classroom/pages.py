"""Fills the HTML templates. Whatever goes into them is escaped."""

import base64
import functools
import hashlib
import re
import textwrap
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape

from grader.errors import Location
from grader.reports.causes import place
from grader.reports.gradescope import UNPRINTABLE

TEMPLATES = Path(__file__).with_name("templates")


def render(template: str, **values: Any) -> bytes:
    page = _environment().get_template(template).render(values)
    return UNPRINTABLE.sub("\ufffd", page).encode()


def anchor(location: Location) -> str:
    """The id of a line on a page with code."""
    file = quote(location.file, errors="replace").replace("%", "_")
    return f"{file}:{location.cell or 0}:{location.line}"


def points(number: float | None) -> str:
    return "" if number is None else f"{round(number, 2) + 0:.10g}"  # + 0 makes -0.0 into 0


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"points": points, "anchor": anchor, "place": place, "base64": _base64}
    environment.filters |= {"dedent": textwrap.dedent, "prose": _prose, "breakable": _breakable}
    # The pages' policy lets no script run but this one, which it knows by its digest.
    script = (TEMPLATES / "page.js").read_text(encoding="utf-8")
    digest = _base64(hashlib.sha256(script.encode()).digest())
    environment.globals |= {"script": Markup(script), "digest": digest, "Location": Location}
    return environment


def _prose(text: str) -> Markup:
    """What feedback puts between backticks is set as code."""
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(text))))


def _breakable(name: str) -> Markup:
    """A name that is too long for its line then breaks between its words."""
    return Markup("<wbr>").join(re.split(r"(?<=[_.])(?=[^_.])", name))


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
