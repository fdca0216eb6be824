"""The test oracle for the describing topic: expected answers computed with third-party libraries.

It imports nothing from probgen, so it cannot share an error with probgen's formulas.
"""

import re

import numpy as np
from scipy import stats

QUARTILE_RULE_PATTERNS = {
    "ti-84": "leaving out the middle value",
    "tukey": "counting the middle value",
    "excel": r"1 \+ \(\s*[nN]\s*- 1\)/4",
    "minitab": r"\(\s*[nN]\s*\+ 1\)/4",
}
QUARTILE_PARTS = {"q1", "q3", "iqr", "lower_fence", "upper_fence", "has_outlier", "draw"}
SHAPES = {1: "Skewed to the right", -1: "Skewed to the left", 0: "Roughly symmetric"}
MEANS = {1: "It is greater", -1: "It is less", 0: "It is about equal"}
METHODS = {
    "simple": "Simple random",
    "stratified": "Stratified",
    "cluster": "Cluster",
    "systematic": "Systematic",
    "convenience": "Convenience",
    "voluntary": "Voluntary",
}
BIASES = {"undercoverage": "Undercoverage", "nonresponse": "Nonresponse", "response": "Response"}
NUMBER = r"−?\d+(?:\.\d+)?"


def parse_givens(problem):
    """Return the givens and data of `problem` as floats and arrays."""
    return {
        name: np.array(value, dtype=float) if isinstance(value, list) else float(value)
        for name, value in {**problem["givens"], **(problem.get("data") or {})}.items()
    }


def join_text_spans(spans):
    """Return the concatenated plain-text items of `spans`."""
    return "".join(span for span in spans if isinstance(span, str))


def get_prompt_and_options(problem, part_id):
    """Return the prompt and option texts of `part_id`, or ("", []) if the part is not asked."""
    task = next(
        (candidate["task"] for candidate in problem["parts"] if candidate["id"] == part_id), {}
    )
    return join_text_spans(task.get("prompt", ())), [
        join_text_spans(option) for option in task.get("options", ())
    ]


def extract_numbers(text):
    """Return the numbers in `text` as floats."""
    return [float(match.replace("−", "-")) for match in re.findall(NUMBER, text.replace(",0", "0"))]


def compute_quartiles(x, rule):
    """Return the first and third quartiles of `x` under `rule`."""
    if rule in ("excel", "minitab"):
        return np.percentile(x, [25, 75], method="linear" if rule == "excel" else "weibull")
    sorted_values, half = np.sort(x), (len(x) + (rule == "tukey")) // 2
    return np.median(sorted_values[:half]), np.median(sorted_values[-half:])


def compute_summary_statistics(x, rule):
    """Return the summary statistics and outliers of `x` by name."""
    q1, q3 = map(float, compute_quartiles(x, rule))
    fence_distance = 1.5 * (q3 - q1)
    return {
        "n": len(x),
        "mean": x.mean(),
        "median": float(np.median(x)),
        "mode": float(stats.mode(x).mode),
        "range": float(np.ptp(x)),
        "variance": x.var(ddof=1),
        "sd": x.std(ddof=1),
        "q1": q1,
        "q3": q3,
        "iqr": q3 - q1,
        "lower_fence": q1 - fence_distance,
        "upper_fence": q3 + fence_distance,
        "strays": x[(x < q1 - fence_distance - 1e-9) | (x > q3 + fence_distance + 1e-9)],
    }


def _find_outlier_effect_option(problem, x, rule):
    """Return the correct option of `outlier_effect`, or None if that part is not asked.

    The option is found by increasing the maximum of `x` and recomputing the statistics.
    """
    prompt, options = get_prompt_and_options(problem, "outlier_effect")
    moved = np.sort(x)
    moved[-1] += 100 * np.ptp(x)
    before, after = compute_summary_statistics(x, rule), compute_summary_statistics(moved, rule)
    names = {"The standard deviation": "sd", "The interquartile range": "iqr"}
    keys = [names.get(option, option.removeprefix("The ")) for option in options]
    changes = [not np.isclose(before[key], after[key]) for key in keys]
    correct_options = [
        o
        for o, is_changed in zip(options, changes, strict=True)
        if is_changed == ("change" in prompt)
    ]
    assert len(correct_options) == min(len(options), 1)
    return correct_options[0] if correct_options else None


def _solve_summary_statistics(problem, values, facts):
    x, rule = values["x"], facts["quartiles"]
    expected, rescaled = compute_summary_statistics(x, rule), (x + values["plus"]) * values["times"]
    ends = (
        bool((expected["strays"] < expected["q1"]).any()),
        bool((expected["strays"] > expected["q3"]).any()),
    )
    verdicts = {
        (False, False): "No",
        (True, False): "Yes, at the low",
        (False, True): "Yes, at the high",
        (True, True): "Yes, at both",
    }
    return expected | {
        "has_outlier": verdicts[ends],
        "outlier_effect": _find_outlier_effect_option(problem, x, rule),
        "rescaled_mean": rescaled.mean(),
        "rescaled_sd": rescaled.std(ddof=1),
    }


def _solve_univariate_plot(problem, values, facts):
    x, expected = values["x"], compute_summary_statistics(values["x"], facts["quartiles"])
    count = int(
        (x >= values["cut"]).sum() if facts["side"] == "at least" else (x < values["cut"]).sum()
    )
    skew = stats.skew(x)
    skew_sign = int(np.sign(skew)) if abs(skew) > 0.45 else 0
    bars = {
        option: extract_numbers(option)
        for option in get_prompt_and_options(problem, "median_bar")[1]
    }
    median_bars = [
        option for option, (low, high) in bars.items() if low <= expected["median"] < high
    ]
    assert len(median_bars) == min(len(bars), 1)
    return expected | {
        "count": count,
        "percent": 100 * count / len(x),
        "median_bar": median_bars[0] if median_bars else None,
        "shape": SHAPES[skew_sign],
        "mean_or_median": MEANS[skew_sign and int(np.sign(expected["mean"] - expected["median"]))],
    }


def _solve_boxplots(values):
    left, right = values["middle1"] - values["least1"], values["most1"] - values["middle1"]
    skew_sign = 1 if right > 1.25 * left else -1 if left > 1.25 * right else 0
    above = {values["lower2"]: "75%", values["middle2"]: "50%", values["upper2"]: "25%"}
    return {
        "median": values["middle1"],
        "iqr": values["upper2"] - values["lower2"],
        "shape": SHAPES[skew_sign],
        "mean_or_median": MEANS[skew_sign],
        "share_above": above[values["cut"]],
        "whisker": "About the same number",
    }


def _solve_two_way_table(values, facts):
    table = np.array([values[name] for name in sorted(values) if re.fullmatch(r"row\d", name)])
    row, other, column = (int(facts[name]) - 1 for name in ("row", "other_row", "column"))
    joint = table / table.sum()
    by_row, by_column = table / table.sum(axis=1, keepdims=True), table / table.sum(axis=0)
    is_equal = np.allclose(table, stats.contingency.expected_freq(table), rtol=1e-9)
    is_associated = np.ptp(by_row, axis=0).max() >= 0.05  # the threshold that the sheet states
    return {
        "n": table.sum(),
        "marginal": joint[:, column].sum(),
        "joint": joint[row, column],
        "conditional": by_row[row, column],
        "other_conditional": by_row[other, column],
        "reversed": by_column[row, column],
        "association": "Yes" if is_associated else "No",
        "percentages": 100 * (by_row[0] if is_equal else by_row[:, column]),
    }


def _solve_study_design(facts):
    if "method" in facts:
        return {"method": METHODS[facts["method"]], "bias": BIASES[facts["bias"]]}
    is_assigned, is_sampled = facts["assigned"] == "true", facts["sampled"] == "true"
    start = "Cause and effect, " if is_assigned else "Only an association, "
    scope = "for all" if is_sampled else "but only" if is_assigned else "and only"
    return {"kind": "An experiment" if is_assigned else "An observational", "scope": start + scope}


def compute_expected(problem):
    """Return the expected answers by name. A choice's answer is an option prefix or index."""
    v, facts = parse_givens(problem), problem["facts"]
    if problem["type"] == "summary-statistics":
        return _solve_summary_statistics(problem, v, facts)
    if problem["type"] == "read-a-plot":
        return (
            _solve_boxplots(v)
            if facts["plot"] == "boxplots"
            else _solve_univariate_plot(problem, v, facts)
        )
    return (
        _solve_two_way_table(v, facts)
        if problem["type"] == "two-way-table"
        else _solve_study_design(facts)
    )


def get_equivalent_formulas(givens):
    """Return, by part id, other correct formulas whose results must be accepted."""
    return {"sd": ["sqrt(variance)"], "iqr": ["q3 - q1"]}


def _contains_numbers(text, *values):
    return all(np.isclose(extract_numbers(text), value, atol=0.006).any() for value in values)


def _check_description(problem, expected, answer):
    x = parse_givens(problem)["x"]
    for shape in SHAPES.values():
        assert shape.lower() not in answer or shape == expected["shape"]
    if problem["facts"]["plot"] == "histogram":
        spans = re.findall(r"(?:between|is at least) (.+?) and (.+?)(?:, |\. )", answer)
        middle, whole, *gap = ([extract_numbers(end)[0] for end in span] for span in spans)
        assert middle[0] <= expected["median"] < middle[1]
        assert whole[0] <= x.min() and x.max() < whole[1]
        assert not any(((low <= x) & (x < high)).any() for low, high in gap)
        for side, cutoff in re.findall(rf"(below|at or above) \D?({NUMBER})", answer):
            is_low = x < extract_numbers(cutoff)[0]
            named = x[is_low if side == "below" else ~is_low]
            assert len(named) and np.isin(named, expected["strays"]).all()
    else:
        assert _contains_numbers(answer, expected["median"], x.min(), x.max())
        assert ("rule, no " in answer) == (not len(expected["strays"]))
        assert _contains_numbers(answer.rpartition("rule,")[2], *expected["strays"])


def check_model_answers(problem, expected, key):
    """Assert that the model answers, whose joined text is `key`, agree with `expected`."""
    answers, v = {part["id"]: part["answer"] for part in problem["parts"]}, parse_givens(problem)
    if "describe" in answers:
        _check_description(problem, expected, answers["describe"])
    if "draw" in answers and "x" in v:
        inside = np.setdiff1d(v["x"], expected["strays"])
        marks = (expected[name] for name in ("q1", "median", "q3"))
        assert _contains_numbers(
            answers["draw"], *marks, inside.min(), inside.max(), *expected["strays"]
        )
    if "compare" in answers:
        centres = v["middle1"], v["middle2"]
        spreads = [round(v[f"upper{n}"] - v[f"lower{n}"], 9) for n in (1, 2)]
        words = ["greater" if a > b else "less" if a < b else "same" for a, b in (centres, spreads)]
        assert re.findall(r"is (?:the )?(greater|less|same)", answers["compare"]) == words
        assert _contains_numbers(answers["compare"], *centres, *spreads)
    if "explain" in answers:
        if "either verdict" not in key:
            is_denied = "is not associated" in key or "little or no association" in key
            assert is_denied == (expected["association"] == "No")
        quoted = [float(match) for match in re.findall(r"([\d.]+)% for", key)]
        assert np.allclose(quoted, expected["percentages"], atol=0.0501)
    if "scope_reason" in answers:
        assert ("cannot conclude" in key) == expected["scope"].startswith("Only")
        assert ("result extends" in key) == expected["scope"].endswith("for all")
    if "confounder" in answers:
        assert answers["confounder"].startswith("No.") == (expected["kind"] == "An experiment")
    if "population" in answers:
        right = get_prompt_and_options(problem, "population")[1]["ABC".index(answers["population"])]
        assert right.startswith("All ")


def check_sheet(problem, sheet, solutions):
    """Assert that the text `sheet` states the assumptions of the answer key.

    `solutions` maps part ids to solution text.
    """
    facts, asked = problem["facts"], solutions.keys()
    if "quartiles" in facts and asked & QUARTILE_PARTS:
        assert re.search(QUARTILE_RULE_PATTERNS[facts["quartiles"]], sheet)
    if facts.get("plot") == "histogram":
        assert "includes its left end" in sheet
        x, (start, width, *heights) = parse_givens(problem)["x"], _parse_histogram_bars(sheet)
        edges = start + width * np.arange(len(heights) + 1) - 1e-9
        assert np.histogram(x, edges)[0].tolist() == heights
    if asked & {"count", "percent"}:
        assert facts["side"] in sheet
    if asked & {"association", "explain"}:
        assert "differ by less than 5 points" in sheet
    if "assigned" in facts:
        assert ("volunteer" in sheet) == (facts["sampled"] == "false")


def _parse_histogram_bars(sheet):
    return extract_numbers(re.search(r"Its bars start at .*", sheet)[0])
