"""Tests of the search of problem types."""

import pytest

from probgen.services.type_search import search_type_ids


@pytest.mark.parametrize(
    ("query", "expected_id"),
    [
        ("central limit theorem", "central-limit"),
        ("2-sample t test", "two-means"),
        ("Welch's t-test", "two-means"),
        ("1-prop z test", "one-proportion"),
        ("χ² goodness of fit", "chi-square-fit"),
        ("chi-squared independence", "chi-square-table"),
        ("box plots", "read-a-plot"),
        ("CI for the slope", "slope-test"),
        ("Bayes' theorem", "probability-rules"),
    ],
)
def test_search_finds_type_by_usual_name(query, expected_id):
    type_ids = search_type_ids(query)
    assert expected_id in type_ids and len(type_ids) <= 2


def test_search_prefers_whole_phrase():
    assert search_type_ids("2-sample t test") == ["two-means"]
    assert search_type_ids("paired two sample for means") == ["paired-means"]
