"""Tests of uploading Moodle reports and corrected grade files in the grading view."""

import shutil
from pathlib import Path

from playwright.sync_api import expect
from support.browser import serve_in_thread
from support.graded_class import build_and_grade_quiz, write_edited_grades_csv
from support.helpers import (
    write_file,
)
from support.moodle import (
    build_moodle_bank,
    format_cloze_response,
    format_essay_response,
    write_moodle_report,
)

import probgen


def test_grading_view_grades_uploaded_moodle_report(page):
    bank = build_moodle_bank()
    shutil.copytree("out", "output/exam")
    line, test = bank[0]
    file = write_moodle_report(
        [
            "Ann",
            *format_cloze_response(line),
            *format_essay_response(line, "It rises."),
            *format_cloze_response(test),
        ]
    )
    with serve_in_thread() as url:
        page.goto(f"{url}#exam.toml/mark")
        page.locator("#responses").set_input_files(file)
        expect(page.locator("#book tbody")).to_contain_text("Ann Lee")
        page.get_by_role("link", name="Mark on screen").click()
        expect(page.locator("#stage")).to_contain_text("It rises.")

        probgen.build("exam.toml", formats=["json"])
        page.goto(f"{url}#exam.toml/mark")
        page.locator("#responses").set_input_files(file)
        expect(page.locator(".notes")).to_contain_text("In Moodle")
        expect(page.locator("#book")).to_have_count(0)
        page.get_by_role("link", name="In Moodle").click()
        expect(page.locator("#book tbody")).to_contain_text("Ann Lee")
        with page.expect_download() as download:
            page.get_by_role("link", name="Marks", exact=True).click()
        assert "Ann Lee" in Path(download.value.path()).read_text("utf-8-sig")
        page.get_by_role("link", name="Mark on screen").click()
        expect(page.locator("#stage")).to_contain_text("It rises.")
        page.keyboard.type("1\n")
        expect(page.locator("#stage")).to_contain_text("The marks are written")
        page.get_by_role("link", name="Go to the downloads").click()
        expect(page.locator("#book tbody")).not_to_contain_text("so far")


def test_grading_view_imports_corrected_grades_file_and_ignores_stale_copy(page):
    build_and_grade_quiz()
    Path("output").mkdir()
    Path("out").rename("output/exam")
    Path("out-marks").rename("output/exam-marks")
    download = shutil.copy("output/exam-marks/marks.csv", "download.csv")
    total = page.locator("#book [data-key='0072'] .total")
    with serve_in_thread() as url:
        page.goto(f"{url}#exam.toml/mark")
        first = write_edited_grades_csv(download, "first/marks.csv", "0072", _1b="1")
        page.locator("#responses").set_input_files([first, write_file("stray.csv", "x,y\n1,2\n")])
        expect(total).to_contain_text("4 of 9")
        expect(page.locator(".notes")).to_contain_text("Set aside: stray.csv")
        page.locator("#responses").set_input_files(
            write_edited_grades_csv(download, "marks.csv", "0072", _1b="2")
        )
        expect(total).to_contain_text("5 of 9")
        page.locator("#responses").set_input_files(first)
        expect(page.locator(".notes")).to_contain_text("had older marks for 1b of 0072")
        expect(total).to_contain_text("5 of 9")
