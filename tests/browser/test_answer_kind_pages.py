"""Tests of select-all, short text, matching and bank questions on students' pages."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.browser import download_file, get_button, list_accessibility_violations
from support.grading import read_csv_rows
from support.mixed_exam import write_mixed_exam

import probgen
from probgen.inputs.record import read_record
from probgen.writers.html.pages import create_page_renderer


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("pages")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(directory)
        probgen.build(write_mixed_exam({"shuffle_questions": False}), out="out", formats=["html"])
    return directory / "out"


def get_part(page, label):
    return page.locator(".part", has=page.locator(f"[name='{label}']"))


def select_option(page, premise, option_text):
    menu = page.get_by_role("combobox", name=premise)
    menu.select_option(menu.locator("option", has_text=option_text).get_attribute("value"))
    return menu.input_value()


def test_sheet_keeps_saves_and_loads_every_kind(page, output_directory):
    sheet = output_directory / "students/A.html"
    html = sheet.read_text("utf-8")
    assert not [text for text in ("right-skewed", "Student’s", "Only ranks") if text in html]
    assert html.count("Selecting everything earns nothing") == 1
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(sheet.as_uri())
    page.get_by_label("Your name").fill("Al")
    get_part(page, "1").get_by_label("Median").check()
    for text in ("IQR", "the middle"):
        get_part(page, "2").get_by_role("checkbox", name=text).press("Space")
    get_part(page, "3").get_by_role("textbox").fill("T*")
    letters = {
        premise: select_option(page, premise, text)
        for premise, text in (("Histogram", "One number"), ("Scatterplot", "Two numbers"))
    }
    get_part(page, "5").get_by_role("textbox").fill("2")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert not list_accessibility_violations(page)

    page.reload()
    page.get_by_label("Your name").fill("Al")
    page.keyboard.press("Tab")
    expect(page.locator("input:checked")).to_have_count(3)
    expect(page.locator("#unanswered")).to_have_text("7 unanswered")
    saved_path = Path(download_file(page, get_button(page, "Save my answers"))).rename("al.json")
    answers = json.loads(saved_path.read_bytes())["answers"]
    premises = [text[3:] for text in get_part(page, "4").locator("th").all_text_contents()]
    assert answers["4"] == "".join(letters.get(premise, "-") for premise in premises)
    assert answers["9a"] == answers["9c"] == ""
    probgen.grade(output_directory, [saved_path], out="marks")
    (row,) = read_csv_rows("marks/marks.csv")
    assert [row[label] for label in "123456"] == ["1", "1", "1", "0.67", "0.5", "0"]

    page.evaluate("localStorage.clear()")
    page.reload()
    page.locator("#file").set_input_files(saved_path)
    expect(page.locator("input:checked")).to_have_count(3)
    expect(page.get_by_role("combobox", name="Histogram")).to_have_value(letters["Histogram"])


def test_practice_page_checks_every_kind(page, output_directory):
    record = read_record(output_directory / "teacher/record.json")
    html = create_page_renderer({}).render_template(
        "html/practice.html",
        exam=record.exam,
        version=next(record.iter_versions()),
        files={},
        another="B",
    )
    Path("practice.html").write_text(html, "utf-8")
    page.goto(Path("practice.html").resolve().as_uri())

    def check_part(label):
        get_button(get_part(page, label), "Check").click()
        return " ".join(get_part(page, label).get_by_role("status").inner_text().split())

    get_part(page, "1").get_by_label("Midrange").check()
    assert check_part("1") == "Partly right: 35% of the credit. It is rarely used."
    assert check_part("2") == "Select at least one option first."
    get_part(page, "2").get_by_role("checkbox", name="the middle").check()
    verdict = check_part("2")
    assert verdict.startswith("Partly right: 50%") and verdict.endswith(": Only ranks matter.")
    get_part(page, "3").get_by_role("textbox").fill("Studnet's t")
    assert check_part("3").startswith("That is close")
    select_option(page, "Scatterplot", "Two numbers")
    assert check_part("4").startswith("Partly right: 33% of the credit. Look again at rows")
    get_part(page, "5").get_by_role("textbox").fill("2")
    assert check_part("5") == "Partly right: 50% of the credit. That is the lower middle value."
    assert not get_button(get_part(page, "8"), "Check").count()
    assert not list_accessibility_violations(page)
