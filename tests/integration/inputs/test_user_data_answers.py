"""Tests of the distribution shapes and answer key text generated from user data."""

import re

import pytest
from support.helpers import (
    extract_text,
    generate_instances,
    get_correct_option,
    get_parts_by_id,
    read_pdf_text,
    write_exam,
    write_file,
)

import probgen
from probgen.errors import ProbgenError

TIED_VALUES = [value for value, count in enumerate([35, 42, 12, 4, 2, 1]) for _ in range(count)]
SCORES_WITH_OUTLIER = [71, 74, 75, 77, 78, 78, 80, 81, 83, 85, 86, 88, 12]
LEVERAGE_CSV = "Hours,Score\n1,50\n2,55\n3,53\n4,60\n5,62\n6,61\n7,68\n30,40\n"


def create_problem(type_id, text, **options):
    return {"type": type_id, "data": str(write_file("data.csv", text)), **options}


def generate_parts(type_id, text, **options):
    return get_parts_by_id(generate_instances(create_problem(type_id, text, **options))[0])


def generate_plot_parts(values, **options):
    return generate_parts("read-a-plot", "\n".join(map(str, ["Score", *values])), **options)


@pytest.mark.parametrize(("sign", "side"), [(1, "right"), (-1, "left")])
def test_shape_answer_is_skewed_for_tied_values_with_long_tail(sign, side):
    parts = generate_plot_parts([5 + sign * value for value in TIED_VALUES])
    assert get_correct_option(parts["shape"]).strip() == f"Skewed to the {side}"
    assert f"is skewed to the {side}" in parts["describe"]["answer"]


def test_build_rejects_mean_or_median_part_if_mean_is_opposite_to_tail():
    """The mean is 0.95 and the median is 1, although the tail is on the right."""
    with pytest.raises(ProbgenError, match="long tail's side of the median"):
        generate_plot_parts(TIED_VALUES, ask=["mean_or_median"])


@pytest.mark.parametrize("values", [SCORES_WITH_OUTLIER, [99 - v for v in SCORES_WITH_OUTLIER]])
def test_build_omits_shape_part_if_only_outlier_causes_skew(values):
    parts = generate_plot_parts(values)
    assert "shape" not in parts
    assert "is an outlier" in parts["describe"]["answer"]


def test_median_bar_solution_states_cumulative_count_of_one():
    parts = generate_plot_parts([12, *SCORES_WITH_OUTLIER[:-3]], ask=["median_bar"])
    assert "hold 1 of the 11 values" in extract_text(parts["median_bar"]["solution"])


def test_median_interval_includes_left_edge():
    parts = generate_plot_parts([0] * 16 + [1, 1, 2, 5])
    assert "is at least 0 and less than 1" in parts["describe"]["answer"]


def test_slope_meaning_mentions_influential_point():
    parts = generate_parts("least-squares", LEVERAGE_CSV)
    assert "rests on one point" in parts["slope_meaning"]["answer"]


@pytest.mark.parametrize(
    ("type_id", "text"),
    [
        ("two-means", "A,B\n12,15\n14,18\n11,16\n15,14\n13,17\n"),
        ("one-mean", "Gain\n1\n4\n2\n6\n0\n"),
        ("two-proportions", "Group,Yes,No\nDrug,30,50\nPlacebo,18,57\n"),
    ],
)
def test_interval_ends_have_equal_decimal_places(type_id, text):
    answer = generate_parts(type_id, text, task="interval")["interval_meaning"]["answer"]
    low, high = re.findall(r"\d\.(\d+)", answer)
    assert len(low) == len(high)


def test_build_notes_state_requirements_of_omitted_parts():
    exam = write_exam(create_problem("use-the-line", LEVERAGE_CSV))
    notes = " ".join(probgen.build(exam, out="out", formats=["json"]).notes)
    assert "gives the predictor in another unit" in notes
    assert "predicts an impossible response" in notes


def test_key_prints_p_value_below_precision_as_upper_bound(tmp_path):
    text = "Answer,Count\nyes,131\nno,69\n"
    exam = write_exam(create_problem("one-proportion", text, null=0.5, ask=["p"]), tables=True)
    probgen.build(exam, out="out", formats=["pdf"])
    keys = list(tmp_path.glob("out/teacher/*key*.pdf"))
    assert keys
    assert all("<0.0001" in read_pdf_text(key) for key in keys)
