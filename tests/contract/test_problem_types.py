"""Tests of the invariants that every problem type in the catalogue must satisfy."""

from copy import deepcopy
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

import pytest
from support import invariants
from support.helpers import (
    generate_instances,
    get_parts_by_id,
    read_record_json,
    write_exam,
)
from support.variations import (
    NOTATIONS,
    copy_with_scenario,
    get_catalogue,
    list_numeric_types,
    list_option_variations,
)

import probgen
from probgen.topics.registry import TOPIC_BY_TYPE_ID, get_built_in_type

TYPES = [entry.id for entry in get_catalogue().types]
REPEATED_PART_OPTIONS = {"count", "patterns"}
"""Options that add numbered parts, which the catalogue does not list."""
FIGURE_TYPES = ["correlation", "intervals", "match-correlation", "read-a-plot", "residual-plots"]
"""Types that always have a figure, used to verify that the figure check detects defects."""


@pytest.mark.parametrize("notation", NOTATIONS)
@pytest.mark.parametrize("type_id", TYPES)
def test_every_type_satisfies_all_invariants(type_id, notation):
    listed_part_ids = {part.id for part in get_catalogue().types[TYPES.index(type_id)].parts}
    for index, problem in enumerate(list_option_variations(type_id)):
        if index:
            start = TYPES.index(type_id) * 7 + NOTATIONS.index(notation) * 12
            problem = copy_with_scenario(problem, start + index * 5)
        versions = generate_instances(
            problem, 3, notation=notation, seed=f"contract {notation} {index}"
        )
        for version in versions:
            invariants.assert_all_invariants(version)
            invariants.assert_figures_are_valid(version)
        invariants.assert_exact_forms_match(versions[0])
        if type_id in TOPIC_BY_TYPE_ID and not REPEATED_PART_OPTIONS & problem.keys():
            assert get_parts_by_id(versions[0]).keys() <= listed_part_ids


def test_slope_test_ranges_accept_valid_rounding_of_realistic_data():
    options = {"given": "data", "n": 7, "numbers": "realistic", "scenario": "secondhand-phones"}
    for version in generate_instances(
        {"type": "slope-test", **options}, 5, notation="ap", seed="soak 1781"
    ):
        invariants.assert_accepts_valid_rounding(version)


@pytest.mark.parametrize("type_id", TYPES)
def test_versions_have_equal_workload_and_different_answers(type_id):
    versions = generate_instances({"type": type_id}, 24)
    invariants.assert_equal_workload(versions)
    invariants.assert_answers_vary(versions)
    if type_id not in list_numeric_types():
        assert all(part["kind"] != "number" for part in versions[0]["parts"])


@pytest.mark.parametrize("type_id", TYPES)
def test_practice_and_lms_questions_reveal_no_exam_answer(type_id):
    pinned = copy_with_scenario(list_option_variations(type_id)[1], 4)
    for problem in ({"type": type_id}, pinned, list_option_variations(type_id)[-1]):
        exam = write_exam(problem, versions=3, practice=True)
        probgen.build(exam, out="out", formats=["html", "moodle", "canvas"])
        issued, *solved = (
            [
                version["problems"][0]
                for version in read_record_json("out", f"{name}record.json")["versions"]
            ]
            for name in ("", "practice-", "moodle-", "canvas-")
        )
        for shown in solved:
            invariants.assert_no_answer_leak(shown, issued)


@pytest.mark.parametrize("type_id", FIGURE_TYPES)
def test_figure_check_fails_on_small_frame_and_revealing_alt_text(type_id):
    (problem,) = generate_instances(list_option_variations(type_id)[-1])
    invariants.assert_figures_are_valid(problem)
    for change, message in [
        ({"width": 1}, "outside the frame"),
        ({"alt": ""}, "is empty"),
        ({"alt": "A strong trend"}, "reveals an answer"),
    ]:
        corrupted = deepcopy(problem)
        invariants.list_sheet_figures(corrupted)[0].update(change)
        with pytest.raises(AssertionError, match=message):
            invariants.assert_figures_are_valid(corrupted)


def _widen_ranges(problem):
    """Widen each accepted range by 20%, rounding outward to the answer's decimal places."""
    for part in (part for part in problem["parts"] if part["accept"]):
        (low, high), unit = map(Decimal, part["accept"]), Decimal(10) ** -part["task"]["places"]
        padding = (high - low) / 10
        ends = (
            (low - padding).quantize(unit, ROUND_FLOOR),
            (high + padding).quantize(unit, ROUND_CEILING),
        )
        part["accept"] = list(map(str, ends))
    return problem


def generate_versions_lazily(type_id):
    """Yield 12 versions for each of two option sets, generating the first 2 separately."""
    options = {}
    if hasattr(get_built_in_type(type_id).options(), "numbers"):
        options["numbers"] = "realistic"
    for start, version_count in ((0, 2), (2, 12)):
        for problem in (list_option_variations(type_id)[-1], {"type": type_id}):
            yield from generate_instances(problem | options, version_count)[start:]


def assert_ranges_are_narrow_and_within_bounds(problem):
    invariants.assert_ranges_are_narrow(problem)
    invariants.assert_ranges_within_bounds(problem)


@pytest.mark.parametrize("type_id", list_numeric_types())
def test_bounds_check_fails_on_ranges_widened_by_20_percent(type_id):
    for version in generate_versions_lazily(type_id):
        assert_ranges_are_narrow_and_within_bounds(version)
        try:
            assert_ranges_are_narrow_and_within_bounds(_widen_ranges(version))
        except AssertionError as error:
            assert "is too wide" in str(error)
            return
    pytest.fail("every widened range passed the checks")


def test_invariant_checks_fail_on_corrupted_problem():
    (original,) = generate_instances({"type": "slope-test", "outcome": "not-significant"})
    for check, change in [
        (invariants.assert_matches_oracle, lambda _, t: t.update(answer="99")),
        (invariants.assert_steps_recompute, lambda p, _: p["steps"][0].update(shown="1.5")),
        (
            invariants.assert_steps_recompute,
            lambda _, t: t["solution"]["working"][0].update(tex=r"t = \frac{1}{3} = 0.33"),
        ),
        (invariants.assert_accepts_valid_rounding, lambda _, t: t.update(accept=["98", "99"])),
        (invariants.assert_accepts_equivalent_formulas, lambda _, t: t.update(accept=["98", "99"])),
        (invariants.assert_ranges_are_narrow, lambda _, t: t.update(accept=["-9", "9"])),
        (
            invariants.assert_key_text_matches_data,
            lambda p, _: p["givens"].update(ss_residual="0.001"),
        ),
        (invariants.assert_sheet_states_assumptions, lambda _, t: t.update(id="is_outlier")),
        (invariants.assert_mistakes_are_rejected, lambda _, t: t.update(accept=["-999", "999"])),
        (
            invariants.assert_text_is_well_formed,
            lambda _, t: t["task"].update(prompt=["y = 2 + -3x"]),
        ),
    ]:
        check(original)
        corrupted = deepcopy(original)
        change(corrupted, get_parts_by_id(corrupted)["t"])
        with pytest.raises(AssertionError):
            check(corrupted)
