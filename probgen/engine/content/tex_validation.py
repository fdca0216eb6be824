"""Validation of TeX maths against the subset that all writers support.

Every other command is rejected, so maths cannot execute TeX code.
"""

import re

from probgen.errors import ErrorCode, ProbgenError, build_unknown_name_error
from probgen.model import tex_symbols
from probgen.model.tex_syntax import (
    Command,
    Delimited,
    Environment,
    Nodes,
    TextRun,
    build_tex_error,
    list_child_sequences,
    parse_tex,
    walk_nodes,
)

MAX_TEX_LENGTH = 2000
MAX_COLUMN_COUNT = 10
"""The limit of amsmath's matrices."""
MAX_ROW_COUNT = 20
_STANDALONE_COMMANDS = {
    *tex_symbols.SYMBOLS,
    *tex_symbols.FUNCTIONS,
    *tex_symbols.SPACE_WIDTHS,
    *tex_symbols.STYLE_SWITCHES,
}
COMMANDS = {
    *_STANDALONE_COMMANDS,
    *tex_symbols.ARGUMENT_COUNTS,
    *tex_symbols.TEXT_COMMANDS,
    *(r"\left", r"\right", r"\begin", r"\end"),
}
_LITERAL_PATTERN = re.compile(r"[A-Za-z0-9+\-=<>()\[\]|/.,:;!?'*]|\s+")
_TEXT_PATTERN = re.compile(r"(?:[A-Za-z0-9À-ÖØ-öø-ÿ .,:;!?()\[\]'/+=<>*~€£°-]|\\[%$#&_ ,])*")
_OPERATOR_NAME_PATTERN = re.compile(r"(?:[A-Za-z0-9 -]|\\,)+")
_SYNONYMS = {
    r"\lt": "<", r"\gt": ">", r"\bm": r"\boldsymbol", r"\pmb": r"\boldsymbol",
    r"\cfrac": r"\dfrac", r"\dbinom": r"\binom", r"\tbinom": r"\binom", r"\stackrel": r"\overset",
    r"\mbox": r"\text", r"\textrm": r"\text", r"\textnormal": r"\text", r"\emph": r"\textit",
    r"\mathscr": r"\mathcal", r"\overrightarrow": r"\vec", r"\intercal": r"\top",
    r"\degree": r"^{\circ}", r"\dotsc": r"\ldots", r"\dotsb": r"\cdots", r"\coloneqq": ":=",
    r"\lbrack": "[", r"\rbrack": "]", r"\thinspace": r"\,", r"\nonumber": "", r"\notag": "",
    r"\bmod": r"\;\operatorname{mod}\;", r"\cr": r"\\",
    "−": "-", "–": "-", "’": "'", "′": "'", "\xa0": " ", "²": "^2", "³": "^3", "°": r"^{\circ}",
    "µ": r"\mu", "∆": r"\Delta", "·": r"\cdot", "%": r"\%",
} | {
    symbol.character: name
    for name, symbol in reversed(tex_symbols.SYMBOLS.items())
    if not symbol.character.isascii() and symbol.character != "′"
}  # fmt: skip
"""The supported TeX for each command or character that LaTeX or another writer lacks."""
_REWRITES = [
    (r"\\(begin|end)\s*\{(?:align|eqnarray|split)\*?\}", r"\\\1{aligned}"),
    (r"\\(begin|end)\s*\{gather\*?\}", r"\\\1{gathered}"),
    (r"\\(begin|end)\s*\{smallmatrix\}", r"\\\1{matrix}"),
    (r"\\(?:begin|end)\s*\{(?:equation|displaymath)\*?\}", ""),
    (r"\\\\\s*\[-?[\d.]+ ?(?:pt|mm|cm|em|ex)\]", r"\\\\"),
    (r"\\\\(\s*)(?=[\[*])", r"\\\\\1{}"),  # LaTeX would read an optional argument
    (r"&\s*(=|<|>|\\approx|\\leq?|\\geq?)\s*&(?=.*\\end\{aligned\})", r"&\1 "),
    (r"\\not\s*=", r"\\ne "),
    (r"\\not\s*\\in\b", r"\\notin"),
    (r"\\middle\s*\|", r"\\mid "),
    (r"\{\s*\\(rm|bf|it)\b\s*([^{}]*)\}", r"{\\math\1{\2}}"),
    (r"\{([^{}]+)\\choose\b([^{}]+)\}", r"{\\binom{\1}{\2}}"),
    (r"\{([^{}]+)\\over\b([^{}]+)\}", r"{\\frac{\1}{\2}}"),
]
_REWRITE_HINT = re.compile(r"\\(?:begin|not|middle|rm|bf|it|choose|over)\b")
_TOKEN_PATTERN = re.compile(
    r"(\\(?:text(?:rm|normal|bf|it|tt)?|mbox|emph))(\s*\{[^{}]*\})|\\[A-Za-z]+|\\.|[^\x00-\x24\x26-\x7f]"
)


def normalize_tex(tex: str) -> str:
    """Return `tex` with Unicode symbols and synonyms replaced by supported commands."""

    def replace_token(match: re.Match[str]) -> str:
        if match[1]:
            return _SYNONYMS.get(match[1], match[1]) + re.sub(r"(?<!\\)%", r"\\%", match[2])
        replacement = _SYNONYMS.get(match[0], match[0])
        needs_space = replacement[-1:].isalpha() and match.string[match.end() :][:1].isalpha()
        return f"{replacement} " if needs_space else replacement

    if len(tex) > MAX_TEX_LENGTH:
        raise build_tex_error(tex, f"is longer than {MAX_TEX_LENGTH} characters")
    tex = _TOKEN_PATTERN.sub(replace_token, tex)
    if _REWRITE_HINT.search(tex):
        for pattern, replacement in _REWRITES:
            tex = re.sub(pattern, replacement, tex, flags=re.DOTALL)
    return tex


def validate_tex(tex: str) -> None:
    """Raise `ProbgenError` unless `tex` is well formed and uses only supported commands."""
    if len(tex) > MAX_TEX_LENGTH:
        raise build_tex_error(tex, f"is longer than {MAX_TEX_LENGTH} characters")
    nodes = parse_tex(tex)
    _validate_sequence(tex, nodes)
    for node in walk_nodes(nodes):
        for children in list_child_sequences(node):
            _validate_sequence(tex, children)
        if isinstance(node, str):
            _validate_token(tex, node)
        elif isinstance(node, TextRun):
            is_operator = node.name.startswith(r"\operatorname")
            pattern = _OPERATOR_NAME_PATTERN if is_operator else _TEXT_PATTERN
            if not pattern.fullmatch(node.source):
                cause = f"may hold only plain letters, digits and spaces in {node.name}{{...}}"
                raise build_tex_error(tex, cause)
        elif isinstance(node, Command):
            _validate_arguments(tex, node)
        elif isinstance(node, Environment):
            _validate_environment(tex, node)


def _validate_token(tex: str, token: str) -> None:
    if token in _STANDALONE_COMMANDS or _LITERAL_PATTERN.fullmatch(token):
        return
    if token == r"\hline":
        raise build_tex_error(tex, r"can have \hline only at the start of a row of an array")
    if token[1:].isalpha():
        names = sorted(name for name in COMMANDS if name[1:].isalpha())
        raise build_unknown_name_error("supported maths command", token, names)
    raise build_tex_error(
        tex, f'cannot hold "{token}". Move it outside the $ signs, or use a TeX command'
    )


def _validate_sequence(tex: str, nodes: Nodes) -> None:
    """Validate the nodes that depend on their predecessor: scripts, primes and limits."""
    scripts, previous = "", ""
    for node in nodes:
        name = node if isinstance(node, str) else getattr(node, "name", "{")
        if name.isspace():
            continue
        if (name in ("^", "_") and name in scripts) or (name == "'" and "^" in scripts):
            raise build_tex_error(tex, "has a double subscript or superscript")
        scripts = scripts + name if name in ("^", "_") else ""
        operators = (tex_symbols.LARGE_OPERATORS, tex_symbols.FUNCTIONS, (r"\operatorname*",))
        if name.endswith("limits") and not any(previous in names for names in operators):
            raise build_tex_error(tex, rf"can have {name} only after an operator such as \sum")
        previous = name


def _validate_arguments(tex: str, command: Command) -> None:
    argument = command.arguments[0]
    if any(
        isinstance(node, Delimited) or node == "]" or getattr(node, "name", "") == r"\sqrt"
        for node in walk_nodes(command.root_index)
    ):
        raise build_tex_error(tex, "cannot have brackets or a root in the index of a root")
    if command.name in tex_symbols.DELIMITER_SIZES and not (
        len(argument) == 1 and argument[0] in tex_symbols.DELIMITERS
    ):
        raise build_tex_error(tex, f"needs a bracket or a bar after {command.name}")
    if command.name in (r"\mathbb", r"\mathcal") and not all(
        isinstance(node, str) and re.fullmatch(r"[A-Z\s]+", node) for node in argument
    ):
        raise build_tex_error(tex, f"may hold only capital letters in {command.name}{{...}}")


def _validate_environment(tex: str, environment: Environment) -> None:
    name, column_count = environment.name, max(map(len, environment.rows))
    max_column_count = {"cases": 2, "gathered": 1}.get(name, MAX_COLUMN_COUNT)
    if name == "array":
        if not re.fullmatch(r"\|?(?:[lcr]\|?)+", environment.column_spec):
            raise build_tex_error(
                tex, r"needs l, c or r for each column, as in \begin{array}{l|cc}"
            )
        max_column_count = len(environment.alignments)
    elif environment.rule_indexes:
        _validate_token(tex, r"\hline")
    if column_count > max_column_count or len(environment.rows) > MAX_ROW_COUNT:
        raise build_tex_error(
            tex,
            f"has {len(environment.rows)} rows of up to {column_count} cells, and this {name} may "
            f"have {MAX_ROW_COUNT} of {max_column_count}",
        )


def to_tex_symbol(text: str) -> str:
    """Return an instructor's symbol as validated TeX, with multi-letter names in roman type."""
    symbol = text.strip().strip("$")
    if not symbol:
        raise ProbgenError("a symbol cannot be empty.", ErrorCode.INVALID_VALUE)
    symbol = re.sub(r"^[A-Za-z]{2,}", lambda match: rf"\mathrm{{{match[0]}}}", symbol)
    symbol = re.sub(r"_([A-Za-z0-9]{2,})", r"_{\\mathrm{\1}}", symbol)
    validate_tex(symbol)
    return symbol
