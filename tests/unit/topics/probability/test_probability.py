"""Tests of the probability problem types: published values, series and known mistakes."""

import pytest
from scipy import stats
from support import invariants
from support.helpers import (
    build_versions,
    extract_text,
    find_nodes,
    generate_instances,
    get_parts_by_id,
    read_record_json,
    write_exam,
)

import probgen
from probgen.engine.formulas.functions import FUNCTIONS
from probgen.engine.numeric.exact import Real

# NIST/SEMATECH e-Handbook of Statistical Methods, 1.3.6.7.1: the area from 0 to z.
NIST_AREAS = {"0.50": 0.19146, "1.00": 0.34134, "1.53": 0.43699, "1.96": 0.475, "3.00": 0.49865}
# The same section's critical values, by the area below.
NIST_QUANTILES = {"0.025": -1.96, "0.05": -1.645, "0.1": -1.282, "0.9": 1.282, "0.99": 2.326}


def call_formula_function(name, *arguments):
    return float(FUNCTIONS[name].apply(*map(Real.of, arguments)))


def build_record_header(*problems):
    exam = write_exam(*problems, tables=True, formula_sheet=True)
    probgen.build(exam, out="out", formats=["json"])
    return {key: value for key, value in read_record_json("out").items() if key != "versions"}


def find_tables(record, title):
    return [table for table in find_nodes(record, "table") if title in table.get("title", "")]


def get_mistake_answers(part):
    return {mistake["why"]: float(mistake["answer"]) for mistake in part["mistakes"]}


def test_normal_areas_and_quantiles_match_nist_handbook():
    for z, area in NIST_AREAS.items():
        assert call_formula_function("z_below", z) == pytest.approx(0.5 + area, abs=5e-6)
    for area, z in NIST_QUANTILES.items():
        assert call_formula_function("z_quantile", area) == pytest.approx(z, abs=5e-4)


def test_binom_cdf_matches_r_example():
    """Compare with the example in R's ?dbinom: P(45 < X < 55) for n = 100 and p = 0.5."""
    between = call_formula_function("binom_cdf", 54, 100, "0.5") - call_formula_function(
        "binom_cdf", 45, 100, "0.5"
    )
    assert between == pytest.approx(0.6317984, abs=5e-8)


def test_z_table_is_cumulative_and_has_both_signs():
    cells = {}
    for table in find_tables(build_record_header("normal"), "below z"):
        for start, *row in (list(map(extract_text, row)) for row in table["rows"]):
            cells |= {f"{start}{digit}".replace("−", "-"): cell for digit, cell in enumerate(row)}
    assert {"-3.49", "3.49"} <= cells.keys()
    assert all(cell == f"{stats.norm.cdf(float(z)):.4f}" for z, cell in cells.items())
    for z, area in NIST_AREAS.items():
        assert float(cells[f"-{z}"]) == pytest.approx(0.5 - area, abs=6e-5)


def test_binomial_table_covers_every_version():
    (table,) = find_tables(build_record_header("binomial"), "Binomial")
    chances, cells, n = [float(extract_text(cell)) for cell in table["header"][2:]], set(), 0
    for size, k, *row in (list(map(extract_text, row)) for row in table["rows"]):
        n = int(size or n)
        expected = stats.binom.cdf(int(k), n, chances)
        assert list(map(float, row)) == pytest.approx(expected, abs=5.001e-5)
        cells |= {(n, probability) for probability in chances}
    for problem in generate_instances({"type": "binomial"}, 8):
        assert (int(problem["givens"]["n"]), float(problem["givens"]["share"])) in cells


def test_appendix_omits_binomial_table_for_realistic_numbers():
    assert not find_tables(
        build_record_header({"type": "binomial", "numbers": "realistic"}), "Binomial"
    )


def test_formula_sheet_has_definitions_but_no_tested_rules():
    sheet = str(build_record_header("probability-rules", "random-variable", "central-limit"))
    assert r"P(A \\cup B) =" in sheet and r"\\sqrt{n}" in sheet
    assert not any(rule in sheet for rule in ("X-Y", "aX+b", "B^c"))


def test_binomial_at_least_part_rejects_off_by_one_and_accepts_table_rounding():
    for problem in generate_instances({"type": "binomial"}, 8) + generate_instances(
        {"type": "binomial", "n": 15}, 4
    ):
        v, parts = (
            {n: float(given) for n, given in problem["givens"].items()},
            get_parts_by_id(problem),
        )
        x = stats.binom(int(v["n"]), v["share"])
        low, high = map(float, parts["at_least"]["accept"])
        assert not low <= x.sf(v["least"]) <= high
        assert low <= round(1 - round(x.cdf(v["least"] - 1), 3), 3) <= high
        if v["n"] < 10:
            assert "left out the binomial coefficient" in get_mistake_answers(parts["exactly"])
        assert v["most"] != v["least"]


def test_binomial_continuity_correction_depends_on_notation():
    corrected, plain = (
        get_parts_by_id(generate_instances({"type": "binomial"}, notation=name)[0])["approximation"]
        for name in ("business", "ap")
    )
    assert "left out the continuity correction" in get_mistake_answers(corrected)
    assert "without a continuity correction" in extract_text(plain["task"])


def test_probability_rules_opening_has_same_length_in_every_version():
    for numbers in ("tidy", "realistic"):
        versions = generate_instances({"type": "probability-rules", "numbers": numbers}, 8)
        assert len({len(extract_text(version["intro"])) for version in versions}) == 1


def test_bayes_part_has_exact_fraction_and_lists_reversed_condition_mistake():
    problem = generate_instances({"type": "probability-rules", "task": "tree"})[0]
    part, given = get_parts_by_id(problem)["reversed"], float(problem["givens"]["conditional"])
    assert "/" in problem["values"]["reversed"]["exact"]
    assert get_mistake_answers(part)["reversed the condition"] == given


def test_difference_sd_part_lists_added_sds_and_subtracted_variances_as_mistakes():
    explanations = " ".join(
        get_mistake_answers(
            get_parts_by_id(generate_instances({"type": "random-variable"})[0])["difference_sd"]
        )
    )
    assert (
        "added the standard deviations" in explanations
        and "subtracted the variances" in explanations
    )


def test_random_variable_prints_all_probabilities_if_missing_part_is_not_asked():
    assert "?" not in extract_text(
        generate_instances({"type": "random-variable", "ask": ["mean"]})[0]["intro"]
    )


def test_normal_z_scores_are_tabulated_if_tidy_and_never_rounding_ties():
    for numbers in ("tidy", "realistic"):
        for problem in generate_instances({"type": "normal", "numbers": numbers}, 8):
            for name in ("z", "z_from", "z_to"):
                rest = round(float(problem["values"][name]["value"]) * 100, 6) % 1
                assert rest == 0 if numbers == "tidy" else rest != 0.5
            assert get_parts_by_id(problem)["empirical_rule"]["answer"] not in (
                "68.00",
                "95.00",
                "99.70",
            )


def test_central_limit_lists_population_sd_as_mistake():
    for problem in generate_instances({"type": "central-limit"}, 4):
        explanations = get_mistake_answers(get_parts_by_id(problem)["probability"])
        assert "used the population's standard deviation" in explanations


@pytest.mark.parametrize(
    ("types", "shared"),
    [
        (("normal", "central-limit"), ("mu", "sigma")),
        (("central-limit", "normal"), ("mu", "sigma")),
        (("summary-statistics", "normal", "central-limit"), ("mu", "sigma")),
        (("binomial", "central-limit"), ("share",)),
    ],
)
def test_probability_follow_up_inherits_population_parameters(types, shared):
    later = ({"type": following_type, "follows": types[0]} for following_type in types[1:])
    for version in build_versions(types[0], *later, versions=4):
        *_, first, second = version["problems"]
        assert all(first["givens"][name] == second["givens"][name] for name in shared)
        assert "skewed" not in extract_text([first["intro"], second["intro"]])
        invariants.assert_all_invariants(first)
        invariants.assert_all_invariants(second)


def test_custom_opening_preserves_assumptions_and_event_definitions():
    opening_options = {"opening": "A story of my own."}
    for problem in generate_instances(
        {"type": "central-limit", "scenario": "curbside-trash", **opening_options}, 2
    ):
        assert "Assume that the distribution of weekly trash weight is" in extract_text(
            problem["intro"]
        )
    (problem,) = generate_instances(
        {"type": "probability-rules", "scenario": "dental-habits", **opening_options}
    )
    assert "be the event that the patient flosses" in extract_text(problem["intro"])


def test_central_limit_follow_up_has_equal_workload_in_every_version():
    later = {"type": "central-limit", "follows": "summary-statistics"}
    versions = build_versions("summary-statistics", later, versions=12)
    invariants.assert_equal_workload([version["problems"][1] for version in versions])
