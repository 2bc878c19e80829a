"""From scores to final grades, and from those to a gradebook."""

import csv
import io
from datetime import datetime, timedelta, timezone

import pytest
from helpers import write

from grader.assignment.settings import Late
from grader.commands.classroom.dates import parse_date
from grader.commands.classroom.final import final_grade
from grader.commands.classroom.marks import Marks
from grader.commands.classroom.output import Choices
from grader.commands.classroom.roster import make_roster
from grader.commands.classroom.students import Download, Person, Submission
from grader.errors import UsageError

LATE = Late(percent_per_day=10, grace_minutes=5, max_percent=30)
ANN, BO, CY = Person("Ann Lee", "007", "ann@example.edu"), Person("Bo", "8"), Person("Cy", "9")
CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Lab 0 (55),Lab 1 (56),Lab 10 (57),Current Score
,,,,,Manual Posting,,,
    Points Possible,,,,,5.00,10.00,10.00,(read only)
"Lee, Ann",101,007,ann,A,4.00,,,80
"=Bo, B",102,8,bo,A,,3.00,,30
"Cy, C",103,9,cy,A,,EX,,
"Di, D",104,101,di,B,1.00,6.00,,46
"Student, Test",105,,5f0e,A,,,,
"""
MOODLE = """\
Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Grade can be changed,\
Last modified (submission),Last modified (grade),Feedback comments
Participant 1,Ann Lee,ann@example.edu,Submitted - 2 days late,Team A,,10.00,Yes,\
"Sunday, 16 March 2025, 9:05 PM",-,Well done
Participant 2,Bo B,bo@example.edu,Submitted,Team A,,10.00,Yes,-,-,
Participant 3,Cy C,cy@example.edu,No submission,Team B,5.00,10.00,Yes,-,-,
Participant 4,Di D,di@example.edu,Submitted,Team C,5.00,10.00,No,-,-,
"""


@pytest.fixture
def roster(tmp_path):
    def make(people=(ANN, BO, CY), source="folders", time=None, due=None, column=None, **files):
        write(tmp_path, files)
        paths = {name: str(tmp_path / name) for name in files}
        submissions = [Submission(f"s{n}", None, [p], time) for n, p in enumerate(people)]
        choices = Choices(due=due, column=column, **paths)
        return make_roster(Download(source, submissions), choices, LATE)

    return make


def filled(roster, *finals):
    content = roster.gradebook.filled(dict(zip(roster.students, finals, strict=True)), 10)
    return content.decode("utf-8-sig").splitlines()


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2025-03-04 17:00", "2025-03-04T17:00:00"),
        ("2025-03-04", "2025-03-04T23:59:59"),
        ("2025-03-04T17:00:00Z", "2025-03-04T17:00:00+00:00"),
        ("2025-03-04 17:00 -0500", "2025-03-04T17:00:00-05:00"),
        ("4 March 2025, 5 PM UTC+2", "2025-03-04T17:00:00+02:00"),
        ("2025-07-04 17:00 America/New_York", "2025-07-04T17:00:00-04:00"),
        ("2025-07-04 Asia/Kolkata", "2025-07-04T23:59:59+05:30"),
        ("14/03/2025 17:00", "2025-03-14T17:00:00"),
        ("Monday, March 4, 2024, 9:05 PM", "2024-03-04T21:05:00"),
    ],
)
def test_dates(text, moment):
    assert parse_date(text).isoformat() == moment


@pytest.mark.parametrize(
    "text",
    ["03/04/2025", "March 4", "25-03-04", "2025-03-04 17:00 CST", "2025-03-04 Mars/Base", "soon"]
    + ["9999-12-31", "", "2025-03-04 17:00 +99"],
)
def test_unclear_dates_are_refused(text):
    with pytest.raises(ValueError, match="date such as"):
        parse_date(text)


@pytest.mark.parametrize(
    ("marks", "days", "final"),
    [
        ("id\n", 2, 8),
        ("id,report,style\n8,3,-0.5", 2, 10.5),
        ("id,override f,report\n8,1,3", 2, 7),
        ("id,override,report\n8,4,3", 2, 4),
        ("id,fine\n8,-50", 2, 0),
        ("id,extension\n8,1", 1, 9),
        ("id,extension\n8,2025-03-10 12:00", 0, 10),
        ("id,days_late\n8,9", 9, 7),
    ],
)
def test_the_final_grade(roster, marks, days, final):
    handed_in = datetime(2025, 3, 10, 16, 4, tzinfo=timezone.utc)  # the clocks went forward
    made = roster([BO], time=handed_in, due="2025-03-08 23:59 America/New_York", marks=marks)
    (student,) = made.students
    lateness = made.deadline.lateness(student.submissions[0], made.marks_of(student))
    assert lateness.days == days
    assert final_grade({"f": 6, "g": 4}, made.marks_of(student), lateness) == final


def test_only_an_override_gives_a_grade_without_a_score(roster):
    made = roster()
    lateness = made.deadline.lateness(made.students[0].submissions[0], Marks())
    assert final_grade(None, Marks({"report": 3}), lateness) is None
    assert final_grade(None, Marks(total=0), lateness) == 0


def test_a_late_policy_is_never_skipped_in_silence(roster):
    time = datetime(2025, 3, 10, tzinfo=timezone.utc)
    assert "Without --due" in roster(time=time).warnings[0]
    with pytest.raises(UsageError, match="Add --due"):
        roster(time=time, gradebook=CANVAS, column="Lab 1")
    assert roster(time=time, gradebook=CANVAS, column="Lab 1", due="none").deadline.due is None
    with pytest.raises(UsageError, match="needs one too"):
        roster(time=time, due="2025-03-08 23:59")


def test_marks_as_a_spreadsheet_saves_them(roster):
    text = "\ufeffLab 1;;\r\n\r\n ID ;Name;Report;Comment;Extension;\r\n"
    text += '7;Ann;2,5;"Good;\r\nyes";2\r\n;;\r\n'
    made = roster(marks=text + "S1;Bo;\N{MINUS SIGN}1")
    ann, bo, cy = map(made.marks_of, made.students)
    assert ann == Marks({"Report": 2.5}, comment="Good;\nyes", extension=timedelta(2))
    assert (bo, cy) == (Marks({"Report": -1}), Marks())


@pytest.mark.parametrize(
    ("marks", "message"),
    [
        ("id,report\n8,1\n77,2", "line 3: no student has the id '77'"),
        ("id,report\n8,1\n8,2", "earlier line"),
        ("id,report\n,1", "id is blank"),
        ("id,report\n8,good", "line 2, column 'report': 'good' is not a number"),
        ("id,report\n8,nan", "not a number"),
        ('id,report\n8,"1,250"', "thousands or decimals"),
        ("id,report\n8,1,5", "more cells"),
        ('id,comment\n8,"open\n9,fine', "cannot be read as CSV"),
        ("id,report,Report\n8,1,1", "two columns"),
        ("id,report,total\n8,1,1", "may be a total"),
        (",id,report\n0,8,1", "without a title"),
        ("id,days_late\n8,1.5", "whole number"),
        ("id,extension\n8,01/02/2025", "day first or month first"),
        ("name,report\nBo,1", "a column 'id'"),
        ("id,comment\n8,é".encode("cp1252"), "CSV UTF-8"),
        ("id,f\n8,1", "call it 'override f'"),
        ("id,F (points)\n8,1", "call it 'override f'"),
        ("id,linear kernel\n8,1", "call it 'override calc_linear_kernel'"),
        ("id,late days\n8,1", "mean 'days_late'"),
        ("id,DaysLate\n8,1", "mean 'days_late'"),
        ("id,Late?\n8,1", "mean 'days_late'"),
        ("id,extention\n8,1", "mean 'extension'"),
        ("id,overide f\n8,1", "mean 'override TASK'"),
        ("id,final override\n8,1", "mean 'override'"),
        ("id,student id\n8,1", "mean 'id'"),
        ("id,Total points\n8,1", "may be a total"),
        ("id,override ff\n8,1", "no task 'ff'.*Did you mean 'f'"),
        ("id,override f\n8,60", "worth 6"),
    ],
)
def test_bad_marks_are_refused(roster, marks, message):
    with pytest.raises(UsageError, match=message):
        roster(marks=marks).marks.check_tasks({"f": 6, "calc_linear_kernel": 4})


def test_ordinary_items_are_no_near_misses(roster):
    items = ["report grade", "final report", "late penalty", "group mark", "problem 2", "style"]
    marks = roster(marks=f"id,{','.join(items)}\n8{',1' * len(items)}").marks
    marks.check_tasks({"problem_1": 6})
    assert marks.items == items


@pytest.mark.parametrize(
    "gradebook",
    [
        CANVAS,
        "Username,Lab 1 [Total Pts: 10 Score] |9\n007,\n8,",
        "Username,Lab 1 Points Grade <Numeric MaxPoints:10>\n007,\n8,",
    ],
    ids=["Canvas", "Blackboard", "Brightspace"],
)
def test_only_extra_credit_may_exceed_the_maximum(roster, gradebook):
    made = roster([ANN, BO], gradebook=gradebook, column="Lab 1")
    finals = dict(zip(made.students, [12.5, 12], strict=True))
    assert "but Ann Lee (007) has 12.5. " in made.gradebook.refusal(finals, 2)
    assert made.gradebook.refusal(finals, 2.5) is None


def test_only_different_grades_count_as_replaced(roster):
    made = roster([ANN, BO, Person("Di", "di")], gradebook=CANVAS, column="Lab 0")
    filled(made, 4, 2, 3)  # in place of 4, a blank and 1
    assert "replace 1 existing, different grade in 'Lab 0 (55)'" in made.gradebook.warnings[-1]


def test_a_shared_id_takes_no_marks(roster):
    people = [Person("Ann", "N/A", "ann@example.edu"), Person("Bo", "N/A")]
    with pytest.raises(UsageError, match="could be any of Ann"):
        roster(people, marks="id,report\nN/A,1")
    made = roster(people, marks="id,report\nann@example.edu,1\ns1,2")
    assert [made.marks_of(student).items["report"] for student in made.students] == [1, 2]


def test_canvas_gets_one_column_and_no_blank(roster):
    people = [Person("leeann", "101"), Person("bo", "102"), Person("cy", "103"), Person("ed", "9")]
    made = roster(people, "Canvas", gradebook=CANVAS, column="lab 1")
    assert [student.name for student in made.students] == ["=Bo, B", "Cy, C", "ed", "Lee, Ann"]
    assert filled(made, 0, 9, 9, 7.125) == [
        "Student,ID,SIS User ID,SIS Login ID,Section,Lab 1 (56)",
        "    Points Possible,,,,,10.00",
        '"Lee, Ann",101,007,ann,A,7.13',
        '"\'=Bo, B",102,8,bo,A,0.00',
    ]
    assert made.gradebook.warnings == [
        "Not in gradebook.csv, since the gradebook does not list them: ed (9).",
        "Not in gradebook.csv, since they are excused: Cy, C (103).",
        "Not in gradebook.csv, since they have no result: Di, D (104).",
        "Importing gradebook.csv would replace 1 existing, different grade in 'Lab 1 (56)'. "
        "Check that this is the right column. It affects: =Bo, B (102).",
    ]


def test_other_downloads_are_matched_by_the_schools_ids(roster):
    people = [Person("A", "7"), Person("B B", "x", "y@example.edu"), Person("D", "101")]
    text = CANVAS.replace(",bo,", ",Y@example.edu,")
    made = roster(people, "Gradescope", gradebook=text, column="Lab 1 (56)")
    assert [row[1::4] for row in csv.reader(filled(made, 1, 2, 3)[2:])] == [
        ["101", "1.00"],
        ["102", "2.00"],
        ["104", "3.00"],
    ]


def test_marks_reach_a_student_without_a_submission(roster):
    made = roster([ANN], gradebook=CANVAS, column="Lab 1", marks="id,override\ndi,5\nbo,")
    assert [student.person.id for student in made.students] == ["007", "104"]
    assert [student.person.id for student in made.absent] == ["102", "103"]


def test_semicolons_and_decimal_commas_are_kept(roster):
    text = io.StringIO()
    rows = csv.reader(CANVAS.splitlines())
    csv.writer(text, delimiter=";").writerows([c.replace(".", ",") for c in row] for row in rows)
    made = roster([ANN], gradebook=text.getvalue(), column="Lab 1")
    assert filled(made, 7.5)[2] == "Lee, Ann;101;007;ann;A;7,50"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"column": None}, "Add --column with one of .*Lab 0"),
        ({"column": "Lab1"}, "Choose from: Lab 0"),
        ({"column": "Current Score"}, "no column"),
        ({"column": "Section"}, "no column"),
        ({"gradebook": CANVAS.replace("Lab 10", "Lab 1")}, "fits several"),
        ({"gradebook": CANVAS.replace(",8,", ",007,")}, "twice, on lines 4 and 5"),
        ({"people": [Person("X", "007"), Person("Y", "ann")]}, "line 4, fits several"),
        ({"people": [Person("X", "555")]}, "None of the students"),
        ({"gradebook": "a,b\n1,2"}, "no header line"),
    ],
)
def test_a_gradebook_that_does_not_fit_is_refused(roster, changes, message):
    with pytest.raises(UsageError, match=message):
        roster(**{"gradebook": CANVAS, "column": "Lab 1"} | changes)


def test_moodle_takes_times_from_its_worksheet_and_keeps_comments(roster):
    people = [Person("Ann Lee", "1"), Person("Team A-Bo B", "2"), Person("Di D", "4")]
    made = roster(people, "Moodle", gradebook=MOODLE, due="2025-03-14")
    assert made.deadline.lateness(made.students[0].submissions[0], Marks()).days == 2
    header, ann, bo, *_ = MOODLE.splitlines()
    assert filled(made, 8, 12, 1) == [
        header,
        ann.replace(",,10.00", ",8.00,10.00"),
        bo.replace(",,10.00", ",10.00,10.00"),
    ]
    assert "Moodle takes only 10" in made.gradebook.warnings[0]
    assert "locked: Di D" in made.gradebook.warnings[2]
    made = roster(people, "Moodle", gradebook=MOODLE.replace("Well done", "- neat"))
    assert filled(made, 8, 9, 1)[0] == header.removesuffix(",Feedback comments")
    assert made.deadline.lateness(made.students[0].submissions[0], Marks()).is_undecided


def test_a_moodle_groups_number_is_no_participant(roster):
    made = roster([Person("Team A", "3"), Person("Team Z", "4")], "Moodle", gradebook=MOODLE)
    assert [student.name for student in made.students] == ["Ann Lee", "Bo B", "Team Z"]
    grades = [(row[0], row[5]) for row in csv.reader(filled(made, 7, 7, 1)[1:])]
    assert grades == [("Participant 1", "7.00"), ("Participant 2", "7.00")]


def test_a_worksheet_of_another_assignment_is_refused_but_one_new_name_is_not(roster):
    with pytest.raises(UsageError, match="None of the students"):
        roster([Person("Bo B", "1"), Person("Ann Lee", "2")], "Moodle", gradebook=MOODLE)
    made = roster([Person("Ann Poe", "1"), Person("Bo B", "2")], "Moodle", gradebook=MOODLE)
    assert (
        len(filled(made, 1, 2)) == 3 and "another name for: Ann Poe" in made.gradebook.warnings[0]
    )


def test_a_translated_worksheet(roster):
    text = "ID,Vollständiger Name,Bewertung,Bestwertung,Zuletzt geändert (Bewertung)\n"
    text += 'Teilnehmer/in1,Ann Lee,,"10,00",-\n'
    made = roster([Person("Ann Lee", "1")], "Moodle", gradebook=text, column="Bewertung")
    assert filled(made, 7.5)[1] == 'Teilnehmer/in1,Ann Lee,"7,50","10,00",-'


def test_a_name_matches_only_where_it_is_nobody_elses(roster):
    text = (
        "OrgDefinedId,Last Name,First Name,Lab Points Grade <Numeric>,Old,End-of-Line Indicator\n"
    )
    text += "#1,Lee,Ann,,1,#\n#2,Roe,Al,,1,#\n#3,Roe,Al,,1,#\n"
    people = [Person("Ann Lee", "2"), Person("Al Roe", "3")]
    made = roster(people, "Brightspace", gradebook=text, column="Lab")
    assert filled(made, 1, 2)[1:] == ["#1,Lee,Ann,2.00,#"]
    assert made.gradebook.warnings[0] == "Found in the gradebook by name only: Ann Lee (2)."
