"""Tests of the validation that a custom problem's printed values determine its answers."""

from collections import Counter
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

import pytest
import tomlkit
from support import invariants
from support.helpers import (
    build_and_join_notes,
    capture_cli_error,
    extract_text,
    generate_instances,
    get_correct_option,
    get_parts_by_id,
    read_record_json,
    write_exam,
    write_file,
)

import probgen
from probgen.cli import main
from probgen.errors import ProbgenError

PYTHON_HEADER = """from probgen.authoring import *
@problem_type("Own")
def own(q, options, library):
"""
SCORE = {"text": "A score is {{score}}.", "givens": {"score": {"range": [1, 100]}}}
MEAN = {
    "text": "The mean is {{mean}}.",
    "givens": {"total": {"range": [1001, 1201], "step": 4}},
    "formulas": {
        "mean": {"formula": "total / 4", "places": 1},
        "cost": "mean * 40",
        "half": "cost / 2",
    },
    "part": [{"id": "cost", "prompt": "Find 40 means."}, {"id": "half", "prompt": "Halve it."}],
}
SLOPE = [{"id": "slope", "prompt": "Find the slope."}]


def write_problem_file(**keys):
    return str(write_file("own.toml", tomlkit.dumps({"title": "Own", **keys})))


def write_problem_module(*lines):
    return str(write_file("own.py", PYTHON_HEADER + "".join(f"    {line}\n" for line in lines)))


def create_choice(*conditions):
    options = [{"text": f"Case {n}", "right": right} for n, right in enumerate(conditions)]
    return {"prompt": "Which?", "options": options}


def write_choice_file(*conditions, **keys):
    return write_problem_file(**SCORE, **keys, part=[{"id": "pick", **create_choice(*conditions)}])


def get_printed_number(problem):
    return Decimal(extract_text(problem["intro"][0]).split()[-1].rstrip("."))


@pytest.mark.parametrize(
    ("conditions", "expected_message"),
    [
        (("score > 30", "score < 70"), '"Case 0" and "Case 1" of part "pick" are both right'),
        (("score >= 50", "score <= 50"), "are both right when score = 50"),
        (("score > 50", "score < 50"), 'no option of part "pick" is right when score = 50'),
        ((True, True), "are both right."),
    ],
)
def test_build_requires_exactly_one_correct_option(capsys, conditions, expected_message):
    exam = write_exam(write_choice_file(*conditions))
    message = capture_cli_error(capsys, "build", exam)
    assert expected_message in message and "own.toml, line" in message
    assert main(["check", str(exam), "--seeds", "2"]) != 0
    assert expected_message in "".join(capsys.readouterr())


def test_build_accepts_choice_if_conditions_exclude_overlap():
    problem_file = write_choice_file("score >= 50", "score <= 50", conditions=["score != 50"])
    for problem in generate_instances(problem_file, 6):
        expected_option = "Case 0" if get_printed_number(problem) > 50 else "Case 1"
        assert get_correct_option(problem["parts"][0]) == expected_option


def test_build_rejects_overlapping_options_in_exam_file(capsys):
    parts = {"pick": create_choice("slope > -1000", "slope < 1000")}
    exam = write_exam({"type": "least-squares", "parts": parts})
    assert "are both right when slope = " in capture_cli_error(capsys, "build", exam)


def test_build_rejects_overlapping_python_options_unless_constrained(capsys):
    lines = [
        "k = int(q.rng.randint(20))",
        'q.choice("pick", f"Is {k} large?", [Option("Yes", k >= 9), Option("No", k <= 9)])',
    ]
    message = capture_cli_error(capsys, "build", write_exam(write_problem_module(*lines)))
    assert "own.py, line 5" in message and "are both right" in message
    assert len(generate_instances(write_problem_module(*lines, "q.require(k != 9)"), 3)) == 3


def test_build_rejects_written_part_without_applicable_answer(capsys):
    part = {"id": "say", "prompt": "Is it high?", "answer": {"score > 10": "Yes."}}
    exam = write_exam(write_problem_file(**SCORE, part=[part]))
    assert 'no answer of part "say" applies when score = ' in capture_cli_error(
        capsys, "build", exam
    )


@pytest.mark.parametrize(
    ("formula", "expected_note"),
    [
        ("sqrt(score - 50)", "root = sqrt(score - 50) has no value"),
        ({"formula": "score", "mistakes": {"max(score, 50)": "raised it"}}, "root: raised it"),
    ],
)
def test_build_reports_discarded_instances(formula, expected_note):
    part = [{"id": "root", "prompt": "Find it."}]
    notes = build_and_join_notes(write_problem_file(**SCORE, formulas={"root": formula}, part=part))
    assert "trial draws were discarded" in notes and expected_note in notes


def test_build_does_not_report_instances_discarded_by_condition():
    keys = {"formulas": {"root": "sqrt(score - 50)"}, "part": [{"id": "root", "prompt": "Find."}]}
    assert "discarded" not in build_and_join_notes(
        write_problem_file(**SCORE, **keys, conditions=["root > 1"])
    )


def test_build_shuffles_conditional_options():
    problem_file = write_choice_file("score > 0", "score == 0", "score < 0")
    parts = [problem["parts"][0] for problem in generate_instances(problem_file, 12)]
    assert {get_correct_option(part) for part in parts} == {"Case 0"}
    assert len(Counter(part["answer"] for part in parts)) == 3


def assert_key_uses_printed_mean(problems):
    for problem in problems:
        mean, cost = get_printed_number(problem), get_parts_by_id(problem)["cost"]
        assert mean % Decimal("0.5") == Decimal("0.3")
        assert Decimal(cost["answer"]) == mean * 40
        assert Decimal(problem["values"]["mean"]["value"]) == mean
        assert Decimal(problem["givens"]["mean"]) == mean
        assert "total" not in extract_text(cost["solution"]["working"])
        assert "mean" not in [step["name"] for step in problem["steps"]]
        invariants.assert_steps_recompute(problem)


def test_key_uses_computed_value_as_printed_by_problem_file():
    assert_key_uses_printed_mean(generate_instances(write_problem_file(**MEAN), 4))


def test_key_uses_computed_value_as_printed_by_python_problem():
    problem_module = write_problem_module(
        "q.given(total=1001 + 4 * int(q.rng.randint(50)))",
        'q.formulas(Step("mean = total / 4", places=1), "cost = mean * 40")',
        'q.number("cost", "Find 40 means.")',
        'q.show("The mean is {{mean}}.")',
    )
    assert_key_uses_printed_mean(generate_instances(problem_module, 4))


def test_key_uses_computed_value_as_printed_by_custom_opening():
    problem = {"type": write_problem_file(**MEAN | {"text": ""}), "opening": "It is {{mean}}."}
    assert_key_uses_printed_mean(generate_instances(problem, 2))


def test_build_rejects_choice_that_rounding_of_printed_value_always_reverses():
    keys = MEAN | {"givens": {"total": 1061}}
    keys["part"] = [{"id": "pick", **create_choice("mean >= 265.3", "mean < 265.3")}]
    with pytest.raises(ProbgenError, match="Print that value with more decimals"):
        generate_instances(write_problem_file(**keys))


def test_grade_uses_printed_value_and_awards_follow_through_credit():
    exam = write_exam(write_problem_file(**MEAN | {"givens": {"total": 1061}}), versions=2)
    probgen.build(exam, out="out", formats=["json"])
    assert read_record_json("out")["versions"][0]["problems"][0]["parts"][0]["answer"] == "10612"
    write_file("answers.csv", "id,1a,1b\nA,10612,5306\nB,9000,4500\n")
    probgen.grade("out", "answers.csv", out="marks")
    rows = [line.split(",") for line in Path("marks/marks.csv").read_text().splitlines()[1:]]
    assert [row[-3:] for row in rows] == [["1", "1", "2"], ["0", "1", "1"]]


def test_accepted_range_includes_unrounded_result_only_if_data_are_printed():
    keys = MEAN | {"givens": {"data": [1, 2, 3, 3]}}
    keys["formulas"] = MEAN["formulas"] | {"mean": {"formula": "sum(data) / 4", "places": 1}}
    hidden = generate_instances(write_problem_file(**keys))[0]["parts"][0]
    shown = generate_instances(write_problem_file(**keys, table={"data": "Data"}))[0]["parts"][0]
    assert (hidden["answer"], hidden["accept"]) == ("92", ["92.00", "92.00"])
    assert (shown["answer"], shown["accept"]) == ("92", ["90.00", "92.00"])


def test_key_uses_computed_column_as_printed():
    problem_file = write_problem_file(
        table={"third": "Third"},
        givens={"whole": {"choose": [1, 4, 7], "count": 3}},
        formulas={"third": {"formula": "whole / 3", "places": 1}, "total": "sum(third)"},
        part=[{"id": "total", "prompt": "Add them."}],
    )
    for problem in generate_instances(problem_file, 3):
        assert {*problem["data"]["third"]} <= {"0.3", "1.3", "2.3"}
        assert Decimal(problem["parts"][0]["answer"]) == sum(map(Decimal, problem["data"]["third"]))


def test_key_uses_printed_coefficients_if_sample_is_hidden():
    problem_file = write_problem_file(
        text="{{story}} The intercept is {{intercept}}, and the slope is {{slope}}.",
        sample={"n": 30, "numbers": "realistic"},
        part=[{"id": "prediction", "prompt": "Predict at {{at}}."}],
    )
    for problem in generate_instances(problem_file, 3):
        intercept, slope, at = (Decimal(problem["givens"][n]) for n in ("intercept", "slope", "at"))
        assert str(abs(slope)) in extract_text(problem["intro"])
        expected = (intercept + slope * at).quantize(Decimal("0.01"), ROUND_HALF_UP)
        assert Decimal(problem["parts"][0]["answer"]) == expected


def test_custom_part_of_built_in_problem_uses_printed_value():
    part = {"prompt": "Multiply by 100 the value {{s}}.", "formula": "100 * s"}
    options = {"type": "least-squares", "numbers": "realistic", "parts": {"scaled": part}}
    for problem in generate_instances(options, 3):
        scaled = get_parts_by_id(problem)["scaled"]
        printed = Decimal(extract_text(scaled["task"]["prompt"]).split()[-1].rstrip("."))
        assert Decimal(scaled["answer"]) == 100 * printed


@pytest.mark.parametrize(
    ("keys", "expected_names"),
    [
        ({"sample": {"n": 100}, "part": SLOPE}, "x, y"),
        (
            {
                "sample": {"n": 6},
                "table": {"x": "x", "y": "y"},
                "part": [{"id": "prediction", "prompt": "Predict."}],
            },
            "at",
        ),
        (MEAN | {"text": "There is a mean."}, "total"),
        (MEAN | {"text": "", "givens": {"total": {"range": [1, 99], "same": True}}}, "total"),
        (MEAN | {"formulas": MEAN["formulas"] | {"cost": "total * 10"}}, "total"),
        (
            SCORE | {"text": "", "part": [{"id": "p", **create_choice("score > 9", "score <= 9")}]},
            "score",
        ),
        (
            SCORE | {"text": "", "part": [{"id": "p", "prompt": "Say.", "answer": "{{score}}"}]},
            "score",
        ),
    ],
)
def test_build_rejects_answer_that_depends_on_hidden_value(capsys, keys, expected_names):
    exam = write_exam(write_problem_file(**keys))
    for command in (["build", exam], ["check", exam, "--seeds", 2]):
        assert f"depends on {expected_names}, which the sheet does not" in capture_cli_error(
            capsys, *command
        )


def test_build_rejects_dependency_on_value_printed_only_by_omitted_part(capsys):
    parts = [{"id": "cost", "prompt": "The mean is {{mean}}."}, {"id": "half", "prompt": "Halve."}]
    problem = {"type": write_problem_file(**MEAN | {"text": "", "part": parts}), "ask": ["half"]}
    assert "depends on total" in capture_cli_error(capsys, "build", write_exam(problem))


def test_build_rejects_follower_that_depends_on_hidden_sample(capsys):
    part = {"id": "say", "prompt": "Name a cause.", "answer": "Any."}
    series_root = write_problem_file(text="{{story}}", sample={"n": 6}, part=[part])
    exam = write_exam(series_root, {"type": "least-squares", "follows": True})
    assert "depends on y, which" in capture_cli_error(capsys, "build", exam)


def test_build_rejects_answer_that_depends_on_hidden_word(capsys):
    part = {"id": "say", "prompt": "Which colour?", "answer": "{{colour}}"}
    exam = write_exam(write_problem_file(words={"colour": ["red", "blue"]}, part=[part]))
    assert 'part "say" has different answers' in capture_cli_error(capsys, "build", exam)


def test_build_rejects_python_answer_that_depends_on_hidden_value(capsys):
    problem_module = write_problem_module(
        "q.given(side=int(q.rng.randint(3, 90)))",
        'q.formulas("area = side**2")',
        'q.number("area", "Find the area.")',
    )
    assert "depends on side" in capture_cli_error(capsys, "build", write_exam(problem_module))


@pytest.mark.parametrize(
    "text", ['f"The side is {side}."', '["It is two.", "It is three."][side - 2]']
)
def test_build_accepts_given_printed_by_python_without_placeholder(text):
    problem_module = write_problem_module(
        "q.given(side=(side := int(q.rng.randint(2, 4))))",
        'q.formulas("area = side**2")',
        f'q.number("area", {text})',
    )
    assert {
        instance["parts"][0]["answer"] for instance in generate_instances(problem_module, 8)
    } == {"4", "9"}


def test_build_accepts_hidden_given_determined_by_printed_value():
    problem_file = write_problem_file(
        text="The percentage is {{percentage}}.",
        givens={"p": {"range": [0.105, 0.405], "step": 0.01}},
        formulas={"percentage": "50 * p", "twice": {"formula": "2 * p", "places": 3}},
        part=[{"id": "twice", "prompt": "Find twice the proportion."}],
    )
    (problem,) = generate_instances(problem_file)
    assert Decimal(problem["parts"][0]["answer"]) == get_printed_number(problem) / 25


def test_build_warns_about_hidden_fixed_data():
    write_file("data.csv", "x,y\n11,23\n12,25\n13,24\n14,29\n15,31\n")
    notes = build_and_join_notes(write_problem_file(sample={"data": "data.csv"}, part=SLOPE))
    assert "the sheet does not show the data x, y" in notes
