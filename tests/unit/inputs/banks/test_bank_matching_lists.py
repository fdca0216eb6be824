"""Tests of matching questions whose premises and options are two lists."""

import pytest
from support.bank_summaries import read_text_bank, summarize_bank

PAIRS = "[mean -> average | median -> middle | commonest]"
ROWS = "___ 1. mean     a. middle\n___ 2. median   b. commonest\n                c. average\n"
CHOICE = "Which?\n*a. x\nb. y\n"


@pytest.mark.parametrize(
    "text",
    [
        f"Matching\n{ROWS}\n3. {CHOICE}\nAnswers: 1. c 2. a 3. a",
        f"{ROWS}Answers: 1. c 2. a\n3. {CHOICE}",
        f"1. Match them.\n{ROWS}Answer: C, A\n2. {CHOICE}",
        f"1. Match them.\nColumn A   Column B\n{ROWS}\n2. {CHOICE}\nAnswers\n1. 1-C, 2-A\n2. A",
        f"9. Pair them.\n{ROWS}\n10. {CHOICE}\nAnswers\n9. CA\n10. A",
        f"_c_ 1. mean\tA) middle\n_a_ 2. median\tB) commonest\nC) average\n3. {CHOICE}",
        "Match them.\n1. mean\n2. median\n\na. middle\nb. commonest\nc. average\n\n"
        f"3. {CHOICE}\nAnswers\n1. c\n2. a",
        "Match them.\na. middle\nb. commonest\nc. average\n\n___ 1. mean\n___ 2. median\n\n"
        f"3. {CHOICE}\nAnswers\n1. c\n2. a",
    ],
)
def test_two_lists_are_one_matching_question(tmp_path, text):
    matching, choice = summarize_bank(read_text_bank(tmp_path, text))
    assert matching.endswith(f". {PAIRS}")
    assert choice == "Which? [*x | y]"


@pytest.mark.parametrize("key", ["", "Answer: C", "Answer: C, D", "\nAnswers\n1. c"])
def test_incomplete_key_rejects_matching_question(tmp_path, key):
    (rejection,) = read_text_bank(tmp_path, ROWS + key).entries
    assert "needs the letter of exactly one option" in rejection.reason


def test_heading_points_count_for_each_numbered_premise(tmp_path):
    bank = read_text_bank(tmp_path, f"Matching (2 points each)\n{ROWS}Answer: C, A")
    assert bank.entries[0].points == 4


def test_questions_with_inline_options_are_not_matching(tmp_path):
    text = "Matching\n1. Which? *a. x  b. y\n2. Which now?  a. x  *b. y"
    assert summarize_bank(read_text_bank(tmp_path, text)) == [
        "Which? [*x | y]",
        "Which now? [x | *y]",
    ]
