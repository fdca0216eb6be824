"""Tests of the GIFT reader."""

from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probgen.errors import ProbgenError
from probgen.inputs.banks.images import BankImages
from probgen.inputs.banks.moodle.gift import read_gift
from probgen.inputs.banks.questions import (
    BankOption,
    BankQuestion,
    EssayAnswer,
    MatchingAnswer,
    NumberRange,
    Spelling,
)
from probgen.inputs.banks.validation import MAX_QUESTION_COUNT
from probgen.model.document import Math, Paragraph, Styled


def read_entries(text):
    return read_gift(text, BankImages(), [])


def read_question(text):
    (question,) = read_entries(text)
    assert isinstance(question, BankQuestion), question
    return question


def test_read_gift_reads_title_category_weights_and_feedback():
    question = read_question(
        "// A comment\r\n$CATEGORY: $course$/top/Centre/A//B\r\n\r\n"
        "::Robust\\: 1:: Which is robust? {\r\n=median #Yes\r\n// ~mode\r\n"
        "~%50%trimmed mean\r\n~%-25%mean #No\r\n####Outliers matter.}"
    )
    assert (question.position, question.title) == ("line 4", "Robust: 1")
    assert question.category == ("Centre", "A/B")
    assert question.answer.options == (
        BankOption(("median",), 1, ("Yes",)),
        BankOption(("trimmed mean",), 0.5),
        BankOption(("mean",), 0, ("No",)),
    )
    assert question.feedback == (Paragraph(("Outliers matter.",)),)
    assert question.notes == ("its negative weights count as 0",)


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ("~a~b=c", ["a", "b", "*c"]),
        ("= a ~ b", ["*a", "b"]),
        ("\n=a ~b\n~c ~d", ["*a", "b", "c", "d"]),
        (r"=n \= 5 ~\~\#\{\}\\ ", ["*n = 5", "~#{}\\"]),
        ("=p = 0.5 ~p >= 0.3", ["*p = 0.5", "p >= 0.3"]),
        ("\n~n=5 #as n = 6\n=y ~ x\n\n~the # of rows\n", ["n=5", "*y ~ x", "the # of rows"]),
        ("=$5 ~$10", ["*$5", "$10"]),
        ("={1, 2} ~{3}", ["*{1, 2}", "{3}"]),
        ('=<span class="a">&#8804; 2</span> ~3', ["*≤ 2", "3"]),
    ],
)
def test_read_gift_finds_options_however_they_are_typed(answers, expected):
    options = read_question(f"Which? {{{answers}}}").answer.options
    assert ["*" * int(option.credit) + option.text[0] for option in options] == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (r"\(\frac{a}{b} = \nu\)", r"\frac{a}{b} = \nu"),
        (r"\\(\\frac\{a\}\{b\} \= \\nu\\)", r"\frac{a}{b} = \nu"),
        (r"$\bar\{x\} \neq 0$", r"\bar{x} \neq 0"),
        (r"\(S = \{1, 2\}\)", r"S = \{1, 2\}"),
    ],
)
def test_read_gift_reads_escaped_and_unescaped_tex(source, expected):
    question = read_question(f"{source} {{={source} ~other}}")
    assert question.stem == (Paragraph((Math(expected),)),)
    assert question.answer.options[0].text == (Math(expected),)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("The {=median ~mean} is robust.", ["The _____ is robust."]),
        ("Is S = {1, 2} finite? {T} // yes", ["Is S = {1, 2} finite?"]),
        ("The mean of a\nsample is {#2}", ["The mean of a sample is"]),
        ("[plain]<b>a</b> {}", ["<b>a</b>"]),
        ("[html]<b>a</b>\nb {}", [Styled("a", "bold"), " b"]),
        ("[markdown]**a** 5*3*2 $x_1 y_1$ {}", [Styled("a", "bold"), " 5*3*2 ", Math("x_1 y_1")]),
    ],
)
def test_read_gift_reads_stem(source, expected):
    assert read_question(source).stem == (Paragraph(tuple(expected)),)


def test_read_gift_assigns_true_false_feedback_wrong_first():
    answer = read_question("It is so. {FALSE#Look again#Good}").answer
    assert answer.options == (
        BankOption(("True",), 0, ("Look again",)),
        BankOption(("False",), 1, ("Good",)),
    )
    assert not answer.can_shuffle


@pytest.mark.parametrize(("wrong_weight", "note_count"), [("%-100%", 0), ("", 1)])
def test_read_gift_notes_select_all_weights_that_differ(wrong_weight, note_count):
    question = read_question(f"Which? {{~%50%a ~{wrong_weight}b ~%50%c}}")
    assert question.answer.is_multiple
    assert [option.credit for option in question.answer.options] == [1, 0, 1]
    assert len(question.notes) == note_count


def test_read_gift_reads_short_answer_and_catch_all_feedback():
    question = read_question(r"Name it. {=z\* =%50%z#Nearly =%0%*#See the table.}")
    assert question.answer.spellings == (Spelling("z*"), Spelling("z", 0.5, ("Nearly",)))
    assert question.feedback == (Paragraph((Styled("If wrong:", "bold"), " ", "See the table.")),)


def test_read_gift_reads_tolerances_and_ranges_exactly():
    answer = read_question("Find it. {#=-0.3:0.1 =%50%1..2#Near ~#No}").answer
    assert answer.ranges == (
        NumberRange(Decimal("-0.3"), Decimal("-0.4"), Decimal("-0.2")),
        NumberRange(Decimal("1.5"), Decimal(1), Decimal(2), 0.5, ("Near",)),
    )


def test_read_gift_reads_matching_and_essay():
    matching, essay = read_entries("Match. {=H0 -> mu = 0 =H1 -> mu > 0 = -> none}\n\nWhy? {}")
    pairs = ((("H0",), ("mu = 0",)), (("H1",), ("mu > 0",)))
    assert matching.answer == MatchingAnswer(pairs, (("none",),))
    assert essay.answer == EssayAnswer()


def test_read_gift_separates_questions_without_blank_lines():
    entries = read_entries("One? {T}\n// Two\nTwo? {\n=a\n~b}\n::Three:: Three?\n\n{#3}")
    assert [(entry.position, entry.stem[0].text) for entry in entries] == [
        ("line 1", ("One?",)),
        ("line 3", ("Two?",)),
        ("line 6", ("Three?",)),
    ]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("Read this first.", "description"),
        ("Which? {=a ~b", "unbalanced"),
        ("::Title: Which? {=a ~b}", "closing ::"),
        ("The {=a ~b}\nand the {=c ~d}.", "several sets"),
        ("Which? {=p =0.5 ~p =0.3}", "can be text"),
        ("Which? {=y ~ x ~x ~ y}", "can be text"),
        ("Which? {\n=a #about ~5\n~b}", "can be text"),
        ("Which? {t}", "ambiguous"),
        ("Name it. {=med*}", "wildcard"),
        ("Find it. {#1,5}", '"1,5" is not a number'),
        ("Find it. {#5..2}", "above its end"),
        ("Which? {=a ~%150%b}", "150%"),
        ("Match. {\n=a -> b\n=c}", "one ->"),
    ],
)
def test_read_gift_rejects_only_the_bad_question(source, cause):
    first, rejected, last = read_entries(f"First? {{T}}\n\n{source}\n\nLast? {{F}}")
    assert rejected.position == "line 3"
    assert cause in rejected.reason
    assert (first.stem[0].text, last.stem[0].text) == (("First?",), ("Last?",))


def test_read_gift_refuses_too_many_questions():
    with pytest.raises(ProbgenError, match="questions"):
        read_entries("Why? {}\n\n" * (MAX_QUESTION_COUNT + 1))


FRAGMENTS = [*"{}=~#%\\$ \n:a1", "::", "->", "\n\n", "####", "\\(", "\\)", "<b>", "T", "..", "é"]


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join))
def test_read_gift_keeps_next_question_after_any_text(text):
    assert read_entries(f"Which? {{{text}}}\n\n::Last:: Last? {{T}}")[-1].title == "Last"
