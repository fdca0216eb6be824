"""Interpolation of placeholders into parsed Markdown, so values are never parsed as markup."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache

from msgspec.structs import replace

from probgen.engine.content.markdown import parse_blocks, parse_inline
from probgen.engine.content.markdown_syntax import PLACEHOLDER
from probgen.engine.content.placeholder_validation import validate_prose_braces
from probgen.errors import ErrorCode, ProbgenError
from probgen.model.document import (
    Block,
    Bullets,
    Equation,
    Listing,
    Math,
    Paragraph,
    Picture,
    Span,
    Styled,
    Table,
    Text,
)
from probgen.model.plain_text import to_plain_text as to_plain_text
from probgen.model.tex_syntax import Command, parse_tex, walk_nodes

PlaceholderResolver = Callable[[str], Text]
Glossary = tuple[tuple[str, str], ...]
NUMBER_PATTERN = re.compile(r"[−-]?\d*\.?\d+")
_SCIENTIFIC_TEX = re.compile(r"(-?[\d.]+) \\times 10\^\{(-\d+)\}")
_NUMERIC_TEX = re.compile(r"(?:[=<] )?-?[\d.]+(?:e-\d+)?")


@lru_cache(maxsize=4096)
def apply_glossary(source: str, glossary: Glossary) -> str:
    """Return `source` with each built-in term replaced by the course's term in `glossary`.

    Placeholders are skipped, so user data is never changed.
    """
    if not glossary:
        return source
    replacements, pattern = _compile_glossary(glossary)
    return pattern.sub(lambda match: replacements.get(match[0], match[0]), source)


@lru_cache(maxsize=8)
def _compile_glossary(glossary: Glossary) -> tuple[dict[str, str], re.Pattern[str]]:
    replacements = {
        convert_case(built_in_term): convert_case(course_term)
        for built_in_term, course_term in glossary
        for convert_case in (str.capitalize, str)
    }
    return replacements, re.compile(
        rf"{PLACEHOLDER.pattern}|\b(?:{'|'.join(map(re.escape, replacements))})\b"
    )


@lru_cache(maxsize=4096)
def _is_command_argument(source: str, offset: int) -> bool:
    """Return whether the placeholder at `offset` is an argument without braces, as in x^{{k}}."""
    marked = PLACEHOLDER.sub("0", source[:offset]) + PLACEHOLDER.sub("@", source[offset:], count=1)
    marked = PLACEHOLDER.sub("0", marked).replace("{@}", "{0}")
    commands = (node for node in walk_nodes(parse_tex(marked)) if isinstance(node, Command))
    return any(("@",) in command.arguments for command in commands)


def _interpolate_maths(source: str, resolve: PlaceholderResolver) -> str:
    def replace_placeholder(match: re.Match[str]) -> str:
        fragments = []
        is_before_power = source[match.end() :].lstrip().startswith("^")
        for span in resolve(match[1]):
            if isinstance(span, Math):
                is_operand = source[: match.start()].rstrip().endswith("/") or is_before_power
                needs_parentheses = is_operand and bool(_SCIENTIFIC_TEX.fullmatch(span.tex))
                fragments.append(f"({span.tex})" if needs_parentheses else span.tex)
            elif isinstance(span, str) and NUMBER_PATTERN.fullmatch(span):
                is_after_operator = source[: match.start()].rstrip().endswith(("+", "-", r"\times"))
                needs_parentheses = span[0] in "−-" and (is_after_operator or is_before_power)
                fragments.append((f"({span})" if needs_parentheses else span).replace("−", "-"))
            else:
                raise ProbgenError(
                    "{placeholder} is words, not a number. Move it outside the $ signs.",
                    ErrorCode.INVALID_VALUE,
                    placeholder=match[0],
                )
        # The space keeps a command such as \sigma apart from a letter that follows.
        tex = "".join(fragments)
        if len(tex) > 1 and _is_command_argument(source, match.start()):
            return f"{{{tex}}}"
        return tex if NUMBER_PATTERN.fullmatch(tex.strip("()")) else f" {tex} "

    return " ".join(PLACEHOLDER.sub(replace_placeholder, source).split())


_split_at_placeholders = lru_cache(maxsize=4096)(PLACEHOLDER.split)


def _format_literal_span(span: Span) -> str:
    """Return `span` as plain text, in which a number is never TeX: 3e-12, or < 0.001."""
    if isinstance(span, Math):
        text = _SCIENTIFIC_TEX.sub(r"\1e\2", span.tex)
        if _NUMERIC_TEX.fullmatch(text):
            return text
    return to_plain_text((span,)).replace("−", "-")


def interpolate_literal(source: str, resolve: PlaceholderResolver) -> str:
    """Return text that is not Markdown with its placeholders replaced, using ASCII minus signs."""
    return PLACEHOLDER.sub(
        lambda match: "".join(map(_format_literal_span, resolve(match[1]))), source
    )


def _interpolate_spans(template: Text, resolve: PlaceholderResolver) -> Text:
    spans: list[Span] = []
    for span in template:
        if isinstance(span, Math):
            spans.append(Math(_interpolate_maths(span.tex, resolve)))
            continue
        if isinstance(span, Styled) and span.style in ("code", "link"):
            spans.append(Styled(interpolate_literal(span.text, resolve), span.style))
            continue
        text, style = (span, None) if isinstance(span, str) else (span.text, span.style)
        for index, fragment in enumerate(_split_at_placeholders(text)):
            if "{{" in fragment:
                validate_prose_braces(fragment)
            for resolved_span in resolve(fragment) if index % 2 else (fragment,):
                if not isinstance(resolved_span, str):
                    spans.append(resolved_span)
                elif style and resolved_span:
                    spans.append(Styled(resolved_span, style))
                elif spans and isinstance(spans[-1], str):
                    # An empty placeholder between two sentences must not leave two spaces.
                    spans[-1] += (
                        resolved_span.lstrip(" ") if spans[-1].endswith(" ") else resolved_span
                    )
                elif resolved_span:
                    spans.append(resolved_span)
    return tuple(spans)


def render_inline(source: str, resolve: PlaceholderResolver) -> Text:
    """Parse `source` as inline Markdown, and replace its placeholders using `resolve`."""
    template = parse_inline(source)
    return _interpolate_spans(template, resolve) if "{{" in source else template


def render_blocks(
    source: str, resolve: PlaceholderResolver, pictures: Mapping[str, Picture]
) -> list[Block]:
    """Parse `source` as Markdown blocks, and replace its placeholders using `resolve`.

    `pictures` has the images that `source` may reference, by file name.
    """
    blocks: list[Block] = []
    for block in parse_blocks(source):
        match block:
            case Paragraph(text):
                blocks.append(Paragraph(_interpolate_spans(text, resolve)))
            case Equation(maths):
                blocks.append(Equation(_interpolate_maths(maths, resolve)))
            case Listing(lines):
                blocks.append(Listing(tuple(interpolate_literal(line, resolve) for line in lines)))
            case Bullets(items, is_nested):
                blocks.append(
                    Bullets(tuple(_interpolate_spans(item, resolve) for item in items), is_nested)
                )
            case Table(align, header, rows, style):
                header, *body = (
                    tuple(_interpolate_spans(cell, resolve) for cell in row)
                    for row in (header, *rows)
                )
                blocks.append(Table(align, header, tuple(body), style))
            case Picture(name, alt, width):
                if name not in pictures:
                    raise ProbgenError(
                        'the picture "{name}" must be named in full in the file.',
                        ErrorCode.INVALID_VALUE,
                        name=name,
                    )
                picture = pictures[name]
                height = picture.height * width // picture.width if width else picture.height
                blocks.append(
                    replace(
                        picture, alt=alt or picture.alt, width=width or picture.width, height=height
                    )
                )
    return blocks


def join_sentences(*sentences: str) -> str:
    """Return the non-empty `sentences`, joined by spaces."""
    return " ".join(filter(None, map(str.strip, sentences)))
