"""Tests of rescaling manual grades when a part's maximum points change."""

import sqlite3
from contextlib import closing
from pathlib import Path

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
from support.helpers import read_record_json

from probgen.services.grading_session import GradeInput, GradingSession

PARTS = ["slope", "intercept", "slope_meaning"]


def build_paper(points):
    """Build a quiz with `points` per part, and return its build code and versions by id.

    Part 1c is a written part.
    """
    problem = {"type": "least-squares", "ask": PARTS, "points": dict.fromkeys(PARTS, points)}
    versions = build_versions_by_id(problem, roster=ROSTER_CSV)
    return read_record_json("out")["exam"]["build"], versions


def write_answers(versions, written, name="answers.csv"):
    pairs = zip(versions.items(), written, strict=True)
    return write_csv_rows(
        name, *({"id": key, **get_correct_answers(version, text)} for (key, version), text in pairs)
    )


def read_part_grades(label="1c"):
    return [row[label] for row in read_grades().values()]


def write_manual_grades(*values):
    entries = {(student, "1c"): value for student, value in zip(read_grades(), values, strict=True)}
    return write_edited_review_csv("marked.csv", entries)


def delete_stored_maxima():
    """Remove `max_points` from the stored decisions, to match the previous release."""
    with closing(sqlite3.connect("out-marks/markbook.sqlite")) as connection, connection:
        connection.execute(
            "UPDATE rulings SET ruling = "
            "CAST(json_remove(CAST(ruling AS TEXT), '$.max_points') AS BLOB)"
        )


@pytest.mark.parametrize("source", ["table", "to-mark", "grid", "previous release"])
def test_grade_rescales_manual_grades_to_points_of_selected_build(source):
    first_code, versions = build_paper(3)
    given = ["3", "1", "0"]
    grade_responses(write_answers(versions, given if source == "table" else ["Words."] * 3))
    if source == "grid":
        pairs = zip(read_grades().values(), given, strict=True)
        grade_responses(write_csv_rows("grid.csv", *(row | {"1c": mark} for row, mark in pairs)))
    elif source != "table":
        grade_responses(write_manual_grades(*given))
    if source == "previous release":
        delete_stored_maxima()

    second_code, _ = build_paper(2)
    grade_responses()
    assert read_part_grades() == given
    assert grade_responses(build=second_code).notes == (
        "The points of 1c changed, so your marks were rescaled: 0071 from 3 of 3 to 2 of 2, "
        "0072 from 1 of 3 to 0.666667 of 2.",
    )
    assert not grade_responses().notes
    assert read_part_grades() == ["2", "0.666667", "0"]
    assert "0071 from 2 of 2 to 3 of 3" in grade_responses(build=first_code).notes[0]
    assert read_part_grades() == given


def test_grade_rescales_grades_in_csv_copied_before_points_change():
    _, versions = build_paper(2)
    grade_responses(write_answers(versions, ["Words."] * 3))
    write_manual_grades("2", "1", "")
    write_csv_rows(
        "grid.csv", *(r | {"1a": "1"} if r["id"] == "0073" else r for r in read_grades().values())
    )
    grade_responses(build=build_paper(4)[0])
    grade_responses("marked.csv", "grid.csv")
    assert read_part_grades() == ["4", "2", ""]
    assert read_part_grades("1a") == ["4", "4", "2"]


def test_grade_does_not_rescale_grades_entered_after_points_change():
    first_code, versions = build_paper(2)
    grade_responses(write_answers(versions, ["1", "1", "Words."]))
    grade_responses(build=build_paper(4)[0])
    grade_responses(write_answers(versions, ["1", "3", "Words."], "later.csv"))
    screen = GradingSession(Path("out"))
    subject = grade_responses().scripts[2].marks[2].target_hash
    screen.submit_grades([GradeInput("0073", "1c", subject, grade="1")])
    grade_responses()
    assert read_part_grades() == ["2", "3", "1"]
    grade_responses(build=first_code)
    assert read_part_grades() == ["1", "1.5", "0.5"]


def test_grade_holds_manual_grade_with_unknown_maximum():
    first_code, versions = build_paper(2)
    second_code, _ = build_paper(4)
    assert grade_responses(write_answers(versions, ["2", "1", "0"])).needs_paper
    grade_responses(build=first_code)
    assert read_part_grades() == ["2", "1", "0"]
    assert "were out of: 1c of 0071, 1c of 0072." in grade_responses(build=second_code).notes[0]
    assert read_part_grades() == ["", "", "0"]
    assert (
        "your mark of 1 was out of" in read_csv_rows("out-marks/to-mark.csv")[-1]["why it is here"]
    )
    grade_responses(write_edited_review_csv("marked.csv", {("0072", "1c"): "1"}))
    assert read_part_grades() == ["", "1", "0"]
