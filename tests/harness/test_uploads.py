"""Uploads as students make them."""

import io
import json
import zipfile

import pypdf
import pytest
from helpers import copy_course, edited, feedback, grade, points, solution, write

from grader.assignment.folders import find_assignment
from grader.submission import upload as limits
from grader.submission.choose import choose

KERNELS = solution("kernels")
LINEAR = "calc_linear_kernel"
SOURCE = KERNELS["linear_kernel.py"]
WRONG = edited(KERNELS, "linear_kernel.py", "@ x_train_NF.T", "@ x_train_NF.T + 1")
OTHERS = {name: text for name, text in KERNELS.items() if name != "linear_kernel.py"}
STUB = find_assignment(None, "kernels").stubs()["linear_kernel.py"]


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


JUNK = {
    **under("__MACOSX", WRONG),
    **under(".ipynb_checkpoints", WRONG),
    **under("env", {"pyvenv.cfg": "", **WRONG}),
    "._linear_kernel.py": b"\0\5",
}
MESSY = {
    "nested, among junk": ({**under("my hw (final)/é", KERNELS), **JUNK}, "my hw (final)/é/linear"),
    "zip inside": ({"hw.zip": zipped({**under("a/b", KERNELS), **JUNK})}, "hw.zip/a/b/linear"),
    "zip in a zip": ({"a.zip": zipped({"b.ZIP": zipped(KERNELS)})}, "a.zip/b.ZIP/linear"),
    "Windows zip": ({"a.zip": zipped({f"hw\\{n}": t for n, t in KERNELS.items()})}, "a.zip/hw/lin"),
    "letter case": ({**OTHERS, "Linear_Kernel.PY": SOURCE}, "Linear_Kernel.PY"),
    "second download": ({**OTHERS, "linear_kernel (1).py": SOURCE}, "linear_kernel (1).py"),
    "beside the stub": (
        {**OTHERS, "linear_kernel.py": STUB, "linear_kernel (2).py": SOURCE},
        "linear_kernel (2).py",
    ),
    "with a backup": ({**KERNELS, **under("old", WRONG)}, "Graded linear_kernel.py"),
    "equal copies": (
        {
            **OTHERS,
            "a/linear_kernel.py": SOURCE,
            "b/linear_kernel.py": SOURCE.replace("\n", "\r\n"),
        },
        "a/linear_kernel.py",
    ),
    "encodings": (
        {
            "linear_kernel.py": f"# coding: cp1252\n{SOURCE}".encode("cp1252"),
            "sqexp_kernel.py": KERNELS["sqexp_kernel.py"].replace("\n", "\r\n").encode("utf-8-sig"),
            "periodic_kernel.py": KERNELS["periodic_kernel.py"].replace("\n", "\r"),
        },
        "Graded linear_kernel.py",
    ),
}


# The others only vary which file is chosen, and each costs a whole run.
QUICK = ("nested, among junk", "encodings")


@pytest.mark.parametrize(
    "name",
    [name if name in QUICK else pytest.param(name, marks=pytest.mark.slow) for name in MESSY],
)
def test_a_messy_upload_gets_the_same_grade(tmp_path, name):
    files, used = MESSY[name]
    results = grade(write(tmp_path / "upload", files))
    assert results["score"] == 100
    assert used in results["output"]


def test_a_zip_given_directly(tmp_path):
    assert (
        grade(write(tmp_path, {"hw.zip": zipped(under("hw", KERNELS))}) / "hw.zip")["score"] == 100
    )


def test_helper_modules_data_and_private_permissions(tmp_path):
    files = {
        **OTHERS,
        "Linear_kernel.py": "import numpy, tools.more\nfrom utils import calc_linear_kernel",
        "utils (1).py": f"open('data.txt')\n{SOURCE}",
        "tools/__init__.py": "",
        "tools/more.py": "from sqexp_kernel import *",
        "data.txt": "",
        "hw5.ipynb": "{}",
        "scratch.py": "",
    }
    upload = write(tmp_path / "upload", under("hw", files))
    for path in [upload, *upload.rglob("*")]:
        path.chmod(0o700 if path.is_dir() else 0o600)
    results = grade(upload)
    assert results["score"] == 100
    assert feedback(results, "hand-in") == "Not asked for: hw/data.txt, hw/scratch.py."


def test_two_differing_candidates_are_both_listed(tmp_path):
    files = {
        **OTHERS,
        "a/linear_kernel.py": SOURCE,
        "b/linear_kernel.py": WRONG["linear_kernel.py"],
    }
    results = grade(write(tmp_path / "upload", files))
    assert results["score"] == 70
    assert "a/linear_kernel.py, b/linear_kernel.py" in feedback(results, LINEAR)


def test_a_missing_file_costs_only_its_tasks(tmp_path):
    results = grade(write(tmp_path / "upload", {**OTHERS, "linear_kernal.py": SOURCE}))
    assert (results["score"], points(results, LINEAR)) == (70, 0)
    assert "If linear_kernal.py is meant" in feedback(results, LINEAR)


def test_an_empty_upload_keeps_every_check(tmp_path):
    results = grade(write(tmp_path / "upload", {}), "--assignment", "regression_svm")
    assert (results["score"], sum(test["max_score"] for test in results["tests"])) == (0, 80)


def test_utf16_is_named_as_the_cause(tmp_path):
    results = grade(
        write(tmp_path / "upload", {**OTHERS, "linear_kernel.py": SOURCE.encode("utf-16")})
    )
    assert "Save the file as UTF-8" in feedback(results, LINEAR)


def nested(depth):
    return zipped({"in.zip": nested(depth - 1)} if depth else KERNELS)


REFUSED = {
    "leaves the folder": lambda: zipped({**KERNELS, "../out.py": ""}),
    "'/etc/out.py' leaves": lambda: zipped({**KERNELS, "/etc/out.py": ""}),
    "unpacks to more": lambda: zipped({**KERNELS, "big": bytes(limits.MAX_ARCHIVE_BYTES)}),
    "5,000 files": lambda: zipped({**KERNELS, **{str(n): "" for n in range(limits.MAX_FILES)}}),
    "archives are nested": lambda: nested(limits.MAX_ARCHIVE_DEPTH),
    "nested more than 30": lambda: zipped({**KERNELS, "a/" * 40 + "b": ""}),
    "not a readable zip": lambda: zipped(KERNELS)[:-30],
}


@pytest.mark.parametrize("reason", REFUSED)
def test_an_archive_past_a_limit_is_refused(tmp_path, reason):
    upload = write(tmp_path / "upload", {"hw.zip": REFUSED[reason](), "linear_kernel.py": SOURCE})
    code = choose(limits.read_upload(upload), KERNELS, {})
    assert list(code.chosen) == ["linear_kernel.py"]
    assert reason in code.problems["sqexp_kernel.py"]
    assert not list(tmp_path.rglob("out.py"))


def pdf(pages):
    writer, packed = pypdf.PdfWriter(), io.BytesIO()
    for _ in range(pages):
        writer.add_blank_page(99, 99)
    writer.write(packed)
    return packed.getvalue()


@pytest.mark.parametrize(
    ("files", "remarks"),
    [
        ({"README.txt": "", "hw2-jd3.pdf": pdf(2)}, "No remarks."),
        ({"README": "", "hw2-jd3.pdf": pdf(3)}, "hw2-jd3.pdf has 3 pages; the limit is 2."),
        (
            {"Report.pdf": "no PDF"},
            "README is missing.\nReport.pdf should be named hw2-ACCOUNT.pdf.\n"
            "Report.pdf could not be opened as a PDF.",
        ),
    ],
)
def test_hand_ins_draw_remarks_and_cost_nothing(tmp_path, files, remarks):
    course = copy_course(tmp_path / "course", "kernels", "max_pages = 2")
    settings = course / "tests/kernels/assignment.toml"
    settings.write_text(settings.read_text().replace('"hw5.ipynb"', '"README", "hw2-ACCOUNT.pdf"'))
    results = grade(write(tmp_path / "upload", KERNELS | files), "--course", course)
    assert results["score"] == 100
    assert feedback(results, "hand-in") == remarks


def test_a_notebook_is_measured_without_its_outputs(tmp_path):
    cell = {"cell_type": "code", "source": "x = 1", "outputs": ["0" * 45 * limits.MB]}
    files = {"lab.ipynb": json.dumps({"cells": [cell]}), "long.py": "#" * 3 * limits.MB}
    upload = limits.read_upload(write(tmp_path, files))
    assert json.loads(upload.files["lab.ipynb"])["cells"][0]["source"] == "x = 1"
    assert upload.unread == {"long.py": "too large (3.0 MB)"}


def test_accents_in_a_zip_from_macos(tmp_path):
    packed = zipped({"caf##.py": "a"}).replace(b"##", "é".encode())
    assert limits.read_upload(write(tmp_path, {"a.zip": packed}) / "a.zip").paths == ["café.py"]
