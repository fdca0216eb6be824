"""Tests of typing the readings of select-all, matching and short-text scans on screen."""

from pathlib import Path

from playwright.sync_api import expect
from support import corrections
from support.bank_class import build_bank_class, find_question, write_gift_bank
from support.browser import serve_in_thread
from support.grading import grade_responses, read_csv_rows
from support.scans import create_simulated_sheet, write_simulated_scan_pdf


def test_grading_screen_takes_readings_of_each_kind(page):
    write_gift_bank(0)
    version = build_bank_class(1, formats=("pdf",), shuffle_questions=False)["s0"]
    select_all, matching = find_question(version, "centre"), find_question(version, "Match")
    sheet = create_simulated_sheet(version).answer_all_parts(
        _1=None, _2=matching["answer"][:2] + "-", _3="mode"
    )
    corrections.cross_out_bubble(sheet, "1", "A")
    grade_responses(write_simulated_scan_pdf("pile.pdf", *sheet.pages))
    Path("output").mkdir()
    Path("out").rename("output/exam")
    Path("out-marks").rename("output/exam-marks")
    heading, first, second = page.locator("#stage h2").first, *select_all["answer"].lower()

    with serve_in_thread() as url:
        page.goto(f"{url}#exam.toml/mark")
        page.get_by_role("link", name="Mark on screen").click()
        expect(heading).to_contain_text("1 · Student 0")
        page.keyboard.type(f"{second}{first}{first}\n")
        expect(heading).to_contain_text("2 · Student 0")
        page.keyboard.type("a\n")
        expect(page.locator("#invalid")).to_contain_text("each of the 3 rows")
        page.keyboard.press("Backspace")
        page.keyboard.type(f"-{matching['answer'][1:].lower()}\n")
        expect(heading).to_contain_text("3 · Student 0")
        page.keyboard.type("middle\n")
        expect(heading).to_contain_text("The marks are written")

    (row,) = read_csv_rows("output/exam-marks/marks.csv")
    assert [row[label] for label in "12345"] == ["0.5", "0.67", "0.5", "1", "1"]
