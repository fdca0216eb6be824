"""Validation that the settings stated in an instructor's text match those of the key."""

import re
from collections.abc import Iterable

from probgen.engine.builder.literal_numbers import NUMBER_WORDS
from probgen.engine.builder.opening import SETTING_NAMES
from probgen.engine.builder.part_drafts import PartDraft
from probgen.engine.builder.question import Question
from probgen.engine.numeric.exact import Real
from probgen.errors import ErrorCode, OptionName, ProbgenError, format_count

LEVEL_PATTERNS = {
    "alpha": r"[\d.]+ ?(%|percent) (significance|level(?! of conf))|(α|\\alpha) ?= ?[\d.]*\d",
    "confidence": r"[\d.]+ ?(%|percent) (confidence|prediction|interval)",
}
TAIL_COUNT = re.compile(r"\b(one|two)[- ](?:sided|tailed)\b", re.IGNORECASE)
ROUNDING_UNITS = {"whole number": 0, "integer": 0, "tenth": 1, "hundredth": 2, "thousandth": 3}
DECIMAL_PLACES_PATTERN = re.compile(
    rf"\b(\d|one|two|three|four) (?:decimal|d\.p\.|dp\b)|nearest ({'|'.join(ROUNDING_UNITS)})\b",
    re.IGNORECASE,
)


def validate_levels(q: Question, source: str, names: Iterable[str] = LEVEL_PATTERNS) -> None:
    """Raise `ProbgenError` if `source` states a wrong significance or confidence level."""
    for name in names:
        if name in LEVEL_PATTERNS and name in q.evaluator.givens:
            for match in re.finditer(LEVEL_PATTERNS[name], source):
                validate_literal_givens(q, match[0], [name])


def validate_tails(q: Question, source: str) -> None:
    """Raise `ProbgenError` if the tail count stated in `source` differs from the test's."""
    stated = {count.lower() for count in TAIL_COUNT.findall(source)}
    if "tail" not in q.metadata.facts or not stated:
        return
    actual = "two" if q.metadata.facts["tail"] == "two-sided" else "one"
    if actual not in stated:
        raise ProbgenError(
            "its words describe a {stated}-sided test, but the key's is {actual}-sided. Change "
            "the words, or set alternative for the problem.",
            ErrorCode.INVALID_VALUE,
            stated=stated.pop(),
            actual=actual,
        )


def validate_literal_givens(q: Question, source: str, names: Iterable[str]) -> None:
    """Record each given in `names` that `source` states as a literal. Raise on a mismatch."""
    literals = re.findall(
        r"(\d*\.\d+|\d+)( ?%| percent)?", re.sub(r"(?<=\d),(?=\d{3})", "", source)
    )
    numbers = {Real.of(digits) for digits, _ in literals}
    proportions = {Real.of(digits) / (100 if percent else 1) for digits, percent in literals}
    for name in sorted(name for name in names if isinstance(q.evaluator.givens.get(name), Real)):
        candidates = (
            {proportion for proportion in proportions if proportion < 1}
            if name in SETTING_NAMES
            else numbers
        )
        if abs(q[name]) in numbers | proportions:
            q.printed.record_statement(name)
        elif candidates and name in {*SETTING_NAMES, *q.settings.explicit_options} - {"k"}:
            raise ProbgenError(
                "its words have another number than {expected:g}, which the key uses for {name}. "
                "Change the words, or set {name} for the problem.",
                ErrorCode.CONFLICT,
                expected=float(q[name]),
                name=OptionName(name),
            )


def validate_decimal_places(part: PartDraft, prompt: str) -> None:
    """Raise `ProbgenError` if `prompt` states decimal places other than those of `part`."""
    if part.kind != "number":
        return
    requested = [
        ROUNDING_UNITS[unit.lower()] if unit else int(NUMBER_WORDS.get(count.lower(), count))
        for count, unit in DECIMAL_PLACES_PATTERN.findall(prompt)
    ]
    if requested and part.task.places not in requested:
        raise ProbgenError(
            "its prompt asks for {decimal_count}, but the key uses {places}. Set places to "
            "{requested}.",
            ErrorCode.INVALID_VALUE,
            decimal_count=format_count(requested[-1], "decimal"),
            places=part.task.places,
            requested=requested[-1],
        )
