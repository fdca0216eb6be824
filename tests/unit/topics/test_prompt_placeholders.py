"""Tests of prompts whose source is constant and whose placeholder value varies by version."""

import pytest
from support.helpers import write_exam

from probgen.engine.content.interpolation import to_plain_text
from probgen.engine.generation.generator import generate_problem
from probgen.inputs.exam.loader import read_exam


@pytest.mark.parametrize(
    ("type_id", "part_id", "placeholder"),
    [
        ("normal", "percentile", "{{value_to_find}}"),
        ("intervals", "which", "{{value_to_estimate}}"),
        ("summary-statistics", "outlier_effect", "{{change_or_stay}}"),
        ("read-output", "y_recovered", "{{observation_number}}"),
    ],
)
def test_prompt_source_is_constant_and_placeholder_varies(type_id, part_id, placeholder):
    (entry,) = read_exam(write_exam({"type": type_id, "ask": [part_id]})).entries
    questions = [generate_problem(entry.config, "exam", version).question for version in "ABCDEF"]
    [source] = {question.parts.available[part_id].prompt for question in questions}
    assert placeholder in source
    assert (
        len({to_plain_text(question.text.render_inline(placeholder)) for question in questions}) > 1
    )
