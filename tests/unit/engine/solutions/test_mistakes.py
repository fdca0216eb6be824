"""Tests of the known mistakes of built-in problem types on generated data."""

import pytest
from support.helpers import write_exam

from probgen.engine.generation.generator import generate_problem
from probgen.inputs.exam.loader import read_exam

VERSION_COUNT = 8


@pytest.mark.parametrize("numbers", ["tidy", "realistic"])
@pytest.mark.parametrize(
    ("problem", "expected_mistakes"),
    [
        ({"type": "summary-statistics"}, {"sd": "divided by n", "median": "in order"}),
        ({"type": "two-way-table"}, {"conditional": "column total", "reversed": "row total"}),
        ({"type": "probability-rules"}, {"union": "exclusive", "conditional": "reversed"}),
        ({"type": "probability-rules", "task": "tree"}, {"reversed": "reversed"}),
        ({"type": "random-variable"}, {"mean": "averaged", "difference_sd": "subtracted"}),
        ({"type": "binomial"}, {"at_least": "off by one", "approximation": "continuity"}),
        ({"type": "normal"}, {"area": "other tail"}),
        ({"type": "central-limit"}, {"se": "population's standard deviation"}),
        ({"type": "use-the-line"}, {"change": "added the intercept"}),
        ({"type": "correlation"}, {"reverse_slope": "inverted"}),
    ],
)
def test_generate_problem_lists_mistakes_without_collisions(problem, expected_mistakes, numbers):
    (entry,) = read_exam(write_exam(problem | {"numbers": numbers})).entries
    for index in range(VERSION_COUNT):
        solved = generate_problem(entry.config, "exam", f"s{index}")
        assert solved.collisions == []
        for part_id, phrase in expected_mistakes.items():
            assert any(phrase in why for _, why in solved.mistakes[part_id]), (part_id, index)
