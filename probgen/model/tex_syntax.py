"""Parsing of TeX maths to a syntax tree, which the engine validates and the writers convert."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

from probgen.errors import ErrorCode, ProbgenError
from probgen.model.tex_symbols import (
    ARGUMENT_COUNTS,
    DELIMITERS,
    ENVIRONMENT_DELIMITERS,
    TEXT_COMMANDS,
)

MAX_DEPTH = 20
_TOKEN_PATTERN = re.compile(r"\\operatorname\*|\\[A-Za-z]+|\\.|\s+|.", re.DOTALL)
_TERMINATORS = ("}", "&", r"\\", r"\end", r"\right")
_UNEXPECTED_TOKEN_CAUSES = {
    "}": "has a } too many",
    "&": r"has & outside a matrix or \begin{aligned}. Write \& for the sign itself",
    r"\\": r"has \\ outside a matrix. Put several lines in \begin{aligned} … \end{aligned}",
    r"\end": r"needs a \begin for each \end",
    r"\right": r"needs a \left for each \right",
}


class Group(NamedTuple):
    """Nodes between braces."""

    children: "Nodes"


class Command(NamedTuple):
    """A command with its arguments. A superscript is the command "^", and a subscript "_"."""

    name: str
    arguments: "tuple[Nodes, ...]"
    root_index: "Nodes" = ()
    r"""The optional argument of \sqrt."""


class TextRun(NamedTuple):
    r"""A command such as \text, whose argument `source` is not maths."""

    name: str
    source: str

    @property
    def text(self) -> str:
        """The characters that it prints."""
        return re.sub(r"\\[ ,]|~", " ", self.source).replace("\\", "")


class Delimited(NamedTuple):
    r"""Nodes between \left and \right."""

    left: str
    children: "Nodes"
    right: str


class Environment(NamedTuple):
    """A matrix, or another grid of cells."""

    name: str
    rows: "tuple[tuple[Nodes, ...], ...]"
    column_spec: str = ""
    """For an array, one of l, c and r for each column, with | for a rule."""
    rule_indexes: tuple[int, ...] = ()
    r"""The index of the row below each \hline."""

    @property
    def alignments(self) -> str:
        """One of l, c and r for each column."""
        pattern = {"aligned": "rl", "cases": "l"}.get(self.name, "c")
        column_count = max(map(len, self.rows))
        return self.column_spec.replace("|", "") or (pattern * column_count)[:column_count]

    @property
    def column_rule_indexes(self) -> list[int]:
        """The index of the column to the right of each vertical rule."""
        offsets = (match.start() for match in re.finditer(r"\|", self.column_spec))
        return [offset - count for count, offset in enumerate(offsets)]


Node = str | Group | Command | TextRun | Delimited | Environment
"""A string is one character, a run of whitespace, or a command without arguments."""
Nodes = tuple[Node, ...]


def build_tex_error(tex: str, cause: str) -> ProbgenError:
    """Return the error that reports `cause` for the formula `tex`."""
    return ProbgenError(
        'the maths "{tex}" {cause}.', ErrorCode.INVALID_SYNTAX, tex=tex[:80], cause=cause
    )


class _Parser:
    """A recursive descent parser of one formula."""

    def __init__(self, tex: str) -> None:
        self.tex = tex
        self.tokens: list[str] = _TOKEN_PATTERN.findall(tex)[::-1]

    def peek_token(self) -> str:
        """Skip whitespace, and return the next token or "" without consuming it."""
        while self.tokens and self.tokens[-1].isspace():
            self.tokens.pop()
        return self.tokens[-1] if self.tokens else ""

    def accept_token(self, token: str) -> bool:
        """Consume the next token if it is `token`, and return whether it was."""
        return self.peek_token() == token and bool(self.tokens.pop())

    def expect_token(self, token: str, cause: str) -> None:
        """Consume `token`, or raise an error with `cause`."""
        if not self.accept_token(token):
            is_misplaced = self.peek_token() in ("&", r"\\")
            raise build_tex_error(
                self.tex, _UNEXPECTED_TOKEN_CAUSES[self.peek_token()] if is_misplaced else cause
            )

    def parse_nodes(self, depth: int, terminators: Collection[str] = _TERMINATORS) -> Nodes:
        """Return the nodes before the next of `terminators`."""
        nodes = []
        while self.tokens and self.tokens[-1] not in terminators:
            nodes.append(self._parse_node(depth))
        return tuple(nodes)

    def _parse_node(self, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise build_tex_error(self.tex, "nests too deeply")
        token = self.tokens.pop()
        if token == "{":
            children = self.parse_nodes(depth + 1)
            self.expect_token("}", "lacks a closing }")
            return Group(children)
        if token in ARGUMENT_COUNTS:
            root_index: Nodes = ()
            if token == r"\sqrt" and self.accept_token("["):
                root_index = self.parse_nodes(depth + 1, (*_TERMINATORS, "]"))
                self.expect_token("]", "lacks a closing ]")
            arguments = tuple(self._parse_argument(depth) for _ in range(ARGUMENT_COUNTS[token]))
            return Command(token, arguments, root_index)
        if token in TEXT_COMMANDS:
            return TextRun(token, self._read_braced_text(token))
        if token == r"\left":
            left, children = self._read_delimiter(token), self.parse_nodes(depth + 1)
            self.expect_token(r"\right", r"needs a \right for each \left")
            return Delimited(left, children, self._read_delimiter(r"\right"))
        return self._parse_environment(depth + 1) if token == r"\begin" else token

    def _parse_argument(self, depth: int) -> Nodes:
        if self.peek_token() in ("", "^", "_", *_TERMINATORS):
            raise build_tex_error(self.tex, "lacks something after a command, ^ or _")
        node = self._parse_node(depth + (self.tokens[-1] != "{"))
        return node.children if isinstance(node, Group) else (node,)

    def _read_delimiter(self, command: str) -> str:
        if self.peek_token() not in DELIMITERS:
            raise build_tex_error(self.tex, f"needs a bracket, a bar or a point after {command}")
        return self.tokens.pop()

    def _read_braced_text(self, command: str) -> str:
        self.expect_token("{", f"needs braces after {command}")
        characters = []
        while self.tokens and self.tokens[-1] != "}":
            characters.append(self.tokens.pop())
        self.expect_token("}", "lacks a closing }")
        return "".join(characters)

    def _parse_environment(self, depth: int) -> Environment:
        name = self._read_braced_text(r"\begin")
        if name not in ENVIRONMENT_DELIMITERS:
            names = ", ".join(ENVIRONMENT_DELIMITERS)
            raise build_tex_error(self.tex, f'cannot begin "{name[:20]}". Choose from: {names}')
        column_spec = self._read_braced_text(r"\begin{array}") if name == "array" else ""
        rows: list[tuple[Nodes, ...]] = []
        rule_indexes = []
        while not rows or self.accept_token(r"\\"):
            while self.accept_token(r"\hline"):
                rule_indexes.append(len(rows))
            if rows and self.peek_token() == r"\end":
                break
            cells = [self.parse_nodes(depth)]
            while self.accept_token("&"):
                cells.append(self.parse_nodes(depth))
            rows.append(tuple(cells))
        cause = rf"needs \end{{{name}}}"
        self.expect_token(r"\end", cause)
        if self._read_braced_text(r"\end") != name:
            raise build_tex_error(self.tex, cause)
        return Environment(name, tuple(rows), column_spec.replace(" ", ""), tuple(rule_indexes))


@lru_cache(maxsize=2048)
def parse_tex(tex: str) -> Nodes:
    """Return the syntax tree of `tex`. Raise `ProbgenError` if its structure is malformed."""
    parser = _Parser(tex)
    nodes = parser.parse_nodes(0)
    if token := parser.peek_token():
        raise build_tex_error(tex, _UNEXPECTED_TOKEN_CAUSES[token])
    return nodes


def list_child_sequences(node: Node) -> list[Nodes]:
    """Return each sequence of nodes that `node` directly contains."""
    if isinstance(node, Command):
        return [node.root_index, *node.arguments]
    if isinstance(node, Environment):
        return [cell for row in node.rows for cell in row]
    return [node.children] if isinstance(node, Group | Delimited) else []


def walk_nodes(nodes: Nodes) -> Iterator[Node]:
    """Yield `nodes` and all their descendants."""
    for node in nodes:
        yield node
        for children in list_child_sequences(node):
            yield from walk_nodes(children)


def count_tex_rows(tex: str) -> int:
    """Return the number of rows in the tallest environment of `tex`, or 1 if it has none."""

    def count_rows(nodes: Nodes) -> int:
        counts = (
            sum(max(map(count_rows, row)) for row in node.rows)
            if isinstance(node, Environment)
            else max(map(count_rows, list_child_sequences(node)), default=1)
            for node in nodes
        )
        return max(counts, default=1)

    return count_rows(parse_tex(tex)) if r"\begin" in tex else 1


def serialize_nodes(nodes: Nodes, replace_node: Callable[[Node], str | None]) -> str:
    """Return the TeX of `nodes`, with every argument in braces.

    `replace_node` returns the TeX to write for a node, or None to keep it. It must replace each
    `Environment`.
    """

    def serialize_node(node: Node) -> str:
        if (replacement := replace_node(node)) is not None:
            return replacement
        match node:
            case Group(children):
                return f"{{{serialize_nodes(children, replace_node)}}}"
            case Command(name, arguments, root_index):
                option = f"[{serialize_nodes(root_index, replace_node)}]" if root_index else ""
                groups = (serialize_nodes(argument, replace_node) for argument in arguments)
                return name + option + "".join(f"{{{group}}}" for group in groups)
            case TextRun(name, source):
                return f"{name}{{{source}}}"
            case Delimited(left, children, right):
                return rf"\left{left} {serialize_nodes(children, replace_node)}\right{right} "
        assert isinstance(node, str)
        return node

    tex = "".join(map(serialize_node, nodes))
    return f"{{}}{tex}" if tex.lstrip().startswith(("^", "_")) else tex  # a script needs a base
