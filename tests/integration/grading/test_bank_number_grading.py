"""Tests of grading typed numbers against keys that state no rounding."""

from support.grading import build_versions_by_id, grade_responses, read_grades, write_csv_rows
from support.helpers import write_file

CASES = [
    ("0.8413", "0.84134", "right"),
    ("0.8413", "0.841", "pending"),
    ("0.8413", "0.842", "wrong"),
    ("0.8413", "1", "wrong"),
    ("0.8413 ± 0", "0.84134", "pending"),
    ("4.5 ± 0.01", "4.53", "wrong"),
    ("0.5", "0.46", "pending"),
    ("0.166666666666667", "0.167", "right"),
    ("0.166666666666667", "1/6", "right"),
    ("0.166666666666667", "0.17", "pending"),
    ("49/25", "1.960", "right"),
    ("1.96 or 2", "2", "right"),
    ("35%", "0.35", "right"),
    ("35%", "35%", "right"),
    ("0.5%", "0.5%", "right"),
    ("$4.50", "$4.5", "right"),
    ("12 cm", "12.0", "right"),
    ("1,250", "1250", "right"),
    ("1,250", "1250.0", "pending"),
    ("1,250", "1300", "pending"),
    ("2.5 kWh", "2.50", "pending"),
]


def test_correct_number_never_scores_zero():
    questions = (f"{n}. Find value {n}.\nAnswer: {case[0]}\n" for n, case in enumerate(CASES, 1))
    write_file("bank.txt", "".join(questions))
    bank = {"type": "bank", "file": "bank.txt", "shuffle_questions": False}
    build_versions_by_id(bank, roster="Name,ID\nStudent,s0\n")
    answers = {str(n): case[1] for n, case in enumerate(CASES, 1)}
    grade_responses(write_csv_rows("answers.csv", {"id": "s0", **answers}))
    grades, verdicts = read_grades()["s0"], {"1": "right", "": "pending", "0": "wrong"}
    assert [(*case[:2], verdicts[grades[str(n)]]) for n, case in enumerate(CASES, 1)] == CASES
