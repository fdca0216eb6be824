"""Invariants of every generated problem, asserted on its record with independent tools."""

import math
import random
import re
from collections import Counter
from fractions import Fraction

import pytest
import sympy
from scipy import stats

from support.calculator import (
    count_decimal_places,
    evaluate_arithmetic,
    evaluate_tex,
    round_half_up,
)
from support.helpers import extract_text, find_nodes, get_correct_option
from support.interval_bounds import TABLE_ROWS, compute_answer_bounds
from support.variations import import_cases, import_oracle

MALFORMED_TEXT_PATTERN = re.compile(
    r"\+ ?[-−]|(?<![\d._])1 ?[xX]\b|[-−]0\.0+(?!\d)|(?<![\d.])1\s(hours|days|units|points)|p "
    r"?= ?0?\.000(?!\d)|\{\{\w|\.\.(?!\.)"
)
REVEALING_ALT_TEXT_PATTERN = re.compile("positive|negative|strong|weak|curve|outlier|skew| fan")
_SYMPY_NAMESPACE = dict(vars(sympy))
"""By default, sympy rebuilds this namespace for each expression that it parses."""


def compute_expected_values(problem):
    """Return the values that the topic's oracle computes for `problem`."""
    return import_oracle(problem).compute_expected(problem)


def assert_matches_oracle(problem, expected=None):
    """Assert that the recorded values and answers equal the oracle's."""
    expected = expected or compute_expected_values(problem)
    for name, quantity in problem["values"].items():
        if isinstance(expected.get(name), float | int):
            assert float(quantity["value"]) == pytest.approx(expected[name], rel=1e-7, abs=1e-9), (
                name
            )
    for part in problem["parts"]:
        name = part["id"]
        if part["kind"] == "number":
            half_unit = 0.5 * 10 ** -part["task"].get("places", 0)
            assert abs(float(part["answer"]) - expected[name]) <= half_unit * (1 + 1e-6), name
        elif isinstance(expected.get(name), tuple):
            assert ("place", "ABCDEFGH".index(part["answer"])) == expected[name], name
        elif isinstance(expected.get(name), str):
            assert get_correct_option(part).startswith(expected[name]), name
        elif part["kind"] == "choice" and name in problem["values"]:
            options = [
                float(extract_text(option).replace("−", "-")) for option in part["task"]["options"]
            ]
            nearest = min(options, key=lambda option: abs(option - expected[name]))
            assert "ABCD"[options.index(nearest)] == part["answer"], name


def _evaluate_exact_form(expression):
    if re.fullmatch(r"-?(0|[1-9]\d*)(/[1-9]\d*)?", expression):
        return float(Fraction(expression))
    return float(sympy.parse_expr(expression, global_dict=_SYMPY_NAMESPACE, evaluate=False))


def assert_exact_forms_match(problem):
    """Assert that each exact expression evaluates to its recorded decimal value."""
    for quantity in problem["values"].values():
        if quantity["exact"]:
            exact = _evaluate_exact_form(quantity["exact"])
            assert exact == pytest.approx(float(quantity["value"]), rel=1e-14)


def assert_steps_recompute(problem):
    """Assert that each printed step evaluates to its printed result."""
    for step in problem["steps"]:
        if step["substituted"] is not None:
            result = round_half_up(
                evaluate_arithmetic(step["substituted"]), count_decimal_places(step["shown"])
            )
            assert result == Fraction(step["shown"]), step
    lines = [node["tex"] for node in find_nodes([problem["parts"], problem["intro"]], "equation")]
    assert len(lines) >= len(problem["steps"])
    for line in lines:
        line, _, exact_form = line.partition(r" \quad \left(\text{exactly }")
        *pieces, shown = re.split(r" (=|\\approx) ", line)
        result = evaluate_tex(shown)
        scientific_match = re.fullmatch(r"-?([\d.]+) \\times 10\^\{-(\d+)\}", shown)
        decimal_places = (
            count_decimal_places(scientific_match[1]) + int(scientific_match[2])
            if scientific_match
            else count_decimal_places(shown)
        )
        for index in range(2, len(pieces), 2):
            if (value := evaluate_tex(pieces[index])) is not None:
                assert (
                    round_half_up(value, decimal_places) == result
                    or abs(value - result) < abs(result) / 10**13
                ), line
                if r"\approx" not in pieces[index - 1 :]:
                    assert abs(value - result) < Fraction(1, 10**40), line
        if exact_form:
            assert (
                round_half_up(evaluate_tex(exact_form.removesuffix(r"\right)")), decimal_places)
                == result
            )


class FractionColumn(list):
    """A list of fractions with elementwise arithmetic."""

    def _apply_operation(self, other, operation):
        others = other if isinstance(other, list) else [other] * len(self)
        return FractionColumn(operation(a, b) for a, b in zip(self, others, strict=True))

    def __add__(self, other):
        return self._apply_operation(other, lambda a, b: a + b)

    def __sub__(self, other):
        return self._apply_operation(other, lambda a, b: a - b)

    def __mul__(self, other):
        return self._apply_operation(other, lambda a, b: a * b)

    def __truediv__(self, other):
        return self._apply_operation(other, lambda a, b: a / b)

    def __pow__(self, other):
        return self._apply_operation(other, lambda a, b: a**b)

    def __abs__(self):
        return FractionColumn(map(abs, self))

    __radd__, __rmul__ = __add__, __mul__


def _round_intermediate(value, decimal_places):
    """Round `value` to `decimal_places`, keeping at least three significant digits."""
    if isinstance(value, FractionColumn):
        return (
            FractionColumn(_round_intermediate(cell, decimal_places) for cell in value)
            if len(value) <= 40
            else value
        )
    exponent = math.floor(math.log10(abs(float(value)) or 1))
    return round_half_up(value, max(decimal_places, 2 - exponent))


def _find_table_row(df):
    return max(row for row in TABLE_ROWS if row <= df)


PRINTED_TABLES = {
    "z_tail": lambda z: round_half_up(stats.norm.sf(float(round_half_up(z, 2))), 4),
    "z_below": lambda z: round_half_up(stats.norm.cdf(float(round_half_up(z, 2))), 4),
    "z_cut": lambda area: round_half_up(stats.norm.isf(float(area)), 2),
    "z_quantile": lambda area: round_half_up(stats.norm.ppf(float(area)), 2),
    "binom_pmf": lambda k, n, p: round_half_up(stats.binom.pmf(int(k), int(n), float(p)), 4),
    "binom_cdf": lambda k, n, p: round_half_up(stats.binom.cdf(int(k), int(n), float(p)), 4),
    "t_upper": lambda area, df: round_half_up(stats.t.isf(float(area), _find_table_row(df)), 3),
    "f_upper": lambda area, top, df: round_half_up(
        stats.f.isf(float(area), int(top), _find_table_row(df)), 2
    ),
}


class RoundingSolver:
    """A solver of a recorded problem that caches formula results across rounding strategies."""

    def __init__(self, problem):
        self.number_parts = [part for part in problem["parts"] if part["kind"] == "number"]
        self.formulas = {step["name"]: step["formula"] for step in problem["formulas"]}
        self.givens = {
            name: FractionColumn(map(Fraction, value))
            if isinstance(value, list)
            else Fraction(value)
            for name, value in problem["givens"].items()
        }
        self.input_names = {
            name: [
                word
                for word in re.findall(r"[a-z]\w*", formula)
                if word in self.formulas or word in self.givens
            ]
            for name, formula in self.formulas.items()
        }
        self.results = {}
        exact_values = dict(self.givens)
        for name in problem["printed"]:
            self._resolve_value(name, lambda _, value: value, {}, {}, exact_values)
        self.printed_values = {
            name: round_half_up(exact_values[name], decimal_places)
            for name, decimal_places in problem["printed"].items()
        }

    def _evaluate_formula(self, name, functions, inputs):
        # A column is keyed by identity. The entry keeps `inputs` alive, so no id is reused.
        keys = (
            id(value) if isinstance(value, list) else value.as_integer_ratio()
            for value in inputs.values()
        )
        key = (name, *functions, *keys)
        if key not in self.results:
            self.results[key] = evaluate_arithmetic(self.formulas[name], functions | inputs), inputs
        return self.results[key][0]

    def _resolve_value(self, name, rounding, functions, unrounded, carried):
        if name not in carried:
            inputs = {
                word: self._resolve_value(word, rounding, functions, unrounded, carried)
                for word in self.input_names[name]
            }
            unrounded[name] = self._evaluate_formula(name, functions, inputs)
            carried[name] = rounding(name, unrounded[name])
        return carried[name]

    def solve_parts(self, rounding, functions):
        """Yield each number part and its answer when `rounding(name, value)` rounds each step.

        `functions` replaces the calculator's functions of the same names.
        """
        unrounded, carried = {}, self.givens | self.printed_values
        for part in self.number_parts:
            self._resolve_value(part["id"], rounding, functions, unrounded, carried)
            yield part, round_half_up(unrounded[part["id"]], part["task"]["places"])


def assert_accepts_valid_rounding(problem):
    """Assert that the accepted ranges contain the result of each valid rounding strategy."""
    answer_decimal_places = {
        p["id"]: p["task"]["places"] for p in problem["parts"] if p["kind"] == "number"
    }
    rng = random.Random(problem["id"])

    def round_randomly(name, value):
        if isinstance(value, FractionColumn):
            return value
        as_asked = ["as asked"] if name in answer_decimal_places else []
        choice = rng.choice(["unrounded", *as_asked, 2, 3, 4])
        if choice == "as asked":
            return round_half_up(value, answer_decimal_places[name])
        return value if choice == "unrounded" else _round_intermediate(value, choice)

    strategies = [
        lambda _, value: value,
        lambda name, value: (
            round_half_up(value, answer_decimal_places[name])
            if name in answer_decimal_places
            else value
        ),
        *(
            lambda _, value, decimal_places=decimal_places: _round_intermediate(
                value, decimal_places
            )
            for decimal_places in (2, 3, 4)
        ),
        lambda name, value: (
            round_half_up(value, answer_decimal_places[name])
            if name in answer_decimal_places
            else _round_intermediate(value, 4)
        ),
        lambda _, value: _round_intermediate(value, 2 if isinstance(value, FractionColumn) else 3),
        *[round_randomly] * 4,
    ]
    routes = [*((strategy, {}) for strategy in strategies), (strategies[0], PRINTED_TABLES)]
    solver = RoundingSolver(problem)
    ranges = {part["id"]: list(map(Fraction, part["accept"])) for part in solver.number_parts}
    for index, route in enumerate(routes):
        for part, answer in solver.solve_parts(*route):
            low, high = ranges[part["id"]]
            assert low <= answer <= high, (index, part["id"], float(answer), part["accept"])


def assert_accepts_equivalent_formulas(problem):
    """Assert that equivalent formulas on givens and earlier rounded answers are accepted."""
    numbers = [part for part in problem["parts"] if part["kind"] == "number"]
    given = {name: text for name, text in problem["givens"].items() if isinstance(text, str)}
    known = {name: Fraction(text) for name, text in given.items()}
    alternatives = import_oracle(problem).get_equivalent_formulas(known)
    for part in numbers:
        for formula in alternatives.get(part["id"], ()):
            if known.keys() >= set(re.findall(r"[a-z]\w*", formula)) - {"sqrt"}:
                magnitude = round_half_up(
                    abs(evaluate_arithmetic(formula, known)), part["task"]["places"]
                )
                answer = -magnitude if part["answer"].startswith("-") else magnitude
                low, high = map(Fraction, part["accept"])
                assert low <= answer <= high, (part["id"], formula, float(answer), part["accept"])
        known[part["id"]] = Fraction(part["answer"])


def assert_ranges_are_narrow(problem):
    """Assert a maximum range width: 5% of the answer or 4 last-digit units, if larger."""
    for part in (part for part in problem["parts"] if part["accept"]):
        (low, high), answer = map(Fraction, part["accept"]), Fraction(part["answer"])
        max_width = max(abs(answer) / 20, Fraction(4, 10 ** part["task"]["places"]))
        assert high - low <= max_width, (
            f"the range {part['accept']} of {part['id']} is too wide for {part['answer']}"
        )


def assert_ranges_within_bounds(problem):
    """Assert that each accepted range lies inside its interval-arithmetic bounds."""
    for part, lower_bound, upper_bound in compute_answer_bounds(problem):
        low, high = map(float, part["accept"])
        assert lower_bound <= low and high <= upper_bound, (
            f"the range {part['accept']} of {part['id']} is too wide for the bounds "
            f"{lower_bound} and {upper_bound}"
        )


def assert_key_text_matches_data(problem, expected=None):
    """Assert that the model answers agree with the oracle's values."""
    key = " ".join(part["answer"] for part in problem["parts"] if part["kind"] == "text")
    expected = expected or compute_expected_values(problem)
    parts = {part["id"]: part for part in problem["parts"]}
    if "conclusion" in parts and {"p", "alpha"} <= expected.keys():
        rejects = "there is enough evidence" in parts["conclusion"]["answer"]
        assert rejects == (expected["p"] < expected["alpha"])
    import_oracle(problem).check_model_answers(problem, expected, key)


def assert_p_is_not_borderline(problem, expected=None):
    """Assert that p and alpha differ by a factor of at least 2, if a part needs a decision."""
    if {"decision", "conclusion"} & {part["id"] for part in problem["parts"]}:
        expected = expected or compute_expected_values(problem)
        assert not expected["alpha"] / 2 < expected["p"] < expected["alpha"] * 2


def assert_sheet_states_assumptions(problem):
    """Assert that the sheet states each convention that the key assumes."""
    sheet = extract_text([problem["intro"], [part["task"] for part in problem["parts"]]])
    solutions = {part["id"]: extract_text(part["solution"]) for part in problem["parts"]}
    import_oracle(problem).check_sheet(problem, sheet, solutions)


def assert_bounds_match_ranges(problem):
    """Assert that the stored bounds accept exactly the numbers that round into the range."""
    for part in problem["parts"]:
        if part["kind"] == "choice":
            assert "ABCDEFGH"[part["right"]] == part["answer"]
        elif part["accept"]:
            unit = Fraction(1, 10 ** part["task"]["places"])
            (low, high), (lower_bound, upper_bound) = (
                map(Fraction, part[key]) for key in ("accept", "bounds")
            )
            assert low - lower_bound == upper_bound - high and upper_bound - high in (0, unit / 2)
            for mistake in part["mistakes"]:
                lower_bound, upper_bound = map(Fraction, mistake["bounds"])
                assert lower_bound <= Fraction(mistake["answer"]) <= upper_bound


def assert_mistakes_are_rejected(problem):
    """Assert that each known mistake has an explanation and is not accepted."""
    for part in problem["parts"]:
        for mistake in part["mistakes"]:
            assert mistake["why"]
            if part["accept"]:
                low, high = map(Fraction, part["accept"])
                assert not low <= Fraction(mistake["answer"]) <= high
            else:
                assert mistake["answer"] != part["answer"]


def assert_text_is_well_formed(problem):
    """Assert that the text has no formatting defect, printed answer or duplicate option."""
    shown = [problem["intro"], *([part["task"], part["solution"]] for part in problem["parts"])]
    assert not MALFORMED_TEXT_PATTERN.findall(text := extract_text(shown)), (
        MALFORMED_TEXT_PATTERN.search(text)
    )
    asked = {part["id"] for part in problem["parts"] if part["kind"] == "number"}
    assert not asked & (problem["givens"].keys() | problem["printed"].keys())
    for part in problem["parts"]:
        options = list(map(extract_text, part["task"].get("options", [])))
        assert len(set(options)) == len(options)
        assert part["answer"]


def list_sheet_figures(problem):
    """Return the figures on the student's sheet."""
    tasks = [part["task"] for part in problem["parts"]]
    return list(find_nodes([problem["intro"], tasks], "figure"))


def assert_figures_are_valid(problem):
    """Assert that each figure fits its frame, and has alt text that reveals no answer."""
    for figure in list_sheet_figures(problem):
        points = [point for mark in figure["marks"] for point in mark.get("points", [])]
        assert all(0 <= x <= figure["width"] and 0 <= y <= figure["height"] for x, y in points), (
            "a point is outside the frame"
        )
        assert figure["alt"], "the alt text is empty"
        assert not REVEALING_ALT_TEXT_PATTERN.search(figure["alt"]), (
            f"the alt text reveals an answer: {figure['alt']}"
        )


def assert_all_invariants(problem, is_generated=True):
    """Assert the invariants of the values, steps, ranges and text of `problem`.

    If `is_generated` is false, skip the range-width and borderline-p checks.
    """
    expected = compute_expected_values(problem)
    assert_matches_oracle(problem, expected)
    assert_steps_recompute(problem)
    assert_accepts_valid_rounding(problem)
    assert_accepts_equivalent_formulas(problem)
    if is_generated:
        assert_ranges_are_narrow(problem)
        assert_p_is_not_borderline(problem, expected)
    assert_ranges_within_bounds(problem)
    assert_mistakes_are_rejected(problem)
    assert_bounds_match_ranges(problem)
    assert_key_text_matches_data(problem, expected)
    assert_sheet_states_assumptions(problem)
    assert_text_is_well_formed(problem)


def assert_equal_workload(versions):
    """Assert that `versions` have the same scenario, data sizes, parts and points."""

    def get_workload(problem):
        data = problem.get("data", {}).values()
        sizes = [(len(column), max(map(len, column))) for column in data]
        parts = [(p["id"], p["points"], p["task"].get("places")) for p in problem["parts"]]
        return problem["scenario"], str(sizes), str(parts)

    assert len(set(map(get_workload, versions))) == 1


def assert_answers_vary(versions):
    """Assert that no answer occurs in over 80% of `versions`, and no verdict in over 70%.

    The answer check excludes written parts and the topic's `CONSTANT_ANSWER_PARTS`.
    """
    cases = import_cases(versions[0]["type"])
    for parts in zip(*(problem["parts"] for problem in versions), strict=True):
        name, kind = parts[0]["id"], parts[0]["kind"]
        if kind != "text" and name not in cases.CONSTANT_ANSWER_PARTS:
            max_count = max(Counter(part["answer"] for part in parts).values())
            assert max_count <= len(parts) * 0.8, name
        if kind == "choice" and name in cases.VERDICTS:
            max_count = max(Counter(map(get_correct_option, parts)).values())
            assert max_count <= len(parts) * 0.7, name


def assert_no_answer_leak(solved, issued):
    """Assert that `solved` and `issued` share no scenario or long model-answer sentence."""

    def collect_revealing_texts(problems):
        written = (p["answer"] for item in problems for p in item["parts"] if p["kind"] == "text")
        sentences = {item for answer in written for item in answer.split(". ") if len(item) > 45}
        return sentences | {item["scenario"] for item in problems if item["scenario"]}

    assert not collect_revealing_texts(solved) & collect_revealing_texts(issued)


def assert_matches_published_values(problem, **published):
    """Assert the invariants, and that each value rounds to its `published` digits."""
    assert_all_invariants(problem, is_generated=False)
    for name, digits in published.items():
        decimal_places = len(digits.partition(".")[2])
        assert f"{float(problem['values'][name]['value']):.{decimal_places}f}" == digits, name
