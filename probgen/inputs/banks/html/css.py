"""Interpretation of the inline CSS and the classes that change what a reader sees."""

import re
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct

from probgen.errors import ErrorCode, ProbgenError
from probgen.inputs.banks.html.runs import Style

HIDING_CLASSES = frozenset(
    "hidden hide d-none invisible sr-only visually-hidden accesshide screenreader-only "
    "hidden-readable collapse MathJax_Preview".split()
)
"""The classes that Moodle's and Canvas's style sheets hide."""
HIDING_DECLARATION = re.compile(
    r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)|mso-hide\s*:\s*all"
    r"|(?:opacity|font-size)\s*:\s*(?:0?\.0+|0)[a-z%]*\s*(?:[;!}]|$)|font-size\s*:\s*[0-2]p[xt]"
    r"|color\s*:\s*(?:transparent|rgba\([^()]*,\s*0\s*\))"
    r"|(?:left|top|text-indent)\s*:\s*-\d{3}|clip\s*:\s*rect)",
    re.IGNORECASE,
)
_COLOR_NAMES = {"white": "#ffffff", "black": "#000000"}
_NO_BACKGROUNDS = ("", "none", "transparent", "inherit", "initial", "unset")
WHITE = _COLOR_NAMES["white"]


class Formatting(Struct, frozen=True):
    """The formatting that an element inherits."""

    style: int = 0
    color: str = ""
    background: str = WHITE
    is_preformatted: bool = False


class InlineStyle(NamedTuple):
    """The effect of a `style` attribute."""

    declarations: dict[str, str]
    is_hidden: bool
    flags: int
    """The `Style` flags that it sets."""
    cleared_flags: int
    color: str
    background: str
    is_struck_out: bool


def normalize_color(color: str) -> str:
    """Return a CSS `color` in a form that is the same for equal colours, or "" for none."""
    color = color.strip().lower()
    if match := re.match(r"rgba?\(\s*(\d{1,3})\W+(\d{1,3})\W+(\d{1,3})\s*(?:,\s*1\s*)?\)", color):
        return "#" + "".join(f"{int(channel):02x}" for channel in match.groups())
    if re.fullmatch("#[0-9a-f]{3}", color):
        return "#" + "".join(digit * 2 for digit in color[1:])
    return "" if color in _NO_BACKGROUNDS else _COLOR_NAMES.get(color, color)


def is_symbol_font(font_family: str) -> bool:
    """Return whether `font_family` starts with Symbol, in which Latin letters print as Greek."""
    return font_family.partition(",")[0].strip(" '\"").lower() == "symbol"


@lru_cache(maxsize=1024)
def parse_style(source: str) -> InlineStyle:
    """Return the effect of the `style` attribute `source`."""
    source = re.sub(r"/\*.*?(?:\*/|$)", "", source.lower(), flags=re.DOTALL)
    pairs = (declaration.partition(":") for declaration in source.split(";"))
    declarations = {name.strip(): value.partition("!")[0].strip() for name, _, value in pairs}
    weight, slant = declarations.get("font-weight"), declarations.get("font-style")
    decoration = declarations.get("text-decoration") or declarations.get("text-decoration-line", "")
    font_family = declarations.get("font-family", "")
    conditions = {
        Style.BOLD: weight in ("bold", "bolder", "600", "700", "800", "900"),
        Style.ITALIC: slant in ("italic", "oblique") or "underline" in decoration,
        Style.OVERLINE: "overline" in decoration,
        Style.SUBSCRIPT: declarations.get("vertical-align") == "sub",
        Style.SUPERSCRIPT: declarations.get("vertical-align") == "super",
        Style.SYMBOL_FONT: is_symbol_font(font_family),
    }
    is_clipped = declarations.get("overflow") == "hidden" and any(
        re.fullmatch(r"[01](px)?|0\D+", declarations.get(name, ""))
        for name in ("width", "height", "max-width", "max-height")
    )
    return InlineStyle(
        declarations,
        is_hidden=is_clipped or bool(HIDING_DECLARATION.search(source)),
        flags=sum(flag for flag, is_set in conditions.items() if is_set),
        cleared_flags=(Style.BOLD if weight in ("normal", "400") else 0)
        | (Style.SYMBOL_FONT if font_family else 0),
        color=normalize_color(declarations.get("color", "")),
        background=normalize_color(
            declarations.get("background-color") or declarations.get("background", "")
        ),
        is_struck_out="line-through" in decoration,
    )


def build_unsupported_error(content: str) -> ProbgenError:
    """Return the error for a question with `content`, such as "a video"."""
    return ProbgenError(
        "it has {content}, which cannot be shown.", ErrorCode.INVALID_VALUE, content=content
    )


@lru_cache(maxsize=1024)
def apply_attributes(
    formatting: Formatting, attribute_pairs: tuple[tuple[str, str], ...]
) -> Formatting | None:
    """Return the formatting inside an element with `attribute_pairs`, or None if it is hidden."""
    attributes = dict(attribute_pairs)
    style = parse_style(attributes.get("style", ""))
    classes = attributes.get("class", "").split()
    if style.is_hidden or "hidden" in attributes or not HIDING_CLASSES.isdisjoint(classes):
        return None
    if style.is_struck_out:
        raise build_unsupported_error("struck-out text")
    flags = formatting.style & ~style.cleared_flags | style.flags
    if is_symbol_font(attributes.get("face", "")):
        flags |= Style.SYMBOL_FONT
    background = (
        style.background
        or normalize_color(attributes.get("bgcolor", ""))
        or next((name for name in classes if name.startswith("bg-")), formatting.background)
    )
    color = style.color or normalize_color(attributes.get("color", "")) or formatting.color
    return Formatting(flags, color, background, formatting.is_preformatted)
