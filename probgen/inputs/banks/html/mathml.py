"""Conversion of presentation MathML to TeX. An element without a conversion is an error."""

import re
import unicodedata

from lxml.etree import _Element

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.banks.html.runs import convert_text_to_tex
from probgen.inputs.banks.plain_text import normalize_tex
from probgen.model.tex_symbols import FUNCTIONS

_ACCENTS = dict.fromkeys("¯‾―_-−–\u0304\u0305", "bar") | dict.fromkeys("^ˆ\u0302", "hat")
_ACCENTS |= dict.fromkeys("~˜∼\u0303", "tilde")
_OPERATORS = {"~": r"\sim ", "∣": r"\mid ", "∗": "*", "⩽": "≤", "⩾": "≥", "⋯": r"\cdots "}
_INVISIBLE_OPERATORS = re.compile("[\u2061-\u2064\u200b]")
_MATH_ALPHABET = re.compile("[\U0001d400-\U0001d7ffℎ]")
_SCRIPT_OPERATORS = {
    "msub": "_",
    "munder": "_",
    "msup": "^",
    "mover": "^",
    "msubsup": "_^",
    "munderover": "_^",
}
_FENCED_MATRIX = re.compile(
    r"([(\[]|\\\{)(\\begin\{matrix\}(?:(?!\\begin).){0,2000}?\\end\{matrix\})([)\]]|\\\})?"
)
_ATOM = re.compile(r"\\[A-Za-z]+ ?|\\[a-z]+\{[^{}]*\}|[\d.]+|.")


def _convert_token(element: _Element) -> str:
    text: str = _INVISIBLE_OPERATORS.sub("", element.text or "").replace("\xa0", " ")
    text = _MATH_ALPHABET.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    if element.tag == "mtext" and re.search("[A-Za-z]", text):
        return rf"\text{{{text}}}"
    if text and text.isspace():
        return r"\;"
    text = text.strip()
    if f"\\{text}" in FUNCTIONS:
        return f"\\{text} "
    tex = _OPERATORS.get(text) or convert_text_to_tex(text)
    return rf"\mathbf{{{tex}}}" if element.get("mathvariant") == "bold" else tex


def _convert_element(element: _Element) -> str:
    tag = str(element.tag)
    if tag in ("mphantom", "annotation", "annotation-xml"):
        return ""
    children = [_convert_element(child) for child in element]
    match tag, children:
        case "mi" | "mn" | "mo" | "mtext", []:
            return _convert_token(element)
        case "math" | "mrow" | "mstyle" | "mpadded" | "semantics" | "mtd", _:
            return "".join(children)
        case "mspace", _:
            return r"\;" + "".join(children)
        case "mfrac", [top, bottom] if re.fullmatch(r"0[a-z]*", element.get("linethickness", "")):
            return rf"\begin{{matrix}}{top} \\ {bottom}\end{{matrix}}"
        case "mfrac", [top, bottom]:
            return rf"\frac{{{top}}}{{{bottom}}}"
        case "msqrt", _:
            return rf"\sqrt{{{''.join(children)}}}"
        case "mroot", [radicand, index]:
            return rf"\sqrt[{index}]{{{radicand}}}"
        case "mtr", _:
            return " & ".join(children)
        case "mtable", _:
            return r"\begin{matrix}" + r" \\ ".join(children) + r"\end{matrix}"
        case "mfenced", _:
            opening, closing = element.get("open", "("), element.get("close", ")")
            content = element.get("separators", ",")[:1].join(children)
            return f"{convert_text_to_tex(opening)}{content}{convert_text_to_tex(closing)}"
        case "menclose", _ if element.get("notation") == "top":
            return rf"\overline{{{''.join(children)}}}"
        case "mover", [base, _] if accent := _ACCENTS.get((element[1].text or "").strip()):
            command = "overline" if accent == "bar" and not _ATOM.fullmatch(base) else accent
            return rf"\{command}{{{base}}}"
        case _, [base, *scripts] if scripts and len(_SCRIPT_OPERATORS.get(tag, "")) == len(scripts):
            pairs = zip(_SCRIPT_OPERATORS[tag], scripts, strict=True)
            base = base if _ATOM.fullmatch(base) else f"{{{base}}}"
            return base + "".join(f"{operator}{{{script}}}" for operator, script in pairs)
    raise ProbgenError(
        "its MathML has <{tag}>, which is unsupported or has the wrong number of children.",
        ErrorCode.INVALID_VALUE,
        tag=tag[:40],
    )


def _stretch_fences(match: re.Match[str]) -> str:
    return rf"\left{match[1]}{match[2]}\right{match[3] or '.'}"


def convert_mathml(element: _Element) -> str:
    """Return the validated TeX of the <math> `element`. Raises ProbgenError if unsupported."""
    if (element.text or "").strip():
        raise ProbgenError("its MathML has text outside any element.", ErrorCode.INVALID_VALUE)
    for annotation in element.iterfind("semantics/annotation"):
        if "tex" in re.split(r"\W", annotation.get("encoding", "").lower().replace("la", "")):
            try:
                return normalize_tex(annotation.text or "")
            except ProbgenError:
                break  # the markup has the expansion of any macro
    return normalize_tex(_FENCED_MATRIX.sub(_stretch_fences, _convert_element(element)))
