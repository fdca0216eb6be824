"""Tests of numbered lists and Aiken files."""

import pytest
from support.bank_summaries import read_text_bank, summarize_bank, summarize_blocks

FIRST, SECOND = "Which is resistant? [mean | *median | range]", "Which is a spread? [*IQR | mode]"
UNMARKED = "1. Which is resistant?\na. mean\nb. median\nc. range\n\n"
UNMARKED += "2. Which is a spread?\na. IQR\nb. mode\n"
NEIGHBOUR = "\n\n2. Which is a spread?\n*a. IQR\nb. mode\n"


@pytest.mark.parametrize(
    "question",
    [
        "1. Which is resistant?\na. mean\n*b. median\nc. range",
        "1) Which is resistant?\n(a) mean\n(b) median *\n(c) range",
        "Q1. Which is resistant?\n  A. mean\n  B. *median\n  C. range",
        "Question 1\nWhich is resistant?\n\nA) mean\n\nB) median (correct)\n\nC) range",
        "1.Which is resistant?\na)mean\nb)median ✓\nc)range",
        "1.\tWhich is resistant?\na.\tmean\nb.\tmedian*\nc.\trange",
        "1.\xa0Which is\nresistant?\na.\nmean\nb.\nmedian <-- correct\nc.\nrange",
        "1. Which is resistant?\na) mean b) median c) range\nAnswer: B",
        "1. Which is resistant? (a) mean (b) median (c) range  Ans: (b)",
        "1. Which is resistant?\na. mean      c. range\n*b. median",
        "1. Which is resistant?\na. mean c. range\nb. median\nCorrect answer: median",
        "1. Which is resistant?\na. mean\nb. median\nc. range\n\nANS: B  PTS: 1  DIF: Easy",
        "1. Which is resistant?\na. mean\nb. median\nc. range\nAnswer: b) median",
        "1. Which is resistant?\na. mean\nb. median\nc. range\nThe answer is B.",
        "1. Which is resistant?\nAnswers:\na. mean\n*b. median\nc. range",
        "1. Which is resistant?\nAnswer: B\na. mean\nb. median\nc. range",
        "1. Which is resistant? (B)\na. mean\n*b. median\nc. range",
        "1. Which is resistant? (2 points)\na. mean\n*b. median\nc. range\nAnswer: ______",
        "__B__ 1. Which is resistant?\na. mean\nb. median\nc. range",
        "**1. Which is resistant?**\nA. mean\nB. median\nC. range\n**Answer:** B",
        "1. Which is resistant?\n- mean\n- median *\n- range",
        "1. Which is resistant?\n(1) mean\n(2) median\n(3) range\nAnswer: (2)",
        "1. Which is resistant?\na. mean\nWrong. It moves.\n*b. median\nCorrect!\nc. range",
        "Quiz 3\nName: ______\n\nInstructions:\n1. Use a pencil.\n2. No phones.\n\n"
        "1. Which is resistant?\na. mean\n*b. median\nc. range\n--------",
    ],
)
def test_list_reads_typed_variant(tmp_path, question):
    assert summarize_bank(read_text_bank(tmp_path, question + NEIGHBOUR)) == [FIRST, SECOND]


@pytest.mark.parametrize(
    "key",
    [
        "Answers:\n1. B\n2. A",
        "ANSWER KEY\n\n1) b\n2) a",
        "Answer Key - Quiz 3\n1-B, 2-A",
        "Quiz 3 Answer Key\n1B 2A",
        "Answers: 1. B 2. A",
        "Key\nQ1: B\nQ2: A",
        "Answers\n1-2: B A",
        "Answers: B, A",
        "Answer key\nQuestion\tAnswer\n1\tB\n2\tA",
        "Answer key\nQuestion 1 2\nAnswer B A",
        "Answer key\n| 1 | B |\n| 2 | A |",
        "Answer Section\n\nMULTIPLE CHOICE\n\n1. ANS: B PTS: 1\n2. ANS: A PTS: 1",
        "Solutions\n1. B - It ignores outliers.\n2. a) IQR",
        "Answers:\n1. median\n2. IQR",
        "1. B\n2. A",
    ],
)
def test_list_reads_answer_key(tmp_path, key):
    bank = read_text_bank(tmp_path, f"{UNMARKED}\n{key}\n")
    assert (summarize_bank(bank), bank.notes) == ([FIRST, SECOND], ())


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Type: MR\n1. Pick.\n*a. x\nb. y\n*c. z", "Pick. [all: *x | y | *z]"),
        (
            "1. Select all that apply.\na. x\nb. y\nc. z\nAnswer: A, C",
            "Select all that apply. [all: *x | y | *z]",
        ),
        (
            "Type: MT\n1. Match.\na. $n=1$ = one\nb. s = SD\nc. = mode",
            "Match. [$n=1$ -> one | s -> SD | mode]",
        ),
        ("Type: F\n1. The ___ is.\na. mean\nb. average", "The ___ is. [text: mean | average]"),
        ("Type: E\n1. Discuss.\na. It varies.", "Discuss. [essay: It varies.]"),
        ("Type: E\n1. Discuss.", "Discuss. [essay: ]"),
        ("1. It is so.\na. True\nb. False\nAnswer: F", "It is so. [True | *False]"),
        ("1. Find the curve above z.\nAnswer: 0.5", "Find the curve above z. [number: 0.5..0.5]"),
        ("1. It is so.\nAnswer: T", "It is so. [*True | False]"),
        ("1. It is so. (False)", "It is so. [True | *False]"),
        ("1. It is so. True / False\nAnswer: True", "It is so. [*True | False]"),
        ("1. Find z.\nAnswer: −1.5 ± 0.1", "Find z. [number: -1.6..-1.4]"),
        ("1. Name it.\nAnswer: A normal curve", "Name it. [text: A normal curve]"),
        ("1. Which?\na. z*\nb. t*\nAnswer: B", "Which? [z* | *t*]"),
        ("1. Which?\na. x\nb. y\n*c. Both a) and b)", "Which? [x | y | *Both a) and b)]"),
        (
            "1. Is $5 < $8 a_b*c?\n*a. $\\bar{x}$\nb. x̄ + 1",
            "Is $5 < $8 a_b*c? [*$\\bar{x}$ | $\\bar{x}$ + 1]",
        ),
        (
            "1. Who?\na. It was\nR. A. Fisher\n*b. About\n10. Or so\nc. z",
            "Who? [It was R. A. Fisher | *About 10. Or so | z]",
        ),
        (
            "1. The mean is\n25. Is it?\n*a. yes\nb. no, it\nis not",
            "The mean is ¶ 25. Is it? [*yes | no, it is not]",
        ),
        (
            "1. Which hold?\nI. x\nII. y\n*a. I only\nb. both",
            "Which hold? ¶ I. x ¶ II. y [*I only | both]",
        ),
        (
            "1. Which hold?\n1. x\n2. y\n3. z\n*a. 1\nb. 2",
            "Which hold? ¶ 1. x ¶ 2. y ¶ 3. z [*1 | 2]",
        ),
        (
            "1. Consider\nA. x\nB. y\nWhich?\n*a) A\nb) B",
            "Consider ¶ A. x ¶ B. y ¶ Which? [*A | B]",
        ),
        ("1. See:\nx\ty\n1\t2\nWhich?\n*a. x\nb. y", "See: ¶ <Table> ¶ Which? [*x | y]"),
        ("1. See:\nx    y\n1    2\nWhich?\n*a. x\nb. y", "See: ¶ <Listing> ¶ Which? [*x | y]"),
        ("1. Find\n$$\nx^2\n$$\n*a. x\nb. y", "Find ¶ <Equation> [*x | y]"),
    ],
)
def test_list_reads_question_kind(tmp_path, question, expected):
    assert summarize_bank(read_text_bank(tmp_path, question + NEIGHBOUR)) == [expected, SECOND]


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("1. Which?\na. x\nb. y", "no right answer"),
        ("1. Discuss it.", "no options and no right answer"),
        ("1. Which?\n*a. x\n*b. y\nc. z", "2 right options"),
        ("1. Select all that apply.\n*a. x\n*b. y", "every option is right"),
        ("1. Which?\n*a. x\nb. y\nAnswer: B", "both as A and as B"),
        ("1. Which?\na. x\nb. y\nAnswer: E", "does not identify"),
        ("1. Which?\na. x\nb. y\nAnswer: A) y", "does not identify"),
        ("1. Which?\na. x\nb. y\nc. z\nAnswer: A or E", "does not identify"),
        ("1. Which?\na. 2\nb. 3\nAnswer: 2", "could be the number"),
        ("1. Which?\n*a. x\nb. y\nd. z", "lettered a, b, d"),
        ("1. Which?\na. x\n*b. y\nc z", "line 4 seems to be an option"),
        ("1. Which?\na. x\nb. the **y** one\nAnswer: B", "would reveal it"),
        ("1. Which?\n*a. x\nb. x", '"x" twice'),
        ("1. Which?\n*a. x\nb. y\nBecause x is right.", "line 4 could be part"),
        ("1. Which distribution?\nAnswer: F", "no lettered options"),
        ("1. Is $\\nosuch$ so?\n*a. x\nb. y", "nosuch"),
        ("1.\n*a. x\nb. y", "no question text"),
        ("1. In the histogram below, which?\n*a. x\nb. y", "histogram below"),
        ('1. [img: "a.png"] Which?\n*a. x\nb. y', "refers to a picture"),
        ("1. Order.\nType: MT\na. x = 1 = y\nb. z = 2", "exactly one"),
        ("1. Which?\n*" + "".join(f"{c}. {c * 2}\n" for c in "abcdefghijklm"), "13 options"),
    ],
)
def test_list_rejects_only_the_faulty_question(tmp_path, question, reason):
    rejection, neighbour = summarize_bank(read_text_bank(tmp_path, question + NEIGHBOUR))
    assert rejection.startswith("line 1: ")
    assert reason in rejection
    assert neighbour == SECOND


def test_respondus_fields_and_feedback_are_read(tmp_path):
    first, second, third = read_text_bank(
        tmp_path,
        "Title: Centre\nPoints: 2.5\n1) Which?\n~ Good.\n@ See page 4.\n*a. x\nb. y\n"
        "@ Not y.\nc. z\n"
        "2) Which now?\n@ General.\n*a. x\nb. y\nType: ORD\n3) Sort.\na. x\nb. y",
    ).entries
    assert (first.title, first.points, second.title, second.points) == ("Centre", 2.5, "", 2.5)
    assert [option.feedback for option in first.answer.options] == [
        (),
        ("Not y.",),
        ("See page 4.",),
    ]
    assert [summarize_blocks(q.feedback) for q in (first, second)] == ["Good.", "General."]
    assert '"ORD" is not supported' in third.reason


def test_headings_become_categories_and_key_follows_restarts(tmp_path):
    bank = read_text_bank(
        tmp_path,
        f"Statistics Quiz\n\nChapter 1: Centre\n{UNMARKED}\nChapter 2\n"
        "True or False\n1. It is so.\n"
        "2. It is not.\n\nAnswer key\nChapter 1\n1. B\n2. A\nChapter 2\n1. F\n2. T",
    )
    assert summarize_bank(bank) == [
        FIRST,
        SECOND,
        "It is so. [True | *False]",
        "It is not. [*True | False]",
    ]
    assert [entry.category for entry in bank.entries[1:3]] == [
        ("Chapter 1: Centre",),
        ("Chapter 2", "True or False"),
    ]
    assert len(bank.notes) == 1
    assert "Statistics Quiz" in bank.notes[0]


def test_key_after_each_section_applies_to_that_section(tmp_path):
    text = f"{UNMARKED}Answers:\n1. B\n2. A\n\nPart 2\n1. Next?\na. x\nb. y\nAnswers:\n1. B"
    assert summarize_bank(read_text_bank(tmp_path, text)) == [FIRST, SECOND, "Next? [x | *y]"]


@pytest.mark.parametrize(
    ("instruction", "is_multiple"),
    [
        ("Select all that apply.", True),
        ("Choose one, unless told to select all that apply.", False),
    ],
)
def test_instruction_makes_select_all_only_if_unconditional(tmp_path, instruction, is_multiple):
    bank = read_text_bank(tmp_path, instruction + NEIGHBOUR)
    assert bank.entries[0].answer.is_multiple is is_multiple


def test_numbered_feedback_steps_are_told_from_restarted_questions(tmp_path):
    question = "1. Which is resistant?\na. mean\n*b. median\nc. range\nFeedback: Sort them.\n"
    steps = read_text_bank(tmp_path, f"{question}1. Count.\n2. Halve.{NEIGHBOUR}")
    assert summarize_bank(steps) == [FIRST, SECOND]
    restarted = read_text_bank(tmp_path, f"{question}\n1. So. (True)\n2. Not so. (False)")
    assert summarize_bank(restarted) == [FIRST, "So. [*True | False]", "Not so. [True | *False]"]


def test_key_longer_than_renumbered_questions_is_not_used(tmp_path):
    bank = read_text_bank(tmp_path, f"{UNMARKED}\nAnswers:\n1. B\n2. A\n3. B")
    assert ["out of step" in line for line in summarize_bank(bank)] == [True, True]


def test_key_is_not_guessed_for_repeated_numbers(tmp_path):
    bank = read_text_bank(tmp_path, f"{UNMARKED}\n{UNMARKED}\nAnswers:\n1. B\n2. A\n3. B")
    assert all("several questions have the number" in line for line in summarize_bank(bank))
    assert "match no question: 3" in bank.notes[0]


@pytest.mark.parametrize(
    ("passage", "expected"),
    [
        ("Use the following information for questions 2-3.\nTen mice ran.", "Ten mice ran."),
        ("Ten mice ran. Use this to answer the next two questions.", "Ten mice ran."),
        ("Ten mice ran.\n\nQuestions 2 and 3 refer to the study above.", "Ten mice ran."),
        ("Questions 2–3 refer to ten mice.", "This question refers to ten mice."),
        ("For questions 2 to 3, assume normality.", "For this question, assume normality."),
    ],
)
def test_passage_is_copied_to_its_questions(tmp_path, passage, expected):
    questions = [f"{number}. Q{number}?\n*a. x\nb. y\n\n" for number in range(1, 5)]
    bank = read_text_bank(tmp_path, f"{questions[0]}{passage}\n\n{''.join(questions[1:])}")
    stems = [summarize_blocks(entry.stem) for entry in bank.entries]
    assert stems == ["Q1?", f"{expected} ¶ Q2?", f"{expected} ¶ Q3?", "Q4?"]
    assert not bank.notes


def test_passage_without_question_numbers_is_named(tmp_path):
    bank = read_text_bank(
        tmp_path,
        f"Use the data to answer the questions below.\n3 5 9\n\n1. Which?\n*a. x\nb. y{NEIGHBOUR}",
    )
    assert "need the text at line 1" in bank.entries[0].reason
    assert bank.entries[1].notes == ("the text at line 1 is not printed with it",)
    assert "line 1 to 2" in bank.notes[0]


def test_aiken_reads_around_faulty_questions(tmp_path):
    bank = read_text_bank(
        tmp_path,
        "Which is resistant?\r\nA. mean\r\nB. median\r\nC. range\r\nANSWER: B\r\n"
        "Unfinished?\r\nA) x\r\nB) y\r\n\r\nWhich hold?\r\n1. x\r\n2. y\r\nA) 1 only\r\nB) both\r\n"
        "ANSWER: A\r\n\r\nWhich is a spread?\r\nA)IQR\r\nB)mode\r\nANSWER: A",
    )
    assert bank.format_name == "Aiken"
    assert summarize_bank(bank) == [
        FIRST,
        "line 6: it has no right answer",
        "Which hold? ¶ 1. x ¶ 2. y [*1 only | both]",
        SECOND,
    ]


def test_consistent_bold_marks_answers_and_is_not_printed(tmp_path):
    text = UNMARKED.replace("b. median", "**b. median**").replace("a. IQR", "a. **IQR**")
    bank = read_text_bank(tmp_path, text)
    assert summarize_bank(bank) == [FIRST, SECOND]
    assert bank.entries[0].answer.options[1].text == ("median",)
    assert "read from bold" in bank.notes[0]
