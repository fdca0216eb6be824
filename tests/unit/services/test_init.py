"""Tests of the starter exams that `probgen.init` writes."""

import pytest

import probgen


@pytest.mark.parametrize(
    ("course", "is_final"),
    [("econometrics", False), ("business", True), ("psychology", True), ("descriptive", True)],
)
def test_init_writes_starter_exam_without_unused_keys(course, is_final):
    exam = probgen.init("exam.toml", course=course, final=is_final)
    result = probgen.build(exam, formats=["json"], versions=1, seed="the tests' seed")
    assert "no effect" not in " ".join(result.notes)
