"""Helpers that grade a three-student quiz and edit copies of its grades file."""

from support.grading import (
    ROSTER_CSV,
    build_versions_by_id,
    get_correct_answers,
    grade_responses,
    read_csv_rows,
    read_totals,
    write_csv_rows,
)

PARTS = ["slope", "intercept", "slope_meaning"]
QUIZ = {"type": "least-squares", "ask": PARTS, "points": dict.fromkeys(PARTS, 3)}
INITIAL_TOTALS = {"0071": 6, "0072": 3, "0073": 6}


def build_and_grade_quiz(**build_options):
    """Build and grade a quiz for three students, and return its versions by id.

    Parts 1a and 1b are numbers, and 1c is pending. Student 0072 answers 1b incorrectly.
    """
    versions = build_versions_by_id(QUIZ, roster=ROSTER_CSV, **build_options)
    table = {
        name: {"id": name, **get_correct_answers(version, "Words.")}
        for name, version in versions.items()
    }
    table["0072"]["1b"] = "987"
    grade_responses(write_csv_rows("answers.csv", *table.values()))
    assert read_totals() == INITIAL_TOTALS
    return versions


def write_edited_grades_csv(source, target, student, **cells):
    """Copy the grades file `source` to `target` with edits, and return the new path.

    `cells` overrides cells in the row of `student`. The keyword `_1a` denotes part 1a.
    """
    changes = {label.lstrip("_"): mark for label, mark in cells.items()}
    return write_csv_rows(
        target, *(row | changes if row["id"] == student else row for row in read_csv_rows(source))
    )
