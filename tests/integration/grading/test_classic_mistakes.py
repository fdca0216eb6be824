"""Tests of grading answers that contain a common statistical mistake.

Each response is computed with SciPy from the printed givens, and graded by probgen.
"""

import math

import pytest
from scipy import stats
from support.grading import (
    build_versions_by_id,
    grade_responses,
    list_version_parts,
    read_grades,
    write_csv_rows,
)
from support.helpers import generate_instances, get_parts_by_id, write_exam

import probgen

VERSION_COUNT = 12
Z_STAR = stats.norm.isf(0.025)
NUMBERS = ["tidy", "realistic"]


def find_parts_losing_points(problem, compute_answers, seed="mistakes"):
    """Grade each version, and return for each the ids of the number parts that lose points.

    `compute_answers` maps the givens to answers by part id. Other parts get the correct answer.
    """
    versions, responses = build_versions_by_id(problem, versions=VERSION_COUNT, seed=seed), []
    for version_id, version in versions.items():
        printed = version["problems"][0]["givens"].items()
        answers = compute_answers({k: float(v) for k, v in printed if isinstance(v, str)})
        response = {"id": version_id}
        for part in (part for part in list_version_parts(version) if part["kind"] == "number"):
            value = answers.get(part["id"], float(part["answer"]))
            response[part["label"]] = f"{value:.{part['task']['places']}f}"
        responses.append(response)
    grade_responses(write_csv_rows("answers.csv", *responses))
    return [
        {
            part["id"]
            for part in list_version_parts(versions[version_id])
            if part["kind"] == "number" and float(row[part["label"]] or 0) < part["points"]
        }
        for version_id, row in read_grades().items()
    ]


def compute_interval(estimate, margin):
    return {"low": estimate - margin, "high": estimate + margin}


def compute_difference_and_standard_errors(v):
    """Return the difference of two proportions, and its pooled and unpooled standard errors."""
    p1, p2 = v["count1"] / v["n1"], v["count2"] / v["n2"]
    pooled = (v["count1"] + v["count2"]) / (v["n1"] + v["n2"])
    pooled_se = math.sqrt(pooled * (1 - pooled) * (1 / v["n1"] + 1 / v["n2"]))
    return p1 - p2, pooled_se, math.sqrt(p1 * (1 - p1) / v["n1"] + p2 * (1 - p2) / v["n2"])


def answer_with_correct_standard_errors(v):
    difference, pooled_se, unpooled_se = compute_difference_and_standard_errors(v)
    return {"se": pooled_se, **compute_interval(difference, Z_STAR * unpooled_se)}


def compute_pooled_interval(v):
    difference, pooled_se, _ = compute_difference_and_standard_errors(v)
    return compute_interval(difference, Z_STAR * pooled_se)


def compute_unpooled_proportion_se(v):
    return {"se": compute_difference_and_standard_errors(v)[2]}


def compute_unweighted_pooled_proportion(v):
    return {"pooled": (v["count1"] / v["n1"] + v["count2"] / v["n2"]) / 2}


def compute_interval_with_null_se(v):
    se = math.sqrt(v["null"] * (1 - v["null"]) / v["n"])
    return compute_interval(v["count"] / v["n"], Z_STAR * se)


def compute_se_from_sample_proportion(v):
    p_hat = v["count"] / v["n"]
    return {"se": math.sqrt(p_hat * (1 - p_hat) / v["n"])}


def compute_one_mean_z_interval(v):
    return compute_interval(v["mean"], Z_STAR * v["sd"] / math.sqrt(v["n"]))


def compute_welch_se(v):
    return math.sqrt(v["sd1"] ** 2 / v["n1"] + v["sd2"] ** 2 / v["n2"])


def compute_two_means_z_interval(v):
    return compute_interval(v["mean1"] - v["mean2"], Z_STAR * compute_welch_se(v))


def answer_with_pooled_se(v):
    sum_of_squares = (v["n1"] - 1) * v["sd1"] ** 2 + (v["n2"] - 1) * v["sd2"] ** 2
    return {"se": math.sqrt(sum_of_squares / (v["n"] - 2) * (1 / v["n1"] + 1 / v["n2"]))}


def answer_with_welch_se(v):
    return {"se": compute_welch_se(v)}


def compute_pooled_df(v):
    return {"df": v["n"] - 2}


def compute_uniform_expected_count(v):
    return {"cell_expected": v["n"] / v["k"]}


def round_sizes_down(v):
    scale = (stats.norm.isf((1 - v["confidence"]) / 2) / v["margin"]) ** 2
    variance = v["guess"] * (1 - v["guess"]) if "guess" in v else v["sigma"] ** 2
    return {"n": math.floor(variance * scale), "safe_n": math.floor(scale / 4)}


@pytest.mark.parametrize("numbers", NUMBERS)
@pytest.mark.parametrize(
    ("problem", "compute_answers"),
    [
        ({"type": "two-proportions", "scenario": "checkup-reminders"}, compute_pooled_interval),
        ({"type": "two-proportions", "scenario": "music-lessons"}, compute_pooled_interval),
        ({"type": "two-proportions", "task": "interval"}, compute_pooled_interval),
        ({"type": "two-proportions", "scenario": "rose-cuttings"}, compute_unpooled_proportion_se),
        (
            {"type": "two-proportions", "scenario": "framed-choice"},
            compute_unweighted_pooled_proportion,
        ),
        ({"type": "one-proportion", "scenario": "coin-call"}, compute_interval_with_null_se),
        ({"type": "one-proportion", "scenario": "flu-shots"}, compute_interval_with_null_se),
        ({"type": "one-proportion"}, compute_se_from_sample_proportion),
        ({"type": "one-mean", "scenario": "tennis-ball-bounce"}, compute_one_mean_z_interval),
        ({"type": "two-means", "scenario": "shift-worker-sleep"}, compute_two_means_z_interval),
        ({"type": "two-means"}, answer_with_pooled_se),
        ({"type": "two-means", "given": "data"}, compute_pooled_df),
        ({"type": "two-means", "variances": "pooled"}, answer_with_welch_se),
        (
            {"type": "chi-square-fit", "scenario": "car-wash-payments"},
            compute_uniform_expected_count,
        ),
    ],
)
def test_classic_mistake_loses_points_in_every_version(problem, compute_answers, numbers):
    lost_parts = find_parts_losing_points(problem | {"numbers": numbers}, compute_answers)
    assert len(lost_parts) == VERSION_COUNT
    assert all(lost_parts)


def test_correct_answers_lose_no_points():
    assert (
        find_parts_losing_points({"type": "two-proportions"}, answer_with_correct_standard_errors)
        == [set()] * VERSION_COUNT
    )


@pytest.mark.parametrize("level", [{}, {"confidence": 0.8}, {"confidence": 0.99}])
@pytest.mark.parametrize(("parameter", "sizes"), [("mean", {"n"}), ("proportion", {"n", "safe_n"})])
def test_sample_size_rounded_down_loses_points(parameter, sizes, level):
    problem = {"type": "sample-size", "parameter": parameter, "numbers": "realistic", **level}
    assert find_parts_losing_points(problem, round_sizes_down) == [sizes] * VERSION_COUNT


def test_key_lists_pooled_interval_as_mistake():
    for problem in generate_instances({"type": "two-proportions"}, 6):
        reasons = [mistake["why"] for mistake in get_parts_by_id(problem)["low"]["mistakes"]]
        assert "pooled for the interval" in reasons


@pytest.mark.parametrize(
    ("problem", "has_note"),
    [
        ({"type": "two-proportions", "n": 100}, True),
        ({"type": "two-proportions"}, False),
        ({"type": "one-proportion", "null": 0.5}, True),
        ({"type": "one-proportion", "null": 0.2}, False),
    ],
)
def test_build_warns_when_options_make_mistake_undetectable(problem, has_note):
    result = probgen.build(write_exam(problem), out="out", formats=["json"])
    assert any("To tell them apart" in note for note in result.notes) == has_note
