"""Conversion of a Word document's body to source lines, with tracked changes accepted."""

import re
import unicodedata
from collections.abc import Iterator
from functools import reduce
from operator import and_
from xml.etree.ElementTree import Element

from probgen.errors import ProbgenError
from probgen.inputs.banks.archive import Archive
from probgen.inputs.banks.images import BankImages
from probgen.inputs.banks.lists.source import (
    BOLD,
    HIDDEN,
    OBJECT_CHARACTER,
    STRIKE,
    UNDERLINE,
    EmbeddedObject,
    RichText,
    SourceFormula,
    SourceLine,
    UnreadableObject,
    normalize_characters,
)
from probgen.inputs.banks.word.equations import convert_equations
from probgen.inputs.banks.word.layout_tables import CellLines, convert_table
from probgen.inputs.banks.word.numbering import ListNumbering, get_indent
from probgen.inputs.banks.word.package import (
    M,
    W,
    WordPackage,
    build_corrupt_error,
    get_value,
    parse_integer,
)
from probgen.inputs.banks.word.pictures import convert_drawing
from probgen.inputs.banks.word.styles import (
    FONT_FLAGS,
    StyleSheet,
    get_font_flag,
    get_shading_flag,
    parse_outline_level,
)
from probgen.inputs.banks.word.symbols import decode_symbol, is_private_use
from probgen.model.document import Equation, Math

TWIPS_PER_CHARACTER = 120
MAX_COLUMN_SPAN = 63
BLANK = "_____"
_PARAGRAPH, _TABLE, _RUN, _TEXT, _RUN_PROPERTIES, _PARAGRAPH_PROPERTIES = (
    W + name for name in ("p", "tbl", "r", "t", "rPr", "pPr")
)
_INLINE_TAGS = (_RUN, f"{M}oMath", f"{M}oMathPara")
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_DELETION, _MOVE_SOURCE = f"{W}del", f"{W}moveFrom"
_SKIPPED_TAGS = {_DELETION, _MOVE_SOURCE, f"{W}sdtPr", _PARAGRAPH_PROPERTIES, _FALLBACK}
_CHARACTERS = {
    f"{W}tab": "\t",
    f"{W}ptab": "\t",
    f"{W}br": "\n",
    f"{W}cr": "\n",
    f"{W}noBreakHyphen": "-",
}
_OLD_EQUATION = UnreadableObject(
    "it has an embedded object, such as a MathType or Equation 3.0 formula, which cannot be read. "
    "Type it again with Insert > Equation, or replace it with a picture"
)
_FOOTNOTE = UnreadableObject(
    "it has a footnote, which cannot be read. Move its text into the question"
)
_UNKNOWN_SYMBOL = UnreadableObject(
    "it has a character of a symbol font that cannot be read. Type it again with Insert > Equation"
)
_UNREADABLE_OBJECTS = {
    f"{W}object": _OLD_EQUATION,
    f"{W}footnoteReference": _FOOTNOTE,
    f"{W}endnoteReference": _FOOTNOTE,
}
_NOTES_BY_TAGS = {
    ("ins", "del", "moveTo"): "The document has tracked changes, which were read as if accepted.",
    ("vanish",): "The document has hidden text, which is not printed in a question.",
    ("commentReference",): "The document's comments were not read.",
    ("altChunk",): "The document embeds another file, which was not read. Save it again in Word.",
}


def _iter_children(parent: Element, tags: tuple[str, ...]) -> Iterator[Element]:
    """Yield the nearest descendants with `tags`, through wrappers such as content controls."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _SKIPPED_TAGS:
            yield from _iter_children(child, tags)


class _DocumentReader:
    """A converter that visits the paragraphs in order, since list labels depend on it."""

    def __init__(self, package: WordPackage, images: BankImages) -> None:
        self._package, self._images = package, images
        self._styles = StyleSheet(package.parse_related_part("styles"))
        self._numbering = ListNumbering(package.parse_related_part("numbering"))
        self._equations = convert_equations(package.body)
        self._paragraph_count = 0
        self._follows_blank = False
        self._texts: list[str] = []
        self._attributes: list[int | EmbeddedObject] = []

    def read_blocks(self, parent: Element, flags: int = 0) -> list[SourceLine]:
        """Return the lines of the body or table cell `parent`, whose shading is in `flags`."""
        lines: list[SourceLine] = []
        for element in _iter_children(parent, (_PARAGRAPH, _TABLE)):
            if element.tag == _PARAGRAPH:
                lines += self._read_paragraph(element, flags)
            else:
                previous_text = lines[-1].content.text if lines else ""
                lines += convert_table(self._read_rows(element), previous_text.endswith("?"))
                self._follows_blank = False
        return lines

    def _read_rows(self, table: Element) -> list[list[CellLines]]:
        rows = []
        for row in _iter_children(table, (f"{W}tr",)):
            if row.find(f"{W}trPr/{W}del") is not None:
                continue
            skipped_count = parse_integer(get_value(row.find(f"{W}trPr"), "gridBefore"))
            cells: list[CellLines] = [[] for _ in range(min(skipped_count, MAX_COLUMN_SPAN))]
            for cell in _iter_children(row, (f"{W}tc",)):
                self._follows_blank = False
                cells.append(self.read_blocks(cell, get_shading_flag(cell.find(f"{W}tcPr/{W}shd"))))
                span = parse_integer(get_value(cell.find(f"{W}tcPr"), "gridSpan"), 1)
                cells += ([] for _ in range(1, min(span, MAX_COLUMN_SPAN)))
            rows.append(cells)
        return rows

    def _read_paragraph(self, paragraph: Element, flags: int) -> list[SourceLine]:
        properties = paragraph.find(_PARAGRAPH_PROPERTIES)
        if properties is None:
            properties = Element("")
        style_id = get_value(properties, "pStyle")
        style = self._styles.resolve_paragraph_style(style_id)
        flags |= style.flags | get_shading_flag(properties.find(f"{W}shd"))
        self._add_content(paragraph, flags)
        mark = properties.find(_RUN_PROPERTIES)
        if mark is not None and (mark.findall(_DELETION) or mark.findall(_MOVE_SOURCE)):
            return []  # The paragraph mark is deleted, so the content joins the next paragraph.
        self._paragraph_count += 1
        text, attributes = "".join(self._texts), tuple(self._attributes)
        self._texts, self._attributes = [], []
        numbering = properties.find(f"{W}numPr")
        label, indent = "", 0
        if list_id := get_value(numbering, "numId") or style.list_id:
            level = get_value(numbering, "ilvl") or style.list_level
            label, indent = self._numbering.advance_counter(list_id, level, style_id)
        if label and (text.strip() or label[0].isdecimal() or label.startswith("Q")):
            label_flags = self._styles.resolve_run_flags(flags, mark) & ~(FONT_FLAGS | STRIKE)
            text, attributes = f"{label} {text}", (label_flags,) * (len(label) + 1) + attributes
        content = RichText(text, attributes if any(attributes) else ())
        indent = get_indent(properties, indent) // TWIPS_PER_CHARACTER
        return self._split_lines(
            content, indent, parse_outline_level(properties, style.heading_level)
        )

    def _split_lines(self, content: RichText, indent: int, heading_level: int) -> list[SourceLine]:
        """Return a line for each part of a paragraph between soft line breaks."""
        lines, start = [], 0
        for text in content.text.split("\n"):
            line_content = content.slice(start, start + len(text))
            start += len(text) + 1
            if line_content.text:
                line_indent = indent + len(text) - len(text.lstrip())
                lines.append(
                    SourceLine(
                        self._paragraph_count,
                        line_content,
                        self._follows_blank,
                        line_indent,
                        heading_level,
                        is_word=True,
                    )
                )
            self._follows_blank = not line_content.text
        return lines

    def _add_content(self, parent: Element, flags: int) -> None:
        for element in _iter_children(parent, _INLINE_TAGS):
            if element.tag == _RUN:
                self._add_run(
                    element, self._styles.resolve_run_flags(flags, element.find(_RUN_PROPERTIES))
                )
            else:
                for equation in element.iter(f"{M}oMath"):
                    self._add_equation(equation, flags, is_display=equation is not element)

    def _add_run(self, run: Element, flags: int) -> None:
        for child in run:
            tag = child.tag
            if tag == _TEXT:
                self._add_text((child.text or "").replace("\n", " "), flags)
            elif tag == _RUN_PROPERTIES:
                continue
            elif tag in _CHARACTERS:
                self._add_text(_CHARACTERS[tag], flags & ~FONT_FLAGS)
            elif tag == f"{W}sym" and re.fullmatch("[0-9A-Fa-f]{1,4}", child.get(f"{W}char", "")):
                font_flag = get_font_flag(child.get(f"{W}font", ""))
                self._add_text(
                    chr(int(child.get(f"{W}char", ""), 16)), flags & ~FONT_FLAGS | font_flag
                )
            elif flags & HIDDEN:
                continue
            elif tag in (f"{W}drawing", f"{W}pict"):
                if drawing := convert_drawing(child, self._package, self._images):
                    self._add_object(drawing)
            elif tag in _UNREADABLE_OBJECTS:
                self._add_object(_UNREADABLE_OBJECTS[tag])
            elif tag == f"{W}instrText" and re.match(r"(?i)\s*(?:EQ|SYMBOL)\b", child.text or ""):
                self._add_object(_OLD_EQUATION)
            elif tag.endswith(("}AlternateContent", "}Choice")):
                self._add_run(child, flags)

    def _add_text(self, text: str, flags: int) -> None:
        if flags & FONT_FLAGS or (not text.isascii() and any(map(is_private_use, text))):
            for character in text:
                is_glyph_code = flags & FONT_FLAGS or is_private_use(character)
                if decoded := decode_symbol(character, flags) if is_glyph_code else character:
                    self._add_text(decoded, flags & ~FONT_FLAGS)
                else:
                    self._add_object(_UNKNOWN_SYMBOL)
            return
        if not text.isascii():
            text = unicodedata.normalize("NFC", normalize_characters(text))
        if flags & UNDERLINE and text.isspace() and ("\t" in text or len(text) > 2):
            text, flags = f" {BLANK} ", flags & ~UNDERLINE
        self._texts.append(text)
        self._attributes += (flags,) * len(text)

    def _add_object(self, embedded: EmbeddedObject) -> None:
        self._texts.append(OBJECT_CHARACTER)
        self._attributes.append(embedded)

    def _add_equation(self, equation: Element, flags: int, is_display: bool) -> None:
        tex = self._equations.get(equation)
        if isinstance(tex, ProbgenError):
            self._add_object(UnreadableObject(str(tex)))
        elif tex:
            run_flags = [
                self._styles.resolve_run_flags(flags, run.find(_RUN_PROPERTIES))
                | BOLD * any(s.get(f"{M}val") in ("b", "bi") for s in run.iter(f"{M}sty"))
                for run in equation.iter(f"{M}r")
            ]
            node = Equation(tex) if is_display else Math(tex)
            self._add_object(SourceFormula(node, reduce(and_, run_flags) if run_flags else 0))


def read_word_lines(archive: Archive, images: BankImages, notes: list[str]) -> list[SourceLine]:
    """Return the lines of the document in `archive`. Raises ProbgenError if it is unreadable."""
    package = WordPackage(archive)
    for names, note in _NOTES_BY_TAGS.items():
        if any(next(package.body.iter(W + name), None) is not None for name in names):
            notes.append(note)
    try:
        return _DocumentReader(package, images).read_blocks(package.body)
    except RecursionError:
        raise build_corrupt_error() from None
