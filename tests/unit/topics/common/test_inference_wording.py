"""Tests of inference answer text for built-in scenarios and instructors' data files."""

import pytest
from support import invariants
from support.grading import (
    build_versions_by_id,
    get_correct_answers,
    grade_responses,
    list_version_parts,
    read_totals,
    write_csv_rows,
)
from support.helpers import extract_text, generate_instances, get_parts_by_id, write_file

from probgen.inputs.exam import content_library
from probgen.topics.common.base.scenario_kinds import SCENARIO_CLASSES, ScenarioGroup, join_labels

INFERENCE_KINDS = tuple(
    SCENARIO_CLASSES[name] for name in ("pairs", "groups", "two-shares", "crossed")
)


def write_proportion_data_file(yes_count, no_count):
    write_file("d.csv", "Answer\n" + "yes\n" * yes_count + "no\n" * no_count)
    return {"type": "one-proportion", "data": "d.csv"}


def test_experiment_scenarios_limit_population_to_similar_cases():
    experiments = {
        name: scenario
        for name, scenario in content_library.load_scenarios().items()
        if isinstance(scenario, INFERENCE_KINDS) and scenario.design == "experiment"
    }
    assert {"checkup-reminders", "subject-lines"} <= experiments.keys()
    for name, scenario in experiments.items():
        assert scenario.population.endswith("like those in the study"), name


@pytest.mark.parametrize(
    ("type_id", "scenario"),
    [("one-proportion", "transfer-plans"), ("two-proportions", "cycling-races")],
)
@pytest.mark.parametrize(("sample_size", "is_safe"), [(200, True), (5000, False)])
def test_key_qualifies_ten_percent_condition_only_for_large_sample(
    type_id, scenario, sample_size, is_safe
):
    (problem,) = generate_instances({"type": type_id, "scenario": scenario, "n": sample_size})
    answer = get_parts_by_id(problem)["conditions"]["answer"]
    assert ("safe to assume" in answer) == is_safe
    assert ("may be doubted" in answer) != is_safe


def test_anova_hypotheses_preserve_case_of_data_file_group_labels():
    values = {"NY": (3, 5, 6), "LA": (8, 9, 12), "Boston": (7, 4, 9)}
    lines = (f"{value},{city}\n" for city, column in values.items() for value in column)
    write_file("d.csv", "Wait,City\n" + "".join(lines))
    (problem,) = generate_instances({"type": "one-way-anova", "data": "d.csv"})
    assert "(NY, LA, and Boston)" in get_parts_by_id(problem)["hypotheses"]["answer"]


def test_join_labels_lowercases_only_common_nouns():
    groups = [
        ScenarioGroup(label="Night", name="nurses on night shifts"),
        ScenarioGroup(label="Paris", name="French nurses"),
    ]
    assert join_labels(groups) == "night and Paris"


def test_one_mean_names_parameter_after_data_file_column():
    write_file("d.csv", "Wait\n3\n5\n6\n8\n9\n")
    (problem,) = generate_instances({"type": "one-mean", "data": "d.csv"})
    answer = get_parts_by_id(problem)["interval_meaning"]["answer"]
    assert answer.endswith("captures the population mean of Wait.")


@pytest.mark.parametrize(
    ("counts", "part_id", "answer", "accepted"),
    [((2, 38), "low", "0", ["-0.018", "0.000"]), ((38, 2), "high", "1", ["1.000", "1.018"])],
)
def test_proportion_interval_is_clipped_to_possible_values(counts, part_id, answer, accepted):
    (problem,) = generate_instances(write_proportion_data_file(*counts))
    part = get_parts_by_id(problem)[part_id]
    assert (part["answer"], part["accept"]) == (answer, accepted)
    assert "−" not in get_parts_by_id(problem)["interval_meaning"]["answer"]
    invariants.assert_all_invariants(problem, is_generated=False)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [((131, 69), "below 0.05 ($p < 0.001$)"), ((165, 131), r"below 0.05 ($p \approx 0.048$)")],
)
def test_conclusion_compares_p_value_with_alpha(counts, expected):
    (problem,) = generate_instances(
        write_proportion_data_file(*counts) | {"null": 0.5, "ask": ["conclusion"]}
    )
    assert problem["parts"][0]["answer"].startswith(f"Since the $p$-value is {expected},")


def test_conclusion_adds_decimal_place_when_p_value_rounds_to_alpha():
    """The p-value is 0.04986, which rounds to alpha (0.050) at 3 decimal places."""
    (problem,) = generate_instances(
        write_proportion_data_file(62, 42) | {"null": 0.5, "ask": ["conclusion"]}
    )
    assert r"below 0.05 ($p \approx 0.0499$)" in problem["parts"][0]["answer"]


@pytest.mark.parametrize(
    ("response", "is_correct"), [("0.0004", True), ("0.0000116", True), ("0.001", False)]
)
def test_grade_accepts_exact_p_value_or_z_table_limit(response, is_correct):
    problem = write_proportion_data_file(131, 69) | {"null": 0.5, "ask": ["p"], "points": 1}
    version = build_versions_by_id(problem, tables=True)["A"]
    (part,) = list_version_parts(version)
    assert part["task"]["places"] == 4
    assert "never exactly 0" in extract_text(part["solution"])
    grade_responses(
        write_csv_rows(
            "answers.csv", {"id": "A", **dict.fromkeys(get_correct_answers(version), response)}
        )
    )
    assert read_totals() == {"A": float(is_correct)}
