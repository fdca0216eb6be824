"""Tests of a problem file's conditions under follow-through, rounding and partly shown values."""

import re
from statistics import NormalDist

import msgspec
import pytest

from probgen.errors import ProbgenError
from probgen.grading.scoring.autograder import Autograder
from probgen.model.record import Problem
from tests.support.helpers import build_and_join_notes, extract_text
from tests.support.problem_files import generate_file_instances, write_problem_file

GIVENS = {"a": {"range": [2, 90], "step": 0.01}, "b": {"range": [100, 190], "step": 0.01}}
DATA = {"normal": [50, 9], "step": 0.1, "count": 12}
SCATTERPLOT = {"x": "x", "y": "y"}
HISTOGRAM = {"kind": "histogram", "x": "x"}


def build_number_part(formula, **keys):
    return {"id": "value", "prompt": "Find it.", "formula": formula, **keys}


def build_choice_part(condition):
    options = [{"text": "Yes", "right": condition}, {"text": "No", "right": f"not ({condition})"}]
    return {"id": "verdict", "prompt": "Is it so?", "options": options, "shuffle": False}


def build_file_notes(**keys):
    return build_and_join_notes(write_problem_file(**keys), versions=1)


def extract_working(problem):
    return extract_text(problem["parts"][0]["solution"]["working"])


def grade_answers(problem, *answers):
    labels = [part.label for part in problem.parts]
    grader = Autograder(problem, dict(zip(labels, answers, strict=True)))
    return [grader.grade_part(part).verdict for part in problem.parts]


def test_follow_through_selects_the_branch_of_the_student_values():
    (instance,) = generate_file_instances(
        text="{{mean}} {{mu}} {{n}}",
        givens={"mean": 48.02, "mu": 50, "n": 28},
        formulas={
            "size": {"when": {"p < 0.05": "n + 7", "p >= 0.05": "2 * n"}, "places": 0},
            "z": "(mean - mu) / 2",
            "upper": {"formula": "z_tail(z)", "places": 4},
            "p": {"when": {"z < 0": "2 * z_below(z)", "z > 0": "2 * upper"}, "places": 4},
        },
        part=[{"id": name, "prompt": "Find it."} for name in ("z", "p", "size")],
    )
    problem = msgspec.convert(instance, Problem)
    assert grade_answers(problem, "-0.99", "0.3222", "56") == ["right"] * 3
    assert grade_answers(problem, "1.50", "0.1336", "56") == ["wrong", "follows", "right"]
    assert grade_answers(problem, "1.50", "1.8664", "35") == ["wrong"] * 3
    assert grade_answers(problem, "2.10", "0.0357", "35") == ["wrong", "follows", "follows"]
    assert grade_answers(problem, "2.10", "", "35") == ["wrong", "blank", "follows"]


@pytest.mark.parametrize(
    ("givens", "cases", "expected_cause"),
    [
        ({"h": {"choose": [1, 2], "hidden": True}}, {}, "depends on the hidden h"),
        ({"h": {"choose": [1, 2]}}, {}, "depends on h, which the sheet does not show"),
        ({}, {"row": [{"w": "one", "h": 1}, {"w": "two", "h": 2}]}, "depends on h, which"),
        ({"k": {"choose": ["a", "b"]}}, {}, "depends on k, which the sheet does not show"),
    ],
)
def test_unprinted_selection_among_printed_values_is_rejected(givens, cases, expected_cause):
    with pytest.raises(ProbgenError, match=expected_cause):
        generate_file_instances(
            text="Group 1 has {{a}}, and group 2 has {{b}}.",
            givens=GIVENS | {"k": {"when": {"h == 1": "a", "h == 2": "b"}}} | givens,
            cases=cases,
            part=[build_number_part("2 * k")],
        )


def test_unprinted_selection_by_printed_values_is_accepted():
    (problem,) = generate_file_instances(
        text="{{a}} {{b}}",
        givens=GIVENS | {"k": {"when": {"a < 50": "a", "a >= 50": "b"}}},
        part=[build_number_part("2 * k")],
    )
    assert "Here" in extract_working(problem)


@pytest.mark.parametrize(
    ("givens", "formulas"),
    [({}, {"p": "2 * z_tail(z)"}), ({"p": {"formula": "2 * z_tail(z)", "step": 0.01}}, {})],
)
def test_draw_is_discarded_if_rounding_reverses_the_verdict(givens, formulas):
    problems = generate_file_instances(
        8,
        text="z = {{z}}, p {{=p|pvalue}}",
        givens={"z": {"range": [1.9, 2.02], "step": 0.01}, **givens},
        formulas=formulas,
        part=[build_choice_part("p < 0.05")],
    )
    for problem in problems:
        p_value = 2 * NormalDist().cdf(-float(problem["givens"]["z"]))
        assert problem["parts"][0]["answer"] == ("A" if p_value < 0.05 else "B")


def test_equality_of_a_rounded_value_is_kept():
    (problem,) = generate_file_instances(
        text="{{third}}",
        givens={"a": 1},
        formulas={"third": "a / 3"},
        part=[build_choice_part("third == 0.33")],
    )
    assert problem["parts"][0]["answer"] == "A"


def generate_bounded_instances(part, is_given):
    z = {"range": [3.4, 3.6], "step": 0.01, "hidden": True}
    p = {"formula": "z_tail(z)", "step": 0.001} if is_given else {"formula": "z_tail(z)"}
    return generate_file_instances(
        text="p {{=p|pvalue}}",
        givens={"z": z} | ({"p": p} if is_given else {}),
        formulas={} if is_given else {"p": p},
        part=[part],
    )


@pytest.mark.parametrize("is_given", [False, True])
@pytest.mark.parametrize("part", [build_choice_part("p < 0.0005"), build_number_part("20 * p")])
def test_answer_that_needs_more_than_a_printed_bound_is_rejected(part, is_given):
    with pytest.raises(ProbgenError, match="p is printed as an upper bound"):
        generate_bounded_instances(part, is_given)


def test_printed_bound_decides_a_condition_at_that_bound():
    (problem,) = generate_bounded_instances(build_choice_part("p < 0.001"), is_given=False)
    assert problem["parts"][0]["answer"] == "A"


@pytest.mark.parametrize("is_hidden", [False, True])
def test_key_omits_the_formula_of_a_plotted_column(is_hidden):
    (problem,) = generate_file_instances(
        givens={"z": DATA | {"hidden": is_hidden}, "x": "100 - z"},
        plot=[{"kind": "boxplot", "columns": {"A": "x"}}],
        part=[build_number_part("median(x)")],
    )
    assert "Here" not in extract_working(problem)
    assert problem["intro"][-1]["alt"].startswith("Boxplots, with marks")


@pytest.mark.parametrize(
    ("plot", "part", "expected_note"),
    [
        (SCATTERPLOT, build_number_part("sd(y)"), "sd(y), which cannot be read from a scatterplot"),
        (SCATTERPLOT, build_number_part("corr(x, y)"), "cannot be read from a scatterplot"),
        (HISTOGRAM, build_number_part("mean(x)", tolerance=0.01), "estimate from a histogram"),
    ],
)
def test_exact_statistic_from_a_plot_gets_a_note(plot, part, expected_note):
    notes = build_file_notes(givens={"x": DATA, "y": DATA}, plot=[plot], part=[part])
    assert expected_note in notes


@pytest.mark.parametrize(
    ("data", "plot", "keys"),
    [
        ({"range": [1, 9], "count": 5}, SCATTERPLOT, {}),
        (DATA, SCATTERPLOT, {"tolerance": 3}),
        (DATA, HISTOGRAM, {"tolerance": 3}),
    ],
)
def test_readable_statistic_from_a_plot_gets_no_note(data, plot, keys):
    part = build_number_part("mean(x)", **keys)
    notes = build_file_notes(givens={"x": data, "y": data}, plot=[plot], part=[part])
    assert 'part "value"' not in notes


@pytest.mark.parametrize("source", ["${{aa - 1}}$", "${{a - x}}$", "{{a %% 2}}"])
def test_mistyped_expression_in_a_placeholder_is_rejected(source):
    with pytest.raises(ProbgenError, match="has an expression"):
        generate_file_instances(text=source, givens=GIVENS, part=[build_number_part("1 + 1")])


def test_advice_for_an_inferred_case_suggests_conditions_on_printed_values():
    with pytest.raises(ProbgenError, match=re.escape("conditions on the printed values")):
        generate_file_instances(
            text="{{a}}",
            givens={"a": {"range": ["10 * v", "10 * v + 9"], "step": 0.01}},
            cases={"variant": [{"v": 1}, {"v": 2}]},
            part=[build_choice_part("v == 1")],
        )


@pytest.mark.parametrize("show_working", [False, True])
def test_show_working_controls_the_worked_line_of_a_formula(show_working):
    (problem,) = generate_file_instances(
        text="{{a}} {{b}}",
        givens={"a": 3, "b": 8},
        formulas={"ratio": {"formula": "a / b", "show_working": show_working}},
        part=[build_choice_part("ratio < 1")],
    )
    solution = problem["parts"][0]["solution"]
    assert ("0.375" in str(solution)) is show_working
    assert [formula["name"] for formula in problem["formulas"]] == ["ratio"]
