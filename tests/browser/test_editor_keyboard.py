"""Tests of keyboard input in the exam editor, in Chromium."""

import tomllib
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.browser import list_accessibility_violations, serve_in_thread
from support.helpers import write_exam


@pytest.fixture
def open_exam(page):
    with serve_in_thread() as url:

        def open_exam(*problems, **settings):
            write_exam(*problems, **settings)
            page.goto(f"{url}#exam.toml")
            page.locator("#problems .name").last.click()
            page.locator("#problems .body").wait_for()
            page.eval_on_selector_all("details", "all => all.forEach((d) => (d.open = true))")

        yield open_exam
        page.goto("about:blank")


def read_saved_exam(page, status="All changes saved"):
    expect(page.locator("#status")).to_contain_text(status)
    return tomllib.loads(Path("exam.toml").read_text("utf-8"))


def replace_field_text(page, field, text):
    """Replace the text of `field`, wait for the save, and return the parsed exam file."""
    field.focus()
    page.keyboard.press("Control+a")
    page.keyboard.press("Backspace")
    page.keyboard.type(text)
    return read_saved_exam(page)


def test_editor_restores_original_number_when_input_is_rejected(page, open_exam):
    open_exam({"type": "slope-test", "alpha": 0.05})
    assert replace_field_text(page, page.locator("#p1-alpha"), "0.2")["problem"][0]["alpha"] == 0.2
    page.keyboard.type("5")
    assert read_saved_exam(page, "1 not saved")["problem"][0]["alpha"] == 0.05
    expect(page.locator("#p1-alpha-refusal")).to_contain_text("The exam has 0.05.")
    expect(page.locator("#p1-alpha")).to_have_value("0.25")
    page.keyboard.press("Backspace")
    assert read_saved_exam(page)["problem"][0]["alpha"] == 0.2


def test_editor_restores_problem_id_when_duplicate_is_rejected(page, open_exam):
    open_exam({"type": "correlation", "id": "ab"}, {"type": "slope-test", "id": "old"})
    assert replace_field_text(page, page.locator("#p2-id"), "a")["problem"][1]["id"] == "a"
    page.keyboard.type("b")
    assert read_saved_exam(page, "1 not saved")["problem"][1]["id"] == "old"
    page.keyboard.type("c")
    assert read_saved_exam(page)["problem"][1]["id"] == "abc"


def test_editor_preserves_large_print_and_redraw_when_versions_decrease(page, open_exam):
    settings = {"versions": 12, "large_print": ["F"], "redraw": ["B", "H"]}
    open_exam("correlation", **settings)
    exam = replace_field_text(page, page.locator("#exam-versions"), "2")
    page.keyboard.press("Tab")
    assert (exam["large_print"], exam["redraw"]) == (["F"], ["B", "H"])
    expect(page.locator("#exam-redraw-notes .fault")).to_contain_text('"H"')
    assert (
        settings.items() <= replace_field_text(page, page.locator("#exam-versions"), "12").items()
    )
    expect(page.locator(".fault")).to_have_count(0)


def test_editor_lists_removed_settings_and_undo_restores_them(page, open_exam):
    open_exam("least-squares", {"type": "slope-test", "scenario": "office-rent"})
    page.locator("#p2-follows").select_option("least-squares")
    expect(page.locator("#removed-settings li")).to_have_text(["Problem 2 › Scenario"])
    assert not list_accessibility_violations(page)
    page.get_by_role("button", name="Undo the change").click()
    assert read_saved_exam(page)["problem"][1] == {"type": "slope-test", "scenario": "office-rent"}
    expect(page.locator("#removed-settings")).to_be_empty()


def test_editor_preserves_custom_part_while_its_fields_are_empty(page, open_exam):
    sample = {"prompt": "Your question.", "answer": "Your model answer."}
    open_exam({"type": "question", "parts": {"first": sample, "second": sample}})
    prompt, answer = (page.locator(f"#p1-parts-first-{key}") for key in sample)
    replace_field_text(page, prompt, "")
    replace_field_text(page, answer, "")
    expect(answer).to_be_focused()
    page.keyboard.type("Because.")
    parts = replace_field_text(page, prompt, "Why?")["problem"][0]["parts"]
    assert list(parts.items()) == [
        ("first", {"prompt": "Why?", "answer": "Because."}),
        ("second", sample),
    ]


def test_editor_preserves_number_part_while_input_is_incomplete(page, open_exam):
    mistakes = {"3": "added one", "4": "doubled"}
    part = {"prompt": "Sum?", "answer": 2, "mistakes": mistakes}
    open_exam({"type": "question", "parts": {"sum": part}})
    page.locator("#p1-parts-sum-answer").select_text()
    page.keyboard.type("-")
    assert read_saved_exam(page, "1 not saved")["problem"][0]["parts"]["sum"] == part
    page.keyboard.type("7")
    assert read_saved_exam(page)["problem"][0]["parts"]["sum"]["answer"] == -7

    exam = replace_field_text(page, page.get_by_label("row 2, wrong formula"), "")
    assert list(exam["problem"][0]["parts"]["sum"]["mistakes"].values()) == ["added one", "doubled"]
    page.keyboard.type("3")
    assert (
        read_saved_exam(page, "1 not saved")["problem"][0]["parts"]["sum"]["mistakes"] == mistakes
    )


def test_undo_key_in_gallery_search_does_not_change_exam(page, open_exam):
    open_exam("correlation")
    replace_field_text(page, page.locator("#exam-title"), "Midterm")
    page.locator("#browse").click()
    page.keyboard.press("Control+z")
    page.keyboard.type("t test")
    for expected_text in ("t ", "", ""):
        page.keyboard.press("Control+z")
        expect(page.locator("#search")).to_have_value(expected_text)
    assert read_saved_exam(page)["title"] == "Midterm"


def test_undo_key_in_text_field_reverts_one_word(page, open_exam):
    open_exam("correlation")
    replace_field_text(page, page.locator("#exam-title"), "Midterm")
    replace_field_text(page, page.locator("#exam-instructions"), "Show all your wrok")
    page.keyboard.press("Control+z")
    page.keyboard.type("work.")
    assert read_saved_exam(page)["instructions"] == "Show all your work."
    for _ in range(6):
        page.keyboard.press("Control+z")
    assert (
        "instructions" not in read_saved_exam(page) and read_saved_exam(page)["title"] == "Midterm"
    )
    for _ in range(4):
        page.keyboard.press("Control+Shift+z")
    assert read_saved_exam(page)["instructions"] == "Show all your work."


def test_default_prompt_button_moves_caret_to_end_of_prompt(page, open_exam):
    open_exam({"type": "least-squares", "ask": ["slope"]})
    page.get_by_role("button", name="Start from these words").click()
    default_prompt = page.evaluate("document.activeElement.value")
    page.keyboard.type(" Show work.")
    assert (
        read_saved_exam(page)["problem"][0]["parts"]["slope"]["prompt"]
        == f"{default_prompt} Show work."
    )
    page.keyboard.press("Control+z")
    expect(page.locator("textarea:focus")).to_have_value(f"{default_prompt} Show ")


@pytest.mark.parametrize("button", ["Drop my change", "Drop"])
def test_editor_focuses_field_after_discarding_rejected_value(page, open_exam, button):
    open_exam({"type": "slope-test", "alpha": 0.05})
    page.locator("#p1-alpha").fill("7")
    page.get_by_role("button", name=button, exact=True).click()
    expect(page.locator("#p1-alpha")).to_be_focused()
    expect(page.locator("#p1-alpha")).to_have_value("0.05")


def test_removal_and_undo_buttons_move_focus(page, open_exam):
    open_exam({"type": "least-squares", "ask": ["slope"]})
    add_part = page.get_by_role("group", name="Add a part of your own")
    add_part.get_by_role("button", name="Multiple choice").click()
    add_option = page.get_by_role("button", name="Add an option")
    add_option.click()
    read_saved_exam(page)
    page.get_by_role("button", name="Remove option").last.press("Enter")
    expect(add_option).to_be_focused()
    page.get_by_role("button", name="Remove this part").press("Enter")
    expect(add_part.get_by_role("button", name="Number")).to_be_focused()
    page.locator("#undo").press("Enter")
    page.locator("#redo:enabled").press("Enter")
    expect(page.locator("#undo")).to_be_focused()


def test_prompt_error_is_shown_under_its_field_until_corrected(page):
    write_exam({"type": "least-squares", "parts": {"slope": {"prompt": "Find {{intercpt}}."}}})
    with serve_in_thread() as url:
        page.goto(f"{url}#exam.toml")
        page.locator("#problems .name").click()
        prompt = page.locator("#p1-parts-slope-prompt")
        expect(page.locator("#p1-parts-slope-prompt-notes .fault")).to_be_visible()
        expect(prompt).to_have_attribute("aria-invalid", "true")
        replace_field_text(page, prompt, "Find the slope.")
        expect(page.locator(".fault")).to_have_count(0)
        expect(prompt).to_be_visible()
        page.goto("about:blank")
