"""Tests of how each answer kind parses a typed answer and computes its credit."""

from itertools import combinations

import pytest

from probgen.answer_kinds.base import AmbiguousAnswerError
from probgen.answer_kinds.registry import get_answer_kind
from probgen.model.record import Part, PartTask, Solution, WrongAnswer

SUMMARIES = ("Mean", "Range", "Median, if skewed", "Centre and spread")
BLOOD_TYPES = ("O", "AB", "A", "B")
HELD = None


def make_part(kind, answer, options=(), mistakes=(), **fields):
    premises = tuple((f"Row {index}",) for index in range(len(answer))) * (kind == "matching")
    task = PartTask(prompt=(), options=tuple((text,) for text in options), premises=premises)
    return Part(
        id="a",
        label="1",
        kind=kind,
        points=1,
        answer=answer,
        accept=None,
        mistakes=mistakes,
        task=task,
        solution=Solution(),
        right=ord(answer) - ord("A") if kind == "choice" else None,
        **fields,
    )


def compute_credit(part, answer):
    try:
        return get_answer_kind(part).assess_answer(part, answer).credit
    except AmbiguousAnswerError:
        return HELD


def test_choice_letter_identifies_printed_option_even_if_it_is_another_text():
    part = make_part("choice", "A", BLOOD_TYPES)
    assert [compute_credit(part, text) for text in ("A", "o", "C", "AB")] == [1, 1, 0, 0]


def test_choice_holds_text_that_two_options_share():
    assert compute_credit(make_part("choice", "A", ("X", "x", "y")), "x") is HELD


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        *((text, 1) for text in ("AC", "ca", "a, c", "C and A", "(a) (c)", "A & C", "Ａ；Ｃ")),
        ("mean, Median, if skewed", 1),
        ("A. Mean; C. Median, if skewed.", 1),
        ("Centre and spread and mean", 0),
        ("A", 0.5),
        ("ABC", 0.5),
        ("ABCD", 0),
        ("B", 0),
        *((text, HELD) for text in ("A or C", "A-C", "AA", "AE", "all", "1, 3", "A?", "A. Range")),
    ],
)
def test_select_all_parses_letters_and_texts(answer, expected):
    assert compute_credit(make_part("multiple", "AC", SUMMARIES), answer) == expected


def test_select_all_gives_nothing_for_every_option_whatever_the_key():
    for count in range(1, 7):
        for key in combinations("ABCDEFG", count):
            assert compute_credit(make_part("multiple", "".join(key), "tuvwxyz"), "ABCDEFG") == 0


def test_select_all_holds_letters_that_are_also_option_texts_unless_canonical():
    part = make_part("multiple", "AB", BLOOD_TYPES)
    assert (compute_credit(part, "AB"), compute_credit(part, "a, b")) == (1, HELD)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        *((text, 1) for text in ("CAB", "c,a,b", "C A B", "C-A-B", "C, A and B", "1C 2A 3B")),
        *((text, 1) for text in ("2-a, 1-c, 3-b", "1. C 2. A 3. B", "shape; centre; spread")),
        *((text, 2 / 3) for text in ("C-B", "C – B", "C,,B", "1C 3B", "-AB", "CAA")),
        ("ABC", 0),
        *((text, HELD) for text in ("CA", "CABA", "C?B", "CAD", "1C 1A 3B", "3,1,2", "1C 4B")),
    ],
)
def test_matching_parses_rows(answer, expected):
    part = make_part("matching", "CAB", ("Centre", "Spread", "Shape"))
    assert compute_credit(part, answer) == expected


@pytest.mark.parametrize(
    ("spelling", "answer", "expected"),
    [
        ("box plot", " BoxPlot. ", 1),
        ("median", "Median!", 1),
        ("Poisson", "poisson", 1),
        ("median", "mode", 0),
        ("t", "z", 0),
        ("12", "13", HELD),
        ("median", "middle", 0.5),
        *(("median", text, HELD) for text in ("meidan", "médian", "medians", "the median")),
        *(("median", text, HELD) for text in ("It is the median value", "not median", "midle")),
        *(("standard error", text, HELD) for text in ("SE", "error, standard", "error")),
        ("hypothesis", "hypotheses", HELD),
        ("0.5", "1/2", HELD),
        ("n!", "n", HELD),
        ("10²", "102", HELD),
    ],
)
def test_short_text_holds_near_misses(spelling, answer, expected):
    mistakes = (WrongAnswer(answer="middle", why="", credit=0.5),)
    part = make_part("text", spelling, mistakes=mistakes, spellings=(spelling,))
    assert compute_credit(part, answer) == expected


def test_case_sensitive_short_text_holds_another_case():
    part = make_part("text", "pH", spellings=("pH",), is_case_sensitive=True)
    assert (compute_credit(part, "pH."), compute_credit(part, "PH")) == (1, HELD)
