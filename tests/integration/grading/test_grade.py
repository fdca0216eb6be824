"""Tests of automatic grading of typed answers: parsing, follow-through and response files."""

import csv
import io
import json
import random
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support.grading import (
    build_versions_by_id,
    grade_responses,
    list_version_parts,
    write_csv_rows,
)
from support.helpers import (
    CORE_REGRESSION_TYPES,
    MARKUP,
    REPOSITORY_DIRECTORY,
    build_versions,
    capture_cli_error,
    find_option_letter,
    get_parts_by_id,
    read_pdf_text,
    strip_whitespace,
    write_file,
)
from support.roster_exports import ROSTER_EXPORTS
from support.variations import get_catalogue

import probgen
from probgen.cli import main
from probgen.grading.scoring.answer_parser import AmbiguousAnswerError, parse_number_answer
from probgen.topics.regression.tests.oracle import compute_expected

RECORD = "json/teacher/record.json"
TOTAL_DF_11 = {"type": "anova-table", "n": 12, "ask": ["df_total", "conclusion"]}


def write_responses(*rows):
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return write_file("responses.csv", buffer.getvalue())


def read_csv_cells(path):
    return list(csv.reader(Path(path).read_text("utf-8-sig").splitlines()))


def grade_answers(problem, **answers):
    """Grade `answers` against version A, and return the part grades by part id."""
    shutil.rmtree("marks", ignore_errors=True)
    labels = [get_parts_by_id(problem)[name]["label"] for name in answers]
    (student_result,) = probgen.grade(
        RECORD, write_responses(["id", *labels], ["A", *answers.values()]), out="marks"
    ).scripts
    return {
        part_grade.part.id: part_grade
        for part_grade in student_result.marks
        if part_grade.part.id in answers
    }


def compute_verdicts(problem, **answers):
    return [part_grade.verdict for part_grade in grade_answers(problem, **answers).values()]


def generate_single_problem(problem, **settings):
    return build_versions(problem, **settings)[0]["problems"][0]


@given(st.text("0123456789 ,./-−+%e$()=≈kgx²'\n", max_size=14) | st.text(max_size=10))
def test_number_parser_returns_number_or_ambiguous_error_for_any_text(typed):
    try:
        value = parse_number_answer(typed, is_proportion=False).value
    except AmbiguousAnswerError:
        return
    assert value.is_rational and any(letter.isnumeric() for letter in typed)


def test_grade_awards_full_points_for_key_answers_on_shuffled_sheets():
    versions = build_versions(
        *CORE_REGRESSION_TYPES,
        "concepts",
        {"type": "intervals", "multiple_choice": True},
        versions=4,
        shuffle=True,
    )
    answers = [
        {
            p["label"]: p["points"] if p["kind"] == "text" else p["answer"]
            for q in v["problems"]
            for p in q["parts"]
        }
        for v in versions
    ]
    labels = sorted({label for version_answers in answers for label in version_answers})
    rows = [
        [v["id"], *(version_answers.get(label, "") for label in labels)]
        for v, version_answers in zip(versions, answers, strict=True)
    ]
    assert (
        main(["grade", RECORD, str(write_responses(["id", *labels], *rows)), "--out", "marks"]) == 0
    )
    header, *marks = read_csv_cells("marks/marks.csv")
    total = sum(part["points"] for problem in versions[0]["problems"] for part in problem["parts"])
    assert (header[0], header[-1], sorted(header[1:-1])) == ("id", "total", labels)
    assert [(row[0], row[-1]) for row in marks] == [(name, str(total)) for name in "ABCD"]


def test_wrong_slope_with_correct_follow_through_loses_only_slope_points():
    problem = generate_single_problem("least-squares")
    v, mistake = compute_expected(problem), get_parts_by_id(problem)["slope"]["mistakes"][0]
    slope = float(mistake["answer"])
    intercept = round(v["y_mean"] - slope * v["x_mean"], 2)
    prediction = round(intercept + slope * v["at"], 2)
    marks = grade_answers(
        problem, slope=slope, intercept=intercept, prediction=prediction, residual=77
    )
    assert [(mark.verdict, mark.points) for mark in marks.values()] == [
        ("wrong", 0),
        ("follows", 1),
        ("follows", 1),
        ("wrong", 0),
    ]
    assert marks["slope"].mistake == mistake["why"]
    assert mistake["why"] in Path("marks/feedback/A.html").read_text("utf-8")
    assert strip_whitespace(
        f"1 student, in least-squares, 1f slope: {mistake['why']}"
    ) in read_pdf_text("marks/report.pdf")
    assert compute_verdicts(problem, slope=slope, intercept=round(v["intercept"], 2)) == [
        "wrong",
        "right",
    ]
    assert compute_verdicts(problem, slope=round(v["slope"], 2), intercept=intercept) == [
        "right",
        "wrong",
    ]
    assert compute_verdicts(problem, slope="dunno", intercept=intercept, sxx="") == [
        "blank",
        "pending",
        "pending",
    ]


def test_decision_follows_through_from_wrong_t_or_p():
    problem = generate_single_problem({"type": "slope-test", "outcome": "significant", "n": 12})
    reject, keep = (
        find_option_letter(get_parts_by_id(problem)["decision"], prefix)
        for prefix in ("Rej", "Do not")
    )
    assert compute_verdicts(problem, t=0.9, decision=keep) == ["wrong", "follows"]
    assert compute_verdicts(problem, p=0.4, decision="do not reject H0") == ["wrong", "follows"]
    assert compute_verdicts(problem, t=90, decision=keep.lower()) == ["wrong", "wrong"]
    assert compute_verdicts(problem, t=0.9, decision=f"({reject.lower()})") == ["wrong", "right"]
    assert compute_verdicts(problem, df="10.4", decision="maybe") == ["wrong", "pending"]


def test_follow_through_does_not_reject_zero_p_or_rounded_r_squared():
    problem = generate_single_problem({"type": "slope-test", "outcome": "not-significant"})
    assert compute_verdicts(problem, t=43.55, p="0.000", decision="Reject H0")[-1] == "follows"
    problem = generate_single_problem("sums-of-squares")
    sse = round(compute_expected(problem)["ss_residual"] * 3, 2)
    share = 1 - sse / compute_expected(problem)["ss_total"]
    assert compute_verdicts(problem, ss_residual=sse, r_squared=f"{share:.2f}")[-1] in (
        "pending",
        "follows",
    )


def test_follow_through_applies_to_custom_problem():
    example = (REPOSITORY_DIRECTORY / "tests/problems/t-test.toml").read_text("utf-8")
    problem = generate_single_problem(
        write_file("own.toml", example.replace(" or 0.15 < p < 0.4", "")).name
    )
    p = round(2 * stats.t.sf(0.8, int(problem["givens"]["n"]) - 1), 3)
    keep = find_option_letter(get_parts_by_id(problem)["decision"], "Do not")
    assert get_parts_by_id(problem)["decision"]["answer"] != keep
    assert compute_verdicts(problem, t=0.8, p=p, decision=keep) == ["wrong", "follows", "follows"]


def test_grade_reads_percentage_as_proportion_and_holds_ambiguous_value():
    problem = generate_single_problem("summary-line")
    share = float(get_parts_by_id(problem)["r_squared"]["answer"])
    assert compute_verdicts(problem, r_squared=f"{share * 100:.1f}%") == ["right"]
    assert compute_verdicts(problem, r_squared=f"{share}%") == ["pending"]
    assert compute_verdicts(problem, r_squared=f"{share * 100:.1f}") == ["pending"]


def test_grade_reports_unknown_ids_duplicates_and_absences(capsys):
    write_file("class.csv", "Name,ID\nAl Wu,007\nBo Li,008\nCy Ng,009\nDi Oz,010\n")
    build_versions("anova-table", roster="class.csv", spares=1)
    rows = [["7", "", 1], ["Bo Li", "", 1], ["008", "", 2], ["666", "", 1], ["010", "spare-1", 1]]
    assert (
        main(
            [
                "grade",
                RECORD,
                str(write_responses(["Quiz"], [], ["ID", "Version", "1(a)"], *rows)),
                "--out",
                "marks",
            ]
        )
        == 0
    )
    summary = capsys.readouterr().out
    assert [row[:3] for row in read_csv_cells("marks/marks.csv")[1:]] == [
        ["007", "Al Wu", "1"],
        ["008", "Bo Li", ""],
        ["010", "Di Oz", "1"],
    ]
    assert 'row 7: "666" matches no one' in summary
    assert "1: responses.csv, row 5, saved" in summary and "2: responses.csv, row 6, " in summary
    assert "Nothing yet from: Cy Ng (009)." in summary


def test_grade_returns_result_per_student_on_shared_version():
    build_versions("anova-table", versions=2)
    result = probgen.grade(
        RECORD, write_responses(["name", "version", "1a"], ["Al", "A", 1], ["Bo", "a", 2])
    )
    assert [(student_result.id, student_result.total) for student_result in result.scripts] == [
        ("Al", 1),
        ("Bo", 0),
    ]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (["Timestamp", "Email Address", "Score"], ["2027/03/01 9:00", "I@x.test", "0 / 3"]),
        (
            ["ID", "Start time", "Completion time", "Email", "Name", "Points - 1a"],
            ["1", "3/1/27", "3/1/27", "i@x.test", "Inés Ibáñez", ""],
        ),
    ],
)
def test_grade_does_not_treat_number_in_form_export_as_manual_grade(header, row):
    write_file("class.csv", ROSTER_EXPORTS["moodle"][0])
    build_versions(TOTAL_DF_11, roster="class.csv")
    responses = write_responses(
        [*header, "1a. Find the total df", "1a. Find the total df [Score]", "1b) Conclude"],
        [*row, "11", "0", "2"],
    )
    (student_result,) = probgen.grade(RECORD, responses).scripts
    assert (student_result.id, [mark.points for mark in student_result.marks]) == (
        "i@x.test",
        [1, None],
    )


@pytest.mark.parametrize(
    ("lms", "imported"),
    [
        (
            "canvas",
            [
                ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Quiz"],
                ["Points Possible", "", "", "", "", "3"],
                ["Ibáñez, Inés", "11", "0071", "ines", "B", "2.5"],
            ],
        ),
        (
            "brightspace",
            [
                [
                    "OrgDefinedId",
                    "Username",
                    "Quiz Points Grade <Numeric MaxPoints:3>",
                    "End-of-Line Indicator",
                ],
                ["#0071", "#ines", "2.5", "#"],
            ],
        ),
        (
            "blackboard",
            [
                ["Last Name", "First Name", "Username", "Quiz [Total Pts: 3 Score]"],
                ["Ibáñez", "Inés", "ines", "2.5"],
            ],
        ),
        (
            "moodle",
            [
                ["First name", "Surname", "Email address", "Groups", "Quiz (out of 3)"],
                ["Inés", "Ibáñez", "i@x.test", "A, B", "2.5"],
            ],
        ),
    ],
)
def test_manual_grades_complete_gradebook_export(lms, imported, capsys):
    write_file("class.csv", ROSTER_EXPORTS[lms][0])
    build_versions(TOTAL_DF_11, roster="class.csv", title="Quiz")
    responses = write_responses(
        ["name", "1a", "1b"], ["Inés Ibáñez", "11", "=HYPERLINK(1) " + MARKUP]
    )
    assert probgen.grade(RECORD, responses, out="marks").pending == 1
    assert (
        "2.5" not in read_csv_cells(f"marks/{lms}-import.csv")[-1]
        and "1" not in read_csv_cells(f"marks/{lms}-import.csv")[-1]
    )
    assert read_csv_cells("marks/to-mark.csv")[1][4].startswith("'=HYPERLINK")
    assert "<b>" not in next(Path("marks/feedback").iterdir()).read_text("utf-8")

    waiting = Path("marks/to-mark.csv").read_text("utf-8-sig")
    write_file("marks/to-mark.csv", waiting.replace(",2,,", ",2,9,"))
    assert "Give from 0 to 2" in capture_cli_error(
        capsys, "grade", RECORD, responses, "--marks", "marks/to-mark.csv", "--out", "marks"
    )
    write_file("marks/to-mark.csv", waiting.replace(",2,,", ',2,"1,5",'))
    assert probgen.grade(RECORD, responses, marks="marks/to-mark.csv", out="marks").pending == 0
    assert read_csv_cells(f"marks/{lms}-import.csv") == imported


def test_grade_skips_saved_answers_with_unknown_build_or_invalid_json():
    build_versions("anova-table")
    write_file(
        "saved/old.json", json.dumps({"build": "OLD", "version": "A", "answers": {"1a": "1"}})
    )
    write_file("saved/other.json", "[1, 2")
    result = probgen.grade(RECORD, "saved")
    assert not result.scripts
    assert [reason.split(":")[0] for reason in result.rejections] == ["other.json", "old.json"]


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("who,what\nA,1\n", "needs a row of headings"),
        ("id,1a,1A\nA,1,2\n", "two columns are headed 1a"),
        ("id,1a\nA,1,25\n", "row 2: it has more cells"),
    ],
)
def test_grade_rejects_invalid_response_table(capsys, text, expected_message):
    build_versions("anova-table")
    assert expected_message in capture_cli_error(
        capsys, "grade", RECORD, write_file("responses.csv", text)
    )


def test_follow_through_accepts_more_digits_than_answer_box():
    problem = generate_single_problem("least-squares")
    v = compute_expected(problem)
    slope = v["slope"] + 1.00449
    intercept = v["y_mean"] - slope * v["x_mean"]
    answers = {"slope": slope, "intercept": intercept, "prediction": intercept + slope * v["at"]}
    assert compute_verdicts(problem, **{name: round(x, 2) for name, x in answers.items()}) == [
        "wrong",
        "follows",
        "follows",
    ]


def test_follow_through_accepts_alternative_formula_but_not_other_value():
    problem = generate_single_problem("correlation")
    v = compute_expected(problem)
    r = round(v["r"] / 2, 3)
    mistaken_slope = r * v["sx"] / v["sy"]
    assert compute_verdicts(problem, r=r, reverse_slope=round(mistaken_slope, 3)) == [
        "wrong",
        "follows",
    ]
    assert compute_verdicts(problem, r=r, reverse_slope=round(mistaken_slope * 1.5, 3)) == [
        "wrong",
        "wrong",
    ]


def test_grade_holds_correct_answer_with_too_few_decimals():
    problem = generate_single_problem("slope-test")
    assert compute_verdicts(problem, t_critical=2.23) == ["pending"]
    assert compute_verdicts(problem, t_critical=2) == ["wrong"]


@pytest.mark.parametrize(
    "typed", ["Fail to reject", "do not reject Ho", "B Do not reject H0", "b."]
)
def test_grade_accepts_decision_as_option_text_or_letter(typed):
    assert compute_verdicts(
        generate_single_problem({"type": "slope-test", "outcome": "not-significant"}),
        decision=typed,
    ) == ["right"]


def test_grade_prefers_corrected_table_grade_to_unedited_review_csv():
    build_versions({"type": "anova-table", "ask": ["conclusion"]})
    probgen.grade(RECORD, write_responses(["id", "1a"], ["A", 2]), out="marks")
    (student_result,) = probgen.grade(
        RECORD, write_responses(["id", "1a"], ["A", 0.5]), marks="marks/to-mark.csv", out="marks"
    ).scripts
    assert student_result.total == 0.5


@pytest.mark.parametrize("numbers", ["", "realistic"])
def test_same_number_in_every_box_earns_no_follow_through(numbers):
    listed = get_catalogue().types
    problems = [
        {"type": candidate.id}
        | (
            {"numbers": numbers}
            if numbers and "numbers" in [o.name for o in candidate.options]
            else {}
        )
        for candidate in listed
    ]
    fillers = ["0.001", "0.004", "0.01", "0.05", "0.5", "1", "2", "10", "-1", "100", "12345", "1e9"]
    versions = build_versions_by_id(*problems, versions=len(fillers), mistake_credit=1).values()
    rows = (
        {
            "id": version["id"],
            **{p["label"]: filler for p in list_version_parts(version) if p["kind"] == "number"},
        }
        for version, filler in zip(versions, fillers, strict=True)
    )
    for student_result in grade_responses(write_csv_rows("answers.csv", *rows)).scripts:
        assert not [mark.part.id for mark in student_result.marks if mark.verdict == "follows"]
        assert student_result.total <= 0.03 * student_result.possible


def test_follow_through_is_not_awarded_for_copy_of_input_value():
    problem = generate_single_problem("least-squares")
    assert (
        compute_verdicts(problem, x_mean=0.001, y_mean=0.002, slope=0.003, intercept=0.002)
        == ["wrong"] * 4
    )
    v = compute_expected(problem)
    assert (
        compute_verdicts(problem, x_mean=0.01, slope=0.02, intercept=v["y_mean"])[-1] == "pending"
    )


def test_follow_through_applies_to_identity_formula():
    formulas = 'formulas = { a = "6 * 7", b = "a / 1", c = "b * 1", d = "c + 100" }'
    asked = ", ".join(f'{{ id = "{name}", prompt = "Find it." }}' for name in "abcd")
    write_file("own.toml", f'title = "t"\ntext = ""\n{formulas}\npart = [{asked}]')
    assert compute_verdicts(generate_single_problem("own.toml"), a=48, b=48, c=48, d=148) == [
        "wrong",
        *["follows"] * 3,
    ]


EXTREME_ANSWERS = [
    "12345",
    "1999",
    "999",
    "9999999",
    "1e20",
    "-1e20",
    "1e-20",
    "9" * 20,
    "0.5",
    "-3",
    "1/3",
    "1",
]


def test_extreme_answers_do_not_abort_grading():
    custom_problems = [
        str(REPOSITORY_DIRECTORY / "tests/problems" / name)
        for name in ("t-test.toml", "chi-square.toml")
    ]
    versions = build_versions_by_id(
        *(entry.id for entry in get_catalogue().types), *custom_problems, versions=6
    ).values()
    for seed in range(3):
        rng = random.Random(seed)
        rows = [
            {"id": version["id"]}
            | {
                part["label"]: rng.choice(EXTREME_ANSWERS + [part["answer"]] * 6)
                for part in list_version_parts(version)
            }
            for version in versions
        ]
        result = grade_responses(write_csv_rows("answers.csv", *rows), out=f"marks-{seed}")
        assert len(result.scripts) == 6


@pytest.mark.parametrize("df", [900, 12345, 10**7])
def test_grade_scores_out_of_range_degrees_of_freedom_as_wrong(df):
    marks = compute_verdicts(
        generate_single_problem("anova-table"), df_regression=df, df_residual=df, f_critical=7.5
    )
    assert marks == ["wrong"] * 3
