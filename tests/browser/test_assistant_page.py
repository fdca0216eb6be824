"""Tests of an assistant's file, opened from disk, and of the instructor's view of assistants."""

import base64
import re
import shutil
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect
from support.assistants import build_saved_grade, get_share_cards, read_share, write_saved_grades
from support.browser import (
    download_file,
    get_button,
    list_accessibility_violations,
    serve_in_thread,
)
from support.graded_class import build_and_grade_quiz
from support.grading import grade_responses, read_grades, write_csv_rows
from support.rubrics import PartDriver
from support.scans import build_printed_exam, create_simulated_sheet, write_simulated_scan_pdf

import probgen
from probgen.model.fiducials import PAPER_SIZES, compute_fiducial_layout
from probgen.model.scans import STORED_PIXELS_PER_MM
from probgen.services.grading_session import GradeInput, GradingSession

MARKUP = "</script><img src=x onerror=alert(1)> & <!--"
DISABLE_STORAGE = "Object.defineProperty(window, 'localStorage', { get() { throw new Error(); } })"


def save_with_shortcut(page, name):
    with page.expect_download() as download:
        page.keyboard.press("Control+s")
    return shutil.copy(download.value.path(), name)


def test_assistant_page_scores_rubric_as_gradebook_does(page):
    build_and_grade_quiz()
    row = read_share(probgen.assign("out", "Ann").files["Ann"])["parts"][0]["row"]
    part = PartDriver(row["problem"], row["part"])
    part.apply_change("set_points", points=4)
    part.apply_change("delete_credits")
    for text, points in [("Method", 3), ("Result", 2), ("No units", -0.5)]:
        part.add_item(text, points)
    page.goto(probgen.assign("out").files["Ann"].resolve().as_uri())
    expect(page.locator(".scoring-hint")).to_contain_text("add up to 5, and are capped at 4")
    for keys, expected in [("abc", 3.5), ("\nc", 0)]:
        page.keyboard.type(keys)
        expect(page.locator("#status")).to_contain_text(f"{expected} out of 4")
    page.keyboard.type("\n2\n")
    expect(page.get_by_text("Nothing waits")).to_be_visible()
    grade_responses(save_with_shortcut(page, "ann.json"))
    assert part.list_points() == [3.5, 0, 2]


def test_assistant_grades_by_keyboard_and_continues_elsewhere(page, browser):
    build_and_grade_quiz()
    grade_responses(write_csv_rows("late.csv", {"id": "0071", "1c": MARKUP}))
    url = probgen.assign("out", "Zoë <b>").files["Zoë <b>"].resolve().as_uri()
    page.goto(url)
    expect(page.locator(".typed")).to_have_text(MARKUP)
    expect(page.locator("#storage-warning")).to_be_hidden()
    assert list_accessibility_violations(page) == []
    page.keyboard.type("am")
    page.keyboard.type('Say "per" — <i>')
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator("#stage h2")).to_contain_text("Al Wu")
    page.keyboard.type("2.5\n")
    expect(page.locator("#where")).to_contain_text("1 waiting · kept in this browser, 2 marks")
    page.reload()
    expect(page.locator("#stage h2")).to_contain_text("Bo Li")
    first_save = save_with_shortcut(page, "first.json")
    expect(page.locator("#where")).to_contain_text("all saved to a file")

    with browser.new_context() as context:
        other_page = context.new_page()
        other_page.add_init_script(DISABLE_STORAGE)
        other_page.goto(url)
        expect(other_page.locator("#storage-warning")).to_be_visible()
        Path("cut.json").write_bytes(Path(first_save).read_bytes()[:-9])
        other_page.set_input_files("#load-marks", "cut.json")
        expect(other_page.locator("#file-message")).to_contain_text("cut.json was not loaded")
        other_page.set_input_files("#load-marks", first_save)
        expect(other_page.locator("#stage h2")).to_contain_text("Bo Li")
        other_page.keyboard.type("=\n")
        expect(other_page.get_by_text("Nothing waits")).to_be_visible()
        other_page.keyboard.press("Control+z")
        expect(other_page.locator("#status")).to_contain_text("Waiting")
        other_page.keyboard.type("0\n")
        expect(other_page.locator("#where")).to_contain_text("0 waiting")
        second_save = save_with_shortcut(other_page, "second.json")

    grade = grade_responses(second_save, first_save).scripts[0].marks[2]
    assert [row["1c"] for row in read_grades().values()] == [
        str(grade.rubric[0].points),
        "2.5",
        "0",
    ]
    assert (grade.grader, grade.rubric_item_ids) == ("Zoë <b>", ("key1",))
    assert grade.remark == 'Say "per" — <i>'


def test_scanned_answer_is_cropped_and_confirmed_reading_outranks_earlier_mark(page):
    version = next(iter(build_printed_exam({"type": "least-squares", "ask": ["slope"]}).values()))
    sheet = create_simulated_sheet(version).answer_all_parts(_1="77.7", _1a="77.7")
    grade_responses(write_simulated_scan_pdf("scan.pdf", sheet.pages[0]))
    path = probgen.assign("out", "Ann", hide_names=True).files["Ann"]
    share = read_share(path)
    (card,), (image,) = get_share_cards(share).values(), share["images"].values()
    _, top, _, bottom = (fraction * PAPER_SIZES["letter"][1] for fraction in card["work"])
    assert top > 40 and bottom < compute_fiducial_layout("letter").barcode[1]
    with Image.open(BytesIO(base64.b64decode(image["url"].partition(",")[2]))) as crop:
        assert abs(crop.height / STORED_PIXELS_PER_MM - (bottom - top)) < 1
        assert crop.convert("L").getextrema()[0] < 100
    page.goto(path.resolve().as_uri())
    expect(page.locator("#stage h2")).to_contain_text("Student 1")
    expect(page.locator(".work img")).to_have_js_property("naturalWidth", image["width"])

    page.keyboard.type("1\n")
    saved_path = save_with_shortcut(page, "ann.json")
    session, row = GradingSession(Path("out")), share["parts"][0]["row"]
    (view,) = session.list_answer_views(row["problem"], row["part"])
    session.submit_grades([GradeInput(view.student, view.label, view.target_hash, reading="77.7")])
    result = grade_responses(saved_path)
    assert result.scripts[0].total == 0
    assert "ann.json: your later decision stands" in " ".join(result.notes)


def test_assistant_grades_group_of_like_answers(page):
    build_and_grade_quiz()
    page.goto(probgen.assign("out", "Ann", hide_names=True).files["Ann"].resolve().as_uri())
    expect(page.locator(".typed")).to_have_text("Words.")
    page.keyboard.press("Alt+g")
    mark_button = page.get_by_role("button", name=re.compile(r"^Mark [23] answers"))
    count = int(mark_button.inner_text().split()[1])
    page.keyboard.type("b\n")
    expect(page.locator("#where")).to_contain_text(f"{3 - count} waiting")
    result = grade_responses(save_with_shortcut(page, "ann.json"))
    assert [row.marks[2].rubric_item_ids for row in result.scripts].count(("key2",)) == count


def test_instructor_assigns_imports_and_settles_disagreement(page):
    build_and_grade_quiz()
    Path("output").mkdir()
    Path("out").rename("output/exam")
    Path("out-marks").rename("output/exam-marks")
    with serve_in_thread() as url:
        page.goto(f"{url}#exam.toml/mark")
        page.get_by_role("link", name="Assistants").press("Enter")
        expect(page.locator("#assistant-names")).to_be_focused()
        page.keyboard.type("Ann, Bo\n")
        for name, items in (("Ann", ["key1"]), ("Bo", ["key1", "key2"])):
            share = read_share(
                download_file(page, page.get_by_role("link", name=f"File for {name}"))
            )
            grade = build_saved_grade(
                get_share_cards(share)["0071", "1c"], items=items, comment=name
            )
            write_saved_grades(f"{name}.json", share, [grade])
        page.set_input_files("#assistant-marks", ["Ann.json", "Bo.json"])
        expect(page.locator(".rival-grade")).to_contain_text(["Ann.json", "Bo.json"])
        expect(page.locator("#assistant-progress")).to_contain_text("1 of 3")
        expect(page.locator("#grader-means tr")).to_have_count(3)
        assert list_accessibility_violations(page) == []
        get_button(page, "Take Bo’s mark").press("Enter")
        expect(page.locator(".disagreement")).to_have_count(0)
    grade = probgen.grade("output/exam").scripts[0].marks[2]
    assert (grade.grader, grade.rubric_item_ids, grade.remark) == ("", ("key1", "key2"), "Bo")
