"""Rendering of a question's Markdown, with its placeholders and the course's glossary."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

from probgen.engine.builder.printed_values import PrintedValueTracker
from probgen.engine.builder.quantities import QuantityRegistry
from probgen.engine.content import interpolation
from probgen.engine.content.markdown import requires_block_parsing
from probgen.engine.content.placeholder_validation import validate_placeholders
from probgen.engine.formulas.graph import Mistake
from probgen.engine.formulas.printed_expression import format_number
from probgen.engine.numeric.exact import Column, Real
from probgen.engine.numeric.rounding import Numeral
from probgen.engine.solutions.worked_steps import SymbolResolver
from probgen.errors import ErrorCode, ProbgenError, build_unknown_name_error
from probgen.model.document import Block, Blocks, Math, Paragraph, Picture, Text, to_unicode_minus
from probgen.model.record import PartTask

Content = str | Block | Callable[[], Block]
"""Markdown, a block, or a function that creates a block lazily."""
Placeholder: TypeAlias = (
    "str | int | Math | Text | Callable[..., Placeholder] | Mapping[str, Placeholder]"
)
"""Text, a function that returns it, or a namespace of placeholders, as in `{{x.name}}`.

A function takes no argument, or a `Numeral` if it is used as a filter.
"""
MIN_P_VALUE_DECIMAL_PLACES = 3
"""The decimals of the largest bound that the `pvalue` filter prints for a formula."""


class TextRenderer:
    """A renderer of a question's Markdown to document nodes."""

    def __init__(
        self,
        quantities: QuantityRegistry,
        printed: PrintedValueTracker,
        pictures: Mapping[str, Picture],
    ) -> None:
        self._quantities = quantities
        self._printed = printed
        self._pictures = pictures
        self.placeholders: dict[str, Placeholder] = {}
        self.glossary: interpolation.Glossary = ()
        self._suspended_glossary: interpolation.Glossary = ()
        self.mistake_glossary: interpolation.Glossary = ()
        """The notation's symbols, as replacements in the plain-text explanations of mistakes."""
        self.redundant_blocks: list[Block] = []
        """The exhibits to omit because an earlier problem has shown them."""

    def _resolve_placeholder(self, placeholder: str) -> Text:
        name, _, filter_name = placeholder.partition("|")
        if filter_name:
            return self._apply_filter(filter_name, name)
        if interpolation.NUMBER_PATTERN.fullmatch(name):
            return (name,)  # a literal that the instructor intends for every version
        printed, evaluator = self._printed, self._quantities.evaluator
        if (quantity := name.removeprefix("=")) in printed.bounded_names:
            return self._render_bound(quantity, printed.emit_numeral(quantity).decimal_places)
        if name.startswith("="):
            relation = "=" if self._quantities.is_printed_exactly(name[1:]) else r"\approx"
            return (Math(f"{relation} {format_number(printed.format_quantity(name[1:])).tex}"),)
        if name.startswith("sym."):
            return (self._render_symbol(name.removeprefix("sym.")),)
        if "." in name or (name in self.placeholders and name not in evaluator.givens):
            value = self._look_up_placeholder(name)
            return self._call_placeholder(value) if callable(value) else _to_text(value)
        if name in evaluator.givens and isinstance(evaluator[name], Column):
            return (", ".join(map(to_unicode_minus, printed.format_cells(name))),)
        if name not in evaluator.givens and name not in evaluator.graph.steps:
            valid_names = [*sorted(evaluator.givens), *evaluator.graph.steps, *self.placeholders]
            raise build_unknown_name_error("placeholder", name, valid_names)
        return self._render_number(name, printed.format_quantity(name))

    def _render_number(self, name: str, digits: str) -> Text:
        """Return `digits`, in scientific notation where a worked line of `name` would use it."""
        tex = format_number(digits).tex
        if tex != digits and name in self._quantities.evaluator.graph.steps:
            return (Math(tex),)
        return (to_unicode_minus(digits),)

    def _render_bound(self, name: str, decimal_places: int) -> Text:
        """Return one unit at `decimal_places` as the upper bound of the positive value `name`."""
        bound = Real.of(10) ** -decimal_places
        self._printed.record_upper_bound(name, bound)
        return (Math(f"< {Numeral(bound, decimal_places)}"),)

    def _render_p_value(self, placeholder: str) -> Text:
        """Return a p-value, or its bound if it is below one unit of its last decimal place."""
        name, quantities = placeholder.removeprefix("="), self._quantities
        numeral = self._printed.emit_numeral(name)
        step = quantities.evaluator.graph.steps.get(name)
        decimal_places = (
            max(step.places, MIN_P_VALUE_DECIMAL_PLACES) if step else numeral.decimal_places
        )
        if decimal_places and abs(numeral.value) < Real.of(10) ** -decimal_places:
            return self._render_bound(name, decimal_places)
        return (numeral.display_text if name == placeholder else Math(f"= {numeral}"),)

    def _apply_filter(self, filter_name: str, name: str) -> Text:
        if filter_name == "pvalue" and not callable(self.placeholders.get(filter_name)):
            return self._render_p_value(name)
        if filter_name == "percent" and not callable(self.placeholders.get(filter_name)):
            return (_format_percent(self._printed.emit_numeral(name)),)
        function = self.get_filter(filter_name)
        return self._call_placeholder(function, self._printed.emit_numeral(name))

    def get_filter(self, path: str) -> Callable[[Numeral], Any]:
        """Return the function that `{{name|path}}` applies."""
        if path.partition(".")[0] not in self.placeholders:
            raise ProbgenError(
                'there is no filter "{path}". Use percent or pvalue, or remove |{path}. The '
                "decimals come from a formula's places or a given's step.",
                ErrorCode.UNKNOWN_NAME,
                path=path,
            )
        function = self._look_up_placeholder(path)
        if not callable(function):
            raise ProbgenError(
                "{path} is not a filter, so it cannot follow |. Remove |{path}.",
                ErrorCode.INVALID_VALUE,
                path=path,
            )
        return function

    def get_namespace(self, name: str) -> dict[str, Placeholder]:
        """Return the mutable dict of the placeholders that are written as `{{name.key}}`."""
        namespace = self.placeholders[name]
        assert isinstance(namespace, dict)
        return namespace

    def _render_symbol(self, name: str) -> Math:
        evaluator, symbols = self._quantities.evaluator, self._quantities.symbols
        known_names = {**symbols, **evaluator.graph.steps, **evaluator.givens}
        if name not in known_names:
            raise build_unknown_name_error("symbol", name, known_names)
        return Math(SymbolResolver(evaluator, symbols)(name).tex)

    def _call_placeholder(self, function: Callable[..., Placeholder], *arguments: Numeral) -> Text:
        """Call a placeholder's `function` with the glossary active, even if it is suspended."""
        previous_glossary, self.glossary = self.glossary, self.glossary or self._suspended_glossary
        try:
            return _to_text(function(*arguments))
        finally:
            self.glossary = previous_glossary

    @contextmanager
    def suspend_glossary(self) -> Iterator[None]:
        """Disable the glossary in the block, so that an instructor's text is unchanged."""
        previous_glossaries = self.glossary, self._suspended_glossary
        self.glossary, self._suspended_glossary = (), self.glossary or self._suspended_glossary
        try:
            yield
        finally:
            self.glossary, self._suspended_glossary = previous_glossaries

    def _look_up_placeholder(self, path: str) -> Placeholder:
        value: Placeholder = self.placeholders
        for name in path.split("."):
            if not isinstance(value, Mapping) or name not in value:
                raise build_unknown_name_error(
                    "placeholder", path, value if isinstance(value, Mapping) else ()
                )
            value = value[name]
        return value

    def find_stated_names(self, source: str) -> set[str]:
        """Return the names of the quantities in `source`, without recording them as printed."""
        with (
            self._printed.enter_key_context(),
            self._printed.track_references() as referenced_names,
        ):
            self.render_blocks([source])
        return referenced_names

    def evaluate_placeholder(self, placeholder: str) -> tuple[Text, set[str]]:
        """Return a placeholder's text and quantity names, without recording them as printed."""
        with (
            self._printed.enter_key_context(),
            self._printed.track_references() as referenced_names,
        ):
            return self._resolve_placeholder(placeholder), referenced_names

    def count_extra_blocks(self, source: str) -> int:
        """Return the number of blocks in `source`, excluding a leading paragraph."""
        with self._printed.enter_key_context(), self._printed.track_references():
            return len(self.render_passage(source)[1])

    def apply_glossary(self, source: str) -> str:
        """Return `source` with the course's terms in place of the built-in ones."""
        return interpolation.apply_glossary(source, self.glossary) if self.glossary else source

    def format_mistake_explanation(self, mistake: Mistake) -> str:
        """Return the explanation of `mistake` in the course's terms and notation."""
        return interpolation.apply_glossary(mistake.why, self.glossary + self.mistake_glossary)

    def _is_quantity(self, name: str) -> bool:
        evaluator = self._quantities.evaluator
        return name in evaluator.givens or name in evaluator.graph.steps

    def render_inline(self, source: str) -> Text:
        """Render the inline Markdown `source`, with the glossary and placeholders applied."""
        validate_placeholders(source, self._is_quantity)
        return interpolation.render_inline(self.apply_glossary(source), self._resolve_placeholder)

    def render_literal(self, source: str) -> str:
        """Return `source`, which is not Markdown, with its placeholders replaced."""
        validate_placeholders(source, self._is_quantity)
        return interpolation.interpolate_literal(source, self._resolve_placeholder)

    def render_blocks(self, contents: Iterable[Content]) -> tuple[Block, ...]:
        """Render `contents` as blocks, omitting any in `redundant_blocks`."""
        blocks: list[Block] = []
        for content in contents:
            if isinstance(content, str):
                validate_placeholders(content, self._is_quantity)
                blocks += interpolation.render_blocks(
                    self.apply_glossary(content), self._resolve_placeholder, self._pictures
                )
            else:
                blocks.append(content() if callable(content) else content)
        return tuple(block for block in blocks if block not in self.redundant_blocks)

    def render_passage(self, source: str) -> tuple[Text, Blocks]:
        """Render `source`, and return its leading paragraph's text and the remaining blocks."""
        if not requires_block_parsing(source):
            return self.render_inline(source), ()
        blocks = self.render_blocks([source])
        first = next(iter(blocks), None)
        return (first.text, blocks[1:]) if isinstance(first, Paragraph) else ((), blocks)

    def build_task(
        self, prompt: str, exhibit: Sequence[Content] = ()
    ) -> tuple[PartTask, frozenset[str]]:
        """Return the task for `prompt` and `exhibit`, and the quantities that `prompt` states."""
        with self._printed.track_references() as referenced_names:
            text, extra_blocks = self.render_passage(prompt)
        task = PartTask(prompt=text, exhibit=extra_blocks + self.render_blocks(exhibit))
        return task, frozenset(referenced_names)


def _format_percent(proportion: Numeral) -> str:
    """Return `proportion` as an unrounded percentage, so that it equals the key's input."""
    decimal_places = max(0, proportion.decimal_places - 2)
    return f"{Numeral.from_value(proportion.value * 100, decimal_places).display_text}%"


def _to_text(value: Placeholder) -> Text:
    if isinstance(value, Mapping):
        raise ProbgenError(
            "a placeholder needs one of these after a dot: {keys}.",
            ErrorCode.MISSING_VALUE,
            keys=", ".join(value),
        )
    return (
        value if isinstance(value, tuple) else (value if isinstance(value, Math) else str(value),)
    )
