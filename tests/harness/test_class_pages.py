"""The report, the students' pages and the experiments page, in a real browser."""

import json
import shutil

import pytest
from classes import SOLUTION, work, write_course, write_private
from helpers import grader, write

from grader.commands.classroom import similarity

playwright = pytest.importorskip("playwright.sync_api")
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
MARKUP = "<img src=x onerror=alert(1)>"
SPREAD = "    return np.sqrt(np.mean(deviations**2))"
COPIED = """\
    total = 0.0
    for position in range(len(x)):  # <b>mine</b>
        total = total + (x[position] - sum(x) / len(x)) * (x[position] - sum(x) / len(x))
    return (total / len(x)) ** 0.5"""
ODD = ["np.sum(np.abs(x)) + 70", "70 + abs(x).sum()"]  # one mistake, written in two ways
MISTAKES = """\
import numpy as np

from grader.checks import mistake


@mistake("spread", "no-root", "Your values are the variance: the square root is missing.")
def variance(x):
    return np.var(x)
"""
EXPERIMENT = '''\
from grader.experiments.lab import experiment


@experiment
def line(lab):
    """A line."""
    lab.figure().plot([0, lab.module("moments.py").spread([1.0, 3.0])])
    lab.table(["words"], [["<b>bold</b>"]])
'''


def notebook(*cells):
    code = [{"cell_type": "code", "source": cell, "outputs": []} for cell in cells]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "# Lab"}, *code]})


STUDENTS = {
    "Ann": SOLUTION,
    "Bo": work(SPREAD, "    return np.mean(deviations**2)"),
    "Cy": work(SPREAD, "    return np.var(x)"),
    "Di": work(SPREAD, f"    return {ODD[0]}"),
    "Éd": work(SPREAD, f"    return {ODD[1]}"),
    "Fay": work(SPREAD, "    while True:\n        pass"),
    "Gus": work("def centre(x):", "def centre(x)"),
    "Hal": work(SPREAD, COPIED),
    "Ivy": "# All my own work\n\n" + work(SPREAD, COPIED.replace("total", "acc")),
    "Jo": work(SPREAD, COPIED.replace("position", "i")),
    "Kit": work("return x - np.mean(x)", "return x + np.mean(x)"),
    MARKUP: work(SPREAD, f"    raise ValueError('{MARKUP}')"),
}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    root = tmp_path_factory.mktemp("pages")
    settings = '[limits]\ncall_seconds = 0.5\n[hand_in]\nfiles = ["README"]'
    course = write(write_course(root / "course", settings), {"tests/hw/mistakes.py": MISTAKES})
    files = {"Max_20_assignsubmission_file/moments.ipynb": notebook("x = 1", STUDENTS[MARKUP])}
    for number, (name, source) in enumerate(STUDENTS.items(), start=1):
        files[f"{name}_{number}_assignsubmission_file/moments.py"] = source
        files[f"{name}_{number}_assignsubmission_file/README"] = ""
    marks = write_private(root / "staff", {"marks.csv": "id,report,comment\n2,3,Well <b>put</b>"})
    export = write_private(root / "moodle", files)
    grader(
        "class", export, "--course", course, "--out", root / "out", "--marks", marks / "marks.csv"
    )
    return root / "out"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def page(browser):
    """Fails the test if a page loads anything, or its policy has to stop something."""
    context = browser.new_context(permissions=["clipboard-read"])
    page, events = context.new_page(), []
    page.set_default_timeout(10_000)
    page.on("request", lambda r: r.is_navigation_request() or events.append(r.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda found: events.append(found))
    yield page
    context.close()
    assert events == []


@pytest.fixture
def report(page, out):
    page.goto((out / "report.html").as_uri())
    return page


def words(locator):
    return " ".join(locator.inner_text().split())


def test_the_report_opens_with_tasks_and_mistakes(report):
    assert words(report.locator("#tasks summary").first) == "centre 3.4 / 4 84% full marks"
    assert "not written" in words(report.locator("#tasks summary").last)
    top = report.locator("#mistakes .item").first
    assert words(top).startswith("2 students: Your values are the variance")
    assert top.bounding_box()["y"] < report.viewport_size["height"]
    assert "middle" not in report.locator("#mistakes").text_content()
    assert sum(map(int, report.locator("#histogram b").all_inner_texts())) == 13
    assert report.locator("img").count() == 0


def test_who_needs_a_person_leads_to_the_faulty_line(report):
    needy = {
        item.locator("a").first.inner_text(): item.locator(".tag").all_inner_texts()
        for item in report.locator("#people .needy").all()
    }
    assert needy == {
        "Fay": ["hangs"],
        "Gus": ["does not import", "zero"],
        "Max": ["missing file"],
        "Di": ["unexplained"],
        "Éd": ["unexplained"],
    }
    report.click("#people a:has-text('moments.py, line 4')")
    assert words(report.locator(".line:target")) == "4 def centre(x)"
    playwright.expect(report.locator(".line:target")).to_be_in_viewport()


def test_staff_see_the_edit_that_mends_it_and_the_student_does_not(report):
    report.click("#students a:has-text('Kit')")
    report.click("text=See the line")
    assert words(report.locator(".line:target")) == "5 return x + np.mean(x)"
    assert words(report.locator(".edit")) == "return x - np.mean(x)"
    report.click("text=The student's page")
    assert "x - np.mean(x)" not in report.content() and "line 5" in words(report.locator("#fix"))


def test_a_notebooks_line_is_found_in_its_cell(report):
    report.click("#students a:has-text('Max')")
    report.click("text=See the line")
    assert words(report.locator(".line:target")) == f"10 raise ValueError('{MARKUP}')"
    assert words(report.locator(".code:has(:target) .cell")) == "Cell 3"


def test_the_same_wrong_answers_are_read_once(report):
    (group,) = report.locator("#answers .item").all()
    assert words(group).startswith("2 students give the same wrong answers in spread")
    assert "expected" in group.locator("pre").last.inner_text().lower()
    assert group.locator("details a").all_inner_texts() == ["Di", "Éd"]
    report.click("text=Read Di's code")
    assert words(report.locator(".line:target")) == "8 def spread(x):"


def test_the_table_sorts_and_searches(report):
    def column(number):
        return report.locator(
            f"#students tbody tr:visible td:nth-child({number})"
        ).all_inner_texts()

    report.click("#students th:has-text('Score')")
    scores = list(map(float, column(4)))
    assert scores == sorted(scores) and (scores[0], scores[-1]) == (0, 12)
    report.click("#students th:has-text('middle')")
    report.click("#students th:has-text('middle')")
    assert column(1)[0] == "Ann"
    report.fill("#search", "ed 5")
    assert column(1) == ["Éd"]
    report.fill("#search", "HANGS")
    assert column(1) == ["Fay"] and report.inner_text("#shown") == "1"


@pytest.mark.skipif(not similarity.is_installed(), reason="needs copydetect")
def test_similar_code_is_one_group_side_by_side(report):
    group = report.locator("#similar details").first
    assert words(group.locator("summary")) == "Hal; Ivy and Jo"
    hal, ivy, jo = group.locator(".sides > div").all()
    assert hal.bounding_box()["y"] == ivy.bounding_box()["y"] == jo.bounding_box()["y"]
    assert "11 for position in range(len(x)): # <b>mine</b>" in map(
        words, hal.locator(".marked").all()
    )
    assert any(words(line).startswith("13 for") for line in ivy.locator(".marked").all())
    assert not group.locator(".marked", has_text="def ").count()


def test_a_students_page(page, out):
    page.goto((out / "feedback/2.html").as_uri())
    assert page.locator("h2").first.inner_text() == "What to fix first"
    assert words(page.locator("#fix li").first).startswith("spread (6 points).")
    assert [words(page.locator(id)) for id in ("#score", "#adjustments", "#final", "#comment")] == [
        "Score: 4 / 10",
        "report: +3",
        "Final grade: 7",
        "From the staff: Well <b>put</b>",
    ]
    assert [words(task) for task in page.locator(".task[open] > summary").all()] == ["spread 0 / 6"]
    page.click("button.copy")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert "spread(" in copied and copied.strip() == page.inner_text(".snippet pre").strip()
    compile(copied, "snippet", "exec")
    page.goto((out / "feedback/12.html").as_uri())
    assert MARKUP in page.inner_text(".check.failed") and page.locator("img").count() == 0


@pytest.mark.parametrize("name", ["report.html", "feedback/12.html", "staff/8.html"])
def test_nothing_is_wider_than_a_phone(page, out, name):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((out / name).as_uri())
    page.evaluate("document.querySelectorAll('details').forEach((d) => { d.open = true })")
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_the_experiments_page_stands_alone(page, tmp_path):
    course = write_course(tmp_path / "course")
    write(course, {"student_template/hw/experiments/lines.py": EXPERIMENT})
    grader("experiments", course / "reference/hw", "--course", course, "--out", tmp_path / "out")
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((tmp_path / "out/index.html").rename(tmp_path / "alone.html").as_uri())
    assert page.evaluate("document.images[0].naturalWidth") > 390
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.inner_text("td") == "<b>bold</b>"
    with page.expect_download() as download:
        page.click("text=line.csv")
    assert download.value.path().read_bytes() == (tmp_path / "out/line.csv").read_bytes()
