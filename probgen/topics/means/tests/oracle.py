"""The test oracle for the means topic: expected answers computed with third-party libraries.

It imports nothing from probgen, so it cannot share an error with probgen's formulas.
"""

import re

import numpy as np
from scipy import stats
from statsmodels.stats.oneway import anova_generic
from support import inference_oracle

EXPECTED_PHRASES = {
    "welch": "Welch's degrees of freedom, rounded down",
    "pooled": "Pool the two variances",
    "smaller": "from the smaller sample",
}


def get_equivalent_formulas(givens):
    """Return, by part id, other correct formulas whose results must be accepted."""
    if "k" not in givens:
        return {"t": ["(mean - null) / (sd / sqrt(n))"], "z": ["(mean - null) / (sigma / sqrt(n))"]}
    return {
        "t": ["(mean1 - mean2) / se"],
        "f": ["ms_between / ms_within", "ss_between * df_within / (ss_within * df_between)"],
        "eta_squared": ["1 - ss_within / (ss_between + ss_within)"],
    }


def compute_sample_statistics(x, suffix=""):
    """Return the size, mean, SD and variance of `x`, with `suffix` appended to each name."""
    return {f"n{suffix}": len(x), f"mean{suffix}": x.mean(), f"sd{suffix}": x.std(ddof=1)} | {
        f"variance{suffix}": x.var(ddof=1)
    }


def solve_one_mean(values, facts):
    """Return `values` with the results of a one-sample test and interval."""
    values |= compute_sample_statistics(values["x"]) if "x" in values else {}
    values["se"] = values.get("sigma", values.get("sd")) / values["n"] ** 0.5
    if "sigma" in values:
        return inference_oracle.add_inference_results(
            values, facts, "z", stats.norm(), values["mean"]
        )
    values["df"] = values["n"] - 1
    values = inference_oracle.add_inference_results(
        values, facts, "t", stats.t(values["df"]), values["mean"]
    )
    if "x" in values and "tail" in facts:
        values["t"], values["p"] = stats.ttest_1samp(
            values["x"], values["null"], alternative=facts["tail"]
        )
    return values


def solve_paired_means(values, facts):
    """Return `values` with the results of a paired test and interval."""
    return solve_one_mean(
        values | ({"x": values["x1"] - values["x2"]} if "x1" in values else {}), facts
    )


def compute_group_statistics(values):
    """Return arrays of the groups' sizes, means and SDs."""
    tags = range(1, int(values["k"]) + 1)
    if "x1" in values:
        for tag in tags:
            values |= compute_sample_statistics(values[f"x{tag}"], tag)
    return [np.array([values[f"{name}{tag}"] for tag in tags]) for name in ("n", "mean", "sd")]


def solve_two_means(values, facts):
    """Return `values` with the results of a two-sample test and interval."""
    (sizes, means, sds), method = compute_group_statistics(values), facts["variances"]
    first, second = zip(means, sds, sizes, strict=True)
    values["difference"] = means[0] - means[1]
    values["pooled_sd"] = np.average(sds**2, weights=sizes - 1) ** 0.5
    values["cohens_d"] = values["difference"] / values["pooled_sd"]
    # With the means a unit apart, t is one over the standard error.
    unit = stats.ttest_ind_from_stats(1, *first[1:], 0, *second[1:], equal_var=method == "pooled")
    values["se"] = 1 / unit.statistic
    welch = anova_generic(means, sds**2 * 1.0, sizes, use_var="unequal").df[1]
    values["df"] = {"welch": welch, "pooled": sizes.sum() - 2, "smaller": sizes.min() - 1}[method]
    return inference_oracle.add_inference_results(
        values, facts, "t", stats.t(values["df"]), values["difference"]
    )


def solve_one_way_anova(values, facts):
    """Return `values` with the ANOVA table and the F test."""
    sizes, means, sds = compute_group_statistics(values)
    test = anova_generic(means, sds**2, sizes, use_var="equal")
    values["f"], (values["df_between"], values["df_within"]) = test.statistic, test.df
    if "x1" in values:
        values["f"] = stats.f_oneway(*(values[f"x{n + 1}"] for n in range(len(sizes)))).statistic
    values["grand_mean"] = np.average(means, weights=sizes)
    values["ms_within"] = np.average(sds**2, weights=sizes - 1)
    values["ms_between"] = values["f"] * values["ms_within"]
    for row in ("between", "within"):
        values[f"ss_{row}"] = values[f"ms_{row}"] * values[f"df_{row}"]
    values["df_total"], values["ss_total"] = (
        sizes.sum() - 1,
        values["ss_between"] + values["ss_within"],
    )
    values["eta_squared"] = values["ss_between"] / values["ss_total"]
    return inference_oracle.add_hypothesis_test_results(values, "greater", "f", stats.f(*test.df))


SOLVERS = {
    "one-mean": solve_one_mean,
    "paired-means": solve_paired_means,
    "two-means": solve_two_means,
    "one-way-anova": solve_one_way_anova,
}


def compute_expected(problem):
    """Return the expected answers by name. A choice's answer is an option prefix or index."""
    v = inference_oracle.solve_problem(problem, SOLVERS)
    if "other_n" in v:
        v["conditions_hold"] = "Yes" if v["other_n"] >= 30 else "No"
    return v


def check_model_answers(problem, expected, key):
    """Assert that the model answers, whose joined text is `key`, agree with `expected`."""
    inference_oracle.check_model_answers(problem, expected)
    tags = range(1, int(expected["k"]) + 1) if "k" in expected else [""]
    if "Normal:" in key:
        is_large = min(expected[f"n{tag}"] for tag in tags) >= 30
        assert is_large == ("approximately normal" in key)
    for x in (
        expected[f"x{tag}"] for tag in tags if f"x{tag}" in expected and "no outliers" in key
    ):
        reach, (q1, q3) = 1.5 * stats.iqr(x) + 1e-9, np.percentile(x, [25, 75])
        assert q1 - reach <= x.min() and x.max() <= q3 + reach and abs(stats.skew(x)) <= 1
    if "Equal spread:" in key:
        sds = [expected[f"sd{tag}"] for tag in tags]
        assert (max(sds) < 2 * min(sds)) == ("is under twice" in key)
    if "may have been missed" in key:
        assert expected["p"] >= expected["alpha"]
    if "not say for which" in key:
        assert expected["p"] < expected["alpha"] and expected["k"] > 2


def check_sheet(problem, sheet, solutions):
    """Assert that the text `sheet` states the assumptions of the answer key.

    `solutions` maps part ids to solution text.
    """
    facts = problem.get("facts", {})
    kind = facts.get("task", problem["type"])
    if "variances" in facts:
        assert EXPECTED_PHRASES[facts["variances"]] in sheet.replace("’", "'")
    if kind in ("paired-means", "two-means"):
        assert re.search("difference as “.+” minus “.+”", sheet)
    if kind != "one-way-anova":
        inference_oracle.assert_sheet_states_tail(problem, sheet)
    if "no outliers" in solutions.get("conditions", "") and not problem.get("data"):
        assert "no outliers" in sheet
