"""Tests of the rubric, the class-wide actions and the stored position on the grading screen."""

import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.browser import (
    delay_requests,
    get_button,
    list_accessibility_violations,
    serve_in_thread,
)
from support.grading import get_correct_answers, write_csv_rows
from support.helpers import read_record_json, write_exam, write_file

import probgen
from probgen.services.grading_session import GradeInput, GradingSession

OUTPUT_DIRECTORY = Path("output/exam")
ITEM_TEXT = "Slope < 5% & rising,"


@pytest.fixture(scope="module")
def graded_directory(tmp_path_factory):
    """Grade a number (1a, 2 points) that Bo and Cy negate, and a written answer (1b, 4 points)."""
    directory = tmp_path_factory.mktemp("graded")
    with chdir(directory):
        write_file("class.csv", "Name,ID\nAnn,1\nBo,2\nCy,3\n")
        points = {"slope": 2, "slope_meaning": 4}
        problem = {"type": "least-squares", "ask": list(points), "points": points}
        probgen.build(write_exam(problem, roster="class.csv"), formats=["json"])
        rows = [
            {"id": version["id"], **get_correct_answers(version, "It rises.")}
            for version in read_record_json(OUTPUT_DIRECTORY)["versions"]
        ]
        for row in rows[1:]:
            row["1a"] = str(-float(row["1a"].replace("−", "-")))
        probgen.grade(OUTPUT_DIRECTORY, [write_csv_rows("answers.csv", *rows)])
    return directory


@pytest.fixture
def url(graded_directory, tmp_path, page):
    """Serve a copy of the graded class, open its first pending answer, and yield the URL."""
    shutil.copytree(graded_directory, tmp_path, dirs_exist_ok=True)
    with serve_in_thread() as server_url:
        page.goto(f"{server_url}marking#exam.toml")
        expect_heading(page, "1b · Ann")
        yield server_url


def expect_heading(page, text):
    expect(page.locator("#stage:not([inert]) h2").first).to_contain_text(text)


def read_points(page, label):
    """Wait for pending saves, and return each student's stored points for the part `label`."""
    expect(page.locator("#where")).not_to_contain_text("saving")
    return [row.points[label] for row in GradingSession(OUTPUT_DIRECTORY).get_grade_table().rows]


def confirm_change(page, expected_summary):
    """Wait for the preview, apply the change with Enter, and wait for the answer to reload."""
    expect(page.locator("#apply-change")).to_be_focused()
    expect(page.locator("#change-preview")).to_contain_text(expected_summary)
    page.keyboard.press("Enter")
    expect(page.locator("#notice")).to_contain_text("Ctrl+Z")


def test_reweighted_item_regrades_ticked_answers_and_keeps_typed_input(page, url):
    page.keyboard.type("a\na\n3.5mNearly\n")
    page.keyboard.press("Alt+r")
    expect(page.get_by_label("Text of item 1")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.type("1,5\n")
    expect(page.locator("#apply-change")).to_be_focused()
    assert not list_accessibility_violations(page)
    assert read_points(page, "1b") == [2, 2, None]
    confirm_change(page, "2 of 3")
    assert read_points(page, "1b") == [1.5, 1.5, None]
    expect_heading(page, "1b · Cy")
    expect(page.locator("#points")).to_have_value("3.5")
    expect(page.locator("#comment")).to_have_value("Nearly")
    page.keyboard.press("Alt+r")
    expect(page.locator("#part-change")).to_contain_text("add up to 3.5 of 4")
    page.keyboard.press("Escape")
    expect(page.locator("#points")).to_be_focused()

    page.keyboard.press("Escape")
    page.keyboard.press("Control+z")
    expect(page.locator("#notice")).to_contain_text("undone")
    expect_heading(page, "1b · Cy")
    assert read_points(page, "1b") == [2, 2, None]


def test_new_deduction_shows_each_students_value_and_can_be_deleted(page, url):
    expect(page.locator(".scoring-hint")).to_have_text("Counts up from 0.")
    page.keyboard.press("Alt+r")
    page.locator("#count-down").click()
    confirm_change(page, "0 of 3")
    expect(page.locator(".rubric-item")).to_have_count(0)
    page.keyboard.press("Alt+c")
    page.keyboard.type(f"{ITEM_TEXT} not ")
    page.keyboard.press("Escape")
    expect(page.locator("#points")).to_be_focused()
    page.keyboard.press("Alt+c")
    page.get_by_text("Insert the student's own value").click()
    page.locator("#placeholders button", has_text="slope").first.click()
    page.keyboard.press("Tab")
    page.keyboard.type("-1\n")
    new_item = page.locator(".rubric-item").first
    expect(new_item.locator("input")).to_be_checked()
    expect(page.locator(".scoring-hint")).to_have_text("Counts down from 4.")
    expect(page.locator("#status")).to_contain_text("3 out of 4")
    first_text = new_item.inner_text()
    assert f"{ITEM_TEXT} not " in first_text and "{{" not in first_text
    assert not list_accessibility_violations(page)
    page.keyboard.type("\na")
    assert new_item.inner_text() != first_text
    assert read_points(page, "1b") == [3, 3, None]

    page.keyboard.press("Alt+r")
    get_button(page, "Delete item 1").press("Enter")
    confirm_change(page, "2 of 3")
    expect(page.locator(".rubric-item")).to_have_count(0)
    assert read_points(page, "1b") == [4, 4, None]


def test_keys_typed_while_change_is_applied_grade_no_student(page, url):
    page.keyboard.press("Alt+c")
    page.keyboard.type("Units")
    page.keyboard.press("Tab")
    page.keyboard.type("one\n")
    expect(page.locator("#change-confirmation")).to_contain_text("as a number")
    page.keyboard.press("Control+a")
    with delay_requests(page, "**/part-change?*"):
        page.keyboard.type("1\n4\n2")
    expect(page.locator(".rubric-item")).to_have_count(3)
    expect(page.locator("#unapplied-text")).to_have_value("4\n2")
    page.keyboard.press("Escape")
    expect(page.locator("#points")).to_be_focused()
    assert read_points(page, "1b") == [1, None, None]


def test_class_actions_on_autograded_part_are_previewed_listed_and_reverted(page, url):
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Alt+ArrowUp")
    expect_heading(page, "1a · Bo")
    page.keyboard.press("Alt+w")
    page.locator(".suggestions button").first.press("Enter")
    confirm_change(page, "2 of 3")
    assert read_points(page, "1a") == [2, 2, 2]

    page.keyboard.press("Alt+w")
    expect(page.locator("#part-points")).to_be_focused()
    assert not list_accessibility_violations(page)
    page.keyboard.type("5\n")
    confirm_change(page, "3 of 3")
    assert read_points(page, "1a") == [5, 5, 5]

    page.locator("#class-changes button").first.press("Enter")
    confirm_change(page, "2 of 3")
    assert read_points(page, "1a") == [5, 0, 0]

    for action, expected_points in [("Give everyone the points…", 5), ("Drop the part…", 0)]:
        page.keyboard.press("Alt+w")
        get_button(page, action).press("Enter")
        confirm_change(page, "of 3")
        assert read_points(page, "1a") == [expected_points] * 3
    expect_heading(page, "1a · Bo")

    page.goto(f"{url}#exam.toml/mark")
    expect(page.locator("#class-changes")).to_contain_text("1a: Drop the part.")
    expect(page.locator("#book").get_by_role("img", name="drop")).to_have_count(3)
    assert not list_accessibility_violations(page)


def test_new_item_leaves_automatic_grade_and_shortcuts_are_unique(page, url):
    shortcuts = page.eval_on_selector_all(
        "[aria-keyshortcuts]", "controls => controls.map((control) => control.ariaKeyShortcuts)"
    )
    assert len(shortcuts) == len(set(shortcuts)) > 5
    page.keyboard.press("Alt+ArrowUp")
    expect_heading(page, "1a · Ann")
    page.keyboard.press("Alt+c")
    page.keyboard.type("Method")
    page.keyboard.press("Tab")
    page.keyboard.type("1\n")
    expect(page.locator(".rubric-item input")).not_to_be_checked()
    assert read_points(page, "1a") == [2, 0, 0]


def test_submit_grades_keeps_cached_results_of_other_students(graded_directory, tmp_path):
    shutil.copytree(graded_directory, tmp_path, dirs_exist_ok=True)
    session = GradingSession(OUTPUT_DIRECTORY)
    card = session.list_answer_views("least-squares", "slope_meaning")[0]
    *_, last_result = session.student_results.values()
    session.submit_grades([GradeInput(card.student, card.label, card.target_hash, grade="1")])
    session.get_overview()
    assert [*session.student_results.values()][-1] is last_result


def test_restarted_server_returns_to_same_answer(page, url):
    page.keyboard.type("1\n2\n")
    with page.expect_response(
        lambda response: '"part":"slope"' in (response.request.post_data or "")
    ):
        page.keyboard.press("Alt+ArrowUp")
    expect_heading(page, "1a · Cy")
    with serve_in_thread("new-token") as new_url:
        page.goto(f"{new_url}marking#exam.toml")
        expect_heading(page, "1a · Cy")


@pytest.mark.parametrize("key", ["Enter", "ArrowDown"])
def test_ticking_last_answer_finishes_part(page, url, key):
    page.keyboard.type("a\nab\n")
    page.locator(".rubric-item input").last.click()
    expect(get_button(page, "Finish this part")).to_be_visible()
    expect(page.locator("#parts [aria-current=true]")).to_contain_text("✓")
    page.keyboard.press(key)
    expect_heading(page, "The marks are written")
    assert read_points(page, "1b") == [2, 4, 2]
