"""Tests of the `direction` option: its catalogue listing, errors and build notes."""

import pytest
from support.helpers import build_and_join_notes, generate_instances, write_file

import probgen
from probgen.errors import ProbgenError


@pytest.mark.parametrize(
    ("type_id", "is_listed"),
    [("least-squares", True), ("one-mean", True), ("normal", False), ("study-design", False)],
)
def test_catalogue_lists_direction_only_for_types_with_trend(type_id, is_listed):
    [entry] = probgen.catalogue(type_id).types
    assert ("direction" in {option.name for option in entry.options}) == is_listed


@pytest.mark.parametrize("type_id", ["two-way-table", "study-design", "random-variable"])
def test_direction_option_raises_error_for_type_without_trend(type_id):
    with pytest.raises(ProbgenError, match=f"{type_id} has no trend, so direction does not apply"):
        generate_instances({"type": type_id, "direction": "positive"})


def test_build_reports_limited_effect_of_direction_unless_follow_up_uses_it():
    first = {"type": "summary-statistics", "direction": "negative"}
    assert "direction only limits the choice of scenario" in build_and_join_notes(first)
    assert "direction" not in build_and_join_notes(first, {"type": "one-mean", "follows": True})


def test_build_reports_direction_as_unused_with_user_data():
    write_file("own.csv", "x,y\n1,2\n2,5\n3,5\n4,9\n5,12\n")
    problem = {"type": "least-squares", "data": "own.csv", "direction": "negative"}
    assert "direction is not used" in build_and_join_notes(problem)
