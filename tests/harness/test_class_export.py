"""Reading a download: its layout, its metadata, and what students put in it."""

import shutil
import zipfile
from datetime import datetime

import pytest
from helpers import write

from grader.commands.classroom.download import Finder
from grader.commands.classroom.job import read_submission
from grader.commands.classroom.metadata import read_metadata
from grader.commands.classroom.students import Person, Submission, students_of
from grader.errors import UsageError
from grader.submission.upload import disk_node, read_upload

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


def find(export, out=None, layout=None, modules=("a", "b")):
    finder = Finder(modules, out or export.with_name("out"), layout)
    found = finder.find(export).submissions
    return {submission.name: submission for submission in found}, finder.warnings


def handed_in(export, **options):
    """Each student's submissions, as their files' texts by path."""
    students = students_of(find(export, **options)[0].values())
    return {
        student.person[:2]: [
            {path: text.decode() for path, text in read_submission(one).files.items()}
            for one in student.submissions
        ]
        for student in students
    }


@pytest.fixture(params=["folder", "zip"])
def download(request, tmp_path):
    if request.param == "zip":
        return lambda files: zipped(tmp_path / "download.zip", files)
    return lambda files: write(tmp_path / "download", files)


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_ruby_yaml_is_read_and_damage_costs_one_entry(tmp_path, line_end):
    write(tmp_path, {"m.yml": METADATA.replace("\n", line_end)})
    warnings = []
    found = read_metadata(disk_node(tmp_path / "m.yml"), warnings)
    first, third = found.values()
    assert first.authors == [
        Person("Étudiant 1", "00123", "s1@example.edu"),
        Person("Student 2", "", "s2@example.edu"),
    ]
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
    assert len(found["submission_1"].authors) == 2
    assert found["submission_9"].authors[0].id == "submission_9"
    assert found["submission_3"].node is None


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
    upload = read_submission(find(tmp_path / archive)[0]["s1"])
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
    first = read_submission(found["s1"])
    assert first.files == {"a.py": b"a"} and set(first.unread) == {"link.py", "bomb"}
    assert read_submission(found["s2"]).files == {"a.py": b"b"}
    assert "damaged at a.py" in read_submission(found["s3"])
    assert "leaves the folder" in warnings[0]


def test_links_lead_to_nobody_elses_work(tmp_path):
    export = write(tmp_path / "class", {"s1/a.py": "", "s3/b.py": "b"})
    (export / "s2").symlink_to(export / "s1")
    (export / "s3/a.py").symlink_to(export / "s1/a.py")
    found, _ = find(export)
    assert "symbolic link" in read_submission(found["s2"])
    assert read_submission(found["s3"]).files == {"b.py": b"b"}


def test_canvas(download):
    uuid = "0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f"
    export = download(
        {
            "doejane_LATE_4101_88231_a-1.py": "a",
            f"doejane_LATE_4101_88232_b-{uuid}.py": "b",
            "doejane_LATE_4101_88233_data-2.csv": "d",
            "doejane_4102_88240_2025_1_notes.txt": "namesake",
            "núñez-li_late_4103_900_a.py": "old",
            "núñez-li_late_4103_1000_a-1.py": "new",
            "roe_4104_text.html": "text",
            "LATE_anon_x9Yz1_77_a.py": "anon",
            "added/a.py": "by staff",
        }
    )
    assert handed_in(export) == {
        ("doejane", "4101"): [{"a.py": "a", "b.py": "b", "data-2.csv": "d", "data.csv": "d"}],
        ("doejane", "4102"): [{"2025_1_notes.txt": "namesake"}],
        ("núñez-li", "4103"): [{"a.py": "new"}],
        ("roe", "4104"): [{"text.html": "text"}],
        ("anon x9Yz1", "x9Yz1"): [{"a.py": "anon"}],
        ("added", "added"): [{"a.py": "by staff"}],
    }
    late = {one.authors[0].id for one in find(export)[0].values() if one.is_marked_late}
    assert late == {"4101", "4103", "x9Yz1"}


def test_moodle(download):
    files = {
        "Jane Doe_731_assignsubmission_file_/sub/a.py": "a",
        "Jane Doe_731_assignsubmission_onlinetext_/onlinetext.html": "text",
        "Jane Doe_732_assignsubmission_file/a.py": "namesake",
        "Al Roe_733_assignsubmission_file_a.py": "flat",
        "Al Roe_733_assignsubmission_file_sub/my_1_2_b.py": "b",
        "Default group_assignsubmission_file/a.py": "group",
    }
    assert handed_in(download(files)) == {
        ("Jane Doe", "731"): [{"sub/a.py": "a", "onlinetext.html": "text"}],
        ("Jane Doe", "732"): [{"a.py": "namesake"}],
        ("Al Roe", "733"): [{"a.py": "flat", "sub/my_1_2_b.py": "b"}],
        ("Default group", "Default group"): [{"a.py": "group"}],
    }


def test_blackboard(download):
    stem = "Lab_1_j_doe_attempt_2025-03-04-21-05-09"
    receipt = "Name: Jane Doe (j_doe)\r\nFiles:\r\n\tOriginal filename: my a.py\r\n"
    export = download(
        {
            f"{stem}.txt": f"{receipt}\tFilename: {stem}_my20a.py\r\n",
            f"{stem}_my20a.py": "a",
            "Lab_1_k_doe_attempt_2025-03-04-09-00-00_a.py": "first",
            "Lab_1_k_doe_attempt_2025-03-05-09-00-00_a.py": "second",
        }
    )
    assert handed_in(export) == {
        ("Jane Doe", "j_doe"): [{"my a.py": "a"}],
        ("k_doe", "k_doe"): [{"a.py": "first"}, {"a.py": "second"}],
    }
    assert find(export)[0][stem].time == datetime(2025, 3, 4, 21, 5, 9)


def test_brightspace(download):
    export = download(
        {
            "11-500 - Jane Doe - Mar 4, 2025 120 PM/a.py": "first",
            "11-500 - Jane Doe - Mar 4, 2025 1205 AM/a.py": "earlier",
            "12-500 - Al - Roe - Mar 4, 2025 905 PM - a - Copy.py": "flat",
            "index.html": "",
        }
    )
    assert handed_in(export) == {
        ("Jane Doe", "11"): [{"a.py": "first"}, {"a.py": "earlier"}],
        ("Al - Roe", "12"): [{"a - Copy.py": "flat"}],
    }
    found, warnings = find(export)
    assert [f"{one.time:%H:%M}" for one in found.values()] == ["13:20", "00:05", "21:05"]
    assert not warnings


def test_loose_files_are_students(download):
    files = {"ann/a.py": "1", "bo_a.py": "2", "bo-b.ipynb": "3", "a_cy.py": "4", "di.py": "5"}
    assert handed_in(download(files | {"bo_my_data.csv": "6"})) == {
        ("ann", "ann"): [{"a.py": "1"}],
        ("bo", "bo"): [{"a.py": "2", "b.ipynb": "3", "my_data.csv": "6"}],
        ("cy", "cy"): [{"a.py": "4"}],
        ("di", "di"): [{"di.py": "5"}],
    }


def test_a_loose_file_is_the_only_graded_one(download):
    found = handed_in(download({"hw/ann.py": "1", "hw/bo.py": "2"}), modules=["a"])
    assert found == {("ann", "ann"): [{"a.py": "1"}], ("bo", "bo"): [{"a.py": "2"}]}


@pytest.mark.parametrize(
    ("paths", "layout", "ids"),
    [
        (["Section A/ann/a.py", "Section A/bo/a.py", "sec2/cy/a.py"], None, ["ann", "bo", "cy"]),
        (["x/ann_1_5_a.py", "x/bo_2_6_a.py", "y/cy_3_7_a.py", "y/di_4_8_a.py"], None, list("1234")),
        (["x/ann/a.py", "x/bo/a.py", "y/bo/a.py"], "sections", ["ann", "x/bo", "y/bo"]),
        (["hw/x/v1/a.py", "hw/x/v2/a.py", "hw/y/a.py"], "students", ["x", "y"]),
        (["x/one/a.py", "x/two/b.py", "y/one/a.py", "y/two/b.py"], None, ["x", "y"]),
        (["x/v1/a.py", "x/v2/a.py", "y/a.py", "z/a.py"], None, ["x", "y", "z"]),
        (["sections/x/ann/a.py", "sections/y/bo/a.py"], "sections", ["ann", "bo"]),
        (["down/loads/ann/a.py", "down/loads/bo/a.py"], None, ["ann", "bo"]),
        (["a_2025_11_x.zip", "b_2025_11_x.zip"], None, ["a_2025_11_x", "b_2025_11_x"]),
    ],
)
def test_folders_are_told_from_students(download, paths, layout, ids):
    found, _ = find(download(dict.fromkeys(paths, "")), layout=layout)
    assert [submission.authors[0].id for submission in found.values()] == ids


def test_zips_make_a_section_only_if_they_hold_the_same_file(download, tmp_path):
    code, report = (zipped(tmp_path / "z", {name: ""}).read_bytes() for name in ("a.py", "r.pdf"))
    assert list(find(download({"x/1.zip": code, "x/2.zip": report, "y/1.zip": code}))[0]) == [
        "x",
        "y",
    ]
    with pytest.raises(UsageError, match="x holds 1.zip, 2.zip"):
        find(download({"x/1.zip": code, "x/2.zip": code, "y/1.zip": code}))


def test_downloads_that_are_still_zipped(download, tmp_path):
    def inner(*ids):
        return zipped(tmp_path / "in.zip", {f"s_{id}_9_a.py": id for id in ids}).read_bytes()

    found = handed_in(download({"one.zip": inner("1", "2"), "two.zip": inner("3", "4")}))
    assert found == {("s", id): [{"a.py": id}] for id in "1234"}


@pytest.mark.parametrize(
    ("paths", "cause"),
    [
        (["x/ann/a.py", "x/bo/a.py", "y/cy/a.py", "y/di/a.py"], "x holds ann, bo.*--layout"),
        (["Section 1/ann/a.py", "bo/a.py", "cy/a.py"], "may be a section"),
        (["ann/a.py", "a.py"], "a.py lies loose"),
        (["hw_2025_11_ann.zip", "hw_2025_12_bo.zip"], "one student's files"),
        (["a_1_2_a.py", "B_3_assignsubmission_file/a.py"], "different systems"),
        ([f"{x}_u_attempt_2025-03-04-09-00-00_a.py" for x in "AB"], "several Blackboard"),
    ],
)
def test_an_unclear_layout_stops_the_run(download, paths, cause):
    with pytest.raises(UsageError, match=cause):
        find(download(dict.fromkeys(paths, "")))


@pytest.mark.parametrize(
    ("one", "other", "count"),
    [
        (("Ann", "N/A", ""), ("Bo", "N/A", ""), 2),
        (("Ann", "N/A", "none"), ("Ann", "N/A", "none"), 2),
        (("Ann", "17", ""), ("Bo", "17", ""), 2),
        (("Ann", "", ""), ("Ann", "", ""), 2),
        (("Ann", "17", ""), ("Ann", "17", ""), 1),
        (("Ann", "N/A", "a@example.edu"), ("A.", "", "A@example.edu"), 1),
    ],
)
def test_only_the_same_person_is_one_student(one, other, count):
    submissions = [Submission("1", None, [Person(*one)]), Submission("2", None, [Person(*other)])]
    assert len(students_of(submissions)) == count
