"""Converts document text to plain text for spreadsheet cells, with maths in linear form."""

import re
import unicodedata
from functools import lru_cache
from xml.etree.ElementTree import Element

from probgen.model.document import Math, Span, Table, Text
from probgen.writers.markup.maths.mathml_tree import convert_to_tree

ACCENTS = {"^": "\u0302", "ˆ": "\u0302", "―": "\u0304", "~": "\u0303", "→": "\u20d7"}
SUBSCRIPT_DIGITS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
SUPERSCRIPT_DIGITS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
BINARY_OPERATOR_PATTERN = re.compile(r"(?<=[^\s(=≈<>≤≥≠]) ?([=≈<>≤≥≠+−±×]) ?")


def _parenthesize_compound(text: str) -> str:
    return text if re.fullmatch(r"[\w.\u0300-\u036f]+", text) else f"({text})"


def _linearize_element(element: Element) -> str:
    children = [_linearize_element(child) for child in element]
    match element.tag, children:
        case "mfrac", [top, bottom] if element.get("linethickness") == "0":
            return f"{top} choose {bottom}"
        case "mfrac", [top, bottom]:
            return f"{_parenthesize_compound(top)}/{_parenthesize_compound(bottom)}"
        case "msqrt", _:
            return f"√{_parenthesize_compound(''.join(children))}"
        case "mroot", [base, index]:
            return f"{_parenthesize_compound(base)}^(1/{_parenthesize_compound(index)})"
        case "mtr", _:
            return ", ".join(children)
        case "mtable", _ if element.get("class") == "equations":
            return "; ".join("".join(map(_linearize_element, row)) for row in element)
        case "mtable", _:
            return "; ".join(children)
        case "mover", [base, accent] if accent in ACCENTS:
            if len(base) > 1 and accent in "^ˆ":
                return f"predicted {base}"
            return "".join(character + ACCENTS[accent] for character in base)
        case "mover", [base, superscript]:
            return base + _format_superscript(superscript)
        case "msub" | "msubsup" | "munder" | "munderover", [base, subscript, *superscripts]:
            subscript_text = (
                subscript.translate(SUBSCRIPT_DIGITS)
                if subscript.isdecimal()
                else f"_{_parenthesize_compound(subscript)}"
            )
            return base + subscript_text + "".join(map(_format_superscript, superscripts))
        case "msup", [base, superscript]:
            return base + _format_superscript(superscript)
        case "mspace", _:
            return " "
    return unicodedata.normalize("NFKC", (element.text or "").replace("¯", "―")) + "".join(children)


def _format_superscript(text: str) -> str:
    if text.isdecimal():
        return text.translate(SUPERSCRIPT_DIGITS)
    return text if text in "*∗" or not text.strip("′") else f"^{_parenthesize_compound(text)}"


@lru_cache(maxsize=4096)
def _linearize_tex(tex: str) -> str:
    text = _linearize_element(convert_to_tree(tex))
    return unicodedata.normalize(
        "NFC", " ".join(BINARY_OPERATOR_PATTERN.sub(r" \1 ", text).split())
    )


def _linearize_span(span: Span) -> str:
    if isinstance(span, str):
        return span
    return _linearize_tex(span.tex) if isinstance(span, Math) else span.text


def to_plain_text(text: Text) -> str:
    """Return `text` without styles, and with its maths in linear notation."""
    return "".join(map(_linearize_span, text))


def format_table_text(table: Table) -> str:
    """Return `table` as one line per column, which keeps a spreadsheet cell short."""
    rows = [[to_plain_text(cell) for cell in row] for row in (table.header, *table.rows) if row]
    lines = zip(*rows, strict=False) if table.header else rows
    return "\n".join(f"{name}: {', '.join(filter(None, cells))}" for name, *cells in lines)
