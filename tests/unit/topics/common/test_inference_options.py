"""Tests of valid and unsatisfiable options of the inference problem types."""

import pytest
from support import invariants
from support.helpers import capture_cli_error, extract_text, generate_instances, write_exam

SUITCASES = {"type": "one-mean", "scenario": "checked-suitcases"}


@pytest.mark.parametrize(
    "problem",
    [
        {"type": "one-mean", "null": 50, "given": "data"},
        {"type": "one-mean", "null": 62, "given": "data", "scenario": "textbook-spending"},
        SUITCASES | {"sigma": 0.5},
        SUITCASES | {"sigma": 1, "given": "data"},
        {"type": "one-proportion", "null": 0.01},
        {"type": "chi-square-fit", "shares": [0.3, 0.25, 0.2, 0.15, 0.1]},
        {"type": "chi-square-fit", "shares": [0.4, 0.3, 0.2, 0.1]},
    ],
    ids=str,
)
def test_inference_types_satisfy_invariants_with_extreme_valid_options(problem):
    for version in generate_instances(problem, 2):
        invariants.assert_all_invariants(version)


def test_chi_square_table_states_requested_yates_correction():
    for seed in "ab":
        (problem,) = generate_instances(
            {"type": "chi-square-table", "yates": "corrected"}, seed=seed
        )
        assert "Yates" in extract_text(problem["intro"])


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        ({"type": "one-proportion", "null": 0.05, "n": 50}, "n = 50 is too small for a proportion"),
        (
            {"type": "chi-square-fit", "shares": [0.9, 0.05, 0.04, 0.01], "n": 100},
            "Set n to at least 500",
        ),
        (SUITCASES | {"null": -50}, "with null = -50, the data must lie within"),
        (SUITCASES | {"sigma": 0.5, "given": "data"}, "sigma = 0.5 is too small"),
        (SUITCASES | {"sigma": 0.01}, "sigma = 0.01 is too small"),
    ],
)
def test_build_reports_cause_of_unsatisfiable_options(capsys, problem, cause):
    assert cause in capture_cli_error(capsys, "build", write_exam(problem))


def test_choose_the_procedure_describes_study_in_parameter_part_asked_alone():
    prompts = [
        extract_text(
            generate_instances({"type": "choose-the-procedure", "ask": [part_id]})[0]["parts"][0][
                "task"
            ]
        )
        for part_id in ("procedure_1", "parameter_1")
    ]
    assert prompts[1].startswith(prompts[0][:60])
