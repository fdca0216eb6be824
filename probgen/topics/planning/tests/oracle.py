"""The test oracle for the planning topic: expected answers computed with third-party libraries.

It imports nothing from probgen, so it cannot share an error with probgen's formulas.
"""

import math
import re

from scipy import stats
from statsmodels.stats.power import normal_power
from statsmodels.stats.proportion import samplesize_confint_proportion

SIZE_FACTORS = {"halved": "4 times", "cut to a third": "9 times"}
SIZE_FACTORS |= {"doubled": "A quarter", "tripled": "A ninth"}
CHANGES = {
    "the sample were larger": {"n": 2},
    "the sample were smaller": {"n": 0.5},
    "the significance level were larger": {"alpha": 1.5},
    "the significance level were smaller": {"alpha": 0.5},
    "the true mean were farther from the claimed one": {"gap": 2},
    "the standard deviation were larger": {"sigma": 2},
}
PROCEDURES = {
    "mean": "One-sample $t$ {}",
    "paired": "Paired $t$ {}",
    "means": "Two-sample $t$ {}",
    "anova": "Analysis of variance",
    "proportion": "One-proportion $z$ {}",
    "proportions": "Two-proportion $z$ {}",
    "fit": "Chi-square goodness-of-fit",
    "table": "Chi-square test for a two-way",
    "independence": "Chi-square test of independence",
    "homogeneity": "Chi-square test of homogeneity",
}


def _solve_sample_size(values, facts):
    alpha = 1 - values["confidence"]
    expected = {"z_star": stats.norm.isf(alpha / 2), "halved_margin": SIZE_FACTORS[facts["change"]]}
    if "guess" in values:
        for name, proportion in (("needed", values["guess"]), ("most_needed", 0.5)):
            expected[name] = samplesize_confint_proportion(proportion, values["margin"], alpha)
        return expected | {
            "n": math.ceil(expected["needed"]),
            "safe_n": math.ceil(expected["most_needed"]),
        }
    unit_margin = stats.norm.interval(values["confidence"], scale=values["sigma"])[1]
    return expected | {
        "n": next(n for n in range(1, 10**6) if unit_margin / math.sqrt(n) <= values["margin"])
    }


def _compute_power(gap, sigma, n, alpha):
    return float(normal_power(gap / sigma, n, alpha, alternative="larger"))


def _solve_errors_and_power(values, facts):
    is_up, se = facts["tail"] == "greater", values["sigma"] / math.sqrt(values["n"])
    gap = values["actual"] - values["null"] if is_up else values["null"] - values["actual"]
    assert gap > 0
    plan = {"gap": gap, "sigma": values["sigma"], "n": values["n"], "alpha": values["alpha"]}
    changed = {name: plan[name] * factor for name, factor in CHANGES[facts["change"]].items()}
    power, under_null = _compute_power(**plan), stats.norm(values["null"], se)
    return {
        "se": se,
        "cutoff": under_null.isf(values["alpha"]) if is_up else under_null.ppf(values["alpha"]),
        "beta": 1 - power,
        "power": power,
        "power_change": "It would rise"
        if _compute_power(**plan | changed) > power
        else "It would fall",
    }


def compute_expected(problem):
    """Return the expected answers by name. A choice's answer is an option prefix or index."""
    v, facts = {name: float(value) for name, value in problem["givens"].items()}, problem["facts"]
    if problem["type"] == "choose-the-procedure":
        pairs = {part: fact.split() for part, fact in facts.items()}
        return {part: PROCEDURES[design].format(aim) for part, (design, aim) in pairs.items()}
    return (_solve_sample_size if problem["type"] == "sample-size" else _solve_errors_and_power)(
        v, facts
    )


def get_equivalent_formulas(givens):
    """Return, by part id, other correct formulas whose results must be accepted."""
    return {"power": ["1 - beta"]}


def check_model_answers(problem, expected, key):
    """Assert that the model answers, whose joined text is `key`, agree with `expected`."""
    answers = {part["id"]: part["answer"] for part in problem["parts"]}
    way = "is above" if problem["facts"].get("tail") == "greater" else "is below"
    for name, finds, is_so in (("type_1", "finds", "is not"), ("type_2", "finds no", "is")):
        if name in answers:
            pattern = rf"{finds} convincing .* {way} .* really {is_so}\."
            assert re.search(pattern, answers[name]), (
                f"the answer to {name} describes another error"
            )


def check_sheet(problem, sheet, solutions):
    """Assert that the text `sheet` states the assumptions of the answer key.

    `solutions` maps part ids to solution text.
    """
    facts = problem["facts"]
    if "tail" in facts:
        assert (r"\mu >" if facts["tail"] == "greater" else r"\mu <") in sheet
        assert "normally distributed" in sheet
    if solutions.keys() & {"halved_margin", "power_change"}:
        assert facts["change"] in sheet
    for part in (part for part in problem["parts"] if part["id"].startswith("procedure")):
        prompt = "".join(span for span in part["task"]["prompt"] if isinstance(span, str))
        design, aim = facts[part["id"]].split()
        assert ("is to estimate" in prompt) == (aim == "interval")
        assert len(part["task"]["options"]) == 4
        if design in ("independence", "homogeneity"):
            has_groups = re.search("separate random samples|randomly assigned", prompt)
            assert bool(has_groups) == (design == "homogeneity")
