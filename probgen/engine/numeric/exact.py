"""Exact real numbers and columns, built on gmpy2 rationals.

Square roots are stored symbolically and unfactored, because `sympy.sqrt` takes milliseconds to
factor. A standard deviation, a standard error and t are therefore exact, and t² is rational.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from math import isqrt, lcm
from operator import eq, ge, gt, le, lt
from typing import Any

from gmpy2 import mpq

Rational: Any = mpq
_ONE = Rational(1)
APPROXIMATION_SCALE = 10**40
MAX_BITS = 12_000


class UndefinedValueError(ArithmeticError):
    """An error for a formula that is undefined for its inputs, such as a division by zero."""


class Real:
    """A real number of the form `rational * sqrt(radicand)`.

    If `closed` is false, the number has no closed form and this is an approximation.
    """

    __slots__ = ("_ratio", "closed", "radicand", "rational")

    def __init__(self, rational: Any, radicand: Any = None, closed: bool = True) -> None:
        self.rational = rational
        self.radicand = radicand
        self.closed = closed
        self._ratio: tuple[int, int] | None = None

    @staticmethod
    def of(value: Numeric) -> Real:
        """Convert `value` to a `Real`.

        A float is converted through its decimal text. A string may be a fraction, such as `41/35`.
        """
        if isinstance(value, Real):
            return value
        if isinstance(value, int):
            return Real(Rational(value))
        numerator_text, _, denominator_text = str(value).partition("/")
        numerator, denominator = Decimal(numerator_text).as_integer_ratio()
        return Real(Rational(numerator, denominator * int(denominator_text or 1)))

    @property
    def is_rational(self) -> bool:
        """Whether the value is exact and contains no square root."""
        return self.closed and self.radicand is None

    def as_integer_ratio(self) -> tuple[int, int]:
        """Return (numerator, denominator), with a root approximated to at least 40 digits."""
        if self._ratio is None:
            numerator, denominator = int(self.rational.numerator), int(self.rational.denominator)
            if self.radicand is not None:
                radicand_numerator, radicand_denominator = (
                    int(self.radicand.numerator),
                    int(self.radicand.denominator),
                )
                numerator, denominator = (
                    numerator
                    * isqrt(
                        radicand_numerator
                        * radicand_denominator
                        * APPROXIMATION_SCALE
                        * APPROXIMATION_SCALE
                    ),
                    denominator * radicand_denominator * APPROXIMATION_SCALE,
                )
            self._ratio = numerator, denominator
        return self._ratio

    def _compute_signed_square(self) -> Any:
        """Return `self * abs(self)`, a rational that is strictly increasing in `self`."""
        square = self.rational * abs(self.rational)
        return square if self.radicand is None else square * self.radicand

    def sqrt(self) -> Real:
        """Return the square root. Raise `UndefinedValueError` if the value is negative."""
        if self.rational.numerator < 0:
            raise UndefinedValueError("it takes the square root of a negative number")
        return _create_root(_ONE, Rational(*self.as_integer_ratio()), self.is_rational)

    def __add__(self, other: Real | int) -> Real:
        other = other if isinstance(other, Real) else Real.of(other)
        closed = self.closed and other.closed
        if self.radicand is other.radicand or not other.rational:
            total = self.rational + other.rational
            return Real(total, self.radicand if total else None, closed)
        if not self.rational:
            return Real(other.rational, other.radicand, closed)
        proportion = self / other
        if proportion.radicand is None:
            return other * (proportion + 1)
        return Real(
            Rational(*self.as_integer_ratio()) + Rational(*other.as_integer_ratio()), None, False
        )

    def __mul__(self, other: Real | int) -> Real:
        other = other if isinstance(other, Real) else Real.of(other)
        product, closed = self.rational * other.rational, self.closed and other.closed
        if self.radicand is not None and other.radicand is not None:
            return _create_root(product, self.radicand * other.radicand, closed)
        return Real(product, (self.radicand or other.radicand) if product else None, closed)

    def compute_reciprocal(self) -> Real:
        """Return `1 / self`. Raise `UndefinedValueError` if the value is zero."""
        if not self.rational:
            raise UndefinedValueError("it divides by zero")
        return Real(_ONE / self.rational, self.radicand and _ONE / self.radicand, self.closed)

    def __pow__(self, exponent: int) -> Real:
        if exponent < 0:
            return self.compute_reciprocal() ** -exponent
        if self.count_bits() * exponent > MAX_BITS:
            raise UndefinedValueError("a power in it is too large")
        power = self.rational**exponent
        if self.radicand is None:
            return Real(power, None, self.closed)
        odd_factor = self.radicand if exponent % 2 else None
        return Real(power * self.radicand ** (exponent // 2), odd_factor, self.closed)

    def count_bits(self) -> int:
        """Return the bit length of the largest integer in the representation."""
        size = abs(self.rational.numerator) | self.rational.denominator
        if self.radicand is not None:
            size |= self.radicand.numerator | self.radicand.denominator
        return int(size.bit_length())

    def __neg__(self) -> Real:
        return Real(-self.rational, self.radicand, self.closed)

    def __abs__(self) -> Real:
        return -self if self.rational.numerator < 0 else self

    def __sub__(self, other: Real | int) -> Real:
        return self + -other

    def __truediv__(self, other: Real | int) -> Real:
        return self * Real.of(other).compute_reciprocal()

    def _get_comparison_operands(self, other: Numeric) -> tuple[Any, Any]:
        """Return two rationals that compare in the same way as `self` and `other`."""
        if self.radicand is None and type(other) is int:
            return self.rational, other
        other = other if isinstance(other, Real) else Real.of(other)
        if self.radicand is None and other.radicand is None:
            return self.rational, other.rational
        return self._compute_signed_square(), other._compute_signed_square()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _COMPARABLE_TYPES) and eq(*self._get_comparison_operands(other))

    def __lt__(self, other: Numeric) -> bool:
        return bool(lt(*self._get_comparison_operands(other)))

    def __le__(self, other: Numeric) -> bool:
        return bool(le(*self._get_comparison_operands(other)))

    def __gt__(self, other: Numeric) -> bool:
        return bool(gt(*self._get_comparison_operands(other)))

    def __ge__(self, other: Numeric) -> bool:
        return bool(ge(*self._get_comparison_operands(other)))

    def __hash__(self) -> int:
        return hash(self._compute_signed_square())

    def __bool__(self) -> bool:
        return bool(self.rational)

    def __float__(self) -> float:
        numerator, denominator = self.as_integer_ratio()
        return numerator / denominator

    def __int__(self) -> int:
        return int(float(self))

    def __repr__(self) -> str:
        return self.format_closed_form() or f"~{float(self)}"

    def simplify_root(self) -> tuple[int, int, int]:
        """Return (a, b, c) such that the value is a√b / c and b is square-free.

        This uses trial division, so it suits only small numbers.
        """
        radicand_denominator = int(self.radicand.denominator)
        integer_radicand = int(self.radicand.numerator) * radicand_denominator
        max_square_root = max(
            divisor
            for divisor in range(1, isqrt(integer_radicand) + 1)
            if not integer_radicand % divisor**2
        )
        factor = self.rational * max_square_root / radicand_denominator
        return (
            int(factor.numerator),
            integer_radicand // max_square_root**2,
            int(factor.denominator),
        )

    def format_closed_form(self) -> str | None:
        """Return sympy syntax such as `41/35` or `-sqrt(7/2)`, or None for an approximation."""
        if not self.closed:
            return None
        if self.radicand is None:
            return str(self.rational)
        return f"{'-' if self.rational < 0 else ''}sqrt({abs(self._compute_signed_square())})"


Numeric = Real | int | float | str | Decimal
_COMPARABLE_TYPES = (Real, int, float)


def _create_root(factor: Any, radicand: Any, closed: bool) -> Real:
    """Return `factor * sqrt(radicand)`, as a rational if `radicand` is a perfect square."""
    numerator, denominator = int(radicand.numerator), int(radicand.denominator)
    numerator_root, denominator_root = isqrt(numerator), isqrt(denominator)
    if (
        numerator_root * numerator_root == numerator
        and denominator_root * denominator_root == denominator
    ):
        return Real(factor * Rational(numerator_root, denominator_root), None, closed)
    return Real(factor, radicand, closed)


class Column:
    """A column of numbers, stored for speed as integer numerators over one denominator."""

    __slots__ = ("closed", "denominator", "numerators")

    def __init__(self, numerators: Sequence[int], denominator: int, closed: bool = True) -> None:
        self.numerators = numerators
        self.denominator = denominator
        self.closed = closed

    @staticmethod
    def of(values: Iterable[Numeric]) -> Column:
        """Convert `values` to a column. Irrational values are approximated to 40 decimals."""
        reals = [Real.of(value) for value in values]
        closed = all(real.is_rational for real in reals)
        ratios = [real.as_integer_ratio() for real in reals]
        if not closed:
            return Column(
                [
                    numerator * APPROXIMATION_SCALE // denominator
                    for numerator, denominator in ratios
                ],
                APPROXIMATION_SCALE,
                False,
            )
        return Column.from_ratios(ratios)

    @staticmethod
    def from_ratios(ratios: Sequence[tuple[int, int]]) -> Column:
        """Return the column of the (numerator, denominator) pairs in `ratios`."""
        common_denominator = lcm(*{denominator for _, denominator in ratios})
        return Column(
            [numerator * (common_denominator // denominator) for numerator, denominator in ratios],
            common_denominator,
        )

    def __len__(self) -> int:
        return len(self.numerators)

    def __getitem__(self, row: int) -> Real:
        return self._to_real(self.numerators[row])

    def __iter__(self) -> Iterator[Real]:
        return map(self._to_real, self.numerators)

    def _to_real(self, numerator: int) -> Real:
        return Real(Rational(numerator, self.denominator), None, self.closed)

    def select_rows(self, row_indexes: Iterable[int]) -> Column:
        """Return a column of the values at `row_indexes`."""
        return Column(
            [self.numerators[index] for index in row_indexes], self.denominator, self.closed
        )

    def map(self, function: Callable[[Real], Real]) -> Column:
        """Return the column that results from applying `function` to each value."""
        return Column.of(map(function, self))

    def sum(self) -> Real:
        """Return the exact sum of the values."""
        return self._to_real(sum(self.numerators))

    def min(self) -> Real:
        """Return the minimum value."""
        return self._to_real(min(self.numerators))

    def max(self) -> Real:
        """Return the maximum value."""
        return self._to_real(max(self.numerators))

    def to_floats(self) -> list[float]:
        """Return the values as floats."""
        return [numerator / self.denominator for numerator in self.numerators]

    def _broadcast_operand(self, other: Value) -> Column:
        """Return `other` as a column of this length, repeating a scalar."""
        if isinstance(other, Real):
            numerator, denominator = other.as_integer_ratio()
            return Column([numerator] * len(self), denominator, other.is_rational)
        if len(other) != len(self):
            raise UndefinedValueError("its columns differ in length")
        return other

    def __add__(self, other: Value) -> Column:
        other = self._broadcast_operand(other)
        common_denominator = lcm(self.denominator, other.denominator)
        self_scale, other_scale = (
            common_denominator // self.denominator,
            common_denominator // other.denominator,
        )
        pairs = zip(self.numerators, other.numerators, strict=True)
        sums = [a * self_scale + b * other_scale for a, b in pairs]
        return Column(sums, common_denominator, self.closed and other.closed)

    def __mul__(self, other: Value) -> Column:
        other = self._broadcast_operand(other)
        products = [a * b for a, b in zip(self.numerators, other.numerators, strict=True)]
        return Column(products, self.denominator * other.denominator, self.closed and other.closed)

    def compute_reciprocal(self) -> Column:
        """Return the column of reciprocals."""
        return self.map(Real.compute_reciprocal)

    def __pow__(self, exponent: int) -> Column:
        return self * self if exponent == 2 else self.map(lambda value: value**exponent)

    def __neg__(self) -> Column:
        return Column([-numerator for numerator in self.numerators], self.denominator, self.closed)

    def __abs__(self) -> Column:
        return Column(
            [abs(numerator) for numerator in self.numerators], self.denominator, self.closed
        )

    def count_bits(self) -> int:
        """Return the maximum bit length of the denominator and the first 50 numerators."""
        return max(self.denominator, *map(abs, self.numerators[:50])).bit_length()


Value = Real | Column
