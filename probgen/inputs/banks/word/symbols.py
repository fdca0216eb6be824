"""Decoding of the Symbol and Wingdings fonts, which Word stores by glyph code."""

from probgen.inputs.banks.word.styles import DINGBAT_FONT

_PRIVATE_USE_OFFSET = 0xF000
_SYMBOL_CHARACTERS = {
    **dict(enumerate(" !∀#∃%&∋()*+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_", 0x20)),
    **dict(enumerate("αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼", 0x61)),
    **dict(enumerate(" ϒ′≤/∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…", 0xA0)),
    **dict(enumerate("⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊", 0xC4)),
    0x09: "\t",
    0xE5: "∑",
    0xF2: "∫",
}
_DINGBAT_CHARACTERS = {
    **dict.fromkeys((0x6F, 0x70, 0x71, 0x72, 0xA8), "☐"),
    **dict.fromkeys((0x6C, 0x9F, 0xA7), "•"),
    **dict.fromkeys((0x6D, 0xA1), "○"),
    **dict.fromkeys((0xDF, 0xE7), "←"),
    **dict.fromkeys((0xE0, 0xE8), "→"),
    0x20: " ",
    0xFC: "✓",
    0xFE: "☑",
}


def is_private_use(character: str) -> bool:
    """Return whether `character` is a glyph code in the range that Word uses for symbol fonts."""
    return 0 <= ord(character) - _PRIVATE_USE_OFFSET <= 0xFF


def decode_symbol(character: str, flags: int) -> str | None:
    """Return the Unicode for `character` in the font that `flags` names, or None if unknown."""
    code = ord(character) - _PRIVATE_USE_OFFSET * is_private_use(character)
    if code > 0xFF:
        return character
    return (_DINGBAT_CHARACTERS if flags & DINGBAT_FONT else _SYMBOL_CHARACTERS).get(code)
