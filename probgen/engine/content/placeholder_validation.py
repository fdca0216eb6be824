"""Detection of double braces that hold an expression, which would be printed unevaluated."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from probgen.engine.content.markdown_syntax import PLACEHOLDER
from probgen.engine.formulas.parser import parse_formula
from probgen.errors import ErrorCode, ProbgenError

_DOUBLE_BRACES = re.compile(r"\{\{([^{}\\\n$]{1,200})\}\}")
_FORMAT_SEPARATOR = re.compile(r"[|:]")
_OPERATOR = re.compile(r"[-−+*×÷/^%<>(\[|:]")
_TEX_ARGUMENT_PREFIX = re.compile(r"(?:\\[A-Za-z]+|[{}\]^_])\s*$")
_WORD = re.compile(r"[A-Za-z]{2}")
MAX_PREFIX_LENGTH = 40


@lru_cache(maxsize=4096)
def _list_expressions(source: str) -> tuple[tuple[str, tuple[str, ...], bool], ...]:
    """Return each text in double braces that is a formula but no placeholder.

    Each comes with its inputs, and with whether its braces are an argument or a base in TeX.
    """
    expressions = []
    for match in _DOUBLE_BRACES.finditer(source):
        if not PLACEHOLDER.fullmatch(match[0]):
            with suppress(ProbgenError):
                formula = parse_formula(_FORMAT_SEPARATOR.split(match[1])[0].strip("= "))
                prefix = source[max(match.start() - MAX_PREFIX_LENGTH, 0) : match.start()]
                is_base = source.startswith(("^", "_"), match.end())
                is_tex_group = is_base or bool(_TEX_ARGUMENT_PREFIX.search(prefix))
                expressions.append((match[1], formula.inputs, is_tex_group))
    return tuple(expressions)


def validate_placeholders(source: str, is_defined: Callable[[str], bool]) -> None:
    """Raise `ProbgenError` if `source` has a formula of only defined names in double braces.

    Other double braces are left to TeX, as in `\\frac{{x + 1}}{2}` where x is not a quantity.
    Braces that TeX does not need are also refused if any name is defined or has several letters,
    since an undefined name is then probably mistyped.
    """
    for content, names, is_tex_group in _list_expressions(source) if "{{" in source else ():
        has_quantity = any(is_defined(name) or _WORD.match(name) for name in names)
        if has_quantity and (not is_tex_group or all(map(is_defined, names))):
            raise _build_expression_error(content)


def validate_prose_braces(prose: str) -> None:
    """Raise `ProbgenError` if `prose`, which is not maths, has an expression in double braces."""
    for content in _DOUBLE_BRACES.findall(prose):
        if _OPERATOR.search(content) and re.search(r"[^\W\d]", content):
            raise _build_expression_error(content)


def _build_expression_error(content: str) -> ProbgenError:
    expression, *formats = _FORMAT_SEPARATOR.split(content)
    if formats and expression.strip().isidentifier():
        template = (
            "the placeholder {placeholder} has an invalid format. Write {{{{{expression}}}}}, "
            "{{{{{expression}|percent}}}} or {{{{{expression}|pvalue}}}}, without spaces. The "
            "decimals come from a formula's places or a given's step."
        )
    else:
        template = (
            "a placeholder takes one name, and {placeholder} has an expression. Add a formula "
            'such as value = "{expression}", and write {{{{value}}}}. If the braces are TeX, '
            "write one pair of them."
        )
    return ProbgenError(
        template,
        ErrorCode.INVALID_SYNTAX,
        placeholder=f"{{{{{content}}}}}",
        expression=expression.strip(),
    )
