"""Selection of the parts that a dataset supports, and helpers for their text and choices."""

from collections.abc import Iterable
from typing import Any

from probgen.engine.builder.part_drafts import Option
from probgen.engine.builder.quantities import ConstraintError
from probgen.engine.numeric.exact import Real
from probgen.engine.numeric.rounding import Numeral, find_exact_decimal_places
from probgen.topics.common.base.omitted_parts import report_omitted_part
from probgen.topics.common.context.dataset_context import DatasetContext


def _has_generated_data(context: DatasetContext[Any]) -> bool:
    return not (context.case_rows or context.series_root)


def can_ask_by_default(context: DatasetContext[Any], is_answerable: bool) -> bool:
    """Return whether a part whose answer depends on the dataset is asked by default.

    All versions must have the same parts. If the data vary by student and were not generated for
    this problem, the part is asked only on request.
    """
    return is_answerable and (_has_generated_data(context) or context.q.data_policy.is_fixed)


def require_answerable(
    context: DatasetContext[Any], part_id: str, is_answerable: bool, requirement: str
) -> None:
    """Raise ConstraintError if the part `part_id` is asked and not `is_answerable`.

    If `can_ask_by_default` omits the part, report the omission with `requirement`.
    """
    q, is_generated_here = context.q, _has_generated_data(context)
    if not is_answerable and q.parts.is_requested(part_id, default=is_generated_here):
        raise ConstraintError(f'for the part "{part_id}", {requirement}')
    if is_generated_here or can_ask_by_default(context, is_answerable):
        return
    if not q.data_policy.is_fixed:
        requirement = f"{requirement}, which may not hold for every student's data"
    report_omitted_part(q, part_id, requirement)


def set_answer_precision(
    context: DatasetContext[Any], *names: str, decimal_places: int | None = None
) -> None:
    """Set the decimal places of the steps in `names`. None uses the data's decimal places."""
    q = context.q
    answer_decimal_places = (
        (find_exact_decimal_places(q.quantities.get_column("x"), 8) or 0)
        if decimal_places is None
        else decimal_places
    )
    context.add_steps(
        *(
            q.evaluator.graph.steps[name].copy_with_decimal_places(answer_decimal_places)
            for name in names
        )
    )


def format_amounts(context: DatasetContext[Any], values: Iterable[float]) -> str:
    """Return the distinct `values`, sorted and with their unit, as an English list."""
    numerals = (
        Numeral.from_value_trimmed(Real.of(round(value, 8)), 8) for value in sorted({*values})
    )
    return join_with_and([context.scenario.x.format_amount(numeral) for numeral in numerals])


def join_with_and(items: list[str]) -> str:
    """Return `items` in the form "a, b and c"."""
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def build_choices(texts: dict[Any, str], correct_key: object, explanation: str) -> list[Option]:
    """Return an Option for each of `texts`. Only the correct Option has `explanation`."""
    return [
        Option(text, key == correct_key, explanation if key == correct_key else "")
        for key, text in texts.items()
    ]


def build_term_choices(terms: dict[Any, tuple[str, str]], correct_key: object) -> list[Option]:
    """Return an Option for each (term, definition) in `terms`, explained by the definition."""
    return [
        Option(term, key == correct_key, definition) for key, (term, definition) in terms.items()
    ]
