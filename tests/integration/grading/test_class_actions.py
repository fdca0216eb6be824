"""Tests of the class-wide actions on a part."""

import pytest
from support.bank_class import build_bank_class, find_question, get_option_letters, write_gift_bank
from support.grading import (
    get_correct_answers,
    grade_responses,
    read_csv_rows,
    read_exported_totals,
    read_feedback,
    read_totals,
    write_csv_rows,
    write_edited_review_csv,
)
from support.helpers import get_parts_by_id, read_pdf_text, read_record_json, strip_whitespace
from support.rubrics import PartDriver, copy_cached_gradebook

from probgen.errors import ProbgenError

POINTS = {"slope": 2, "intercept": 2, "slope_meaning": 1}
BANK_ANSWERS = {
    "sample 0": [("wrong 0a",), ("wrong 0a",), ("wrong 0b",)],
    "centre": [("Mean",), ("Mean", "Range"), ("Mean",)],
}


def build_exam(**points):
    """Build 6 bank questions of 1 point each and a regression problem, for s0 to s4."""
    write_gift_bank(1)
    line = {"type": "least-squares", "ask": list(POINTS), "points": POINTS | points}
    return build_bank_class(5, line | {"multiple_choice": ["intercept"]})


def get_line_parts(version):
    return get_parts_by_id(version["problems"][1])


def build_correct_row(version, written_text="Words."):
    answers = get_correct_answers(version, written_text)
    return {"id": version["id"], **answers, find_question(version, "50th")["label"]: "median"}


def create_gradebook():
    """Grade s0 to s3. s3 is right throughout, and s4's script is late."""
    versions = build_exam()
    rows = list(map(build_correct_row, versions.values()))
    for index, version in enumerate(list(versions.values())[:3]):
        row, slope = rows[index], get_line_parts(version)["slope"]
        for words, selections in BANK_ANSWERS.items():
            question = find_question(version, words)
            row[question["label"]] = get_option_letters(question, *selections[index])
        row[find_question(version, "50th")["label"]] = ["Q2", "q2.", "medain"][index]
        row[slope["label"]] = (
            slope["mistakes"][0]["answer"] if index else f"{-float(slope['answer']):g}"
        )
    grade_responses(write_csv_rows("answers.csv", *rows[:4]))
    return versions


@pytest.fixture
def versions():
    return copy_cached_gradebook(create_gradebook)


@pytest.fixture
def written(versions):
    return PartDriver("least-squares", "slope_meaning")


def select_question(versions, words):
    version = versions["s0"]
    return PartDriver(version["problems"][0]["id"], find_question(version, words)["id"])


def test_deduction_never_raises_wrong_answer_and_applies_to_accepted_one(written):
    slope = written.select_part("slope")
    deduction = slope.add_item("No working", -0.5)
    slope.submit_grade("s0", [deduction])
    assert slope.list_points()[0] == 0
    slope.apply_change("accept_ratio", ratio="-1")
    slope.submit_grade("s0", [deduction])
    assert slope.list_points()[0] == 1.5


def test_preview_names_replaced_manual_grades(written):
    slope = written.select_part("slope")
    slope.submit_grade("s0", grade="0", comment="Copied")
    for change_type, fields in [
        ("accept_ratio", {"ratio": "-1"}),
        ("award_full", {}),
        ("drop", {}),
    ]:
        summary = slope.preview_change(change_type, **fields).summary
        assert "It replaces 1 mark given by hand: " in summary and "(0, “Copied”)" in summary


def test_suggestions_keep_answer_counts_while_part_is_dropped(versions):
    question = select_question(versions, "sample 0")
    expected = question.get_settings().accept_suggestions
    question.apply_change("drop")
    assert question.get_settings().accept_suggestions == expected


def test_actions_combine_and_are_undone_in_any_order(written):
    written.submit_grade("s0", grade="0.5")
    written.submit_grade("s1", [item.id for item in written.get_settings().rubric])
    points_id = written.apply_change("set_points", points=10)
    written.submit_grade("s2", grade="7")
    assert written.list_points() == [5, 10, 7, None]
    award_id = written.apply_change("award_full")
    assert written.list_points() == [10] * 4
    assert "out of 10 instead of 20" in written.preview_change("drop").summary
    drop_id = written.apply_change("drop")
    with pytest.raises(ProbgenError, match="dropped"):
        written.submit_grade("s0", grade="0")
    written.apply_change("revert", change_id=points_id)
    assert written.list_points() == [0] * 4
    written.apply_change("revert", change_id=drop_id)
    assert written.list_points() == [1] * 4
    written.apply_change("revert", change_id=award_id)
    assert written.list_points() == [0.5, 1, 0.7, None]
    written.session.undo_last_action()
    assert [change.description for change in written.session.get_overview().class_changes] == [
        "Give everyone the points."
    ]


def test_actions_hold_in_every_export_and_for_late_script(written, versions):
    written.apply_change("award_full")
    written.select_part("slope").apply_change("set_points", points=6)
    written.select_part("intercept").apply_change("drop")
    late_row = build_correct_row(versions["s4"])
    result = grade_responses(write_csv_rows("late.csv", late_row))
    assert {script.possible for script in result.scripts} == {13}
    assert (read_totals()["s4"], read_exported_totals()[3:]) == (13, ["13", "13"])
    assert "out of 13" in list(read_csv_rows("out-marks/gradebook-import.csv")[0])[-1]
    pending_answers = [row["answer"] for row in read_csv_rows("out-marks/to-mark.csv")]
    assert pending_answers == ["Q2", "q2.", "medain"]
    feedback = read_feedback("s4")
    for expected in ("13 of 13", "7 of 7", "6 instead of 2", "was dropped", "Everyone was given"):
        assert expected in feedback
    report = read_pdf_text("out-marks/report.pdf")
    assert strip_whitespace("intercept (5 scripts): This part was dropped") in report


def test_imported_grade_is_out_of_the_points_that_its_file_had(written, versions):
    label = get_line_parts(versions["s0"])["slope_meaning"]["label"]
    stale_copy = write_edited_review_csv("old.csv", {("s0", label): "1"})
    written.apply_change("set_points", points=4)
    late_row = build_correct_row(versions["s4"], "1")
    grade_responses(write_csv_rows("late.csv", late_row), marks=stale_copy)
    assert written.list_points() == [4, None, None, None, 1]
    new_copy = write_edited_review_csv("new.csv", {("s1", label): "3"})
    written.session.undo_last_action()
    grade_responses(marks=new_copy)
    assert written.list_points() == [1, 0.75, None, None, 0.25]


def test_rebuild_rescales_typed_grade_and_keeps_actions(written):
    written.submit_grade("s0", grade="1")
    slope = written.select_part("slope")
    slope.apply_change("set_points", points=3)
    slope.apply_change("accept_ratio", ratio="-1")
    build_exam(slope=5, slope_meaning=10)
    grade_responses(build=read_record_json("out")["exam"]["build"])
    assert (written.list_points()[0], slope.list_points()) == (10, [3, 0, 0, 3])


def test_number_is_accepted_relative_to_each_students_key(written):
    slope = written.select_part("slope")
    slope.submit_grade("s1", grade="0.5")
    mistake_id = slope.accept_suggestion(slope.get_settings("s1").shown_suggestions[0])
    assert slope.list_points() == [0, 2, 2, 2]
    slope.submit_grade("s2", grade="1")
    slope.apply_change("accept_ratio", ratio="−1")
    assert slope.list_points() == [2, 2, 1, 2]
    slope.apply_change("revert", change_id=mistake_id)
    assert slope.list_points() == [2, 0.5, 1, 2]


def test_number_option_is_offered_by_its_mistake(written):
    suggestions = written.select_part("intercept").get_settings().accept_suggestions
    assert suggestions
    assert all(item.label.startswith("the option explained by") for item in suggestions)


@pytest.mark.parametrize(
    ("words", "expected_label", "expected_points"),
    [
        ("sample 0", "the option “wrong 0a”", [1, 1, 0, 1]),
        ("centre", "exactly “Mean”", [1, 0, 1, 1]),
        ("50th", "“Q2”", [1, 1, None, 1]),
    ],
)
def test_commonest_wrong_answer_is_accepted_in_any_order_or_case(
    versions, words, expected_label, expected_points
):
    question = select_question(versions, words)
    suggestion = question.get_settings().accept_suggestions[0]
    assert (suggestion.label, suggestion.answer_count) == (expected_label, 2)
    question.accept_suggestion(suggestion)
    assert question.list_points() == expected_points


def test_invalid_action_is_refused_with_its_cause(written):
    slope = written.select_part("slope")
    for change_type, fields, expected in [
        ("set_points", {"points": 0}, "drop the part"),
        ("set_points", {"points": 2}, "already worth 2"),
        ("accept_ratio", {"ratio": "twice"}, "not one number"),
        ("accept_ratio", {"ratio": "0"}, "ratio cannot be 0"),
        ("accept_spelling", {"spelling": "rise"}, "only for short text"),
        ("accept_option", {"option_id": "B"}, "no such answer"),
        ("revert", {"change_id": 1}, "no longer in force"),
    ]:
        with pytest.raises(ProbgenError, match=expected):
            slope.apply_change(change_type, **fields)
    with pytest.raises(ProbgenError, match="has changed since it was shown"):
        slope.submit_grade("s0", grade="1", max_points=1)


def test_summary_reports_exam_file_points_that_screen_overrides(written):
    written.apply_change("set_points", points=4)
    assert not any("on screen holds" in note for note in grade_responses().notes)
    build_exam(slope_meaning=3)
    notes = grade_responses(build=read_record_json("out")["exam"]["build"]).notes
    assert any("the 4 that you set on screen holds" in note for note in notes)
