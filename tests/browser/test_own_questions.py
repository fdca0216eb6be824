"""Tests of writing a question, choosing from a bank and adding a picture, in Chromium."""

import base64
import tomllib
from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect
from support.browser import get_button, list_accessibility_violations, serve_in_thread
from support.helpers import write_exam, write_file

SEND_PICTURE_SCRIPT = """(element, [type, data]) => {
    const transfer = new DataTransfer();
    const bytes = Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
    transfer.items.add(new File([bytes], "image.png", { type: "image/png" }));
    const init = { clipboardData: transfer, dataTransfer: transfer, bubbles: true };
    element.dispatchEvent(new (type === "paste" ? ClipboardEvent : DragEvent)(type, init));
}"""


@pytest.fixture
def server_url():
    with serve_in_thread() as url:
        yield url


def read_saved_file(page, name):
    expect(page.locator("#status")).to_have_text("All changes saved")
    return tomllib.loads(Path(name).read_text("utf-8"))


def test_question_is_written_checked_and_added_to_exam(page, server_url):
    write_exam("correlation")
    page.goto(f"{server_url}#exam.toml")
    get_button(page, "Add a problem…").click()
    page.get_by_label("Search the problems").fill("no such type")
    page.get_by_role("button", name="Write a randomized question").click()
    page.get_by_placeholder("The heading on the sheet").fill("Doubling")
    page.get_by_label("Story", exact=True).fill("A jar has {{n}} beans.")
    get_button(page, "Add n as a value").click()
    expect(page.get_by_label("From", exact=True)).to_be_focused()
    page.keyboard.type("10")
    page.get_by_label("To", exact=True).fill("9x")
    read_saved_file(page, "own-question.toml")
    page.reload()
    expect(page.get_by_label("To", exact=True)).to_have_accessible_description(
        '"9x" is not a number, or a formula of the values above.'
    )
    page.get_by_label("To", exact=True).fill("900")
    page.get_by_label("Question", exact=True).fill("How many are in two jars?")
    page.get_by_label("Answer", exact=True).fill("2 * ")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    get_button(page, "n").click()
    expect(page.get_by_label("Answer", exact=True)).to_have_value("2 * n")
    get_button(page, "Check").click()
    expect(page.locator("#check-result h2")).to_have_text("All 200 draws passed.")
    assert not list_accessibility_violations(page)
    page.get_by_role("link", name="Back to the exam").click()
    expect(get_button(page, "2. Doubling")).to_have_attribute("aria-expanded", "true")
    get_button(page, "Add a problem…").click()
    expect(page.get_by_label("Search the problems")).to_have_value("")
    expect(page.get_by_role("button", name="Doubling own-question.toml")).to_be_visible()


def test_bank_from_start_screen_is_browsed_and_given_pictures(page, server_url):
    bank = write_file("in/bank.gift", "Is \\\\(x^2\\\\) even? {=Yes ~No}\n\nIs 3 odd? {=Yes ~No}\n")
    page.goto(server_url)
    page.locator("#bank-file").set_input_files(bank)
    expect(page.locator("#bank-list math")).to_have_count(1)
    page.get_by_label("Choose: Is 3 odd?").check()
    expect(page.locator("#bank-footer")).to_contain_text("1 of 2 questions chosen.")
    assert not list_accessibility_violations(page)
    page.keyboard.press("Escape")
    page.get_by_text("More options", exact=True).click()
    buffer = BytesIO()
    Image.new("RGB", (40, 20), "teal").save(buffer, "PNG")
    opening = page.locator("#p1-opening")
    for event_type in ("paste", "drop"):
        opening.evaluate(
            SEND_PICTURE_SCRIPT, [event_type, base64.b64encode(buffer.getvalue()).decode()]
        )
        page.get_by_label("What does it show?").fill(f"A {event_type}")
        page.keyboard.press("Enter")
        expect(opening).to_be_focused()
    (problem,) = read_saved_file(page, "quiz.toml")["problem"]
    assert problem["opening"] == "![A paste](pictures/image.png)\n\n![A drop](pictures/image.png)"
    assert [name[:8] for name in problem["questions"]] == ["is_3_odd"]


def test_enter_adds_the_only_match_of_a_misspelt_search(page, server_url):
    write_exam("correlation")
    page.goto(f"{server_url}#exam.toml")
    get_button(page, "Add a problem…").click()
    page.get_by_label("Search the problems").fill("poisson")
    expect(page.locator("#gallery [role=status]").first).to_contain_text("Write your own question")
    page.get_by_label("Search the problems").fill("binomal")
    page.keyboard.press("Enter")
    expect(page.locator("#gallery")).to_be_hidden()
    assert read_saved_file(page, "exam.toml")["problem"][1]["type"] == "binomial"


def test_rejected_name_survives_a_reload(page, server_url):
    write_file("q.toml", 'title = "T"\n[givens]\nn = 1\nk = 2\n')
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{server_url}#q.toml/question/")
    name_input = page.get_by_label("Name", exact=True).nth(1)
    name_input.fill("n")
    expect(name_input).to_have_attribute("aria-invalid", "true")
    page.reload()
    expect(name_input).to_have_value("n")
    expect(name_input).to_have_attribute("aria-invalid", "true")
    name_input.fill("n2")
    assert list(read_saved_file(page, "q.toml")["givens"]) == ["n", "n2"]


def test_answer_is_retyped_as_a_formula_name(page, server_url):
    write_file(
        "q.toml",
        'title = "Error"\ntext = "The mean is {{mu}}."\ngivens = { mu = { range = [10, 90] } }\n'
        'formulas = { se = "mu/2" }\n[[part]]\nid = "se"\nprompt = "Find it."\nformula = "se"\n',
    )
    page.goto(f"{server_url}#q.toml/question")
    page.get_by_label("Answer", exact=True).click()
    for delay_ms in (8, 120):
        for answer, expected_formula in (("mu/3", "mu/3"), ("se", None)):
            page.keyboard.press("Control+a")
            page.keyboard.type(answer, delay=delay_ms)
            (part,) = read_saved_file(page, "q.toml")["part"]
            assert (part["id"] == "se", part.get("formula")) == (answer == "se", expected_formula)
