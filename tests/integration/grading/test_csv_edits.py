"""Tests of importing and reporting edits to marks.csv and to-mark.csv."""

import pytest
from support.grading import (
    ROSTER_CSV,
    build_versions_by_id,
    get_correct_answers,
    grade_responses,
    read_csv_rows,
    read_grades,
    write_csv_rows,
    write_edited_review_csv,
)

from probgen.errors import ProbgenError

GRADES_CSV, REVIEW_CSV = "out-marks/marks.csv", "out-marks/to-mark.csv"
PARTS = ["slope", "intercept", "slope_meaning"]


@pytest.fixture(autouse=True)
def answers():
    """Grade a class, and return the rows of correct answers by student id.

    The submitted answer to 1a of student 0071 is a date, and every 1c is pending.
    """
    problem = {"type": "least-squares", "ask": PARTS, "points": dict.fromkeys(PARTS, 3)}
    versions = build_versions_by_id(problem, roster=ROSTER_CSV)
    table = {
        name: {"id": name, **get_correct_answers(version, "Words.")}
        for name, version in versions.items()
    }
    grade_responses(
        write_csv_rows("answers.csv", *(table | {"0071": table["0071"] | {"1a": "4-Mar"}}).values())
    )
    return table


def write_grades_csv_with_edits(student, cells, target=GRADES_CSV):
    return write_csv_rows(
        target, *(row | cells if row["id"] == student else row for row in read_csv_rows(GRADES_CSV))
    )


def test_grade_replaces_date_answer_with_number_from_review_csv(answers):
    slope = answers["0071"]["1a"]
    write_edited_review_csv(REVIEW_CSV, {("0071", "1a"): slope}, "answer")
    assert f'1a of 0071 is now "{slope}", not "4-Mar".' in grade_responses().notes
    assert read_grades()["0071"]["1a"] == "3"
    grade_responses("answers.csv")
    assert read_grades()["0071"]["1a"] == "3"
    grade_responses(write_csv_rows("later.csv", {"id": "0071", "1a": "987"}))
    assert read_grades()["0071"]["1a"] == "0"


@pytest.mark.parametrize("text", ["04-Mar", "46450"])
def test_grade_ignores_reformatted_date_in_review_csv(text):
    assert not grade_responses(
        write_edited_review_csv("copy.csv", {("0071", "1a"): text}, "answer")
    ).notes
    assert read_grades()["0071"]["1a"] == ""


@pytest.mark.parametrize(
    ("column", "text", "expected"),
    [
        ("answer", "Other words.", '1c of 0072 ("Other words."). Correct an answer in your table'),
        ("out of", "7", '"out of" column was not entered for 1c of 0072.'),
        ("mark", "", 'kept: 1c of 0072. Type another mark, or "auto"'),
        ("comment", "", 'kept: 1c of 0072. Type "-"'),
    ],
)
def test_grade_warns_of_ignored_review_csv_edit(column, text, expected):
    grade_responses(
        write_csv_rows("given.csv", {"id": "0072", "part": "1c", "mark": "2", "comment": "Close."})
    )
    write_edited_review_csv(REVIEW_CSV, {("0072", "1c"): text}, column)
    assert expected in grade_responses().notes[0]
    assert read_grades()["0072"]["1c"] == "2"


@pytest.mark.parametrize("target", [GRADES_CSV, "copy.csv"])
def test_grade_warns_of_ignored_grades_csv_edits(target):
    table = [row | {"bonus": "1"} for row in read_csv_rows(GRADES_CSV)]
    table[1]["total"], table[2]["1a"] = "8", ""
    write_csv_rows(target, *table)
    notes = (grade_responses() if target == GRADES_CSV else grade_responses(target)).notes
    assert 'kept: 1a of 0073. Type another mark, or "auto"' in notes[0]
    assert "these totals were not entered: 0072 (8)." in notes[1]
    assert "were not entered: bonus." in notes[2]


def test_grade_does_not_warn_of_total_consistent_with_corrected_cell():
    write_grades_csv_with_edits("0072", {"1a": "1", "total": "4"}, "copy.csv")
    assert grade_responses("copy.csv").notes == ("Your mark for 1a of 0072 is now 1, not 3.",)


def test_grade_conflict_error_names_both_files_and_values():
    write_grades_csv_with_edits("0073", {"1c": "1"})
    write_edited_review_csv(REVIEW_CSV, {("0073", "1c"): "2"})
    expected = (
        r'to-mark.csv, row 5: it gives 1c of 0073 the mark "2", but .*marks.csv, row 4 gives "1"'
    )
    with pytest.raises(ProbgenError, match=expected):
        grade_responses()


def test_grade_warns_of_other_exams_grades_and_lists_every_change(answers):
    cells = {"1a": "0", "1b": "0", "1c": "1", "total": "1"}
    other = write_csv_rows("other.csv", *({"id": student, **cells} for student in answers))
    assert "may be another exam's" in grade_responses("answers.csv", other).rejections[0]
    (note,) = grade_responses(marks=other).notes
    assert "may be another exam's" in note and note.count(" from ") == 9
    assert "1a of 0071 from empty to 0, 1b of 0071 from 3 to 0" in note
