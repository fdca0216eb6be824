"""Rounding, with ties away from zero, and decimal formatting of exact numbers."""

from functools import lru_cache
from typing import overload

from msgspec import Struct

from probgen.engine.numeric.exact import Column, Rational, Real, Value
from probgen.model.document import to_unicode_minus


def _round_ratio(numerator: int, denominator: int) -> int:
    absolute_result = (2 * abs(numerator) + denominator) // (2 * denominator)
    return -absolute_result if numerator < 0 else absolute_result


def is_exactly_representable(value: Value, decimal_places: int) -> bool:
    """Return whether `value` is exactly representable with `decimal_places` decimals."""
    if isinstance(value, Real):
        return (
            value.closed
            and value.radicand is None
            and not 10**decimal_places % value.as_integer_ratio()[1]
        )
    scale = 10**decimal_places
    return value.closed and not any(
        numerator * scale % value.denominator for numerator in value.numerators
    )


def find_exact_decimal_places(value: Value, max_decimal_places: int) -> int | None:
    """Return the fewest decimal places that represent `value` exactly.

    Return None if more than `max_decimal_places` are needed.
    """
    if not is_exactly_representable(value, max_decimal_places):
        return None
    return next(
        decimal_places
        for decimal_places in range(max_decimal_places + 1)
        if is_exactly_representable(value, decimal_places)
    )


@overload
def round_value(value: Real, decimal_places: int) -> Real: ...
@overload
def round_value(value: Value, decimal_places: int) -> Value: ...
def round_value(value: Value, decimal_places: int) -> Value:
    """Return `value` rounded to `decimal_places`.

    An unchanged value is returned as the same object, so that callers can cache by identity.
    """
    if is_exactly_representable(value, decimal_places):
        return value
    scale = 10**decimal_places
    if isinstance(value, Column):
        return Column(
            [_round_ratio(numerator * scale, value.denominator) for numerator in value.numerators],
            scale,
        )
    numerator, denominator = value.as_integer_ratio()
    return Real(Rational(_round_ratio(numerator * scale, denominator), scale))


def round_outward(low: Real, high: Real, decimal_places: int) -> tuple[Real, Real]:
    """Return `low` rounded down and `high` rounded up to `decimal_places`."""

    def round_down(value: Real) -> Real:
        numerator, denominator = value.as_integer_ratio()
        return Real(Rational(numerator * 10**decimal_places // denominator, 10**decimal_places))

    return round_down(low), -round_down(-high)


def compute_decimal_exponent(value: Real) -> int:
    """Return the base-10 exponent of the leading digit: 0 for 1.5, and -2 for 0.03."""
    numerator, denominator = value.as_integer_ratio()
    return _compute_ratio_exponent(abs(numerator), denominator)


def _compute_ratio_exponent(numerator: int, denominator: int) -> int:
    if numerator >= denominator:
        return len(str(numerator // denominator)) - 1
    return -len(str((denominator - 1) // numerator)) if numerator else 0


def compute_decimal_places(
    value: Real, significant_digits: int, min_decimal_places: int = 0
) -> int:
    """Return the decimal places that give `value` at least `significant_digits` digits."""
    return max(min_decimal_places, significant_digits - 1 - compute_decimal_exponent(value))


@overload
def round_intermediate(value: Real, decimal_places: int, min_significant_digits: int) -> Real: ...
@overload
def round_intermediate(value: Value, decimal_places: int, min_significant_digits: int) -> Value: ...
def round_intermediate(value: Value, decimal_places: int, min_significant_digits: int) -> Value:
    """Round `value` to `decimal_places`, but keep at least `min_significant_digits`."""
    if is_exactly_representable(value, decimal_places):
        return value
    if isinstance(value, Real):
        return round_value(
            value, compute_decimal_places(value, min_significant_digits, decimal_places)
        )
    denominator, ratios = value.denominator, []
    for numerator in value.numerators:
        scale = 10 ** max(
            decimal_places,
            min_significant_digits - 1 - _compute_ratio_exponent(abs(numerator), denominator),
        )
        ratios.append((_round_ratio(numerator * scale, denominator), scale))
    return Column.from_ratios(ratios)


def format_ratio(numerator: int, denominator: int, decimal_places: int) -> str:
    """Return `numerator / denominator` as text with exactly `decimal_places` decimals."""
    scaled = _round_ratio(numerator * 10**decimal_places, denominator)
    digits = str(abs(scaled)).rjust(decimal_places + 1, "0")
    text = f"{digits[:-decimal_places]}.{digits[-decimal_places:]}" if decimal_places else digits
    return f"-{text}" if scaled < 0 else text


def format_fixed(value: Real, decimal_places: int) -> str:
    """Return ASCII text with exactly `decimal_places` decimals, never a negative zero."""
    return format_ratio(*value.as_integer_ratio(), decimal_places)


def format_trimmed(value: Real, decimal_places: int) -> str:
    """Return the result of `format_fixed`, without trailing zeros if `value` is not rounded."""
    text = format_fixed(value, decimal_places)
    return (
        text.rstrip("0").rstrip(".")
        if decimal_places and is_exactly_representable(value, decimal_places)
        else text
    )


class Numeral(Struct, frozen=True):
    """A rounded number together with the decimal places to which it is printed."""

    value: Real
    decimal_places: int

    @staticmethod
    def from_value(value: Real, decimal_places: int) -> "Numeral":
        """Return `value` rounded to exactly `decimal_places`."""
        return Numeral(round_value(value, decimal_places), decimal_places)

    @staticmethod
    def from_value_trimmed(value: Real, max_decimal_places: int) -> "Numeral":
        """Return `value` rounded to `max_decimal_places`, or to fewer if that is exact."""
        exact_decimal_places = find_exact_decimal_places(value, max_decimal_places)
        return Numeral.from_value(
            value, max_decimal_places if exact_decimal_places is None else exact_decimal_places
        )

    def __str__(self) -> str:
        return format_fixed(self.value, self.decimal_places)

    def __abs__(self) -> "Numeral":
        return Numeral(abs(self.value), self.decimal_places)

    @property
    def display_text(self) -> str:
        """The text with a Unicode minus sign, for use in a sentence."""
        return to_unicode_minus(str(self))

    def limit_digits(self, max_digits: int = 8, target_digits: int = 5) -> "Numeral":
        """Return a copy rounded to `target_digits` significant digits if it exceeds `max_digits`.

        A numeral with at most two decimal places is returned unchanged.
        """
        if (
            self.decimal_places <= 2
            or not self.value
            or compute_decimal_places(self.value, max_digits) >= self.decimal_places
        ):
            return self
        return Numeral.from_value(self.value, compute_decimal_places(self.value, target_digits))


@lru_cache(maxsize=16)
def format_column(column: Column, decimal_places: int) -> tuple[str, ...]:
    """Return each cell as text, with the fewest exact decimal places up to `decimal_places`."""
    exact_decimal_places = find_exact_decimal_places(column, decimal_places)
    decimal_places = decimal_places if exact_decimal_places is None else exact_decimal_places
    return tuple(
        [
            format_ratio(numerator, column.denominator, decimal_places)
            for numerator in column.numerators
        ]
    )
