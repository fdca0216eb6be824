"""Conversion of HTML to the document nodes that a reader of the rendered page would see.

Only text, maths and images are taken from the source, so no markup reaches a writer.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from html import unescape
from itertools import count, groupby
from operator import add
from urllib.parse import unquote

from lxml.etree import _Element
from msgspec.structs import replace

from probgen.errors import ProbgenError
from probgen.inputs.banks.html import css
from probgen.inputs.banks.html.blocks import Cell, build_listing, build_table
from probgen.inputs.banks.html.css import Formatting, build_unsupported_error
from probgen.inputs.banks.html.mathml import convert_mathml
from probgen.inputs.banks.html.parser import parse_html
from probgen.inputs.banks.html.pictures import (
    FILE_PREFIX,
    FileReader,
    get_equation_source,
    load_picture,
)
from probgen.inputs.banks.html.runs import Inline, Run, Style, convert_runs
from probgen.inputs.banks.images import BankImages
from probgen.inputs.banks.plain_text import join_spans, normalize_tex
from probgen.model.document import (
    LINK_SCHEMES,
    Block,
    Blocks,
    Bullets,
    Equation,
    Math,
    Paragraph,
    Styled,
    Text,
)

_TAG_STYLES = (
    dict.fromkeys("b strong h1 h2 h3 h4 h5 h6 dt".split(), Style.BOLD)
    | dict.fromkeys("i em u ins mark var cite dfn".split(), Style.ITALIC)
    | dict.fromkeys("code tt kbd samp".split(), Style.CODE)
    | {"sub": Style.SUBSCRIPT, "sup": Style.SUPERSCRIPT}
)
_BLOCK_TAGS = frozenset(
    "p div h1 h2 h3 h4 h5 h6 blockquote center hr dl dt dd li tr td th caption figure figcaption "
    "section article aside header footer address fieldset summary".split()
)
_METADATA_TAGS = frozenset("title meta link base xml colgroup col noscript template".split())
_UNSUPPORTED_TAGS = (
    {"video": "a video", "audio": "a sound recording", "svg": "an SVG drawing"}
    | {"omath": "an equation that was pasted from Word"}
    | dict.fromkeys("iframe frame object embed applet canvas".split(), "an embedded page or object")
    | dict.fromkeys("input select textarea".split(), "a form field")
    | dict.fromkeys("s strike del".split(), "struck-out text")
)
_ROW_CONTAINERS = {
    "table": ("thead", "tbody", "tfoot", "tr"),
    **dict.fromkeys(("thead", "tbody", "tfoot"), ("tr",)),
}
_RENDERED_MATH_CLASSES = frozenset(("katex", "MathJax", "MathJax_SVG", "MathJax_CHTML"))
_WRAPPED_TEXT = re.compile(
    r"((?:<(?:p|div|span)(?: [^>]*+)?>){0,5})([^<]*+)(?:<br ?/?>|</(?:p|div|span)>){0,6}"
)
_TEXT_TAG = re.compile(r"(</?(?:p|br|span|div|strong|em|su[bp]|[bi])(?: [^<>]*+|/)?>)")
"""A tag whose effect does not depend on the text around it."""
_MAX_TEMPLATE_TAG_COUNT = 50
_MIN_TEMPLATE_USE_COUNT = 3
"""Compiling a template costs more than one conversion, so rarer tag sequences are parsed."""
_Template = list[list[tuple[int | None, Formatting]]]
"""For each paragraph, the index and formatting of each text. The index None is a line break."""
_LINE_BREAK = Run("\n")
_HIDDEN_NOTE = "its hidden content is omitted"
_SPECIAL_CHARACTERS = re.compile("[\0-\t\v-\x1f\x7f-\xa0\xad\u200b\ufeff]")
_LIST_STYLE_TYPES = {
    "decimal": "1",
    **dict.fromkeys(("lower-alpha", "lower-latin"), "a"),
    **dict.fromkeys(("upper-alpha", "upper-latin"), "A"),
    "lower-roman": "i",
    "upper-roman": "I",
}
_ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")


def _clean_text(text: str, keep_newlines: bool) -> str:
    """Return `text` with special whitespace as spaces, and without invisible characters."""
    text = text.replace("\xa0", " ")
    if not text.isprintable():
        text = _SPECIAL_CHARACTERS.sub(lambda match: " " if match[0].isspace() else "", text)
    return text if keep_newlines else text.replace("\n", " ")


def _parse_integer(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch(r"\s*-?[0-9]{1,6}\s*", text) else default


def _format_list_number(number: int, list_type: str) -> str:
    label = str(number)
    if list_type in ("a", "A") and 0 < number <= 26:
        label = chr(ord("a") + number - 1)
    elif list_type in ("i", "I") and 0 < number < 40:
        label = "x" * (number // 10) + _ROMAN_UNITS[number % 10]
    return label.upper() if list_type.isupper() else label


def _get_declaration(element: _Element, name: str) -> str:
    style = element.get("style")
    return css.parse_style(style).declarations.get(name, "") if style else ""


class _Converter:
    """The state of one conversion: the finished blocks, and the runs of the open paragraph."""

    def __init__(
        self, images: BankImages, notes: list[str], read_file: FileReader, keep_newlines: bool
    ) -> None:
        self.images, self.notes, self.read_file = images, notes, read_file
        self.keep_newlines = keep_newlines
        self.blocks: list[Block] = []
        self.runs: list[Inline] = []

    def convert_content(self, element: _Element, formatting: Formatting) -> list[Block]:
        """Return the blocks of the content of `element`."""
        self._end_paragraph()
        outer_blocks, self.blocks = self.blocks, []
        self._add_content(element, formatting)
        self._end_paragraph()
        blocks, self.blocks = self.blocks, outer_blocks
        return blocks

    def fill_template(self, template: _Template, texts: list[str]) -> list[Block]:
        """Return the blocks of `texts`, which are the HTML between the tags of `template`."""
        for paragraph in template:
            for index, formatting in paragraph:
                if index is None:
                    self.runs.append(_LINE_BREAK)
                elif text := texts[index]:
                    self._add_text(unescape(text), formatting)
            self._end_paragraph()
        return self.blocks

    def _end_paragraph(self) -> None:
        if self.runs:
            if self.runs[-1] is _LINE_BREAK:
                self.runs.pop()
            self.blocks += convert_runs(self.runs)
            self.runs = []

    def _break_line(self, formatting: Formatting) -> None:
        if not self.runs:
            return
        if not formatting.is_preformatted:
            self._end_paragraph()
        elif isinstance(run := self.runs[-1], Run) and not run.text.endswith("\n"):
            self.runs.append(_LINE_BREAK)

    def _add_text(self, text: str, formatting: Formatting) -> None:
        if formatting.color == formatting.background and not text.isspace():
            self.notes.append(_HIDDEN_NOTE)
        elif formatting.is_preformatted:
            self.runs.append(Run(text.replace("\xa0", " "), formatting.style))
        elif self.runs or not text.isspace():
            self.runs.append(Run(_clean_text(text, self.keep_newlines), formatting.style))

    def _add_content(self, element: _Element, formatting: Formatting) -> None:
        if text := element.text:
            self._add_text(text, formatting)
        for child in element:
            if child.tag == "br":
                self.runs.append(_LINE_BREAK)
            elif child_formatting := self._apply_attributes(child, formatting):
                self._add_element(child, child_formatting)
            if tail := child.tail:
                self._add_text(tail, formatting)

    def _apply_attributes(self, element: _Element, formatting: Formatting) -> Formatting | None:
        """Return the formatting inside `element`, or None if it is hidden."""
        if not (attributes := element.items()):
            return formatting
        inner_formatting = css.apply_attributes(formatting, tuple(attributes))
        # Canvas and MathJax accompany a formula with a hidden copy.
        if not inner_formatting and not element.xpath(
            ".//math | self::*[@class='MathJax_Preview']"
        ):
            self.notes.append(_HIDDEN_NOTE)
        return inner_formatting

    def _add_element(self, element: _Element, formatting: Formatting) -> None:
        tag = str(element.tag)
        if flag := _TAG_STYLES.get(tag):
            if flag & formatting.style & (Style.SUBSCRIPT | Style.SUPERSCRIPT) and element.text:
                raise build_unsupported_error("a nested subscript or superscript outside maths")
            formatting = replace(formatting, style=formatting.style | flag)
        if tag in _BLOCK_TAGS:
            self._break_line(formatting)
            self._add_content(element, formatting)
            self._break_line(formatting)
        elif tag == "u" and not len(element) and (element.text or "").count("\xa0") > 1:
            self._add_text((element.text or "").replace("\xa0", "_"), Formatting())
        elif flag or (tag == "span" and element.get("class") is None):
            self._add_content(element, formatting)
        else:
            self._add_special_element(element, tag, formatting)

    def _add_special_element(self, element: _Element, tag: str, formatting: Formatting) -> None:
        match tag:
            case "img":
                self._add_image(element)
            case "math":
                self._add_math(convert_mathml(element), element.get("display") == "block")
            case "a":
                self._add_link(element, formatting)
            case "ul" | "ol":
                self._add_list(element, formatting)
            case "table":
                self._add_table(element, formatting)
            case "pre" if not formatting.is_preformatted:
                self._add_listing(element, formatting)
            case "q":
                self._add_text("“", formatting)
                self._add_content(element, formatting)
                self._add_text("”", formatting)
            case "details" | "dialog" if element.get("open") is None:
                self.notes.append(_HIDDEN_NOTE)
            case "script" if element.get("type", "").startswith("math/tex"):
                is_display = "display" in element.get("type", "")
                self._add_math(normalize_tex(element.text or ""), is_display)
            case "script":
                self.notes.append("its script is not run")
            case "style":
                if css.HIDING_DECLARATION.search(element.text or ""):
                    raise build_unsupported_error("a style sheet that hides content")
            case _ if tag in _UNSUPPORTED_TAGS:
                raise build_unsupported_error(_UNSUPPORTED_TAGS[tag])
            case _ if not _RENDERED_MATH_CLASSES.isdisjoint(element.get("class", "").split()):
                self._add_rendered_math(element)
            case _ if tag not in _METADATA_TAGS:
                self._add_content(element, formatting)

    def _add_math(self, tex: str, is_display: bool = False) -> None:
        if tex:
            self.runs.append(Equation(tex) if is_display else Math(tex))

    def _add_rendered_math(self, element: _Element) -> None:
        """Add a formula that was pasted as MathJax's or KaTeX's output, unless its TeX follows."""
        sibling = element.getnext()
        if sibling is not None and sibling.get("type", "").startswith("math/tex"):
            return
        if (math := element.find(".//math")) is None:
            raise build_unsupported_error("a pasted formula without its source")
        self._add_math(convert_mathml(math))

    def _add_image(self, element: _Element) -> None:
        if (tex := get_equation_source(element)) is not None:
            self._add_math(normalize_tex(tex))
        elif mathml := element.get("data-mathml"):
            self._add_content(parse_html(mathml), Formatting())
        else:
            self.runs.append(load_picture(element, self.images, self.read_file))

    def _add_link(self, element: _Element, formatting: Formatting) -> None:
        """Add the label of a link, followed by its URL so that it is visible in print."""
        url = "".join(element.get("href", "").split())
        has_image = element.find(".//img") is not None
        if FILE_PREFIX.match(unquote(url)) and not has_image:
            name = unquote(url.partition("?")[0]).rpartition("/")[2]
            raise build_unsupported_error(f'a link to the attached file "{name[:80]}"')
        if has_image or not url.lower().startswith(LINK_SCHEMES):
            if url and not url.startswith("#"):
                self.notes.append("the address of its link is omitted")
            self._add_content(element, formatting)
        elif not len(element) and (element.text or "").strip() in (url, url.rstrip("/")):
            self.runs.append(Styled(url, "link"))
        elif len(element) or element.text:
            self._add_content(element, formatting)
            self.runs += (Run(" ("), Styled(url, "link"), Run(")"))

    def _add_listing(self, element: _Element, formatting: Formatting) -> None:
        self._end_paragraph()
        self._add_content(element, replace(formatting, is_preformatted=True))
        texts = []
        for run in self.runs:
            if not isinstance(run, Run | Styled):
                raise build_unsupported_error("a picture or formula inside preformatted text")
            marker = "^" if isinstance(run, Run) and run.style & Style.SUPERSCRIPT else ""
            texts.append(marker + run.text)
        self.runs = []
        self.blocks += build_listing("".join(texts))

    def _iter_children(
        self, parent: _Element, formatting: Formatting
    ) -> Iterator[tuple[_Element, Formatting]]:
        """Yield the visible children of a list or table, and add any text that is between them."""
        if parent.text:
            self._add_text(parent.text, formatting)
        for child in parent:
            if child_formatting := self._apply_attributes(child, formatting):
                yield child, child_formatting
            if child.tail:
                self._add_text(child.tail, formatting)

    def _add_list(self, element: _Element, formatting: Formatting) -> None:
        self._end_paragraph()
        style_type = _get_declaration(element, "list-style-type")
        list_type = _LIST_STYLE_TYPES.get(style_type) or element.get("type", "1")
        is_numbered = element.tag == "ol" or style_type in _LIST_STYLE_TYPES
        step = 1 if element.get("reversed") is None else -1
        number = _parse_integer(element.get("start"), 1 if step > 0 else len(element))
        is_nested = next(element.iterancestors("ol", "ul"), None) is not None
        start_index = len(self.blocks)
        for child, child_formatting in self._iter_children(element, formatting):
            if child.tag != "li":
                self._add_element(child, child_formatting)
                continue
            content = self.convert_content(child, child_formatting)
            text: Text = ()
            if content and isinstance(content[0], Paragraph):
                text, content = content[0].text, content[1:]
            if is_numbered:
                number = _parse_integer(child.get("value"), number)
                label = _format_list_number(number, list_type)
                self.blocks.append(Paragraph(join_spans((f"{label}. ", *text))))
                number += step
            elif text:
                self.blocks.append(Bullets((text,), is_nested))
            self.blocks += content
        self._end_paragraph()
        self.blocks[start_index:] = _merge_bullets(self.blocks[start_index:])

    def _add_table(self, element: _Element, formatting: Formatting) -> None:
        self._end_paragraph()
        rows = [row for row in self._iter_rows(element, formatting) if row]
        self._end_paragraph()
        self.blocks += build_table(rows)

    def _iter_rows(self, parent: _Element, formatting: Formatting) -> Iterator[list[Cell]]:
        """Yield the rows of a table, a row group or a row. Other content precedes the table."""
        cells = []
        for child, child_formatting in self._iter_children(parent, formatting):
            if child.tag in ("td", "th"):
                cells.append(self._convert_cell(child, child_formatting))
            elif child.tag in _ROW_CONTAINERS.get(str(parent.tag), ()):
                for row in self._iter_rows(child, child_formatting):
                    is_header = child.tag == "thead"
                    yield [cell._replace(is_header=True) for cell in row] if is_header else row
            else:
                self._add_element(child, child_formatting)
        yield cells

    def _convert_cell(self, element: _Element, formatting: Formatting) -> Cell:
        blocks = self.convert_content(element, formatting)
        if not element.keys():
            return Cell(blocks, element.tag == "th")
        align = _get_declaration(element, "text-align") or element.get("align", "")
        return Cell(
            blocks,
            element.tag == "th",
            max(_parse_integer(element.get("colspan"), 1), 1),
            max(_parse_integer(element.get("rowspan"), 1), 1),
            {"left": "l", "right": "r"}.get(align, "c"),
        )


def _merge_bullets(blocks: list[Block]) -> Iterator[Block]:
    """Yield `blocks` with adjacent bulleted lists of one level merged."""
    for is_nested, group in groupby(blocks, lambda block: getattr(block, "is_nested", None)):
        if is_nested is None:
            yield from group
        else:
            lists = (block for block in group if isinstance(block, Bullets))
            yield Bullets(tuple(item for block in lists for item in block.items), is_nested)


class _TemplateRecorder(_Converter):
    """A converter that keeps the runs of each paragraph, in place of its blocks."""

    def __init__(self) -> None:
        super().__init__(images := BankImages(), [], images.read_file, False)
        self.paragraphs: list[list[Inline]] = []

    def _end_paragraph(self) -> None:
        self.paragraphs.append(self.runs)
        self.runs = []


@lru_cache(maxsize=1024)
def _compile_template(tags: tuple[str, ...]) -> _Template | None:
    """Return how `tags` format the texts around them, or None if they have any other effect."""
    placeholders = [str(index) for index in range(len(tags) + 1)]
    source = "".join(map(add, placeholders, (*tags, "")))
    recorder = _TemplateRecorder()
    try:
        recorder.convert_content(parse_html(source), Formatting())
    except ProbgenError:
        return None
    paragraphs = [[run for run in runs if isinstance(run, Run)] for runs in recorder.paragraphs]
    texts = [run.text for runs in paragraphs for run in runs if run is not _LINE_BREAK]
    if recorder.notes or texts != placeholders:
        return None
    return [
        [(None if run is _LINE_BREAK else int(run.text), Formatting(run.style)) for run in runs]
        for runs in paragraphs
    ]


@lru_cache(maxsize=4096)
def _get_use_counter(_tags: tuple[str, ...]) -> Iterator[int]:
    return count(1)


def _find_template(source: str) -> tuple[_Template | None, list[str]]:
    """Return the template of `source`, or None if it needs the parser, and its texts."""
    parts = _TEXT_TAG.split(source, _MAX_TEMPLATE_TAG_COUNT)
    texts = parts[::2]
    text = "".join(texts).replace("\n", "").replace("\xa0", "")
    # The parser has its own rules for control characters and numeric character references.
    if "<" in text or "«" in text or "&#" in text or not text.isprintable():
        return None, texts
    tags = tuple(parts[1::2])
    is_frequent = next(_get_use_counter(tags)) >= _MIN_TEMPLATE_USE_COUNT
    return _compile_template(tags) if is_frequent else None, texts


@lru_cache(maxsize=256)
def _has_no_effect(opening_tags: str) -> bool:
    """Return whether text after `opening_tags` is converted as it would be without them."""
    if opening_tags.count("<") != opening_tags.count(">"):
        return False
    notes: list[str] = []
    converter = _Converter(images := BankImages(), notes, images.read_file, False)
    with suppress(ProbgenError):
        blocks = converter.convert_content(parse_html(f"{opening_tags}x"), Formatting())
        return blocks == [Paragraph(("x",))] and not notes
    return False


@lru_cache(maxsize=1024)
def _convert_unformatted_text(source: str, keep_newlines: bool) -> Blocks:
    text = _clean_text(unescape(source), keep_newlines)
    if "\n" in text or "$" in text or "\\" in text or not text.isascii():
        return tuple(convert_runs([Run(text)]))
    return (Paragraph((text,)),) if (text := " ".join(text.split())) else ()


def convert_html(
    source: str,
    images: BankImages,
    notes: list[str],
    *,
    read_file: FileReader | None = None,
    keep_newlines: bool = False,
) -> Blocks:
    """Return the blocks of the HTML `source`, and append to `notes` what has no effect.

    `read_file` supplies pictures, by default from the bank's directory. If `keep_newlines` is set,
    a newline is a line break. Raises ProbgenError for content that cannot be shown.
    """
    # Most options and feedback are one paragraph of plain text, which needs no parser.
    match = _WRAPPED_TEXT.fullmatch(source)
    if match and "«" not in match[2] and _has_no_effect(match[1]):
        return _convert_unformatted_text(match[2], keep_newlines)
    new_notes: list[str] = []
    converter = _Converter(images, new_notes, read_file or images.read_file, keep_newlines)
    # An editor repeats a few sequences of tags, whose templates need no parser either.
    template, texts = _find_template(source)
    if template:
        return tuple(converter.fill_template(template, texts))
    blocks = converter.convert_content(parse_html(source), Formatting())
    if new_notes:
        notes += [note for note in dict.fromkeys(new_notes) if note not in notes]
    return tuple(blocks)
