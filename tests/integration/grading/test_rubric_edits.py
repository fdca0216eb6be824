"""Tests of editing a part's rubric in the gradebook."""

import re
from pathlib import Path

import pytest
from support.grading import (
    ROSTER_CSV,
    build_versions_by_id,
    get_correct_answers,
    grade_responses,
    read_csv_rows,
    read_feedback,
    read_totals,
    write_csv_rows,
    write_edited_review_csv,
)
from support.rubrics import PartDriver, copy_cached_gradebook

from probgen.errors import ProbgenError
from probgen.grading.gradebook import open_gradebook
from probgen.model.plain_text import to_plain_text
from probgen.model.rubrics import DropPart, PartChangeEntry

MARKING = ["Names the slope of {{slope}}", "Says on average"]
JOSE, AL, BO = "0071", "0072", "0073"


def build_quiz(marking=MARKING):
    """Build a quiz whose parts 1b and 1c are written. Only 1b has marking points."""
    problem = {
        "type": "least-squares",
        "ask": ["slope", "meaning", "doubt"],
        "points": {"slope": 1, "meaning": 4, "doubt": 2},
        "parts": {
            "meaning": {"prompt": "Interpret it.", "answer": "A rate.", "marking": marking},
            "doubt": {"prompt": "Name a doubt.", "answer": "The sample is small."},
        },
    }
    return build_versions_by_id(problem, roster=ROSTER_CSV)


def create_gradebook():
    versions = build_quiz()
    rows = [{"id": key, **get_correct_answers(sheet, "Words.")} for key, sheet in versions.items()]
    rows[1]["1a"] = "<b>9</b>"
    grade_responses(write_csv_rows("answers.csv", *rows))
    return [sheet["problems"][0]["parts"][0]["answer"] for sheet in versions.values()]


@pytest.fixture
def slopes():
    return [slope.replace("-", "−") for slope in copy_cached_gradebook(create_gradebook)]


@pytest.fixture
def part(slopes):
    return PartDriver("least-squares", "meaning")


def list_item_texts(part, index):
    return [to_plain_text(grade.rubric[index].text) for grade in part.list_grades()]


def test_reweighted_item_regrades_ticked_answers_but_not_typed_grades(part):
    part.submit_grade(JOSE, ["key1"])
    part.submit_grade(AL, ["key1", "key2"])
    part.submit_grade(BO, ["key1"], grade="1")
    assert part.list_points() == [2, 4, 1]
    effect = part.preview_change("edit_item", item_id="key1", points=3)
    assert (effect.changed_total_count, effect.raised_count, effect.student_count) == (1, 1, 3)
    assert part.list_points() == [2, 4, 1]
    part.apply_change("edit_item", item_id="key1", points=3)
    assert part.list_points() == [3, 4, 1]
    assert part.session.undo_last_action() == ("", *part.key)
    assert part.list_points() == [2, 4, 1]
    assert part.session.undo_last_action() == (BO, *part.key)
    assert part.list_points() == [2, 4, None]


def test_edits_and_undo_reuse_the_sessions_state(part):
    with part.session.open_gradebook() as (_, expected_state):
        pass
    part.submit_grade(JOSE, ["key1"])
    part.add_item("No units", -1)
    part.apply_change("set_points", points=3)
    for _ in range(3):
        part.session.undo_last_action()
    with part.session.open_gradebook() as (_, state):
        assert state is expected_state


def test_rubric_counts_up_until_its_credits_are_deleted(part):
    deduction = part.add_item("No units", -0.5)
    part.submit_grade(JOSE, [deduction])
    part.submit_grade(AL, ["key1", deduction])
    assert part.list_points() == [0, 1.5, None]
    outcomes = [outcome for _, outcome in part.list_grades()[0].rubric_outcomes]
    assert outcomes == ["missed", "missed", "deducted"]
    assert "again: Al Wu." in part.preview_change("delete_credits").summary
    change_id = part.apply_change("delete_credits")
    assert part.list_points() == [3.5, None, None]
    part.apply_change("edit_item", item_id=deduction, points=0)
    assert part.list_points() == [4, None, None]
    part.apply_change("delete_item", item_id=deduction)
    assert part.list_points() == [4, None, None]
    part.apply_change("revert", change_id=change_id)
    assert part.list_points() == [0, 2, None]


def test_items_apply_to_automatic_points_of_autograded_answer(part):
    slope = part.select_part("slope")
    deduction, expected = slope.add_item("No working", -0.25), slope.list_points()
    assert expected[0] == expected[2] == 1
    slope.submit_grade(JOSE, [deduction])
    slope.submit_grade(BO, [slope.add_item("Right method", 0.5)])
    assert slope.list_points() == [0.75, expected[1], 1]


def test_deduction_is_subtracted_from_typed_grade(part):
    deduction = part.add_item("No units", -0.5)
    part.apply_change("delete_credits")
    part.submit_grade(JOSE, grade="1")
    part.submit_grade(JOSE, [deduction])
    assert part.list_points()[0] == 0.5


def test_credits_are_capped_before_deductions(part):
    part.apply_change("edit_item", item_id="key1", points=3)
    part.submit_grade(AL, ["key1", "key2", part.add_item("No units", -0.5)])
    assert part.list_points()[1] == 3.5
    grade_responses()
    assert "add up to 5, and are capped at 4 before deductions." in read_feedback(AL)


def test_change_description_has_placeholders(part):
    description = part.preview_change("delete_item", item_id="key1").description
    assert description == "Delete the item “Names the slope of {{slope}}”."


def test_answer_is_pending_when_its_last_credit_is_deleted_or_unticked(part):
    part.submit_grade(JOSE, ["key1"])
    part.submit_grade(AL, ["key1", part.add_item("No units", -1)])
    part.submit_grade(BO, ["key1", "key2"])
    assert part.preview_change("delete_item", item_id="key1").reopened_count == 2
    change_id = part.apply_change("delete_item", item_id="key1")
    assert part.list_points() == [None, None, 2]
    with pytest.raises(ProbgenError, match="rubric has changed"):
        part.submit_grade(JOSE, ["key1"])
    part.submit_grade(BO, ())
    part.apply_change("revert", change_id=change_id)
    assert part.list_points() == [2, 1, None]


def test_key_item_keeps_each_students_wording_until_reworded(part, slopes):
    assert len(set(slopes)) > 1
    assert part.get_settings().rubric[0].text == MARKING[0]
    part.apply_change("edit_item", item_id="key1", text=MARKING[0], points=1)
    assert list_item_texts(part, 0) == [f"Names the slope of {slope}" for slope in slopes]
    part.apply_change("edit_item", item_id="key1", text="Uses {{answer.slope}} or $b={{slope}}$")
    assert list_item_texts(part, 0)[1] == f"Uses <b>9</b> or $b={slopes[1].replace('−', '-')}$"
    part.apply_change("edit_item", item_id="key1", text="{{marking_point}}, with units")
    assert list_item_texts(part, 0)[2] == f"Names the slope of {slopes[2]}, with units"


def test_written_part_without_marking_points_has_one_full_credit(part):
    doubt = part.select_part("doubt")
    doubt.submit_grade(JOSE, [item.id for item in doubt.get_settings().rubric])
    assert doubt.list_points() == [2, None, None]


def test_invalid_edit_is_refused_with_its_cause(part):
    for fields, expected in [
        ({"text": "Uses {{slop}}"}, r"\{\{slop\}\} is not a placeholder.* slope, .*answer\.slope"),
        ({"text": "Uses {{my slope}}"}, "not a placeholder"),
        ({"text": "Uses {{slope"}, "not a placeholder"),
        ({"text": "Uses ${{answer.slope}}$"}, "outside the \\$ signs"),
        ({"text": r"Uses $\input{x}$"}, "input"),
        ({"text": "  "}, "needs a text"),
        ({"text": "x" * 501}, "500 characters"),
        ({"points": 4.5}, "from −4 to 4"),
        ({"points": float("nan")}, "from −4 to 4"),
    ]:
        with pytest.raises(ProbgenError, match=expected):
            part.apply_change("add_item", **{"text": "Valid", "points": 1} | fields)
    assert len(part.get_settings().rubric) == 2


def test_exports_report_items_and_stale_copy_changes_no_grade(part):
    deduction = part.add_item("Used {{answer.slope}}.", -0.5)
    part.submit_grade(AL, ["key2", deduction])
    grade_responses()
    stale_copy = write_edited_review_csv("copy.csv", {(JOSE, "1b"): "3"})
    part.apply_change("edit_item", item_id="key2", points=1)
    grade_responses(marks=stale_copy)
    assert read_totals() == {JOSE: 4, AL: 0.5, BO: 1}
    feedback = re.sub(r"</?strong[^>]*>", "", read_feedback(AL))
    assert re.search(r"Names the slope of \S+ This was missing", feedback)
    assert "Says on average. You earned this (+1)." in feedback
    assert "Used &lt;b&gt;9&lt;/b&gt;. This was deducted (−0.5)." in feedback
    row = next(row for row in read_csv_rows("out-marks/to-mark.csv") if row["mark"] == "0.5")
    assert row["marking points"].endswith("average. [+1] (3) Used <b>9</b>. [−0.5]")
    with open_gradebook(Path("out-marks")) as gradebook:
        assert [item.source_file for item in gradebook.decisions] == ["", "copy.csv"]
        assert all(
            re.fullmatch(r"[-\d]+T[\d:.]+Z", item.decided_at) for item in gradebook.decisions
        )


def test_rebuild_rewords_marking_points_but_cannot_rearrange_a_used_rubric(part):
    part.submit_grade(JOSE, ["key2"])
    build_quiz([MARKING[0], "Says predicted"])
    assert list_item_texts(part, 1)[0] == "Says predicted"
    build_quiz(["Gives the units", *MARKING])
    (note,) = grade_responses().notes
    assert "other marking points for meaning of least-squares" in note
    assert (part.list_points()[0], list_item_texts(part, 1)[0]) == (2, MARKING[1])


def test_grade_reports_changes_to_part_that_no_script_has(slopes):
    with open_gradebook(Path("out-marks")) as gradebook:
        gradebook.add_part_change(
            PartChangeEntry(
                id=1, problem_id="old", part_id="slope", change=DropPart(), max_points=1
            )
        )
        gradebook.commit()
    (note,) = grade_responses().notes
    assert note.startswith("No script has slope of old")
