"""Converts TeX maths to a MathML element tree with latex2mathml.

Environments, text and symbols that the library converts incorrectly are built here, and pass
through it as numbered markers.
"""

import html
import re
import unicodedata
from xml.etree.ElementTree import Element, SubElement

from latex2mathml.converter import convert_to_element

from probgen.model import tex_symbols
from probgen.model.tex_syntax import (
    Command,
    Environment,
    Node,
    Nodes,
    TextRun,
    parse_tex,
    serialize_nodes,
)

_MARKER_PATTERN = re.compile(r"QQ(\d+)QQ")
_TEXT_STYLES = {
    r"\textbf": "font-weight:bold",
    r"\textit": "font-style:italic",
    r"\texttt": "font-family:monospace",
}
_TEXT_ALIGNMENTS = {"l": "left", "c": "center", "r": "right"}
_REPLACEMENTS = {r"\colon": r":\;", r"\nolimits": " ", r"\limits": " "}
_LIMIT_TAGS = {"msub": "munder", "msup": "mover", "msubsup": "munderover"}
_ORDINARY_SYMBOLS = "∞∇∅∀∃¬∠⊤⊥"
_OPERATORS_WITH_LIMITS = "∑∏⋃⋂"
_THIN = "0.167em"
_RULE = "1px solid"


def convert_to_tree(tex: str) -> Element:
    """Return the <mrow> element for `tex`."""
    return _convert_nodes(parse_tex(tex))


def _convert_nodes(nodes: Nodes) -> Element:
    elements: list[Element] = []

    def replace_node(node: Node) -> str | None:
        if (element := _convert_node(node)) is None:
            return _REPLACEMENTS.get(node) if isinstance(node, str) else None
        elements.append(element)
        return rf"\text{{QQ{len(elements) - 1}QQ}}"

    tex = serialize_nodes(nodes, replace_node)
    if not tex.strip():
        return Element("mrow")
    row: Element = convert_to_element(tex)[0]
    for parent in list(row.iter()):
        parent.text = parent.text and html.unescape(parent.text)
        for index, child in enumerate(parent):
            if match := _MARKER_PATTERN.fullmatch(child.text or ""):
                parent[index] = elements[int(match[1])]
    for scripted in (element for element in row.iter() if element.tag in _LIMIT_TAGS):
        scripted[1:] = map(_unwrap_operand, scripted[1:])
        if scripted[0].get("movablelimits") == "true":
            scripted.tag = _LIMIT_TAGS[scripted.tag]
    return row


def _unwrap_operand(script: Element) -> Element:
    is_redundant = script.tag == "mrow" and len(script) == 1 and script[0].tag != "mo"
    return script[0] if is_redundant else script


def _create_element(tag: str, text: str, **attributes: str) -> Element:
    element = Element(tag, attributes)
    element.text = text
    return element


def _convert_node(node: Node) -> Element | None:
    """Return the element for `node`, or None if latex2mathml converts it."""
    match node:
        case TextRun(name) if name in _TEXT_STYLES:
            return _create_element(
                "mtext", node.text.replace(" ", "\xa0"), style=_TEXT_STYLES[name]
            )
        case TextRun(r"\text"):
            return _create_element("mtext", node.text.replace(" ", "\xa0"))
        case TextRun():
            return _create_element("mi", node.text, mathvariant="normal")
        case Command(name, ((str(delimiter),),)) if name in tex_symbols.DELIMITER_SIZES:
            size = f"{tex_symbols.DELIMITER_SIZES[name]}em"
            character = tex_symbols.get_delimiter_character(delimiter)
            return _create_element(
                "mo", character, symmetric="true", stretchy="true", minsize=size, maxsize=size
            )
        case Command(r"\boldsymbol", (argument,)):
            row = _convert_nodes(argument)
            for element in row.iter("mi"):
                element.text = "".join(map(_to_bold_italic, element.text or ""))
            return row
        case Environment():
            return _convert_environment(node)
        case str() if node in tex_symbols.FUNCTIONS:
            name = node[1:].replace("lim", "lim ").strip()
            movable = str(node in tex_symbols.LIMIT_FUNCTIONS).lower()
            return _create_element("mo", name, movablelimits=movable, lspace=_THIN, rspace=_THIN)
        case str() if node in tex_symbols.SYMBOLS:
            return _convert_symbol(tex_symbols.SYMBOLS[node].character)
    return None


def _convert_symbol(character: str) -> Element | None:
    if character in "|‖":
        return _create_element("mo", character, stretchy="false", lspace="0", rspace="0")
    if character in _ORDINARY_SYMBOLS:
        return _create_element("mi", character, mathvariant="normal")
    if character in _OPERATORS_WITH_LIMITS:
        return _create_element("mo", character, movablelimits="true")
    is_operator = unicodedata.category(character) == "Sm"
    return _create_element("mo", character) if is_operator else None


def _to_bold_italic(character: str) -> str:
    words = re.sub(r"^(LATIN|GREEK) | LETTER", "", unicodedata.name(character, ""))
    try:
        return unicodedata.lookup(f"MATHEMATICAL BOLD ITALIC {words}")
    except KeyError:
        return character


def _convert_environment(environment: Environment) -> Element:
    row = Element("mrow")
    left, right = map(
        tex_symbols.get_delimiter_character, tex_symbols.ENVIRONMENT_DELIMITERS[environment.name]
    )
    if left:
        row.append(_create_element("mo", left, stretchy="true", form="prefix"))
    is_display = environment.name in ("aligned", "gathered")
    table = SubElement(row, "mtable", displaystyle=str(is_display).lower())
    if is_display:
        table.set("class", "equations")
    for row_index, cells in enumerate(environment.rows):
        table_row = SubElement(table, "mtr")
        for column_index, nodes in enumerate(cells):
            cell = SubElement(
                table_row, "mtd", style=_format_cell_style(environment, row_index, column_index)
            )
            content = _convert_nodes(nodes)
            if environment.name == "aligned" and column_index % 2:
                content.insert(0, Element("mi"))  # an operand, so that a sign is spaced as infix
            cell.append(content)
    if right:
        row.append(_create_element("mo", right, stretchy="true", form="postfix"))
    return row


def _format_cell_style(environment: Environment, row_index: int, column_index: int) -> str:
    alignment = _TEXT_ALIGNMENTS[environment.alignments[column_index]]
    # Chromium and Firefox each align a cell's content only with their own prefix.
    declarations = [f"text-align:{prefix}{alignment}" for prefix in ("", "-webkit-", "-moz-")]
    if environment.name == "aligned":
        is_new_pair = column_index and not column_index % 2
        declarations.append(f"padding:0.25em 0 0.25em {'1.5em' if is_new_pair else 0}")
    else:
        declarations.append("padding:0.2em 0.4em")
    borders = {
        "top": row_index in environment.rule_indexes,
        "bottom": row_index + 1 in environment.rule_indexes,
        "left": column_index in environment.column_rule_indexes,
        "right": column_index + 1 in environment.column_rule_indexes,
    }
    declarations += [f"border-{side}:{_RULE}" for side, has_rule in borders.items() if has_rule]
    return ";".join(declarations)
