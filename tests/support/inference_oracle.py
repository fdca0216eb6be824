"""SciPy reference calculations for tests and intervals, independent of probgen."""

import re

import numpy as np

TAIL_PHRASES = {"two-sided": "differs from", "less": "is less than", "greater": "is greater than"}
TAIL_SIGN_PATTERNS = {"two-sided": r"\\ne|≠", "less": "<", "greater": ">"}


def solve_problem(problem, solvers):
    """Return the givens and all values that the problem's function in `solvers` computes."""
    numbers = {**problem["givens"], **problem.get("data", {})}
    values = {name: np.array(value, dtype=float)[()] for name, value in numbers.items()}
    facts = problem.get("facts", {})
    values = solvers[facts.get("task", problem["type"])](values, facts)
    return {
        name: float(value) if isinstance(value, np.number) else value
        for name, value in values.items()
    }


def add_hypothesis_test_results(values, tail, name, distribution):
    """Add the p-value, critical value and decision for statistic `name`; return `values`."""
    below, above = distribution.cdf(values[name]), distribution.sf(values[name])
    values["p"] = {"two-sided": 2 * min(below, above), "less": below, "greater": above}[tail]
    area = {
        "two-sided": values["alpha"] / 2,
        "less": 1 - values["alpha"],
        "greater": values["alpha"],
    }[tail]
    values[f"{name}_critical"], values["corrected"] = distribution.isf(area), values["p"]
    values["decision"] = "Reject" if values["p"] < values["alpha"] else "Do not reject"
    values["p_range"] = (
        "place",
        int(np.searchsorted([0.01, 0.05, 0.1], values["p"], side="right")),
    )
    return values


def add_inference_results(values, facts, name, distribution, estimate, interval_se=None):
    """Add the hypothesis test, the confidence interval or both to `values`, and return it.

    The standard error of `estimate` is `values["se"]`; `interval_se` overrides it for the interval.
    """
    if "confidence" in values:
        values[f"{name}_star"] = distribution.interval(values["confidence"])[1]
        values["margin"] = values[f"{name}_star"] * (interval_se or values["se"])
        values["low"], values["high"] = estimate - values["margin"], estimate + values["margin"]
    if "tail" not in facts:
        return values
    values[name] = (estimate - values["null"]) / values["se"]
    return add_hypothesis_test_results(values, facts["tail"], name, distribution)


def extract_numbers(text):
    """Return the numbers in `text` as floats."""
    return [float(match) for match in re.findall(r"-?\d*\.?\d+", re.sub(r"−\$?", "-", text))]


def check_model_answers(problem, expected):
    """Assert that the model answers quote the numbers and signs in `expected`."""
    answers = {part["id"]: part["answer"] for part in problem["parts"] if part["kind"] == "text"}
    if "interval_meaning" in answers:
        ends = re.search("interval from (.+) captures", answers["interval_meaning"])[1]
        tolerance = (
            max(0.051, abs(expected["high"]) / 1000) if abs(expected["margin"]) > 1 else 0.0051
        )
        assert np.allclose(
            extract_numbers(ends), [expected["low"], expected["high"]], rtol=1e-3, atol=tolerance
        )
    if "conclusion" in answers:
        assert ("we reject" in answers["conclusion"]) == (expected["p"] < expected["alpha"])
    if "p_meaning" in answers:
        assert abs(extract_numbers(answers["p_meaning"])[-1] - expected["p"]) <= 0.001
    if "hypotheses" in answers and "null" in expected:
        assert re.search(TAIL_SIGN_PATTERNS[problem["facts"]["tail"]], answers["hypotheses"])


def assert_sheet_states_tail(problem, sheet):
    """Assert that `sheet` states the direction of the alternative hypothesis."""
    if tail := problem.get("facts", {}).get("tail"):
        assert TAIL_PHRASES[tail] in sheet
