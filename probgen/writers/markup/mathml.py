"""Converts TeX maths to MathML that wraps on narrow screens, and loads the maths font."""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import pairwise
from xml.etree.ElementTree import Element, tostring

from probgen.writers.markup.html import encode_data_uri
from probgen.writers.markup.maths.formula_cache import cache_by_structure
from probgen.writers.markup.maths.mathml_tree import convert_to_tree

RELATIONS, OPERATORS, CLOSING_DELIMITERS = {*"=≈<>≤≥≠"}, {*"+−×·⋅±÷"}, {*")]|!"}
ACCENTS = {"^": "ˆ", "~": "˜", "¯": "¯"}
MAX_UNBROKEN_NODE_COUNT = 8
"""A formula with at most this many top-level nodes is kept on one line."""


@cache
def load_math_font() -> bytes:
    """Return the bundled WOFF2 maths font."""
    return (files("probgen.templates") / "html" / "maths.woff2").read_bytes()


def encode_math_font_uri() -> str:
    """Return the bundled maths font as a data URI."""
    return encode_data_uri(load_math_font(), "font/woff2")


def _normalize_node(node: Element) -> None:
    """Adjust `node` in place wherever browsers would render it differently from TeX."""
    for child in node:
        _normalize_node(child)
    for previous, current in pairwise([None, *node]):
        is_first = previous is None or (
            previous.tag == "mo" and previous.text not in CLOSING_DELIMITERS
        )
        if current is not None and current.text == "−" and is_first:
            current.attrib |= {"form": "prefix", "lspace": "0", "rspace": "0"}
    if node.tag == "mover" and node[1].text in ACCENTS:
        node.set("accent", "true")
        node[1].text, node[1].attrib = ACCENTS[node[1].text], {"stretchy": "false"}
        if node[1].text == "ˆ":
            node[1].set("class", "hat")
    elif node.tag == "mtext" and len(node.text or "") > 1:
        node.tag = "mi"  # otherwise an adjacent operator loses its spacing
    elif node.tag == "mo" and node.text in ("|", None):
        node.attrib |= {"lspace": "0", "rspace": "0"}
    elif node.tag == "mrow" and len(node) == 1 and node[0].tag == "mo":
        node[0].attrib |= {"lspace": "0", "rspace": "0"}
    elif (
        node.tag == "mrow"
        and len(node) > 1
        and all(_is_upright_identifier(element) for element in node)
    ):
        node.tag, node.text = "mi", "".join(element.text or "" for element in node)
        del node[:]


def _is_upright_identifier(node: Element) -> bool:
    return node.tag == "mi" and node.get("mathvariant") == "normal"


def _split_at_operators(
    nodes: Sequence[Element], operators: set[str]
) -> Iterator[Sequence[Element]]:
    """Split `nodes` before infix members of `operators` outside parentheses, and after a quad."""
    start = depth = 0
    for index, node in enumerate(nodes[1:], 1):
        previous = nodes[index - 1]
        depth += (previous.text == "(") - (
            ")" in (previous.text, previous.findtext("mo")) and previous.tag != "mrow"
        )
        follows_operand = previous.tag != "mo" or previous.text in CLOSING_DELIMITERS
        is_infix = node.text in operators and follows_operand and depth <= 0
        if is_infix or previous.get("width") == "1em":
            if is_infix:
                node.set("form", "infix")
            yield nodes[start:index]
            start = index
    yield nodes[start:]


@cache_by_structure
def to_mathml(tex: str) -> str:
    """Convert `tex` to MathML.

    A long formula becomes several <math> elements, because Chromium never wraps inside one.
    """
    row, opening_tag = convert_to_tree(tex), "<math>"
    _normalize_node(row)
    if len(row) == 1 and row[0].get("displaystyle") == "true":
        row, opening_tag = row[0], '<math displaystyle="true">'

    def serialize_nodes(nodes: Sequence[Element]) -> str:
        # Firefox would break a line anywhere outside an <mrow>.
        content = "".join(tostring(node, "unicode") for node in nodes)
        return f"{opening_tag}<mrow>{content}</mrow></math>"

    if (
        len(row) <= MAX_UNBROKEN_NODE_COUNT
        and opening_tag == "<math>"
        and tex.count("=") + tex.count("approx") < 2
    ):
        return serialize_nodes(list(row) or [row])
    sides = (
        "".join(map(serialize_nodes, _split_at_operators(side, OPERATORS)))
        for side in _split_at_operators(list(row), RELATIONS)
    )
    return "".join(f'<span class="side">{side}</span>' for side in sides)
