"""Tests of publishers' list layouts, and of keys, points and context that could be misread."""

import pytest

from probgen.inputs.banks.open_ended import OPEN_ENDED_NOTE
from probgen.model.plain_text import to_plain_text
from tests.support.bank_summaries import read_text_bank, summarize_bank

CHOICE = "1. Which is a centre?\na. mean\nb. median\nc. range\n"


def summarize_text(directory, text, name="bank.txt"):
    return summarize_bank(read_text_bank(directory, text, name))


@pytest.mark.parametrize("label", ["PTS", "Points"])
@pytest.mark.parametrize("separator", ["\n", "\n\n", "\nIt is a sum.\n\n"])
def test_trailing_fields_belong_to_the_question_above(tmp_path, label, separator):
    text = "".join(
        f"{n}. Pick {n}.\na. x\nb. y\nANS: A{separator}{label}: {n + 1}\nTitle: T{n}\nTOP: C{n}\n\n"
        for n in (1, 2)
    )
    entries = read_text_bank(tmp_path, text).entries
    assert [(entry.points, entry.title, entry.category) for entry in entries] == [
        (2, "T1", ("C1",)),
        (3, "T2", ("C2",)),
    ]


def test_leading_fields_belong_to_the_question_below(tmp_path):
    text = "".join(f"Points: {n + 1}\n\n{n}. Double {n}.\nAnswer: {2 * n}\n\n" for n in (1, 2))
    assert [entry.points for entry in read_text_bank(tmp_path, text).entries] == [2, 3]


def test_ambiguous_points_reject_both_questions(tmp_path):
    text = "1. Double 1.\nAnswer: 2\n\nPoints: 5\n\n2. Double 2.\nAnswer: 4\n"
    summaries = summarize_text(tmp_path, text)
    assert ["above or below" in summary for summary in summaries] == [True, True]


@pytest.mark.parametrize(("value", "expected"), [("1½", 1.5), ("1 1/2", 1.5), ("1/2", 0.5)])
def test_fractional_points(tmp_path, value, expected):
    text = f"Part I ({value} points each)\n\n{CHOICE}Answer: A"
    assert read_text_bank(tmp_path, text).entries[0].points == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("A (also accept B)", "[*mean | *median | range]"),
        ("A (B is also acceptable)", "[*mean | *median | range]"),
        ("A. Accept B too.", "[*mean | *median | range]"),
        ("A. It is a balance point.", "[*mean | median | range]"),
        ("A. the median", "may name another right option"),
        ("A. I would take b", "may name another right option"),
        ("A\nand give half credit for B", "may name another right option"),
    ],
)
def test_text_after_the_answer_letter(tmp_path, answer, expected):
    assert expected in summarize_text(tmp_path, f"{CHOICE}Answer: {answer}")[0]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("1. Write the confidence interval.\nAnswer: 50 ± 4", "bank.txt"),
        ("1. Find Q1 and Q3 of 1 to 7.\nAnswer: 2; 6", "bank.txt"),
        ("Question,Answer,Type\nFind Q1 and Q3 of 1 to 7.,2; 6,NUM", "bank.csv"),
        ("1. Use 1, 2, 9.\na. Find the mean.\nb. Find the median.\nANS: a. 4; b. 2", "bank.txt"),
        ("1. Use 1, 2, 9.\na. Find the mean.\nb. Find the median.\nANS:\na. 4\nb. 2", "bank.txt"),
        ("1. Name two centres.\nANS:\nmean\nmedian", "bank.txt"),
    ],
)
def test_answer_with_several_values_is_graded_manually(tmp_path, text, name):
    bank = read_text_bank(tmp_path, text, name)
    assert "[essay: " in summarize_bank(bank)[0]
    assert [entry.notes for entry in bank.entries] == [(OPEN_ENDED_NOTE,)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1. Find the upper limit of the interval.\nAnswer: 54 ± 0.1", "[number: 53.9..54.1]"),
        ("1. The ___ is a spread.\nANS:\nSD\nStandard deviation", "SD | Standard deviation]"),
        ("1) Pick.\nA) P(A | B) = 1 B) P(A) C) 0\nAnswer: A", "[*P(A | B) = 1 | P(A) | 0]"),
        ("Median:\n1) 1, 4, 9\nAnswer: 4", "only a list of numbers"),
        (
            "Exhibit 1\nAges are 2 and 4.\n\n1. Range?\nANS: 2\n\n2. Sum in Exhibit 1?\nANS: 6",
            "does not cite its label",
        ),
        ("1. Rarest type?\na. O\nb. A\nc. B\nd. AB\nAnswer: AB", "[O | A | B | *AB]"),
        (f"{CHOICE}\nAnswer Key\nQuestion\tForm A\tForm B\n1\tB\tA", "several forms"),
        (
            "Match each term.\na. mean\nb. mode\n\n1. Peak\n2. Average\n\n1. ANS: B\n2. ANS: A",
            "[Peak -> mode | Average -> mean]",
        ),
        (
            "Exhibit 3-1\nAges are 2 and 4.\n\n1. Refer to Exhibit 3-1. The mean is\n"
            "ANS: 3 PTS: 1 NAR: Exhibit 3-1",
            "Ages are 2 and 4. ¶ Refer to Exhibit 3-1. The mean is [number: 3..3]",
        ),
        (
            "1. Double 2.\nExtra credit (2 points)\n2. Double 3.\nAnswer Key\n1. 4\n2. 6",
            "Double 2. [number: 4..4]",
        ),
    ],
)
def test_layout(tmp_path, text, expected):
    assert expected in summarize_text(tmp_path, text)[0]


def test_lettered_explanations_are_option_feedback(tmp_path):
    text = f"{CHOICE}Answer: A\nExplanation: A) Yes.\nB)\nC) A spread."
    options = read_text_bank(tmp_path, text).entries[0].answer.options
    assert [to_plain_text(option.feedback) for option in options] == ["Yes.", "", "A spread."]


@pytest.mark.parametrize("separator", ["\n", "\n\n"])
@pytest.mark.parametrize("explanation", ["", "\nExplanation: A)\nB)"])
def test_shared_instruction_is_copied_to_its_questions(tmp_path, separator, explanation):
    body = f"\nA) 4 B) 2\nAnswer: A{explanation}{separator}"
    text = f"Find the mean.\n1) 1, 2, 9{body}2) 3, 5{body}Find the range.\n3) 1, 5{body}"
    assert summarize_text(tmp_path, text) == [
        "Find the mean. ¶ 1, 2, 9 [*4 | 2]",
        "Find the mean. ¶ 3, 5 [*4 | 2]",
        "Find the range. ¶ 1, 5 [*4 | 2]",
    ]


@pytest.mark.parametrize("prefix", ["", f"{CHOICE}Answer: A\n\n"])
@pytest.mark.parametrize(
    ("line", "is_rejected"), [("A die is rolled twice.", True), ("Show all your work.", False)]
)
def test_questions_below_an_unprinted_passage_are_rejected(tmp_path, prefix, line, is_rejected):
    text = f"{prefix}{line}\n\n2. Find P(two sixes).\nAnswer: 1/36\n\n3. Find P(7).\nAnswer: 1/6"
    summaries = summarize_text(tmp_path, text)[-2:]
    assert ["seems to need the text" in summary for summary in summaries] == [is_rejected] * 2
