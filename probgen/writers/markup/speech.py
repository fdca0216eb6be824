"""Converts TeX maths to English text for screen readers."""

from itertools import groupby

from probgen.model import tex_symbols
from probgen.model.tex_syntax import (
    Command,
    Delimited,
    Environment,
    Group,
    Node,
    Nodes,
    TextRun,
    parse_tex,
)

TOKEN_WORDS = {
    **{name: symbol.words for name, symbol in tex_symbols.SYMBOLS.items()},
    **dict.fromkeys([*tex_symbols.SPACE_WIDTHS, *tex_symbols.STYLE_SWITCHES], ""),
    "=": "equals",
    "+": "plus",
    "-": "minus",
    "/": "over",
    "*": "star",
    "'": "prime",
    "<": "is less than",
    ">": "is greater than",
    "(": "open bracket",
    ")": "close bracket",
    r"\ln": "natural log of",
    r"\lim": "the limit",
    r"\det": "the determinant of",
}
POWERS = {
    "2": "squared", "3": "cubed", "star": "star", "prime": "prime", "transpose": "transpose",
    "ring": "degrees",
}  # fmt: skip
COMMAND_TEMPLATES = {
    **{name: f"{{0}} {word}" for name, word in tex_symbols.ACCENTS.items()},
    r"\binom": "{0} choose {1},",
    r"\sqrt": "the square root of {0},",
    r"\overset": "{1}, marked {0},",
    r"\underset": "{1}, marked {0},",
    r"\xrightarrow": "to, marked {0},",
    r"\pmod": "modulo {0},",
    "_": "sub {0}",
}
BOUND_TEMPLATES = {"_": "from {0}", "^": "to {0}"}
_RANGED_OPERATORS = {*tex_symbols.LARGE_OPERATORS, r"\lim"}


def to_spoken_text(tex: str) -> str:
    """Return `tex` as English text for a screen reader, or "blank" if the result is empty."""
    return _speak_nodes(parse_tex(tex)).rstrip(", ") or "blank"


def _is_digit(node: Node) -> bool:
    return isinstance(node, str) and node in "0123456789."


def _speak_nodes(nodes: Nodes) -> str:
    words: list[str] = []
    operator = ""
    for is_number, run in groupby(nodes, _is_digit):
        for node in ["".join(map(str, run))] if is_number else run:
            if operator and isinstance(node, Command) and node.name in BOUND_TEMPLATES:
                template = "as {0}" if operator == r"\lim" else BOUND_TEMPLATES[node.name]
                bound = template.format(_speak_nodes(node.arguments[0]))
                words[-1] = f"{words[-1].removesuffix(' of')} {bound} of"
            elif word := _speak_node(node):
                operator = node if isinstance(node, str) and node in _RANGED_OPERATORS else ""
                words.append(word)
    return " ".join(words)


def _speak_node(node: Node) -> str:
    match node:
        case Group(children):
            return _speak_nodes(children)
        case TextRun():
            return node.text.strip()
        case Delimited("|", children, "|"):
            return f"the absolute value of {_speak_nodes(children)} ,"
        case Delimited(left, children, right):
            delimited = (left.strip("."), *children, right.strip("."))
            return _speak_nodes(tuple(filter(None, delimited)))
        case Environment():
            return _speak_environment(node)
        case Command():
            return _speak_command(node)
    return TOKEN_WORDS.get(node, node.lstrip("\\").strip())


def _speak_command(command: Command) -> str:
    name, arguments = command.name, list(map(_speak_nodes, command.arguments))
    if name in tex_symbols.FRACTIONS:
        is_simple = " " not in "".join(arguments)
        return ("{0} over {1}" if is_simple else "the fraction {0}, over {1},").format(*arguments)
    if name == "^":
        return POWERS.get(arguments[0], f"to the power {arguments[0]},")
    if command.root_index:
        return f"the root of index {_speak_nodes(command.root_index)} of {arguments[0]},"
    is_word = all(isinstance(node, str) and len(node) == 1 for node in command.arguments[0])
    if name in tex_symbols.FONTS and is_word:
        return "".join(map(str, command.arguments[0]))
    return COMMAND_TEMPLATES.get(name, "{0}").format(*arguments)


def _speak_environment(environment: Environment) -> str:
    rows = [[_speak_nodes(cell).rstrip(", ") for cell in row] for row in environment.rows]
    if environment.name in ("aligned", "gathered"):
        return "; ".join(" ".join(filter(None, row)) for row in rows)
    lines = [", ".join(filter(None, row)) for row in rows]
    if environment.name == "cases":
        return f"one of these cases: {'; '.join(lines)},"
    noun = "determinant" if environment.name == "vmatrix" else "matrix"
    numbered = "; ".join(f"row {number}: {line}" for number, line in enumerate(lines, 1))
    return f"the {len(rows)} by {len(environment.alignments)} {noun}, {numbered},"
