"""One self-contained page of what a submission's code really gives.

It is built as a tree, which escapes all text and needs no library that a kit lacks.
"""

import base64
from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from grader.experiments.lab import Result

OPEN_TABLE_ROWS = 13
POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1b1b1b; max-width: 62rem; margin: 2rem auto;
  padding: 0 1rem; overflow-wrap: anywhere }
h1 { margin-bottom: 0 }
h2 { border-top: 1px solid #ccc; margin-top: 2.5rem; padding-top: 1rem; font-size: 1.25rem }
a { color: #005a8e }
img { max-width: 100% }
pre, .note { border-left: 4px solid #d55e00; background: #fdf3e7; padding: .6rem 1rem }
pre { white-space: pre-wrap }
.note { border-color: #0072b2; background: #eaf3f9 }
details { overflow-x: auto }
summary { cursor: pointer }
table { border-collapse: collapse; margin: .5rem 0; font-variant-numeric: tabular-nums }
th, td { border-bottom: 1px solid #ddd; padding: .2rem .8rem; text-align: left;
  overflow-wrap: break-word }
"""

Files = Mapping[str, bytes]  # an experiment's figure and table, by suffix


def page(title: str, submission: str, results: Sequence[tuple[Result, Files]]) -> bytes:
    html = Element("html", lang="en")
    head, body = _add(html, "head"), _add(html, "body")
    _add(head, "meta", charset="utf-8")
    _add(head, "meta", name="viewport", content="width=device-width, initial-scale=1")
    SubElement(head, "meta", {"http-equiv": "Content-Security-Policy", "content": POLICY})
    _add(head, "title", f"{submission}: experiments")
    _add(head, "style", STYLE)
    _add(body, "h1", submission)
    _add(body, "p", f"{title}: what this code gives, to compare with the report.")
    contents = _add(body, "ol")
    for result, files in results:
        experiment, item = result.experiment, _add(contents, "li")
        _add(item, "a", experiment.title, href=f"#{experiment.name}")
        if result.traceback:
            _add(item, "strong", " (fault in the experiment)")
        elif result.problems:
            _add(item, "strong", " (incomplete)" if files else " (no result)")
        _fill(_add(body, "section", id=experiment.name), result, files)
    return f"<!doctype html>\n{tostring(html, 'unicode', method='html')}".encode(errors="replace")


def _fill(section: Element, result: Result, files: Files) -> None:
    experiment = result.experiment
    _add(section, "h2", experiment.title)
    _add(section, "p", experiment.description)
    for problem in result.problems:
        _add(section, "pre", problem)
    if result.traceback:
        _add(section, "p", "The experiment itself failed. This says nothing about the submission.")
        _add(section, "pre", result.traceback)
    for note in result.notes:
        _add(section, "p", note).set("class", "note")
    if ".png" in files:
        _add(section, "img", src=_address("image/png", files[".png"]), alt=experiment.title)
    if ".csv" in files:
        details, name = _add(section, "details"), f"{experiment.name}.csv"
        if len(result.table) <= OPEN_TABLE_ROWS:
            details.set("open", "")
        summary = _add(details, "summary", "Table: ")
        _add(summary, "a", name, href=_address("text/csv", files[".csv"]), download=name)
        table = _add(details, "table")
        for number, cells in enumerate(result.table):
            row = _add(table, "tr")
            for cell in cells:
                _add(row, "td" if number else "th", cell)


def _add(parent: Element, tag: str, text: str = "", **attributes: str) -> Element:
    element = SubElement(parent, tag, attributes)
    element.text = text
    return element


def _address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
