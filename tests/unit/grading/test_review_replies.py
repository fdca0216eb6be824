"""Tests of the validation of review item resolutions against the item's choices."""

import pytest
from support.grading import (
    ROSTER_CSV,
    build_versions_by_id,
    get_correct_answers,
    grade_responses,
    write_edited_review_csv,
    write_saved_answers,
)

from probgen import ProbgenError


def test_grade_accepts_only_attempt_number_listed_in_review_item_choices():
    problem = {"type": "least-squares", "ask": ["slope", "slope_meaning"]}
    version = build_versions_by_id(problem, roster=ROSTER_CSV)["0071"]
    for name, text in (("first.json", "Step 3: it rises."), ("second.json", "Step 3: it falls.")):
        path = write_saved_answers(name, version, get_correct_answers(version, text))
        result = grade_responses(path)
    (review_item,) = result.queries
    assert review_item.choices == ("1", "2") and " 3: " in review_item.text

    with pytest.raises(ProbgenError, match="there is no attempt 3"):
        grade_responses(marks=write_edited_review_csv("third.csv", {("0071", "attempt"): "3"}))
    result = grade_responses(
        marks=write_edited_review_csv("second.csv", {("0071", "attempt"): "2"})
    )
    assert not result.queries and result.scripts[0].marks[1].answer == "Step 3: it falls."
