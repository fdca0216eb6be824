"""Tests of the detection of stems that depend on content outside their question."""

import pytest

from probgen.inputs.banks.plain_text import convert_blocks
from probgen.inputs.banks.questions import BankQuestion, EssayAnswer
from probgen.inputs.banks.references import find_external_reference


def find_reference(stem):
    question = BankQuestion(position="line 1", stem=convert_blocks(stem), answer=EssayAnswer())
    return find_external_reference(question)


@pytest.mark.parametrize(
    ("stem", "expected"),
    [
        ("Using your answer above, what is the margin of error?", "your answer above"),
        ("Square the SD that you found above.", "you found above"),
        ("For the same data, what is the variance?", "For the same data"),
        ("Based on #1, is n large?", "Based on #1"),
        ("In the study above, what is the population?", "study above"),
        ("Find the mean of the above data.", "the above data"),
        ("Repeat the last problem with n = 100.", "Repeat the last problem"),
        ("In the previous question, which is least?", "previous question"),
        ("Use the survey in question 3.", "in question 3"),
        ("What is the shape of this distribution?", "of this distribution"),
        ("What is the population in this study?", "in this study"),
        ("Same as above, but with n = 9.", "Same as above"),
        ("(Continued) Find the P-value.", "Continued"),
        ("Continuing with the bulbs, find df.", "Continuing"),
        ("In the scenario described earlier, what is n?", "described earlier"),
        ("Based on that interval, how many fail?", "Based on that interval"),
        ("What is the P-value for this test?", "for this test"),
        ("What is the margin of error for these bulbs?", "for these bulbs"),
        ("Now suppose n is 100 instead. What is the standard error?", "Now suppose"),
        ("Using the result of Q1, find z.", "result of Q1"),
    ],
)
def test_dependent_stem_is_detected(stem, expected):
    assert find_reference(stem) == expected


@pytest.mark.parametrize(
    "stem",
    [
        "Ten mice ran a maze. In the study above, what is the sample?",
        "Ten mice ran a maze.\n\nFor the same data, what is n?",
        "What share of the data above the median is below Q3?",
        "For the same data, which is wider, a 90% or a 99% interval?",
        "For the same sample size, what does a low SD do?",
        "What is the mean of these data: 1, 2, 6?",
        "In this study, ten mice ran a maze. What is the sample?",
        "In this distribution, the mean equals the variance.",
        "Which of these data are categorical?",
        "A quiz has 5 questions. What is the chance of a wrong answer to the last question?",
        "What is the chance that Ann gets question 1 right?",
        "Responses to question 4 of a survey are yes or no. What type are they?",
        "A survey has 10 items. If 20 of 50 people said yes to question 3, what share did?",
        "Machine #1 makes 60% of parts and machine #2 the rest. What share comes from #2?",
        "What share of the data from Q1 to Q3 is above the median?",
        "Suppose a poll asks 400 people instead of 100. How does the margin change?",
        "Find the mean. Round your answer to 2 decimals.",
    ],
)
def test_self_contained_stem_is_not_detected(stem):
    assert find_reference(stem) == ""
