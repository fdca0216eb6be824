"""Tests of the editor's column selectors for a data file, in Chromium."""

from playwright.sync_api import expect
from support.browser import serve_in_thread
from support.helpers import write_exam, write_file


def test_frequency_field_resolves_ambiguous_file(page):
    write_file("eggs.csv", "Group,Eggs,Count\n1,2,3\n1,4,5\n2,3,4\n2,6,2\n2,6,1\n")
    write_exam({"type": "one-way-anova", "data": "eggs.csv"})
    with serve_in_thread() as url:
        page.goto(f"{url}#exam.toml")
        problems = page.locator("#problems")
        expect(problems).to_contain_text('use "Count" as the column of counts')
        problems.get_by_role("button", name="1. Comparing several groups").click()
        page.get_by_label("Column of counts").select_option("Count")
        expect(problems).to_contain_text("Read 15 cases")
        expect(problems).to_contain_text('"Eggs" (the values); "Group" (the groups)')
