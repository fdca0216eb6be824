"""The Jinja globals `measures` and `labels`: a module's constants, and its functions by key.

Records store instructors' copies of whole templates, so the keys and constant names never change.
"""

from types import ModuleType, SimpleNamespace

from probgen.writers.markup import labels, text_metrics


def _create_namespace(module: ModuleType, **functions: object) -> SimpleNamespace:
    constants = {name: value for name, value in vars(module).items() if name.isupper()}
    return SimpleNamespace(**constants, **functions)


MEASURES = _create_namespace(
    text_metrics,
    length=text_metrics.estimate_text_length,
    text_height=text_metrics.estimate_text_height,
    column_widths=text_metrics.estimate_column_widths,
    block_width=text_metrics.estimate_block_width,
    block_height=text_metrics.estimate_block_height,
    blocks_height=text_metrics.estimate_total_height,
    row_height=text_metrics.get_row_height,
    shrink=text_metrics.compute_fit_scale,
    fitted=text_metrics.split_oversized_blocks,
    is_long=text_metrics.exceeds_unbreakable_height,
    is_stacked=text_metrics.has_stacked_notation,
    must_wrap=text_metrics.is_formula_wider_than,
    margin_for=text_metrics.compute_answer_column_width,
)
LABELS = _create_namespace(
    labels,
    format_answer_rules=labels.format_answer_rules,
    goes_on=labels.format_continuation_note,
    section=labels.format_section_name,
    marking_key=labels.format_grading_key_title,
    version=labels.format_version_title,
    key=labels.format_answer_key_title,
    last_page=labels.format_page_count_suffix,
    continued=labels.format_continued_heading,
    decimals=labels.format_rounding_hint,
    key_legend=labels.format_key_legend,
)
