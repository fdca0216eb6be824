"""Rendering of a deferred opening: an instructor's opening, or that of a follow-up problem."""

from collections.abc import Iterable

from probgen.engine.builder.opening import SETTING_NAMES, OpeningDraft
from probgen.engine.builder.question import Question
from probgen.engine.content.interpolation import join_sentences
from probgen.engine.content.markdown_syntax import PLACEHOLDER
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.rounding import compute_decimal_places, is_exactly_representable
from probgen.model.document import Block, Paragraph, Table
from probgen.model.plain_text import to_plain_text

DIRECTION_PLACEHOLDERS = {"relation", "claim", "sym.alternative"}
"""A sentence with one of these sets the direction of a test, which the key assumes."""
SAMPLE_SIZE_SENTENCE = "The sample size is ${{sym.n}} = {{n}}$."
STATED_SIGNIFICANT_DIGITS = 4
EMPTY_OPENING_DRAFT = OpeningDraft("", "", (), 0)


def select_retained_sentences(
    q: Question, source: str, custom_blocks: list[Block]
) -> dict[int, str]:
    """Return the built-in sentences that the instructor's opening does not replace, by index.

    `source` is that opening's Markdown, and `custom_blocks` is the rendered `source`.
    """
    opening_draft = q.opening.draft or EMPTY_OPENING_DRAFT
    custom_text = " ".join(
        to_plain_text(block.text) for block in custom_blocks if isinstance(block, Paragraph)
    )
    custom_placeholders = {*PLACEHOLDER.findall(source)}

    def should_retain_sentence(sentence: str) -> bool:
        stated_names = q.text.find_stated_names(sentence)
        if any(_is_withheld(q, name) for name in stated_names):
            return False
        if any(not _is_stated(q, name) for name in stated_names - {"k"}):
            return True
        if q.series.preceding and sentence in q.series.preceding.stated_facts:
            return False
        if not custom_blocks:
            return stated_names <= SETTING_NAMES
        if not opening_draft.scenario_text and not q.series.preceding:
            return False  # a problem file's text is its scenario
        placeholders = {*PLACEHOLDER.findall(sentence)}
        if (placeholders - custom_placeholders) & DIRECTION_PLACEHOLDERS:
            return True
        if stated_names:
            return False
        text = to_plain_text(q.text.render_inline(sentence))
        return not (text and text in custom_text)

    return {
        index: sentence
        for index, sentence in enumerate(opening_draft.sentences)
        if should_retain_sentence(sentence)
    }


def insert_opening(q: Question, custom_blocks: list[Block], kept_sentences: Iterable[str]) -> None:
    """Insert `custom_blocks`, `kept_sentences` and any missing givens into the opening."""
    opening_draft = q.opening.draft or EMPTY_OPENING_DRAFT
    blocks = [*custom_blocks, *q.text.render_blocks([join_sentences(*kept_sentences)])]
    if missing := _find_missing_givens(q):
        blocks += q.text.render_blocks(
            [_build_givens_table(q, missing) if missing != ["n"] else SAMPLE_SIZE_SENTENCE]
        )
    q.opening.blocks[opening_draft.block_index : opening_draft.block_index] = blocks
    q.opening.key_blocks[opening_draft.block_index : opening_draft.block_index] = blocks


def _is_stated(q: Question, name: str) -> bool:
    series_context = q.series.preceding
    if q.printed.statement_counts[name] > 0:
        return True
    if not series_context or name not in series_context.stated_facts:
        return False
    return name not in series_context.stated_values or series_context.has_stated_value(
        name, q.evaluator
    )


def _is_withheld(q: Question, name: str) -> bool:
    return (
        bool(q.series.preceding and q.series.preceding.has_computed_value(name, q.evaluator))
        or name in q.series.withheld_names
    )


def _find_missing_givens(q: Question) -> list[str]:
    steps = q.evaluator.list_steps(name for part in q.parts.drafts for name in part.target_names)
    required_names = {name for step in steps for name in step.formula.inputs} - SETTING_NAMES
    if q.printed.columns or (q.series.preceding and "x" in q.series.preceding.stated_facts):
        required_names.discard("n")  # the student can count the rows
    return [
        name
        for name in dict.fromkeys([*q.series.names_to_state, "n"])
        if name in required_names
        and not (_is_stated(q, name) or _is_withheld(q, name) or q.parts.is_asked(name))
    ]


def _build_givens_table(q: Question, names: list[str]) -> Table:
    def format_cell(name: str) -> str:
        value: Real = q[name]
        decimal_places = compute_decimal_places(value, STATED_SIGNIFICANT_DIGITS, 2)
        is_short = name in q.evaluator.givens or is_exactly_representable(
            value, q.quantities.get_decimal_places(name)
        )
        return (
            q.printed.emit_numeral(name)
            if is_short
            else q.printed.emit_numeral(name, decimal_places)
        ).display_text

    header = tuple(q.text.render_inline(f"{{{{sym.{name}}}}}") for name in names)
    return Table("c" * len(names), header, (tuple((format_cell(name),) for name in names),))
