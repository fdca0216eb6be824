"""Applies the page setup, and the styles that html/word.html names, to a Word document."""

from contextlib import suppress
from typing import Any

from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Mm, Pt, RGBColor

from probgen.model.fiducials import PAPER_SIZES
from probgen.writers.markup import labels
from probgen.writers.markup.text_metrics import BOTTOM, RULED_LINE, TEXT_WIDTH, TOP

BORDER_SIDES = ("top", "left", "bottom", "right", "insideH", "insideV")
TABLE_STYLES = {
    # Font size relative to body text, cell side margin in twips, and whether it has borders.
    "Table": (1, 70, True),
    "Small": (0.85, 40, True),
    "Dense": (0.67, 20, True),
    "Formulas": (0.8, 20, False),
    "Layout": (0.2, 30, False),
    "Options": (1, 0, False),
    "Pictures": (1, 0, False),
    "Matching": (1, 40, True),
}
TAB_PLACEHOLDER = "\u2001"
"""An em quad, which stands for the tab after a question's number, because pandoc drops tabs."""
VALUE_ATTRIBUTE = qn("w:val")
INDENT_PER_POINT = 0.8
"""The indentation in millimetres per point of font size."""


def _create_element(tag: str, content: str = "", attributes: str = "") -> Any:
    return parse_xml(f"<w:{tag} {nsdecls('w')} {attributes}>{content}</w:{tag}>")


def _format_borders(sides: tuple[str, ...]) -> str:
    return "".join(f'<w:{side} w:val="single" w:sz="4" w:color="777777"/>' for side in sides)


def apply_text_styles(document: Any, font_size: float) -> None:
    """Set the fonts and paragraph formats of `document` for `font_size`, in points."""
    styles = {style.name.lower(): style for style in document.styles}
    for name, size_increase in (("normal", 0), ("heading 1", 6), ("heading 2", 1.5)):
        font = styles[name].font
        for theme_fonts in font.element.xpath("w:rPr/w:rFonts"):
            theme_fonts.getparent().remove(theme_fonts)
        font.name, font.size, font.bold = (
            "Cambria",
            Pt(font_size + size_increase),
            bool(size_increase),
        )
        font.color.rgb = RGBColor(0, 0, 0)
    styles["verbatim char"].font.size = Pt(font_size - 2)

    def set_paragraph_format(name: str, **settings: object) -> None:
        if name not in styles:
            return
        for key, value in settings.items():
            setattr(styles[name].paragraph_format, key, value)

    indent, no_spacing = Mm(font_size * INDENT_PER_POINT), Pt(0)
    set_paragraph_format("heading 1", space_before=no_spacing)
    set_paragraph_format("body text", space_before=Pt(2), space_after=Pt(2))
    set_paragraph_format("part", left_indent=indent, first_line_indent=-indent, space_before=Pt(5))
    set_paragraph_format("option", left_indent=indent)
    set_paragraph_format("answer", alignment=WD_ALIGN_PARAGRAPH.RIGHT)
    set_paragraph_format(
        "ruled", left_indent=indent, space_before=no_spacing, space_after=no_spacing
    )
    set_paragraph_format("ruled", line_spacing=Mm(RULED_LINE * font_size / 10.5))
    for name in ("first paragraph", "part", "room", "table title", "dense title"):
        set_paragraph_format(name, keep_with_next=True)
    for name in styles.keys() & {"table title", "dense title"}:
        styles[name].font.bold = True
    if "dense title" in styles:
        styles["dense title"].font.size = Pt(6)
    if "ruled" in styles:
        # The schema puts borders before spacing.
        (spacing,) = styles["ruled"].element.xpath("w:pPr/w:spacing")
        spacing.addprevious(_create_element("pBdr", _format_borders(("bottom", "between"))))
    ruled_predicate = '[w:pPr/w:pStyle/@w:val="Ruled"]'
    for line in document.element.xpath(
        f".//w:p{ruled_predicate}[following-sibling::*[1]{ruled_predicate}]"
    ):
        line.pPr.keepNext_val = True


def apply_table_styles(document: Any, font_size: float) -> None:
    """Create a table and a cell style per table kind; pandoc gives all cells one style."""
    used_style_names = document.element.xpath(".//w:tblStyle/@w:val")
    for name, (scale, margin, has_borders) in TABLE_STYLES.items():
        if name not in used_style_names:
            continue
        with suppress(KeyError):
            document.styles[name].delete()
        margin_xml = "".join(
            f'<w:{side} w:w="{margin}" w:type="dxa"/>' for side in ("left", "right")
        )
        borders = ""
        if has_borders:
            borders = f"<w:tblBorders>{_format_borders(BORDER_SIDES)}</w:tblBorders>"
        table = document.styles.add_style(name, WD_STYLE_TYPE.TABLE)
        table.element.append(
            _create_element("tblPr", f"{borders}<w:tblCellMar>{margin_xml}</w:tblCellMar>")
        )
        cell = document.styles.add_style(f"{name} Cell", WD_STYLE_TYPE.PARAGRAPH)
        cell.base_style, cell.font.size = (
            document.styles["Normal"],
            Pt(round(font_size * scale * 2) / 2),
        )
        spacing = cell.paragraph_format
        spacing.space_before = spacing.space_after = Pt(0 if name == "Dense" else 1.5)
        spacing.keep_with_next = name != "Layout"
        paragraph_xpath = f'.//w:tbl[w:tblPr/w:tblStyle/@w:val="{name}"]/w:tr/w:tc/w:p'
        paragraph_xpath += '[not(contains(w:pPr/w:pStyle/@w:val, "Title"))]'
        style_id = cell.style_id
        # Most paragraphs have a style element, which python-docx is slow to look up.
        for style_element in document.element.xpath(f"{paragraph_xpath}/w:pPr/w:pStyle"):
            style_element.set(VALUE_ATTRIBUTE, style_id)
        for paragraph in document.element.xpath(f"{paragraph_xpath}[not(w:pPr/w:pStyle)]"):
            paragraph.style = style_id


def apply_question_styles(document: Any, font_size: float) -> None:
    """Indent the questions of html/word.html, and keep each on one page."""
    styles = {style.name: style for style in document.styles}
    if "Question" not in styles:
        return
    indent, small_spacing = Mm(font_size * INDENT_PER_POINT * 1.1), Pt(1.5)
    option_hang = Mm(font_size * 0.6)
    formats: dict[str, dict[str, object]] = {
        "Question": {"first_line_indent": -indent, "space_before": Pt(7)},
        "Question Text": {},
        "Listed Option": {"left_indent": indent + option_hang, "first_line_indent": -option_hang},
        "Table Gap": {"line_spacing": Pt(2)},
        "Key Line": {"keep_with_next": False, "keep_together": False},
    }
    defaults = {
        "left_indent": indent,
        "space_before": small_spacing,
        "space_after": small_spacing,
        "keep_with_next": True,
        "keep_together": True,
    }
    for name in formats.keys() & styles.keys():
        for key, value in (defaults | formats[name]).items():
            setattr(styles[name].paragraph_format, key, value)
    body = document.element
    for run in body.xpath('.//w:p[w:pPr/w:pStyle/@w:val="Question"]/w:r[w:t]'):
        if TAB_PLACEHOLDER in run.text:
            run.text = run.text.replace(TAB_PLACEHOLDER, "\t")
    for name in ("Options", "Pictures", "Matching"):
        for properties in body.xpath(f'.//w:tblPr[w:tblStyle/@w:val="{name}"]'):
            table_indent = _create_element("tblInd", "", f'w:w="{indent.twips}" w:type="dxa"')
            properties.insert_element_before(table_indent, "w:tblLayout", "w:tblLook")
    for elements in _group_question_elements(body):
        if not any(_get_style_id(element) == "KeyLine" for element in elements):
            _keep_on_one_page(elements)


def _get_style_id(element: Any) -> str:
    return str(element.style or "") if element.tag == qn("w:p") else ""


def _group_question_elements(body: Any) -> list[list[Any]]:
    """Return the paragraphs and tables of each question in the document element `body`."""
    groups: list[list[Any]] = []
    for element in body.xpath("w:body/w:p | w:body/w:tbl"):
        if not groups or _get_style_id(element) in ("Question", "Part", "Heading2"):
            groups.append([])
        groups[-1].append(element)
    return [group for group in groups if _get_style_id(group[0]) == "Question"]


def _keep_on_one_page(elements: list[Any]) -> None:
    """Keep each of `elements` with the next, and allow a page break after the last."""
    for element in elements[:-1]:
        # pandoc separates adjacent tables with an unstyled paragraph.
        if element.tag == qn("w:p") and _get_style_id(element) not in ("Question", "ListedOption"):
            element.get_or_add_pPr().keepNext_val = True
    for paragraph in elements[-1].xpath("self::w:p | w:tr[last()]/w:tc/w:p"):
        paragraph.get_or_add_pPr().keepNext_val = False


def apply_page_setup(section: Any, paper: str, footer_text: str) -> None:
    """Set the paper size, margins and page-numbered footer of `section`."""
    width, height = PAPER_SIZES[paper]
    section.page_width, section.page_height = Mm(width), Mm(height)
    section.left_margin = section.right_margin = Mm((width - TEXT_WIDTH) / 2)
    section.top_margin, section.bottom_margin = Mm(TOP), Mm(BOTTOM)
    section.header_distance = section.footer_distance = Mm(8)
    section.gutter = 0
    footer = section.footer.paragraphs[0]
    footer.add_run(f"{' '.join(filter(str.isprintable, footer_text.split()))} · {labels.PAGE} ")
    footer._p.append(_create_element("fldSimple", "<w:r><w:t>1</w:t></w:r>", 'w:instr="PAGE"'))
