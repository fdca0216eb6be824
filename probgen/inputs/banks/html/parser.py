"""Parsing of an HTML fragment, in which a < that starts no tag is kept as text."""

import re
from html import unescape

from lxml import etree

from probgen.errors import ErrorCode, ProbgenError

MAX_DEPTH = 60
MAX_TAG_COUNT = 20_000
_TAG_NAMES = (
    "p br span div strong em b i u sub sup td tr th table tbody thead tfoot caption col colgroup "
    "li ul ol dl dt dd a img code pre tt h[1-6] hr font center blockquote wbr html head body "
    "script style iframe video audio object embed input svg math"
)
_DOUBTFUL_TAG = re.compile(
    rf"<(?!/?(?:{'|'.join(_TAG_NAMES.split())})(?:/?>|\s[\w\s:-]*=[\"'])|!--|!\[|!doctype|\?xml)"
    r"(?:/?([a-z][\w:-]*)([^<>]*)(>?))?",
    re.IGNORECASE,
)
_KNOWN_NAME = re.compile("|".join(_TAG_NAMES.split()), re.IGNORECASE)
_ATTRIBUTES = re.compile(
    r"""\s*/?|\s.*=\s*["'].*|(?=.*(?:=|hidden|controls|nowrap|reversed|open))"""
    r"""(?:\s+[\w:-]+(?:=[^\s"']+)?)+\s*/?""",
    re.DOTALL | re.IGNORECASE,
)
_CLOSING_TAG = re.compile(r"</([\w:-]+)\s*>")
_DOCUMENT_END = re.compile(r"</(?:body|html)\b[^<>]*>", re.IGNORECASE)
"""A browser shows the content after these tags, and libxml2 discards it."""
_MATH_PREFIX = re.compile(r"(</?)(?:m|mml):")
_WIRIS_MATH = re.compile(r"«math\b(?:(?!«math).)*?«/math»", re.DOTALL)
_WIRIS_CHARACTERS = str.maketrans("«»¨§", '<>"&')
"""The MathType editor stores MathML with these substitutes."""


def _escape_stray_brackets(source: str) -> str:
    """Return `source` with < escaped wherever it is an inequality, as in P(a<X and Y>b)."""
    if not _DOUBTFUL_TAG.search(source):
        return source
    closed_names = set(_CLOSING_TAG.findall(source.lower()))

    def escape_bracket(match: re.Match[str]) -> str:
        name, attributes, closing_bracket = match.groups()
        is_tag = name and (
            re.match(r"""\s[\w\s:-]*=\s*["']""", attributes)
            or (closing_bracket and name.lower() in closed_names and "=" in attributes)
            or (
                closing_bracket
                and _ATTRIBUTES.fullmatch(attributes)
                and (
                    name.lower() in closed_names
                    or _KNOWN_NAME.fullmatch(name)
                    or attributes.endswith("/")
                )
            )
        )
        return match[0] if is_tag else f"&lt;{match[0][1:]}"

    return _DOUBTFUL_TAG.sub(escape_bracket, source)


# lxml serializes the use of one parser by several threads.
_parser = etree.HTMLParser(
    encoding="utf-8", remove_comments=True, remove_pis=True, no_network=True, huge_tree=True
)


def parse_html(source: str) -> etree._Element:
    """Return the root element of the fragment `source`. Raises ProbgenError if it is invalid."""
    if (tag_count := source.count("<")) > MAX_TAG_COUNT:
        raise ProbgenError(
            "its HTML has over {max_tag_count:,} tags.",
            ErrorCode.LIMIT_EXCEEDED,
            max_tag_count=MAX_TAG_COUNT,
        )
    if has_wiris_math := "«math" in source:
        source = _WIRIS_MATH.sub(lambda match: match[0].translate(_WIRIS_CHARACTERS), source)
    source = _MATH_PREFIX.sub(r"\1", _DOCUMENT_END.sub("", source))
    markup = f"<html><body>{_escape_stray_brackets(source)}"
    try:
        root = etree.fromstring(markup.encode(errors="replace"), _parser)
    except etree.LxmlError:
        raise ProbgenError("its HTML cannot be parsed.", ErrorCode.INVALID_SYNTAX) from None
    if (tag_count > MAX_DEPTH or has_wiris_math) and root.xpath("/*" * (MAX_DEPTH + 1)):
        raise ProbgenError(
            "its HTML is nested over {max_depth} elements deep.",
            ErrorCode.LIMIT_EXCEEDED,
            max_depth=MAX_DEPTH,
        )
    return root


def strip_tags(source: str) -> str:
    """Return the start of the HTML `source` as plain text, to identify it in a message."""
    return unescape(re.sub(r"</?[A-Za-z][^<>]*(?:>|\Z)", " ", source[:2000]))
