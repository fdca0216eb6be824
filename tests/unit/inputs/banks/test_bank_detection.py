"""Tests of format detection, limits and plain-text maths."""

import pytest
from support.bank_summaries import read_text_bank, summarize_bank

from probgen.errors import ProbgenError
from probgen.inputs.banks import validation
from probgen.inputs.banks.plain_text import convert_inline
from probgen.inputs.banks.reader import read_bank
from probgen.model.document import Math

QUESTION = "1. Is σ “fixed”?\n*a. yes\nb. no\n"


@pytest.mark.parametrize(
    ("text", "format_name"),
    [
        ("1. Which? {=x ~y}\n\n2. It is so. {T}", "GIFT"),
        ("// Week 1\n::One:: Which? {\n=a. x\n~b. y\n}", "GIFT"),
        ("1. Is $\\mathrm{T}$ or $\\mathbf{F}$ in {T}?\n*a. $x^{=}$\nb. y", "numbered list"),
        ("1 Which?\nA. x\nB. y\nAnswer: A\n2 And?\nA. x\nB. y\nAnswer: B", "numbered list"),
        ("Question, answer, and so on?\nA. x\nB. y\nANSWER: A", "Aiken"),
        (
            '<quiz><question type="essay"><questiontext><text>Why?</text>'
            "</questiontext></question></quiz>",
            "Moodle XML",
        ),
    ],
)
def test_format_is_detected_from_content(tmp_path, text, format_name):
    bank = read_text_bank(tmp_path, text)
    assert bank.format_name == format_name
    assert all(line.endswith("]") for line in summarize_bank(bank))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_encoding_and_line_ends_have_no_effect(tmp_path, encoding):
    (tmp_path / "bank.txt").write_bytes(QUESTION.replace("\n", "\r").encode(encoding))
    assert summarize_bank(read_bank(tmp_path / "bank.txt")) == ["Is σ “fixed”? [*yes | no]"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b" \r\n", "it is empty"),
        (b"%PDF-1.7", "PDF"),
        (b"{\\rtf1 1. Which?}", "RTF"),
        (b"\xd0\xcf\x11\xe0" + "WordDocument".encode("utf-16-le"), "old .doc"),
        (b"PK\x03\x04 truncated", "damaged"),
        (b"<!DOCTYPE html><html></html>", "web page"),
        (b"Dear all,\nThe exam is on Monday.\nKim", "no questions were found"),
        (b"x,y,z\n1,2,3\n4,5,6", "columns were not recognized"),
        (b"x\n" * 250_001, "over 250,000 lines"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_file_is_named_with_its_cause(tmp_path, content, cause):
    (tmp_path / "bank.txt").write_bytes(content)
    with pytest.raises(ProbgenError, match=cause) as raised:
        read_bank(tmp_path / "bank.txt")
    assert str(raised.value).count("bank.txt") == 1


def test_question_count_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(validation, "MAX_QUESTION_COUNT", 2)
    with pytest.raises(ProbgenError, match="over 2 questions"):
        read_text_bank(tmp_path, QUESTION * 3)


@pytest.mark.parametrize(
    "text",
    [
        "$5 and $8",
        "$5-$8",
        "df$x and df$y",
        "Price ($) and cost ($)",
        "$5, or 10$",
        "a_b *c* <d>",
        "$$ or $$$",
        "$10 for ____ and $____",
    ],
)
def test_plain_text_is_not_markup(text):
    assert convert_inline(text) == (text,)


@pytest.mark.parametrize("source", ["$x^2$", r"\(x^2\)", "$$x^2$$", r"\[ x^2 \]", "$ x^2 $"])
def test_maths_delimiter_is_recognized_beside_a_price(source):
    assert convert_inline(f"Pay $5 if {source}.") == ("Pay $5 if ", Math("x^2"), ".")
