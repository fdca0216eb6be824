"""Tests of the proportion and chi-square problem types: published examples and known mistakes."""

from collections import Counter

import pytest
from support import invariants
from support.helpers import (
    build_versions,
    extract_text,
    generate_instances,
    get_parts_by_id,
    write_file,
)
from support.invariants import assert_matches_published_values
from support.variations import list_compatible_scenarios

# The examples in R's ?chisq.test: party by gender, from Agresti (2007), and a table of 2 × 2.
PARTIES = {
    "F": {"Democrat": 762, "Independent": 327, "Republican": 468},
    "M": {"Democrat": 484, "Independent": 239, "Republican": 477},
}
SMALL = {"first": {"yes": 12, "no": 7}, "second": {"yes": 5, "no": 9}}


def write_category_data(counts):
    write_file("d.csv", "\n".join(["answer", *Counter(counts).elements()]))
    return {"data": "d.csv", "x": "answer"}


def write_two_way_data(rows):
    lines = (f"{name},{row}\n" * n for row, counts in rows.items() for name, n in counts.items())
    write_file("d.csv", "answer,group\n" + "".join(lines))
    return {"data": "d.csv", "x": "answer", "by": "group"}


def test_chi_square_table_matches_agresti_example():
    (problem,) = generate_instances({"type": "chi-square-table", **write_two_way_data(PARTIES)})
    assert_matches_published_values(problem, chi2="30.07", df="2", p="0.0000002954")
    assert problem["data"] == {"row1": ["762", "327", "468"], "row2": ["484", "239", "477"]}


def test_chi_square_table_applies_yates_correction_only_if_requested():
    problem_table = {"type": "chi-square-table", **write_two_way_data(SMALL)}
    (corrected,), (plain,) = (
        generate_instances(problem_table | {"yates": "corrected"}),
        generate_instances(problem_table),
    )
    assert_matches_published_values(corrected, p="0.2276")
    assert "left out the correction" in [
        m["why"] for m in get_parts_by_id(corrected)["chi2"]["mistakes"]
    ]
    (pooled,) = generate_instances({"type": "two-proportions", **write_two_way_data(SMALL)})
    assert pooled["values"]["p"]["value"] == plain["values"]["p"]["value"]
    assert "need caution" in get_parts_by_id(pooled)["conditions"]["answer"]


def test_chi_square_fit_matches_r_documentation():
    (even,) = generate_instances(
        {"type": "chi-square-fit", **write_category_data({"A": 20, "B": 15, "C": 25})}
    )
    assert_matches_published_values(even, chi2="2.5", df="2", p="0.2865")
    assert even["data"] == {"observed": ["20", "15", "25"]}
    data_options = write_category_data({"A": 89, "B": 37, "C": 30, "D": 28, "E": 2})
    (uneven,) = generate_instances(
        {"type": "chi-square-fit", **data_options, "shares": [0.4, 0.2, 0.2, 0.19, 0.01]}
    )
    assert_matches_published_values(uneven, chi2="5.7947", df="4", p="0.215")
    assert "need caution" in get_parts_by_id(uneven)["conditions"]["answer"]


def test_one_proportion_matches_nist_wafer_example():
    """Compare with the NIST/SEMATECH e-Handbook of Statistical Methods, section 7.2.4."""
    data_options = write_category_data({"good": 174, "bad": 26}) | {
        "success": "bad",
        "alternative": "greater",
    }
    (problem,) = generate_instances({"type": "one-proportion", **data_options, "null": 0.1})
    assert_matches_published_values(problem, z="1.414", null="0.1", tails="1")


def test_chi_square_table_samples_requested_row_count_from_data_file():
    for problem in generate_instances(
        {"type": "chi-square-table", **write_two_way_data(PARTIES), "sample": 150}, 2
    ):
        assert sum(int(cell) for row in problem["data"].values() for cell in row) == 150
        invariants.assert_all_invariants(problem, is_generated=False)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"type": "two-way-table"}, {"type": "chi-square-table"}),
        (
            {"type": "one-proportion", "task": "interval"},
            {"type": "one-proportion", "task": "test"},
        ),
        ({"type": "two-proportions", "task": "test"}, {"type": "two-proportions"}),
    ],
)
def test_counts_follow_up_inherits_sample_size_of_series_root(first, second):
    for version in build_versions(first | {"id": "a"}, second | {"follows": "a"}, versions=2):
        series_root, follow_up = version["problems"]
        assert series_root["givens"]["n"] == follow_up["givens"]["n"]
        invariants.assert_matches_oracle(follow_up)


@pytest.mark.parametrize(
    ("type_id", "part", "why"),
    [
        ("one-proportion", "se", "used the sample proportion"),
        ("two-proportions", "se", "did not pool"),
        ("chi-square-fit", "chi2", "divided by the observed"),
        ("chi-square-table", "df", "number of cells"),
    ],
)
def test_counts_part_lists_common_mistake(type_id, part, why):
    versions = generate_instances({"type": type_id, "outcome": "significant"}, 6)
    assert any(
        why in mistake["why"] for v in versions for mistake in get_parts_by_id(v)[part]["mistakes"]
    )


@pytest.mark.parametrize("type_id", ["chi-square-fit", "chi-square-table"])
def test_each_counts_scenario_generates_equal_workload(type_id):
    for scenario in list_compatible_scenarios({"type": type_id}):
        invariants.assert_equal_workload(
            generate_instances({"type": type_id, "scenario": scenario}, 6)
        )


def test_chi_square_critical_value_answer_has_two_decimal_places():
    (problem,) = generate_instances(
        {"type": "chi-square-fit", "scenario": "wildflower-mix", "ask": ["chi2_critical"]}
    )
    assert problem["parts"][0]["answer"] == "7.81"


def test_find_the_error_solution_starts_from_expected_count():
    (problem,) = generate_instances({"type": "find-the-error", "task": "chi-square-table"})
    assert r"\text{Line 1:} \quad E =" in extract_text(problem["intro"])


def test_chi_square_table_reorders_data_file_categories_to_match_scenario():
    rows = {"No dog": {"Not weekly": 40, "Weekly": 20}, "Dog": {"Not weekly": 10, "Weekly": 30}}
    (problem,) = generate_instances(
        {"type": "chi-square-table", **write_two_way_data(rows), "scenario": "pets-and-walks"}
    )
    assert problem["data"] == {"row1": ["30", "10"], "row2": ["20", "40"]}
