"""Tests of how trailing zeros count in the check for too few decimal places."""

import pytest
from support.grading import build_versions_by_id, grade_responses, write_csv_rows

from probgen.engine.numeric.exact import Real
from probgen.grading.scoring.answer_parser import count_typed_decimals
from probgen.grading.scoring.expressions import compare_expression, parse_expression_answer
from probgen.model.record import ExpressionAnswer


@pytest.mark.parametrize(
    ("key", "answer", "expected"),
    [("0.574", "0.570", "wrong"), ("0.574", "0.57", "pending"), ("0.504", "0.50", "pending")],
)
def test_grade_holds_rounded_number_only_if_it_has_too_few_decimals(key, answer, expected):
    part = {"prompt": "Find p.", "answer": float(key)}
    build_versions_by_id({"type": "question", "parts": {"p": part}})
    (student_result,) = grade_responses(
        write_csv_rows("answers.csv", {"id": "A", "1a": answer})
    ).scripts
    assert student_result.marks[0].verdict == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [("0.570", 3), ("p = 0,57", 2), ("57.0%", 3), ("1.50 m2", 2), ("4/7", 0), ("5.7e-1", 0)],
)
def test_count_typed_decimals_includes_trailing_zeros(answer, expected):
    assert count_typed_decimals(answer, is_proportion=True) == expected


@pytest.mark.parametrize(("answer", "expected"), [("y = 0.570x", "other"), ("y = 0.57x", "short")])
def test_compare_expression_counts_trailing_zeros_as_precision(answer, expected):
    key = ExpressionAnswer(
        formula="b * x", variables=(("x",),), bounds=(("b", ("0.5735", "0.5745")),)
    )
    spans = {"b": (Real.of("0.5735"), Real.of("0.5745"))}
    assert compare_expression(parse_expression_answer(answer, key), key, spans, answer) == expected
