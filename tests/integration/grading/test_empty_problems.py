"""Tests of grading a response row in which every cell of a problem is empty."""

import pytest
from support.grading import (
    build_versions_by_id,
    get_correct_answers,
    grade_responses,
    read_exported_totals,
    read_grades,
    write_csv_rows,
    write_saved_answers,
)
from support.helpers import capture_cli_error

from probgen.cli import main

ROSTER = "Name,ID\n" + "".join(f"Kim N{number},{number}\n" for number in range(1, 9))
PROBLEMS = [
    {
        "type": "least-squares",
        "ask": ["slope", "intercept"],
        "points": {"slope": 1, "intercept": 1},
    },
    {"type": "summary-line", "ask": ["slope", "intercept"], "points": {"slope": 1, "intercept": 1}},
]
EMPTY = {"2a": "", "2b": ""}


@pytest.fixture
def table():
    """Grade eight students, and return their complete rows of correct answers.

    The graded file leaves problem 2 empty for all but the first two students.
    """
    sheets = build_versions_by_id(*PROBLEMS, roster=ROSTER, spares=0)
    lines = [{"id": student, **get_correct_answers(sheet)} for student, sheet in sheets.items()]
    grade_responses(write_csv_rows("entry.csv", *lines[:2], *(line | EMPTY for line in lines[2:])))
    return lines


def test_empty_problem_is_pending_until_entered(table, capsys):
    assert read_exported_totals() == ["4", "4", *[""] * 6]
    assert main(["grade", "out"]) == 0
    assert "Problem 2 is empty for: Kim N3, Kim N4," in capsys.readouterr().out
    assert not grade_responses(write_csv_rows("entry.csv", *table)).empty_problems
    assert read_exported_totals() == ["4"] * 8


def test_grade_scores_empty_problem_as_zero_if_one_cell_has_dash(table):
    grade_responses(write_csv_rows("more.csv", {"id": "3", "2a": "-", "2b": ""}))
    assert read_exported_totals() == ["4", "4", "2", *[""] * 5]


def test_blank_option_gives_zero_until_answer_is_entered(table, capsys):
    (problem,) = grade_responses(blank="Kim N3:2").empty_problems
    assert (problem.number, problem.student_ids) == (2, list("45678"))
    assert main(["grade", "out", "--blank", "1"]) == 0
    assert read_exported_totals() == ["4", "4", "2", *[""] * 5]
    assert main(["grade", "out", "--blank", "all"]) == 0
    assert read_exported_totals() == ["4", "4", *["2"] * 6]
    grade_responses(write_csv_rows("more.csv", table[7]))
    assert read_exported_totals() == ["4", "4", *["2"] * 5, "4"]
    for selector in ("3", "nobody:2"):
        assert f'cannot be "{selector}"' in capture_cli_error(
            capsys, "grade", "out", "--blank", selector
        )


def test_empty_problem_in_saved_answers_scores_zero():
    sheet = build_versions_by_id(*PROBLEMS)["A"]
    (student_result,) = grade_responses(
        write_saved_answers("a.json", sheet, get_correct_answers(sheet) | EMPTY)
    ).scripts
    assert student_result.is_complete and read_grades()["A"]["2a"] == "0"
