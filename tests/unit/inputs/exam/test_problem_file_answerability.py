"""Tests of a problem file's placeholders, conditional formulas and unreadable values."""

import re
from pathlib import Path
from statistics import NormalDist, mean, median, stdev

import pytest

import probgen
from probgen.answer_kinds.base import AmbiguousAnswerError
from probgen.engine.numeric.exact import Real
from probgen.errors import ProbgenError
from probgen.grading.scoring.expressions import compare_expression, parse_expression_answer
from probgen.model.record import ExpressionAnswer
from tests.support.helpers import (
    build_and_join_notes,
    build_with_one_practice_version,
    extract_text,
    write_exam,
    write_file,
)
from tests.support.problem_files import generate_file_instances, write_problem_file

GIVENS = {"a": {"range": [2, 9]}, "b": {"range": [11, 19]}}
DATA = {"normal": [50, 9], "step": 0.1, "count": 12}
BOXPLOT = {"kind": "boxplot", "columns": {"A": "x", "B": "y"}}
HISTOGRAM = {"kind": "histogram", "x": "x"}
TAIL_CASES = {"test": [{"relation": "less", "side": -1}, {"relation": "unequal", "side": 0}]}
P_VALUE_BRANCHES = {"side < 0": "z_below(z)", "side == 0": "2 * z_below(z)"}


def build_number_part(formula, **keys):
    return {"id": "value", "prompt": "Find it.", "formula": formula, **keys}


def build_choice_part(condition):
    options = [{"text": "Yes", "right": condition}, {"text": "No", "right": f"not ({condition})"}]
    return {"id": "verdict", "prompt": "Is it so?", "options": options}


def generate_solution_text(solution, **keys):
    keys = {"text": "{{a}} {{b}}", "givens": GIVENS} | keys
    (problem,) = generate_file_instances(part=[build_number_part("a", solution=solution)], **keys)
    return extract_text(problem["parts"][0]["solution"]["working"])


@pytest.mark.parametrize(
    ("source", "expected_cause"),
    [
        ("{{a+1}}", "has an expression"),
        ("{{a*b*a}}", "has an expression"),
        ("{{undefined - 1}}", "has an expression"),
        ("$x^{{a-1}}$", "has an expression"),
        ("`{{sqrt(a)}}`", "has an expression"),
        ("{{a | percent}}", "invalid format"),
        ("{{a:.2f}}", "invalid format"),
        ("{{a|2}}", 'no filter "2"'),
        ("[data](data.csv)", "{{file}}"),
    ],
)
def test_invalid_placeholder_is_rejected(source, expected_cause):
    with pytest.raises(ProbgenError, match=re.escape(expected_cause)):
        generate_solution_text(source)


def test_tex_double_braces_are_preserved():
    tex = r"$\frac{{x+a}}{2} + {{\bar x}} + \sqrt{{a}^2+{b}^2}$"
    assert tex in generate_solution_text(f"{tex} and {{{{H, T}}}}")


def test_small_p_value_prints_in_scientific_notation_or_as_a_bound():
    text = generate_solution_text(
        "{{p}}; `{{p}}`; ${{p}}^2$; {{p|pvalue}}; `{{p|pvalue}}`; $p {{=large|pvalue}}$; {{given}}",
        givens=GIVENS | {"given": {"formula": "z_tail(9)", "step": 0.001}},
        formulas={
            "p": {"formula": "z_tail(9)", "places": 4},
            "large": {"formula": "z_tail(1)", "places": 4},
        },
    )
    assert text.splitlines()[-1].split("; ") == [
        r"$1 \times 10^{-19}$",
        "1e-19",
        r"$(1 \times 10^{-19}) ^2$",
        "$< 0.0001$",
        "< 0.0001",
        "$p = 0.1587$",
        "$< 0.001$",
    ]


@pytest.mark.parametrize(
    ("plot", "part"),
    [
        (BOXPLOT, build_number_part("mean(x)")),
        (BOXPLOT, build_number_part("sum(x)", tolerance=5)),
        (BOXPLOT, build_number_part("mean(x) - mean(y)")),
        (BOXPLOT, build_choice_part("sd(x) > 9")),
        (HISTOGRAM, build_number_part("sd(x)")),
    ],
)
def test_value_that_a_plot_does_not_show_is_rejected(plot, part):
    keys = {"givens": {"x": DATA, "y": DATA}, "plot": [plot], "part": [part]}
    with pytest.raises(ProbgenError, match="cannot be read from"):
        generate_file_instances(**keys)
    assert generate_file_instances(table={"x": "X", "y": "Y"}, **keys)


@pytest.mark.parametrize(
    ("plot", "part", "has_warning"),
    [
        (BOXPLOT, build_number_part("upper_quartile(x) - median(x)"), False),
        (BOXPLOT, build_choice_part("sd(x) > sd(y)"), False),
        (HISTOGRAM, build_number_part("mean(x)", tolerance=3), False),
        (HISTOGRAM, build_number_part("sum(x)"), True),
    ],
)
def test_readable_or_previously_accepted_value_builds(plot, part, has_warning):
    file_name = write_problem_file(givens={"x": DATA, "y": DATA}, plot=[plot], part=[part])
    assert ("cannot be read" in build_and_join_notes(file_name, versions=1)) == has_warning


def test_alt_text_does_not_show_a_value():
    with pytest.raises(ProbgenError, match="alt text is not printed"):
        generate_file_instances(
            text="{{a}}",
            givens=GIVENS,
            plot=[{"kind": "grid", "alt": "{{b}}"}],
            part=[build_number_part("a * b")],
        )


def build_p_value_keys(**keys):
    mistakes = {"2*z_below(z)": "used both tails", "z_below(z)": "used one tail"}
    return {
        "text": "{{relation}} {{z}}",
        "cases": TAIL_CASES,
        "givens": {"z": {"range": [-2, -1], "step": 0.01}},
        "formulas": {"p": {"when": P_VALUE_BRANCHES, "places": 4, "mistakes": mistakes}},
        "part": [{"id": "p", "prompt": "Find it."}],
    } | keys


def test_conditional_formula_uses_the_branch_of_each_version():
    tail_counts = set()
    for problem in generate_file_instances(2, **build_p_value_keys()):
        tail_count, (part,) = 2 + int(problem["givens"]["side"]), problem["parts"]
        tail_counts.add(tail_count)
        expected = tail_count * NormalDist().cdf(float(problem["givens"]["z"]))
        assert part["answer"] == f"{expected:.4f}"
        assert (r"2\,P" in extract_text(part["solution"])) == (tail_count == 2)
        expected_mistake = "used both tails" if tail_count == 1 else "used one tail"
        assert [mistake["why"] for mistake in part["mistakes"]] == [expected_mistake]
    assert tail_counts == {1, 2}


@pytest.mark.parametrize(
    ("keys", "expected_cause"),
    [
        ({"text": "{{z}}"}, "depends on side"),
        ({"formulas": {"p": {"when": {"side < 0": "z"}}}}, "no condition of the formula p"),
        ({"formulas": {"p": {"when": {"p < 0": "z"}}}}, "circle"),
        ({"formulas": {}, "givens": {"z": 1, "p": "2 * z"}}, "Move it to [formulas]"),
    ],
)
def test_invalid_conditional_formula_is_rejected(keys, expected_cause):
    with pytest.raises(ProbgenError, match=re.escape(expected_cause)):
        generate_file_instances(**build_p_value_keys(**keys))


def test_computed_given_is_derivable_only_from_printed_inputs():
    keys = {"givens": GIVENS | {"k": "a - 1"}, "part": [build_number_part("2 * k")]}
    (problem,) = generate_file_instances(text="{{a}}", **keys)
    k = int(problem["givens"]["a"]) - 1
    assert f"$k = a - 1 = {k}$" in extract_text(problem["parts"][0]["solution"])
    with pytest.raises(ProbgenError, match="depends on a"):
        generate_file_instances(text="Nothing.", **keys)


def test_explanation_is_selected_by_condition():
    options = [{"text": "Yes", "right": True, "why": {"a > 5": "Big.", "a <= 5": "Small."}}]
    part = {"id": "verdict", "prompt": "{{a}}?", "options": [*options, {"text": "No"}]}
    for problem in generate_file_instances(4, givens=GIVENS, part=[part]):
        expected = "Big." if int(problem["givens"]["a"]) > 5 else "Small."
        assert expected in extract_text(problem["parts"][0]["solution"])


def test_skewed_given_has_its_mean_and_sd():
    givens = {"x": {"skewed": [50, 8], "step": 0.1, "count": 500}}
    part = {"id": "why", "prompt": "Why?", "answer": "So."}
    (problem,) = generate_file_instances(givens=givens, part=[part])
    values = list(map(float, problem["givens"]["x"]))
    assert (mean(values), stdev(values)) == pytest.approx((50, 8), abs=1.2)
    assert mean(values) - median(values) > 0.8


def test_file_placeholder_names_the_data_file_of_each_output():
    file_name = write_problem_file(
        text="Open `{{file}}`.",
        attach={"x": "X"},
        givens={"x": DATA},
        part=[build_number_part("mean(x)", solution='`load("{{file}}")`')],
    )
    exam = write_exam(file_name, versions=1, practice=True)
    build_with_one_practice_version(exam, out="out", formats=["html", "moodle"])
    assert Path("out/students/A-own.csv").exists()
    pages = [
        path for path in Path("out").rglob("*") if path.name == "A.html" or path.suffix == ".xml"
    ]
    assert len(pages) >= 3
    for page in pages:
        text = page.read_text()
        link_pattern = r'(?:download|<file name)="([\w-]+\.csv)"'
        assert (
            set(re.findall(r"[\w›-]+\.csv", text)) == set(re.findall(link_pattern, text)) != set()
        )


def test_expression_key_evaluates_a_constant_exponent():
    part = {"id": "slope", "prompt": "Differentiate.", "expression": "k * x**(k - 1)"}
    (problem,) = generate_file_instances(text="{{k}}", givens={"k": 4}, part=[part])
    assert "x^{3}" in problem["parts"][0]["answer"]


def test_power_before_a_function_is_a_separate_factor():
    key = ExpressionAnswer(formula="exp(b*x) * (a * x**(a-1) + b * x**a)", variables=(("x",),))
    ranges = {"a": (Real.of(4),) * 2, "b": (Real.of("3.6"),) * 2}
    typed = parse_expression_answer("4x^3 e^(3.6x) + 3.6x^4 e^(3.6x)", key)
    assert compare_expression(typed, key, ranges) == "same"
    for ambiguous in ("1/x^2 e^(x)", "2^3x", "x^2x"):
        with pytest.raises(AmbiguousAnswerError, match="needs brackets"):
            parse_expression_answer(ambiguous, key)


@pytest.mark.parametrize(("tolerance", "has_warning"), [(0.01, False), (0.000001, True)])
def test_tolerance_warning_assumes_four_digits(tolerance, has_warning):
    part = build_number_part("a / 7 * b", tolerance=tolerance, places=6)
    file_name = write_problem_file(text="{{a}} {{b}}", givens=GIVENS, part=[part])
    assert ("rejects correct" in build_and_join_notes(file_name, versions=1)) == has_warning


def test_step_that_does_not_round_choose_is_reported():
    givens = {"a": {"choose": [0.125, 0.375], "step": 0.1}}
    file_name = write_problem_file(text="{{a}}", givens=givens, part=[build_number_part("2 * a")])
    assert "does not round the numbers in choose" in build_and_join_notes(file_name, versions=1)


@pytest.mark.parametrize(
    ("source", "expected_message"),
    [
        ("[givens]\nx.bar = 3", "line 3: the name x.bar cannot have a dot"),
        ('[cases]\nc = [{ n = "1.5" }, { n = "2" }]', "in quotes"),
        ('[words]\nn = ["one", "two"]', "n is a word"),
        ("[givens]\nN = 9\nn = { range = [3, 1] }", "line 4:"),
        ("sample = { n = 0 }\n[givens]\nN = 9", "line 2:"),
        ("symbols = { n = '\\nope' }\n[givens]\nN = 9\nn = 3", "line 2:"),
        ("givens = { N = 9, n = { range = [3, 1] } }\n[symbols]\nN = 'N'", "line 2:"),
    ],
)
def test_error_has_its_cause_and_line(source, expected_message):
    part = '[[part]]\nid = "value"\nprompt = "Find it."\nformula = "2 * n"'
    write_file("own.toml", f'title = "Own"\n{source}\n{part}\n')
    with pytest.raises(ProbgenError, match=re.escape(expected_message)):
        probgen.build(write_exam("own.toml"), out="out", formats=["json"])
