"""Tests that practice pages give the credit that the answer kinds give."""

import json
import random
import re
import tomllib

import pytest
from support.helpers import REPOSITORY_DIRECTORY

from probgen.answer_kinds.base import AmbiguousAnswerError
from probgen.answer_kinds.registry import get_answer_kind
from probgen.model.record import Part, PartTask, Solution, WrongAnswer
from probgen.writers.html.pages import encode_answer_key

TABLES = tomllib.loads((REPOSITORY_DIRECTORY / "tests/typed_answers.toml").read_text("utf-8"))


def make_part(kind, answer="", option_count=0, other_answers=(), spellings=(), **settings):
    options = tuple((f"option {index}",) for index in range(option_count))
    premises = tuple((f"row {index}",) for index in range(len(answer) * (kind == "matching")))
    return Part(
        id="a",
        label="1",
        kind=kind,
        points=1,
        answer=answer or spellings[0],
        accept=None,
        mistakes=tuple(
            WrongAnswer(answer=text, why="", credit=credit)
            for text, credit in dict(other_answers).items()
        ),
        task=PartTask(prompt=(), options=options, premises=premises),
        solution=Solution(),
        right=ord(answer) - ord("A") if kind == "choice" else None,
        spellings=tuple(spellings),
        is_case_sensitive=settings.get("is_case_sensitive", False),
    )


def assess_with_python(part, texts):
    def assess_text(text):
        try:
            return round(100 * get_answer_kind(part).assess_answer(part, text).credit)
        except AmbiguousAnswerError:
            return "review"

    return {text: assess_text(text) for text in texts}


def assess_with_javascript(page, part, texts):
    verdicts = page.evaluate(
        "([key, texts]) => texts.map((text) => JUDGES[key.kind](text, key))",
        [json.loads(encode_answer_key(part)), list(texts)],
    )
    credit_by_class = {"right": 100, "wrong": 0, "": "review"}
    return {
        text: int(re.search(r"(\d+)%", message)[1])
        if class_name == "partial"
        else credit_by_class[class_name]
        for text, (class_name, message) in zip(texts, verdicts, strict=True)
    }


@pytest.fixture
def practice_page(page):
    for name in ("numbers", "short-text", "practice"):
        page.add_script_tag(path=REPOSITORY_DIRECTORY / f"templates/html/{name}.js")
    return page


@pytest.mark.parametrize("table", TABLES["part"])
def test_answer_kinds_match_typed_answer_cases(table):
    assert assess_with_python(make_part(**table), table["credit"]) == table["credit"]


def test_practice_script_matches_typed_answer_cases(practice_page):
    for table in TABLES["part"]:
        part = make_part(**table)
        assert assess_with_javascript(practice_page, part, table["credit"]) == table["credit"]


@pytest.mark.parametrize("is_case_sensitive", [False, True])
def test_python_and_javascript_agree_on_edited_spellings(practice_page, is_case_sensitive):
    rng = random.Random(1)
    spellings = ["standard deviation", "Type II", "χ² test", "1.5", "écart", "p < 0.05", "+", "z"]
    pieces = ["", "", *"aesSI125 .,-!%/’²é", "the ", "\u00a0", "\u200b", "−", "½", "×10^2"]
    seen_credits = set()
    for spelling in spellings:
        texts = set()
        for _ in range(200):
            characters = list(spelling)
            for _ in range(rng.randint(1, 4)):
                start = rng.randint(0, len(characters))
                characters[start : start + rng.randint(0, 2)] = rng.choice(pieces)
            texts.add("".join(characters))
        texts = sorted(filter(str.strip, texts))
        part = make_part("text", spellings=[spelling], is_case_sensitive=is_case_sensitive)
        expected = assess_with_python(part, texts)
        assert assess_with_javascript(practice_page, part, texts) == expected
        seen_credits.update(expected.values())
    assert seen_credits == {0, 100, "review"}
