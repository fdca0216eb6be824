"""Tests of the instruction that follows the stem of a select-all question."""

import pytest

from probgen.model.plain_text import to_plain_text
from probgen.model.record import PartTask
from probgen.writers.questions.sheet_items import build_stem


@pytest.mark.parametrize(
    "prompt", ["Which?", "Which? (Select all that apply.)", "Check ALL that apply: which?"]
)
def test_instruction_is_printed_once(prompt):
    (paragraph,) = build_stem(PartTask(prompt=(prompt,)), (), "Select all that apply.")
    assert to_plain_text(paragraph.text).lower().count("all that apply") == 1
