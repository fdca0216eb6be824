"""Tests of grading typed answers against the paper that the instructor selects."""

import os
import re
import shutil
import sys
import time
from pathlib import Path

import pytest
from support.grading import (
    ROSTER_CSV,
    build_versions_by_id,
    get_correct_answers,
    get_max_points,
    grade_responses,
    read_csv_rows,
    read_exported_totals,
    read_feedback,
    read_grades,
    write_csv_rows,
    write_edited_review_csv,
    write_saved_answers,
)
from support.helpers import capture_cli_error, read_record_json, write_file

from probgen.cli import main

ASKED = ["x_mean", "y_mean", "slope", "intercept"]
LINE = {"type": "least-squares", "ask": ASKED, "numbers": "realistic"}
LINE["points"] = dict.fromkeys(ASKED, 1)
CONCEPTS = {"type": "concepts", "count": 3}
EXAM_EDITS = {
    "numbers": [LINE | {"draw": 2}, CONCEPTS],
    "items": [LINE, CONCEPTS | {"draw": 2}],
    "labels": [CONCEPTS, LINE],
    "points": [LINE | {"points": 20}, CONCEPTS],
}


def read_build_code():
    return read_record_json("out")["exam"]["build"]


def write_answer_rows(name, answered, coded):
    """Write a CSV of correct answers to the `answered` sheets, and return its path.

    The code column has the sheet codes of the `coded` sheets.
    """
    lines = (
        {"id": n, "code": coded[n]["code"], **get_correct_answers(sheet)}
        for n, sheet in answered.items()
    )
    return write_csv_rows(name, *lines)


def get_scores(result):
    return {s.id: (s.total, s.possible) for s in result.scripts if s.is_complete}


def get_full_scores(sheets):
    return {
        student: (get_max_points(sheet), get_max_points(sheet)) for student, sheet in sheets.items()
    }


@pytest.mark.parametrize("edit", EXAM_EDITS)
def test_grade_holds_class_until_paper_is_selected(edit):
    first, code = (
        build_versions_by_id(LINE, CONCEPTS, roster=ROSTER_CSV, title="Quiz 3"),
        read_build_code(),
    )
    second = build_versions_by_id(*EXAM_EDITS[edit], roster=ROSTER_CSV, title="Quiz 3")
    result = grade_responses(write_answer_rows("entry.csv", first, second))
    assert [(query.kind, query.student) for query in result.queries] == [("paper", "class")]
    assert [paper.code for paper in result.papers] == [read_build_code(), code]
    assert read_exported_totals() == ["", "", ""]
    assert {row[column] for row in read_grades().values() for column in ("1a", "total")} == {""}
    assert "has not been marked" in read_feedback("0071") and "slope" not in read_feedback("0071")

    result = grade_responses(build=code)
    assert get_scores(result) == get_full_scores(first) and not result.queries
    assert read_exported_totals() == [str(get_max_points(first["0071"]))] * 3
    assert [(row["id"], row["code"]) for row in read_csv_rows(result.grid)] == [
        (student, sheet["code"]) for student, sheet in first.items()
    ]


def test_grade_awards_follow_through_on_selected_paper():
    first, code = build_versions_by_id(LINE), read_build_code()
    second = build_versions_by_id(LINE | {"draw": 2, "points": 9})
    answers = get_correct_answers(first["A"])
    slope = float(answers["1c"]) + 1.37
    intercept = float(answers["1b"]) - slope * float(answers["1a"])
    row = {"id": "A", "code": second["A"]["code"], **answers}
    table = write_csv_rows("entry.csv", row | {"1c": f"{slope:.2f}", "1d": f"{intercept:.2f}"})
    (student_result,) = grade_responses(table, build=code).scripts
    assert [mark.verdict for mark in student_result.marks] == ["right", "right", "wrong", "follows"]
    assert (student_result.total, student_result.possible) == (3, 4)


def test_paper_selection_persists_across_rebuilds_and_can_be_changed():
    first, code = build_versions_by_id(LINE, roster=ROSTER_CSV), read_build_code()
    second, second_code = (
        build_versions_by_id(LINE | {"points": 8}, roster=ROSTER_CSV),
        read_build_code(),
    )
    grade_responses(write_answer_rows("monday.csv", {"0071": first["0071"]}, second))
    grade_responses(marks=write_edited_review_csv("mine.csv", {("class", "paper"): code.lower()}))
    third = build_versions_by_id(LINE | {"points": 12}, roster=ROSTER_CSV)
    result = grade_responses(write_answer_rows("tuesday.csv", {"0072": first["0072"]}, third))
    assert get_scores(result) == {"0071": (4, 4), "0072": (4, 4)}
    assert get_scores(grade_responses(build=second_code)) == {"0071": (8, 8), "0072": (8, 8)}
    assert get_scores(grade_responses(marks="mine.csv")) == {"0071": (8, 8), "0072": (8, 8)}
    write_edited_review_csv("out-marks/to-mark.csv", {("class", "paper"): code})
    assert get_scores(grade_responses()) == {"0071": (4, 4), "0072": (4, 4)}
    assert grade_responses(
        marks=write_file("mine.csv", "id,part,mark\nclass,paper,auto\n")
    ).needs_paper


@pytest.mark.parametrize(
    "settings",
    [
        {"roster": ROSTER_CSV + "Cy Ng,0074,2\n"},
        {"roster": ROSTER_CSV, "title": "Renamed", "date": "3 May"},
    ],
)
def test_grade_needs_no_paper_selection_when_problems_are_unchanged(settings):
    build_versions_by_id(LINE, CONCEPTS, versions=2)
    build_versions_by_id(LINE, CONCEPTS, roster=ROSTER_CSV)
    sheets = build_versions_by_id(LINE, CONCEPTS, **settings)
    result = grade_responses(write_answer_rows("entry.csv", sheets, sheets))
    assert get_scores(result) == get_full_scores(sheets)
    assert not result.queries and not result.papers


def test_grade_needs_no_paper_selection_for_saved_files_or_rows_entered_before_rebuild():
    first = build_versions_by_id(LINE, roster=ROSTER_CSV)
    grade_responses(write_answer_rows("entry.csv", {"0071": first["0071"]}, first))
    second = build_versions_by_id(LINE | {"draw": 2}, roster=ROSTER_CSV)
    again = write_answer_rows("entry.csv", {"0071": first["0071"]}, second)
    result = grade_responses(
        again, write_saved_answers("al.json", first["0072"], get_correct_answers(first["0072"]))
    )
    assert get_scores(result) == {"0071": (4, 4), "0072": (4, 4)} and not result.queries


def test_grade_includes_added_student_in_paper_and_entry_grid():
    first, code = build_versions_by_id(LINE, roster=ROSTER_CSV), read_build_code()
    roster = ROSTER_CSV + "Cy Ng,0074,2\n"
    sheets = build_versions_by_id(LINE, roster=roster)
    latest = build_versions_by_id(LINE | {"points": 8}, roster=roster)
    result = grade_responses(
        write_answer_rows("entry.csv", sheets, latest), build=first["0071"]["code"]
    )
    assert [(paper.code, paper.sheet_count) for paper in result.papers][1:] == [(code, 4)]
    assert result.papers[0].changes == "Only the points changed."
    assert get_scores(result) == get_full_scores(sheets) and len(read_csv_rows(result.grid)) == 4


def test_grade_does_not_overwrite_edited_entry_grid():
    first, code = build_versions_by_id(LINE, roster=ROSTER_CSV), read_build_code()
    build_versions_by_id(CONCEPTS, roster=ROSTER_CSV)
    grid = grade_responses(build=code).grid
    content = write_csv_rows(
        grid, *(row | get_correct_answers(first[row["id"]]) for row in read_csv_rows(grid))
    ).read_bytes()
    grade_responses()
    assert (
        get_scores(grade_responses(grid)) == get_full_scores(first) and grid.read_bytes() == content
    )


def test_grade_holds_student_whose_answers_contradict_selected_paper():
    first, code = build_versions_by_id(LINE, roster=ROSTER_CSV), read_build_code()
    second = build_versions_by_id(LINE | {"draw": 2}, roster=ROSTER_CSV)
    result = grade_responses(
        write_answer_rows("entry.csv", first | {"0073": second["0073"]}, second), build=code
    )
    assert [(query.student, query.kind) for query in result.queries] == [("0073", "sheet")]
    assert read_exported_totals() == ["4", "4", ""]
    grade_responses(
        marks=write_edited_review_csv("mine.csv", {("0073", "sheet"): second["0073"]["code"]})
    )
    assert read_exported_totals() == ["4", "4", "4"]


def test_grade_holds_row_with_code_of_other_paper_unless_build_is_by_code():
    first, code = build_versions_by_id(LINE, roster=ROSTER_CSV), read_build_code()
    mixed = first | {"0073": build_versions_by_id(LINE | {"points": 8}, roster=ROSTER_CSV)["0073"]}
    result = grade_responses(write_answer_rows("entry.csv", mixed, mixed), build=code)
    assert [(query.student, query.kind) for query in result.queries] == [("0073", "sheet")]
    assert get_scores(grade_responses(build="by-code")) == get_full_scores(mixed)


@pytest.mark.parametrize("edit", ["numbers", "items"])
def test_grade_holds_class_when_wrong_paper_is_selected(edit):
    first, code = build_versions_by_id(LINE, CONCEPTS, versions=8), read_build_code()
    second = build_versions_by_id(*EXAM_EDITS[edit], versions=8)
    result = grade_responses(write_answer_rows("entry.csv", first, second), build=read_build_code())
    assert [query.kind for query in result.queries] == ["fit"] and not get_scores(result)
    assert get_scores(grade_responses(build=code)) == get_full_scores(first)


def test_grade_command_lists_papers_and_rejects_unknown_code(capsys):
    first, code = build_versions_by_id(LINE, title="Quiz 3", date="3 May"), read_build_code()
    second = build_versions_by_id(LINE | {"draw": 2}, title="Quiz 3", date="4 May")
    assert main(["grade", "out", str(write_answer_rows("entry.csv", first, second))]) == 0
    printed = capsys.readouterr().out
    assert re.search(rf'--build {code}  "Quiz 3", 3 May, built \d{{4}}-\d\d-\d\d \d\d:', printed)
    assert "Changed problems: 1." in printed and first["A"]["code"] in printed
    message = capture_cli_error(capsys, "grade", "out", "--build", "BBBBBB")
    assert f"Choose from: {read_build_code()}, {code}." in message


def test_grade_command_prompts_for_paper_in_terminal(capsys, monkeypatch):
    first = build_versions_by_id(LINE)
    table = write_answer_rows("entry.csv", first, build_versions_by_id(LINE | {"points": 8}))
    replies = iter(["7", "2"])
    monkeypatch.setattr("builtins.input", lambda _: next(replies))
    for stream in (sys.stdin, sys.stdout):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    assert main(["grade", "out", str(table)]) == 0
    assert read_grades()["A"]["total"] == "4" and "Handed out: " in capsys.readouterr().out


@pytest.mark.parametrize("problems", [[LINE, "slope-test"], [CONCEPTS | {"count": 5}]])
def test_grade_holds_class_whose_answers_fit_no_sheet(problems, capsys):
    lost = build_versions_by_id(*problems, versions=8, seed="deleted")
    shutil.rmtree("out")
    sheets = build_versions_by_id(*problems, versions=8)
    assert main(["grade", "out", str(write_answer_rows("entry.csv", lost, sheets))]) == 0
    assert "Held: 8 students. The answers of the class fit none" in capsys.readouterr().out
    assert {row["total"] for row in read_grades().values()} == {""}
    result = grade_responses(marks=write_edited_review_csv("mine.csv", {("class", "fit"): "Yes"}))
    assert not result.queries and read_grades()["A"]["total"]
    assert not get_scores(
        grade_responses(marks=write_edited_review_csv("mine.csv", {("class", "fit"): "auto"}))
    )


def test_grade_holds_only_table_that_fits_no_sheet():
    lost = build_versions_by_id(LINE, versions=6, seed="deleted")
    shutil.rmtree("out")
    sheets = build_versions_by_id(LINE, versions=6)
    monday = {name: sheets[name] for name in "ABC"}
    grade_responses(write_answer_rows("monday.csv", monday, sheets))
    result = grade_responses(
        write_answer_rows("tuesday.csv", {name: lost[name] for name in "DEF"}, sheets)
    )
    assert "tuesday.csv fit none" in result.queries[0].text
    assert get_scores(result) == get_full_scores(monday)


def test_grade_holds_class_when_one_problem_fits_no_sheet():
    lost = build_versions_by_id("anova-table", LINE | {"draw": 2}, versions=6)
    shutil.rmtree("out")
    result = grade_responses(
        write_answer_rows("entry.csv", lost, build_versions_by_id("anova-table", LINE, versions=6))
    )
    assert '"The least-squares line" fit none' in result.queries[0].text
    assert not get_scores(result)


def test_grade_does_not_hold_class_with_one_correct_answer_in_four():
    sheets = build_versions_by_id(LINE, versions=6)
    wrong = {"1b": "987", "1c": "654", "1d": "321"}
    result = grade_responses(
        write_csv_rows(
            "entry.csv", *({"id": n, **get_correct_answers(s), **wrong} for n, s in sheets.items())
        )
    )
    assert get_scores(result) == dict.fromkeys(sheets, (1, 4))


def test_attempt_review_item_shows_time_directory_and_differences_of_same_named_files():
    (sheet,) = build_versions_by_id(
        {"type": "least-squares", "ask": ["slope", "slope_meaning"]}
    ).values()
    opening = "For each further unit of the predictor, the response is predicted to "
    for name, slope, ending, day in (("monday", "1.5", "rise", 1), ("friday", "2.5", "fall", 5)):
        path = write_saved_answers(
            f"{name}/answers.json", sheet, {"1a": slope, "1b": opening + ending}
        )
        os.utime(path, (time.mktime((2027, 3, day, 9, 5, 0, 0, 0, -1)),) * 2)
        result = grade_responses(Path(name))
    for expected in (
        '1: monday/answers.json, saved 2027-03-01 09:05:00 (1a "1.5", 1b "…s predicted to rise")',
        '2: friday/answers.json, saved 2027-03-05 09:05:00 (1a "2.5", 1b "…s predicted to fall")',
    ):
        assert expected in result.queries[0].text


def test_attempt_review_item_shows_timestamp_of_each_form_response():
    build_versions_by_id(LINE)
    form = write_file(
        "form.csv", "Timestamp,Version,1a\n3/1/2027 9:05:11,A,4\n3/2/2027 23:59:00,A,5\n"
    )
    (query,) = grade_responses(form).queries
    assert '1: form.csv, row 2, sent 3/1/2027 9:05:11 (1a "4")' in query.text
    assert '2: form.csv, row 3, sent 3/2/2027 23:59:00 (1a "5")' in query.text
