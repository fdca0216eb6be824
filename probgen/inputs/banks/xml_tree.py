"""Parsing of untrusted XML, with line numbers. No entity is expanded, and no DTD is loaded."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder, tostring
from xml.parsers import expat

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.files import decode_text

MAX_ELEMENT_COUNT = 2_000_000
MAX_DEPTH = 100
_PROLOG_LENGTH = 8192
_DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding=["']([\w-]+)""")
_ROOT_NAME = re.compile(r"<!--.*?(?:-->|\Z)|<(?:[\w.-]+:)?([A-Za-z_][\w.-]*)", re.DOTALL)


class XmlSyntaxError(ProbgenError):
    """An error for XML that is not well formed."""

    code = ErrorCode.INVALID_SYNTAX


class XmlTree(NamedTuple):
    """A parsed document, whose tags have no namespace prefixes."""

    root: Element
    lines: dict[Element, int]
    """The line on which each element with one of the requested tags starts."""


def get_root_name(content: bytes) -> str:
    """Return the local name of the first element in `content`, or "" if there is none."""
    prolog = content[:_PROLOG_LENGTH].replace(b"\0", b"").decode("latin-1")
    return next((match[1] for match in _ROOT_NAME.finditer(prolog) if match[1]), "")


def decode_xml(content: bytes) -> str:
    """Return `content` as text. Editors re-encode a file without updating a UTF declaration."""
    match = _DECLARED_ENCODING.match(content)
    encoding = match[1].decode() if match and b"utf" not in match[1].lower() else None
    try:
        return decode_text(Path(), content, encoding).replace("\r\n", "\n").replace("\r", "\n")
    except ProbgenError as error:
        raise error.copy_with_locations() from None


def validate_element_count(element_count: int) -> None:
    """Raise ProbgenError if `element_count` exceeds MAX_ELEMENT_COUNT."""
    if element_count > MAX_ELEMENT_COUNT:
        raise ProbgenError(
            "it has over {max_element_count:,} XML elements. Export fewer questions at once.",
            ErrorCode.LIMIT_EXCEEDED,
            max_element_count=MAX_ELEMENT_COUNT,
        )


def count_elements(text: str) -> int:
    """Return the number of opening tags in `text`, including any in CDATA sections."""
    return text.count("<") - text.count("</")


def _refuse_entity(name: str, *_: object) -> NoReturn:
    raise ProbgenError(
        'it has the XML entity "{name}", and entities are not expanded. Write its text instead.',
        ErrorCode.INVALID_FILE,
        name=name[:40],
    )


def parse_xml(text: str, located_tags: Collection[str] = (), first_line: int = 1) -> XmlTree:
    """Return the tree of `text`, which starts on `first_line`, and the lines of `located_tags`.

    Raises XmlSyntaxError if it is malformed, and ProbgenError for an entity or an exceeded limit.
    """
    if len(text) > MAX_ELEMENT_COUNT * len("<a>"):
        validate_element_count(count_elements(text))
    document = text.lstrip("\ufeff \t\r\n")
    line_offset = first_line - 1 + text.count("\n", 0, len(text) - len(document))
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.buffer_text = parser.specified_attributes = True
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = _refuse_entity
    try:
        parser.Parse(document, True)
    except expat.ExpatError as error:
        raise XmlSyntaxError(
            "its XML is invalid on line {line}: {cause}. Write & as &amp; and < as &lt;, and "
            "close every tag.",
            line=error.lineno + line_offset,
            cause=expat.ErrorString(error.code),
        ) from None
    root = builder.close()
    _validate_depth(root)
    elements = []
    for element in root.iter():
        if ":" in element.tag:
            element.tag = element.tag.partition(":")[2]
        if element.tag in located_tags:
            elements.append(element)
    # A callback that recorded each element's line would double the time of parsing.
    lines = (line for line, _ in find_start_tags(text, located_tags, first_line))
    return XmlTree(root, dict(zip(elements, lines, strict=False)))


def find_start_tags(
    text: str, tags: Collection[str], first_line: int = 1
) -> Iterator[tuple[int, int]]:
    """Yield the line and the offset of each element in `text` that has one of `tags`."""
    pattern = re.compile(
        r"<(?!/)(?:!--.*?(?:-->|\Z)|!\[CDATA\[[^\]]*+.*?(?:\]\]>|\Z)|\?.*?(?:\?>|\Z)"
        rf"|(?:[\w.-]++:)?({'|'.join(tags)})[\s/>])",
        re.DOTALL,
    )
    line_number, offset = first_line, 0
    for match in pattern.finditer(text):
        if match[1]:
            line_number += text.count("\n", offset, match.start())
            offset = match.start()
            yield line_number, offset


def _validate_depth(root: Element) -> None:
    level = [root]
    for _ in range(MAX_DEPTH):
        level = [child for element in level for child in element if len(child)]
        if not level:
            return
    raise ProbgenError(
        "its XML is nested over {max_depth} elements deep. Export it again.",
        ErrorCode.LIMIT_EXCEEDED,
        max_depth=MAX_DEPTH,
    )


def get_markup(element: Element | None) -> str:
    """Return the text of `element`, including any HTML that was typed in it without escaping."""
    if element is None:
        return ""
    text = element.text or ""
    if len(element):
        text += "".join(tostring(child, encoding="unicode", method="html") for child in element)
    return text.strip()
