"""Tests of keyboard input on the manual grading page, in Chromium."""

import random
import shutil
from contextlib import chdir
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from support.browser import (
    delay_requests,
    list_accessibility_violations,
    serve_in_subprocess,
    serve_in_thread,
)
from support.grading import write_saved_answers
from support.helpers import read_record_json, write_exam, write_file
from support.scan_simulation import SimulatedSheet, write_scan_pdf

import probgen
from probgen.services.grading_session import GradeInput, GradingSession

OUTPUT_DIRECTORY = Path("output/exam")
PART_IDS = {"1a": "slope", "1b": "slope_meaning", "2a": "decision"}
WRONG_ANSWER = "987"


@pytest.fixture(scope="module")
def graded_directory(tmp_path_factory):
    """Grade three scanned sheets, and return the directory that contains the exam.

    Each sheet has a wrong number (1a), a written answer (1b) and a blank choice (2a).
    """
    directory = tmp_path_factory.mktemp("graded")
    with chdir(directory):
        write_file("class.csv", "Name,ID\nAnn,1\nBo,2\nCy,3\n")
        points = {"slope": 2, "slope_meaning": 10}
        exam = write_exam(
            {"type": "least-squares", "ask": list(points), "points": points},
            {"type": "slope-test", "ask": ["decision"]},
            roster="class.csv",
        )
        probgen.build(exam)
        pages = []
        for version in read_record_json(OUTPUT_DIRECTORY)["versions"]:
            simulated_sheet = SimulatedSheet(
                OUTPUT_DIRECTORY / f"students/{version['id']}.pdf", version
            )
            pages += simulated_sheet.answer_all_parts(_1a=WRONG_ANSWER, _2a=None).pages
        probgen.grade(OUTPUT_DIRECTORY, write_scan_pdf("scans.pdf", pages))
    return directory


@pytest.fixture(autouse=True)
def _copy_graded_directory(graded_directory, tmp_path):
    shutil.copytree(graded_directory, tmp_path, dirs_exist_ok=True)


@pytest.fixture
def url():
    with serve_in_thread() as server_url:
        yield server_url


def expect_heading(page, text):
    expect(page.locator("#stage:not([inert]) h2").first).to_contain_text(text)


def open_part(page, url, label):
    page.goto(f"{url}marking#exam.toml")
    expect_heading(page, "1a · Ann")
    if label != "1a":
        page.locator("#parts").get_by_role("button", name=label).click()
        expect_heading(page, f"{label} · Ann")


def read_cards(label):
    problem_id = "slope-test" if label == "2a" else "least-squares"
    return GradingSession(OUTPUT_DIRECTORY).list_answer_views(problem_id, PART_IDS[label])


def read_saved_values(page, label, attribute):
    """Wait for pending saves, and return `attribute` of each student's stored card."""
    expect(page.locator("#where")).not_to_contain_text("saving")
    return [getattr(card, attribute) for card in read_cards(label)]


def press_keys(page, *keys):
    for key in keys:
        page.keyboard.press(key)


@pytest.mark.parametrize("delay_ms", [0, 150])
def test_grading_page_applies_multi_digit_grade_to_one_student(page, url, delay_ms):
    open_part(page, url, "1b")
    page.keyboard.type("10\n7.5\n", delay=delay_ms)
    expect_heading(page, "1b · Cy")
    assert read_saved_values(page, "1b", "points") == [10, 7.5, None]


@pytest.mark.parametrize("exit_key", ["Enter", "Escape", None])
def test_grading_page_saves_comment_and_transcription_on_same_card(page, url, exit_key):
    open_part(page, url, "1a")
    page.keyboard.type("mMind the sign")
    if exit_key:
        page.keyboard.press(exit_key)
    else:
        page.locator("#stage h2").first.click()
    page.keyboard.type("1.62\n")
    expect_heading(page, "1a · Bo")
    assert read_saved_values(page, "1a", "answer") == ["1.62", WRONG_ANSWER, WRONG_ANSWER]
    assert read_saved_values(page, "1a", "comment") == ["Mind the sign", "", ""]
    assert read_saved_values(page, "1a", "points")[1:] == [None, None]


def test_submit_grades_preserves_comment_when_transcription_changes():
    def save_entry(**fields):
        card = read_cards("1a")[0]
        entry = GradeInput(card.student, card.label, card.target_hash, card.revision, **fields)
        return GradingSession(OUTPUT_DIRECTORY).submit_grades([entry])[0].comment

    assert save_entry(comment="Units?") == "Units?"
    assert save_entry(reading="5") == "Units?"
    assert save_entry(reading="–", grade="1") == "Units?"
    assert save_entry(comment="-") == ""
    assert save_entry(reading=WRONG_ANSWER) == ""


def test_grading_page_stores_all_entries_typed_during_pending_save(page, url):
    open_part(page, url, "1a")
    with delay_requests(page, "**/give?*"):
        page.keyboard.type("55\n")
        page.keyboard.press("ArrowUp")
        expect(page.locator("#reading")).to_have_value("55")
        page.keyboard.press("Escape")
        page.keyboard.type("1,5mClose\n\n66")
        expect(page.locator("#where")).to_contain_text("saving")
    expect(page.locator("#where")).to_contain_text("this entry is not saved yet")
    page.get_by_label("Hide names").check()
    expect(page.locator("#reading")).to_have_value("66")
    page.keyboard.press("ArrowDown")
    assert read_saved_values(page, "1a", "answer") == ["55", "66", WRONG_ANSWER]
    assert (read_cards("1a")[0].points, read_cards("1a")[0].comment) == (1.5, "Close")


def test_grading_page_does_not_advance_after_invalid_grade(page, url):
    open_part(page, url, "1b")
    page.keyboard.type("11\n3\n")
    expect(page.locator("#invalid")).to_contain_text("“113” is not a mark from 0 to 10")
    page.keyboard.press("Escape")
    page.keyboard.type("=\nunits missing\n")
    expect_heading(page, "1b · Bo")
    expect(page.locator("#points")).to_have_value("units missing")
    assert read_saved_values(page, "1b", "points") == [10, None, None]


def test_right_arrow_key_edits_transcription_on_current_card(page, url):
    open_part(page, url, "1a")
    press_keys(page, "ArrowRight", "Backspace", "2", "Enter")
    assert read_saved_values(page, "1a", "answer") == ["982", WRONG_ANSWER, WRONG_ANSWER]


def test_choice_card_saves_last_letter_as_answer_and_digit_as_grade(page, url):
    open_part(page, url, "2a")
    page.keyboard.type("ab\n1\n")
    expect_heading(page, "2a · Cy")
    assert read_saved_values(page, "2a", "answer")[0] == "B"
    assert read_saved_values(page, "2a", "points")[1:] == [1, None]


def test_grading_page_does_not_apply_keys_typed_while_part_loads(page, url):
    open_part(page, url, "1b")
    with delay_requests(page, "**/cards?*"):
        page.keyboard.type("1\n2\n3\n4.")
    expect_heading(page, "1a · Ann")
    page.keyboard.type("5\n6\n")
    expect(page.locator("#unapplied-text")).to_have_value("4.5\n6\n")
    assert read_saved_values(page, "1b", "points") == [1, 2, 3]
    assert read_saved_values(page, "1a", "points") == [None] * 3
    page.keyboard.press("Escape")
    page.keyboard.type("45\n")
    assert read_saved_values(page, "1a", "answer")[0] == "45"


def test_undo_key_reverts_unsaved_text_before_saved_grade(page, url):
    open_part(page, url, "1b")
    page.keyboard.type("4\nmToo vague")
    page.keyboard.press("Control+z")
    expect(page.locator("#comment")).to_have_value("Too ")
    press_keys(page, "Control+z", "Control+z", "Enter", "5", "Control+z")
    expect(page.locator("#points")).to_be_empty()
    assert read_saved_values(page, "1b", "points") == [4, None, None]
    press_keys(page, "6", "Enter", "Control+z")
    expect_heading(page, "1b · Bo")
    assert read_saved_values(page, "1b", "points") == [4, None, None]


def test_double_click_and_enter_key_repeat_each_grade_one_student(page, url):
    open_part(page, url, "1a")
    page.get_by_label("Give 1", exact=True).dblclick()
    for _ in range(3):
        page.keyboard.down("Enter")
    expect_heading(page, "1a · Cy")
    assert read_saved_values(page, "1a", "points") == [1, 0, None]


def test_grading_page_reopens_card_and_blocks_input_after_rejected_save(page, url):
    open_part(page, url, "1b")
    card = read_cards("1b")[0]
    GradingSession(OUTPUT_DIRECTORY).submit_grades(
        [GradeInput(card.student, "1b", card.target_hash, grade="2")], "other"
    )
    with delay_requests(page, "**/give?*"):
        page.keyboard.type("5\n1")
    expect(page.locator("#unsaved li")).to_have_text(["1b · Ann: mark 5", "1b · Bo: mark 1"])
    page.keyboard.type("0\n")
    expect(page.locator("#status")).to_contain_text("2 out of 10")
    assert read_saved_values(page, "1b", "points") == [2, None, None]
    press_keys(page, "Escape", "Enter")
    page.keyboard.type("10\n")
    assert read_saved_values(page, "1b", "points") == [5, 10, None]
    expect(page.locator("#unsaved-count")).to_be_hidden()


def test_grading_page_reports_unsaved_entry_after_server_restart(page):
    with serve_in_subprocess(".") as old_url:
        open_part(page, old_url, "1b")

    def expect_unsaved_entry(reason):
        expect(page.locator("#unsaved")).to_contain_text(reason)
        expect(page.locator("#unsaved li")).to_have_text(["1b · Ann: mark 7"])
        expect_heading(page, "1b · Ann")
        expect(page.locator("#where")).to_contain_text("some entries are not saved")
        assert "is saved" not in page.locator("body").inner_text()

    page.keyboard.type("7\n")
    expect_unsaved_entry("probgen has stopped")
    assert not list_accessibility_violations(page)
    with serve_in_thread("new-token", urlsplit(old_url).port):
        press_keys(page, "Escape", "Enter")
        expect_unsaved_entry("can no longer save")
    assert [card.points for card in read_cards("1b")] == [None] * 3


def test_grading_page_panels_have_no_direct_text_nodes(page, url):
    def get_direct_text_nodes():
        return page.eval_on_selector_all(
            "#stage .panel",
            "panels => panels.flatMap((panel) => [...panel.childNodes])"
            ".filter((node) => node instanceof Text).map((node) => node.data)",
        )

    open_part(page, url, "1a")
    assert get_direct_text_nodes() == []
    page.get_by_role("button", name="Blank boxes (0)").click()
    assert get_direct_text_nodes() == []


def test_grading_page_stores_each_rapidly_typed_grade_and_comment(page, url):
    question = {"prompt": "Why?", "answer": "Because.", "points": 10}
    problem = {"type": "question", "parts": {"why": question}}
    probgen.build(write_exam(problem, name="quiz.toml", versions=20), formats=["json"])
    for version in read_record_json("output/quiz")["versions"]:
        (part,) = version["problems"][0]["parts"]
        write_saved_answers(
            f"in/{version['id']}.json", version, {part["label"]: "So."}, f"Name {version['id']}"
        )
    probgen.grade("output/quiz", ["in"])
    page.goto(f"{url}marking#quiz.toml")
    expect_heading(page, "Name A")

    rng = random.Random(1)
    entries = [(rng.randint(0, 40) / 4, rng.choice(["", "up 10", "a map"])) for _ in range(20)]
    for points, comment in entries:
        page.keyboard.type(f"{points:g}m{comment}\n\n" if comment else f"{points:g}\n")
    expect_heading(page, "The marks are written")
    cards = GradingSession(Path("output/quiz")).list_answer_views("question", "why")
    assert [(card.points, card.comment) for card in cards] == entries
