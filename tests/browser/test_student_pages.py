"""Tests of the homework, practice and feedback pages, in Chromium."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.browser import download_file, get_button, list_accessibility_violations
from support.helpers import (
    MARKUP,
    build_with_one_practice_version,
    get_parts_by_id,
    read_record_json,
    write_exam,
    write_file,
)
from support.variations import get_catalogue

import probgen

PRINTOUTS = [
    {"type": "read-output", "id": name, "software": name} for name in ("r", "spss", "minitab")
]


def open_file(page, name):
    page.goto(Path(name).resolve().as_uri())


def get_field(page, part):
    return page.locator(f"[name='{part['label']}']")


def build_html_and_get_parts(*problems, record="record.json", **settings):
    probgen.build(write_exam(*problems, **settings), out="out", formats=["html"])
    return get_parts_by_id(read_record_json("out", record)["versions"][0]["problems"][0])


def enter_name(page, name):
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Tab")


def test_pages_pass_axe_and_fit_phone_viewport(page):
    everything = [entry.id for entry in get_catalogue().types]
    exam = write_exam(
        *everything, *PRINTOUTS, practice=True, tables=True, formula_sheet=True, title=MARKUP
    )
    build_with_one_practice_version(exam, out="out", formats=["html"])
    labels = [
        p["label"]
        for problem in read_record_json("out")["versions"][0]["problems"]
        for p in problem["parts"]
    ]
    answers = {"version": "A", "name": "Al", "answers": dict.fromkeys(labels, "-")}
    probgen.grade("out", write_file("al.json", json.dumps(answers)))
    page.set_viewport_size({"width": 360, "height": 700})
    for name in ("out/students/A.html", "out/practice/A.html", "out-marks/feedback/Al.html"):
        open_file(page, name)
        page.evaluate(
            """async () => {
                document.querySelectorAll("details").forEach((each) => (each.open = true));
                document.querySelectorAll(".steps > *").forEach((s) => s.classList.add("shown"));
                await document.fonts.ready;
                fitWide();
            }"""
        )
        expect(page.locator("h1")).to_have_text(MARKUP)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.evaluate("[...document.fonts].map((font) => font.status)") == ["loaded"]
        cut = page.eval_on_selector_all(
            ".line, .wide",
            "all => all.filter((b) => b.scrollWidth > b.clientWidth).map((b) => b.className)",
        )
        assert all("scrolls" in element and "line" not in element for element in cut)
        assert not page.locator(".scrolls", has_text=re.compile(r"Sig|P-value|Pr\(")).count()
        assert page.locator("math").count() > 100 and page.locator("svg[role=img]").count() > 15
        assert "practice" in name or not list_accessibility_violations(page)


def test_homework_persists_after_tab_closes_and_is_graded(page):
    write_file("class.csv", "Name,ID\n王芳,8\n")
    parts = build_html_and_get_parts("least-squares", roster="class.csv")
    first = page.context.new_page()
    open_file(first, "out/students/8.html")
    get_field(first, parts["slope"]).fill(parts["slope"]["answer"])
    first.locator("td input").first.fill("-3.5")
    open_file(page, "out/students/8.html")
    get_field(first, parts["slope_meaning"]).fill("2")
    expect(get_field(page, parts["slope_meaning"])).to_have_value("2")
    first.close()

    page.reload()
    expect(get_button(page, f"{len(parts) - 3} unanswered")).to_be_in_viewport()
    file = write_file(
        "in/a.json", Path(download_file(page, get_button(page, "Save my answers"))).read_text()
    )
    expect(page.locator("#saved")).to_have_text("Saved as answers-8-王芳.json")
    (student_result,) = probgen.grade("out", "in").scripts
    marks = {mark.part.id: mark for mark in student_result.marks if mark.verdict != "blank"}
    assert {name: mark.verdict for name, mark in marks.items()} == {
        "table": "pending",
        "slope": "right",
        "slope_meaning": "pending",
    }
    assert re.search(r"(?s)x − x̄ .*\| -3.5 \|", marks["table"].answer)
    assert ">-3.5</td>" in Path("out-marks/feedback/8.html").read_text("utf-8")

    get_field(page, parts["sxx"]).fill("1")
    expect(page.locator("#saved")).to_be_empty()
    get_button(page, "Finish").click()
    download_file(page, get_button(page, "Save them"))
    get_button(page, "Clear my answers").click()
    expect(get_field(page, parts["slope"])).to_be_empty()
    assert page.evaluate("localStorage.length") == 0
    page.locator("#file").set_input_files(
        write_file("b.json", file.read_text().replace('"code": "', '"code": "X'))
    )
    expect(page.locator("dialog")).to_contain_text("another sheet")
    get_button(page, "Cancel").click()
    page.locator("#file").set_input_files(file)
    expect(page.locator("td input").first).to_have_value("-3.5")


def test_homework_page_stores_separate_draft_per_student_name(page):
    answer = get_field(page, build_html_and_get_parts("slope-test")["t"])
    open_file(page, "out/students/A.html")
    enter_name(page, "Al Wu")
    answer.fill("1")
    enter_name(page, "Bo Li")
    get_button(page, "I am another student").click()
    expect(answer).to_be_empty()
    answer.fill("2")
    page.reload()
    expect(page.get_by_label("Your name")).to_be_empty()
    expect(answer).to_be_empty()
    enter_name(page, " al  wu")
    expect(answer).to_have_value("1")


def test_practice_page_checks_answer_explains_mistake_and_reveals_steps(page):
    parts = build_html_and_get_parts("slope-test", practice=True, record="practice-record.json")
    open_file(page, "out/practice/A.html")
    s, decision = (page.locator(".part", has=get_field(page, parts[n])) for n in ("s", "decision"))
    mistake = parts["s"]["mistakes"][0]
    for typed, expected_text in [
        (mistake["answer"], mistake["why"]),
        ("soon", "Type one number"),
        (parts["s"]["answer"].replace(".", ","), "Right."),
    ]:
        s.locator("input").fill(typed)
        expect(s.locator(".verdict")).to_be_empty()
        get_button(s, "Check").click()
        expect(s.locator(".verdict")).to_contain_text(expected_text)
    s.locator("input").fill("1")
    for shown in range(3):
        expect(s.locator(".steps > :visible")).to_have_count(shown)
        s.locator(".reveal").click()
    expect(s.locator(".steps")).to_contain_text(f"is {parts['s']['answer']}.", use_inner_text=True)
    decision.locator(f"input:not([value={parts['decision']['answer']}])").check()
    get_button(decision, "Check").click()
    expect(decision.locator(".verdict")).to_contain_text("Not yet")
    assert not list_accessibility_violations(page)


def test_practice_pages_link_versions_and_omit_student_names_and_rubric(page):
    write_file("class.csv", "Name,ID\nAl Wu,A\nBo Li,s1234\n")
    build_html_and_get_parts("data-lab", "correlation", practice=True, roster="class.csv")
    pages = "".join(path.name + path.read_text("utf-8") for path in Path("out/practice").iterdir())
    assert not re.search(r"Al Wu|s1234|\(accept|Wrong answers|Credit|full credit", pages)
    open_file(page, "out/practice/index.html")
    page.get_by_role("link", name="Version T").click()
    page.get_by_role("link", name="Try another").first.click()
    expect(page.locator("header")).to_contain_text("Practice A")
    assert page.locator("[download]").get_attribute("download") == "practice-A-data-lab.csv"


@pytest.mark.parametrize("is_choice", [False, True])
def test_feedback_page_shows_problem_answer_solution_and_comment(page, is_choice):
    problem = {"type": "least-squares", "ask": ["slope", "slope_meaning"]}
    parts = build_html_and_get_parts(problem | {"multiple_choice": is_choice})
    wrong = parts["slope"]["mistakes"][0]
    answers = {"version": "A", "name": "Al", "answers": {"1a": wrong["answer"], "1b": "It rises."}}
    marks = write_file("marks.csv", "id,part,mark,comment\nAl,1b,1,By how much?\n")
    probgen.grade("out", write_file("al.json", json.dumps(answers)), marks=marks)
    open_file(page, "out-marks/feedback/Al.html")
    slope, meaning = page.locator(".part").all()
    assert page.locator("section > * table").count() and page.locator("svg[role=img]").count()
    expected_text = (
        f"You chose {wrong['answer']}." if is_choice else f"You wrote: {wrong['answer']}"
    )
    expect(slope).to_contain_text(expected_text)
    expect(slope).to_contain_text(re.compile(r"You earned 0 of \d points?\.\s+(It looks|Compare)"))
    assert slope.locator(".options li").count() == 4 * is_choice and slope.locator(".line").count()
    for words in ("You wrote: It rises.", "comment: By how much?", "A full answer", "these points"):
        expect(meaning).to_contain_text(words)
