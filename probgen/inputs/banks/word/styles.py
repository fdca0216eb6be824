"""Resolution of a Word document's styles and direct formatting to flags."""

import re
from typing import NamedTuple
from xml.etree.ElementTree import Element

from probgen.inputs.banks.lists.source import (
    BOLD,
    COLOR,
    HIDDEN,
    HIGHLIGHT,
    ITALIC,
    STRIKE,
    SUBSCRIPT,
    SUPERSCRIPT,
    UNDERLINE,
)
from probgen.inputs.banks.word.package import VALUE, W, get_value, parse_integer

SYMBOL_FONT, DINGBAT_FONT = HIDDEN << 1, HIDDEN << 2
FONT_FLAGS = SYMBOL_FONT | DINGBAT_FONT
MAX_STYLE_DEPTH = 20
MIN_COLOR_SPREAD = 48
"""A colour whose channels differ by less than this is black or grey."""
_OFF_VALUES = ("0", "false", "off", "none")
_TOGGLES = {
    f"{W}b": BOLD,
    f"{W}i": ITALIC,
    f"{W}u": UNDERLINE,
    f"{W}highlight": HIGHLIGHT,
    f"{W}strike": STRIKE,
    f"{W}vanish": HIDDEN,
}
_COLOR, _SHADING, _ALIGNMENT, _FONTS, _DOUBLE_STRIKE = (
    W + name for name in ("color", "shd", "vertAlign", "rFonts", "dstrike")
)


class ParagraphStyle(NamedTuple):
    """The inherited properties of a paragraph style."""

    flags: int = 0
    heading_level: int = 0
    list_id: str | None = None
    list_level: str | None = None


def get_font_flag(font_name: str) -> int:
    """Return the flag of a font whose characters are not Unicode, or 0."""
    if font_name == "Symbol":
        return SYMBOL_FONT
    return DINGBAT_FONT if font_name.startswith(("Wingdings", "Webdings", "MT Extra")) else 0


def get_shading_flag(shading: Element | None) -> int:
    """Return HIGHLIGHT if the `w:shd` element `shading` has a visible fill, or 0."""
    fill = "auto" if shading is None else shading.get(f"{W}fill", "auto")
    return 0 if fill.lower() in ("auto", "ffffff", "") else HIGHLIGHT


def _is_saturated(color: str) -> bool:
    channels = bytes.fromhex(color) if re.fullmatch("[0-9A-Fa-f]{6}", color) else b"\0"
    return max(channels) - min(channels) >= MIN_COLOR_SPREAD


def _apply_properties(flags: int, properties: Element | None) -> int:
    for child in () if properties is None else properties:
        tag = child.tag
        if flag := _TOGGLES.get(tag):
            flags = flags & ~flag if child.get(VALUE) in _OFF_VALUES else flags | flag
        elif tag == _FONTS and (font_name := child.get(f"{W}ascii")):
            flags = flags & ~FONT_FLAGS | get_font_flag(font_name)
        elif tag == _COLOR:
            flags = flags & ~COLOR | COLOR * _is_saturated(child.get(VALUE, ""))
        elif tag == _SHADING:
            flags |= get_shading_flag(child)
        elif tag == _DOUBLE_STRIKE and child.get(VALUE) not in _OFF_VALUES:
            flags |= STRIKE
        elif tag == _ALIGNMENT:
            script = {"subscript": SUBSCRIPT, "superscript": SUPERSCRIPT}.get(child.get(VALUE, ""))
            flags = flags & ~(SUBSCRIPT | SUPERSCRIPT) | (script or 0)
    return flags


def parse_outline_level(properties: Element | None, default: int) -> int:
    """Return the 1-based heading level in the paragraph `properties`, or `default` if unset."""
    level = get_value(properties, "outlineLvl")
    return default if level is None else (parse_integer(level, 9) + 1) % 10 * (len(level) == 1)


class StyleSheet:
    """The styles of a document, by id."""

    def __init__(self, root: Element) -> None:
        self._styles = {style.get(f"{W}styleId"): style for style in root.iter(f"{W}style")}
        self._paragraph_styles: dict[str | None, ParagraphStyle] = {None: ParagraphStyle()}

    def _list_ancestors(self, style_id: str | None) -> list[Element]:
        """Return the style `style_id` and those that it is based on, base first."""
        styles: list[Element] = []
        while style_id and style_id in self._styles and len(styles) < MAX_STYLE_DEPTH:
            styles.insert(0, self._styles[style_id])
            style_id = get_value(styles[0], "basedOn")
        return styles

    def resolve_paragraph_style(self, style_id: str | None) -> ParagraphStyle:
        """Return the properties of the paragraph style `style_id`."""
        if style_id not in self._paragraph_styles:
            resolved = ParagraphStyle()
            for style in self._list_ancestors(style_id):
                properties = style.find(f"{W}pPr")
                numbering = style.find(f"{W}pPr/{W}numPr")
                heading = re.fullmatch(r"(?i)heading ([1-9])", get_value(style, "name") or "")
                level = int(heading[1]) if heading else resolved.heading_level
                resolved = ParagraphStyle(
                    _apply_properties(resolved.flags, style.find(f"{W}rPr")),
                    parse_outline_level(properties, level),
                    get_value(numbering, "numId") or resolved.list_id,
                    get_value(numbering, "ilvl") or resolved.list_level,
                )
            self._paragraph_styles[style_id] = resolved
        return self._paragraph_styles[style_id]

    def resolve_run_flags(self, flags: int, properties: Element | None) -> int:
        """Return the paragraph's `flags` with the run `properties` and their style applied."""
        if properties is None:
            return flags
        style_id = get_value(properties, "rStyle")
        for style in self._list_ancestors(style_id) if style_id else ():
            flags = _apply_properties(flags, style.find(f"{W}rPr"))
        return _apply_properties(flags, properties)
