"""Finds an installed font for characters that the default fonts lack."""

import re
import unicodedata
from functools import cache

import typst

from probgen.errors import ErrorCode, ProbgenError

NON_LATIN_PATTERN = re.compile(r"[^\x00-\u017f\u2000-\u2026−≈≤≥≠√αβεμρσχΣΔ€]")


def make_missing_font_error(text: str) -> ProbgenError:
    """Return the error that reports that no installed font covers `text`."""
    return ProbgenError(
        'no installed font has "{text}". Install one for that script, such as the free Noto '
        "fonts, or spell it in Latin letters.",
        ErrorCode.MISSING_DEPENDENCY,
        text=text,
    )


@cache
def load_installed_fonts() -> typst.Fonts:
    """Return Typst's bundled fonts together with the system fonts."""
    return typst.Fonts()


@cache
def _read_code_points(path: str, index: int) -> frozenset[int]:
    from fontTools.ttLib import TTFont, TTLibError

    try:
        with TTFont(path, fontNumber=index, lazy=True) as font:
            return frozenset(font.getBestCmap() or ())
    except (OSError, TTLibError):
        return frozenset()


def split_by_font(text: str) -> list[str]:
    """Split `text` into runs, each of which a single installed font covers where possible."""
    if find_font_family(text):
        return [text]
    runs: list[str] = []
    for character in text:
        if runs and (find_font_family(runs[-1] + character) or not find_font_family(runs[-1])):
            runs[-1] += character
        else:
            runs.append(character)
    return runs


@cache
def find_font_family(text: str) -> str | None:
    """Return a font family that covers `text`, or None.

    Noto families are preferred, because Overleaf also has them.
    """
    code_points = {
        ord(character) for character in text if unicodedata.category(character) not in ("Zs", "Cf")
    }
    script = unicodedata.name(text[0], "?").split()[0]
    script = "CJK" if script in ("HANGUL", "HIRAGANA", "KATAKANA") else script

    def rank_font(font: typst.FontInfo) -> tuple[bool, bool, bool, int]:
        name = font.family.upper()
        return script not in name, "NOTO" not in name, "SERIF" not in name, len(name)

    regular_fonts = [
        font
        for font in load_installed_fonts().fonts()
        if font.path and font.style.lower() == "normal" and 350 <= font.weight <= 500
        if re.fullmatch(r"[\w -]+", font.family, re.ASCII)
    ]
    ranked_fonts = sorted(regular_fonts, key=rank_font)
    return next(
        (
            font.family
            for font in ranked_fonts
            if code_points <= _read_code_points(str(font.path), font.index)
        ),
        None,
    )
