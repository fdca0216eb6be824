"""Finds the parts that Canvas presents or scores differently from the sheets."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from enum import Enum

from probgen.answer_kinds.registry import get_answer_kind
from probgen.errors import format_list
from probgen.writers.lms.bank import BankItem
from probgen.writers.lms.canvas.items import MAX_DECIMAL_PLACES, is_true_false

SELECT_ALL_RULE = "Each wrong option that you select cancels a right one."


class Limitation(Enum):
    """Something that Canvas cannot express. The value is its note, with a field for the parts."""

    PRECISION = (
        f"Canvas keeps {MAX_DECIMAL_PLACES} decimals, too few to mark these. "
        "Check them by hand: {}."
    )
    SELECT_ALL = (
        "In a select-all question, Canvas lets each wrong option cancel one right option, so the "
        "partial credit of these differs from the sheets’: {}."
    )
    SELECT_EVERYTHING = (
        "These have more right options than wrong ones, so in Canvas selecting everything earns "
        "some credit: {}."
    )
    PARTIAL_CREDIT = "Canvas gives nothing for the partly right answers of these: {}."
    CASE = "Canvas ignores case in short text, so check these by hand: {}."
    FIXED_ORDER = (
        "Canvas shuffles the options of all questions or of none. It shuffles none, because these "
        "may depend on their order: {}. If they do not, tick “Shuffle Answers”."
    )


class LimitationLog:
    """The names of the exported parts that each limitation affects."""

    def __init__(self) -> None:
        self._names = defaultdict[Limitation, dict[str, None]](dict)
        self._has_movable_options = False

    @property
    def can_shuffle(self) -> bool:
        """Whether a bank's options should be shuffled, and all other options may be."""
        return self._has_movable_options and Limitation.FIXED_ORDER not in self._names

    def add_item(self, item: BankItem) -> None:
        """Record the limitations that affect `item`."""
        self._has_movable_options |= bool(item.part.option_order)
        for limitation in _iter_limitations(item):
            self._names[limitation][item.name] = None

    def format_notes(self) -> list[str]:
        """Return a note for each limitation that has an effect."""
        return [
            limitation.value.format(format_list(self._names[limitation], 40))
            for limitation in Limitation
            if limitation in self._names
            and (limitation is not Limitation.FIXED_ORDER or self._has_movable_options)
        ]


def _iter_limitations(item: BankItem) -> Iterator[Limitation]:
    part, kind = item.part, get_answer_kind(item.part)
    if kind.is_numeric:
        decimal_places = part.task.places
        if decimal_places is None:
            decimal_places = -int(Decimal(part.answer).normalize().as_tuple().exponent)
        if decimal_places > MAX_DECIMAL_PLACES:
            yield Limitation.PRECISION
    if kind.allows_several:
        wrong_count = len(part.task.options) - len(part.answer)
        if len(part.answer) != wrong_count:
            yield Limitation.SELECT_ALL
        if len(part.answer) > wrong_count:
            yield Limitation.SELECT_EVERYTHING
    if any(0 < mistake.credit < 1 for mistake in part.mistakes):
        yield Limitation.PARTIAL_CREDIT
    if part.is_case_sensitive:
        yield Limitation.CASE
    is_option_list = kind.has_options and not part.task.premises
    if is_option_list and not (part.option_order or part.option_values or is_true_false(item)):
        yield Limitation.FIXED_ORDER
