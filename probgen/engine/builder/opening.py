"""The opening of a question: the text and exhibits before its first part."""

from collections.abc import Sequence

from msgspec import Struct

from probgen.engine.builder.printed_values import PrintedValueTracker
from probgen.engine.builder.text_renderer import Content, TextRenderer
from probgen.engine.content.interpolation import join_sentences
from probgen.model.document import Block, Paragraph

SETTING_NAMES = {"alpha", "confidence", "k"}
"""Quantities that are equal in every version, so an instructor may type them as literals."""


class OpeningDraft(Struct, frozen=True):
    """The unrendered first paragraph of an opening."""

    scenario_text: str
    """Plain text, which is not parsed as Markdown."""
    symbol_sentence: str
    sentences: Sequence[str]
    block_index: int
    """The paragraph's index among the blocks of the opening."""


class OpeningBuilder:
    """A builder of the blocks that precede a question's parts, on the sheet and in the key."""

    def __init__(
        self, text: TextRenderer, printed: PrintedValueTracker, *, is_deferred: bool
    ) -> None:
        self._text = text
        self._printed = printed
        self.is_deferred = is_deferred
        """Whether `draft` is rendered after the parts: it is overridden, or in a follow-up."""
        self.blocks: list[Block] = []
        self.key_blocks: list[Block] = []
        self.draft: OpeningDraft | None = None

    def set_paragraph(self, scenario_text: str, symbol_sentence: str, *sentences: str) -> None:
        """Set the first paragraph: plain `scenario_text`, followed by sentences in Markdown."""
        self.draft = OpeningDraft(scenario_text, symbol_sentence, sentences, len(self.blocks))
        if not self.is_deferred:
            self.add_contents([self.render_paragraph(scenario_text, symbol_sentence, *sentences)])

    def render_paragraph(self, scenario_text: str, *sentences: str) -> Paragraph:
        """Return a paragraph of plain `scenario_text` followed by the Markdown `sentences`."""
        if "{{n}}" in scenario_text:
            scenario_text = scenario_text.replace("{{n}}", self._printed.format_quantity("n"))
        spans = self._text.render_inline(join_sentences(*sentences))
        return Paragraph((f"{scenario_text} ", *spans))

    def add_contents(
        self, contents: Sequence[Content], key_contents: Sequence[Content] | None = None
    ) -> None:
        """Append `contents` to the sheet, and `key_contents` (default: `contents`) to the key."""
        blocks = self._text.render_blocks(contents)
        self.blocks += blocks
        if key_contents is not None:
            with self._printed.enter_key_context():
                blocks = self._text.render_blocks(key_contents)
        self.key_blocks += blocks
