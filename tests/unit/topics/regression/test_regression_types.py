"""Tests of type-specific regression behavior that the contract tests do not cover."""

import re
import tomllib
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.diagnostic import het_breuschpagan
from statsmodels.stats.stattools import durbin_watson
from support.helpers import (
    CORE_REGRESSION_TYPES,
    build_versions,
    extract_text,
    find_nodes,
    generate_instances,
    get_correct_option,
    get_parts_by_id,
    read_record_json,
)
from support.variations import NOTATIONS, get_catalogue

import probgen
from probgen.inputs.exam import content_library
from probgen.topics.registry import DEFAULT_TOPIC
from probgen.topics.regression.tests import oracle


def get_exact_value(problem, name):
    return Fraction(problem["values"][name]["exact"])


def test_least_squares_generates_distinct_tidy_data_for_200_versions():
    problems = generate_instances({"type": "least-squares"}, 200)
    assert len({str(problem["data"]) for problem in problems}) == 200
    assert (
        len(
            {
                (get_exact_value(problem, "slope"), get_exact_value(problem, "intercept"))
                for problem in problems
            }
        )
        >= 120
    )
    for problem in problems:
        assert all(
            (get_exact_value(problem, name) * 100).denominator == 1
            for name in ("x_mean", "y_mean", "slope", "intercept")
        )
        assert abs(get_exact_value(problem, "slope")) not in (0, 1)
        assert get_exact_value(problem, "at") != get_exact_value(problem, "x_mean")


def test_least_squares_data_match_range_and_direction_of_every_scenario():
    scenarios = content_library.load_scenarios(DEFAULT_TOPIC.scenario_class)
    assert len(scenarios) >= 40
    assert sum(scenario.direction == "negative" for scenario in scenarios.values()) * 3 >= len(
        scenarios
    )
    problems = [{"type": "least-squares", "id": name, "scenario": name} for name in scenarios]
    for problem in build_versions(*problems)[0]["problems"]:
        scenario, v = scenarios[problem["scenario"]], oracle.compute_expected(problem)
        for name, variable in (("x", scenario.x), ("y", scenario.y)):
            assert variable.range[0] <= v[name].min() and v[name].max() <= variable.range[1]
            assert all(
                Fraction(cell) % Fraction(str(variable.resolution)) == 0
                for cell in problem["data"][name]
            )
        assert (v["slope"] < 0) == (scenario.direction == "negative")
        assert 0.8 < abs(v["r"]) < 1
        assert v["x"].min() <= v["at"] <= v["x"].max()


@pytest.mark.parametrize("seed", "abc")
def test_build_selects_distinct_scenarios_for_exam_with_every_type(seed):
    problems = [
        *(entry.id for entry in get_catalogue().types),
        {"type": "least-squares", "id": "again"},
    ]
    scenarios = [
        problem["scenario"] for problem in build_versions(*problems, seed=seed)[0]["problems"]
    ]
    assert len(set(scenarios)) == len(scenarios)


@pytest.mark.parametrize("outcome", ["significant", "not-significant"])
@pytest.mark.parametrize("type_id", ["slope-test", "anova-table", "read-output"])
def test_outcome_option_gives_unambiguous_decision(type_id, outcome):
    for problem in generate_instances({"type": type_id, "outcome": outcome}, 20):
        p = oracle.compute_expected(problem)["p"]
        assert p < 0.025 if outcome == "significant" else p > 0.1
        assert ("not enough" in get_parts_by_id(problem)["conclusion"]["answer"]) == (p > 0.05)


@pytest.mark.parametrize("n", [6, 9, 12])
def test_rational_option_makes_s_se_and_t_rational(n):
    for problem in generate_instances({"type": "slope-test", "rational": True, "n": n}, 6):
        assert get_exact_value(problem, "t") == get_exact_value(problem, "slope") / get_exact_value(
            problem, "se_slope"
        )
        assert get_exact_value(problem, "s") ** 2 * (n - 2) == get_exact_value(
            problem, "ss_residual"
        )


@pytest.mark.parametrize("type_id", ["least-squares", "slope-test"])
def test_multiple_choice_option_position_and_length_do_not_reveal_answer(type_id):
    positions, extremes, count = Counter(), Counter(), 0
    for problem in generate_instances({"type": type_id, "multiple_choice": True}, 100):
        for part in problem["parts"]:
            if part["id"] in problem["values"]:
                options = list(map(extract_text, part["task"]["options"]))
                right = options["ABCD".index(part["answer"])]
                assert len({len(option.partition(".")[2]) for option in options}) == 1
                positions[part["answer"]] += 1
                for extreme in (min, max):
                    alike = [o for o in options if len(o) == extreme(map(len, options))]
                    extremes[extreme] += (right in alike) / len(alike)
                count += 1
    assert all(0.18 < positions[letter] / count < 0.32 for letter in "ABCD")
    assert all(share / count < 0.36 for share in extremes.values())


def test_slope_distractors_include_sign_error_for_negative_slope():
    problem = {
        "type": "least-squares",
        "ask": ["slope"],
        "multiple_choice": ["slope"],
        "direction": "negative",
    }
    explanations = {
        mistake["why"]
        for instance in generate_instances(problem, 20)
        for mistake in instance["parts"][0]["mistakes"]
    }
    assert "lost the sign" in explanations


def test_residual_plots_samples_fail_only_diagnostic_test_named_by_key():
    patterns = ["sound", "curved", "fanning", "autocorrelated", "skewed"]
    for problem in generate_instances({"type": "residual-plots", "patterns": patterns}, 15):
        v = oracle.parse_givens(problem)
        for number in range(1, 6):
            x, y = v[f"x_{number}"], v[f"y_{number}"]
            fit = oracle.fit_ols(y, x)
            detected = [
                oracle.fit_ols(y, x, x**2).pvalues[2] < 0.01,
                het_breuschpagan(fit.resid, fit.model.exog)[1] < 0.01,
                abs(durbin_watson(fit.resid) - 2) > 0.7,
                stats.shapiro(fit.resid).pvalue < 0.01,
            ]
            answer = get_parts_by_id(problem)[f"sample_{number}"]["answer"]
            assert detected == [letter == answer for letter in "ABCD"]


def test_match_correlation_plots_match_well_separated_r_options():
    for problem in generate_instances({"type": "match-correlation"}, 15):
        parts = get_parts_by_id(problem)
        options = [
            float(extract_text(option).strip("$")) for option in parts["plot_1"]["task"]["options"]
        ]
        assert min(np.diff(options)) >= 0.25
        for number, figure in enumerate(find_nodes(parts["plot_1"]["task"], "figure"), 1):
            points = np.array(next(find_nodes(figure, "dots"))["points"])
            chosen = options["ABCDE".index(parts[f"plot_{number}"]["answer"])]
            assert len(points) >= 30
            assert stats.pearsonr(*points.T).statistic == pytest.approx(chosen, abs=0.02)


@pytest.mark.parametrize(
    ("kind", "verdicts"),
    [("outlier", "Yes No No"), ("leverage", "No Yes No"), ("influential", "Yes Yes Yes")],
)
def test_unusual_point_classification_matches_refit(kind, verdicts):
    for problem in generate_instances({"type": "unusual-points", "kind": kind}, 12):
        v, parts = oracle.compute_expected(problem), get_parts_by_id(problem)
        x, y = v["sample_x"], v["sample_y"]
        influence = oracle.fit_ols(y, x).get_influence()
        assert v["leverage"] == pytest.approx(influence.hat_matrix_diag[-1], abs=0.02)
        assert v["std_resid"] == pytest.approx(influence.resid_studentized_internal[-1], abs=0.15)
        assert v["slope_without"] == pytest.approx(
            oracle.fit_ols(y[:-1], x[:-1]).params[1], rel=0.01
        )
        asked = ("is_outlier", "has_leverage", "is_influential")
        assert [get_correct_option(parts[name]) for name in asked] == verdicts.split()
        assert len(set(zip(x, y, strict=True))) == len(x)


@pytest.mark.parametrize(
    ("software", "predictors"), [("excel", 1), ("spss", 3), ("minitab", 2), ("r", 3), ("ti-84", 1)]
)
def test_software_output_matches_statsmodels(software, predictors):
    for problem in generate_instances(
        {"type": "read-output", "software": software, "predictors": predictors}, 4
    ):
        v = oracle.parse_givens(problem)
        fit = oracle.fit_ols(v["sample_y"], *(v[f"sample_x{i + 1}"] for i in range(predictors)))
        text = "\n".join(
            line for node in find_nodes(problem["intro"], "listing") for line in node["lines"]
        )
        text += extract_text(list(find_nodes(problem["intro"], "table")))
        printed = [float(match) for match in re.findall(r"-?\d*\.?\d+(?:[Ee]-\d+)?", text)]
        cells = [*fit.params, *fit.tvalues[1:], fit.df_resid, fit.scale**0.5]
        cells += [] if software == "ti-84" else [*fit.bse, fit.fvalue]
        for cell in cells:
            assert pytest.approx(cell, rel=1e-3, abs=0.0051) in printed
        assert v["r_squared"] == pytest.approx(fit.rsquared, abs=0.00051)


def test_find_the_error_key_names_first_incorrect_line():
    for task, names in (
        ("line", ["slope", "intercept", "prediction"]),
        ("test", ["ms_residual", "s", "se_slope", "t"]),
    ):
        answers = set()
        for problem in generate_instances({"type": "find-the-error", "task": task}, 25):
            expected = oracle.compute_expected(problem)
            shown = [
                float(node["tex"].split()[-1]) for node in find_nodes(problem["intro"], "equation")
            ]
            is_right = [
                value == pytest.approx(expected[name], rel=1e-3)
                for value, name in zip(shown, names, strict=True)
            ]
            assert "ABCD"[is_right.index(False)] == get_parts_by_id(problem)["line"]["answer"]
            answers.add(is_right.index(False))
        assert len(answers) == len(names)


def test_concept_library_has_at_least_120_items_and_explains_every_distractor():
    bank = content_library.load_concept_items()
    assert len(bank) >= 120
    choices = [item for item in bank.values() if item.kind == "choice"]
    assert all(option.why for item in choices for option in item.wrong)
    longest = sum(
        len(item.answer) > max(len(wrong_option.text) for wrong_option in item.wrong)
        for item in choices
    )
    assert longest / len(choices) < 0.35


def test_concepts_selects_items_of_requested_topic_with_distinct_ideas():
    problem = generate_instances(
        {"type": "concepts", "topics": ["fit"], "kinds": ["choice", "short"], "count": 5}
    )[0]
    items = [
        content_library.load_concept_items()[part["id"].replace("_", "-")]
        for part in problem["parts"]
    ]
    assert {item.topic for item in items} == {"fit"}
    assert len({item.idea for item in items}) == 5


def test_notation_determines_formulas_and_symbols_in_key():
    lines = {}
    for notation in NOTATIONS:
        parts = get_parts_by_id(generate_instances({"type": "least-squares"}, notation=notation)[0])
        lines[notation] = parts["slope"]["solution"]["working"][-1]["tex"].split(" = ")[:2]
        assert (
            "sum_x2"
            in str(generate_instances({"type": "least-squares"}, notation=notation)[0]["steps"])
        ) == (notation == "a-level")
    assert lines == {
        "business": ["b_1", r"\frac{S_{xy}}{S_{xx}}"],
        "psychology": ["b_1", r"\frac{\mathrm{SP}}{\mathrm{SS}_X}"],
        "econometrics": ["b_1", r"\frac{\mathrm{SS}_{xy}}{\mathrm{SS}_{xx}}"],
        "ap": ["b", lines["ap"][1]],
        "a-level": ["b", r"\frac{S_{xy}}{S_{xx}}"],
    }
    assert lines["ap"][1].startswith(r"r\,\frac{s_y}{s_x}")
    apa = get_parts_by_id(generate_instances({"type": "anova-table"}, notation="psychology")[0])[
        "conclusion"
    ]["answer"]
    assert re.search(r"F\(1, \d+\) = [\d.]+\$ is .* is \w+ \.05 \(\$p = \.\d{3}\$\)", apa)


def test_symbol_override_changes_printed_symbol():
    text = extract_text(
        generate_instances({"type": "sums-of-squares"}, symbols={"ss_regression": "SSM"})[0][
            "parts"
        ]
    )
    assert r"\mathrm{SSM}" in text and "SSR" not in text


def test_ask_and_points_options_select_and_weight_parts():
    problem = generate_instances(
        {"type": "least-squares", "ask": ["equation", "slope"], "points": 9}
    )[0]
    assert [(p["label"], p["id"], p["points"]) for p in problem["parts"]] == [
        ("1a", "slope", 7),
        ("1b", "equation", 2),
    ]
    assert [step["name"] for step in problem["steps"]][-2:] == ["slope", "intercept"]
    assert (
        get_parts_by_id(generate_instances({"type": "least-squares", "points": {"slope": 2.5}})[0])[
            "slope"
        ]["points"]
        == 2.5
    )


@pytest.mark.parametrize("course", ["business", "psychology", "econometrics", "ap", "descriptive"])
def test_init_exam_balances_calculation_and_interpretation_points(course):
    path = probgen.init(course=course)
    probgen.build(path, out="out", seed="fixed", versions=1)
    problems = read_record_json("out")["versions"][0]["problems"]
    parts = [part for problem in problems for part in problem["parts"]]
    interpreted = sum(
        p["points"] for p in parts if p["kind"] != "number" and p["id"] not in ("table", "equation")
    )
    assert 0.35 <= interpreted / sum(part["points"] for part in parts) <= 0.5
    scenario_ids = [problem["scenario"] for problem in problems if not problem.get("follows")]
    assert len(set(scenario_ids)) == len(scenario_ids)
    assert any(part["id"] == "decision" for part in parts) == (course not in ("ap", "descriptive"))
    assert (
        tomllib.loads(path.read_text())["seed"]
        != tomllib.loads(probgen.init("b.toml").read_text())["seed"]
    )


def test_appendix_contains_required_formulas_and_tables():
    build_versions(
        *CORE_REGRESSION_TYPES[:3],
        {"type": "slope-test", "alpha": 0.04, "n": 25},
        "anova-table",
        formula_sheet=True,
        tables=True,
    )
    formulas, tables = read_record_json("json")["exam"]["appendix"]
    assert r"\pm \sqrt{r^2}" in extract_text(formulas) and "h^*" not in extract_text(formulas)
    halves = list(find_nodes(tables["blocks"], "table"))
    t_table, f_table = (
        [list(map(extract_text, row)) for row in (left["header"], *left["rows"], *right["rows"])]
        for left, right in (halves[:2], halves[2:])
    )
    assert "0.02" in t_table[0] and "23" in [row[0] for row in t_table]
    for df, *cells in t_table[1:]:
        assert cells == [f"{stats.t.isf(float(area), int(df)):.3f}" for area in t_table[0][1:]]
    for df, *cells in f_table[1:]:
        assert cells == [f"{stats.f.isf(0.05, top, int(df)):.2f}" for top in range(1, 4)]
