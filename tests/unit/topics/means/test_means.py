"""Tests of the problem types for means: published examples, series and known mistakes."""

import pytest
from scipy import stats
from support import invariants
from support.helpers import (
    build_versions,
    extract_text,
    generate_instances,
    get_parts_by_id,
    write_file,
)
from support.invariants import assert_matches_published_values

from probgen.engine.numeric import special_functions
from probgen.engine.numeric.exact import Real
from probgen.errors import ProbgenError

# Student's sleep data, with the results of the examples in R's ?t.test and ?sleep.
FIRST = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
SECOND = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]
# NIST/SEMATECH e-Handbook of Statistical Methods, 7.4.3.3: resistors at three temperatures.
RESISTORS = {
    "low": [6.9, 5.4, 5.8, 4.6, 4.0],
    "medium": [8.3, 6.8, 7.8, 9.2, 6.5],
    "high": [8.0, 10.5, 8.1, 6.9, 9.3],
}


def write_paired_data():
    write_file("d.csv", "a,b\n" + "".join(f"{a},{b}\n" for a, b in zip(FIRST, SECOND, strict=True)))
    return {"data": "d.csv", "x": "a"}


def write_grouped_data(by_name):
    rows = (f"{value},{name}\n" for name, values in by_name.items() for value in values)
    write_file("d.csv", "score,group\n" + "".join(rows))
    return {"data": "d.csv", "x": "score", "by": "group"}


def test_paired_means_matches_r_sleep_example():
    (problem,) = generate_instances({"type": "paired-means", **write_paired_data(), "y": "b"})
    assert_matches_published_values(
        problem, t="-4.0621", df="9", p="0.002833", low="-2.4598858", high="-0.7001142"
    )
    assert_matches_published_values(problem, mean="-1.58", null="0", tails="2")
    assert problem["data"].keys() == {"x1", "x2"}
    assert "outlier or strong skew" in get_parts_by_id(problem)["conditions"]["answer"]


def test_two_means_matches_r_sleep_example():
    problem_table = {"type": "two-means", **write_grouped_data({"one": FIRST, "two": SECOND})}
    (welch,), (pooled,) = (
        generate_instances(problem_table),
        generate_instances(problem_table | {"variances": "pooled"}),
    )
    assert_matches_published_values(
        welch, t="-1.8608", df="17.776", p="0.07939", low="-3.3654832", high="0.2054832"
    )
    assert_matches_published_values(pooled, df="18", p="0.07919", low="-3.363874", high="0.203874")
    assert get_parts_by_id(welch)["df"]["accept"][0] == "17.0"  # as a table rounds it


@pytest.mark.parametrize("given", ["data", "summary", "output"])
def test_anova_matches_nist_resistor_example(given):
    (problem,) = generate_instances(
        {"type": "one-way-anova", **write_grouped_data(RESISTORS), "given": given}
    )
    assert_matches_published_values(
        problem, f="9.59", ss_between="27.897", ss_within="17.45", p="0.003"
    )


def test_one_mean_with_user_data_requires_null_for_hypothesis_test():
    problem_table = {"type": "one-mean", **write_paired_data()}
    assert "decision" not in get_parts_by_id(generate_instances(problem_table)[0])
    assert_matches_published_values(
        generate_instances(problem_table | {"null": 0})[0],
        t="1.3257",
        p="0.2176",
        sd="1.78901",
        se="0.5657",
    )
    with pytest.raises(ProbgenError, match="Set null"):
        generate_instances(problem_table | {"task": "test"})


def test_means_data_file_gives_each_student_a_distinct_sample():
    write_file("d.csv", "x\n" + "".join(f"{n * 37 % 101}\n" for n in range(100)))
    versions = generate_instances(
        {"type": "one-mean", "data": "d.csv", "sample": 10, "null": 50}, 3
    )
    assert len({tuple(version["data"]["x"]) for version in versions}) == 3
    for version in versions:
        invariants.assert_all_invariants(version, is_generated=False)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"type": "summary-statistics"}, {"type": "one-mean"}),
        ({"type": "one-mean", "sigma": True, "task": "test"}, {"type": "one-mean", "sigma": True}),
        ({"type": "paired-means", "task": "interval"}, {"type": "paired-means", "task": "test"}),
        ({"type": "two-means", "given": "data"}, {"type": "one-way-anova"}),
    ],
)
def test_means_follow_up_inherits_givens_of_series_root(first, second):
    for version in build_versions(first | {"id": "a"}, second | {"follows": "a"}, versions=2):
        series_root, follow_up = version["problems"]
        shared = series_root["givens"].keys() & follow_up["givens"].keys() - {"tails"}
        assert shared and all(series_root["givens"][n] == follow_up["givens"][n] for n in shared)
        invariants.assert_matches_oracle(follow_up)


@pytest.mark.parametrize(
    ("problem", "part", "why"),
    [
        ({"type": "one-mean", "n": 9}, "low", "used z for t"),
        ({"type": "one-mean"}, "df", "used n as"),
        ({"type": "paired-means"}, "se", "as independent samples"),
        ({"type": "two-means"}, "se", "added the two standard errors"),
        ({"type": "one-way-anova"}, "f_critical", "swapped"),
    ],
)
def test_means_part_lists_common_mistake(problem, part, why):
    assert any(
        why in mistake["why"]
        for mistake in get_parts_by_id(generate_instances(problem)[0])[part]["mistakes"]
    )


def test_two_means_sds_differ_between_groups_and_versions():
    versions = generate_instances({"type": "two-means", "given": "data"}, 8)
    sds = [
        (parts["sd1"]["answer"], parts["sd2"]["answer"]) for parts in map(get_parts_by_id, versions)
    ]
    assert len(set(sds)) == 8 and all(first != second for first, second in sds)


def test_paired_means_prints_data_heading_with_unit():
    (problem,) = generate_instances({"type": "paired-means", "scenario": "checkout-scanners"})
    assert "Checkout time (seconds)" in extract_text(problem["intro"])


def test_anova_accepts_sum_of_squares_from_printed_mean_square():
    for problem in generate_instances(
        {"type": "one-way-anova", "given": "output", "ask": ["ss_within"]}, 4
    ):
        value = {name: float(quantity["value"]) for name, quantity in problem["values"].items()}
        printed_mean_square = (
            round(value["ms_within"], problem["printed"]["ms_within"]) * value["df_within"]
        )
        low, high = map(float, problem["parts"][0]["accept"])
        assert low <= round(printed_mean_square, 2) <= high


@pytest.mark.parametrize("df", ["3", "7.31", "42.586", "100000"])
@pytest.mark.parametrize("area", ["0.0001", "0.025", "0.25"])
def test_compute_t_critical_matches_scipy(area, df):
    t = special_functions.compute_t_critical(Real.of(area), Real.of(df))
    assert float(t) == pytest.approx(stats.t.isf(float(area), float(df)), rel=1e-9)
    assert abs(special_functions.compute_t_tail(t, Real.of(df)) / Real.of(area) - 1) < 1e-20
