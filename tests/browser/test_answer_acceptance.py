"""Tests of number parsing and acceptance in the autograder and on practice pages."""

import random
import re
import tomllib
from decimal import Decimal
from pathlib import Path

import pytest
from support.helpers import REPOSITORY_DIRECTORY, get_parts_by_id, read_record_json, write_exam

import probgen
from probgen.grading.scoring.answer_parser import AmbiguousAnswerError, parse_number_answer
from probgen.grading.scoring.autograder import Autograder
from probgen.inputs.record import read_record

TYPED_NUMBERS = tomllib.loads(
    (REPOSITORY_DIRECTORY / "tests/typed_numbers.toml").read_text("utf-8")
)
CASES = TYPED_NUMBERS["read"] | dict.fromkeys(TYPED_NUMBERS["unclear"])


def parse_with_python(typed):
    try:
        return float(parse_number_answer(typed, is_proportion=True).value)
    except AmbiguousAnswerError:
        return None


def parse_with_javascript(page, texts):
    page.add_script_tag(path=REPOSITORY_DIRECTORY / "templates/html/numbers.js")
    javascript = "texts => texts.map(t => readNumber(t, true)).map(v => Number.isNaN(v) ? null : v)"
    return page.evaluate(javascript, texts)


@pytest.mark.parametrize("typed", CASES)
def test_python_parser_matches_typed_number_cases(typed):
    assert parse_with_python(typed) == CASES[typed]


def test_javascript_parser_matches_typed_number_cases(page):
    assert dict(zip(CASES, parse_with_javascript(page, list(CASES)), strict=True)) == CASES


def test_python_and_javascript_parsers_agree_on_random_input(page):
    rng = random.Random(1)
    pieces = [*"0123456789" * 3, *" ,./-−+%e$()=≈'½²", "×10^", " kg", " less", "t = ", "000"]
    pieces += [*"\u2011\u200b\u3000５％", " Mai", " 000"]
    texts = ["".join(rng.choices(pieces, k=rng.randint(1, 7))) for _ in range(5000)]
    python_values = list(map(parse_with_python, texts))
    assert sum(value is not None for value in python_values) > 1000
    pairs = zip(texts, python_values, parse_with_javascript(page, texts), strict=True)
    assert not [comparison for comparison in pairs if comparison[1] != pytest.approx(comparison[2])]


def test_autograder_and_practice_page_agree_at_range_boundaries(page):
    exam = write_exam({"type": "slope-test", "numbers": "realistic"}, practice=True)
    probgen.build(exam, out="out", formats=["html"])
    (problem,) = next(
        read_record(Path("out/teacher/practice-record.json")).iter_versions()
    ).problems
    page.goto(Path("out/practice/A.html").resolve().as_uri())
    seen = set()
    for part in (part for part in problem.parts if part.bounds):
        ends = [Decimal(e) for candidate in (part, *part.mistakes) for e in candidate.bounds]
        box = page.locator(".part", has=page.locator(f"[name='{part.label}']"))
        for typed in (f"{end + Decimal(shift):.7f}" for end in ends for shift in ("-1e-7", "1e-7")):
            mark = Autograder(problem, {part.label: typed}).grade_part(part)
            feedback_texts = box.evaluate(
                "(box, typed) => judgeNumber(typed, "
                "JSON.parse(box.querySelector('.verdict').dataset.check))",
                typed,
            )
            assert (feedback_texts[0] == "right") == (mark.verdict == "right"), typed
            if mark.verdict == "wrong":
                assert (
                    "".join(re.findall(r"as if you (.*)\.", feedback_texts[1])) == mark.mistake
                ), typed
            seen.add((mark.verdict, bool(mark.mistake)))
    assert seen >= {("right", False), ("wrong", False), ("wrong", True)}


def test_read_record_adds_acceptance_bounds_to_format_1_record():
    versions = list(
        read_record(REPOSITORY_DIRECTORY / "tests/records/format-1.json").iter_versions()
    )
    parts = {part.label: part for problem in versions[0].problems for part in problem.parts}
    assert parts["1f"].bounds == ("1.895", "1.905")
    assert parts["1f"].mistakes[0].bounds == ("0.425", "0.455")
    assert (parts["2d"].right, parts["2d"].option_values[2]) == (2, "0.354")


def test_build_records_exact_bounds_for_degrees_of_freedom():
    probgen.build(write_exam({"type": "slope-test", "n": 12}), out="out", formats=["json"])
    problem = read_record_json("out")["versions"][0]["problems"][0]
    assert get_parts_by_id(problem)["df"]["bounds"] == ["10", "10"]
