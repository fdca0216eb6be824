"""Tests of the `{{name|percent}}` placeholder in a problem file."""

import pytest
import tomlkit
from support.helpers import extract_text, generate_instances, write_file


@pytest.mark.parametrize("keys", [{}, {"sample": {"n": 6}}])
@pytest.mark.parametrize(
    ("decimal_places", "expected_text", "expected_answer"),
    [(2, "43%", "0.86"), (3, "42.9%", "0.858"), (5, "42.857%", "0.85714")],
)
def test_key_uses_printed_percentage(keys, decimal_places, expected_text, expected_answer):
    source = {
        "title": "Share",
        "text": "The share is {{share|percent}}.",
        "formulas": {
            "share": {"formula": "3 / 7", "places": decimal_places},
            "twice": {"formula": "2 * share", "places": 5},
        },
        "part": [{"id": "twice", "prompt": "Double the proportion."}],
    }
    (problem,) = generate_instances(str(write_file("own.toml", tomlkit.dumps(source | keys))))
    assert f"The share is {expected_text}." in extract_text(problem["intro"])
    assert problem["parts"][0]["answer"] == expected_answer
