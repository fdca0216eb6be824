"""Tests of the grid of like answers and of the student view, in Chromium."""

import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.browser import (
    delay_requests,
    download_file,
    list_accessibility_violations,
    serve_in_thread,
)
from support.grouped_class import OUTPUT_DIRECTORY, build_class, grade_typed_class
from support.helpers import read_pdf_text
from support.scan_simulation import SimulatedSheet, write_scan_pdf

import probgen
from probgen.services.grading_session import GradingSession
from probgen.services.grading_session.student_script import get_script

STUDENT_COUNT = 9
GROUP_IDS = ["1", "2", "4", "5", "7", "8"]
"""The students who state their own slope in 1d."""


@pytest.fixture(scope="module")
def graded_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("class")
    with chdir(directory):
        grade_typed_class(STUDENT_COUNT)
    return directory


@pytest.fixture
def url(graded_directory, tmp_path):
    shutil.copytree(graded_directory, tmp_path, dirs_exist_ok=True)
    with serve_in_thread() as server_url:
        yield server_url


def read_points(part_id="slope_meaning"):
    """Return the points of the graded answers to a part, by student id."""
    cards = GradingSession(Path(OUTPUT_DIRECTORY)).list_answer_views("least-squares", part_id)
    return {card.student: card.points for card in cards if card.points is not None}


def open_groups(page, url):
    page.goto(f"{url}marking#exam.toml")
    expect(page.locator("#points")).to_be_focused()
    page.keyboard.press("Alt+g")
    expect(page.locator("#group-points")).to_be_focused()


def test_group_is_graded_without_the_excluded_answer_and_undone_as_one_action(page, url):
    open_groups(page, url)
    expect(page.locator("#group-list b")).to_have_text(["6", "3"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Space")
    expect(page.locator("#grade-group")).to_have_text("Mark 5 answers")
    assert not list_accessibility_violations(page)
    page.keyboard.type("a\n")
    expect(page.locator("#group-message")).to_have_text("Saved 5 answers.")
    assert read_points() == {student: 1 for student in GROUP_IDS if student != "2"}

    expect(page.locator("#grade-group")).to_have_text("Mark 3 answers")
    page.keyboard.type("7\n")
    expect(page.locator("#group-error")).to_contain_text("not a mark from 0 to 2")
    page.keyboard.type("-")
    expect(page.locator("#group-message")).to_have_text("Saved 3 answers.")
    assert read_points()["3"] == 0
    for expected_counts in (["3", "1"], ["5", "3", "1"]):
        page.keyboard.press("Control+z")
        expect(page.locator("#group-list b")).to_have_text(expected_counts)
    assert read_points() == {}


def test_group_grades_only_the_answers_that_were_on_screen(page, url):
    page.set_viewport_size({"width": 1100, "height": 560})
    open_groups(page, url)
    shown_tiles = page.locator(".group-tile[data-shown]")
    expect(shown_tiles.first).to_be_in_viewport(ratio=0.95)
    shown_count = shown_tiles.count()
    assert shown_count < len(GROUP_IDS)
    page.keyboard.type("+")
    expect(page.locator("#group-message")).to_contain_text("had not been shown, and still wait")
    assert read_points() == dict.fromkeys(GROUP_IDS[:shown_count], 2)


def test_group_is_graded_in_an_assistants_file(page, graded_directory, tmp_path):
    shutil.copytree(graded_directory, tmp_path, dirs_exist_ok=True)
    page.goto(probgen.assign(OUTPUT_DIRECTORY, "Kim").files["Kim"].resolve().as_uri())
    expect(page.locator("#points")).to_be_focused()
    page.keyboard.press("Alt+g")
    for answer_count, keys in ((6, "-"), (3, "Control+z"), (6, "+")):
        expect(page.locator("#grade-group")).to_have_text(f"Mark {answer_count} answers")
        page.keyboard.press(keys)
    expect(page.locator("#group-message")).to_have_text("Saved 6 answers.")
    saved_file = shutil.copy(download_file(page, page.locator("#save-marks")), "kim.json")
    probgen.grade(OUTPUT_DIRECTORY, saved_file)
    assert read_points() == dict.fromkeys(GROUP_IDS, 2)
    last_event = get_script(GradingSession(Path(OUTPUT_DIRECTORY)), "1").history[-1]
    assert (last_event.author, last_event.text) == ("Kim", "1d: marked 2 of 2.")


def test_student_is_found_regraded_and_downloaded(page, url):
    page.goto(f"{url}marking#exam.toml")
    expect(page.locator("#points")).to_be_focused()
    with delay_requests(page, "**/scripts?*"):
        page.keyboard.press("Alt+s")
        expect(page.locator("#student-query")).to_be_focused()
        page.keyboard.type("nunez jo\n")
    expect(page.locator("#script-heading h2")).to_have_text("José Ñúñez")
    page.get_by_label("New mark for 1d").click()
    page.keyboard.type("1,5")
    page.keyboard.press("Tab")
    page.keyboard.type("Which slope?")
    pdf_text = read_pdf_text(download_file(page, page.locator("#script-download")))
    assert "1.5of2" in pdf_text and "Whichslope?" in pdf_text
    expect(page.locator("#script-history")).to_contain_text("1d: marked 1.5 of 2.")
    assert read_points() == {"3": 1.5}
    assert not list_accessibility_violations(page)


def test_row_of_the_table_opens_the_script(page, url):
    page.goto(f"{url}#exam.toml/mark")
    page.locator("#book tbody tr").nth(1).locator("td").first.click()
    expect(page.locator("#script-heading h2")).to_have_text("Bo Chen")
    page.get_by_label("New mark for 1a").click()
    page.keyboard.type("0\n")
    expect(page.locator("#script-history")).to_contain_text("1a: marked 0")
    page.keyboard.press("Control+z")
    expect(page.locator("#script-history li")).to_have_count(1)
    assert read_points("slope")["2"] > 0
    page.keyboard.press("Escape")
    expect(page.locator("#card-heading")).to_contain_text("1d")


def test_rival_page_is_chosen_and_scanned_readings_are_confirmed_together(page):
    versions, pages = build_class(2, ("pdf",)), []
    for version, ratio in zip([*versions, versions[0]], (-1, -1, 10), strict=True):
        slope = float(version["problems"][0]["parts"][0]["answer"])
        sheet = SimulatedSheet(f"{OUTPUT_DIRECTORY}/students/{version['id']}.pdf", version)
        pages.append(sheet.answer_all_parts(_1a=f"{slope * ratio:g}").pages[0])
    probgen.grade(OUTPUT_DIRECTORY, write_scan_pdf("scans.pdf", pages))
    with serve_in_thread() as url:
        page.goto(f"{url}marking#exam.toml")
        expect(page.locator("#rivals img")).to_have_count(2)
        first, second = (image.bounding_box() for image in page.locator("#rivals img").all())
        assert first["y"] == second["y"] and first["x"] < second["x"]
        page.get_by_role("button", name="leave the other out").first.click()
        expect(page.locator("#reading")).to_be_focused()
        page.keyboard.press("Alt+g")
        expect(page.locator("#groups h2")).to_contain_text("opposite sign")
        expect(page.locator("#grade-group")).to_have_text("Confirm 2 readings")
        page.keyboard.press("Enter")
        expect(page.locator("#card-heading")).to_contain_text("1c")
    assert read_points("slope") == {"1": 0, "2": 0}
