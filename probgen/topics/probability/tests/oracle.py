"""The test oracle for the probability topic: expected answers from third-party libraries.

It imports nothing from probgen, so it cannot share an error with probgen's formulas.
"""

import math
import re

import numpy as np
from scipy import stats

EXPECTED_PHRASES = {
    "side": {"above": "more than|at least", "below": "less than|at most"},
    "rank_side": {"above": "exceed", "below": "percentile"},
    "continuity": {"corrected": "with a continuity", "uncorrected": "without a continuity"},
}
PARTS_BY_FACT = {
    "side": ("area", "approximation", "probability"),
    "rank_side": ("percentile",),
    "continuity": ("approximation",),
}
POPULATIONS = {
    "normal": "is normal.",
    "left": "skewed to the left",
    "right": "skewed to the right",
}
RULE_BELOW = {-3: 0.15, -2: 2.5, -1: 16, 1: 84, 2: 97.5, 3: 99.85}
EQUIVALENT_FORMULAS = {
    "neither": ["1 - a - b + both", "complement - b + both"],
    "reversed": ["a * conditional / b"],
    "sd": ["sqrt(variance)", "sqrt(mean * (1 - share))"],
    "linear_sd": ["each * sd", "sqrt(each**2 * variance)"],
    "sum_sd": ["sqrt(sd**2 + other_sd**2)"],
    "difference_sd": ["sqrt(sd**2 + other_sd**2)", "sqrt(variance + other_sd**2)"],
    "z": ["(value - mean) / se"],
}


def get_equivalent_formulas(givens):
    """Return, by part id, other correct formulas whose results must be accepted."""
    return EQUIVALENT_FORMULAS


def compute_tail_probability(distribution, value, side):
    """Return the probability above or below `value`, according to `side`."""
    return distribution.sf(value) if side == "above" else distribution.cdf(value)


def solve_two_events(values, facts):
    """Return the probabilities from the joint table, with A in rows and B in columns."""
    if "otherwise" in values:
        rows = [
            [probability, 1 - probability]
            for probability in (values["conditional"], values["otherwise"])
        ]
        cells = np.array(rows) * [[values["a"]], [1 - values["a"]]]
    else:
        only_a, only_b = values["a"] - values["both"], values["b"] - values["both"]
        cells = np.array([[values["both"], only_a], [only_b, 1 - values["both"] - only_a - only_b]])
    assert (cells > 0).all()
    (a, complement), (b, not_b) = cells.sum(axis=1), cells.sum(axis=0)
    return {
        "b": b,
        "both": cells[0, 0],
        "only_a": cells[0, 1],
        "only_b": cells[1, 0],
        "neither": cells[1, 1],
        "complement": complement,
        "union": 1 - cells[1, 1],
        "product": a * b,
        "conditional": cells[0, 0] / a,
        "reversed": cells[0, 0] / b,
        "missed": cells[0, 1] / not_b,
        "independent": "Yes" if abs(np.linalg.det(cells)) < 1e-12 else "No",
    }


def solve_random_variable(values, facts):
    """Return the moments of a discrete variable and of its linear combinations."""
    size = sum(name.startswith("value") for name in values)
    missing = 1 - sum(
        probability for name, probability in values.items() if name.startswith("chance")
    )
    xs = np.array([values[f"value{n + 1}"] for n in range(size)])
    probabilities = np.array([values.get(f"chance{n + 1}", missing) for n in range(size)])
    assert (probabilities > 0).all() and math.isclose(probabilities.sum(), 1)
    x = stats.rv_discrete(values=(xs, probabilities))
    transformed = stats.rv_discrete(values=(values["each"] * xs + values["fixed"], probabilities))
    # Any Y with the given mean and SD will do, so it takes two equally likely values.
    ys = values["other_mean"] + values["other_sd"] * np.array([-1, 1])
    weights = np.repeat(probabilities / 2, 2)
    expected = {
        "missing": missing,
        "at_least": probabilities[xs >= values["cut"]].sum(),
        "mean": x.mean(),
        "variance": x.var(),
        "sd": x.std(),
        "linear_mean": transformed.mean(),
        "linear_sd": transformed.std(),
    }
    for name, combine in (("sum", np.add), ("difference", np.subtract)):
        outcomes = combine.outer(xs, ys).ravel()
        expected[f"{name}_mean"] = mean = weights @ outcomes
        expected[f"{name}_sd"] = math.sqrt(weights @ (outcomes - mean) ** 2)
    return expected


def solve_binomial(values, facts):
    """Return the binomial probabilities, moments and normal approximation."""
    x, large_sample = (stats.binom(int(values[size]), values["share"]) for size in ("n", "many"))
    correction = 0.5 if facts["continuity"] == "corrected" else 0
    boundary = values["cut"] + (-correction if facts["side"] == "above" else correction)
    return {
        **{f"term{k}": x.pmf(k) for k in range(int(values["n"]) + 1)},
        "exactly": x.pmf(values["k"]),
        "at_most": x.cdf(values["most"]),
        "at_least": x.sf(values["least"] - 1),
        "mean": x.mean(),
        "variance": x.var(),
        "sd": x.std(),
        "many_mean": large_sample.mean(),
        "many_failures": values["many"] - large_sample.mean(),
        "many_sd": large_sample.std(),
        "boundary": boundary,
        "z": (boundary - large_sample.mean()) / large_sample.std(),
        "approximation": compute_tail_probability(
            stats.norm(large_sample.mean(), large_sample.std()), boundary, facts["side"]
        ),
    }


def solve_normal(values, facts):
    """Return the z-scores, areas and percentile of a normal distribution."""
    x = stats.norm(values["mu"], values["sigma"])

    def compute_z_score(value):
        return (value - values["mu"]) / values["sigma"]

    percentile = x.isf(values["rank"]) if facts["rank_side"] == "above" else x.ppf(values["rank"])
    low, high = (
        RULE_BELOW[round(compute_z_score(values[end]), 9)] for end in ("rule_from", "rule_to")
    )
    return {
        "z": compute_z_score(values["value"]),
        "z_from": compute_z_score(values["start"]),
        "z_to": compute_z_score(values["end"]),
        "z_place": compute_z_score(percentile),
        "below_from": x.cdf(values["start"]),
        "below_to": x.cdf(values["end"]),
        "area": compute_tail_probability(x, values["value"], facts["side"]),
        "between": x.sf(values["start"]) - x.sf(values["end"]),
        "percentile": percentile,
        "empirical_rule": high - low,
    }


def solve_central_limit(values, facts):
    """Return the sampling distribution's mean, standard error and tail probability."""
    if "share" in values:
        count = stats.binom(int(values["n"]), values["share"])
        mean, se = count.mean() / values["n"], count.std() / values["n"]
        specific_values = {"successes": count.mean(), "failures": values["n"] - count.mean()}
    else:
        mean, se = values["mu"], math.sqrt(values["sigma"] ** 2 / values["n"])
        assert facts["population"] == "normal" or values["n"] >= 30
        specific_values = {
            "shape": "Normal" if facts["population"] == "normal" else "Approximately normal"
        }
    probability = compute_tail_probability(stats.norm(mean, se), values["value"], facts["side"])
    return specific_values | {
        "mean": mean,
        "se": se,
        "z": (values["value"] - mean) / se,
        "probability": probability,
    }


SOLVERS = {
    "probability-rules": solve_two_events,
    "random-variable": solve_random_variable,
    "binomial": solve_binomial,
    "normal": solve_normal,
    "central-limit": solve_central_limit,
}


def compute_expected(problem):
    """Return the expected answers by name. A choice's answer is an option prefix or index."""
    givens = {name: float(value) for name, value in problem["givens"].items()}
    expected = SOLVERS[problem["type"]](givens, problem.get("facts", {}))
    if "z" in expected:
        expected["below"] = stats.norm.cdf(expected["z"])
    return givens | {
        n: value if isinstance(value, str) else float(value) for n, value in expected.items()
    }


def join_text_spans(spans):
    """Return the concatenated plain text and TeX of `spans`."""
    return "".join(span if isinstance(span, str) else span.get("tex", "") for span in spans)


def contains_numbers(answer, *values):
    """Return whether `answer` contains each of `values` to two decimal places."""
    numbers = [float(match) for match in re.findall(r"\d+(?:\.\d+)?", answer)]
    return all(any(abs(number - value) < 0.00501 for number in numbers) for value in values)


def check_model_answers(problem, expected, key):
    """Assert that the model answers, whose joined text is `key`, agree with `expected`."""
    parts = {part["id"]: part for part in problem["parts"]}
    answers = {name: part["answer"] for name, part in parts.items()}
    quoted = {
        "disjoint": ["a"],
        "tree": ["a", "conditional", "otherwise"],
        "base_rate": ["conditional", "reversed", "a", "b"],
        "mean_meaning": ["mean"],
        "conditions": ["n", "share"] if "k" in expected else ["successes", "failures"],
    }
    for name in quoted.keys() & answers.keys():
        assert contains_numbers(
            answers[name], *(expected[quantity] for quantity in quoted[name])
        ), name
    if "independent" in parts:
        right = parts["independent"]["task"]["options"]["ABCD".index(answers["independent"])]
        assert r"P(A)\,P(B)" in join_text_spans(right)
    if "disjoint" in parts:
        third = float(
            re.search(r"P\(C\) = (0\.\d+)", join_text_spans(parts["disjoint"]["task"]["prompt"]))[1]
        )
        assert 0 < third < 1 and contains_numbers(answers["disjoint"], expected["a"] + third)
        assert answers["disjoint"].startswith("Yes" if expected["a"] + third <= 1 else "No")
    if "z_meaning" in parts:
        assert contains_numbers(answers["z_meaning"], abs(expected["z"]))
        assert ("deviations above" if expected["z"] > 0 else "deviations below") in answers[
            "z_meaning"
        ]
    if "single" in parts:
        assert answers["single"].startswith("Yes" if expected["shape"] == "Normal" else "No")
    if "approximation" in parts:
        assert min(expected["many_mean"], expected["many_failures"]) >= 10 - 1e-9
    if "successes" in expected:
        assert min(expected["successes"], expected["failures"]) >= 10 - 1e-9


def check_sheet(problem, sheet, solutions):
    """Assert that the text `sheet` states the assumptions of the answer key.

    `solutions` maps part ids to solution text.
    """
    facts = problem.get("facts", {})
    prompts = {part["id"]: join_text_spans(part["task"]["prompt"]) for part in problem["parts"]}
    for name in EXPECTED_PHRASES.keys() & facts.keys():
        for part in prompts.keys() & PARTS_BY_FACT[name]:
            assert re.search(EXPECTED_PHRASES[name][facts[name]], prompts[part]), (name, part)
    if "population" in facts and not problem.get("follows"):
        assert POPULATIONS[facts["population"]] in sheet
    if prompts.keys() & {"sum_sd", "difference_sd"}:
        assert "independent" in sheet
    if problem["type"] == "binomial":
        for part, count in (("exactly", "k"), ("at_most", "most"), ("at_least", "least")):
            words = f"{part.replace('_', ' ')} {problem['givens'][count]} "
            assert part not in prompts or words in prompts[part]
