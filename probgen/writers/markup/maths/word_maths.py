"""Rewrites TeX maths so that pandoc's Word equations also display in LibreOffice.

LibreOffice reads an equation as source text of its own language. It therefore shows an error for
an unpaired bracket, a bare bar, an alignment point or a sign that lacks an operand.
"""

from functools import lru_cache

from probgen.model import tex_symbols
from probgen.model.tex_syntax import (
    Command,
    Delimited,
    Environment,
    Group,
    Node,
    Nodes,
    parse_tex,
    serialize_nodes,
)

_EMPTY_OPERAND = "\\text{\u200b}"
_TEXT_CHARACTERS = "|‖∖#&_"
_OPENING_BRACKETS = {")": "(", "]": "["}


@lru_cache(maxsize=4096)
def to_word_tex(tex: str) -> str:
    """Return the TeX to give pandoc for the formula `tex`."""
    tex = tex.replace(r"\displaystyle ", "").replace(r"{\textstyle\sum}", r"\Sigma ")
    return _serialize_nodes(parse_tex(tex))


def _serialize_nodes(nodes: Nodes) -> str:
    return serialize_nodes(_group_nodes(nodes), _replace_node)


def _group_nodes(nodes: Nodes) -> Nodes:
    """Return `nodes` with each pair of brackets as `Delimited`, and limits below their function."""
    result: list[Node] = []
    opening_indexes: list[int] = []
    for node in nodes:
        if isinstance(node, Command) and node.name in tex_symbols.DELIMITER_SIZES:
            node = node.arguments[0][0]
        if node in tex_symbols.STYLE_SWITCHES:
            continue
        follows_function = bool(result) and result[-1] in tex_symbols.LIMIT_FUNCTIONS
        if follows_function and isinstance(node, Command) and node.name == "_":
            node = Command(r"\underset", (*node.arguments, (result.pop(),)))
        elif node in _OPENING_BRACKETS and opening_indexes:
            start = opening_indexes.pop()
            node = Delimited(str(result[start]), tuple(result[start + 1 :]), str(node))
            del result[start:]
        elif node in _OPENING_BRACKETS.values():
            opening_indexes.append(len(result))
        result.append(node)
    return tuple(result)


def _replace_node(node: Node) -> str | None:
    match node:
        case Group(children):
            return f"{{{_serialize_nodes(children)}}}"
        case Delimited(left, children, right):
            return rf"\left{left} {_serialize_nodes(children)}\right{right} "
        case Command(r"\xrightarrow", (label,)):
            return rf"\overset{{{_serialize_nodes(label)}}}{{\text{{⟶}}}}"
        case Command(name, arguments, root_index):
            option = f"[{_serialize_nodes(root_index)}]" if root_index else ""
            return name + option + "".join(f"{{{_serialize_nodes(nodes)}}}" for nodes in arguments)
        case Environment():
            return _serialize_environment(node)
        case "|" | "(" | ")" | "[" | "]":
            return rf"\text{{{node}}}"
        case str() if node in tex_symbols.LIMIT_FUNCTIONS:
            return rf"\text{{{node[1:]}}}\,"
        case str() if (symbol := tex_symbols.SYMBOLS.get(node)) and (
            symbol.character in _TEXT_CHARACTERS
        ):
            return rf"\text{{{node if symbol.character in '#&_' else symbol.character}}}"
    return None


def _serialize_environment(environment: Environment) -> str:
    prefix, alignments = "", environment.alignments
    if environment.name == "aligned":
        # Without the extra column, pandoc writes alignment points instead of a matrix.
        prefix, alignments = _EMPTY_OPERAND, f"{alignments}c"
    body = r" \\ ".join(
        " & ".join(
            prefix + (_serialize_nodes(cell).strip() or _EMPTY_OPERAND)
            for cell in (*row, *[()] * (len(alignments) - len(row)))
        )
        for row in environment.rows
    )
    array = rf"\begin{{array}}{{{alignments}}}{body}\end{{array}}"
    left, right = tex_symbols.ENVIRONMENT_DELIMITERS[environment.name]
    return array if left == "." else rf"\left{left} {array}\right{right} "
