"""Tests of the model answers that describe a distribution, an association or a condition."""

import numpy as np
import pytest
from scipy import stats
from support import invariants
from support.helpers import (
    build_and_join_notes,
    extract_text,
    generate_instances,
    get_correct_option,
    get_parts_by_id,
    write_file,
)

from probgen.errors import ProbgenError
from probgen.topics.common.sampling.clusters import is_multimodal
from probgen.topics.describing.univariate_plots import UnivariatePlot


def compute_integer_quantiles(distribution, size):
    """Return `size` evenly spaced quantiles of `distribution`, rounded to integers."""
    return np.rint(distribution.ppf((np.arange(size) + 0.5) / size)).astype(int).tolist()


NEAR_200 = compute_integer_quantiles(stats.norm(200, 15), 31)
CLAIMS = [*NEAR_200, 250_000]
TWO_CLUSTERS = [10, 11, 12, 12, 13, 14, 10, 40, 41, 42, 43, 44, 45, 42]
BIMODAL = compute_integer_quantiles(stats.norm(20, 3), 25) + compute_integer_quantiles(
    stats.norm(60, 3), 30
)


def create_data_problem(type_id, rows, heading="Amount", **options):
    write_file("own.csv", "\n".join([heading, *map(str, rows)]))
    return {"type": type_id, "data": "own.csv", **options}


def generate_part_answer(problem, part_id):
    return get_parts_by_id(generate_instances(problem)[0])[part_id]["answer"]


def create_two_way_table_problem(first_percent, second_percent, **options):
    counts = {"Yes,A": first_percent, "No,A": 100 - first_percent}
    counts |= {"Yes,B": 2 * second_percent, "No,B": 200 - 2 * second_percent}
    rows = [row for row, count in counts.items() for _ in range(count)]
    return create_data_problem("two-way-table", rows, "Vote,Town", x="Vote", by="Town", **options)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (TWO_CLUSTERS, True),
        ([*TWO_CLUSTERS, 70, 71, 73, 74], True),
        (
            compute_integer_quantiles(stats.norm(30, 5), 60)
            + compute_integer_quantiles(stats.norm(55, 5), 60),
            True,
        ),
        (CLAIMS, False),
        ([1] * 9 + [2] * 12 + [3] * 8, False),
        ([10] * 9 + [20] * 12 + [30] * 8, False),
        ([5] * 10, False),
        (list(range(20)) * 30, False),
    ],
)
def test_is_multimodal_finds_clusters_but_not_ties(values, expected):
    assert is_multimodal(values) == expected


@pytest.mark.parametrize("size", [10, 20, 50, 200])
def test_is_multimodal_rarely_flags_normal_samples(size):
    samples = np.random.RandomState(size).normal(50, 10, (200, size)).round()
    assert sum(is_multimodal(sample.tolist()) for sample in samples) <= 8


@pytest.mark.parametrize("given", ["data", "summary"])
@pytest.mark.parametrize(
    ("values", "finding"),
    [
        (CLAIMS, "an extreme outlier or very strong skew"),
        ([-9000, *NEAR_200, 9400], "an extreme outlier or very strong skew"),
        (TWO_CLUSTERS, "separate clusters"),
        ([0, 1] * 6, "no more than two different values"),
        ([*range(10), 90], "an outlier or strong skew"),
    ],
)
def test_t_condition_reports_departure_from_normality(values, finding, given):
    [problem] = generate_instances(create_data_problem("one-mean", values, given=given))
    answer = get_parts_by_id(problem)["conditions"]["answer"]
    assert finding in answer
    assert "need caution" in answer
    assert (finding in extract_text(problem["intro"])) == (given == "summary")


@pytest.mark.parametrize("values", [NEAR_200, compute_integer_quantiles(stats.expon(0, 50), 60)])
def test_t_condition_accepts_large_sample_without_extreme_skew(values):
    assert "approximately normal" in generate_part_answer(
        create_data_problem("one-mean", values), "conditions"
    )


def test_t_condition_reports_too_few_values_for_sample_of_three():
    assert "too few values" in generate_part_answer(
        create_data_problem("one-mean", [4, 6, 7]), "conditions"
    )


@pytest.mark.parametrize("given", ["data", "summary"])
def test_t_condition_reports_extreme_outlier_in_group_or_differences(given):
    pairs = list(zip(CLAIMS, [190, *reversed(NEAR_200)], strict=True))
    rows = [f"{first},{second}" for first, second in pairs]
    paired = create_data_problem("paired-means", rows, "Before,After", given=given)
    assert "extreme outlier" in generate_part_answer(paired, "conditions")
    rows = [row for first, second in pairs for row in (f"{first},A", f"{second},B")]
    grouped = create_data_problem(
        "two-means", rows, "Amount,Town", x="Amount", by="Town", given=given
    )
    assert "extreme outlier" in generate_part_answer(grouped, "conditions")


@pytest.mark.parametrize("plot", ["histogram", "dotplot", "stemplot"])
@pytest.mark.parametrize("values", [TWO_CLUSTERS, BIMODAL])
def test_read_a_plot_describes_clusters_and_reports_omitted_shape_part(values, plot):
    problem = create_data_problem("read-a-plot", values, plot=plot)
    [solved] = generate_instances(problem)
    invariants.assert_key_text_matches_data(solved)
    answer = get_parts_by_id(solved)["describe"]["answer"]
    assert "separate clusters" in answer
    assert "are outliers" not in answer
    assert 'the part "shape" is left out' in build_and_join_notes(problem)


def test_histogram_description_names_outliers_on_both_sides():
    [problem] = generate_instances(create_data_problem("read-a-plot", [20, *NEAR_200, 390, 395]))
    invariants.assert_key_text_matches_data(problem)
    answer = get_parts_by_id(problem)["describe"]["answer"]
    assert "below 50 is far from the rest, and is an outlier" in answer
    assert "The 2 values" in answer


def test_generated_histogram_reports_outlier_beyond_gap():
    answers = [
        get_parts_by_id(p)["describe"]["answer"]
        for p in generate_instances({"type": "read-a-plot"}, 30)
    ]
    with_gap = [answer for answer in answers if "no gaps" not in answer]
    assert with_gap
    assert all(answer.endswith(("is an outlier.", "are outliers.")) for answer in with_gap)


def test_dotplot_description_reports_too_few_values_for_sample_of_five():
    problem = create_data_problem("read-a-plot", [1, 2, 3, 4, 5], plot="dotplot")
    assert "too few values" in generate_part_answer(problem, "describe")


def test_univariate_plot_rejects_constant_sample():
    with pytest.raises(ProbgenError, match="every value is 7"):
        UnivariatePlot.from_values("dotplot", [7] * 12, 1)


def test_read_a_plot_omits_shape_part_for_boxplot_with_zero_iqr():
    rows = [f"{value},A" for value in [5] * 10 + [6]] + [f"{value},B" for value in range(12)]
    problem = create_data_problem("read-a-plot", rows, "Amount,Town", x="Amount", by="Town")
    assert "shape" not in get_parts_by_id(generate_instances(problem)[0])


@pytest.mark.parametrize(
    ("percent", "verdict", "phrase"),
    [
        (50, "No", "the same percentages"),
        (52, "No", "little or no association"),
        (57, "Yes", "weakly associated"),
        (70, "Yes", "is associated"),
    ],
)
def test_two_way_table_classifies_association_by_threshold(percent, verdict, phrase):
    [problem] = generate_instances(create_two_way_table_problem(50, percent))
    invariants.assert_all_invariants(problem, is_generated=False)
    assert get_correct_option(get_parts_by_id(problem)["association"]) == verdict
    assert phrase in get_parts_by_id(problem)["explain"]["answer"]


def test_two_way_table_omits_association_part_but_explains_borderline_data():
    problem = create_two_way_table_problem(50, 55)
    assert "either verdict is right" in generate_part_answer(problem, "explain")
    assert 'the part "association" is left out' in build_and_join_notes(problem)
    assert "left out" not in build_and_join_notes(problem | {"ask": ["joint"]})


@pytest.mark.parametrize("options", [{}, {"n": 100}, {"n": 137}, {"numbers": "realistic"}])
def test_generated_table_without_association_has_unequal_percentages(options):
    problems = generate_instances({"type": "two-way-table", **options}, 6)
    unlinked = [
        p for p in problems if get_correct_option(get_parts_by_id(p)["association"]) == "No"
    ]
    assert len(unlinked) == 3
    for parts in map(get_parts_by_id, unlinked):
        conditionals = (float(parts[n]["answer"]) for n in ("conditional", "other_conditional"))
        assert 0 < round(abs(next(conditionals) - next(conditionals)), 3) <= 0.031


def test_study_design_confounder_answer_is_no_only_for_experiment():
    for parts in map(
        get_parts_by_id, generate_instances({"type": "study-design", "study": "comparison"}, 4)
    ):
        is_experiment = get_correct_option(parts["kind"]) == "An experiment"
        assert parts["confounder"]["answer"].startswith("No." if is_experiment else "Yes.")


X = np.arange(1, 41)
NOISE = np.random.RandomState(3).normal(size=40)
SEPARATED_X = np.where(X > 20, X + 60, X)


@pytest.mark.parametrize(
    ("x", "y", "phrase"),
    [
        (X, 2 * X + 3 * NOISE, "no clear bend"),
        (X, 50 * np.tanh((X - 20.5) / 4) + NOISE, "bends"),
        (X, X + 9 * np.sin(X / 1.7) + NOISE, "bends"),
        (X[:5], X[:5] ** 2, "bends"),
        (X[:4], X[:4] ** 2, "too few points"),
        (X, 9 * X + 12 * NOISE * X / 8, "much wider at one end"),
        (SEPARATED_X, SEPARATED_X + 5 * NOISE, "separate clusters"),
        (X, X + NOISE + 40 * (X == 15) - 40 * (X == 25), "At least one point"),
    ],
)
def test_scatterplot_description_states_pattern_in_data(x, y, phrase):
    rows = [f"{first},{second:.1f}" for first, second in zip(x, y, strict=True)]
    problem = create_data_problem(
        "data-lab", rows, "Dose,Yield", x="Dose", y="Yield", ask=["describe"]
    )
    assert phrase in generate_part_answer(problem, "describe")
