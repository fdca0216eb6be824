"""Tests of the editor's grading view, in Chromium."""

import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.browser import download_file, list_accessibility_violations, serve_in_thread
from support.grading import ROSTER_CSV, get_correct_answers, read_csv_rows, write_csv_rows
from support.helpers import read_record_json, write_exam, write_file

import probgen

LINE = {"type": "least-squares", "ask": ["x_mean", "slope", "intercept"], "points": 3}
SUMMARY = {"type": "summary-line", "ask": ["slope"]}
GRID = "Grid for typing answers"


@pytest.fixture
def address():
    with serve_in_thread() as served:
        yield served


def build_exam(*problems, make_up=0, **settings):
    """Build an exam for the test roster, and return its versions by id."""
    write_file("class.csv", ROSTER_CSV)
    exam = write_exam(*problems, roster="class.csv", spares=0, **settings)
    result = probgen.build(exam, formats=["json"], make_up=make_up)
    return {sheet["id"]: sheet for sheet in read_record_json(result.output_directory)["versions"]}


def upload_answer_csv(page, name, sheets, changes=None):
    lines = (
        {"id": n, **get_correct_answers(sheet), **(changes or {}).get(n, {})}
        for n, sheet in sheets.items()
    )
    page.locator("#responses").set_input_files(write_csv_rows(name, *lines))


@pytest.mark.parametrize("make_up", [0, 1])
def test_paper_selection_determines_entry_grid_and_totals(page, address, make_up):
    first = build_exam(LINE, title="Quiz 3", make_up=make_up)
    build_exam(LINE | {"points": 6}, title="Quiz 3, final", make_up=make_up)
    page.goto(f"{address}#exam.toml/mark/{make_up}")
    expect(page.get_by_role("heading", name="Which paper was handed out?")).to_be_visible()
    expect(page.get_by_role("link", name=GRID)).to_have_count(0)
    upload_answer_csv(page, "in/entry.csv", first)
    expect(page.locator("#book tbody tr").first).to_contain_text("Not marked yet")
    assert not list_accessibility_violations(page)

    page.get_by_role("button", name="An earlier paper, out of 3.").click()
    expect(page.locator("#book .total")).to_have_text(["3 of 3"] * 3)
    grid = read_csv_rows(download_file(page, page.get_by_role("link", name=GRID)))
    assert [row["code"] for row in grid] == [sheet["code"] for sheet in first.values()]
    page.reload()
    page.get_by_text("Handed out: Quiz 3").click()
    page.get_by_role("button", name="Quiz 3, final").click()
    expect(page.locator("#book .total")).to_have_text(["6 of 6"] * 3)


def test_grading_view_buttons_resolve_class_mismatch_and_empty_problem(page, address):
    lost = build_exam(LINE, SUMMARY, seed="deleted")
    shutil.rmtree("output")
    build_exam(LINE, SUMMARY)
    page.goto(f"{address}#exam.toml/mark")
    upload_answer_csv(page, "in/entry.csv", lost, {"0073": {"2a": ""}})
    expect(page.locator("#class-fit")).to_contain_text("fit none of its sheets")
    page.get_by_role("button", name="Mark them as they are").click()
    expect(page.locator(".notice")).to_contain_text("Problem 2 is empty in your table for Bo Li.")
    page.get_by_role("button", name="Problem 2 was left blank: give 0").press("Enter")
    expect(page.locator(".notice")).to_have_count(0)
    assert read_csv_rows("output/exam-marks/marks.csv")[2]["2a"] == "0"


def test_grading_view_queues_uploads_and_lists_unrelated_files(page, address):
    sheets = build_exam(LINE)
    page.goto(f"{address}#exam.toml/mark")
    blocked_routes = []
    page.route("**/grade?*", lambda route: blocked_routes.append(route), times=1)
    with page.expect_request("**/grade?*"):
        upload_answer_csv(page, "in/first.csv", {"0071": sheets["0071"]})
    upload_answer_csv(page, "in/second.csv", {"0072": sheets["0072"]})
    unrelated_files = {
        "notes.docx": "",
        "list.csv": "a,b\n1,2\n",
        "page.html": "<p>",
        "x.zip": "damaged",
    }
    files = [write_file(f"in/{name}", text) for name, text in unrelated_files.items()]
    third = {
        "code": sheets["0073"]["code"],
        "version": "0073",
        "answers": get_correct_answers(sheets["0073"]),
    }
    page.locator("#responses").set_input_files(
        [*files, write_file("in/bo.json", json.dumps(third))]
    )
    expect(page.get_by_text("Queued: 2 more.")).to_be_visible()
    blocked_routes[0].continue_()
    expect(page.locator("#book .total")).to_have_text(["3 of 3"] * 3)
    for name in unrelated_files:
        expect(page.locator(".notes")).to_contain_text(name)


def test_grading_view_reports_renamed_output_directory_and_missing_database(page, address):
    sheets = build_exam(LINE)
    probgen.grade(
        "output/exam",
        write_csv_rows("entry.csv", {"id": "0071", **get_correct_answers(sheets["0071"])}),
    )
    expected = Path("output/exam-marks/marks.csv").read_bytes()
    Path("output/exam").rename("output/week-3")
    page.goto(f"{address}#exam.toml/mark")
    expect(page.locator(".notice")).to_contain_text("this folder was renamed, moved or deleted")
    Path("output/week-3").rename("output/exam")
    Path("output/exam-marks/markbook.sqlite").unlink()
    expect(page.locator(".notice")).to_contain_text("markbook.sqlite: it is missing")
    upload_answer_csv(page, "in/entry.csv", sheets)
    expect(page.locator("main .error")).to_contain_text("Nothing was changed")
    link = page.get_by_role("link", name="Marks", exact=True)
    assert download_file(page, link).read_bytes() == expected
