"""Builds the XML elements that every type of Moodle question has."""

import base64
import re
from decimal import Decimal
from functools import lru_cache
from xml.etree.ElementTree import Element

from probgen.model.document import Figure
from probgen.model.record import Bounds
from probgen.writers.lms.bank import HtmlFragment
from probgen.writers.lms.xml import add_child, encode_element
from probgen.writers.markup.svg import render_svg

_TEXT_ELEMENT_PATTERN = re.compile(rb"<text>([^<]+)</text>")


@lru_cache(maxsize=16)
def _render_figure(figure: Figure) -> bytes:
    """Return `figure` as SVG. It is cached because each essay question repeats the plot."""
    return render_svg(figure).encode()


def add_html_field(question: Element, tag: str, fragment: HtmlFragment) -> None:
    """Append the HTML field `tag` to `question`, with the files of `fragment` embedded."""
    field = add_child(question, tag, format="html")
    add_child(field, "text", fragment.html)
    for name, file in fragment.files.items():
        content = base64.b64encode(
            _render_figure(file) if isinstance(file, Figure) else file
        ).decode()
        add_child(field, "file", content, name=name, path="/", encoding="base64")


def build_question(question_type: str, name: str, text: HtmlFragment) -> Element:
    """Return a <question> element with its name and text."""
    element = Element("question", type=question_type)
    add_child(add_child(element, "name"), "text", name)
    add_html_field(element, "questiontext", text)
    return element


def encode_with_cdata(element: Element) -> bytes:
    """Return `element` as XML whose texts are CDATA sections.

    Moodle's parser drops a space between two entities, as in "&lt;/em&gt; &lt;b&gt;".
    """

    def to_cdata(match: re.Match[bytes]) -> bytes:
        text = match[1].replace(b"&lt;", b"<").replace(b"&gt;", b">").replace(b"&amp;", b"&")
        return b"<text><![CDATA[%s]]></text>" % text.replace(b"]]>", b"]]]]><![CDATA[>")

    return _TEXT_ELEMENT_PATTERN.sub(to_cdata, encode_element(element))


def format_value_and_tolerance(bounds: Bounds) -> tuple[str, str]:
    """Return the midpoint and the half-width of `bounds`, as plain decimals."""
    low, high = map(Decimal, bounds)
    return f"{((low + high) / 2).normalize():f}", f"{((high - low) / 2).normalize():f}"


def format_percentage(fraction: float) -> str:
    """Return `fraction` as a percentage with at most 5 decimal places, as Moodle stores it."""
    return f"{100 * fraction:.5f}".rstrip("0").rstrip(".")


def escape_wildcards(text: str) -> str:
    """Escape each asterisk of `text`, which would match anything in a short answer."""
    return text.replace("*", r"\*")
