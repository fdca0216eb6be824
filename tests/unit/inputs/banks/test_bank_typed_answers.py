"""Tests of the interpretation of the answers and points that an instructor types."""

import pytest
from openpyxl import Workbook
from support.bank_summaries import (
    read_text_bank,
    summarize_answer,
    summarize_bank,
    summarize_blocks,
)

from probgen.inputs.banks.questions import EssayAnswer
from probgen.inputs.banks.reader import read_bank

BLOOD_TYPES = "1. Which type?\na. O\nb. A\nc. B\nd. AB\n"
SUMMARIES = "1. Which?\na. mean\nb. range\nc. median\n"


def format_questions(*numbers):
    return "".join(f"{number}. Which is {number}?\n*a. x\nb. y\n" for number in numbers)


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("0.8413", "number: 0.84125..0.84135"),
        ("0.8413 ± 0", "number: 0.8413..0.8413"),
        ("0.5", "number: 0.5..0.5"),
        ("0.166666666666667", "number: 0.1662..0.1672"),
        ("1/6", "number: 0.1662..0.1672"),
        ("49/25", "number: 1.96..1.96"),
        ("1.96 or 2", "number: 1.955..1.965 | 2..2"),
        ("1.6 (accept 1 or 2)", "number: 1.55..1.65 | 1..1 | 2..2"),
        ("35%", "number: 35..35 | 0.35..0.35"),
        ("1%", "number: 0.01..0.01 | 1..1"),
        ("200 ± 5%", "number: 190..210"),
        ("$4.50", "number: 4.495..4.505"),
        ("$1,250", "number: 1250..1250"),
        ("12 cm", "number: 12..12"),
        ("2 (approximately)", "number: 2..2"),
        ("z = −1.5", "number: -1.55..-1.45"),
        ("1,250", "text: 1,250 | 1250"),
        ("5 millions", "text: 5 millions"),
        ("2 sample t test", "text: 2 sample t test"),
        ("3 or more", "text: 3 or more"),
        ("explanatory variable", "text: explanatory variable"),
    ],
)
def test_key_gives_accepted_answers(tmp_path, key, expected):
    (question,) = read_text_bank(tmp_path, f"1. What is it?\nAnswer: {key}").entries
    assert summarize_answer(question.answer) == expected


def test_workbook_number_has_displayed_decimals(tmp_path):
    workbook = Workbook()
    sheet = workbook.active
    for row in (["Quiz (2 points each)"], ["Question", "A", "B", "Answer"]):
        sheet.append(row)
    sheet.append(["Find p.", None, None, 25 / 72])
    sheet.append(["Which?", 1 / 6, 2.5, "A"])
    for address, format_code in (("D3", "0.00"), ("B4", "0.0%"), ("C4", "#,##0.00")):
        sheet[address].number_format = format_code
    workbook.save(tmp_path / "bank.xlsx")
    bank = read_bank(tmp_path / "bank.xlsx")
    assert summarize_bank(bank) == ["Find p. [number: 0.345..0.355]", "Which? [*16.7% | 2.50]"]
    assert [question.points for question in bank.entries] == [2, 2]


@pytest.mark.parametrize(
    ("text", "is_essay"),
    [
        ("1. Name an outlier.\nAnswer: Answers will vary.", True),
        ("Type: S\n1. Name an outlier.\nAnswer: varies", True),
        ("Question,Answer,Type\nName an outlier.,See rubric,SA", True),
        ("Name an outlier. {=Answers may vary}", True),
        ("1. Why do we randomize?\nAnswer: To avoid bias", True),
        ("1. Find r and explain it.\nAnswer: 0.5", True),
        ("1. The mean resists outliers. Explain.\nAnswer: False", True),
        ("1. Which word is used to describe the middle?\nAnswer: median", False),
        ("1. Mean and SD both describe what?\nAnswer: data", False),
        ("1. What share of variation does x explain?\nAnswer: 0.25", False),
    ],
)
def test_open_ended_question_is_graded_by_hand(tmp_path, text, is_essay):
    (question,) = read_text_bank(tmp_path, text).entries
    assert isinstance(question.answer, EssayAnswer) is is_essay
    assert any("by hand" in note for note in question.notes) is is_essay


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{BLOOD_TYPES}Answer: A", "could be the letter"),
        (f"{BLOOD_TYPES}\nAnswers\n1. B", "could be the letter"),
        (f"{BLOOD_TYPES}Answer: A or B", "could be the letter"),
        (f"Type: MR\n{BLOOD_TYPES}Answer: A, B", "could be the letter"),
        ("Question,A,B,Answer\nWhich?,O,A,A\nOther?,x,y,B", "could be the letter"),
        (f"{BLOOD_TYPES}Answer: Option B", "[O | *A | B | AB]"),
        (f"{BLOOD_TYPES.replace('b.', '*b.')}Answer: A", "[O | *A | B | AB]"),
        (f"{SUMMARIES}Answer: A or C", "[*mean | range | *median]"),
        (f"{SUMMARIES}Answer: either mean or median", "[*mean | range | *median]"),
        (f"{SUMMARIES}\nAnswers\n1. A or C", "[*mean | range | *median]"),
        (f"{SUMMARIES.replace('a.', '*a.')}Answer: A or C", "[*mean | range | *median]"),
        (f"{SUMMARIES.replace('b.', '*b.')}Answer: A or C", "given both as B and"),
        (f"{SUMMARIES}d. mean or median\nAnswer: mean or median", "median | *mean or median]"),
        (f"Type: MR\n{SUMMARIES}Answer: A or C", 'its answer has "or"'),
        ("Question,A,B,C,Answer\nWhich?,x,y,z,A or C", "[*x | y | *z]"),
        ("1. Which?\n*a. x\n*b. y\nc. z", '"A or C" to accept either'),
    ],
)
def test_answer_names_options_or_is_rejected(tmp_path, text, expected):
    assert expected in summarize_bank(read_text_bank(tmp_path, text))[0]


@pytest.mark.parametrize(
    ("first_heading", "second_heading", "expected"),
    [
        ("Part I: Choice (2 points each)", "Part II: More (5 pts. each)", [2, 2, 5]),
        ("Section A (1.5 marks per question)", "Section B", [1.5, 1.5, None]),
        ("Multiple Choice - 2 points each", "True/False - 1 point each", [2, 2, 1]),
        ("Multiple Choice. Circle one. (2 points each)", "Short answer", [2, 2, None]),
        ("Each question is worth two points.\nChapter 1", "Chapter 2", [2, 2, 2]),
        ("Chapter 1 (2 points each)\nPart A (3 points each)", "Part B", [3, 3, 2]),
        ("Questions 1-2 are worth 3 points each.", "", [3, 3, None]),
        ("I. Multiple Choice (2 points each)", "\nII. Bonus", [2, 2, None]),
        ("", "\nA quiz has 10 questions worth 2 points each.", [None, None, None]),
        ("Points: 4", "Part II (5 points each)", [4, 4, 5]),
        ("", "(5 points each)", [None, None, 5]),
    ],
)
def test_heading_gives_points(tmp_path, first_heading, second_heading, expected):
    text = f"{first_heading}\n{format_questions(1, 2)}{second_heading}\n{format_questions(3)}"
    assert [question.points for question in read_text_bank(tmp_path, text).entries] == expected


def test_question_points_override_heading(tmp_path):
    bank = read_text_bank(tmp_path, "Part I (2 points each)\n1. Which? [10 pts]\n*a. x\nb. y")
    assert bank.entries[0].points == 10


@pytest.mark.parametrize(
    "heading", ["Part I (20 points)", "Choices are 2 points each, and essays are 5 points each."]
)
def test_unusable_points_are_noted(tmp_path, heading):
    bank = read_text_bank(tmp_path, f"{heading}\n{format_questions(1)}")
    assert bank.entries[0].points is None
    assert "points at line 1 have no effect" in bank.notes[0]


@pytest.mark.parametrize(
    ("passage", "expected"), [("the line is flat.", "The line"), ("df = 3.", "df = 3")]
)
def test_passage_starts_with_capital_unless_symbol(tmp_path, passage, expected):
    text = f"Questions 1 and 2 refer to the following: {passage}\n{format_questions(1, 2)}"
    assert summarize_blocks(read_text_bank(tmp_path, text).entries[0].stem).startswith(expected)
