"""Tail areas, critical values, logarithms and powers, approximated with mpmath."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from math import sqrt
from statistics import NormalDist
from threading import RLock
from typing import Any

import mpmath
from mpmath.libmp import NoConvergence, to_rational

from probgen.engine.numeric.exact import Rational, Real, UndefinedValueError
from probgen.engine.numeric.rounding import is_exactly_representable

RealFunction = Callable[[Any], Any]
mp = mpmath.mp.clone()
mp.dps = 30
MAX_TAIL_EXPONENT = 300
"""A tail area below `10 ** -MAX_TAIL_EXPONENT` is treated as zero."""
MAX_EXPONENT = 300
MAX_DF = 10**7
MAX_SERIES_DF = 2000
"""mpmath's series converge slowly, or fail, when all degrees of freedom exceed this."""


@contextmanager
def _lock_mpmath() -> Iterator[None]:
    """Hold the mpmath lock, and convert mpmath's failures to `UndefinedValueError`."""
    with _lock:
        try:
            yield
        except (NoConvergence, ValueError, ZeroDivisionError):
            raise UndefinedValueError("its numbers are too extreme to look up") from None


# mpmath mutates its context's precision during a call, so calls must be serialized.
_lock = RLock()
_synchronized = _lock_mpmath()


def _to_mpf(value: Real) -> Any:
    numerator, denominator = value.as_integer_ratio()
    return mp.mpf(numerator) / denominator


def _to_real(value: Any) -> Real:
    return Real(Rational(*to_rational(value._mpf_)), None, False)


def _convert_df(df: Real) -> Any:
    if not 1 <= df <= MAX_DF:
        raise UndefinedValueError(f"degrees of freedom must be from 1 to {MAX_DF}")
    return _to_mpf(df)


def _validate_series_df(df: Any) -> None:
    if df > MAX_SERIES_DF:
        raise UndefinedValueError(
            f"χ², and one side of F, may have {MAX_SERIES_DF} degrees of freedom"
        )


@lru_cache(maxsize=256)
def _compute_beta(a: Any, b: Any, digits: int) -> Any:
    """Return the beta function B(a, b). It is cached because root finding repeats the call."""
    with mp.workdps(digits + 5):
        return mp.beta(a, b)


def _compute_regularized_beta(a: Any, b: Any, x: Any) -> Any:
    return mp.betainc(a, b, 0, x) / _compute_beta(min(a, b), max(a, b), mp.dps)


def _compute_f_tail_mpf(f: Any, df1: Any, df2: Any) -> Any:
    _validate_series_df(min(df1, df2))
    if f <= 0:
        return mp.one
    x = df2 / (df2 + df1 * f)
    lost_digits = int(-df2 / 2 * mp.log10(x))
    if lost_digits > MAX_TAIL_EXPONENT + df1 * 6:
        return mp.zero
    if x < 0.8:
        return _compute_regularized_beta(df2 / 2, df1 / 2, x)
    # The series is slow near 1, so use the complement, with guard digits for the subtraction.
    with mp.extradps(lost_digits // 10 * 10 + 15):
        return 1 - _compute_regularized_beta(df1 / 2, df2 / 2, df1 * f / (df2 + df1 * f))


def _compute_chi2_tail_mpf(value: Any, df: Any) -> Any:
    _validate_series_df(df)
    if df == 1:
        return mp.erfc(mp.sqrt(max(value, 0) / mp.mpf(2)))
    return mp.gammainc(df / 2, max(value, 0) / 2, mp.inf, regularized=True)


def _convert_tail_area(area: Any) -> Real:
    return _to_real(area if area > mp.mpf(10) ** -MAX_TAIL_EXPONENT else mp.zero)


def _invert_tail_by_bracketing(tail: RealFunction, area: Real) -> Real:
    """Return the positive x for which `tail(x)` equals `area`, by the Pegasus method."""
    if not 1e-9 <= area < 1:
        raise UndefinedValueError("a tail area must be from 0.000000001 to below 1")
    target, low, high = _to_mpf(area), mp.zero, mp.one
    while tail(high) > target:
        low, high = high, high * 2
    root = mp.findroot(lambda x: tail(x) - target, (low, high), solver="pegasus", maxsteps=200)
    return _to_real(root)


def _approximate_z_critical(area: Real) -> float:
    return -NormalDist().inv_cdf(float(area))


def _approximate_f_critical(area: Real, df1: float, df2: float) -> float:
    """Return Paulson's approximation, in which the cube root of F solves a quadratic."""
    z, numerator_variance, denominator_variance = (
        _approximate_z_critical(area),
        2 / (9 * df1),
        2 / (9 * df2),
    )
    discriminant_root = sqrt(
        (1 - numerator_variance) ** 2 * denominator_variance
        + (1 - denominator_variance) ** 2 * numerator_variance
        - numerator_variance * denominator_variance * z * z
    )
    return (
        ((1 - numerator_variance) * (1 - denominator_variance) + z * discriminant_root)
        / ((1 - denominator_variance) ** 2 - denominator_variance * z * z)
    ) ** 3


def _invert_tail_by_halley(
    tail: RealFunction,
    density: RealFunction,
    log_slope: RealFunction,
    initial_estimate: Any,
    area: Real,
) -> Real:
    """Return the x for which `tail(x)` equals `area`, by Halley's method.

    From a close `initial_estimate` this takes two or three evaluations, where bracketing takes
    about twelve. `log_slope` is the derivative of the logarithm of `density`.
    """
    target, x = _to_mpf(area), initial_estimate
    for _ in range(20):
        newton_step = (tail(x) - target) / density(x)
        x += newton_step / (1 + newton_step * log_slope(x) / 2)
        if abs(newton_step) < 1e-7:  # the remaining error is about its cube
            return _to_real(x)
    raise NoConvergence


@lru_cache(maxsize=4096)
@_synchronized
def compute_f_tail(f: Real, df1: Real, df2: Real) -> Real:
    """Return P(F > f) with `df1` and `df2` degrees of freedom."""
    return _convert_tail_area(_compute_f_tail_mpf(_to_mpf(f), _convert_df(df1), _convert_df(df2)))


@lru_cache(maxsize=4096)
@_synchronized
def compute_f_critical(area: Real, df1: Real, df2: Real) -> Real:
    """Return the F value whose upper-tail area is `area`."""
    if df1 == 1 and _is_in_halley_domain(area / 2, df2):
        return _compute_t_critical_by_halley(area / 2, df2) ** 2
    m, n = _convert_df(df1), _convert_df(df2)
    if not (0.005 <= area <= 0.25 and m <= n and n >= 5):
        return _invert_tail_by_bracketing(lambda f: _compute_f_tail_mpf(f, m, n), area)
    normalizer = (m / n) ** (m / 2) / _compute_beta(m / 2, n / 2, mp.dps)
    return _invert_tail_by_halley(
        lambda f: _compute_f_tail_mpf(f, m, n),
        lambda f: normalizer * f ** (m / 2 - 1) * (1 + m * f / n) ** (-(m + n) / 2),
        lambda f: (m / 2 - 1) / f - m * (m + n) / (2 * (n + m * f)),
        mp.mpf(_approximate_f_critical(area, float(m), float(n))),
        area,
    )


@lru_cache(maxsize=4096)
@_synchronized
def compute_chi2_tail(value: Real, df: Real) -> Real:
    """Return P(χ² > value) with `df` degrees of freedom."""
    return _convert_tail_area(_compute_chi2_tail_mpf(_to_mpf(value), _convert_df(df)))


@lru_cache(maxsize=4096)
@_synchronized
def compute_chi2_critical(area: Real, df: Real) -> Real:
    """Return the χ² value whose upper-tail area is `area`."""
    n = _convert_df(df)
    if not 1e-4 <= area <= 0.25:
        return _invert_tail_by_bracketing(lambda value: _compute_chi2_tail_mpf(value, n), area)
    normalizer = 1 / (2 ** (n / 2) * mp.gamma(n / 2))
    wilson_hilferty = (
        n * (1 - 2 / (9 * n) + _approximate_z_critical(area) * mp.sqrt(2 / (9 * n))) ** 3
    )
    return _invert_tail_by_halley(
        lambda x: _compute_chi2_tail_mpf(x, n),
        lambda x: normalizer * x ** (n / 2 - 1) * mp.exp(-x / 2),
        lambda x: (n / 2 - 1) / x - 0.5,
        wilson_hilferty,
        area,
    )


ONE = Real.of(1)


def _to_upper_tail(value: Real, two_tailed_area: Real) -> Real:
    return two_tailed_area / 2 if value > 0 else ONE - two_tailed_area / 2


def _compute_symmetric_critical(
    area: Real, compute_squared_critical: Callable[[Real], Real]
) -> Real:
    if area * 2 == 1:
        return Real.of(0)
    root = compute_squared_critical(min(area, ONE - area) * 2).sqrt()
    return root if area * 2 < 1 else -root


def compute_t_tail(t: Real, df: Real) -> Real:
    """Return P(T > t) with `df` degrees of freedom."""
    return _to_upper_tail(t, compute_f_tail(t * t, ONE, df))


@lru_cache(maxsize=4096)
@_synchronized
def _compute_t_critical_by_halley(area: Real, df: Real) -> Real:
    """Return the critical t by Halley's method, from Wallace's approximation.

    This must be fast without the cache, because Welch's df differ in every instance.
    """
    n = _convert_df(df)
    normalizer = 1 / (mp.sqrt(n) * _compute_beta(mp.mpf(0.5), n / 2, mp.dps))
    wallace_estimate = mp.sqrt(n * mp.expm1(_approximate_z_critical(area) ** 2 / (n - 0.5)))
    return _invert_tail_by_halley(
        lambda t: _compute_f_tail_mpf(t * t, mp.one, n) / 2,
        lambda t: normalizer * (1 + t * t / n) ** (-(n + 1) / 2),
        lambda t: -t * (n + 1) / (n + t * t),
        wallace_estimate,
        area,
    )


def _is_in_halley_domain(area: Real, df: Real) -> bool:
    return df >= 3 and 1e-4 <= area <= 0.25


def compute_t_critical(area: Real, df: Real) -> Real:
    """Return the t value whose upper-tail area is `area`."""
    if _is_in_halley_domain(area, df):
        return _compute_t_critical_by_halley(area, df)
    return _compute_symmetric_critical(
        area, lambda two_tailed_area: compute_f_critical(two_tailed_area, ONE, df)
    )


def compute_z_tail(z: Real) -> Real:
    """Return P(Z > z) for the standard normal distribution."""
    return _to_upper_tail(z, compute_chi2_tail(z * z, ONE))


def compute_z_critical(area: Real) -> Real:
    """Return the z value whose upper-tail area is `area`."""
    return _compute_symmetric_critical(
        area, lambda two_tailed_area: compute_chi2_critical(two_tailed_area, ONE)
    )


@_synchronized
def ln(value: Real) -> Real:
    """Return the natural logarithm of `value`, which must be positive."""
    if value <= 0:
        raise UndefinedValueError("it takes the logarithm of a number that is not positive")
    return Real.of(0) if value == 1 else _to_real(mp.log(_to_mpf(value)))


def log10(value: Real) -> Real:
    """Return the base-10 logarithm of `value`. It is exact for a power of ten."""
    logarithm = ln(value) / ln(Real.of(10))
    nearest_integer = round(float(logarithm))
    return Real.of(nearest_integer) if Real.of(10) ** nearest_integer == value else logarithm


@_synchronized
def exp(value: Real) -> Real:
    """Return e raised to `value`, whose magnitude must not exceed `MAX_EXPONENT`."""
    if abs(value) > MAX_EXPONENT:
        raise UndefinedValueError("a power in it is too large")
    return _to_real(mp.exp(_to_mpf(value))) if value else ONE


def compute_power(base: Real, exponent: Real) -> Real:
    """Return `base ** exponent`. It is exact for an integer or half-integer `exponent`."""
    if abs(exponent) > MAX_EXPONENT:
        raise UndefinedValueError("a power in it is too large")
    if is_exactly_representable(exponent, 0):
        return base ** int(exponent)
    if is_exactly_representable(exponent * 2, 0):
        return base.sqrt() ** int(exponent * 2)
    return exp(exponent * ln(base))
