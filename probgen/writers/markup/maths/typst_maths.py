"""Converts TeX maths to Typst maths with tylax.

tylax is the fastest converter with wheels for every platform, but is immature. A test checks that
each workaround is still needed, and therefore fails when tylax changes. Environments, text and the
commands outside `_TYLAX_COMMANDS` are converted here, and pass through tylax as numbered markers.
"""

import re
from collections.abc import Sequence

import tylax

from probgen.model import tex_symbols
from probgen.model.tex_syntax import (
    Command,
    Delimited,
    Environment,
    Node,
    Nodes,
    TextRun,
    list_child_sequences,
    parse_tex,
    serialize_nodes,
)

_OPTIONS = tylax.L2TOptions(frac_to_slash=False)
_PUNCTUATION_PLACEHOLDERS = {",": r"\spadesuit ", ";": r"\clubsuit "}
WORKAROUNDS = [
    (re.compile(r"suit\.spade[.\w]*"), " comma "),
    (re.compile(r"suit\.club[.\w]*"), " semi "),
    (re.compile(r"(?<![\w.])\. (\d+)"), r'".\1"'),
    (re.compile(r"\bsum\b(?![_^])"), 'class("large", inline(sum))'),
    (re.compile(r"\bcolon\b"), 'class("punctuation", colon)'),
    (re.compile(r"\bdivides\b"), "mid(|)"),
    (re.compile(r"\boverline\((\w)\)"), r"macron(\1)"),
]
Workarounds = Sequence[tuple[re.Pattern[str], str]]
_TYLAX_COMMANDS = {
    f"\\{name}"
    for name in "alpha beta gamma delta epsilon varepsilon zeta eta theta kappa lambda mu nu xi pi "
    "rho sigma tau phi varphi chi psi omega Gamma Delta Theta Lambda Pi Sigma Phi Psi Omega sum "
    "times cdot div pm le leq ge geq ne neq approx sim ln log exp min max infty to mid cap cup "
    "dots ldots cdots vdots colon quad , ; %".split()
}
"""The commands without arguments that tylax is known to convert correctly."""
_COMMAND_TEMPLATES = {
    r"\dfrac": "display(frac({0}, {1}))",
    r"\tfrac": "inline(frac({0}, {1}))",
    r"\overset": "attach(limits({1}), t: {0})",
    r"\underset": "attach(limits({1}), b: {0})",
    r"\xrightarrow": "attach(limits(stretch(→, size: #140%)), t: {0})",
    r"\underbrace": "limits(underbrace({0}))",
    r"\overbrace": "limits(overbrace({0}))",
    r"\underline": "underline({0})",
    r"\widetilde": "tilde({0})",
    r"\vec": "arrow({0})",
    r"\dot": "dot({0})",
    r"\ddot": "dot.double({0})",
    r"\mathbb": "bb({0})",
    r"\mathcal": "cal({0})",
    r"\mathsf": "sans(upright({0}))",
    r"\mathtt": "mono({0})",
    r"\boldsymbol": "bold({0})",
    r"\pmod": 'med (op("mod") {0})',
}
_TEXT_TEMPLATES = {
    r"\text": '"{0}"',
    r"\textbf": 'bold("{0}")',
    r"\textit": 'italic("{0}")',
    r"\texttt": 'mono("{0}")',
    r"\operatorname": 'op("{0}")',
    r"\operatorname*": 'op("{0}", limits: #true)',
}
_PLAIN_TEXT_PATTERN = re.compile(r" ?[A-Za-z0-9][A-Za-z0-9 .,:()'-]*")
_MARKER_PATTERN = re.compile(r"#text\[QQ(\d+)QQ\]")
_BAR_CLASSES = {"l": "opening", "r": "closing"}
_ALIGNMENTS = {"l": "&{0}", "c": "{0}", "r": "{0}&"}


def to_typst_math(tex: str, workarounds: Workarounds = WORKAROUNDS) -> str:
    """Convert `tex` to Typst maths, applying `workarounds` outside text segments."""
    converted = _convert_nodes(parse_tex(tex), workarounds)
    return f"display({converted})" if converted and tex.startswith(r"\displaystyle") else converted


def _convert_nodes(nodes: Nodes, workarounds: Workarounds) -> str:
    fragments: list[str] = []
    # An unpaired bracket, as in [0, 1), would end or extend the arguments of Typst's function.
    has_unpaired_bracket = not _has_paired_brackets(nodes)

    def replace_node(node: Node) -> str | None:
        if node in tex_symbols.STYLE_SWITCHES:
            return " " if node.endswith("limits") else ""
        is_escaped = has_unpaired_bracket and node in ("(", ")", "[", "]")
        fragment = f"\\{node}" if is_escaped else _convert_node(node, workarounds)
        if fragment is None:
            # A comma inside \frac or \sqrt would split the arguments of Typst's function.
            return _PUNCTUATION_PLACEHOLDERS.get(node) if isinstance(node, str) else None
        fragments.append(fragment)
        return rf"\text{{QQ{len(fragments) - 1}QQ}}"

    converted: str = tylax.latex_to_typst(serialize_nodes(nodes, replace_node), options=_OPTIONS)
    segments = re.split(r"(#text\[[^]]*\])", converted)
    for pattern, replacement in workarounds:
        segments[::2] = [pattern.sub(replacement, segment) for segment in segments[::2]]

    def insert_fragment(match: re.Match[str]) -> str:
        has_script = match.string[match.end() :].lstrip().startswith(("^", "_"))
        return f" {fragments[int(match[1])]}{'' if has_script else ' '}"

    return _MARKER_PATTERN.sub(insert_fragment, "".join(segments))


def _has_paired_brackets(nodes: Nodes) -> bool:
    """Return whether the brackets are properly nested in `nodes` and in each child sequence."""
    expected_closers: list[str] = []
    for node in nodes:
        if node in ("(", "["):
            expected_closers.append(")" if node == "(" else "]")
        elif (
            node in (")", "]") and not (expected_closers and expected_closers.pop() == node)
        ) or not all(map(_has_paired_brackets, list_child_sequences(node))):
            return False
    return not expected_closers


def _convert_node(node: Node, workarounds: Workarounds) -> str | None:
    """Return the Typst maths of `node`, or None if tylax converts it."""

    def convert_argument(nodes: Nodes) -> str:
        return _convert_nodes(nodes, workarounds).strip() or '""'

    match node:
        case str() if node not in _TYLAX_COMMANDS:
            return _convert_token(node)
        case TextRun(name, source) if name != r"\text" or not _PLAIN_TEXT_PATTERN.fullmatch(source):
            return _TEXT_TEMPLATES[name].format(node.text.strip() or " ")
        case Command(name, arguments) if name in _COMMAND_TEMPLATES:
            return _COMMAND_TEMPLATES[name].format(*map(convert_argument, arguments))
        case Command(name, ((str(delimiter),),)) if name in tex_symbols.DELIMITER_SIZES:
            size = tex_symbols.DELIMITER_SIZES[name]
            return f"stretch({_escape_delimiter(delimiter) or 'zws'}, size: #{size}em)"
        case Command(name, (argument,)) if name in tex_symbols.FONTS and not argument:
            return '""'
        case Command(_, (radicand,), root_index) if root_index:
            return f"root({convert_argument(root_index)}, {convert_argument(radicand)})"
        case Delimited("|", children, "|"):
            return f"abs({convert_argument(children)})"
        case Delimited(left, children, right):
            content = convert_argument(children)
            return f"lr({_escape_delimiter(left)} {content} {_escape_delimiter(right)})"
        case Environment():
            return _format_matrix(node, [list(map(convert_argument, row)) for row in node.rows])
    return None


def _convert_token(token: str) -> str | None:
    if token in tex_symbols.FUNCTIONS:
        return token[1:]
    if token in tex_symbols.SPACE_WIDTHS:
        return f"#h({tex_symbols.SPACE_WIDTHS[token]}em)"
    if token in tex_symbols.SYMBOLS or token == "|":
        character = tex_symbols.get_delimiter_character(token)
        if character in "|‖":  # Typst would space a bar as a relation
            return f'class("{_BAR_CLASSES.get(token[1:2], "normal")}", \\{character})'
        return (
            f"\\{character}"
            if character.isascii() or token in tex_symbols.DELIMITERS
            else character
        )
    return None


def _escape_delimiter(delimiter: str) -> str:
    character = tex_symbols.get_delimiter_character(delimiter)
    return character and f"\\{character}"


def _format_equation_cell(index: int, cell: str) -> str:
    return f"quad display({cell})" if index and not index % 2 else f"display({cell})"


def _format_matrix(environment: Environment, rows: list[list[str]]) -> str:
    left, right = map(
        tex_symbols.get_delimiter_character, tex_symbols.ENVIRONMENT_DELIMITERS[environment.name]
    )
    delimiters = ", ".join(f'"{character}"' if character else "none" for character in (left, right))
    options = f"delim: #({delimiters})"
    if environment.name in ("aligned", "gathered"):
        lines = [" & ".join(map(_format_equation_cell, range(len(row)), row)) for row in rows]
        options += ", row-gap: #0.6em"
    else:
        alignments = environment.alignments
        lines = [
            ", ".join(
                _ALIGNMENTS[alignment].format(cell)
                for alignment, cell in zip(alignments, row, strict=False)
            )
            for row in rows
        ]
        options += ", row-gap: #0.35em, column-gap: #0.9em"
    horizontal = [index for index in environment.rule_indexes if 0 < index < len(rows)]
    column_count = max(map(len, rows))
    vertical = [index for index in environment.column_rule_indexes if 0 < index < column_count]
    if horizontal or vertical:
        hline, vline = ("".join(f"{i}," for i in indexes) for indexes in (horizontal, vertical))
        options += f", augment: #(hline: ({hline}), vline: ({vline}), stroke: 0.4pt)"
    return f"display(mat({options}, {'; '.join(lines)};))"
