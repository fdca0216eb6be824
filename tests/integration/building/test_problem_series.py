"""Tests of problem series, which share a dataset through `follows`."""

import re
from fractions import Fraction
from pathlib import Path

import pytest
from support import invariants
from support.grading import (
    build_versions_by_id,
    get_correct_answers,
    grade_responses,
    list_version_parts,
    write_csv_rows,
)
from support.helpers import (
    REPOSITORY_DIRECTORY,
    build_versions,
    capture_cli_error,
    extract_sheet_text,
    extract_text,
    find_nodes,
    get_parts_by_id,
    read_record_json,
    write_exam,
    write_file,
)

import probgen

SERIES = ["least-squares", "sums-of-squares", "slope-test", "anova-table", "intervals"]
WITH_DATA = ["correlation", "least-squares", "compare-lines", "sums-of-squares"]
SUMMARY_TYPES = ["use-the-line", "slope-test", "anova-table", "intervals"]
PAIRS = [
    *((first, then) for first in WITH_DATA for then in (*WITH_DATA, "summary-line")),
    *((first, then) for first in (*WITH_DATA, *SUMMARY_TYPES) for then in SUMMARY_TYPES),
    *((first, then) for first in ("summary-line", "read-output") for then in SUMMARY_TYPES),
]
ROWS = "Hours,Score\n" + "".join(f"{x},{50 + 3 * x + x * x % 7}\n" for x in range(1, 15))
IMPLICIT_GIVENS = {"alpha", "confidence", "k", "null_slope", "factor"}


def create_series_tables(*types, **last_options):
    first, *rest = types
    problems = [{"type": first}, *({"type": type_id, "follows": first} for type_id in rest)]
    problems[-1] |= last_options
    return problems


def extract_numbers(text):
    return {Fraction(match) for match in re.findall(r"\d*\.\d+|\d+", re.sub(r"\{,\}|,", "", text))}


def assert_solvable_from_sheet(problems):
    shown, last = extract_numbers(extract_sheet_text(*problems)), problems[-1]
    worked = {step["name"] for step in last["steps"]}
    formulas = " ".join(step["formula"] for step in last["formulas"] if step["name"] in worked)
    countable = {"n"} if "x" in last["givens"] else set()
    for name in set(re.findall(r"[a-z]\w*", formulas)) - IMPLICIT_GIVENS - countable:
        if isinstance(given := last["givens"].get(name), str):
            assert abs(Fraction(given)) in shown, name


@pytest.mark.parametrize(("first", "then"), [(a, b) for a, b in PAIRS if a != b])
def test_following_problem_satisfies_all_invariants(first, then):
    for version in build_versions(*create_series_tables(first, then), versions=2):
        one, two = version["problems"]
        invariants.assert_all_invariants(one)
        invariants.assert_all_invariants(two)
        assert_solvable_from_sheet([one, two])
        assert one["scenario"] == two["scenario"]
        assert all(
            two["givens"].get(given_name) == one["givens"].get(given_name) for given_name in "xyn"
        )


@pytest.mark.parametrize("notation", ["business", "ap", "a-level"])
def test_standard_series_states_asks_and_solves_each_quantity_once(notation):
    for version in build_versions(*create_series_tables(*SERIES), versions=4, notation=notation):
        problems = version["problems"]
        for index, problem in enumerate(problems):
            invariants.assert_all_invariants(problem)
            assert_solvable_from_sheet(problems[: index + 1])
            earlier = [
                part for earlier_problem in problems[:index] for part in earlier_problem["parts"]
            ]
            asked = {part["id"] for part in earlier if part["kind"] == "number"}
            assert not asked & {*problem["printed"], *get_parts_by_id(problem)} - {"t"}
        worked = [step["name"] for problem in problems for step in problem["steps"]]
        assert all(worked.count(name) == 1 for name in ("slope", "sxx", "ss_residual", "s"))
        scenario_text = extract_text(problems[0]["intro"][0]).partition(". ")[0]
        assert extract_sheet_text(*problems).count(scenario_text) == 1
        assert (
            len(list(find_nodes([shown_problem["intro"] for shown_problem in problems], "figure")))
            <= 1
        )


def test_following_hypothesis_test_produces_both_decisions():
    versions = build_versions(*create_series_tables("least-squares", "slope-test"), versions=8)
    conclusions = [
        get_parts_by_id(version["problems"][1])["conclusion"]["answer"] for version in versions
    ]
    assert sum("there is enough" in conclusion for conclusion in conclusions) == 4


def get_verdicts_by_part(student_result):
    return {part_grade.part.id: part_grade.verdict for part_grade in student_result.marks}


def test_follow_through_applies_across_problems():
    line = {"type": "least-squares", "ask": ["slope", "intercept"]}
    use = {"type": "intervals", "follows": True, "ask": ["prediction"], "id": "use"}
    sheet = build_versions_by_id(line, use, versions=2)
    for version, offset in (("A", 0), ("B", 9)):
        answers, at = (
            get_correct_answers(sheet[version]),
            float(sheet[version]["problems"][1]["givens"]["at"]),
        )
        intercept = float(answers["1b"]) + 3
        carried = round(intercept + float(answers["1a"]) * at + offset, 2)
        row = {"id": version, **answers, "1b": intercept, "2a": carried}
        student_result = next(
            s
            for s in grade_responses(write_csv_rows(f"{version}.csv", row)).scripts
            if s.id == version
        )
        assert get_verdicts_by_part(student_result) == {
            "slope": "right",
            "intercept": "wrong",
            "prediction": "wrong" if offset else "follows",
        }


def test_follow_through_uses_wrong_equation_including_manually_graded_one():
    line = {"type": "least-squares", "ask": ["equation"]}
    use = {"type": "use-the-line", "follows": True, "ask": ["prediction"]}
    sheets = build_versions_by_id(line, use, versions=4)
    carried = {n: 21 + 2.25 * float(v["problems"][1]["givens"]["at"]) for n, v in sheets.items()}
    rows = [
        {"id": "A", "1a": "y = 21 + 2.25x", "2a": carried["A"]},
        {"id": "B", "1a": "y = 21 + 2.25x", "2a": carried["B"] + 7},
        {"id": "C", "1a": 0, "2a": carried["C"]},
        {"id": "D", "1a": list_version_parts(sheets["D"])[0]["points"], "2a": carried["D"]},
    ]
    verdicts = [
        get_verdicts_by_part(student_result)["prediction"]
        for student_result in grade_responses(write_csv_rows("all.csv", *rows)).scripts
    ]
    assert verdicts == ["follows", "wrong", "pending", "wrong"]


def test_follow_through_uses_wrong_r_in_sums_of_squares():
    first = {"type": "correlation", "ask": ["r"]}
    table = {"type": "anova-table", "follows": True, "ask": ["ss_residual"]}
    (version,) = build_versions_by_id(first, table, versions=1).values()
    ss_total = float(version["problems"][1]["values"]["ss_total"]["value"])
    row = {"id": "A", "1a": 0.3, "2a": round(0.91 * ss_total, 2)}
    assert (
        get_verdicts_by_part(grade_responses(write_csv_rows("a.csv", row)).scripts[0])[
            "ss_residual"
        ]
        == "follows"
    )


@pytest.mark.parametrize(("then", "ask"), [("slope-test", ["t"]), ("anova-table", ["f"])])
def test_following_problem_without_decision_part_satisfies_invariants(then, ask):
    for first in ("least-squares", "summary-line"):
        for version in build_versions(*create_series_tables(first, then, ask=ask), versions=4):
            invariants.assert_all_invariants(version["problems"][1])


def test_series_asks_decision_once_and_names_interval_point():
    (version,) = build_versions(*create_series_tables(*SERIES))
    ids = [part["id"] for part in list_version_parts(version)]
    assert [ids.count(part_id) for part_id in ("decision", "conclusion", "t_star")] == [1, 1, 0]
    assert "Work at" in extract_text(version["problems"][-1]["intro"])


def test_stand_in_line_earns_follow_through_but_no_points_for_line():
    line = {"type": "least-squares", "ask": ["slope", "intercept"]}
    use = {"type": "use-the-line", "follows": True, "stand_in": True, "ask": ["prediction"]}
    for name, version in build_versions_by_id(line, use, versions=6).items():
        problem = version["problems"][1]
        slope, intercept = (
            float(problem["stand_ins"][part_id]) for part_id in ("slope", "intercept")
        )
        assert {abs(Fraction(str(slope)))} <= extract_numbers(extract_sheet_text(problem))
        prediction = round(intercept + slope * float(problem["givens"]["at"]), 2)
        row = {"id": name, "1a": slope, "1b": "-", "2a": prediction}
        student_result = next(
            s for s in grade_responses(write_csv_rows(f"{name}.csv", row)).scripts if s.id == name
        )
        assert [mark.points for mark in student_result.marks] == [
            0,
            0,
            list_version_parts(version)[2]["points"],
        ]


@pytest.mark.parametrize("sample", [{}, {"sample": 8}])
def test_problems_with_same_data_file_form_series_by_default(sample):
    write_file("rows.csv", ROWS)
    problems = [{"type": type_id, "data": "rows.csv", **sample} for type_id in SERIES[:3]]
    for version in build_versions(*problems, versions=3):
        first, *later = version["problems"]
        for problem in later:
            invariants.assert_all_invariants(problem, is_generated=False)
            assert problem["givens"]["x"] == first["givens"]["x"]
            assert not {"slope", "intercept"} & problem["printed"].keys()


def test_follows_false_generates_independent_samples():
    write_file("rows.csv", ROWS)
    problems = [{"type": type_id, "data": "rows.csv", "sample": 6} for type_id in SERIES[:2]]
    (version,) = build_versions(problems[0], problems[1] | {"follows": False})
    assert len({str(problem["givens"]["x"]) for problem in version["problems"]}) == 2


def test_shuffle_keeps_series_contiguous_and_ordered():
    problems = [*create_series_tables(*SERIES[:3]), "residual-plots", "find-the-error"]
    orders = [
        " ".join(problem["type"] for problem in version["problems"])
        for version in build_versions(*problems, versions=8, shuffle=True)
    ]
    assert len(set(orders)) > 1 and all(" ".join(SERIES[:3]) in order for order in orders)


def test_series_is_one_lms_question_and_builds_in_every_format():
    exam = write_exam(*create_series_tables(*SERIES[:3]), versions=2, practice=True)
    probgen.build(exam, out="out", formats=["pdf", "docx", "html", "moodle", "canvas"])
    (bank,) = Path("out").rglob("*.xml")
    assert bank.read_text("utf-8").count('<question type="cloze">') == 2
    for name in ("practice-", "moodle-", "canvas-"):
        for version in read_record_json("out", f"{name}record.json")["versions"]:
            assert len({problem["scenario"] for problem in version["problems"]}) == 1


@pytest.mark.parametrize(
    ("problems", "expected_message"),
    [
        ([{"type": "slope-test", "follows": "nothing"}], 'earlier problem "nothing"'),
        (create_series_tables("summary-line", "compare-lines"), "works from raw data"),
        (create_series_tables("anova-table", "sums-of-squares"), "works from raw data"),
        (create_series_tables("least-squares", "read-output"), "would print answers"),
        (create_series_tables("least-squares", "residual-plots"), "needs data of its own"),
        (create_series_tables("residual-plots", "slope-test"), "has no data"),
        (create_series_tables("least-squares", "slope-test", n=30), "settles n"),
        ([{"type": "slope-test", "stand_in": True}], "needs an earlier problem"),
    ],
)
def test_build_reports_cause_of_invalid_follows(capsys, problems, expected_message):
    assert expected_message in capture_cli_error(capsys, "build", write_exam(*problems))


def test_business_example_shares_one_dataset_and_matches_oracle():
    probgen.build(REPOSITORY_DIRECTORY / "examples/business.toml", out="out", formats=["json"])
    for version in read_record_json("out")["versions"]:
        assert len({str(problem["givens"]["y"]) for problem in version["problems"]}) == 1
        for problem in version["problems"][1:]:
            invariants.assert_matches_oracle(problem)
