"""Tests of grading typed answers to a bank's questions, and of their analysis in the report."""

import random
from pathlib import Path

import pytest
from support.bank_class import (
    build_bank_class,
    find_question,
    get_option_letters,
    simulate_answers,
    write_gift_bank,
)
from support.grading import (
    build_versions_by_id,
    get_correct_answers,
    grade_responses,
    list_version_parts,
    read_csv_rows,
    read_grades,
    read_totals,
    write_csv_rows,
)
from support.helpers import read_pdf_text, strip_whitespace

from probgen.inputs.tabular.column_headers import parse_part_label

LINE = {"type": "least-squares", "ask": ["slope", "intercept"]}


@pytest.fixture
def versions():
    write_gift_bank()
    return build_bank_class(8, LINE)


def simulate_rows(versions, *known_fractions):
    rng = random.Random(1)
    fractions = known_fractions or [1] * len(versions)
    return [
        {"id": version["id"], **simulate_answers(version, fraction, rng)}
        for version, fraction in zip(versions.values(), fractions, strict=False)
    ]


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        *((text, "3") for text in ("3", "Q3", "Question 3", "3.0", "3,0", "q.03", "#3", "3)")),
        *((text, "3") for text in ("3. A sample of 20 is drawn", "3. Is it so?", "Q3: Which?")),
        ("26 (a) Find the slope", "26a"),
        ("3b", "3b"),
        ("3.5", ""),
        ("3. Which? [Score]", ""),
        ("2027", ""),
    ],
)
def test_heading_gives_question_number(heading, expected):
    assert parse_part_label(heading, {"3", "26a"}) == expected


def test_plain_number_is_no_label_in_exam_without_bank():
    assert parse_part_label("3", {"3a"}) == ""


def test_grade_gives_partial_credit_and_explains_it(versions):
    (row,) = simulate_rows(versions, 1)
    version = versions["s0"]
    select_all, matching = find_question(version, "centre"), find_question(version, "Match")
    choice = find_question(version, "resistant")
    changes = [
        (select_all, "mean", "0.5"),
        (matching, matching["answer"][:2] + "-", "0.67"),
        (choice, get_option_letters(choice, "The trimmed mean"), "0.5"),
        (find_question(version, "z-score"), "1,25", "0.5"),
        (find_question(version, "percentile"), "medain", ""),
    ]
    row |= {part["label"]: answer for part, answer, _ in changes}

    grade_responses(write_csv_rows("a.csv", {f"Q{k}" if k.isdigit() else k: row[k] for k in row}))

    grades = read_grades()["s0"]
    assert [grades[part["label"]] for part, _, _ in changes] == [points for *_, points in changes]
    cells = [text for label, text in grades.items() if label[0].isdigit() and text]
    assert float(grades["total"]) == pytest.approx(sum(map(float, cells)))
    (pending,) = read_csv_rows("out-marks/to-mark.csv")
    assert pending["why it is here"] == 'it is close to "median"'
    feedback = Path("out-marks/feedback/s0.html").read_text("utf-8")
    for text in ("1–25.", "1/2 for the right options", "2 of the 3 rows", "Mind the sign."):
        assert text in feedback
    assert "It looks as if" not in feedback


def test_edited_marks_csv_changes_numbered_question(versions):
    grade_responses(write_csv_rows("a.csv", *simulate_rows(versions, 1, 1)))
    grades = read_grades()
    grades["s1"]["7"] = "0.25"

    grade_responses(write_csv_rows("copy.csv", *grades.values()))

    assert (read_grades()["s0"]["7"], read_grades()["s1"]["7"]) == ("1", "0.25")


def test_report_flags_wrong_key_and_corrected_bank_regrades_class(versions):
    rows = simulate_rows(versions)
    for row in rows:
        part = find_question(versions[row["id"]], "sample 3 ")
        row[part["label"]] = get_option_letters(part, "wrong 3b")
    grade_responses(write_csv_rows("a.csv", *rows))
    report, totals = strip_whitespace(read_pdf_text("out-marks/report.pdf")), read_totals()
    assert strip_whitespace("sample 3 holds?” 8 of 8 students answered “wrong 3b”") in report
    assert strip_whitespace("wrong 3a nobody chose it") in report
    assert report.count("studentsanswered") == 1

    bank = Path("bank.gift")
    bank.write_text(
        bank.read_text().replace("=right 3 ", "~right 3 ").replace("~wrong 3b", "=wrong 3b")
    )
    rebuilt = build_bank_class(8, LINE)

    assert [v["code"] for v in rebuilt.values()] == [v["code"] for v in versions.values()]
    assert not grade_responses().queries
    assert read_totals() == {student: total + 1 for student, total in totals.items()}


def test_corrected_keys_apply_to_sheets_of_earlier_build():
    bank = write_gift_bank(4)
    versions = build_bank_class(4)
    rows = []
    for student, version in versions.items():
        row = {"id": student, **get_correct_answers(version, "median")}
        choice, matching = find_question(version, "sample 3 "), find_question(version, "Match")
        row[choice["label"]] = get_option_letters(choice, "wrong 3b")
        row[find_question(version, "z-score")["label"]] = "-1.5"
        pairs = {"Median": "Centre", "IQR": "Shape", "Skewness": "Spread"}
        row[matching["label"]] = get_option_letters(
            matching, *(pairs[premise] for (premise,) in matching["task"]["premises"])
        )
        rows.append(row)
    grade_responses(write_csv_rows("a.csv", *rows))
    assert max(read_totals().values()) < 7

    corrections = {
        "=right 3 ~wrong 3a ~wrong 3b": "~right 3 ~wrong 3a =wrong 3b",
        "=-1.25:0.01": "=-1.5:0.01",
        "IQR -> Spread =Skewness -> Shape": "IQR -> Shape =Skewness -> Spread",
        "sample 1 holds": "sample 1 is true",
    }
    for old, new in corrections.items():
        bank.write_text(bank.read_text().replace(old, new))
    assert build_bank_class(4)["s0"]["code"] != versions["s0"]["code"]
    (note,) = grade_responses().notes
    assert set(read_totals().values()) == {9}
    assert 'printed with: "Which statement about sample 1 holds?".' in note


@pytest.mark.parametrize("other_index", [1, 2])
def test_corrected_flashcards_apply_by_definition(other_index):
    def write_cards(terms):
        lines = (f"{term}\tmeaning {index}\n" for index, term in enumerate(terms))
        bank.write_text("".join(lines))

    bank = write_gift_bank(0)
    terms = "mean median mode range variance quartile outlier skew".split()
    write_cards(terms)
    versions = build_bank_class(2)
    # Cards 0 and 2 are in one table. Card 1 is in the other, which does not print their terms.
    terms[4], terms[6] = terms[6], terms[4]
    terms[0], terms[other_index] = terms[other_index], terms[0]
    rows = [{"id": student} for student in versions]
    for row, version in zip(rows, versions.values(), strict=True):
        for table in version["problems"][0]["parts"]:
            options = [option for (option,) in table["task"]["options"]]
            expected = [terms[int(premise[-1])] for (premise,) in table["task"]["premises"]]
            row[table["label"]] = "".join(
                "ABCD"[options.index(term)] if term in options else "-" for term in expected
            )
    grade_responses(write_csv_rows("a.csv", *rows))
    write_cards(terms)
    build_bank_class(2)
    notes = " ".join(grade_responses().notes)
    is_unprinted = other_index == 1
    assert set(read_totals().values()) == {6 if is_unprinted else 8}
    assert ['"meaning 0"' in notes, '"meaning 4"' in notes] == [is_unprinted, False]


def test_either_of_two_right_options_earns_full_credit():
    write_gift_bank(0, "Which measures the centre? {=mean =median ~range}")
    rows = [
        {"id": student, "1": get_option_letters(find_question(version, "centre"), answer)}
        for (student, version), answer in zip(
            build_bank_class(7).items(), [*["mean", "median"] * 3, "range"], strict=True
        )
    ]
    grade_responses(write_csv_rows("a.csv", *rows))
    assert list(read_totals().values()) == [1] * 6 + [0]


def test_swapped_sheets_are_held_by_their_choices_alone(versions):
    rows = simulate_rows(versions, 0.8, 0.8, 0, 0.1, 0.5)
    rows = [{label: row[label] for label in row if not label.startswith("26")} for row in rows]
    rows[0]["id"], rows[1]["id"] = "s1", "s0"

    result = grade_responses(write_csv_rows("a.csv", *rows))

    assert [(item.student, item.kind) for item in result.queries] == [
        ("s0", "sheet"),
        ("s1", "sheet"),
    ]
    assert "the sheet of Student 1" in result.queries[0].text
    assert read_totals()["s0"] == 0


def test_class_fit_accepts_hard_exam_and_holds_random_answers(versions):
    hard = grade_responses(write_csv_rows("a.csv", *simulate_rows(versions, *[0.2] * 8)))
    assert not hard.queries
    guesses = write_csv_rows("b.csv", *simulate_rows(versions, *[0] * 8))
    assert [item.kind for item in grade_responses(guesses, out="other").queries] == ["fit"]


def test_students_with_different_questions_are_graded_by_their_own():
    write_gift_bank()
    versions = build_bank_class(6, count=5, same=False)

    grade_responses(write_csv_rows("a.csv", *simulate_rows(versions)))

    assert set(read_totals().values()) == {5}
    assert "haddifferentquestions" in strip_whitespace(read_pdf_text("out-marks/report.pdf"))


def test_select_all_follows_through_from_wrong_number():
    options = [
        {"text": "It is positive.", "right": "slope > 0"},
        {"text": "It is negative.", "right": "slope < 0"},
        {"text": "It has units.", "right": True},
        {"text": "It is a share."},
    ]
    parts = {"sign": {"prompt": "Which hold for the slope?", "multiple": True, "options": options}}
    problem = {"type": "least-squares", "ask": ["slope", "sign"], "parts": parts}
    version = build_versions_by_id(problem, versions=1)["A"]
    slope, part = list_version_parts(version)
    wrong_slope = -float(slope["answer"])
    sign = "It is positive." if wrong_slope > 0 else "It is negative."
    rows = [
        {"name": name, "version": "A", "1a": wrong_slope, "1b": get_option_letters(part, *texts)}
        for name, texts in (("Ann", [sign, "It has units."]), ("Bo", [sign]))
    ]

    results = grade_responses(write_csv_rows("a.csv", *rows)).scripts

    grades = [result.marks[1] for result in results]
    assert [(grade.verdict, grade.points / part["points"]) for grade in grades] == [
        ("follows", 1),
        ("partial", 0.5),
    ]


def test_repeated_copy_of_to_mark_csv_is_reported_after_grade_changes(versions):
    (row,) = simulate_rows(versions, 1)
    label = find_question(versions["s0"], "percentile")["label"]
    grade_responses(write_csv_rows("a.csv", row | {label: "medain"}))
    copy = write_csv_rows("copy.csv", read_csv_rows("out-marks/to-mark.csv")[0] | {"mark": "1"})
    grade_responses(copy)
    assert not grade_responses(copy).notes
    edited_row = read_csv_rows("out-marks/to-mark.csv")[0] | {"mark": "0.5"}
    grade_responses(write_csv_rows("later.csv", edited_row))

    assert f"copy.csv had older marks for {label} of s0" in grade_responses(copy).notes[0]
    assert read_grades()["s0"][label] == "0.5"


def test_short_text_that_may_follow_from_wrong_number_is_held():
    accept = {"slope > 0": ["positive"], "slope < 0": ["negative"]}
    parts = {"sign": {"prompt": "Name the slope's sign.", "accept": accept}}
    problem = {"type": "least-squares", "ask": ["slope", "sign"], "parts": parts}
    slope, part = list_version_parts(build_versions_by_id(problem, versions=1)["A"])
    other_sign = "negative" if part["answer"] == "positive" else "positive"
    rows = [
        {"name": name, "version": "A", "1a": factor * float(slope["answer"]), "1b": other_sign}
        for name, factor in (("Ann", -1), ("Bo", 1))
    ]

    results = grade_responses(write_csv_rows("a.csv", *rows)).scripts

    assert [result.marks[1].verdict for result in results] == ["pending", "wrong"]
