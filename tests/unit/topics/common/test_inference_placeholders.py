"""Tests of the placeholders for text that varies among versions of an inference problem."""

import pytest
from support.helpers import extract_text, generate_instances, get_correct_option, get_parts_by_id

MARGIN_ANSWERS = {
    "halved": "4 times as large",
    "cut to a third": "9 times as large",
    "doubled": "A quarter as large",
    "tripled": "A ninth as large",
}


def test_margin_change_placeholder_matches_correct_option():
    edit = {"halved_margin": {"prompt": "{{margin_change}}"}}
    parts = [
        get_parts_by_id(p)["halved_margin"]
        for p in generate_instances({"type": "sample-size", "parts": edit}, 4)
    ]
    assert {
        extract_text(part["task"]["prompt"]): get_correct_option(part) for part in parts
    } == MARGIN_ANSWERS


@pytest.mark.parametrize(
    ("type_id", "part_id", "prompt"),
    [
        ("choose-the-procedure", "procedure_1", "{{study_1.story}} {{study_1.aim}}"),
        (
            "errors-and-power",
            "power_change",
            "What would happen to the power if {{study_change}}, and nothing else changed?",
        ),
    ],
)
def test_override_with_builtin_prompt_leaves_part_unchanged(type_id, part_id, prompt):
    reworded = generate_instances({"type": type_id, "parts": {part_id: {"prompt": prompt}}}, 4)
    for actual, expected in zip(reworded, generate_instances({"type": type_id}, 4), strict=True):
        assert get_parts_by_id(actual)[part_id] == get_parts_by_id(expected)[part_id]


def test_two_means_prints_assumptions_after_custom_opening():
    problem = {"type": "two-means", "variances": "pooled", "opening": "{{story}} Compare them."}
    intro = extract_text(generate_instances(problem)[0]["intro"])
    assert "Pool the two variances." in intro
    assert "Take the difference as" in intro
    assert "no strong skew" in intro
