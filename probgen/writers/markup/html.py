"""Renders document text as HTML. Each HTML format supplies its maths and figure renderers."""

import base64
import html
import re
from collections.abc import Callable, Mapping
from typing import Any

from probgen.answer_kinds.registry import get_answer_kind
from probgen.model.document import LINK_SCHEMES, Figure, Math, Picture, Span, Styled
from probgen.writers.markup.templating import Markup, TemplateRenderer
from probgen.writers.markup.text_metrics import has_stacked_notation

_STYLE_TAGS = {"bold": "strong", "italic": "em", "code": "code", "link": "code"}
_INVALID_XML_PATTERN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def replace_invalid_xml_characters(text: str) -> str:
    """Return `text` with a space for each character that XML forbids."""
    return _INVALID_XML_PATTERN.sub(" ", text)


def escape_html(text: str) -> str:
    """Return `text` escaped for HTML and XML."""
    return html.escape(replace_invalid_xml_characters(text))


def to_pixels(tenths_of_mm: int) -> int:
    """Convert `tenths_of_mm` to CSS pixels, at 96 per inch."""
    return round(tenths_of_mm / 254 * 96)


def encode_data_uri(content: bytes, media_type: str) -> str:
    """Return `content` as a base64 data URI."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def encode_logo_uri(design: Mapping[str, bytes]) -> str:
    """Return the logo in `design` as a data URI, or "" if there is none."""
    media_types = {"logo.png": "image/png", "logo.jpg": "image/jpeg"}
    return next(
        (
            encode_data_uri(design[name], media_type)
            for name, media_type in media_types.items()
            if name in design
        ),
        "",
    )


def render_image_tag(figure: Figure | Picture, source_url: str) -> Markup:
    """Return an <img> tag with the size and alternative text of `figure`."""
    size_attributes = f'width="{to_pixels(figure.width)}" height="{to_pixels(figure.height)}"'
    return Markup(
        f'<img src="{escape_html(source_url)}" alt="{escape_html(figure.alt)}" {size_attributes}>'
    )


def create_html_renderer(
    design: Mapping[str, bytes],
    render_math: Callable[[str], str],
    render_figure: Callable[[Figure], Markup],
    escape_text: Callable[[str], str] = escape_html,
    **template_globals: Any,
) -> TemplateRenderer:
    """Return a TemplateRenderer for HTML that uses the given rendering functions."""

    def render_span(span: Span) -> str:
        if isinstance(span, Math):
            return render_math(span.tex)
        if isinstance(span, Styled):
            if span.style == "link" and span.text.lower().startswith(LINK_SCHEMES):
                # A new tab keeps the answers that are typed on this page.
                url = escape_html(span.text).replace("{", "%7B").replace("}", "%7D")
                return (
                    f'<a href="{url}" target="_blank" rel="noreferrer">{escape_text(span.text)}</a>'
                )
            return (
                f"<{_STYLE_TAGS[span.style]}>{escape_text(span.text)}</{_STYLE_TAGS[span.style]}>"
            )
        return escape_text(span)

    def render_equation(tex: str) -> Markup:
        # A binomial coefficient is legible in text style, which keeps its line compact.
        is_stacked = has_stacked_notation(tex.replace(r"\binom", ""))
        return Markup(render_math(rf"\displaystyle {tex}" if is_stacked else tex))

    def render_custom_image(block: Picture) -> Markup:
        media_type = "image/png" if block.name.endswith(".png") else "image/jpeg"
        return render_image_tag(block, encode_data_uri(design.get(block.name, b""), media_type))

    template_globals = {"own_picture": render_custom_image} | template_globals
    return TemplateRenderer(
        render_span,
        design,
        answer_kind=get_answer_kind,
        picture=render_figure,
        equation=render_equation,
        logo_uri=encode_logo_uri(design),
        **template_globals,
    )
