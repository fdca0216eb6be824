"""Tests of grading answer files that a student saved under two different names."""

import json
import os
from pathlib import Path

import pytest
from support.grading import (
    build_versions_by_id,
    get_correct_answers,
    grade_responses,
    read_totals,
    write_csv_rows,
    write_edited_review_csv,
    write_saved_answers,
)

from probgen.cli_output import list_grading_notes


@pytest.fixture
def version():
    points = {"slope": 1, "intercept": 1}
    return build_versions_by_id({"type": "least-squares", "ask": list(points), "points": points})[
        "A"
    ]


def write_two_submissions(version, first_name, second_name):
    """Write an older incomplete answer file and a newer complete file; return both paths.

    The files have the format of the previous release's homework page.
    """
    first = write_saved_answers(
        "first.json", version, get_correct_answers(version) | {"1b": ""}, first_name
    )
    os.utime(first, (1e9, 1e9))
    return first, write_saved_answers(
        "second.json", version, get_correct_answers(version), second_name
    )


@pytest.mark.parametrize(
    ("reply", "expected"), [("Ann Lee", {"Ann Lee": 2}), ("Ann Le", {"Ann Le": 1, "Ann Lee": 2})]
)
def test_grade_creates_review_item_for_names_differing_by_typo(version, reply, expected):
    first, second = write_two_submissions(version, "Ann Le", "Ann Lee")
    grade_responses(first)
    (note,) = list_grading_notes(grade_responses(second))
    assert '"Ann Le" may be the student who saved second.json as "Ann Lee"' in note
    assert not grade_responses(
        write_edited_review_csv("reply.csv", {("Ann Le", "student"): reply})
    ).queries
    assert read_totals() == expected
    assert grade_responses(
        write_edited_review_csv("undo.csv", {("Ann Le", "student"): "auto"})
    ).queries


def test_grade_transfers_manual_grade_from_former_name(version):
    first, second = write_two_submissions(version, "Annie", "Ann Lee")
    second.write_text(json.dumps(json.loads(second.read_text()) | {"former_names": ["annie"]}))
    grade_responses(
        first, second, write_csv_rows("given.csv", {"id": "Annie", "part": "1a", "mark": "0.5"})
    )
    grade_responses(write_edited_review_csv("reply.csv", {("Annie", "student"): "Ann Lee"}))
    assert read_totals() == {"Ann Lee": 1.5}


@pytest.mark.parametrize("names", [("Ann Li", "Ann Wu"), ("s1001", "s1002")])
def test_grade_creates_no_review_item_for_distinct_students(version, names):
    assert not grade_responses(*write_two_submissions(version, *names)).queries


def test_merged_student_is_exported_under_corrected_name_only(version):
    grade_responses(*write_two_submissions(version, "Ann Lea", "Ann Lee"))
    grade_responses(write_edited_review_csv("reply.csv", {("Ann Lea", "student"): "Ann Lee"}))
    (feedback_path,) = Path("out-marks/feedback").iterdir()
    feedback = feedback_path.read_text("utf-8")
    assert "Feedback for Ann Lee" in feedback
    assert "Ann Lea" not in feedback + Path("out-marks/marks.csv").read_text("utf-8")
