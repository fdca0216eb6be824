"""Tests of keyboard input, drafts and reloads on a homework page, in Chromium."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.browser import download_file, list_accessibility_violations
from support.helpers import read_record_json, write_exam, write_file

import probgen


@pytest.fixture(autouse=True)
def version(page):
    """Open a lettered homework sheet, and return its recorded version.

    Part 1a is a number, 1b is a choice, and 1c is written.
    """
    problem = {"type": "least-squares", "ask": ["slope", "intercept", "slope_meaning"]}
    exam = write_exam(problem | {"multiple_choice": ["intercept"]})
    probgen.build(exam, out="out", formats=["html"])
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(Path("out/students/A.html").resolve().as_uri())
    return read_record_json("out")["versions"][0]


def get_field(page, name):
    return page.locator(f"[name='{name}']")


def get_button(page, name):
    return page.get_by_role("button", name=name)


def replace_field_text(page, name, text):
    get_field(page, name).select_text()
    page.keyboard.type(text)


def download_saved_answers(page):
    return json.loads(Path(download_file(page, get_button(page, "Save my answers"))).read_text())


def test_homework_page_saves_answers_typed_before_name(page):
    replace_field_text(page, "1a", "12.5")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    replace_field_text(page, "1c", "It rises.")
    expect(get_field(page, "name")).to_be_empty()
    assert not list_accessibility_violations(page)
    page.reload()
    get_button(page, "Give your name").click()
    page.keyboard.type("Al Wu\n")
    expect(get_button(page, "Give your name")).to_be_hidden()
    saved = download_saved_answers(page)
    assert saved["name"] == "Al Wu"
    assert saved["answers"] == {"1a": "12.5", "1b": "B", "1c": "It rises."}
    page.reload()
    expect(get_field(page, "1a")).to_be_empty()


@pytest.mark.parametrize(("reply", "expected"), [("on this page", "2"), ("earlier ones", "1")])
def test_homework_page_resolves_draft_conflict_as_selected(page, reply, expected):
    replace_field_text(page, "name", "Al Wu\n")
    replace_field_text(page, "1a", "1")
    page.reload()
    replace_field_text(page, "1a", "2")
    replace_field_text(page, "1c", "New.")
    replace_field_text(page, "name", "Al Wu\n")
    get_button(page, reply).click()
    expect(page.locator("#saved")).to_contain_text("earlier answers are back")
    assert download_saved_answers(page)["answers"] == {"1a": expected, "1b": "", "1c": "New."}


def test_name_change_dialog_ignores_continued_typing(page):
    replace_field_text(page, "name", "Al Wu\n")
    replace_field_text(page, "1a", "1")
    replace_field_text(page, "name", "Bo Li\nIt rises.\n")
    get_button(page, "I am another student").click()
    expect(get_field(page, "1a")).to_be_empty()
    replace_field_text(page, "name", "Al Wu\n")
    expect(get_field(page, "1a")).to_have_value("1")


def test_homework_page_loads_draft_and_file_of_previous_release(page, version):
    fields = {"1a": "4.5", "1b": "C"}
    draft_key = f"probgen {version['code']} A al wu"
    page.evaluate("(item) => localStorage.setItem(...item)", [draft_key, json.dumps(fields)])
    replace_field_text(page, "name", "Al Wu\n")
    assert download_saved_answers(page)["fields"] == fields

    page.reload()
    replace_field_text(page, "1c", "Unnamed.")
    content = {"code": version["code"], "version": "A", "name": "Bo", "answers": fields}
    page.locator("#file").set_input_files(
        write_file("bo.json", json.dumps(content | {"fields": fields}))
    )
    get_button(page, "Replace them").click()
    expect(get_field(page, "1a")).to_have_value("4.5")
    expect(get_field(page, "name")).to_have_value("Bo")


def test_homework_page_warns_when_text_is_truncated(page):
    get_field(page, "1c").focus()
    page.keyboard.insert_text("word " * 1200)
    expect(page.locator("#saved")).to_contain_text("it takes 4000 characters")


def test_homework_page_saves_former_name_only_for_renamed_student(page):
    replace_field_text(page, "name", "Annie\n")
    replace_field_text(page, "1a", "1")
    assert "former_names" not in download_saved_answers(page)
    replace_field_text(page, "name", "Ann Lee\n")
    get_button(page, "They are mine").click()
    expect(page.locator("#saved")).to_be_empty()
    page.wait_for_function("() => owner === 'Ann Lee'")
    page.reload()
    replace_field_text(page, "name", "Ann Lee\n")
    assert download_saved_answers(page)["former_names"] == ["Annie"]
    replace_field_text(page, "name", "Bob Wu\n")
    get_button(page, "I am another").click()
    expect(get_field(page, "1a")).to_be_empty()
    assert "former_names" not in download_saved_answers(page)
