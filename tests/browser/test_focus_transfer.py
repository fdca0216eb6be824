"""Tests of keyboard focus after a button is removed, in the start and grading views."""

import shutil

import pytest
from playwright.sync_api import expect
from support.browser import list_accessibility_violations, serve_in_thread
from support.grading import ROSTER_CSV, get_correct_answers, write_csv_rows
from support.helpers import read_record_json, write_exam, write_file

import probgen

LINE = {"type": "least-squares", "ask": ["x_mean", "slope", "intercept"]}
SUMMARY = {"type": "summary-line", "ask": ["slope"]}


@pytest.fixture
def url(page):
    with serve_in_thread() as url:
        yield url
        page.goto("about:blank")


def press_button(page, name):
    page.get_by_role("button", name=name).press("Enter")


def build_answer_rows(*problems, **settings):
    """Build an exam, and return a row of correct answers for each student."""
    write_file("class.csv", ROSTER_CSV)
    exam = write_exam(*problems, roster="class.csv", spares=0, **settings)
    record = read_record_json(probgen.build(exam, formats=["json"]).output_directory)
    return [{"id": sheet["id"], **get_correct_answers(sheet)} for sheet in record["versions"]]


def test_start_view_transfers_focus_from_removed_buttons(page, url):
    write_exam(LINE, title="Quiz 1")
    page.goto(url)
    press_button(page, "Rename Quiz 1")
    expect(page.locator("#new-title")).to_be_focused()
    press_button(page, "Cancel")
    expect(page.get_by_role("link", name="Quiz 1")).to_be_focused()

    press_button(page, "Rename Quiz 1")
    page.keyboard.type("Quiz 2")
    press_button(page, "Rename")
    expect(page.get_by_role("link", name="Quiz 2")).to_be_focused()

    press_button(page, "Remove Quiz 2")
    expect(page.get_by_role("button", name="Put it back")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Quiz 2")).to_be_focused()
    assert not list_accessibility_violations(page)

    press_button(page, "Empty quiz")
    expect(page.locator("#browse")).to_be_visible()
    expect(page.locator("#where")).to_be_focused()


def test_paper_selection_transfers_focus_to_summary_element(page, url):
    build_answer_rows(LINE)
    build_answer_rows(LINE, SUMMARY)
    page.goto(f"{url}#exam.toml/mark")
    press_button(page, "An earlier paper")
    expect(page.locator("#paper-choice summary")).to_be_focused()


def test_notice_buttons_transfer_focus_to_grade_table(page, url):
    rows = build_answer_rows(LINE, SUMMARY, seed="deleted")
    rows[-1]["2a"] = ""
    shutil.rmtree("output")
    build_answer_rows(LINE, SUMMARY)
    page.goto(f"{url}#exam.toml/mark")
    page.locator("#responses").set_input_files(write_csv_rows("in/entry.csv", *rows))
    for name in ("Mark them as they are", "Problem 2 was left blank"):
        press_button(page, name)
        expect(page.locator("#book")).to_be_focused()
