"""Formatting of an interval's endpoints for use in a sentence."""

from collections.abc import Callable

from probgen.engine.builder.question import Question
from probgen.engine.numeric.rounding import Numeral, round_value

EndpointFormatter = Callable[[Numeral], str]


def format_number(number: Numeral) -> str:
    """Return the display text of `number`, without a unit."""
    return number.display_text


def format_interval_endpoints(
    q: Question, prefix: str = "", format_end: EndpointFormatter = format_number, joiner: str = "to"
) -> str:
    """Return the quantities `<prefix>low` and `<prefix>high` as text, joined by `joiner`.

    Both use the smaller of their precisions, unless that rounds either to 0 or makes them equal.
    """
    names = f"{prefix}low", f"{prefix}high"
    min_decimal_places, max_decimal_places = sorted(
        q.quantities.get_decimal_places(name) for name in names
    )
    low, high = (round_value(q[name], min_decimal_places) for name in names)
    decimal_places = min_decimal_places if low and high and low != high else max_decimal_places
    return f" {joiner} ".join(
        format_end(q.printed.emit_numeral(name, decimal_places)) for name in names
    )
