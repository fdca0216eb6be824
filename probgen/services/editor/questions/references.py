"""Finding and rewriting the names that a problem file's formulas and placeholders use."""

import re
from collections.abc import Callable
from typing import Any

from probgen.engine.content.markdown_syntax import PLACEHOLDER
from probgen.inputs.toml_file import normalize_key

FORMULA_KEYS = ("formula", "expression", "conditions", "also", "methods", "right")
KEYS_BY_FORMULA = ("mistakes", "answer", "accept", "solution", "when", "why")
"""The keys of the tables that map a formula or a condition to a text."""
LOGICAL_OPERATORS = ("and", "or", "not")
_FORMULA_NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*\b(?!\s*\()")
_PLACEHOLDER_NAME = re.compile(r"(=|sym\.)?([^\W\d]\w*)")

Rewriter = Callable[[str], str]


def rewrite_sources(value: Any, on_text: Rewriter, on_formula: Rewriter, key: str = "") -> Any:
    """Return the TOML `value` at `key` with each text and each formula in it rewritten."""
    if isinstance(value, str):
        return on_formula(value) if key in FORMULA_KEYS else on_text(value)
    if isinstance(value, list):
        return [rewrite_sources(item, on_text, on_formula, key) for item in value]
    if not isinstance(value, dict):
        return value
    if key in KEYS_BY_FORMULA:
        return {on_formula(k): rewrite_sources(v, on_text, on_formula) for k, v in value.items()}
    return {k: rewrite_sources(v, on_text, on_formula, normalize_key(k)) for k, v in value.items()}


def rewrite_entry(section: str, entry: Any, on_text: Rewriter, on_formula: Rewriter) -> Any:
    """Return `entry` of `section` rewritten. Every string of a given is a formula."""
    if section == "givens" or (section == "formulas" and isinstance(entry, str)):
        on_text = on_formula
    elif section == "formulas" and isinstance(entry, dict):
        return {
            key: rewrite_sources(
                value,
                on_formula if normalize_key(key) == "when" else on_text,
                on_formula,
                normalize_key(key),
            )
            for key, value in entry.items()
        }
    return rewrite_sources(entry, on_text, on_formula)


def list_formula_names(source: str) -> list[str]:
    """Return the quantity names in a formula or a condition, which need not be valid."""
    return [name for name in _FORMULA_NAME.findall(source) if name not in LOGICAL_OPERATORS]


def list_placeholder_names(source: str) -> list[str]:
    """Return the names that the placeholders in the Markdown `source` start with."""
    matches = map(_PLACEHOLDER_NAME.match, PLACEHOLDER.findall(source))
    return [match[2] for match in matches if match]


def list_entry_names(section: str, entry: Any) -> tuple[list[str], list[str]]:
    """Return the names in the placeholders of `entry`, and the names in its formulas."""
    texts: list[str] = []
    formulas: list[str] = []

    def create_collector(sources: list[str]) -> Rewriter:
        def collect_source(source: str) -> str:
            sources.append(source)
            return source

        return collect_source

    rewrite_entry(section, entry, create_collector(texts), create_collector(formulas))
    return list_placeholder_names("\n".join(texts)), list_formula_names(",".join(formulas))


def create_renamers(old_name: str, new_name: str) -> tuple[Rewriter, Rewriter]:
    """Return functions that rename a quantity in a text, and in a formula."""

    def rename_placeholder(placeholder: re.Match[str]) -> str:
        match = _PLACEHOLDER_NAME.match(placeholder[1])
        if not match or match[2] != old_name:
            return placeholder[0]
        return f"{{{{{match[1] or ''}{new_name}{placeholder[1][match.end() :]}}}}}"

    def rename_input(match: re.Match[str]) -> str:
        return new_name if match[0] == old_name else match[0]

    return (
        lambda source: PLACEHOLDER.sub(rename_placeholder, source),
        lambda source: _FORMULA_NAME.sub(rename_input, source),
    )
