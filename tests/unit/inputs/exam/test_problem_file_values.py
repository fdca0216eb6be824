"""Tests of a problem file's dependent givens, cases, tolerances, solutions, files and plots."""

import csv
from decimal import Decimal
from pathlib import Path

import pytest

import probgen
from probgen.errors import ProbgenError
from tests.support.helpers import (
    build_and_join_notes,
    extract_sheet_text,
    extract_text,
    find_nodes,
    generate_instances,
    write_exam,
    write_file,
)
from tests.support.problem_files import generate_file_instances, write_problem_file

WRITTEN_PART = {"id": "why", "prompt": "Why?", "answer": "So."}
CASES = {"coin": [{"side": "heads", "prize": 2.5}, {"side": "tails", "prize": 0.75}]}


def build_number_keys(formula, **part_keys):
    return {
        "text": "It is {{k}}.",
        "givens": {"k": 7},
        "part": [{"id": "value", "prompt": "Find it.", "formula": formula, **part_keys}],
    }


def test_givens_are_generated_after_the_values_that_they_use():
    givens = {
        "high": {"range": ["half + 0.1", "low"]},
        "low": {"range": [5, 9]},
        "size": {"choose": ["low + 1"]},
        "rolls": {"binomial": ["low", 0.5], "count": "size"},
        "scaled": {"normal": ["10 * rolls", 0]},
        "third": {"formula": "low / 3", "step": 0.01},
    }
    for problem in generate_file_instances(
        10, givens=givens, formulas={"half": "low / 2"}, part=[WRITTEN_PART]
    ):
        values = problem["givens"]
        low = int(values["low"])
        assert low / 2 < int(values["high"]) <= low
        assert len(values["rolls"]) == low + 1
        assert [int(cell) for cell in values["scaled"]] == [10 * int(k) for k in values["rolls"]]
        assert float(values["third"]) == round(low / 3, 2)


def test_case_ties_a_printed_word_to_an_unprinted_number():
    part = {"id": "total", "prompt": "What do four {{side}} pay?", "formula": "4 * prize"}
    problems = generate_file_instances(4, cases=CASES, part=[part])
    answers = {extract_sheet_text(problem): problem["parts"][0]["answer"] for problem in problems}
    assert {text.split()[3]: answer for text, answer in answers.items()} == {
        "heads": "10",
        "tails": "3",
    }


def test_word_with_conditions_follows_the_number():
    words = {"sign": {"when": {"k < 0": "*below* {{k}}", "k >= 0": "not below"}}}
    for problem in generate_file_instances(
        6, text="{{sign}}", givens={"k": {"range": [-2, 1]}}, words=words, part=[WRITTEN_PART]
    ):
        k = int(problem["givens"]["k"])
        assert extract_text(problem["intro"]) == (f"below −{-k}" if k < 0 else "not below")


@pytest.mark.parametrize(
    ("formula", "answer", "places"),
    [
        ("round(k / 2)", "4", 0),
        ("round(-k / 2)", "-4", 0),
        ("round(k / 3, 4)", "2.3333", 4),
        ("round(35 * k, -1)", "250", 0),
    ],
)
def test_round_sets_the_answer_and_its_decimal_places(formula, answer, places):
    ((part,),) = (p["parts"] for p in generate_file_instances(**build_number_keys(formula)))
    assert (part["answer"], part["task"]["places"]) == (answer, places)
    assert part["accept"] == [answer, answer]


@pytest.mark.parametrize(
    ("tolerance", "accepted_range", "bounds"),
    [
        (0.5, ["1.83", "2.83"], ["1.83", "2.83"]),
        ("10%", ["2.10", "2.56"], ["2.097", "2.563"]),
        (0, ["2.33", "2.33"], ["2.325", "2.335"]),
    ],
)
def test_tolerance_sets_the_range_and_is_in_the_key(tolerance, accepted_range, bounds):
    (problem,) = generate_file_instances(**build_number_keys("k / 3", tolerance=tolerance))
    (part,) = problem["parts"]
    assert part["accept"] == accepted_range
    assert list(map(Decimal, part["bounds"])) == list(map(Decimal, bounds))
    assert f"±{tolerance}" in extract_text(part["solution"]["working"])


def test_draw_is_repeated_if_a_mistake_is_inside_the_tolerance():
    keys = build_number_keys("2 * k", tolerance=5, mistakes={"k": "did not double"})
    for problem in generate_file_instances(8, **keys | {"givens": {"k": {"range": [1, 9]}}}):
        assert int(problem["givens"]["k"]) > 5
        assert len(problem["parts"][0]["mistakes"]) == 1


@pytest.mark.parametrize(
    ("formula", "part_keys", "note"),
    [
        ("2 * k", {"tolerance": 9, "mistakes": {"k": "halved"}}, 'accepts the mistake "halved"'),
        ("1000 * (k / 3)", {"tolerance": 0.01}, "rejects correct work"),
    ],
)
def test_build_reports_a_tolerance_that_is_too_wide_or_narrow(formula, part_keys, note):
    assert note in build_and_join_notes(
        write_problem_file(**build_number_keys(formula, **part_keys))
    )


@pytest.mark.parametrize(
    ("first_keys", "second_keys"), [({}, {"tolerance": 1}), ({"tolerance": 5}, {})]
)
def test_follow_through_honours_the_tolerance_of_either_part(first_keys, second_keys):
    keys = build_number_keys("3 * k", **first_keys)
    keys["part"].append({"id": "next", "prompt": "And?", "formula": "2 * value", **second_keys})
    probgen.build(write_exam(write_problem_file(**keys), versions=2), out="out", formats=["json"])
    answers = f"id,1a,1b\nA,25,{50.9 if second_keys else 50}\nB,25,51.2\n"
    probgen.grade("out", [write_file("answers.csv", answers)], out="marks")
    rows = csv.DictReader(Path("marks/marks.csv").read_text("utf-8-sig").splitlines())
    assert [float(row["1b"]) for row in rows] == [1, 0]


def test_practice_page_omits_the_solution_of_a_problem_with_an_omitted_part():
    keys = build_number_keys("3 * k") | {"givens": {"k": {"range": [1, 900]}}}
    keys["part"].append({"id": "name", "prompt": "Name it.", "accept": ["tripling"]})
    exam = write_exam(write_problem_file(solution="It is tripling.", **keys), practice=True)
    probgen.build(exam, out="out", formats=["html"])
    page = Path("out/practice/A.html").read_text("utf-8")
    assert "Find it." in page
    assert "tripling" not in page


def test_tolerance_applies_to_a_built_in_part():
    problem = {"type": "least-squares", "ask": ["slope"], "parts": {"slope": {"tolerance": 0.03}}}
    (part,) = generate_instances(problem)[0]["parts"]
    assert [Decimal(end) - Decimal(part["answer"]) for end in part["accept"]] == [
        Decimal("-0.03"),
        Decimal("0.03"),
    ]


def test_solution_and_key_plots_are_in_the_working_alone():
    plots = [
        {"id": "blank", "kind": "grid"},
        {"id": "drawn", "kind": "grid", "curve": "k / x"},
        {"kind": "uniform", "max": "k", "low": 2, "key_only": True},
    ]
    (problem,) = generate_file_instances(
        solution="Take {{k}}.\n\n```\nprint({{k}})\n```",
        givens={"k": 7},
        plot=plots,
        part=[WRITTEN_PART | {"plot": "blank", "key_plot": "drawn"}],
    )
    (part,) = problem["parts"]
    assert (problem["intro"], part["task"]["room"]) == ([], None)
    assert [figure["alt"][:12] for figure in find_nodes(part["task"], "figure")] == ["A blank grid"]
    graph, density = find_nodes(part["solution"], "figure")
    assert density["alt"] == "A uniform density from 0 to 7, shaded from 2 to 7."
    points = [point for stroke in find_nodes(graph, "stroke") for point in stroke["points"]]
    assert all(0 <= y <= graph["height"] for _, y in points)
    assert next(find_nodes(part["solution"], "listing"))["lines"] == ["print(7)"]


def test_attached_file_has_only_the_attached_columns():
    givens = {"printed": [1, 2, 3], "x": {"range": [1, 9], "count": 2}}
    name = write_problem_file(
        table={"printed": "Printed"}, attach={"x": "Age"}, givens=givens, part=[WRITTEN_PART]
    )
    (problem,) = generate_instances(name)
    probgen.build("exam.toml", out="out", formats=["html"])
    (path,) = Path("out/students").glob("*.csv")
    assert path.read_text("utf-8-sig").split() == ["Age", *problem["givens"]["x"]]


RANDOM_GIVEN = {"range": [1, 9]}
TOTAL_PART = {"id": "total", "prompt": "Find it.", "formula": "2 * k"}
KEY_ONLY_PLOT = {"kind": "uniform", "max": "k", "key_only": True}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"givens": {"a": "b + 1", "b": "a + 1"}}, "go in a circle"),
        ({"givens": {"k": RANDOM_GIVEN, "a": "k / 7"}}, "Round it with step"),
        ({"givens": {"a": {"choose": ["red", "blue"]}}}, r"Move it under \[words\]"),
        (
            {"givens": {"k": RANDOM_GIVEN, "a": {"range": [0, "k"], "same": True}}},
            "cannot be the same for everyone, since it depends on k",
        ),
        (
            {"givens": {"k": RANDOM_GIVEN, "a": {"range": ["k + 1", "k"]}}},
            "range of a must hold a multiple of its step. Widen that range",
        ),
        ({"givens": {"k": RANDOM_GIVEN}, "conditions": ["k > 9"]}, "ranges of the givens"),
        ({"givens": {"k": RANDOM_GIVEN | {"hidden": True}}, "text": "{{k}}"}, "k is hidden"),
        (
            {"givens": {"k": RANDOM_GIVEN | {"hidden": True}}, "part": [TOTAL_PART]},
            "depends on the hidden k",
        ),
        (
            {"givens": {"k": RANDOM_GIVEN}, "plot": [KEY_ONLY_PLOT], "part": [TOTAL_PART]},
            "depends on k, which the sheet does not show",
        ),
        (
            {"cases": CASES, "solution": "{{side}}", "part": [TOTAL_PART | {"formula": "prize"}]},
            "depends on prize, which the sheet does not show",
        ),
        (
            {"givens": {"j": RANDOM_GIVEN | {"same": True}, "k": "j + 1"}, "part": [TOTAL_PART]},
            "depends on j, which the sheet does not show",
        ),
        ({"givens": {"N": 1, "n": "missing"}}, "line 10: there is no given"),
        ({"cases": {"c": [{"a": 1}, {"b": 1}]}}, "rows 1 and 2 differ in having a"),
        ({"cases": CASES, "conditions": ["side > 0"]}, "side is a word"),
        ({"words": {"w": {"when": {"1 > 0": "{{w}}"}}}, "text": "{{w}}"}, "contains itself"),
        ({"words": {"w": {"when": {"1 < 0": "x"}}}, "text": "{{w}}"}, "no condition of the word w"),
        ({"formulas": {"solution": "Add them up."}}, r"solution is under \[formulas\]"),
        ({"words": {"conditions": ["k > 1"]}}, r"conditions is under \[words\]"),
        ({"part": [TOTAL_PART | {"tolerance": "wide"}]}, "tolerance cannot be"),
        ({"part": [{"id": "blank", "prompt": "Well?"}]}, 'the part "blank" has no answer'),
    ],
)
def test_invalid_file_raises_error_that_names_the_cause(keys, message):
    with pytest.raises(ProbgenError, match=message) as error:
        generate_file_instances(**{"part": [WRITTEN_PART]} | keys)
    assert "Change n" not in str(error.value)
