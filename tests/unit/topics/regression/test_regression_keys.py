"""Tests of the accepted ranges and model answers in regression answer keys."""

import re
from decimal import Decimal

import numpy as np
import pytest
from support import invariants
from support.helpers import (
    extract_text,
    generate_instances,
    get_correct_option,
    get_parts_by_id,
    is_accepted,
    write_file,
)
from support.variations import get_catalogue

from probgen.inputs.exam import content_library
from probgen.topics.registry import DEFAULT_TOPIC
from probgen.topics.regression.tests import oracle

PARABOLA = "x,y\n" + "\n".join(f"{x},{9.3 - 0.127 * (x - 11) ** 2:.2f}" for x in range(4, 15))


def test_read_output_accepts_t_and_adjusted_r_squared_from_equivalent_formulas():
    options = {"scenario": "office-cleaning", "outcome": "significant", "blanks": True}
    for problem in generate_instances(
        {"type": "read-output", **options}, 40, notation="psychology"
    ):
        v, parts = oracle.compute_expected(problem), get_parts_by_id(problem)
        assert is_accepted(parts["t"], np.sign(v["slope"]) * v["f"] ** 0.5)
        assert is_accepted(
            parts["adj_r_squared"], 1 - v["ms_residual"] * (v["n"] - 1) / v["ss_total"]
        )


def test_least_squares_accepts_intercept_from_rounded_slope_and_exact_means():
    for problem in generate_instances({"type": "least-squares", "numbers": "realistic"}, 60):
        v, parts = oracle.compute_expected(problem), get_parts_by_id(problem)
        slope = float(parts["slope"]["answer"])
        assert is_accepted(parts["intercept"], v["y_mean"] - slope * v["x_mean"])


@pytest.mark.parametrize("type_id", ["least-squares", "summary-line", "correlation"])
def test_sums_method_has_narrow_ranges_on_realistic_numbers(type_id):
    for problem in generate_instances(
        {"type": type_id, "numbers": "realistic"}, 40, notation="a-level"
    ):
        invariants.assert_ranges_are_narrow(problem)


@pytest.mark.parametrize("scenario", ["long-jump", "mountain-air"])
def test_ill_conditioned_scenario_has_narrow_valid_ranges(scenario):
    problem = {"type": "least-squares", "numbers": "realistic", "scenario": scenario}
    for version in generate_instances(problem, 3, notation="ap", seed="soak 127"):
        invariants.assert_all_invariants(version)


@pytest.mark.parametrize("notation", ["ap", "a-level"])
def test_data_lab_has_narrow_ranges_when_interval_ends_near_zero(notation):
    lab = {"type": "data-lab", "scenario": "drone-payload", "outcome": "not-significant"}
    for problem in generate_instances(lab, 2, notation=notation):
        invariants.assert_ranges_are_narrow(problem)
        invariants.assert_accepts_valid_rounding(problem)


def test_data_lab_key_reports_curvature_and_unknown_design_of_data_file():
    write_file("data.csv", PARABOLA)
    parts = get_parts_by_id(generate_instances({"type": "data-lab", "data": "data.csv"})[0])
    assert "bends" in parts["describe"]["answer"] and "bends" in parts["conclusion"]["answer"]
    assert "linear association" not in parts["describe"]["answer"]
    assert parts["cause"]["answer"].startswith("Only if")


@pytest.mark.parametrize("type_id", ["least-squares", "summary-line", "sums-of-squares"])
def test_accepted_ranges_are_narrow_when_x_is_calendar_year(type_id):
    rows = (f"{2010 + i},{412 + 20 * i + i * i % 7 * 6}" for i in range(12))
    write_file("data.csv", "Year,Sales\n" + "\n".join(rows))
    (problem,) = generate_instances({"type": type_id, "data": "data.csv"})
    number_parts = [part for part in problem["parts"] if part["accept"]]
    assert number_parts
    for part in number_parts:
        low, high = map(float, part["accept"])
        assert high - low <= max(abs(high) / 20, 0.5), part["id"]


def test_intercept_interpretation_depends_on_position_of_zero():
    verdicts = set()
    for scenario in (
        scenario for scenario in get_catalogue().scenarios if "least-squares" in scenario.types
    ):
        (problem,) = generate_instances({"type": "least-squares", "scenario": scenario.id})
        x, answer_text = (
            oracle.parse_givens(problem)["x"],
            get_parts_by_id(problem)["intercept_meaning"]["answer"],
        )
        verdicts.add(
            verdict := re.search(
                "cannot be 0|impossible|is meaningful|doubtful|not be relied", answer_text
            )[0]
        )
        if verdict in ("is meaningful", "not be relied"):
            assert (verdict == "is meaningful") == (x.min() <= 0.2 * np.ptp(x))
    assert {"cannot be 0", "is meaningful", "not be relied"} <= verdicts


def test_use_the_line_selects_x_values_within_scenario_bounds():
    for name, scenario in content_library.load_scenarios(DEFAULT_TOPIC.scenario_class).items():
        (problem,) = generate_instances(
            {"type": "use-the-line", "scenario": name, "extrapolates": True}
        )
        for value in filter(None, map(problem["givens"].get, ("at", "far", "x_extreme"))):
            assert scenario.x.bounds[0] <= float(value) <= scenario.x.bounds[1]
        assert np.isfinite(scenario.x.bounds).all(), name


def test_residual_plots_key_does_not_recommend_logarithm_for_fanning():
    problem = {"type": "residual-plots", "scenario": "cycling-headwind", "patterns": ["fanning"]}
    assert "logarithm" not in get_parts_by_id(generate_instances(problem)[0])["explain"]["answer"]


def test_least_squares_formats_data_file_heading_and_unit_as_phrases():
    rows = "\n".join(f"{x},{x * x % 7 + 2 * x}.4" for x in range(1, 9))
    write_file("data.csv", f"Ads,Quarterly sales ($000)\n{rows}")
    text = extract_text(
        generate_instances({"type": "least-squares", "data": "data.csv"})[0]["parts"]
    )
    assert "the Quarterly sales is" not in text and "thousand" in text
    assert not re.search(r"\d \$000", text)


def test_slope_test_key_defines_parameter_and_compares_p_with_alpha_in_ap_notation():
    parts = get_parts_by_id(generate_instances({"type": "slope-test"}, notation="ap")[0])
    assert "is the true slope" in parts["hypotheses"]["answer"]
    assert re.search(r"is (above|below) 0.05 \(\$p .*\$\)", parts["conclusion"]["answer"])


def test_unusual_points_reversing_kind_changes_sign_of_refitted_slope():
    for problem in generate_instances({"type": "unusual-points", "kind": "reversing"}, 10):
        v = oracle.parse_givens(problem)
        x, y = v["sample_x"], v["sample_y"]
        assert oracle.fit_ols(y, x).params[1] * oracle.fit_ols(y[:-1], x[:-1]).params[1] < 0
        assert get_correct_option(get_parts_by_id(problem)["is_influential"]) == "Yes"


def test_use_the_line_growth_data_are_linear_after_log_transform():
    for problem in generate_instances(
        {"type": "use-the-line", "ask": ["log_reason", "log_prediction"]}, 10
    ):
        v = oracle.parse_givens(problem)
        straight, curved = (
            oracle.fit_ols(np.log(v["log_y"]), v["log_x"]),
            oracle.fit_ols(v["log_y"], v["log_x"]),
        )
        assert straight.params == pytest.approx([v["log_intercept"], v["log_slope"]], abs=0.001)
        assert 1 - curved.rsquared > 3 * (1 - straight.rsquared)


def test_read_output_accepts_only_key_value_for_read_s():
    for version in generate_instances("read-output", 6):
        part = get_parts_by_id(version)["read_s"]
        assert {Decimal(end) for end in part["accept"]} == {Decimal(part["answer"])}


@pytest.mark.parametrize("type_id", ["least-squares", "sums-of-squares", "compare-lines"])
def test_worked_steps_rarely_exceed_seven_decimal_places(type_id):
    versions = generate_instances({"type": type_id, "numbers": "realistic"}, 30, notation="ap")
    longest = [max(len(s["shown"].partition(".")[2]) for s in v["steps"]) for v in versions]
    assert sum(decimal_places > 7 for decimal_places in longest) <= 5


def test_find_the_error_lists_uncorrected_result_as_mistake():
    for version in generate_instances("find-the-error", 8):
        explanations = [
            mistake["why"] for mistake in get_parts_by_id(version)["corrected"]["mistakes"]
        ]
        assert any("left the mistake in" in why for why in explanations)
