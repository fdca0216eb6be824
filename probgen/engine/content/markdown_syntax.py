"""The Markdown dialect: CommonMark with tables and TeX maths, adapted to text about statistics."""

import re

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin

from probgen.errors import ErrorCode, ProbgenError

PLACEHOLDER = re.compile(r"\{\{\s*([\w.=|]+)\s*\}\}")
_BAR, _STAR = "\ue000", "\ue001"
"""Substitutes for a bar that must not end a table cell, and for the asterisks of 5*3*2."""
_RESTORED = str.maketrans({_BAR: "|", _STAR: "*"})
_CODE = re.compile(
    r"^[ \t]*(?P<fence>```+|~~~+)[^`\n]*\n(?s:.*?)(?:^[ \t]*(?P=fence)|\Z)"
    r"|(?<![`\\])(?P<ticks>`+)(?!`)[^\n]*?(?<!`)(?P=ticks)(?!`)",
    re.MULTILINE,
)
_PLACEHOLDER_OR_MATHS = re.compile(
    rf"{PLACEHOLDER.pattern}|\$[^$\s|](?:[^$\n]*[^$\s])?\$(?!\d)|\$\|\w[^$\s]*\|[^$\n]*\$"
)
_LOST_BACKSLASH = re.compile(
    r"[\b\f]|\t(imes|ext|au|heta|ilde|frac|herefore|an\b|op?\b)|\r(ho|ight|angle|floor|ceil|vert)"
    r"|\$[^$\s][^$\n]*\n(eq?|u|abla|eg|otin)\b"
)
"""The remainder of a TeX command whose backslash TOML has read as an escape."""
_LITERAL_LINE_START = re.compile(r"^([ \t]*)(?=# of\b|>[ \t]*[=\d.−-]|___)", re.MULTILINE)
"""Lines such as "# of cases", "> 0.05" and a blank to fill in are text, not block markup."""
_PICTURE_NAME_WITH_SPACES = re.compile(
    r"""(!\[[^\]\n]*\]\()\s*((?:(?!\]\()[^<>"\n])+?\.[A-Za-z]{3,4})(?=(?:\s+["'][^\n]*?["'])?\s*\))"""
)
_LINK_START = re.compile(r"\[[^\n]*?\]\(\s*<?(?:[A-Za-z]{2,}:|www\.|[^()\n]*\.[A-Za-z]{2,5}\b)")
_URL_REMAINDER = re.compile(r"://(?:[^\s<>()|\"”]|\([^\s<>()]*\))+(?<![.,;:!?'’*_\ue001])")
_UNSUPPORTED_SYNTAX = {
    r"(?<!\\)<(?:/(?:[abipsu]|em|strong|su[bp]|div|span|code|pre|center|font|h[1-6]|[ou]l|li|table)>"
    r"|(?:br|hr) ?/?>|img |!--)": (
        "HTML is not supported",
        "Use Markdown, such as **bold**, and TeX maths, such as $x^2$",
    ),
    r"(?<!\\)~~[^~\s][^~\n]*~~": ("strikethrough is not supported", "Remove the tildes"),
    r"(?<!\\)\[\^\w+\]": ("footnotes are not supported", "Put the note in the text"),
    r"(?m)^ *\[[^\]\n]+\]: *<?(?:https?://\S+|\S+\.[A-Za-z]{3,4}\b)": (
        "reference links are not supported",
        "Write the address in the text, as [words](https://example.org)",
    ),
}
_MATHS_DELIMITERS = re.compile(
    r"^(?P<indent>[ \t]*)(?:\$\$(?P<dollars>[^$]+)\$\$|\\\[(?P<brackets>(?:(?!\\[\[\]])[^$])+)\\\]"
    r"|(?P<environment>\\begin\{(?P<name>\w+\*?)\}[^$]{1,2000}?\\end\{(?P=name)\}))[ \t]*$"
    r"|(?<!\$)\$\$(?P<inline_dollars>[^$\s](?:[^$\n]*[^$\s])?)\$\$(?!\$)"
    r"|\\\((?P<parentheses>(?:(?!\\[()])[^$\n])+)\\\)",
    re.MULTILINE,
)
_TEX_SYNTAX = re.compile(r"\\[A-Za-z]|[\^_=]")
_UNSUPPORTED_HINT = re.compile(r"[<~\[]")


def _parse_link(state: StateInline, silent: bool) -> bool:
    """Parse a link only if its destination is a URL or a file name, so E[X](1-p) stays text."""
    return bool(_LINK_START.match(state.src, state.pos)) and rules_inline.link(state, silent)


def _parse_bare_url(state: StateInline, silent: bool) -> bool:
    """Parse a bare URL as a single token, so that its punctuation is not parsed as markup."""
    match = _URL_REMAINDER.match(state.src, state.pos, state.posMax)
    scheme = match and re.search(r"\bhttps?$", state.pending)
    if silent or not match or not scheme:
        return False
    state.pending = state.pending[: scheme.start()]
    state.push("url", "", 0).content = scheme[0] + match[0]
    state.pos = match.end()
    return True


class _MarkdownParser(MarkdownIt):
    """A Markdown parser that does not normalize URLs, which may contain placeholders."""

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link

    def validateLink(self, url: str) -> bool:
        return True  # the conversion to nodes rejects every scheme but http, https and mailto


_parser = (
    _MarkdownParser("zero", {"typographer": True})
    .enable(["emphasis", "backticks", "escape", "newline", "smartquotes", "entity"])
    .enable(["image", "link", "autolink"])
    .enable(["list", "table", "fence", "heading", "lheading", "blockquote", "hr"])
    .use(dollarmath_plugin, allow_space=False, allow_digits=False, allow_labels=False)
)
_parser.inline.ruler.at("link", _parse_link)
_parser.inline.ruler.after("text", "bare_url", _parse_bare_url)


def restore_symbols(text: str) -> str:
    """Return `text` with the private-use substitutes replaced by `|` and `*`."""
    return text.translate(_RESTORED)


def _normalize_maths_delimiters(source: str, *, has_blocks: bool) -> str:
    """Return `source` with LaTeX's other delimiters as dollar signs, and displays as blocks."""

    def replace_match(match: re.Match[str]) -> str:
        escaped = match["brackets"] or match["parentheses"]
        if escaped and not _TEX_SYNTAX.search(escaped):
            return match[0]  # Markdown's escapes for literal brackets
        tex = escaped or match["dollars"] or match["environment"] or match["inline_dollars"]
        if has_blocks and match["indent"] is not None:
            return f"\n{match['indent']}$${tex}$$"
        return f"${' '.join(tex.split())}$"

    has_candidates = "$$" in source or "\\" in source
    return _MATHS_DELIMITERS.sub(replace_match, source) if has_candidates else source


def _preprocess_prose(source: str, *, has_blocks: bool) -> str:
    """Validate non-code text, and return it with literal `|` and `*` characters escaped."""
    if _LOST_BACKSLASH.search(source):
        raise ProbgenError(
            "a backslash was lost. Put text that has backslashes in single quotes: '$\\beta$'.",
            ErrorCode.INVALID_SYNTAX,
        )
    if _UNSUPPORTED_HINT.search(source):
        for pattern, (cause, fix) in _UNSUPPORTED_SYNTAX.items():
            if match := re.search(pattern, source):
                raise ProbgenError(
                    '{cause} in text: "{excerpt}". {fix}.',
                    ErrorCode.INVALID_VALUE,
                    cause=cause,
                    excerpt=match[0].strip()[:60],
                    fix=fix,
                )
        source = _PICTURE_NAME_WITH_SPACES.sub(r"\1<\2>", source)
    source = _normalize_maths_delimiters(source, has_blocks=has_blocks)
    source = re.sub(r"(?<=\d)\*(?=\d)", _STAR, source)
    return _PLACEHOLDER_OR_MATHS.sub(lambda match: match[0].replace("|", _BAR), source)


def _preprocess_source(source: str, *, has_blocks: bool) -> str:
    """Return `source` with `_preprocess_prose` applied outside code spans and fences."""
    fragments, position = [], 0
    for match in (*_CODE.finditer(source), None):
        end = match.start() if match else len(source)
        prose = _preprocess_prose(source[position:end], has_blocks=has_blocks)
        if has_blocks:
            # After a code span, the first line of `prose` does not start a line of the source.
            prefix = "`" if position else ""
            prose = _LITERAL_LINE_START.sub(r"\1\\", prefix + prose).removeprefix(prefix)
        fragments.append(prose)
        if match:
            fragments.append(
                match[0].replace("\\|", "|").replace("|", _BAR) if match["ticks"] else match[0]
            )
            position = match.end()
    return "".join(fragments)


def tokenize_inline(source: str) -> list[Token]:
    """Return the inline tokens of text that has no block structure, such as an option."""
    return (
        _parser.parseInline(_preprocess_source(source.strip(), has_blocks=False))[0].children or []
    )


def tokenize_blocks(source: str) -> list[Token]:
    """Return the block tokens of `source`."""
    source = _preprocess_source(source, has_blocks=True)
    tokens, lines = _parser.parse(source), source.splitlines()
    for start, end in (token.map for token in tokens if token.type == "table_open" and token.map):
        bar_counts = [
            len(re.findall(r"(?<!\\)\|", line.strip().strip("|"))) for line in lines[start:end]
        ]
        if max(bar_counts) > bar_counts[0]:
            raise ProbgenError(
                "a row of the table has more cells than its heading. Match them.",
                ErrorCode.INVALID_VALUE,
            )
    return tokens
