"""Tests of the planning problem types: published values, series and known mistakes."""

import pytest
from support import invariants
from support.helpers import (
    build_versions,
    extract_text,
    generate_instances,
    get_parts_by_id,
    read_pdf_text,
    read_record_json,
    write_exam,
)

import probgen
from probgen.engine.formulas.graph import Evaluator, FormulaGraph, Step
from probgen.engine.numeric.exact import Real
from probgen.engine.solutions.accepted_ranges import compute_accepted_ranges
from probgen.topics.common.inference.procedure import Z_STAR
from probgen.topics.planning import power, sample_sizes
from probgen.topics.planning.tests import oracle


def create_evaluator(steps, **givens):
    return Evaluator(
        FormulaGraph(steps), {name: Real.of(value) for name, value in givens.items()}, {}
    )


def test_sample_size_accepts_table_and_software_values():
    steps = Z_STAR, *sample_sizes.PROPORTION_SIZE_STEPS, Step("n = ceil(most_needed)")
    work = create_evaluator(steps, confidence="0.98", margin="0.04")
    ranges = compute_accepted_ranges(
        work, {"n": 0}, {"n": 0}, can_regenerate=True, is_sensitive=False
    )
    assert (float(work.get_scalar("n")), *map(float, ranges["n"])) == (846, 846, 849)


def test_power_matches_nist_sample_size_example():
    """Compare with the NIST/SEMATECH e-Handbook, 7.2.2.2, where power 0.9 needs n = 8.567."""
    for is_up, actual in ((True, 1), (False, -1)):
        givens = {"sigma": 1, "alpha": "0.05", "null": 0, "actual": actual}
        results = [
            float(
                create_evaluator(
                    power.build_power_steps(2, is_upper_tail=is_up), n=n, **givens
                ).get_scalar("power")
            )
            for n in (8, "8.567", 9)
        ]
        assert results[0] < 0.9 < results[2]
        assert results[1] == pytest.approx(0.9, abs=1e-3)


def test_beta_part_lists_one_minus_alpha_as_mistake():
    for problem in generate_instances({"type": "errors-and-power"}, 4):
        assert "0.950" in [
            mistake["answer"] for mistake in get_parts_by_id(problem)["beta"]["mistakes"]
        ]


def test_oracle_detects_swapped_error_types():
    [problem] = generate_instances({"type": "errors-and-power"})
    oracle.check_model_answers(problem, {}, "")
    first, second = problem["parts"][:2]
    first["answer"], second["answer"] = second["answer"], first["answer"]
    with pytest.raises(AssertionError, match="type_1 describes another error"):
        oracle.check_model_answers(problem, {}, "")


@pytest.mark.parametrize("second", ["sample-size", "errors-and-power"])
def test_planning_follow_up_inherits_sigma_and_null_value(second):
    problems = {"type": "one-mean", "sigma": True}, {"type": second, "follows": "one-mean"}
    for series_root, follow_up in (
        version["problems"] for version in build_versions(*problems, versions=4)
    ):
        assert series_root["scenario"] == follow_up["scenario"]
        for name in {"sigma", "null"} & follow_up["givens"].keys():
            assert series_root["givens"][name] == follow_up["givens"][name]
        invariants.assert_matches_oracle(follow_up)


@pytest.mark.parametrize("type_id", ["sample-size", "errors-and-power"])
def test_planning_sheet_prints_formulas_and_normal_table(type_id):
    exam = write_exam(type_id, tables=True, formula_sheet=True)
    probgen.build(exam, out="out", formats=["pdf"])
    text = read_pdf_text("out/students/A.pdf")
    assert "Formulas" in text
    assert "1.645" in text or ".9750" in text


def test_choose_the_procedure_in_ap_notation_has_homogeneity_and_no_anova():
    problem = {"type": "choose-the-procedure", "count": 7}
    ap, business = (
        extract_text(generate_instances(problem, 2, notation=notation_id))
        for notation_id in ("ap", "business")
    )
    assert "homogeneity" in ap
    assert "Analysis of variance" not in ap
    assert "homogeneity" not in business


def test_choose_the_procedure_uses_different_studies_in_practice_and_exam():
    exam = write_exam({"type": "choose-the-procedure", "count": 7}, versions=3, practice=True)
    probgen.build(exam, out="out", formats=["html"])
    issued, solved = (
        {
            "".join(filter(str.isalpha, extract_text(part["task"]["prompt"])))[:45]
            for version in read_record_json("out", name)["versions"]
            for part in version["problems"][0]["parts"]
        }
        for name in ("record.json", "practice-record.json")
    )
    assert not issued & solved
