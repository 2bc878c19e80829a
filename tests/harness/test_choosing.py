"""Which uploaded file is graded, what is supplied beside it, and how a notebook is read."""

import json
import unicodedata
from types import SimpleNamespace

import nbformat
import pytest
from notebooks import saved

from grader.errors import Location
from grader.submission import hand_in, notebook
from grader.submission.choose import choose
from grader.submission.upload import Upload

STUB, WORK = saved("x = ..."), saved("x = 1")
RUN_STUB = saved("md: my name", "x = ...", outputs=[{"text": "x"}])


@pytest.mark.parametrize(
    ("required", "files", "expected"),
    [
        ("lab.ipynb", {"lab.py": b"x = 1"}, "lab.py"),
        ("lab.py", {"lab.ipynb": WORK, "hw5.ipynb": WORK}, "lab.ipynb"),
        ("lab.py", {"lab.ipynb": WORK, "hw/lab.py": b"x = 2"}, "hw/lab.py"),
        ("lab.ipynb", {"lab.ipynb": WORK, "lab.py": b"x = 2"}, "lab.ipynb"),
        ("lab.ipynb", {"lab.ipynb": RUN_STUB, "lab.py": b"x = 2"}, "lab.py"),
        ("lab.ipynb", {"lab.ipynb": STUB, "Copy of lab.ipynb": WORK}, "Copy of lab.ipynb"),
        ("lab.ipynb", {"lab.ipynb": STUB, "lab-Copy1.ipynb": WORK}, "lab-Copy1.ipynb"),
        ("lab.ipynb", {"lab (1).ipynb.txt": WORK}, "lab (1).ipynb.txt"),
        ("lab.ipynb", {"jdoe_final.ipynb": WORK}, "jdoe_final.ipynb"),
        ("lab.ipynb", {"a.ipynb": WORK, "b.ipynb": WORK}, None),
        ("lab.py", {"hw5.ipynb": WORK}, None),
        ("nn/lab.py", {"lab.py": b"x = 1"}, "lab.py"),
        ("nn/lab.py", {"lab.py": b"x = 1", "hw/nn/lab.py": b"x = 2"}, "hw/nn/lab.py"),
    ],
)
def test_what_stands_for_a_file(required, files, expected):
    assert choose(Upload(files), [required], {required: STUB}).chosen.get(required) == expected


def test_namesakes_in_two_packages_are_kept_apart():
    required = ["a/utils.py", "b/utils.py", "utils.py"]
    code = choose(Upload({"hw/a/utils.py": b"a", "hw/utils.py": b"top"}), required, {})
    assert code.chosen == {"a/utils.py": "hw/a/utils.py", "utils.py": "hw/utils.py"}
    assert (list(code.problems), code.folder) == (["b/utils.py"], "hw")


def test_supplied_files_fill_gaps_and_draw_no_remark():
    supplied = {"data/a.csv": b"1", "data/b.csv": b"2", "given.py": b"import mine", "tool.py": b""}
    files = {
        "hw/nn/lab.py": b"import given, tool",
        "hw/nn/__init__.py": b"x = 1",
        "hw/data/b.csv": b"2",
        "hw/tool (1).py": b"edited = True",
        "hw/mine.py": b"",
        "hw/notes.txt": b"",
    }
    upload = Upload(dict(files))
    code = choose(upload, ["nn/lab.py"], {}, supplied)
    assert code.files == files | {"hw/data/a.csv": b"1", "hw/given.py": b"import mine"}
    assert upload.files == files
    assert hand_in.imported_helpers(code) == ["hw/nn/__init__.py", "hw/tool (1).py", "hw/mine.py"]
    settings = SimpleNamespace(hand_in=SimpleNamespace(files=["README"], max_pages=None))
    remarks = hand_in.remarks(upload, code, settings, len)
    assert remarks == ["README is missing.", "Not asked for: hw/notes.txt."]
    assert hand_in.missing(upload, settings) == ["README"]


@pytest.mark.parametrize("stored", ["NFC", "NFD"])
@pytest.mark.parametrize("typed", ["NFC", "NFD"])
def test_a_file_name_has_the_accents_that_the_code_gives_it(stored, typed):
    name = unicodedata.normalize(typed, "données/été_1.csv")
    files = {"lab.py": f"open('{name}')".encode(), unicodedata.normalize(stored, name): b""}
    assert list(choose(Upload(files), ["lab.py"], {}).files) == ["lab.py", name]


def test_lines_of_a_listing_have_cells():
    text = notebook.code_text(saved("md: title", "a\r\n# %% Cell 9\nb", "", "\nc"))
    lines = text.split("\n")
    for code, place in {"b": Location("f", 3, 2), "c": Location("f", 2, 4)}.items():
        assert notebook.locate("f", text, lines.index(code) + 1) == place
        assert lines[notebook.line_in_listing(text, place) - 1] == code


OLD = {"cell_type": "code", "input": ["x = 1"], "outputs": [], "language": "python", "metadata": {}}


@pytest.mark.parametrize(
    "content",
    [
        saved("x = 1", outputs=[{"data": {"image/png": "A" * 1_000_000}}] * 50),
        saved("x = 1", outputs=[{"data": float("nan")}]),
        notebook.BOM + saved("x = 1"),
        json.dumps({"metadata": {}, "nbformat": 3, "worksheets": [{"cells": [OLD]}]}).encode(),
    ],
    ids=["images", "NaN", "BOM", "format 3"],
)
def test_only_the_text_of_a_notebook_is_kept(content):
    stripped = notebook.without_outputs(content)
    assert len(stripped) < 300
    assert notebook.listing(stripped) == "# %% Cell 1\nx = 1\n\n"
    nbformat.validate(json.loads(stripped))


@pytest.mark.parametrize("content", [WORK[:-20], b'{"cells": 3}', b'{"cells":' + b"[" * 10**5])
def test_a_damaged_notebook_is_called_that(content):
    assert notebook.without_outputs(content) == content
    with pytest.raises(notebook.Unreadable, match="damaged"):
        notebook.listing(content)
