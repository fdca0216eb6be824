"""Tests of the exam editor page, end to end in Chromium."""

import http.client
import json
import tomllib
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from support.browser import (
    download_file,
    get_button,
    list_accessibility_violations,
    serve_in_subprocess,
    serve_in_thread,
)
from support.helpers import (
    MARKUP,
    get_parts_by_id,
    read_pdf_text,
    read_record_json,
    write_exam,
    write_file,
)

import probgen

FOUR_TYPES = ["least-squares", "slope-test", "anova-table", "intervals"]
ROSTER_CSV = "Name,ID\nInés Ibáñez,7\n王芳,8\n"


@pytest.fixture
def address():
    with serve_in_thread() as served:
        yield served


@pytest.fixture
def subprocess_address():
    with serve_in_subprocess(".") as served:
        yield served


def get_link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def read_saved_exam(page, name="exam.toml"):
    expect(page.locator("#status")).to_have_text("All changes saved")
    return tomllib.loads(Path(name).read_text("utf-8"))


def read_problem_types(page):
    return [problem["type"] for problem in read_saved_exam(page)["problem"]]


def list_zip_entries(page, label):
    with zipfile.ZipFile(download_file(page, get_link(page, label))) as archive:
        return archive.namelist()


def test_editor_creates_builds_and_grades_new_exam(page, subprocess_address):
    page.goto(subprocess_address)
    start = page.get_by_role("button", name="Business").first
    expect(start).to_be_visible()
    assert not list_accessibility_violations(page)
    start.dblclick()
    expect(page.get_by_alt_text("Sheet, page 1", exact=True)).to_be_visible()
    assert [path.name for path in Path().glob("*.toml")] == ["business.toml"]
    get_button(page, "Both").click()
    expect(page.get_by_alt_text("Key, page 1", exact=True)).to_be_visible()

    def expect_preview_change(action):
        sheet = page.get_by_alt_text("Sheet, page 1", exact=True)
        before = sheet.get_attribute("data-page")
        action()
        expect(sheet).not_to_have_attribute("data-page", before)
        page.wait_for_function(
            """() => {
                const { scrollTop, children } = document.querySelector("#sheet");
                const top = [...children].find((i) => i.offsetTop + i.height > scrollTop + 50);
                return top.naturalWidth && top.getAttribute("src") === top.dataset.page;
            }"""
        )

    expect_preview_change(lambda: page.locator("#exam-title").fill(MARKUP))
    expect_preview_change(lambda: page.get_by_label("Next version").press("Enter"))
    expect_preview_change(lambda: page.get_by_label("Remove Testing the slope").press("Enter"))
    page.get_by_role("button", name="Add a problem").press("Enter")
    expect(page.locator("dialog img").first).not_to_have_js_property("naturalWidth", 0)
    assert not list_accessibility_violations(page)
    card = page.get_by_role("button", name="The analysis of variance table")
    expect_preview_change(lambda: card.press("Enter"))
    up = page.get_by_label("Move The analysis of variance table up")
    expect_preview_change(lambda: up.press("Enter"))
    expect(up).to_be_focused()
    assert page.locator("#sheet").evaluate("box => box.scrollTop") > 500

    page.get_by_role("button", name="1. The least-squares line").press("Enter")
    expect_preview_change(
        lambda: page.get_by_role("checkbox", name="Residual", exact=True).press("Space")
    )
    expect_preview_change(lambda: page.get_by_label("Points for Residual").fill("4"))
    page.get_by_label("Change Residual").click()
    expect_preview_change(page.get_by_role("checkbox", name="Multiple choice", exact=True).check)
    scenario = page.get_by_label("Scenario", exact=True)
    expect_preview_change(lambda: scenario.select_option("archery-distance"))
    expect(page.locator(".field", has=scenario)).to_contain_text("archer")
    assert scenario.locator("optgroup").count() > 3
    expect_preview_change(lambda: get_button(page, "New numbers").press("Enter"))
    page.locator("[id$=-data-file]").set_input_files(
        write_file("in/own.csv", "Age,Price\n1,9\n2,7\n4,6\n5,\n7,1\n")
    )
    expect(page.locator("#problems")).to_contain_text('Read 4 cases, with "Age" and')
    page.locator("#exam-roster-file").set_input_files(write_file("in/名单.csv", ROSTER_CSV))
    expect(page.locator("#notes")).to_contain_text("Read 2 students from 名单.csv")
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    page.get_by_label("Add to “Large print”").select_option("8")
    expect_preview_change(lambda: get_button(page, "Redraw this sheet").click())
    page.locator("#exam-symbols-slope").fill("m")
    exam = read_saved_exam(page, "business.toml")
    assert (exam["large_print"], exam["redraw"], exam["symbols"]) == (["8"], ["8"], {"slope": "m"})
    assert not list_accessibility_violations(page)

    page.reload()
    expect(page.locator("#exam-title")).to_have_value(MARKUP)
    get_link(page, "Build").click()
    get_button(page, "Build PDFs").click()
    printed = read_pdf_text(download_file(page, get_link(page, "Sheets to print")))
    assert "InésIbáñez" in printed and "3.Theanalysisofvariancetable" in printed
    assert "Testingtheslope" not in printed and "Wronganswers" not in printed
    assert list_zip_entries(page, "A PDF for each student") == [
        "Inés Ibáñez (7).pdf",
        "王芳 (8).pdf",
    ]
    assert not list_accessibility_violations(page)
    probgen.build("business.toml", out="cli")
    assert read_record_json("cli") == read_record_json("output/business")

    parts = get_parts_by_id(read_record_json("cli")["versions"][0]["problems"][0])
    assert (parts["residual"]["kind"], parts["residual"]["points"]) == ("choice", 4)
    get_link(page, "Mark").click()
    typed = f"id,{parts['slope']['label']}\n7,{parts['slope']['answer']}\n"
    page.locator("#responses").set_input_files(write_file("in/answers.csv", typed))
    expect(page.locator("#book tbody tr")).to_contain_text("Inés Ibáñez 71 of")
    assert list_zip_entries(page, "Feedback for each student") == ["Inés Ibáñez (7).html"]
    assert not list_accessibility_violations(page)


def test_editor_applies_rapid_clicks_to_first_clicked_problem(page, address):
    write_exam(*FOUR_TYPES)
    page.goto(f"{address}#exam.toml")

    def click_repeatedly(label, times):
        box = page.get_by_label(label).bounding_box()
        for _ in range(times):
            page.mouse.click(box["x"] + 9, box["y"] + 9)
            page.wait_for_timeout(120)

    click_repeatedly("Move Confidence and prediction intervals up", 2)
    page.locator("#exam-title").press_sequentially("Typed at once")
    assert read_problem_types(page) == ["least-squares", "intervals", "slope-test", "anova-table"]
    assert read_saved_exam(page)["title"] == "Typed at once"
    click_repeatedly("Remove The least-squares line", 2)
    assert read_problem_types(page) == ["intervals", "slope-test", "anova-table"]
    for _ in range(2):
        page.keyboard.press("Control+z")
    assert len(read_problem_types(page)) == 4 and "title" not in read_saved_exam(page)
    page.keyboard.press("Control+Shift+z")
    expect(page.locator("#exam-title")).to_have_value("Typed at once")


def test_two_tabs_and_external_editor_preserve_each_others_edits(page, address):
    path = write_exam(*FOUR_TYPES, title="Old")
    other = page.context.new_page()
    for tab_page in (page, other):
        tab_page.goto(f"{address}#exam.toml")
    other.locator("#exam-course").fill("From the other tab")
    other.get_by_label("Move Testing the slope up").click()
    read_saved_exam(other)
    expect(page.locator("#exam-course")).to_have_value("From the other tab")

    page.route("**/stamps*", lambda route: None)
    write_file(path, path.read_text().replace("Old", "By hand"))
    page.locator("#exam-title").fill("Mine")
    expect(page.locator("#exam-title-notes")).to_contain_text("It now says “By hand”")
    expect(page.locator("#status")).to_contain_text("1 not saved")
    get_button(page, "Keep mine").click()
    assert read_saved_exam(page)["title"] == "Mine"
    get_button(page, "Undo").click()
    assert (read_saved_exam(page)["title"], read_saved_exam(page)["course"]) == (
        "By hand",
        "From the other tab",
    )
    assert read_problem_types(page)[0] == "slope-test"


def test_editor_reports_and_recovers_from_rejected_edit_and_invalid_file(page, address):
    path = write_exam("slope-test")
    page.goto(f"{address}#exam.toml")
    page.locator("#exam-versions").fill("none")
    page.locator("#exam-course").fill("Sound")
    expect(page.locator("#exam-versions-notes")).to_contain_text("Not saved. This must be a whole")
    expect(page.locator("[aria-invalid]")).to_have_id("exam-versions")
    assert not list_accessibility_violations(page)
    get_button(page, "Drop my change").click()
    assert "versions" not in read_saved_exam(page)
    sound = path.read_text()
    write_file(path, sound + "n = = 3\n")
    expect(page.locator("main")).to_contain_text("cannot be read")
    write_file(path, sound)
    expect(page.locator("#exam-course")).to_have_value("Sound")


def test_start_view_copies_renames_removes_and_restores_exam(page, address):
    probgen.build(write_exam("anova-table", title="Midterm"))
    page.goto(address)
    page.get_by_label("Copy Midterm").click()
    expect(page.get_by_label("New title")).to_be_focused()
    page.get_by_label("Rename Midterm", exact=True).click()
    page.keyboard.type("Prüfung 1\n")
    page.get_by_label("Remove Prüfung 1").press("Enter")
    expect(page.locator("#exams li")).to_have_count(1)
    get_button(page, "Put it back").press("Enter")
    expect(page.locator("#exams li")).to_have_count(2)
    first, copy = (tomllib.loads(Path(n).read_text()) for n in ("prüfung-1.toml", "exam-copy.toml"))
    assert first["seed"] != copy["seed"] and first["problem"] == copy["problem"]
    assert Path("output/prüfung-1/teacher/sheets.pdf").exists()

    Path("output/quiz").mkdir()
    page.get_by_role("button", name="Empty quiz").click()
    get_button(page, "Add a problem…").click()
    page.get_by_role("button", name="A fixed question of your own").click()
    page.get_by_label("Question", exact=True).fill("Why?")
    assert [
        part["prompt"]
        for part in read_saved_exam(page, "quiz-2.toml")["problem"][0]["parts"].values()
    ] == ["Why?"]


def test_editor_loads_builds_and_grades_from_disk_and_flags_stale_output(page):
    write_file("class.csv", ROSTER_CSV)
    path = write_exam("anova-table", roster="class.csv")
    probgen.build(path)
    first = read_record_json("output/exam")
    probgen.build(write_exam("slope-test", roster="class.csv"))
    with zipfile.ZipFile("handed in.zip", "w") as archive:
        for version in first["versions"]:
            part = get_parts_by_id(version["problems"][0])["f"]
            saved_answers = {"code": version["code"], "version": version["id"]}
            saved_answers["answers"] = {part["label"]: part["answer"]}
            archive.writestr(f"{version['name']}/answers.json", json.dumps(saved_answers))
        archive.extractall("folder")
    write_file("folder/notes.docx", "")

    with serve_in_thread() as address:
        page.goto(f"{address}#exam.toml/mark")
        page.locator("#responses-folder").set_input_files("folder")
        expect(page.locator("#book tbody tr")).to_have_count(2)
        expect(page.locator(".notes")).to_contain_text("notes.docx")
        before = page.locator("#book").inner_text()
        page.locator("#responses").set_input_files("handed in.zip")
        expect(page.locator("main")).not_to_contain_text("notes.docx")
        expect(page.locator("progress")).to_have_count(0)
    with serve_in_subprocess(".") as address:
        page.goto(f"{address}#exam.toml/mark")
        expect(page.locator("#book")).to_have_text(before, use_inner_text=True)
        get_link(page, "Build").click()
        pdf = page.get_by_label("PDFs", exact=True)
        expect(pdf).to_contain_text("Up to date")
        oldest = page.locator("#papers tbody tr").nth(1)
        oldest.get_by_role("combobox").select_option(first["versions"][1]["code"])
        oldest.get_by_role("button", name="Reprint").click()
        assert first["versions"][1]["code"] in read_pdf_text(
            download_file(page, get_link(page, "Sheets"))
        )
        write_file("class.csv", ROSTER_CSV + "Al Wu,9\n")
        expect(get_link(page, "Sheets to print (out of date)")).to_be_visible()
        write_exam("intervals", seed="another exam")
        expect(pdf.get_by_role("link")).to_have_count(0)


def test_server_requires_launch_token_and_stale_tab_gets_error_page(page, subprocess_address):
    url_parts = urlsplit(subprocess_address)

    def get_status(path, **headers):
        connection = http.client.HTTPConnection(url_parts.hostname, url_parts.port)
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status

    assert url_parts.hostname == "127.0.0.1"
    assert (
        get_status(url_parts.path)
        == get_status(url_parts.path, Origin=f"http://{url_parts.netloc}")
        == 200
    )
    assert get_status("/") == get_status("/guess/exams") == 403
    assert get_status(url_parts.path, Host="other.test") == 403
    assert get_status(url_parts.path, Origin="http://other.test") == 403
    page.goto(f"http://{url_parts.netloc}/old-token/")
    expect(page.locator("main")).to_contain_text("has a new address")


def test_editor_adds_problem_from_search_and_saves_group_column(page, address):
    page.goto(address)
    get_button(page, "Means").click()
    get_button(page, "Add a problem…").click()
    page.get_by_label("Search the problems").fill("analysis of variance")
    expect(page.locator("#gallery h3")).to_contain_text(["Means"])
    expect(page.locator("#gallery .card", has_text="Reading scatterplots")).to_have_count(0)
    assert not list_accessibility_violations(page)
    page.locator("#gallery .card", has_text="Comparing several groups").click()
    rows = "".join(
        f"{diet},{pen},{n * n % 7 + n}\n"
        for n, (diet, pen) in enumerate(["ax", "by", "cx", "ay", "bx", "cy"] * 2)
    )
    page.locator("#problems input[type=file]").set_input_files(
        write_file("pigs.csv", f"Diet,Pen,Gain\n{rows}")
    )
    page.get_by_label("Column of groups").select_option("Diet")
    expect(page.locator(".fault")).to_have_count(0)
    assert read_saved_exam(page, "means-quiz.toml")["problem"][-1]["by"] == "Diet"
