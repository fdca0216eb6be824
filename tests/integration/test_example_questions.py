"""Checks of the answers of examples/own/questions against SciPy and statsmodels."""

import re

import numpy as np
import pytest
import statsmodels.api as sm
import sympy
from scipy import stats

import probgen
from tests.support.helpers import (
    REPOSITORY_DIRECTORY,
    extract_sheet_text,
    extract_text,
    find_nodes,
    get_parts_by_id,
    read_record_json,
)

EXAM_PATH = REPOSITORY_DIRECTORY / "examples/own/questions/exam.toml"


@pytest.fixture(scope="module")
def list_instances(tmp_path_factory):
    """Return a function that lists (problem, numeric givens) for each version of a problem."""
    output_directory = tmp_path_factory.mktemp("questions") / "out"
    result = probgen.build(EXAM_PATH, out=output_directory, formats=["json"], versions=6)
    assert not [note for note in result.notes if re.search("discarded|tolerance|uses", str(note))]
    versions = read_record_json(output_directory)["versions"]
    problems = [problem for version in versions for problem in version["problems"]]

    def list_problem_instances(problem_id):
        matches = [problem for problem in problems if problem["id"] == problem_id]
        assert len(matches) == len(versions)
        return [
            (problem, {name: np.array(text, float) for name, text in problem["givens"].items()})
            for problem in matches
        ]

    return list_problem_instances


def assert_number(problem, part_id, expected):
    part = get_parts_by_id(problem)[part_id]
    assert abs(float(part["answer"]) - expected) <= 0.5001 * 10 ** -part["task"]["places"]


def assert_selection(part, verdicts):
    """Assert each option's verdict. `verdicts` maps a pattern of its text to whether it is true."""
    for index, text in enumerate(map(extract_text, part["task"]["options"])):
        (verdict,) = (value for pattern, value in verdicts.items() if re.search(pattern, text))
        assert (chr(ord("A") + index) in part["answer"]) == verdict, text


def test_battery_life_matches_one_sample_t_test(list_instances):
    for problem, givens in list_instances("battery-life"):
        hours = givens["hours"]
        assert givens["variance"] == pytest.approx(stats.tvar(hours), abs=0.0051)
        assert givens["average"] == pytest.approx(hours.mean(), abs=0.051)
        printed_sample = stats.zscore(hours, ddof=1) * givens["variance"] ** 0.5 + givens["average"]
        assert_number(problem, "t", abs(stats.ttest_1samp(printed_sample, givens["claim"])[0]))


def test_germination_output_matches_two_sample_t_test(list_instances):
    alternatives = {"is below": "less", "is not": "two-sided", "is above": "greater"}
    for problem, givens in list_instances("germination-output"):
        output = " ".join(next(find_nodes(problem["intro"], "listing"))["lines"])
        alternative = next(value for words, value in alternatives.items() if words in output)
        t, p = result = stats.ttest_ind(givens["peat"], givens["coir"], alternative=alternative)
        assert f"t = {t:.3f}, df = {result.df:g}, p-value" in output
        assert float(output.split()[-1]) == pytest.approx(p, abs=0.0005)
        verdicts = {"two-sided": alternative == "two-sided", "not rejected": p > 0.05}
        verdicts |= {"errors": abs(t) > 2, "peat": p < 0.05 and t < 0, "coir": p < 0.05 and t > 0}
        assert_selection(problem["parts"][0], verdicts)


def test_commute_boxplots_match_quartiles(list_instances):
    for problem, givens in list_instances("commute-boxplots"):
        # For 31 values, Weibull's quartiles are the medians of the halves.
        bus, bicycle = (
            stats.mstats.mquantiles(givens[name], alphap=0, betap=0) for name in ("bus", "bicycle")
        )
        reach, skew = 1.5 * np.ptp(bicycle), np.diff(bus, 2)[0] / np.ptp(bus)
        times = givens["bicycle"]
        outliers = times[(times < bicycle[0] - reach) | (times > bicycle[2] + reach)]
        verdicts = {
            "typical": abs(bus[1] - bicycle[1]) < 3,
            "spread": np.ptp(bus) > reach,
            "skewed": skew > 0.25,
            "symmetric": abs(skew) < 0.25,
            "outlier": len(outliers) > 0,
        }
        assert_selection(problem["parts"][0], verdicts)
        description = next(find_nodes(problem["intro"], "figure"))["alt"].partition("Bicycle")[2]
        assert ", ".join(f"{value:g}" for value in bicycle) in description
        assert description.count("a dot") == len(outliers)


def test_canteen_percentages_match_table_margins(list_instances):
    for problem, givens in list_instances("canteen-percentages"):
        counts, percents = (
            np.array([givens[prefix + name] for name in "abcdef"]).reshape(2, 3)
            for prefix in ("", "p")
        )
        totals = (*stats.contingency.margins(counts), counts.sum())
        patterns = ("row|sold to", "column|went to", "joint|all meals")
        verdicts = {
            pattern: np.allclose(percents, 100 * counts / total, atol=0.0501, rtol=0)
            for pattern, total in zip(patterns, totals, strict=True)
        }
        assert sum(verdicts.values()) == 1
        assert_selection(problem["parts"][0], verdicts)


def test_parcel_scanner_matches_joint_probabilities(list_instances):
    for problem, givens in list_instances("parcel-scanner"):
        for is_damaged, alarm_chance, part_ids in (
            (1, givens["caught"], ("miss", "hit")),
            (0, 1 - givens["cleared"], ("quiet", "false_alarm")),
        ):
            prior = stats.bernoulli.pmf(is_damaged, givens["damaged"])
            for has_alarm, part_id in enumerate(part_ids):
                expected = 100 * prior * stats.bernoulli.pmf(has_alarm, alarm_chance)
                assert_number(problem, part_id, expected)


def test_greenhouse_yield_matches_least_squares_on_the_attached_data(list_instances):
    for problem, _ in list_instances("greenhouse-yield"):
        light, crop = np.array(list(problem["data"].values()), float)
        fit = sm.OLS(crop, sm.add_constant(light)).fit()
        slope, is_significant = fit.params[1], fit.pvalues[1] < 0.05
        assert_number(problem, "slope", slope)
        verdicts = {"more.$": is_significant and slope > 0, "less": is_significant and slope < 0}
        assert_selection(problem["parts"][1], verdicts | {"no evidence": not is_significant})


def test_drug_clearance_matches_symbolic_derivative(list_instances):
    for problem, givens in list_instances("drug-clearance"):
        time, (a, k, b, t) = sympy.Symbol("t"), (float(givens[name]) for name in "akbt")
        derivative = sympy.diff(a * time**k * sympy.exp(-b * time))
        assert_number(problem, "rate", float(derivative.subs(time, t)))


def test_hostel_bill_uses_the_rate_of_the_printed_currency(list_instances):
    for problem, givens in list_instances("hostel-bill"):
        sheet = extract_sheet_text(problem)
        sign = re.search(r"bill, in (.)\?", sheet)[1]
        rate = float(re.search(rf"{re.escape(sign)}(\d+\.\d+)", sheet)[1])
        assert_number(problem, "bill", givens["nights"] * givens["price"] * rate)


def test_resistant_summary_shows_five_options_with_one_unchanged_statistic(list_instances):
    prices = np.arange(1.0, 51) ** 2
    mistyped = np.append(prices[:-1], 10 * prices[-1])
    statistics = {"interquartile": stats.iqr, "mean": np.mean, "The range": np.ptp}
    statistics |= {"deviation": stats.tstd, "variance": stats.tvar, "total": np.sum}
    statistics["midrange"] = lambda values: values.min() + np.ptp(values) / 2
    verdicts = {name: compute(prices) == compute(mistyped) for name, compute in statistics.items()}
    for problem, _ in list_instances("resistant-summary"):
        assert len(problem["parts"][0]["task"]["options"]) == 5
        assert_selection(problem["parts"][0], verdicts)


def test_name_the_test_accepts_the_scipy_function_of_its_prompt(list_instances):
    functions = {
        "independent samples": stats.ttest_ind,
        "paired": stats.ttest_rel,
        "variance": stats.f_oneway,
        "two-way": stats.chi2_contingency,
        "least-squares": stats.linregress,
        "normality": stats.shapiro,
    }
    for problem, _ in list_instances("name-the-test"):
        (name,) = (f.__name__ for key, f in functions.items() if key in extract_sheet_text(problem))
        assert problem["parts"][0]["spellings"][0] == name


def test_ferry_wait_matches_uniform_distribution(list_instances):
    for problem, givens in list_instances("ferry-wait"):
        wait = stats.uniform(0, givens["gap"])
        assert_number(problem, "chance", wait.cdf(givens["stop"]) - wait.cdf(givens["start"]))
