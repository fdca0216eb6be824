"""The test oracle for the counts topic: expected answers computed with third-party libraries.

It imports nothing from probgen, so it cannot share an error with probgen's formulas.
"""

import re

import numpy as np
from scipy import stats
from statsmodels.stats import proportion
from support import inference_oracle

EXPECTED_PHRASES = {
    "corrected": "s correction for continuity",
    "uncorrected": "Do not correct for continuity",
}


def get_equivalent_formulas(givens):
    """Return, by part id, other correct formulas whose results must be accepted."""
    if "count" in givens and "null" in givens:
        return {"z": ["(count - n * null) / sqrt(n * null * (1 - null))"]}
    return {"z": ["(count1 / n1 - count2 / n2) / se"]}


def compute_proportion_se(probability, n):
    """Return the standard error of a sample proportion."""
    return stats.binom(1, probability).std() / n**0.5


def solve_one_proportion(values, facts):
    """Return `values` with the results of a one-proportion test and interval."""
    values["p_hat"] = values["count"] / values["n"]
    values["interval_se"] = compute_proportion_se(values["p_hat"], values["n"])
    values["se"] = compute_proportion_se(values.get("null", values["p_hat"]), values["n"])
    values = inference_oracle.add_inference_results(
        values, facts, "z", stats.norm(), values["p_hat"], values["interval_se"]
    )
    if "tail" in facts:
        values["z"] = proportion.proportions_ztest(
            values["count"], values["n"], values["null"], prop_var=values["null"]
        )[0]
    if "confidence" in values:
        low, high = proportion.proportion_confint(
            values["count"], values["n"], 1 - values["confidence"]
        )
        values |= {"low": low, "high": high}  # clipped to [0, 1]
    proportions = np.array([values.get("null", values["p_hat"]), values["p_hat"]])
    values["checked"] = {"expected": values["n"] * proportions[0], "observed": values["count"]}
    values["checked"] = {
        kind: [count, values["n"] - count] for kind, count in values["checked"].items()
    }
    values["rarest"] = min(*proportions, *(1 - proportions)) / 10
    return values


def solve_two_proportions(values, facts):
    """Return `values` with the results of a two-proportion test and interval."""
    counts, sizes = (
        np.array([values["count1"], values["count2"]]),
        np.array([values["n1"], values["n2"]]),
    )
    values["p_hat1"], values["p_hat2"] = proportions = counts / sizes
    values["difference"], values["pooled"] = (
        proportions[0] - proportions[1],
        counts.sum() / sizes.sum(),
    )
    values["interval_se"] = np.hypot(*compute_proportion_se(proportions, sizes))
    values["se"] = (
        np.hypot(*compute_proportion_se(values["pooled"], sizes))
        if "tail" in facts
        else values["interval_se"]
    )
    values = inference_oracle.add_inference_results(
        values, facts, "z", stats.norm(), values["difference"], values["interval_se"]
    )
    values["z"] = proportion.proportions_ztest(counts, sizes)[0]
    if "confidence" in values:
        values["low"], values["high"] = proportion.confint_proportions_2indep(
            counts[0], sizes[0], counts[1], sizes[1], method="wald", alpha=1 - values["confidence"]
        )
        values["low"], values["high"] = max(values["low"], -1.0), min(values["high"], 1.0)
    table = np.column_stack([counts, sizes - counts])
    values["checked"] = {"expected": stats.contingency.expected_freq(table).ravel()}
    values["checked"]["observed"] = table.ravel()
    values["rarest"] = min(*proportions, *(1 - proportions)) / 10
    return values


def compute_chi_square_test(values, observed, expected, cell, correction=0):
    """Return `values` with the cell contributions and the test's results.

    If the problem prints the rounded sum `others`, the statistic is computed from that sum.
    """
    values["terms"] = (abs(observed - expected) - correction) ** 2 / expected
    values["cell_expected"], values["contribution"] = expected[cell], values["terms"][cell]
    if "others" in values:
        assert abs(values["others"] + values["contribution"] - values["chi2"]) < 0.00051
        values["chi2"] = values["others"] + values["contribution"]
    values["checked"], values["rarest"] = (
        {"expected": expected},
        expected.min() / observed.sum() / 5,
    )
    values["largest_counts"] = [
        counts[values["terms"] > values["terms"].max() - 1e-9] for counts in (observed, expected)
    ]
    return inference_oracle.add_hypothesis_test_results(
        values, "greater", "chi2", stats.chi2(values["df"])
    )


def solve_chi_square_fit(values, facts):
    """Return `values` with the results of a goodness-of-fit test."""
    observed = values["observed"]
    expected = observed.sum() * values.get("shares", np.ones(len(observed)) / len(observed))
    values["chi2"], values["df"] = stats.chisquare(observed, expected).statistic, len(observed) - 1
    return compute_chi_square_test(values, observed, expected, int(facts["cell"]) - 1)


def solve_chi_square_table(values, facts):
    """Return `values` with the results of a chi-square test on a two-way table."""
    table = np.array([values[f"row{n + 1}"] for n in range(int(values["r"]))])
    is_corrected = facts["yates"] == "corrected"
    values["chi2"], _, values["df"], expected = stats.chi2_contingency(
        table, correction=is_corrected
    )
    values["which_test"] = {"one": "Independence", "several": "Homogeneity"}[facts["samples"]]
    cell = np.ravel_multi_index((int(facts["row"]) - 1, int(facts["column"]) - 1), table.shape)
    return compute_chi_square_test(
        values, table.ravel(), expected.ravel(), cell, 0.5 if is_corrected else 0
    )


SOLVERS = {
    "one-proportion": solve_one_proportion,
    "two-proportions": solve_two_proportions,
    "chi-square-fit": solve_chi_square_fit,
    "chi-square-table": solve_chi_square_table,
}


def compute_expected(problem):
    """Return the expected answers by name. A choice's answer is an option prefix or index."""
    v = inference_oracle.solve_problem(problem, SOLVERS)
    if "other_n" in v:
        v["conditions_hold"] = "Yes" if v["other_n"] * v["rarest"] >= 1 else "No"
    return v


def check_model_answers(problem, expected, key):
    """Assert that the model answers, whose joined text is `key`, agree with `expected`."""
    inference_oracle.check_model_answers(problem, expected)
    min_count = 5 if "chi2" in expected else 10
    pattern = r"the (expected|observed) numbers of .+? are ([\d.]+(?:,| and) .+?), (each|which)"
    for kind, quoted, verdict in re.findall(pattern, key):
        counts = inference_oracle.extract_numbers(re.sub("“.*?”", "", quoted))
        assert np.allclose(counts, expected["checked"][kind], atol=0.0051)
        assert (verdict == "each") == (min(expected["checked"][kind]) > min_count - 1e-9)
    for part in (part for part in problem["parts"] if part["id"] == "largest"):
        note = "".join(part["solution"]["notes"][part["right"]])
        term, count, fitted = inference_oracle.extract_numbers(note)
        assert abs(term - expected["terms"].max()) < 0.0051
        observed, fits = expected["largest_counts"]
        assert any((observed == count) & (abs(fits - fitted) < 0.0051))


def check_sheet(problem, sheet, solutions):
    """Assert that the text `sheet` states the assumptions of the answer key.

    `solutions` maps part ids to solution text.
    """
    facts, givens = problem.get("facts", {}), problem["givens"]
    if "yates" in facts and len(givens["observed"]) == 4:
        assert EXPECTED_PHRASES[facts["yates"]] in sheet
    if "count1" in givens:
        assert re.search("difference as “.+” minus “.+”", sheet)
    if "p_hat" in problem["values"] or "count1" in givens:
        inference_oracle.assert_sheet_states_tail(problem, sheet)
