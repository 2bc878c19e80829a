"""Reading an export: its layout, its metadata, and what students put in it."""

import shutil
import zipfile

import pytest
from helpers import write

from grader.commands.classroom.entries import DiskEntry, Unreadable
from grader.commands.classroom.metadata import Student, read_metadata
from grader.commands.classroom.submissions import find_submissions
from grader.errors import UsageError
from grader.submission.upload import read_upload

METADATA = """\
---
submission_1:
  :submitters:
  - :name: !binary |-
      w4l0dWRpYW50IDE=
    :sid: 00123
    :email: s1@example.edu
  - :name: Student 2
    :sid: ~
    :email: s2@example.edu
  :created_at: &1 2025-02-01 07:59:12.123456000 -08:00
  :results:
    score: 1
    output: 'a bell \a, and
      :score: 3

'
  :score: 97.5
  :history:
  - :score: 2
    :output: |+
      text

...
submission_2:
  :submitters: [unclosed
submission_3: !!python/object/apply:os.getcwd
  :submitters:
  - :name: Student 3
  :created_at: !ruby/object:ActiveSupport::TimeWithZone
    utc: *1
  :score: !ruby/object:BigDecimal 18:0.95e2
"""


def find(export, out=None):
    warnings = []
    found = find_submissions(export, out or export.with_name("out"), warnings)
    return {submission.name: submission for submission in found}, warnings


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_ruby_yaml_is_read_and_damage_costs_one_entry(tmp_path, line_end):
    write(tmp_path, {"m.yml": METADATA.replace("\n", line_end)})
    warnings = []
    found = read_metadata(DiskEntry(tmp_path / "m.yml"), warnings)
    first, third = found.values()
    assert first.students == (
        Student("Étudiant 1", "00123", "s1@example.edu"),
        Student("Student 2", "", "s2@example.edu"),
    )
    assert (first.score, third.score) == (97.5, 95)
    assert first.time.isoformat() == third.time.isoformat() == "2025-02-01T07:59:12.123456-08:00"
    assert len(warnings) == 1 and "line 25" in warnings[0]


@pytest.mark.parametrize("as_zip", [False, True])
@pytest.mark.parametrize("wrapper", ["", "assignment_7_export/", "downloads/assignment_7_export/"])
def test_an_export_is_found_however_it_is_wrapped(tmp_path, wrapper, as_zip):
    files = {"submission_metadata.yml": METADATA, "submission_1/a.py": "", "submission_9/a.py": ""}
    files = {wrapper + name: text for name, text in files.items()} | {"__MACOSX/x/._a.py": ""}
    found, _ = find(zipped(tmp_path / "e.zip", files) if as_zip else write(tmp_path / "e", files))
    assert list(found) == ["submission_1", "submission_9", "submission_3"]
    assert len(found["submission_1"].students) == 2
    assert found["submission_9"].students[0].id == "submission_9"
    assert found["submission_3"].entry is None


def test_the_only_student_is_no_wrapper_and_output_is_no_student(tmp_path):
    files = {"s1/hw/a.py": "", "notes.txt": "", "old/.graded/lock": "", "new/run/grades.csv": ""}
    export = write(tmp_path / "class", files)
    found, warnings = find(export, export / "new" / "run")
    assert list(found) == ["s1"] and "notes.txt" in warnings[0]
    with pytest.raises(UsageError, match="lies in the submission s1"):
        find(export, export / "s1" / "out")
    with pytest.raises(UsageError, match="grader grade"):
        find(export / "s1" / "hw")


def test_a_zipped_submission_reads_like_its_folder(tmp_path):
    inner = zipped(tmp_path / "inner.zip", {"b.py": "b"}).read_bytes()
    files = {"a.py": "a", "é/work.zip": inner, "big.py": bytes(3 * 2**20), ".git/x": ""}
    files |= {"env/pyvenv.cfg": "", "env/c.py": ""}
    folder = write(tmp_path / "class" / "s1", files)
    archive = shutil.make_archive(tmp_path / "class", "zip", tmp_path / "class")
    upload = find(tmp_path / archive)[0]["s1"].entry.read(tmp_path)
    assert upload == read_upload(folder)
    assert upload.paths == ["a.py", "big.py", "é/work.zip/b.py"]


def test_bad_members_touch_nobody_else(tmp_path):
    link = zipfile.ZipInfo("s1/link.py")
    link.external_attr = 0o120777 << 16
    members = {"s1/a.py": "a", "s1/../s2/a.py": "x", link: "a.py", "s1/bomb": bytes(50 * 2**20)}
    export = zipped(tmp_path / "e.zip", members | {"s2/a.py": "b"})
    with zipfile.ZipFile(export, "a") as archive:
        archive.writestr("s3/a.py", "intact text")
    export.write_bytes(export.read_bytes().replace(b"intact text", b"broken text"))
    found, warnings = find(export)
    scratch = write(tmp_path / "scratch", {})
    first = found["s1"].entry.read(scratch)
    assert first.files == {"a.py": b"a"} and set(first.unread) == {"link.py", "bomb"}
    assert found["s2"].entry.read(scratch).files == {"a.py": b"b"}
    with pytest.raises(Unreadable, match="a.py cannot be unpacked"):
        found["s3"].entry.read(scratch)
    assert "leaves the folder" in warnings[0] and not list(scratch.iterdir())


def test_a_linked_submission_is_not_followed(tmp_path):
    export = write(tmp_path / "class", {"s1/a.py": ""})
    (export / "s2").symlink_to(export / "s1")
    with pytest.raises(Unreadable, match="symbolic link"):
        find(export)[0]["s2"].entry.read(tmp_path)
